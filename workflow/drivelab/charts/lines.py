"""Lines and dots against one axis, in one panel or several."""

import html
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from drivelab.charts.chart import Chart, legend_below, logarithmic, plain_numbers
from drivelab.charts.style import INK, MUTED, RULE, WIDTH_IN, new_figure, wrap
from drivelab.stats.arrays import Floats

_WIDE_RANGE = 30
_DENSE_POINTS = 400
_TICKS_PER_IN = 1.8
_PLOTLY_DASHES = {"--": "dash", ":": "dot", "-.": "dashdot"}


@dataclass(frozen=True)
class Look:
    colour: str
    dashes: str = "-"
    """Empty for dots with no line."""
    marker: str = ""
    is_thin: bool = False
    """A thin line is also drawn beneath the others."""
    is_ring: bool = False
    """Hollow markers, which circle other dots."""


@dataclass(frozen=True)
class Line:
    label: str
    look: Look
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None
    hollow: Sequence[bool] = ()

    @cached_property
    def extent(self) -> tuple[float, ...]:
        """The lowest, lower quartile and highest of its positive values. Every tab asks for it."""
        y = self.y[self.y > 0]
        return (float(y.min()), float(np.quantile(y, 0.25)), float(y.max())) if len(y) else ()


def line(label: str, look: Look, x: ArrayLike, y: ArrayLike) -> Line:
    return Line(label, look, np.asarray(x, float), np.asarray(y, float))


@dataclass(frozen=True)
class Level:
    """A horizontal line, across the whole panel unless it has ends."""

    label: str
    y: float
    ends: tuple[float, float] | None = None


@dataclass(frozen=True)
class Panel:
    y_label: str
    lines: Sequence[Line]
    title: str = ""
    levels: Sequence[Level] = ()
    marks: Mapping[str, float] = field(default_factory=dict)
    """Vertical lines, by label."""
    shaded: Sequence[tuple[float, float]] = ()
    on_scale: Sequence[Line] = ()
    """Lines of other panels or charts, with which it shares its scale."""
    log_y: bool | None = False
    """If None, where some lines would otherwise be lost against the axis."""

    def y_scale(self) -> tuple[float, float, bool]:
        """Set by the values alone, so that a wide band or a far level cannot squash the lines."""
        extents = [each.extent for each in [*self.lines, *self.on_scale] if each.extent]
        if not extents:
            return 0, 1, False
        lows, quartiles, highs = zip(*extents, strict=True)
        lowest, highest = min(lows), max(highs)
        is_log = highest > _WIDE_RANGE * min(quartiles) if self.log_y is None else self.log_y
        reach = 30 if is_log else 3
        highest = max([highest, *(each.y for each in self.levels if each.y < reach * highest)])
        return (lowest / 1.8, 1.6 * highest, True) if is_log else (0, 1.12 * highest, False)


@dataclass(frozen=True)
class XAxis:
    label: str
    log: bool = False
    ticks: Mapping[float, str] = field(default_factory=dict)
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class LineChart(Chart):
    panels: Sequence[Panel]
    """Panels with titles stand side by side, and those without are stacked."""
    x: XAxis
    _: KW_ONLY
    hollow_means: str = ""
    shade_means: str = "At rest"
    band_means: str = "Bands are 95% intervals."
    can_zoom: bool = False

    @property
    def key(self) -> str:
        widths = [each.band[1] - each.band[0] for p in self.panels for each in p.lines if each.band]
        # A band is drawn only between neighbouring points that both have one.
        return self.band_means * any(np.isfinite(np.diff(each)).any() for each in widths)

    def on_scale_of(self, charts: Sequence[Chart]) -> Self:
        alike = [c for c in charts if isinstance(c, LineChart) and c.x.label == self.x.label]
        every = [
            (p.y_label, each) for c in alike for p in c.panels for each in (*p.lines, *p.on_scale)
        ]
        panels = [
            replace(p, on_scale=[each for label, each in every if label == p.y_label])
            for p in self.panels
        ]
        ends = [end for each in alike for end in each.x.limits or ()]
        x = replace(self.x, limits=(min(ends), max(ends))) if ends else self.x
        return replace(self, panels=panels, x=x)

    def draw(self, width_in: float) -> Figure:
        count, has_titles = len(self.panels), any(each.title for each in self.panels)
        across = count if has_titles and width_in == WIDTH_IN else 1
        heights = [1.0] * (count // across) if has_titles else [2.3, *[1] * (count - 1)]
        height_in = 0.55 + 1.7 * len(heights) if has_titles else 1.6 + 0.7 * count
        figure = new_figure(width_in, height_in)
        grid = figure.subplots(len(heights), across, sharex=True, height_ratios=heights)
        for axes, panel in zip(np.ravel(grid), self.panels, strict=True):
            axes.set_xscale("log" if self.x.log else "linear")
            _draw_panel(axes, panel, self.shade_means)
        for axes in figure.axes:
            _set_x(axes, self.x, width_in / across)
            if across == 1:
                axes.label_outer()
        if any(any(each.hollow) for panel in self.panels for each in panel.lines):
            figure.axes[-1].plot([], [], "o", color=MUTED, mfc="white", label=self.hollow_means)
        legend_below(figure)
        return figure

    def for_zoom(self) -> str:
        """JSON in plotly.js's terms, which report/zoom.js draws."""
        panels = [
            {
                "title": _without_tags(panel.title),
                "x": _plotly_axis(self.x.label, self.x.limits, is_log=self.x.log),
                "y": _plotly_axis(panel.y_label, (bottom, top), is_log=is_log),
                "traces": list(_plotly_traces(panel, bottom, top)),
                "rests": panel.shaded,
            }
            for panel in self.panels
            for bottom, top, is_log in [panel.y_scale()]
        ]
        header = {"title": self.title, "subtitle": self.subtitle, "basis": self.basis}
        return json.dumps(header | {"panels": panels, "rule": RULE})


def _set_x(axes: Axes, x: XAxis, width_in: float) -> None:
    most_ticks = round(_TICKS_PER_IN * width_in)
    axes.set_xlabel(wrap(x.label, round(13 * width_in)))
    if x.limits:
        axes.set_xlim(x.limits)
    if x.log:
        logarithmic(axes, "x", is_cramped=width_in < WIDTH_IN)
    else:
        axes.locator_params(axis="x", nbins=min(most_ticks - 1, 8))
        plain_numbers(axes.xaxis)
    if x.ticks:
        ticks = sorted(x.ticks)[:: -(-len(x.ticks) // most_ticks)]
        labels = [x.ticks[tick] for tick in ticks]
        is_crowded = sum(len(label) + 2 for label in labels) > 7 * most_ticks
        axes.set_xticks(ticks, labels, rotation=30 if is_crowded else 0)


def _draw_panel(axes: Axes, panel: Panel, shade_means: str) -> None:
    bottom, top, is_log = panel.y_scale()
    for each in panel.lines:
        _draw_line(axes, each, bottom, len(panel.lines))
    for level in panel.levels:
        if level.ends:
            axes.plot(level.ends, [level.y] * 2, "--", c=INK, lw=0.9, label=level.label, zorder=3)
        elif bottom < level.y < top:
            axes.axhline(level.y, ls=":", color=INK, lw=1, label=level.label)
    for label, at in panel.marks.items():
        axes.axvline(at, color=INK, ls="--", lw=0.9, label=label)
    for start, end in panel.shaded:
        axes.axvspan(start, end, color=RULE, alpha=0.7, lw=0, zorder=0, label=shade_means)
    axes.set(ylabel=panel.y_label, yscale="log" if is_log else "linear", ylim=(bottom, top))
    axes.set_title(panel.title, size=9, weight="normal")
    if is_log:
        logarithmic(axes, "y")
    else:
        axes.locator_params(axis="y", nbins=5)
        plain_numbers(axes.yaxis)


def _draw_line(axes: Axes, line: Line, floor: float, among: int) -> None:
    look, is_dense = line.look, len(line.x) > _DENSE_POINTS
    style: dict[str, Any] = {"c": look.colour, "label": line.label}
    style["zorder"] = 2 if look.is_thin else 2.5
    if look.dashes:
        style |= {"ls": look.dashes, "lw": 1 if look.is_thin or is_dense else 1.5}
        axes.plot(line.x, line.y, marker=look.marker, rasterized=len(line.x) > 2000, **style)
    else:
        # Zero has no place on a logarithmic axis, so stalls sit on its floor.
        stalled = line.y == 0
        style |= {"ms": 2 if is_dense else 3.5, "rasterized": is_dense, "mew": 0}
        style |= {"ms": 7, "mfc": "none", "mew": 0.8} if look.is_ring else {}
        axes.plot(line.x[~stalled], line.y[~stalled], look.marker or "o", **style)
        if stalls := int(stalled.sum()):
            label = f"Nothing finished ({stalls:,} of {len(stalled):,} intervals)"
            axes.plot(line.x[stalled], [floor] * stalls, "|", c=INK, clip_on=False, label=label)
    if line.band:
        axes.fill_between(line.x, *line.band, color=look.colour, alpha=min(0.15, 0.5 / among), lw=0)
    if any(line.hollow):
        hollow = np.array(line.hollow)
        axes.plot(line.x[hollow], line.y[hollow], look.marker, c=look.colour, mfc="white", zorder=3)


def _without_tags(text: str) -> str:
    """Plotly reads tags in all text."""
    return html.escape(" ".join(text.split()), quote=False)


def _rounded(values: ArrayLike) -> list[float | None]:
    return [float(f"{each:.6g}") if np.isfinite(each) else None for each in np.asarray(values)]


def _plotly_axis(label: str, ends: tuple[float, float] | None, *, is_log: bool) -> dict[str, Any]:
    axis = {"title": {"text": _without_tags(label)}, "type": "log" if is_log else "linear"}
    return axis | ({"range": _rounded(np.log10(ends) if is_log else ends)} if ends else {})


def _plotly_traces(panel: Panel, bottom: float, top: float) -> Iterator[dict[str, Any]]:
    dashed, across = Look(INK, "--", is_thin=True), (0, max(e.x.max() for e in panel.lines))
    levels = [line(e.label, dashed, e.ends or across, [e.y] * 2) for e in panel.levels]
    marks = [line(label, dashed, [at] * 2, [bottom, top]) for label, at in panel.marks.items()]
    for each in [*panel.lines, *levels, *marks]:
        look = each.look
        stroke = {"dash": _PLOTLY_DASHES.get(look.dashes), "width": 1.3 if look.is_thin else 2}
        yield {
            "x": _rounded(each.x),
            "y": _rounded(each.y),
            "name": _without_tags(each.label),
            "mode": "lines" if look.dashes else "markers",
            "line": {"color": look.colour, **stroke},
            "marker": {"color": look.colour, "size": 4},
        }
