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
_OBJECT = re.compile(rf'{_INDENTED_OBJECT}|\{{ *".*', re.MULTILINE)
_ONE_LINE_START = re.compile(r'\s*\{ *".*\}[ ,]*\n\s*\S|\s*\{ *".*\n\s*\{ *"')
_REPORT_KEY = re.compile(
    r'"(?:smartctl|smart_status|SMARTStatus|critical_warning|(?:ata|nvme|scsi)_\w+)" ?:'
)
_PADDING = " \t\n,\0\x1a\ufeff"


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
    return sorted([*parts, *_json_among_text(text)], key=lambda part: part[0])


def _json_parts(text: str) -> list[_Part]:
    if not _REPORT_KEY.search(text):
        return []
    if whole := _reports(text):
        return [(0, whole)]
    if not _ONE_LINE_START.match(text):
        return _json_among_text(text)
    # With one report to a line, any other line stands for a drive that gave none.
    lines = enumerate((line.strip(_PADDING) for line in text.split("\n")), 1)
    return [
        (n, _reports(line)) for n, line in lines if line.strip("[]") and not COMMENT.match(line)
    ]


def _json_among_text(text: str) -> list[_Part]:
    """One report, however it is indented, or else each one that its indentation sets apart."""
    if not _REPORT_KEY.search(text):
        return []
    start, end = text.find("{"), text.rfind("}") + 1
    if only := _reports(text[start:end]):
        return [(text.count("\n", 0, start) + 1, only)]
    parts, line, position = [], 1, 0
    for match in _OBJECT.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        reports = _reports(piece := match[0].strip(_PADDING))
        # The rows within a damaged report are objects too.
        if _REPORT_KEY.search(piece) or (not reports and "\n" in piece):
            parts.append((line, reports))
    return parts or [(0, None)]
