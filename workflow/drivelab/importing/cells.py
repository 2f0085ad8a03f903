"""A table as people save it: any separator, decimal commas, a title above the header."""

import csv
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from drivelab.fio.source import COMMENT, refusal
from drivelab.stats.arrays import Floats

type NumberedRow = tuple[int, list[str]]

_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)
_GROUPING = re.compile(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_STARTS_AS_NUMBER = re.compile(r"[-+]?[.,]?\d")
_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Cells:
    """`rows` pairs each row's line number with as many cells as there are `headings`."""

    path: Path
    separator: str
    heading_line: int
    headings: list[str]
    rows: list[NumberedRow]
    uneven: NumberedRow | None
    """The first row whose cells do not line up with the headings."""


def _rows(lines: list[str], separator: str) -> list[NumberedRow]:
    rows = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        cells = [unicodedata.normalize("NFKC", cell).strip().removeprefix("'") for cell in cells]
        if any(cells):
            rows.append((reader.line_num, cells))
    return rows


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(_STARTS_AS_NUMBER.match(cell)) for cell in cells)


def _filled(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _are_units(cells: list[str]) -> bool:
    return all(re.fullmatch(r"[(\[]?[\w/%-]{0,6}[)\]]?", cell) for cell in cells)


def _header(rows: list[NumberedRow]) -> int | None:
    """The row of words nearest above the first run of rows with numbers."""
    for index in range(1, min(len(rows), _SAMPLE_LINES)):
        above, run = rows[index - 1][1], [cells for _, cells in rows[index : index + 3]]
        named = above if index < 2 or not _are_units(above) else rows[index - 2][1]
        is_words = max(_filled(above), _filled(named)) >= 2 and _numbers_in(above) < 2
        if is_words and _numbers_in(run[0]) and sum(map(_numbers_in, run)) > len(run):
            return index - 1
    return None


def read_cells(path: Path, text: str) -> Cells | None:
    """The table in a text, or None if no header stands above rows of numbers."""
    lines = text.split("\n")
    try:
        for separator in _SEPARATORS:
            if (index := _header(_rows(lines[:_SAMPLE_LINES], separator))) is not None:
                break
        else:
            return None
        rows = _rows(lines, separator)
    except csv.Error:
        return None
    heading_line, headings = rows[index]
    if index and _are_units(headings) and len(rows[index - 1][1]) == len(headings):
        pairs = zip(rows[index - 1][1], headings, strict=True)
        headings = [name if is_missing(unit) else f"{name} {unit}" for name, unit in pairs]
    if separator == " " and headings[0] == "#" and len(headings) == len(rows[index + 1][1]) + 1:
        headings = headings[1:]  # a comment's mark, as gnuplot's tables have
    width = _filled(headings)
    body = [row for row in rows[index + 1 :] if not COMMENT.match(row[1][0]) and row[1] != headings]
    kept = [(number, [*cells, *[""] * width][:width]) for number, cells in body]
    uneven = _first_uneven(body, width, separator)
    return Cells(path, separator, heading_line, headings[:width], kept, uneven)


def _first_uneven(rows: list[NumberedRow], width: int, separator: str) -> NumberedRow | None:
    """A row may end early only if it was cut off, or if separators show which cells it lacks."""
    may_be_short = separator != " " and any(len(cells) >= width for _, cells in rows)
    for number, cells in rows:
        is_cut_off = number == rows[-1][0] and len(rows) > 1
        filled = _filled(cells)
        if filled > width or (filled < width and not (may_be_short or is_cut_off)):
            return number, cells[:filled]
    return None


def lone_headings(text: str) -> list[list[str]]:
    """The ways to read a text of one or two lines as headings."""
    lines = text.strip().split("\n")
    with suppress(csv.Error):
        if len(lines) <= 2:
            return [cells for each in _SEPARATORS[:-1] for _, cells in _rows(lines, each)]
    return []


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def _decimal_mark_shown(cell: str) -> str | None:
    marks = re.findall("[.,]", cell)
    if not marks or _EITHER_WAY.fullmatch(cell) or not _NUMBER.fullmatch(cell):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:  # only thousands repeat
        return "," if marks[0] == "." else "."
    return str(marks[-1])


def decimal_mark(cells: Cells, columns: list[int]) -> str:
    """The table's decimal mark. 1,234 is ambiguous, so the other cells decide."""
    used = [(n, _GROUPING.sub("", row[column])) for n, row in cells.rows for column in columns]
    shown = Counter(mark for _, cell in used if (mark := _decimal_mark_shown(cell)))
    if shown:
        return shown.most_common(1)[0][0]
    for number, cell in used:
        if _EITHER_WAY.fullmatch(cell) and ("," in cell or cells.separator == ";"):
            cause = f"{cell!r} may have a decimal mark or a thousands separator"
            raise refusal(cells.path, f"{cause}; save the numbers without grouping", number)
    return "."


def number(cell: str, mark: str) -> float | None:
    cell = _GROUPING.sub("", cell)
    grouping = "," if mark == "." else "."
    whole, _, fraction = cell.partition(mark)
    grouped = re.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}(?:[{grouping}]\d{{2,3}})*[{grouping}]\d{{3}}", whole
    )
    if not _NUMBER.fullmatch(cell) or re.search("[.,]", fraction) or len(cell) > 40:
        return None
    if grouping in whole and not grouped:
        return None
    return float(cell.replace(grouping, "").replace(mark, "."))


_EPOCH_FROM_S = 10**8
_HOUR_S, _DAY_S = 3600, 86_400
# A smaller step back is a fault, or a clock of twelve hours that does not say so.
_MIDNIGHT_STEP_S = 18 * _HOUR_S
_CLOCK = re.compile(r"(\d{1,4}):(\d\d):(\d\d(?:[.,]\d+)?) ?([AP]M)?", re.IGNORECASE)


def clock_s(cell: str) -> float | None:
    if clock := _CLOCK.fullmatch(cell):
        hours = int(clock[1])
        if half := clock[4]:
            hours = hours % 12 + 12 * (half.upper() == "PM")
        return hours * _HOUR_S + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    try:
        moment = datetime.fromisoformat(cell) if ":" in cell else None
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


def elapsed(time_s: Floats, *, is_clock: bool) -> tuple[Floats, float | None]:
    """Seconds since one interval before the first row and, for dates, when that was."""
    known = np.flatnonzero(~np.isnan(time_s))
    is_dated = len(known) > 1 and time_s[known].min() >= _EPOCH_FROM_S
    if len(known) < 2 or not (is_dated or is_clock):
        return time_s, None
    if not is_dated:
        time_s = time_s.copy()
        time_s[known[1:]] += _DAY_S * np.cumsum(np.diff(time_s[known]) < -_MIDNIGHT_STEP_S)
    gaps_s = np.diff(np.unique(time_s[known]))
    # A stopwatch's times start from zero already.
    start_s = max(float(time_s[known].min() - (np.median(gaps_s) if len(gaps_s) else 0)), 0)
    return np.round(time_s - start_s, 6), start_s if is_dated else None
