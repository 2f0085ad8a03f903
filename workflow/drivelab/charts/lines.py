"""Several drives' logs or curves in one chart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from drivelab.charts.axes import legend_below, logarithmic, new_axes

_MOST_POINTS = 400
_WIDE_RANGE = 30


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]


def thinned(x: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Means of neighbouring points, so that one log does not hide another."""
    starts = np.linspace(0, len(x), min(len(x), _MOST_POINTS), endpoint=False).astype(int)
    counts = np.diff(starts, append=len(x))
    return tuple(np.add.reduceat(values, starts) / counts for values in (x, y))


def line_chart(curves: Sequence[Curve], x_label: str, y_label: str) -> Figure:
    """An axis is logarithmic if some curves would otherwise be lost against it."""
    figure, axes = new_axes(x_label, y_label)
    for curve in curves:
        axes.plot(curve.x, curve.y, color=curve.colour, linewidth=1.1, label=curve.label)
    for which, ends in (("x", [c.x.max() for c in curves]), ("y", [c.y.max() for c in curves])):
        if max(ends) > _WIDE_RANGE * min(ends) > 0:
            logarithmic(axes, which)
        else:
            axes.set(**{f"{which}lim": (0, 1.04 * max(ends) or 1)})
    legend_below(figure)
    return figure
