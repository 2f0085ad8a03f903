"""A forest plot: ratios with their intervals, against a margin."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from drivelab.charts.axes import legend_below
from drivelab.charts.style import INK, MUTED, RULE, new_figure, wrap
from drivelab.stats.changes import Outcome
from drivelab.stats.intervals import Estimate

_LOOKS = {
    Outcome.WORSE: ("#C24A00", "v"),
    Outcome.BETTER: ("#00805E", "^"),
    Outcome.SAME: (INK, "o"),
    Outcome.UNDECIDED: (MUTED, "D"),
}
_TICKS = {1.6: (0.7, 0.8, 1, 1.25, 1.5), 2.2: (0.5, 0.7, 1, 1.4, 2), 4.5: (0.25, 0.5, 1, 2, 4)}
_WIDEST = {11.0: (0.1, 0.3, 1, 3, 10)}


@dataclass(frozen=True)
class ForestRow:
    label: str
    ratio: Estimate
    outcome: Outcome


def forest_plot(lines: Sequence[ForestRow], margin: float, width_in: float) -> Figure:
    labels = [wrap(line.label, round(5 * width_in)) for line in lines]
    heights = [0.12 + 0.15 * (label.count("\n") + 1) for label in labels]
    figure = new_figure(width_in, 0.9 + sum(heights))
    axes = figure.subplots()
    furthest = max(max(line.ratio.value, 1 / line.ratio.value) for line in lines)
    scales = _TICKS | _WIDEST
    edge = next((each for each in scales if each > 1.2 * furthest), max(scales))
    band = f"Margin of {100 * margin:g}%"
    axes.axvspan(1 - margin, 1 / (1 - margin), color=RULE, alpha=0.7, lw=0, label=band)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    centres = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    for y, line in zip(centres, lines, strict=True):
        colour, marker = _LOOKS[line.outcome]
        low, high, value = (
            min(max(x, 1 / edge), edge) for x in (*line.ratio.shown_ends, line.ratio.value)
        )
        axes.plot([low, high], [y, y], color=colour, linewidth=1.2)
        look = {"color": colour, "markersize": 5.5, "clip_on": False}
        face = "white" if line.outcome == Outcome.UNDECIDED else colour
        axes.plot(value, y, marker, mfc=face, label=line.outcome.capitalize(), **look)  # type: ignore[arg-type]
    axes.set(xscale="log", xlim=(1 / edge, edge), ylim=(sum(heights), 0))
    axes.set_xticks(scales[edge], [f"{tick:g}" for tick in scales[edge]])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(centres, labels)
    axes.set_xlabel("Ratio (above 1 is better)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    legend_below(figure)
    return figure
