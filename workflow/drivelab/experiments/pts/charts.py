"""The convergence and measurement-window plots: one drive's, with a panel for each test."""

import numpy as np

from drivelab.analysis.looks import colour_of
from drivelab.charts.lines import Line, LineChart, Look, Panel, XAxis, line
from drivelab.charts.style import INK, MUTED
from drivelab.experiments.pts.findings import METRICS, loops
from drivelab.results.study import ExperimentResult
from drivelab.stats.snia import LARGEST_EXCURSION, WINDOW_ROUNDS


def _chart(result: ExperimentResult, panels: list[Panel], x_label: str, rounds: int) -> LineChart:
    x = XAxis(x_label, ticks={number: str(number) for number in range(1, rounds + 1)})
    return LineChart(
        panels, x, subtitle=f"{result.title}.", shade_means="Steady window", band_means=""
    )


def convergence(result: ExperimentResult) -> LineChart:
    panels, own = [], Look(colour_of(result.drive_run), marker="o")
    for loop in loops(result):
        lines = [line("Tracked writes", own, loop.tracked.index, loop.tracked)]
        for block in sorted(set(loop.steps["block_bytes"]) - {loop.tracked_bytes}):
            other = loop.by_round(0, block)
            lines.append(line("Other sizes", Look(MUTED, is_thin=True), other.index, other))
        end = len(loop.tracked) + 0.3
        window = [(end - WINDOW_ROUNDS + 0.4, end)] if loop.window.steady else []
        heading = METRICS[loop.test][1].heading
        panels.append(Panel(heading, lines, loop.title, shaded=window, log_y=len(lines) > 1))
    return _chart(result, panels, "Round", max(len(each.tracked) for each in loops(result)))


def window(result: ExperimentResult) -> LineChart:
    panels, own = [], Look(colour_of(result.drive_run), "")
    for loop in loops(result):
        last = loop.tracked.tail(WINDOW_ROUNDS).to_numpy()
        rounds, mean = np.arange(1.0, len(last) + 1), np.full(len(last), loop.window.mean)
        band = mean * (1 - LARGEST_EXCURSION / 2), mean * (1 + LARGEST_EXCURSION / 2)
        fitted = np.polyval(np.polyfit(rounds, last, 1), rounds)
        lines = [
            Line("Mean ± 10%", Look(MUTED, is_thin=True), rounds, mean, band),
            Line("Least squares", Look(INK, "--", is_thin=True), rounds, fitted),
            Line("Tracked writes", own, rounds, last),
        ]
        title = loop.title if loop.window.steady else f"{loop.title}\n(not steady)"
        panels.append(Panel(METRICS[loop.test][1].heading, lines, title))
    return _chart(result, panels, "Round of the five", WINDOW_ROUNDS)
