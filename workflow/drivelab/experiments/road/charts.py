"""The road test's scatter charts, each of one drive."""

import numpy as np
import pandas as pd

from drivelab.analysis.looks import colour_of
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.phrases import figure_of
from drivelab.analysis.remarks import subtitle
from drivelab.charts.lines import Line, LineChart, Look, Panel, XAxis, line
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
from drivelab.values.units import MB, format_size

_SIZE_COLOURS = ("#E3B800", "#35B779", "#31688E", "#440154")


def _times(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return rows["size_bytes"] / MB, rows["seconds"] * 1000


def _fits(result: ExperimentResult, direction: str) -> list[Line]:
    found, colour = findings(result).where(condition=direction), colour_of(result.drive_run)
    *first, lasting = map(_times, stages(result, direction))
    lines, ends = [], np.array([0, files(result, direction)["size_bytes"].max() / MB])
    if before := found.get(FIRST_RATE):
        label = f"Before the fall, {figure_of(before)}"
        lines.append(Line(label, Look(colour, ":"), ends, theil_sen(*first[0]).at(ends)))
    if rate := found.get(RATE):
        name, times = "Overall", ends * 1000 / rate.value
        if not why_no_slope(result):
            name, times = "After the fall" if first else "Theil-Sen", theil_sen(*lasting).at(ends)
        lines.append(Line(f"{name}, {figure_of(rate)}", Look(colour), ends, times))
    if direction == "write" and not first and (rival := found.get(RATES["Least squares"])):
        label, look = f"Least squares, {figure_of(rival)}", Look(MUTED, "--", is_thin=True)
        lines.append(Line(label, look, ends, np.polyval(np.polyfit(*lasting, 1), ends)))
    return lines


def time_against_size(result: ExperimentResult, direction: str) -> LineChart:
    rows, dots = files(result, direction), Look(tint(colour_of(result.drive_run), 0.7), "")
    lines = [line("File", dots, *_times(rows)), *_fits(result, direction)]
    for column, marker, name in (("outlier", "o", "Outlier"), ("cached", "s", "Seems cached")):
        if len(marked := rows[rows[column]]):
            ring = Look(INK, "", marker, is_ring=True)
            lines.append(line(f"{name} ({len(marked)})", ring, *_times(marked)))
    # The charts of reads and of writes stand together.
    both = [line("", dots, *_times(files(result, each))) for each in directions(result)]
    panel = Panel(f"Time to {direction} (ms)", lines, on_scale=both)
    x = XAxis("File size (MB)", limits=(0, 1.03 * rows["size_bytes"].max() / MB))
    return LineChart([panel], x, subtitle=subtitle(result.title, "", TIME))


def speed_against_size(result: ExperimentResult) -> LineChart:
    lines, colour = [], colour_of(result.drive_run)
    for direction in directions(result):
        rows = files(result, direction)
        size, speed = rows["size_bytes"] / MB, rows["throughput_mb_s"]
        shade, marker, dashes = (colour, "o", "-") if direction == "write" else (MUTED, "^", "--")
        name = "Direction unknown" if direction == "unknown" else direction.capitalize()
        label, medians = f"{name}, with the median of each size", speed.groupby(size).median()
        lines.append(line("", Look(tint(shade, 0.5), "", marker, is_thin=True), size, speed))
        lines.append(line(label, Look(shade, dashes, marker), medians.index, medians))
    panel, x = Panel(THROUGHPUT.heading, lines), XAxis("File size (MB)", log=True)
    return LineChart([panel], x, subtitle=subtitle(result.title, "", THROUGHPUT))


def speed_against_time(result: ExperimentResult) -> LineChart:
    rows, lines = files(result, "write"), []
    quarters = np.array_split(np.unique(rows["size_bytes"]), len(_SIZE_COLOURS))
    for sizes, colour in zip(filter(len, quarters), _SIZE_COLOURS, strict=False):
        own = rows[rows["size_bytes"].isin(sizes)]
        label = f"Files up to {format_size(sizes[-1])}"
        lines.append(line(label, Look(colour, ""), own["started_s"], own["throughput_mb_s"]))
    falls = findings(result).where(FALL_OFF_AT, condition="write")
    marks = {f"Speed falls at {figure_of(each)}": each.value for each in falls}
    x = XAxis("Elapsed time (s)", limits=(0, 1.02 * rows["started_s"].max()))
    panel = Panel(THROUGHPUT.heading, lines, marks=marks)
    return LineChart([panel], x, subtitle=subtitle(result.title, "", THROUGHPUT))
