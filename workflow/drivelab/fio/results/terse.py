"""fio's terse output (--minimal), versions 2 to 5: a line for each job."""

import re
from dataclasses import replace
from itertools import pairwise

from drivelab.fio.results import model
from drivelab.fio.results.json import non_negative
from drivelab.values.units import KIB

START = re.compile(r"^[ \t]*(?:[345];fio-[^;\n]*|2);[^\n]{0,500}?;\d+;\d+;\d", re.MULTILINE)
_DEPTHS = (1, 2, 4, 8, 16, 32, 64)
_BEFORE_PERCENTILES, _PERCENTILES = 12, 20
_US = 1000
_NO_TRIMS = "terse version 3 leaves out trims; rerun fio with --output-format=json"


def _direction(fields: list[str]) -> model.Direction:
    kib, bandwidth, iops, runtime_ms, *latencies = map(non_negative, fields[:_BEFORE_PERCENTILES])
    _, _, slat_mean, _, _, clat_max, clat_mean, _ = latencies
    pairs = [field.split("%=") for field in fields[_BEFORE_PERCENTILES:][:_PERCENTILES]]
    # Unused places are 0%=0, and anything under a microsecond is 0 too.
    percentiles = {float(p): non_negative(us) * _US for p, us in pairs if non_negative(us)}
    lat_mean = non_negative(fields[_BEFORE_PERCENTILES + _PERCENTILES + 2])
    return model.Direction(
        io_bytes=int(kib) * KIB,
        ios=None,
        runtime_s=runtime_ms / 1000,
        iops=iops,
        bandwidth_bytes_per_s=bandwidth * KIB,
        slat_mean_ns=slat_mean * _US or None,
        clat_mean_ns=clat_mean * _US or None,
        clat_max_ns=clat_max * _US or None,
        lat_mean_ns=lat_mean * _US or None,
        clat_percentiles_ns=percentiles or None,
    )


def _direction_names(version: str, count: int) -> tuple[str, ...]:
    """`unified_rw_reporting` leaves one block, or adds one. Version 3 has none for trims."""
    if count == 1:
        return ("mixed",)
    names = ("read", "write", "mixed") if version == "3" else ("read", "write", "trim", "mixed")
    return names[:count]


def _job(line: str, warnings: list[str], *, stopped: bool) -> model.Job:
    fields = line.split(";")
    # The versions differ in the length of a direction, but each has one run of percentiles.
    starts = [
        index - _BEFORE_PERCENTILES
        for index, (before, field) in enumerate(pairwise(fields), 1)
        if "%=" in field and "%=" not in before
    ]
    if not starts or starts[0] < 4 or not START.match(line):
        raise ValueError("it does not start as a terse line does")
    names = _direction_names(fields[0], len(starts))
    sections = {name: _direction(fields[at:]) for name, at in zip(names, starts, strict=True)}
    directions = model.without_double_count(
        {n: d for n, d in sections.items() if d.io_bytes or d.iops}
    )
    usual = _BEFORE_PERCENTILES + _PERCENTILES + (15 if fields[0] == "5" else 9)
    after = fields[starts[-1] + (starts[1] - starts[0] if len(starts) > 1 else usual) :]
    if not (after[0].endswith("%") and after[1].endswith("%")):
        raise ValueError("the processor's share is not where it belongs")
    rest = [field.rstrip("%") for field in after]
    shown_bytes = sum(each.io_bytes for each in directions.values())
    if "mixed" in sections and sections["mixed"].io_bytes > shown_bytes + 2 * KIB:
        warnings.append(_NO_TRIMS)
    depths = dict(zip(_DEPTHS, map(non_negative, rest[5:12]), strict=True))
    error = int(fields[starts[0] - 1])
    status = model.job_status(error, {}, directions, stopped=stopped)
    if status == "failed" and not error and "trim" not in names and any(depths.values()):
        status = "ok"  # it did I/O, so only trims, which version 3 leaves out
    return model.Job(
        position=0,
        name=";".join(fields[1 if fields[0] == "2" else 2 : starts[0] - 2]),
        options={},
        error=error,
        status=status,
        directions=directions,
        cpu_percent=non_negative(rest[0]) + non_negative(rest[1]),
        fio_version=None if fields[0] == "2" else fields[1].removeprefix("fio-"),
    )


def _are_dumps(dumps: list[list[model.Job]]) -> bool:
    """Whether these are interim dumps of one run: their totals grow at an even pace."""
    for earlier, later in pairwise(dumps):
        for before, after in zip(earlier, later, strict=True):
            moved = [sum(d.io_bytes for d in job.directions.values()) for job in (before, after)]
            if before.name != after.name or moved[1] < moved[0]:
                return False
    elapsed_s = [sum(job.runtime_s for job in dump) / len(dump) for dump in dumps]
    *gains_s, last_s = (later - earlier for earlier, later in pairwise(elapsed_s))
    busy = sorted(gain for gain in gains_s if gain > 0)
    usual_s = busy[len(busy) // 2] if busy else 0
    even = sum(abs(gain - usual_s) <= 0.05 * usual_s for gain in busy) > len(busy) / 2
    paced = min(*gains_s, last_s) >= 0 and max(elapsed_s[0], last_s) <= 1.2 * usual_s
    return even and paced and usual_s * len(dumps[0]) > 0.5


def _last_dump(jobs: list[model.Job]) -> list[model.Job]:
    for size in range(1, len(jobs) // 3 + 1):
        if len(jobs) % size == 0 and _are_dumps(
            [jobs[start : start + size] for start in range(0, len(jobs), size)]
        ):
            return jobs[-size:]
    return jobs


def parse(text: str) -> model.JobResults:
    jobs, lost = [], []
    warnings: list[str] = []
    stopped = after_job = False
    for number, line in enumerate(text.split("\n"), 1):
        is_job = bool(START.match(line) or re.match(r"\s*[345];fio-", line) or "%=0;" in line)
        if not is_job:
            stopped = model.SIGNAL_NOTICE in line or (stopped and not after_job)
        else:
            try:
                jobs.append(replace(_job(line.strip(), warnings, stopped=stopped), line=number))
            except (ValueError, IndexError):
                lost.append(model.damaged(number, "the terse line is cut off or changed"))
        after_job = is_job
    if any(job.status == "ok" and not job.directions for job in jobs):
        warnings.append(_NO_TRIMS)
    last = _last_dump(jobs)
    if len(last) < len(jobs):
        warnings.append(f"holds {len(jobs) // len(last)} interim dumps; the last one counts")
    return model.JobResults(last + lost, warnings)
