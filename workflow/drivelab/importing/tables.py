"""Other tools' tables: speed against time, or the time that each file of some size took."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from drivelab.fio.logs.series import UNITS, UNKNOWN, Log, Series, coarsen
from drivelab.fio.quantities import bytes_in, bytes_per_s_in, nanoseconds_in, scale_for, words
from drivelab.fio.source import refusal
from drivelab.importing.cells import (
    Cells,
    clock_s,
    decimal_mark,
    elapsed,
    is_missing,
    lone_headings,
    number,
    read_cells,
)
from drivelab.stats.arrays import Floats
from drivelab.values.units import MIB

MAX_TABLE_BYTES = 64 * MIB
_TIME = "t|time|timestamp|elapsed|duration|runtime"
_RUNNING_TOTAL = "total|done|cumulative|progress|so far|sum|offset|position"
_REQUESTS = r"(?:read|write|trim)s? ?/s"
# As iostat and other monitors head their columns: r/s, wMB/s, rd_iops, w_await, kB_wrtn/s.
_BEFORE_UNIT = r"(?:(?![a-z/])|(?=/s|[kmg]i?b|bytes|iops|bw|lat|await))"
# Only iostat and its relatives head a column so, and their kB is 1,024 bytes.
_FROM_IOSTAT = re.compile(r"(?![rwd][KMG]b)(?i:[rwd][kmg]b/s|[kmg]b_[a-z]+/s|kb/t|[rwd][_ ]await)")
_OTHER_UNITS = r"(?i)%|(?<![a-z])(?:rpm|[kmg]?hz|percent|pct|fan|gt/s)(?![a-z])"
_ABBREVIATIONS = {
    r"([kmg]i?B)_([a-z]+)/s": r"\2 \1/s",
    r"^(?:dscd|d(?=/s|[kmg]i?b/s|_await))": "trim ",
    rf"(?<![a-z/])(?:r|rd){_BEFORE_UNIT}": "read ",
    rf"(?<![a-z/])(?:w|wr|wrtn|written){_BEFORE_UNIT}": "write ",
    "await$": "latency ms",
}


@dataclass(frozen=True)
class FileTimes:
    """A row for each file; `direction` is "unknown" where the table does not say."""

    direction: list[str]
    size_bytes: Floats
    time_s: Floats
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Column:
    """`scale` turns a cell into B/s, IOPS, ns, s or bytes; None if the heading has no unit."""

    index: int
    heading: str
    kind: str
    scale: float | None


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words(text), re.IGNORECASE))


@lru_cache(maxsize=256)
def _direction(text: str) -> str:
    named = [name for name in ("read", "write", "trim") if _has(f"(?:rand|seq)?{name}s?", text)]
    return named[0] if len(named) == 1 else UNKNOWN


@lru_cache(maxsize=256)
def _spelled_out(heading: str) -> str:
    for short, full in _ABBREVIATIONS.items():
        heading = re.sub(short, full, heading, flags=re.IGNORECASE)
    return heading


def _column(index: int, written: str, *, is_binary: bool = False) -> _Column:
    heading = _spelled_out(re.sub("(?i)([kmg])b", r"\1iB", written) if is_binary else written)
    nanoseconds = nanoseconds_in(heading)
    kind, scale = "other", None
    if _has("direction|ddir|operation|op|mode|rw|r/w", heading):
        kind = "direction"
    elif re.search(_OTHER_UNITS, heading) and not (
        bytes_per_s_in(heading) or _has("iops", heading) or nanoseconds
    ):
        kind = "other"  # such as a fan's speed, or a cache's hit rate
    elif _has("iops|io/s|ops/s", heading) or re.fullmatch(_REQUESTS, heading, re.IGNORECASE):
        kind, scale = "iops", 1000.0 if _has("k", heading) else 1.0
    elif bytes_per_s_in(heading) or _has("speed|bandwidth|bw|throughput|rate", heading):
        kind, scale = "bandwidth", bytes_per_s_in(heading)
    elif _has("[cs]?lat|latency", heading):
        kind, scale = "lat", nanoseconds
    elif _has("size|filesize|length|bytes", heading):
        kind, scale = "size", bytes_in(heading)
    elif re.search(r"(?:/ ?|per )s(?:ec|econd)?\b", heading) and not _has(_TIME, heading):
        kind = "other"  # a count for each second, such as files/s
    elif nanoseconds or _has(_TIME, heading):
        kind, scale = "time", nanoseconds / 1e9 if nanoseconds else None
    return _Column(index, written, kind, scale)


def _values(cells: Cells, column: _Column, mark: str, warnings: list[str]) -> Floats:
    """NaN for an empty cell."""
    values = np.full(len(cells.rows), np.nan)
    unitless = False
    for row, (line, texts) in enumerate(cells.rows):
        if is_missing(cell := texts[column.index]):
            continue
        figure, unit = re.split(r"\s*(?=[A-Za-zµμ][A-Za-z/]*$)|$", cell, maxsplit=1)
        scale = _column(0, f"{column.kind} {unit}").scale if unit else column.scale or 1
        value = number(figure, mark)
        if value is not None and scale:
            unitless |= not unit and not column.scale
            value *= scale
        else:
            value = clock_s(cell) if column.kind == "time" else None
        if value is None or not 0 <= value < 1e18:
            cause = f"{cell[:40]!r} under {column.heading!r} is not a number from 0 to 1e18"
            raise refusal(cells.path, f"{cause}; mend or remove the line", line)
        values[row] = value
    if unitless and column.kind not in ("time", "size"):
        cause = f"{column.heading!r} has no unit; add one to the heading, or give --unit"
        raise refusal(cells.path, cause, cells.heading_line)
    if unitless:
        assumed = "seconds" if column.kind == "time" else "bytes"
        warnings.append(f"{column.heading!r} has no unit, so is read as {assumed}")
    may_be_bytes = re.search(r"(?<![A-Za-z])[KMG]b(?!it)", words(column.heading))
    is_speed = column.kind == "bandwidth" and column.scale == bytes_per_s_in(column.heading)
    if is_speed and may_be_bytes:
        warnings.append(f"{column.heading!r} is read as bits; if it is in bytes, write a capital B")
    if empty := int(np.isnan(values).sum()):
        warnings.append(f"{column.heading!r} is empty in {empty} of the rows, which are left out")
    return values


def _directions(cells: Cells, columns: list[_Column], column: _Column) -> list[str]:
    named = _direction(_spelled_out(column.heading))
    for listed in columns:
        if listed.kind == "direction" and named == UNKNOWN:
            return [_direction(_spelled_out(row[listed.index])) for _, row in cells.rows]
    return [_direction(cells.path.stem) if named == UNKNOWN else named] * len(cells.rows)


def _series(
    cells: Cells, column: _Column, direction: str, time_s: Floats, values: Floats, is_dated: bool
) -> Series:
    kept = np.flatnonzero(~np.isnan(time_s + values))
    if is_dated and (np.diff(time_s[kept]) < 0).all():  # a list with the newest first
        kept = kept[::-1]
    gaps = np.diff(time_s[kept])
    if (gaps <= 0).any():
        first = int(np.argmax(gaps <= 0))
        cause = "goes back in time" if gaps[first] else "repeats an earlier time"
        remedy = "give one run of one drive in each file, in the order of time"
        raise refusal(cells.path, f"{cause}; {remedy}", cells.rows[kept[first + 1]][0])
    interval_s = float(f"{np.median(gaps):.6g}") if len(gaps) else 1.0
    about = (direction, column.kind, UNITS[column.kind], interval_s)
    return Series(*about, time_s[kept], values[kept], column=column.heading)


def _clock(cells: Cells, columns: list[_Column], mark: str) -> _Column:
    """The column that is the clock: the first time that rises. Others may be durations."""
    times = [column for column in columns if column.kind == "time"]
    for column in times[:-1]:
        if np.mean(np.diff(_values(cells, column, mark, []), prepend=-1) >= 0) > 0.9:
            return column
    return times[-1]


def _log(cells: Cells, columns: list[_Column], time: _Column, mark: str) -> Log:
    warnings: list[str] = []
    is_clock = any(":" in row[time.index] for _, row in cells.rows)
    time_s, started = elapsed(_values(cells, time, mark, warnings), is_clock=is_clock)
    found: dict[tuple[str, str], list[Series]] = defaultdict(list)
    for column in (column for column in columns if column.kind in UNITS):
        values = _values(cells, column, mark, warnings)
        if column.kind == "lat" and not np.nansum(values):
            continue  # the tool did not measure it
        directions = np.array(_directions(cells, columns, column))
        for direction in sorted(set(directions[~np.isnan(time_s + values)].tolist())):
            own = np.where(directions == direction, values, np.nan)
            series = _series(cells, column, direction, time_s, own, started is not None)
            found[column.kind, direction].append(series)
    if not found:
        raise refusal(cells.path, "has no row with both a time and a value", cells.heading_line)
    return Log([one for key in sorted(found) for one in _told_apart(found[key])], warnings, started)


def _told_apart(alike: list[Series]) -> list[Series]:
    """Keep column headings only where series share a metric and direction, and make them unique."""
    if len(alike) == 1:
        return [replace(alike[0], column="")]
    if len({one.column for one in alike}) == len(alike):
        return alike
    return [replace(one, column=f"{one.column}, {place}") for place, one in enumerate(alike, 1)]


def _file_times(cells: Cells, columns: list[_Column], size: _Column, mark: str) -> FileTimes:
    warnings: list[str] = []
    size_bytes = _values(cells, size, mark, warnings)
    times = [column for column in columns if column.kind == "time"]
    durations = [column for column in times if not _has("timestamp|start|end", column.heading)]
    directions, sizes, seconds = [], [], []
    timed: dict[str, _Column] = {}
    for column in durations or times:
        other = timed.setdefault(_direction(_spelled_out(column.heading)), column)
        if other is not column:
            cause = f"each file's time could be {other.heading!r} or {column.heading!r}"
            raise refusal(cells.path, f"{cause}; remove one of the columns", cells.heading_line)
    for column in timed.values():
        time_s = _values(cells, column, mark, warnings)
        kept = ~np.isnan(size_bytes + time_s)
        directions += np.array(_directions(cells, columns, column))[kept].tolist()
        sizes.append(np.round(size_bytes[kept]))
        seconds.append(time_s[kept])
    return FileTimes(directions, np.concatenate(sizes), np.concatenate(seconds), warnings)


def _mostly_close(found: Floats, expected: Floats) -> bool:
    return bool(np.mean(np.isclose(found, expected, rtol=0.05)) >= 0.8)


def _lists_files(
    cells: Cells, columns: list[_Column], first: dict[str, _Column], mark: str
) -> bool:
    """Whether a row is a file with its size and time, and not a moment in one run."""
    size, time = first["size"], first["time"]
    has_rate = bool(first.keys() & UNITS)
    if _has("file|files|filesize", size.heading):
        return True
    if has_rate and _has(f"block|io|written|{_RUNNING_TOTAL}", size.heading):
        return False
    directions = np.array(_directions(cells, columns, time))
    sizes, times_s = (_values(cells, column, mark, []) for column in (size, time))
    own = (directions == directions[0]) & ~np.isnan(sizes + times_s)
    sizes, times_s = sizes[own], times_s[own]
    gaps_s = np.diff(times_s)
    # The times of one run rise. Without a speed beside them, they must also be evenly spaced.
    if len(gaps_s) < 2 or (gaps_s <= 0).any():
        return True
    if speed := first.get("bandwidth"):
        speeds = _values(cells, speed, mark, [])[own]
        as_files = _mostly_close(speeds * times_s, sizes)
        moved = speeds[1:] * gaps_s
        as_run = _mostly_close(moved, np.diff(sizes)) or _mostly_close(moved, sizes[1:])
        if as_files != (as_run or not np.ptp(sizes)):
            return as_files
    ticks = len(gaps_s) >= 4 and _mostly_close(gaps_s, np.median(gaps_s, keepdims=True))
    if has_rate and ticks and not np.ptp(sizes):
        return False
    is_clock = _has("timestamp|elapsed|runtime", time.heading) and ticks
    says_size = _has("size|length", size.heading) and not is_clock
    if not _has(_RUNNING_TOTAL, size.heading) and (says_size or not ticks):
        return True
    raise refusal(
        cells.path,
        f"can be read in two ways: each row is a file of {size.heading!r} that took "
        f"{time.heading!r}, or a moment of one run at {time.heading!r}. For files, name the "
        "column `file size`; for a run, keep only the time and a speed",
        cells.heading_line,
    )


def _columns(cells: Cells, unit: str | None) -> list[_Column]:
    is_binary = any(map(_FROM_IOSTAT.match, cells.headings))
    columns = [_column(*each, is_binary=is_binary) for each in enumerate(cells.headings)]
    for index, column in enumerate(columns):
        if unit and column.kind in UNITS and not column.scale:
            columns[index] = replace(column, scale=scale_for(cells.path, column.kind, unit))
        elif column.kind == "other" and all(
            re.fullmatch("(?i)(?:rand|seq)?(?:read|write|trim)|r|w", row[index])
            for _, row in cells.rows
        ):
            columns[index] = replace(column, kind="direction")
    return columns


def _missing_column(kinds: set[str]) -> str | None:
    if not kinds & {"size", *UNITS}:
        return "a speed, IOPS, a latency or a file size, such as `write MB/s`"
    return None if "time" in kinds else "the time, such as `time (s)`"


def read_table(
    path: Path,
    text: str,
    warnings: list[str],
    *,
    required: bool,
    interval_s: float | None = None,
    unit: str | None = None,
) -> Log | FileTimes | None:
    """None if the text is no table. If `required`, a table that lacks a column is refused.

    `unit` is for a column whose heading gives none.
    """
    cells = read_cells(path, text)
    if cells is None or not cells.rows:
        for headings in lone_headings(text):
            if not _missing_column({_column(0, heading).kind for heading in headings}):
                raise refusal(path, "has no rows of numbers under its headings", 1)
        return None
    columns = _columns(cells, unit)
    first = {column.kind: column for column in reversed(columns)}
    if missing := _missing_column(set(first)):
        if required and first.keys() - {"other", "direction"} and not cells.uneven:
            raise refusal(path, f"is a table with no heading for {missing}", cells.heading_line)
        return None
    if cells.uneven:
        line, row = cells.uneven
        cause = f"has {len(row)} cells under {len(columns)} headings, so they do not line up"
        remedy = "quote the numbers, or use semicolons"
        if cells.separator == " " or len(row) < len(columns):
            remedy = "put a comma between the headings and between the cells, and none within one"
        raise refusal(path, f"{cause}; {remedy}", line)
    if not text.endswith("\n") and cells.rows[-1][0] == text.count("\n") + 1:
        warnings.append(f"line {cells.rows[-1][0]} has no line end; check that it is whole")
    mark = decimal_mark(cells, [c.index for c in columns if c.kind not in ("other", "direction")])
    table: Log | FileTimes
    if "size" in first and _lists_files(cells, columns, first, mark):
        table = _file_times(cells, columns, first["size"], mark)
    else:
        table = _log(cells, columns, _clock(cells, columns, mark), mark)
        if interval_s:
            table.series[:] = [coarsen(s, max(interval_s, s.interval_s)) for s in table.series]
    table.warnings[:0] = warnings
    return table
