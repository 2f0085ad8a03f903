"""The reports in a file that smartctl wrote: as text or JSON, one or many, saved or pasted."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from drivelab.drives.health import plain_text
from drivelab.drives.health.fields import ToolReport
from drivelab.fio.pasted import clean
from drivelab.fio.source import COMMENT, read_text, refusal
from drivelab.runtime.errors import DrivelabError, say

type _Part = tuple[int, list[object] | None]
"""A line number, and the reports that start there; None if they are damaged."""

_REMEDY = "save it with `sudo smartctl --json --xall DEVICE > report.json`"
_INDENTED_OBJECT = r"^(?P<indent>[ \t]*)\{[ \t]*\n(?:(?P=indent)[ \t].*\n|\n)*+(?:(?P=indent)\})?"
_KEY = re.compile(r'"\w+" ?:')
_OBJECT_START, _OBJECT_LINE = re.compile(r'\[?\{\s*(?:"|$)'), re.compile(r'\{ *"')
_OBJECT_OR_LINE = re.compile(rf"{_INDENTED_OBJECT}|^.+", re.M)


def read_saved(path: Path) -> Iterator[ToolReport | DrivelabError]:
    """Each report in the file, or an error for each one that cannot be read."""
    warnings: list[str] = []
    try:
        if path.exists() and not path.is_file():
            raise refusal(path, f"is neither a drive nor a file; for a report, {_REMEDY}")
        text = read_text(path, warnings)
        parts = _json_parts(text)
        if not parts or not all(reports for _, reports in parts) or plain_text.is_in(text):
            parts = _pasted_parts(clean(text))
        if not parts:
            what = "holds no report of smartctl's" if text.strip() else "is empty"
            raise refusal(path, f"{what}; {_REMEDY}")
    except DrivelabError as error:
        yield error
        return
    for warning in warnings:
        say(f"{path}: {warning}")
    damaged = f"the report is cut off or damaged; {_REMEDY}"
    for line, reports in parts:
        for report in reports or [None]:
            yield report if isinstance(report, dict) else refusal(path, damaged, line)


def _reports(text: str) -> list[object] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else [value]


def _pasted_parts(text: str) -> list[_Part]:
    if not plain_text.is_in(text):
        return _json_parts(text)
    parts: list[_Part] = [(line, [report]) for line, report in plain_text.parse(text)]
    return sorted([*parts, *_json_parts(text, among_text=True)], key=lambda part: part[0])


def _json_parts(text: str, *, among_text: bool = False) -> list[_Part]:
    """A line of text counts as a damaged report only in a file of one report to a line."""
    if not _KEY.search(text):
        return []
    if whole := _reports(text):
        return [(0, whole)]
    among_text = among_text or not _OBJECT_LINE.match(text.lstrip())
    parts, line, position = [], 1, 0
    for match in _OBJECT_OR_LINE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        piece = match[0].strip(" \t\n,\0\x1a\ufeff")
        if _OBJECT_START.match(piece) or not (
            among_text or COMMENT.match(piece) or not piece.strip("[]")
        ):
            parts.append((line, _reports(piece)))
    return parts
