"""The picture of `drivelab analyse --plot`: each series with its steps and steady state."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from drivelab.charts.style import INK, MUTED, PALETTE, new_figure, save
from drivelab.fio.logs.series import LATENCIES
from drivelab.fio.logs.summary import Summary, display_unit
from drivelab.stats.arrays import Floats
from drivelab.system.errors import DrivelabError

MAX_PANELS = 24
_MOST_POINTS = 4000
_MOST_LABELLED_STEPS = 6
_COLOURS = {"read": PALETTE[0], "write": PALETTE[1], "trim": PALETTE[2]}


def _trace(axes: Axes, time_s: Floats, values: Floats, interval_s: float, colour: str) -> None:
    if len(values) > _MOST_POINTS:
        # More points than pixels: the range keeps every spike and stall in sight.
        starts = np.linspace(0, len(values), _MOST_POINTS // 4, endpoint=False).astype(int)
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        axes.fill_between(time_s[starts], low, high, color=colour, alpha=0.3, lw=0, label="range")
        counts = np.diff(starts, append=len(values))
        time_s, values = (np.add.reduceat(a, starts) / counts for a in (time_s, values))
        interval_s *= counts.max()
    gaps = np.flatnonzero(np.diff(time_s) > 1.75 * interval_s) + 1
    axes.plot(
        np.insert(time_s, gaps, np.nan),
        np.insert(values, gaps, np.nan),
        color=colour,
        linewidth=0.9,
        marker="." if len(values) < 150 or len(gaps) else "",
        markersize=3,
    )


def draw_series(axes: Axes, summary: Summary) -> None:
    series = summary.series
    unit, size = display_unit(series.unit, summary.mean)
    values = series.values / size
    _trace(
        axes, series.time_s, values, series.interval_s, _COLOURS.get(series.direction, PALETTE[0])
    )
    start_s, end_s = max(series.time_s[0] - series.interval_s, 0), series.time_s[-1]
    for index, step in enumerate(summary.steps):
        label = "step" if index == 0 else None
        axes.axvline(step.time_s, color=MUTED, linewidth=0.8, linestyle=":", label=label)
        if len(summary.steps) <= _MOST_LABELLED_STEPS:
            axes.annotate(
                f"{step.time_s:g} s",
                (step.time_s, 1),
                xycoords=axes.get_xaxis_transform(),
                xytext=(3, -2 - 9 * (index % 2)),
                textcoords="offset points",
                va="top",
                size=7.5,
                color=MUTED,
            )
    if steady := summary.steady:
        label = f"steady at {summary.amount(steady.level.value)} from {steady.from_s:g} s"
        level = steady.level.value / size
        axes.plot([steady.from_s, end_s], [level, level], color=INK, linewidth=1.1, label=label)
    else:
        axes.plot([], [], color=INK, linewidth=1.1, label=f"steady state: {summary.why_not_steady}")
    if swings := summary.swings:
        label = f"swings between {summary.amount(swings.high)} and {summary.amount(swings.low)}"
        levels = [swings.high / size, swings.low / size]
        axes.hlines(levels, start_s, end_s, MUTED, "--", linewidth=0.8, label=label)
    axes.set(xlabel="Time (s)", ylabel=f"Mean {unit}" if series.metric in LATENCIES else unit)
    axes.set(
        xlim=(start_s, end_s + 0.01 * (end_s - start_s) or 1), ylim=(0, 1.15 * values.max() or 1)
    )
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))


def draw(summaries: Sequence[Summary], path: Path) -> None:
    if len(summaries) > MAX_PANELS:
        raise DrivelabError(
            f"{path}: {len(summaries)} series are over the limit of {MAX_PANELS} in one plot; "
            "give fewer logs"
        )
    figure = new_figure(height_in=0.5 + 2.6 * len(summaries))
    panels = figure.subplots(len(summaries), squeeze=False)[:, 0]
    for axes, summary in zip(panels, summaries, strict=True):
        draw_series(axes, summary)
        axes.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0, borderpad=0.2
        )
        name = Path(summary.name).name.encode(errors="replace").decode()
        axes.set_title(f"{summary.label}: {name if len(name) <= 60 else '…' + name[-59:]}", pad=19)
    save(figure, path)
