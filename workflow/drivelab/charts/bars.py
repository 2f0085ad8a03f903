"""The reviews' bar chart: horizontal, sorted, with each value written beside its bar."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.charts.axes import plain_numbers
from drivelab.charts.style import INK, MUTED, new_figure, tint, wrap
from drivelab.stats.intervals import Estimate
from drivelab.units import format_number

_BAR_IN, _GAP, _LINE = 0.21, 0.55, 0.72
_DWARFED = 3


@dataclass(frozen=True)
class Group:
    """One drive's bars, by variant. A variant named "" needs no name; no colour means published."""

    title: str
    colour: str | None
    bars: Mapping[str, Estimate]
    emulated: bool = False

    @property
    def label(self) -> str:
        return wrap(self.title + " (published)" * (not self.colour), 30)

    @property
    def height(self) -> float:
        return max(len(self.bars), _LINE * (self.label.count("\n") + 1)) + _GAP


def bar_chart(groups: Sequence[Group], axis_label: str, *, lower_is_better: bool = False) -> Figure:
    def rank(group: Group) -> tuple[bool, float]:
        values = [bar.value for bar in group.bars.values()]
        return group.colour is None, min(values) if lower_is_better else -max(values)

    panels = _panels(sorted((group for group in groups if group.bars), key=rank))
    heights = [sum(group.height for group in panel) or 1 for panel in panels]
    figure = new_figure(height_in=0.6 * len(panels) + _BAR_IN * sum(heights))
    column = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, panel in zip(column, panels, strict=True):
        _draw_panel(axes, panel)
    column[-1].set_xlabel(axis_label)
    if len(panels) > 1:
        column[-1].set_title("Emulated drives, on a scale of their own", size=8.5, color=MUTED)
    return figure


def _longest(groups: Sequence[Group]) -> float:
    return max((bar.value for group in groups for bar in group.bars.values()), default=1) or 1


def _panels(groups: list[Group]) -> list[list[Group]]:
    """Emulated drives are slow by design, so beside a real one they would be slivers."""
    real, emulated = ([each for each in groups if each.emulated is kind] for kind in (False, True))
    if real and emulated and not 1 / _DWARFED < _longest(real) / _longest(emulated) < _DWARFED:
        return [real, emulated]
    return [groups]


def _draw_panel(axes: Axes, groups: list[Group]) -> None:
    bars = [(name, bar) for group in groups for name, bar in group.bars.items()]
    longest, heights = _longest(groups), [group.height for group in groups]
    # A very wide interval is cut at the edge, so that it does not squash every bar.
    edge = max([longest, *(min(bar.high, 1.5 * longest) for _, bar in bars if bar.has_interval)])
    variants = list(dict.fromkeys(name for name, _ in bars))
    centres = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    for group, centre in zip(groups, centres, strict=True):
        for index, (name, bar) in enumerate(group.bars.items()):
            place = variants.index(name) if group.colour and len(group.bars) > 1 else 0
            strength = 1 - 0.62 * place / max(len(variants) - 1, 1)
            y = centre + index - (len(group.bars) - 1) / 2
            _draw_bar(axes, y, name, bar, group.colour and tint(group.colour, strength), edge)
    text_share = min(0.5, 0.1 + 0.016 * max(map(len, variants), default=0))
    axes.set(xlim=(0, edge / (1 - text_share)), ylim=(sum(heights), 0))
    axes.set_yticks(centres, [group.label for group in groups])
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.locator_params(axis="x", nbins=6)
    plain_numbers(axes.xaxis)


def _draw_bar(
    axes: Axes, y: float, name: str, bar: Estimate, colour: str | None, edge: float
) -> None:
    if colour:
        axes.barh(y, bar.value, height=0.86, color=colour)
    else:
        axes.barh(y, bar.value, height=0.8, color="white", edgecolor=MUTED, hatch="////", lw=0.6)
    end = bar.value
    if bar.has_interval:
        end = min(bar.high, edge)
        axes.plot([max(bar.low, 0), end], [y, y], color=INK, linewidth=0.8)
        if not math.isclose(end, bar.high):
            axes.plot(end, y, marker=">", color=INK, markersize=3)
    where = {"xytext": (5, 0), "textcoords": "offset points", "va": "center", "size": 8.5}
    value = axes.annotate(format_number(bar.value), (end, y), weight="bold", **where)  # type: ignore[arg-type]
    if name:
        axes.annotate(name, (1, 0.5), xycoords=value, color=MUTED, **where)  # type: ignore[arg-type]
