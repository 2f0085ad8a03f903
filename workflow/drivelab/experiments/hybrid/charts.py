"""A long transfer as a trace, and the article's chart of passes over a hot span."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivelab.analysis.exhibit import Content, Results, tabs
from drivelab.analysis.forms import Timeline, XScale
from drivelab.analysis.forms.base import findings_data
from drivelab.analysis.looks import own_looks
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.phrases import (
    capitalised,
    decimal_size,
)
from drivelab.analysis.remarks import subtitle
from drivelab.charts.lines import Line, LineChart, Panel, XAxis
from drivelab.experiments.hybrid import speeds
from drivelab.experiments.hybrid.findings import findings
from drivelab.results.findings import Finding, Findings
from drivelab.results.study import ExperimentResult
from drivelab.values.units import MB, format_number

WRITTEN = XScale("Written", "done_bytes")


def transfers(
    result: ExperimentResult, measurement: str, name: str = "", *, marked: bool = False
) -> Iterator[Timeline]:
    """One for each round. If `marked`, they show where the slow tier took over."""
    marks = {}
    if marked and (found := speeds.hand_over_in(result, measurement)):
        at_bytes, fast, slow = found.at_mb.value * MB, found.fast_mb_s, found.slow_mb_s
        change = f"from {format_number(fast.value)} to {format_number(slow.value)} MB/s"
        marks[f"Hand-over at {decimal_size(at_bytes)}, {change}"] = at_bytes
    for run in speeds.transfers(result, measurement):
        _, done_mb, speed = run.thinned()
        yield Timeline(THROUGHPUT, done_mb * MB, speed, name, marks=marks)


def _passes(result: ExperimentResult) -> Iterator[Finding]:
    for each in findings(result).where(THROUGHPUT, test=tuple(speeds.passes(result))):
        logged = speeds.logged(result, str(each.tag("state")), str(each.tag("test")))
        yield each.tagged(minimum_mb_s=logged.min(), peak_mb_s=logged.max())


def _draw_passes(result: ExperimentResult) -> LineChart:
    states, places = speeds.states(result), np.arange(1.0, len(speeds.passes(result)) + 1)
    lines, looks = [], own_looks(result.drive_run, len(states), with_markers=True)
    for state, look in zip(states, looks, strict=True):
        own = Findings(_passes(result)).where(state=state)
        figures = [(f.value, f.tag("minimum_mb_s"), f.tag("peak_mb_s")) for f in own]
        means, lowest, highest = np.array(figures, float).T
        lines.append(Line(capitalised(state), look, places, means, (lowest, highest)))
    peaks = [replace(each, y=each.band[1]) for each in lines if each.band]
    return LineChart(
        [Panel(THROUGHPUT.heading, lines, on_scale=peaks)],
        XAxis("Pass", ticks={place: f"{place:.0f}" for place in places}),
        subtitle=subtitle(result.title, "4 KiB random writes, depth 16", THROUGHPUT),
        band_means="Points are means. Bands reach from the slowest interval to the fastest.",
    )


def hot_passes(results: Results) -> Content:
    data = findings_data(each for result in results for each in _passes(result))
    return Content(tabs(results, _draw_passes), data)
