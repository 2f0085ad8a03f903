"""Axes that read as plain numbers."""

from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    FuncFormatter,
    LogLocator,
    NullFormatter,
    NullLocator,
)

from drivelab.charts.style import wrap

_LEGEND_COLUMNS_PER_IN, _LEGEND_LINE_IN = 16, 0.2
_LONG_NUMBER = 100_000


def plain_numbers(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))


def logarithmic(axes: Axes, which: str, *, is_cramped: bool = False) -> None:
    """Call once the data is drawn. A short axis gets ticks between the powers of ten."""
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
