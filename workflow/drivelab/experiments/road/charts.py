"""The road test's scatter charts, each of one drive."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from drivelab.analysis.looks import colour_of
from drivelab.analysis.phrases import figure_of
from drivelab.charts.axes import legend_below, logarithmic, new_axes, plain_numbers
from drivelab.charts.style import INK, MUTED, tint
from drivelab.experiments.road.findings import (
    FALL_OFF_AT,
    FIRST_RATE,
    RATE,
    RATES,
    directions,
    files,
    findings,
    stages,
    why_no_slope,
)
from drivelab.results.study import ExperimentResult
from drivelab.stats.theil_sen import theil_sen
from drivelab.values.units import MB


def _mark(axes: Axes, rows: pd.DataFrame, x: pd.Series, y: pd.Series) -> None:
    for column, marker, name in (("outlier", "o", "Outlier"), ("cached", "s", "Seems cached")):
        if count := rows[column].sum():
            ring = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.8}
            marked = rows[column]
            axes.scatter(x[marked], y[marked], 55, marker=marker, label=f"{name} ({count})", **ring)  # type: ignore[arg-type]


def time_against_size(result: ExperimentResult, direction: str) -> Figure:
    rows, colour = files(result, direction), colour_of(result.drive_run)
    unit, per_second = ("s", 1) if rows["seconds"].max() >= 1 else ("ms", 1000)
    size, time = rows["size_bytes"] / MB, rows["seconds"] * per_second
    figure, axes = new_axes("File size (MB)", f"Time to {direction} ({unit})", f"{result.title}.")
    axes.scatter(size, time, 14, color=colour, alpha=0.6, linewidths=0, label="File")
    _mark(axes, rows, size, time)
    ends = np.array([0, size.max()])
    found = findings(result).where(condition=direction)
    *first, lasting = (
        (own["size_bytes"] / MB, own["seconds"] * per_second) for own in stages(result, direction)
    )
    if before := found.get(FIRST_RATE):
        label = f"Before the fall, {figure_of(before)}"
        axes.plot(ends, theil_sen(*first[0]).at(ends), ":", color=colour, label=label)
    if rate := found.get(RATE):
        name, line = "Overall", ends * per_second / rate.value
        if not why_no_slope(result):
            name, line = "After the fall" if first else "Theil-Sen", theil_sen(*lasting).at(ends)
        axes.plot(ends, line, color=colour, label=f"{name}, {figure_of(rate)}")
    if direction == "write" and not first and (rival := found.get(RATES["Least squares"])):
        slope, intercept = np.polyfit(size, time, 1)
        label = f"Least squares, {figure_of(rival)}"
        axes.plot(ends, intercept + slope * ends, "--", color=MUTED, linewidth=1, label=label)
    axes.set(xlim=(0, None), ylim=(0, None))
    legend_below(figure)
    return figure


def speed_against_size(result: ExperimentResult) -> Figure:
    figure, axes = new_axes("File size (MB)", "Speed (MB/s)", f"{result.title}.")
    colour = colour_of(result.drive_run)
    for direction in directions(result):
        rows = files(result, direction)
        size, speed = rows["size_bytes"] / MB, rows["throughput_mb_s"]
        shade, marker, line = (
            (colour, "o", "-") if direction == "write" else (tint(colour, 0.5), "^", "--")
        )
        axes.scatter(size, speed, 13, color=shade, marker=marker, alpha=0.6, linewidths=0)
        medians = speed.groupby(size).median()
        name = "Direction unknown" if direction == "unknown" else direction.capitalize()
        label = f"{name}, with the median of each size"
        axes.plot(medians, linestyle=line, marker=marker, markersize=3, color=shade, label=label)
    logarithmic(axes, "x")
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    legend_below(figure)
    return figure


def speed_against_time(result: ExperimentResult) -> Figure:
    rows = files(result, "write")
    figure, axes = new_axes("Elapsed time (s)", "Write speed (MB/s)", f"{result.title}.")
    points = axes.scatter(
        rows["started_s"],
        rows["throughput_mb_s"],
        18,
        c=rows["size_bytes"] / MB,
        norm=LogNorm(),
        cmap="viridis_r",
        linewidths=0,
    )
    scale = figure.colorbar(points, label="File size (MB)", aspect=30, pad=0.02)
    plain_numbers(scale.ax.yaxis)
    scale.minorticks_off()
    if fell := findings(result).get(FALL_OFF_AT, condition="write"):
        label = f"Speed falls at {figure_of(fell)}"
        axes.axvline(fell.value, color=INK, linestyle="--", linewidth=1, label=label)
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    legend_below(figure)
    return figure
