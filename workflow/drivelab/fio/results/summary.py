"""The totals under fio's `Run status group`, where they are posted without the jobs' reports."""

import math
import re

from drivelab.fio.results.human import AMOUNT, amount, fix_rounding
from drivelab.fio.results.model import Direction, Job, JobResults, damaged, without_double_count

START = re.compile(r"\b(READ|WRITE|TRIM|MIXED): (?:bw|io)=")
_HEADING = re.compile(r"Run status group (\d{1,9})")
_NEW_TOTALS = re.compile(
    rf"bw=(?P<bw>{AMOUNT})/s \((?P<again>{AMOUNT})/s\),.* io=(?P<io>{AMOUNT}) .*"
    r"run=\d+-(?P<ms>\d{1,20})msec"
)
_OLD_TOTALS = re.compile(
    rf"io=(?P<io>{AMOUNT}), aggrb=(?P<bw>{AMOUNT})/s,.* maxt=(?P<ms>\d{{1,20}})msec"
)
_LONGEST_LINE = 400
_ONLY_TOTALS = "has fio's totals without the jobs' reports, so their IOPS and options are not known"


def _direction(line: str) -> Direction | None:
    new = _NEW_TOTALS.search(line)
    if not (totals := new or _OLD_TOTALS.search(line)):
        return None
    base, runtime_s = 1000 if new else 1024, int(totals["ms"]) / 1000
    bandwidth = fix_rounding(totals["bw"], base, amount(new["again"], base) if new else 0)
    io_bytes = round(fix_rounding(totals["io"], base, bandwidth * runtime_s))
    return Direction(io_bytes, None, runtime_s, math.nan, bandwidth)


def parse(text: str) -> JobResults:
    """A job for each group whose reports do not stand above it."""
    groups: list[tuple[int, int, dict[str, Direction]]] = []
    lost = []
    group, is_reported, in_totals = -1, False, False
    seen: set[str] = set()
    moved: dict[str, Direction] = {}
    for number, written in enumerate(text.split("\n"), 1):
        line = " ".join(written[:_LONGEST_LINE].split())
        heading, totals = _HEADING.search(line), START.search(line)
        if "(groupid=" in line:
            group, is_reported, in_totals = -1, True, False
        elif heading or (totals and (not in_totals or totals[1] in seen)):
            own = int(heading[1]) if heading else 0
            # One run's groups count upwards, after all of its reports.
            is_reported &= own > group
            group, in_totals, seen, moved = own, True, set(), {}
            groups += [] if is_reported else [(number, group, moved)]
        if totals:
            seen.add(totals[1])
            if found := _direction(line):
                moved[totals[1].lower()] = found
            elif not is_reported:
                lost.append(damaged(number, f"{line[:80]!r} is cut off or changed"))
    jobs = [
        Job(0, f"group {group}", {}, 0, "ok", without_double_count(moved), stage=line, line=line)
        for line, group, moved in groups
        if moved
    ]
    return JobResults([*jobs, *lost], [_ONLY_TOTALS] if jobs else [])
