"""The reviews' bar chart: horizontal, with each value written beside its bar."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import batched
from typing import Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.charts.chart import Chart, plain_numbers
from drivelab.charts.style import INK, MUTED, WIDTH_IN, new_figure, tint, wrap
from drivelab.stats.intervals import Estimate
from drivelab.values.units import format_number

_BAR_IN, _GAP, _LINE = 0.19, 0.3, 0.8
_LABEL_COLUMNS, _NARROW_LABEL_COLUMNS = 34, 30
_TALLEST_IN = 7


@dataclass(frozen=True)
class Group:
    """One drive's bars by variant. The variant "" has no label. Published bars have no colour."""

    title: str
    colour: str | None
    bars: Mapping[str, Estimate]

    def height(self, columns: int) -> float:
        return max(len(self.bars), _LINE * len(wrap(self.title, columns).splitlines())) + _GAP


@dataclass(frozen=True)
class BarPanel:
    groups: Sequence[Group]
    axis_label: str
    heading: str = ""
    scale: object = ""
    """Panels share their axis if this and its label are the same."""
    on_scale: Sequence[Group] = ()


@dataclass(frozen=True)
class BarChart(Chart):
    panels: Sequence[BarPanel]
    """Panels that have headings stand in pairs."""
    _: KW_ONLY
    lines_mean: str = "Thin lines are 95% intervals."

    @property
    def key(self) -> str:
        bars = (bar for panel in self.panels for each in panel.groups for bar in each.bars.values())
        return self.lines_mean * any(bar.has_interval and not bar.is_vague for bar in bars)

    def on_scale_of(self, charts: Sequence[Chart]) -> Self:
        every = [panel for each in charts if isinstance(each, BarChart) for panel in each.panels]

        def shared(own: BarPanel) -> BarPanel:
            alike = (p for p in every if (p.axis_label, p.scale) == (own.axis_label, own.scale))
            return replace(own, on_scale=[*own.on_scale, *(g for p in alike for g in p.groups)])

        return replace(self, panels=list(map(shared, self.panels)))

    def _layout(self, width_in: float) -> tuple[int, int, list[float], float]:
        """Panels in a row, letters in a line of a label, bars in each row, and the whole height."""
        in_pairs = width_in == WIDTH_IN and self.panels[1:] and all(p.heading for p in self.panels)
        across = 2 if in_pairs else 1
        columns = _LABEL_COLUMNS if width_in / across == WIDTH_IN else _NARROW_LABEL_COLUMNS
        bars = [
            max(sum(group.height(columns) for group in each.groups) for each in row)
            for row in batched(self.panels, across)
        ]
        margin_in = 0.5 + 0.25 * bool(self.panels[-1].heading)
        return across, columns, bars, _BAR_IN * sum(bars) + margin_in * len(bars)

    def parts(self) -> list[Self]:
        height_in = self._layout(WIDTH_IN)[-1]
        if height_in <= _TALLEST_IN:
            return [self]
        if len(self.panels) > 1:
            half = 2 * math.ceil(len(self.panels) / 4) if len(self.panels) > 2 else 1
            halves = (replace(self, panels=some) for some in batched(self.panels, half))
            return [part for each in halves for part in each.parts()]
        (panel,) = self.panels
        each_part = math.ceil(len(panel.groups) / math.ceil(height_in / (_TALLEST_IN - 1)))
        return [
            replace(self, panels=[replace(panel, groups=groups)])
            for groups in batched(panel.groups, each_part)
        ]

    def draw(self, width_in: float) -> Figure:
        across, columns, bars, height_in = self._layout(width_in)
        figure = new_figure(width_in, height_in)
        grid = figure.add_gridspec(len(bars), across, height_ratios=bars)
        for row, panels in enumerate(batched(self.panels, across)):
            names = [[group.title for group in each.groups] for each in panels]
            for column, panel in enumerate(panels):
                axes = figure.add_subplot(grid[row, column])
                _draw_panel(axes, panel, columns)
                axes.set_ylim(bars[row], 0)
                axes.tick_params(labelleft=not column or names[0] != names[1])
        return figure


def _draw_panel(axes: Axes, panel: BarPanel, columns: int) -> None:
    groups, is_wide = panel.groups, columns == _LABEL_COLUMNS
    bars = [(name, bar) for each in [*groups, *panel.on_scale] for name, bar in each.bars.items()]
    longest = max(bar.value for _, bar in bars) or 1
    # A very wide interval is cut at the edge, so that it does not squash every bar.
    highs = [bar.high for _, bar in bars if bar.has_interval and not bar.is_vague]
    edge = min(max([longest, *highs]), 1.5 * longest)
    variants = list(dict.fromkeys(name for name, _ in bars))
    heights = [group.height(columns) for group in groups]
    centres = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    for group, centre in zip(groups, centres, strict=True):
        for index, (name, bar) in enumerate(group.bars.items()):
            place = variants.index(name) if len(group.bars) > 1 else 0
            strength = 1 - 0.62 * place / max(len(variants) - 1, 1)
            y = centre + index - (len(group.bars) - 1) / 2
            _draw_bar(axes, y, name, bar, group.colour and tint(group.colour, strength), edge)
    text_share = 0.1 + 0.016 * max(map(len, variants))
    text_share = min(0.5, text_share) if is_wide else min(0.7, 2 * text_share)
    axes.set(xlim=(0, edge / (1 - text_share)), xlabel=wrap(panel.axis_label, 2 * columns))
    axes.set_yticks(centres, [wrap(group.title, columns) for group in groups])
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.locator_params(axis="x", nbins=6 if is_wide else 3)
    axes.set_title(wrap(panel.heading, 2 * columns if is_wide else 44), size=8.5)
    plain_numbers(axes.xaxis)


def _draw_bar(
    axes: Axes, y: float, name: str, bar: Estimate, colour: str | None, edge: float
) -> None:
    if colour:
        axes.barh(y, bar.value, height=0.86, color=colour)
    else:
        axes.barh(y, bar.value, height=0.8, color="white", edgecolor=MUTED, hatch="////", lw=0.6)
    end = bar.value
    if bar.has_interval and not bar.is_vague:
        end = min(bar.high, edge)
        axes.plot([bar.low, end], [y, y], color=INK, linewidth=0.8)
        if not math.isclose(end, bar.high):
            axes.plot(end, y, marker=">", color=INK, markersize=3)
    where = {"xytext": (5, 0), "textcoords": "offset points", "va": "center", "size": 8}
    text = ("roughly " if bar.is_vague else "") + format_number(bar.value)
    value = axes.annotate(text, (end, y), weight="bold", **where)  # type: ignore[arg-type]
    if name:
        axes.annotate(name, (1, 0.5), xycoords=value, color=MUTED, **where)  # type: ignore[arg-type]
