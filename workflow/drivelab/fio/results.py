"""Reads fio's results in any of its formats. Light to import: the measuring process uses it."""

import re
from dataclasses import replace
from pathlib import Path

from drivelab.fio import results_human, results_json, results_terse
from drivelab.fio.outcome import Direction, Job, Results
from drivelab.fio.source import read_text, refusal

__all__ = ["Direction", "Job", "Results", "is_results", "read_results"]

_MOST_REMARKS = 20
_SERVER = re.compile(r"^<[^>\n]{1,255}>", re.MULTILINE)
_ROUTINE = re.compile(
    r"Jobs: \d|Starting \d|Disk stats|hostname=|\.\.\.$|[A-Z]+: (?:bw|io)=|\S+: ios=|[345];fio-"
    r"|.*(?:Laying out IO file|: \(g=\d+\): rw=)"
)


def is_results(text: str) -> bool:
    return bool(
        results_json.START.search(text)
        or results_human.is_report(text)
        or results_terse.START.search(text)
    )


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
    text = read_text(path, warnings)
    if results_json.START.search(text):
        results, outside = results_json.parse(path, text)
        if results_human.is_report(outside):
            outside = results_human.other_lines(outside)
    elif results_human.is_report(text):
        results, outside = results_human.parse(path, text)
    elif results_terse.START.search(text):
        results, outside = results_terse.parse(path, text)
    else:
        said = re.search(r"^fio: .{1,200}", text, re.MULTILINE)
        raise refusal(
            path,
            f"holds no results, since fio stopped early ({said[0]!r}); rerun it"
            if said
            else "holds no fio results (JSON, terse or human-readable), or is cut off before them",
            text.count("\n", 0, said.start()) + 1 if said else 1,
        )
    return replace(results, warnings=warnings + results.warnings + _remarks(outside))
