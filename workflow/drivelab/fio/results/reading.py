"""Reads fio's results in any of its formats. Light to import: the measuring process uses it."""

import re
from dataclasses import replace
from pathlib import Path

from drivelab.fio.pasted import clean
from drivelab.fio.results import human, json, terse
from drivelab.fio.results.model import Direction, Job, Results
from drivelab.fio.source import read_head, read_text, refusal

__all__ = ["Direction", "Job", "Results", "is_results", "read_results"]

_MOST_REMARKS = 20
_SERVER = re.compile(r"^<[^>\n]{1,255}>", re.MULTILINE)
_ROUTINE = re.compile(
    r"Jobs: \d|Starting \d|Disk stats|hostname=|\.\.\.$|[A-Z]+: (?:bw|io)=|\S+: ios=|[345];fio-"
    r"|.*(?:Laying out IO file|: \(g=\d+\): rw=)"
)


def is_results(text: str) -> bool:
    return bool(json.START.search(text) or human.is_report(text) or terse.START.search(text))


def _remarks(text: str) -> list[str]:
    lines = dict.fromkeys(line.strip() for line in _SERVER.sub("", text).split("\n"))
    remarks = [line[:300] for line in lines if line and not _ROUTINE.match(line)]
    if len(remarks) <= _MOST_REMARKS:
        return remarks
    remarks.sort(key=lambda line: not line.startswith("fio:"))
    return [*remarks[:_MOST_REMARKS], f"and {len(remarks) - _MOST_REMARKS} more lines of text"]


def read_results(path: Path) -> Results:
    """Of combined formats, JSON counts before the human-readable report, and that before terse."""
    warnings: list[str] = []
    read_head(path)  # refuses an empty file
    text = clean(read_text(path, warnings))
    if json.START.search(text):
        results, outside = json.parse(path, text)
        if human.is_report(outside):
            outside = human.other_lines(outside)
    elif human.is_report(text):
        results, outside = human.parse(path, text)
    elif terse.START.search(text):
        results, outside = terse.parse(path, text)
    elif totals := human.TOTALS.search(text):
        cause = "has a job's figures without the line that begins its report, `NAME: (groupid=`"
        line = text.count("\n", 0, totals.start()) + 1
        raise refusal(path, f"{cause}; give all of fio's output", line)
    else:
        said = re.search(r"^fio: .{1,200}", text, re.MULTILINE)
        raise refusal(
            path,
            f"holds no results, since fio stopped early ({said[0]!r}); rerun it"
            if said
            else "holds no fio results (JSON, terse or human-readable), or is cut off before them",
            text.count("\n", 0, said.start()) + 1 if said else 1,
        )
    return replace(results, warnings=warnings + results.warnings, remarks=_remarks(outside))
