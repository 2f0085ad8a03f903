"""Other tools' tables: speed against time, or the time that each file of some size took."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from drivelab.fio.cells import Cells, decimal_mark, is_missing, number, read_cells
from drivelab.fio.quantities import bytes_in, bytes_per_s_in, nanoseconds_in, scale_for, words
from drivelab.fio.series import UNITS, UNKNOWN, Floats, Log, Series, coarsen
from drivelab.fio.source import read_text, refusal
from drivelab.units import MIB

MAX_TABLE_BYTES = 64 * MIB
_EPOCH_FROM_S = 10**8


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


def _direction(text: str) -> str:
    named = [name for name in ("read", "write", "trim") if _has(f"(?:rand|seq)?{name}s?", text)]
    return named[0] if len(named) == 1 else UNKNOWN


def _column(index: int, heading: str) -> _Column:
    nanoseconds = nanoseconds_in(heading)
    kind, scale = "other", None
    if _has("direction|ddir|operation|op|mode|rw", heading):
        kind = "direction"
    elif _has("iops|io/s", heading):
        kind, scale = "iops", 1000.0 if _has("k", heading) else 1.0
    elif bytes_per_s_in(heading) or _has("speed|bandwidth|bw|throughput|rate", heading):
        kind, scale = "bandwidth", bytes_per_s_in(heading)
    elif _has("[cs]?lat|latency", heading):
        kind, scale = "lat", nanoseconds
    elif _has("size|filesize|length|bytes", heading):
        kind, scale = "size", bytes_in(heading)
    elif nanoseconds or _has("t|time|timestamp|elapsed|duration", heading):
        kind, scale = "time", nanoseconds / 1e9 if nanoseconds else None
    return _Column(index, heading, kind, scale)


def _clock_s(cell: str) -> float | None:
    if clock := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d(?:\.\d+)?)", cell):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    try:
        moment = datetime.fromisoformat(cell) if ":" in cell else None
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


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
            value = _clock_s(cell) if column.kind == "time" else None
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
    if empty := int(np.isnan(values).sum()):
        warnings.append(f"{column.heading!r} is empty in {empty} of the rows, which are left out")
    return values


def _directions(cells: Cells, columns: list[_Column], column: _Column) -> list[str]:
    named = _direction(column.heading)
    for listed in columns:
        if listed.kind == "direction" and named == UNKNOWN:
            return [_direction(row[listed.index]) for _, row in cells.rows]
    return [_direction(cells.path.stem) if named == UNKNOWN else named] * len(cells.rows)


def _series(cells: Cells, metric: str, direction: str, time_s: Floats, values: Floats) -> Series:
    kept = np.flatnonzero(~np.isnan(time_s + values))
    kept = kept[np.argsort(time_s[kept], kind="stable")]
    gaps = np.diff(time_s[kept])
    if not gaps.all():
        line = cells.rows[kept[int(np.argmin(gaps)) + 1]][0]
        raise refusal(cells.path, "repeats an earlier time; give one run in each file", line)
    interval_s = float(f"{np.median(gaps):.6g}") if len(gaps) else 1.0
    return Series(direction, metric, UNITS[metric], interval_s, time_s[kept], values[kept])


def _log(cells: Cells, columns: list[_Column], time: _Column, mark: str) -> Log:
    warnings: list[str] = []
    time_s = _values(cells, time, mark, warnings)
    started = None
    if np.nanmin(time_s, initial=np.inf) >= _EPOCH_FROM_S and np.isfinite(time_s).sum() > 1:
        started = float(np.nanmin(time_s) - np.nanmedian(np.diff(np.unique(time_s))))
        time_s = np.round(time_s - started, 6)
    found: dict[tuple[str, str], Series] = {}
    for column in (column for column in columns if column.kind in UNITS):
        values = _values(cells, column, mark, warnings)
        directions = np.array(_directions(cells, columns, column))
        for direction in sorted(set(directions[~np.isnan(time_s + values)].tolist())):
            if (column.kind, direction) in found:
                warnings.append(f"{column.heading!r} is a second {column.kind}, and is left out")
                continue
            own = np.where(directions == direction, values, np.nan)
            found[column.kind, direction] = _series(cells, column.kind, direction, time_s, own)
    if not found:
        raise refusal(cells.path, "has no row with both a time and a value", cells.heading_line)
    return Log([found[key] for key in sorted(found)], warnings, started)


def _file_times(cells: Cells, columns: list[_Column], size: _Column, mark: str) -> FileTimes:
    warnings: list[str] = []
    size_bytes = _values(cells, size, mark, warnings)
    times = [column for column in columns if column.kind == "time"]
    durations = [column for column in times if not _has("timestamp|start|end", column.heading)]
    directions, sizes, seconds = [], [], []
    for column in durations or times:
        time_s = _values(cells, column, mark, warnings)
        kept = ~np.isnan(size_bytes + time_s)
        directions += np.array(_directions(cells, columns, column))[kept].tolist()
        sizes.append(np.round(size_bytes[kept]))
        seconds.append(time_s[kept])
    return FileTimes(directions, np.concatenate(sizes), np.concatenate(seconds), warnings)


def read_table(
    path: Path, *, interval_s: float | None = None, unit: str | None = None
) -> Log | FileTimes | None:
    """None if it is no table. `unit` is for a column whose heading gives none."""
    warnings: list[str] = []
    text = read_text(path, warnings, MAX_TABLE_BYTES)
    cells = read_cells(path, text)
    if cells is None or not cells.rows:
        return None
    columns = [_column(index, heading) for index, heading in enumerate(cells.headings)]
    for index, column in enumerate(columns):
        if unit and column.kind in UNITS and not column.scale:
            scale = scale_for(path, column.kind, unit)
            columns[index] = _Column(index, column.heading, column.kind, scale)
    first = {column.kind: column for column in reversed(columns)}
    if "time" not in first or not first.keys() & {"size", *UNITS}:
        return None
    if not text.endswith("\n") and cells.rows[-1][0] == text.count("\n") + 1:
        warnings.append(f"line {cells.rows[-1][0]} has no line end; check that it is whole")
    mark = decimal_mark(cells, [c.index for c in columns if c.kind not in ("other", "direction")])
    # Beside a speed, a size is a file's, unless it is a block size or a running total.
    size = first.get("size")
    table: Log | FileTimes
    if size and not (first.keys() & UNITS and _has("block|io|total|written", size.heading)):
        table = _file_times(cells, columns, size, mark)
    else:
        table = _log(cells, columns, first["time"], mark)
        if interval_s:
            table.series[:] = [coarsen(s, max(interval_s, s.interval_s)) for s in table.series]
    table.warnings[:0] = warnings
    return table
