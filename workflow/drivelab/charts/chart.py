"""A chart is described once, and drawn from that at any width, under its header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter, NullLocator

from drivelab.charts.style import INK, MUTED, WIDTH_IN, wrap

NARROW_IN = 4.1
"""The width for a phone. Text stays as large as in the wide chart."""
_TITLE_COLUMNS_PER_IN, _SMALL_COLUMNS_PER_IN = 12, 16
_TITLE_LINE_IN, _SMALL_LINE_IN, _GAP_IN = 0.2, 0.16, 0.06


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str = ""
    subtitle: str = ""
    """What was measured, and which way is better."""
    basis: str = ""
    """Where the numbers come from."""
    can_narrow: bool = True

    @property
    def key(self) -> str:
        """What any intervals in it look like."""
        return ""

    def draw(self, width_in: float) -> Figure:
        """The figure, without its header."""
        raise NotImplementedError

    def parts(self) -> Sequence[Self]:
        """Charts that each fit a page."""
        return [self]

    def on_scale_of(self, charts: Sequence["Chart"]) -> Self:
        """This chart, with its axes widened to cover the other charts' values in the same units."""
        return self

    def figure(self, width_in: float = WIDTH_IN) -> Figure:
        figure = self.draw(width_in)
        _add_header(figure, self.title, f"{self.subtitle} {self.key}", self.basis)
        return figure


@dataclass(frozen=True)
class Drawing(Chart):
    """A chart with drawing code of its own, which is given the width."""

    paint: Callable[[float], Figure]

    def draw(self, width_in: float) -> Figure:
        return self.paint(width_in)


def _add_header(figure: Figure, title: str, subtitle: str, basis: str) -> None:
    """The figure grows to hold it."""
    width_in = figure.get_figwidth()
    columns = round(_SMALL_COLUMNS_PER_IN * width_in)
    title = wrap(title, round(_TITLE_COLUMNS_PER_IN * width_in))
    subtitle, basis = wrap(subtitle, columns), wrap(basis, columns)
    title_in = _TITLE_LINE_IN * len(title.splitlines())
    total_in = title_in + _SMALL_LINE_IN * len(subtitle.splitlines())
    both_in = len(title) / _TITLE_COLUMNS_PER_IN + len(basis) / _SMALL_COLUMNS_PER_IN
    basis_from_in = 0.02 if title and both_in < 0.9 * width_in else total_in
    total_in = max(total_in, basis_from_in + _SMALL_LINE_IN * len(basis.splitlines())) + _GAP_IN
    height_in = figure.get_figheight() + total_in
    figure.set_figheight(height_in)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - total_in / height_in))
    bold = {"size": mpl.rcParams["font.size"] + 1.5, "weight": "bold", "color": INK}
    small = {"size": mpl.rcParams["font.size"] - 0.5, "color": MUTED}
    for text, x, from_in, look in [
        (title, 0.005, 0, bold),
        (subtitle, 0.005, title_in, small),
        (basis, 0.995, basis_from_in, small | {"ha": "right", "size": 7.5}),
    ]:
        if text:
            figure.text(x, 1 - (from_in + 0.02) / height_in, text, va="top", **look)


_LEGEND_COLUMNS_PER_IN, _LEGEND_LINE_IN = 16, 0.2
_LONG_NUMBER = 100_000


def plain_numbers(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))


def logarithmic(axes: Axes, which: str, *, is_cramped: bool = False) -> None:
    """Make an axis logarithmic, after its data is drawn. A short axis gets extra ticks."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    if high < 10 * low:
        middle = (low * high) ** 0.5
        axes.set(**{f"{which}lim": (middle / 3.2, middle * 3.2)})
    between = (3,) if is_cramped and high > 20 * low else (2, 5)
    axis.set_major_locator(LogLocator(subs=(1,) if high > 500 * low else (1, *between)))
    axis.set_minor_locator(NullLocator())
    axis.set_minor_formatter(NullFormatter())
    plain_numbers(axis)
    if which == "x" and high > _LONG_NUMBER:
        # In full, the labels would run into each other.
        axis.set_major_formatter(EngFormatter(sep=""))


def legend_below(figure: Figure) -> None:
    """One legend for all the axes, in as many columns as fit; the figure grows to hold it."""
    entries: dict[str, Any] = {}
    room = round(_LEGEND_COLUMNS_PER_IN * figure.get_figwidth())
    for axes in figure.axes:
        artists: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
        for artist in artists:
            label = str(artist.get_label() or "")
            # Not matplotlib's own rule, which would hide a user's label that starts with "_".
            if label and not label.startswith(("_child", "_nolegend", "_container")):
                entries.setdefault(wrap(label, room - 14), artist)
    if not entries:
        return
    widths = sorted((len(label) + 6 for label in entries), reverse=True)
    columns = max(1, sum(total <= room for total in accumulate(widths)))
    lines = -(-len(entries) // columns) + sum(label.count("\n") for label in entries)
    figure.set_figheight(figure.get_figheight() + _LEGEND_LINE_IN * lines)
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)
