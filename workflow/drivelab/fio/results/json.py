"""fio's JSON and json+, from version 2.1, with any text around the documents."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from drivelab.fio.results import model
from drivelab.fio.results.model import damaged
from drivelab.fio.source import read_text, refusal
from drivelab.values.units import KIB

type Node = dict[str, Any]

START = re.compile(r'\{\s*"(?:fio version|jobs|client_stats|disk_util|global options|time\w*)"\s*:')
_JOB_START = re.compile(r'\{\s*"jobname"\s*:\s*"([^"\n]*)')
_DECODER = json.JSONDecoder(strict=False)
_BARRIERS = {"stonewall", "wait_for_previous"}
_UNKNOWN_ETA = 2**31 - 1
# Old versions print C's spelling of these.
_NOT_A_NUMBER = re.compile(r'(?<=" : )-?(?:nan|inf)\b')
# fio writes its notices straight into a document that it is printing.
_NOTICE = re.compile(r"^fio: .*", re.MULTILINE)


def non_negative(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError(f"{value!r:.40} is not a number")
    number = float(value)
    if not math.isfinite(number) or number < 0:
        raise ValueError(f"{value!r:.40} is not a possible measurement")
    return number


def _latency(section: Node, name: str) -> tuple[Node, int]:
    """The statistics and their unit in ns, or nothing where fio took no samples."""
    for key, unit_ns in ((f"{name}_ns", 1), (name, 1000)):
        if key in section and any(float(section[key].get(k) or 0) for k in ("max", "mean")):
            return section[key], unit_ns
    return {}, 1


def _scaled(statistics: Node, unit_ns: int, key: str) -> float | None:
    return None if statistics.get(key) is None else non_negative(statistics[key]) * unit_ns


def _bins(bins: Node, unit_ns: int) -> dict[int, int]:
    counts = {int(key): int(non_negative(n)) for key, n in bins.items() if key.isdigit() and n}
    if "FIO_IO_U_PLAT_BITS" not in bins:
        return {value * unit_ns: count for value, count in counts.items()}
    # fio 2 gives each bin's index.
    return {bin_middle(index) * unit_ns: count for index, count in counts.items()}


def bin_middle(index: int) -> int:
    """fio's histogram has 64 bins to each doubling, after 128 of width one."""
    return index if index < 128 else int((64 + index % 64 + 0.5) * 2 ** min(index // 64 - 1, 64))


def _percentiles(statistics: Node, unit_ns: int) -> dict[float, float] | None:
    percentiles = {
        float(percent): non_negative(value) * unit_ns
        for percent, value in (statistics.get("percentile") or {}).items()
        if float(percent) > 0
    }
    return percentiles if any(percentiles.values()) else None


def _sync(section: Node) -> model.Sync | None:
    latency, unit_ns = _latency(section, "lat")
    if not latency:
        return None
    return model.Sync(
        # Many versions leave fdatasync out of total_ios.
        count=int(non_negative(latency.get("N") or section.get("total_ios") or 0)) or None,
        mean_ns=non_negative(latency["mean"]) * unit_ns,
        max_ns=_scaled(latency, unit_ns, "max"),
        percentiles_ns=_percentiles(latency, unit_ns),
        bins=_bins(latency.get("bins") or {}, unit_ns) or None,
    )


def _direction(section: Node) -> model.Direction:
    # Until it gained io_kbytes, fio gave io_bytes in KiB.
    in_bytes = "io_kbytes" in section or "bw_bytes" in section or "clat_ns" in section
    speed, speed_unit = ("bw_bytes", 1) if "bw_bytes" in section else ("bw", KIB)
    clat, unit_ns = _latency(section, "clat")
    return model.Direction(
        io_bytes=int(non_negative(section["io_bytes"])) * (1 if in_bytes else KIB),
        ios=int(non_negative(section["total_ios"])) if "total_ios" in section else None,
        runtime_s=non_negative(section["runtime"]) / 1000,
        iops=non_negative(section["iops"]),
        bandwidth_bytes_per_s=non_negative(section[speed]) * speed_unit,
        slat_mean_ns=_scaled(*_latency(section, "slat"), "mean"),
        clat_mean_ns=_scaled(clat, unit_ns, "mean"),
        clat_max_ns=_scaled(clat, unit_ns, "max"),
        lat_mean_ns=_scaled(*_latency(section, "lat"), "mean"),
        clat_percentiles_ns=_percentiles(clat, unit_ns),
        clat_bins=_bins(clat.get("bins") or {}, unit_ns) or None,
    )


def _options(given: Node | list[Node] | None) -> dict[str, str]:
    merged: dict[str, str] = {}
    for options in given if isinstance(given, list) else [given or {}]:
        merged |= {name: "" if value is None else str(value) for name, value in options.items()}
    return merged


def _global_options(document: Node, entry: Node) -> dict[str, str]:
    given = document.get("global options")
    if isinstance(given, list):  # one set for each server
        host = (entry.get("hostname"), entry.get("port"))
        given = [one for one in given if (one.get("hostname"), one.get("port")) == host]
    return _options(given)


def _job(position: int, entry: Node, document: Node, *, stopped: bool, exit_all: bool) -> model.Job:
    sections = {
        name: _direction(section)
        for name, section in entry.items()
        if name in ("read", "write") or (isinstance(section, dict) and "io_bytes" in section)
    }
    if odd := [name for name in sections if not re.fullmatch(r"(?i)[a-z][\w -]*[a-z]", name)]:
        raise ValueError(f"{odd[0]!r:.40} is no direction")
    if not sections:
        raise KeyError("read")
    directions = model.without_double_count(
        {n: d for n, d in sections.items() if d.io_bytes or d.iops}
    )
    directions = model.with_sync(directions, _sync(entry.get("sync") or {}))
    options = _global_options(document, entry) | _options(entry.get("job options"))
    error = int(non_negative(entry.get("error") or 0))
    cpu = [non_negative(entry[key]) for key in ("usr_cpu", "sys_cpu") if entry.get(key) is not None]
    return model.Job(
        position=position,
        name=str(entry["jobname"]),
        options=options,
        error=error,
        status=model.job_status(
            error, options | ({"exitall": ""} if exit_all else {}), directions, stopped=stopped
        ),
        directions=directions,
        cpu_percent=sum(cpu) if cpu else None,
        started=non_negative(entry["job_start"]) / 1000 if entry.get("job_start") else None,
        fio_version=str(document.get("fio version", "")).removeprefix("fio-") or None,
    )


def _finished_before_barriers(jobs: list[model.Job]) -> list[model.Job]:
    """Marks the jobs before a stonewall as ok if the job after it ran: they must have ended."""
    passed = [j.position for j in jobs if j.directions and _BARRIERS & j.options.keys()]
    # The copies of a job (numjobs) share its options, but start together.
    last = jobs[passed[-1]] if passed else jobs[0]
    barrier = last.position
    identity = attrgetter("name", "options")
    while barrier and identity(jobs[barrier - 1]) == identity(last):
        barrier -= 1
    return [
        replace(job, status="ok") if job.position < barrier and job.status == "interrupted" else job
        for job in jobs
    ]


def _staged(jobs: list[model.Job], groups: list[int], run: int) -> list[model.Job]:
    """Gives each job its stage. Only a barrier starts a new one; `new_group` alone does not."""
    paired = list(zip(jobs, groups, strict=True))
    barriers = {
        group
        for job, group in paired
        if not (job.options or job.damage)
        or any(job.options.get(name, "0") != "0" for name in _BARRIERS)
    }
    return [replace(job, stage=(run, sum(b <= group for b in barriers))) for job, group in paired]


@dataclass(frozen=True)
class _Document:
    """One report or interim dump. If it has `damage`, `entries` holds what could be saved."""

    line: int
    end: int
    content: Node
    entries: list[Node]
    damage: str = ""

    def continues(self, earlier: "_Document") -> bool:
        """Whether both are dumps of one run: `elapsed` counts from fio's start."""
        starts = []
        for each in (self, earlier):
            now, elapsed = each.content.get("timestamp"), each.entries[0].get("elapsed")
            starts.append(now - elapsed if isinstance(now, int) and isinstance(elapsed, int) else 0)
        same_name = self.entries[0].get("jobname") == earlier.entries[0].get("jobname")
        return same_name and abs(starts[0] - starts[1]) <= 2


def _salvaged(text: str) -> tuple[Node, list[Node]]:
    """The header and the jobs of a broken document. A broken job keeps only its name."""
    starts, entries = list(_JOB_START.finditer(text)), []
    try:
        header = _DECODER.decode(text[: starts[0].start()] + "]}")
    except (IndexError, ValueError):
        return {}, []
    for start in starts:
        try:
            entries.append(_DECODER.raw_decode(text, start.start())[0])
        except (RecursionError, ValueError):
            entries.append({"jobname": start[1]})
    if all(len(entry) > 1 for entry in entries):  # more workers of the last job may be missing
        entries.append({"jobname": starts[-1][1]})
    return header, entries


def _documents(text: str) -> Iterator[_Document]:
    position, line, counted = 0, 1, 0
    while match := START.search(text, position):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        try:
            content, position = _DECODER.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            following = text.find('"fio version"', match.end())
            position = len(text) if following < 0 else text.rfind("{", 0, following)
            position = max(position, match.end())
            cause = f"the JSON is cut off or damaged ({error.msg.lower().replace("'", '`')})"
            header, entries = _salvaged(text[match.start() : position])
            yield _Document(error.lineno, position, header, entries, cause)
        except (RecursionError, ValueError):
            yield _Document(line, 0, {}, [], "the JSON has nesting or numbers unlike fio's")
            return
        else:
            listed = content.get("jobs") or content.get("client_stats")
            if listed and isinstance(listed, list) and all(isinstance(e, dict) for e in listed):
                yield _Document(line, position, content, listed)
            elif "fio version" in content:
                yield _Document(line, position, {}, [], "the JSON holds no jobs")


def _jobs(document: _Document, run: int, *, stopped: bool) -> list[model.Job]:
    jobs, groups = [], [0]
    exit_all = any("exitall" in str(entry.get("job options")) for entry in document.entries)
    for position, entry in enumerate(document.entries):
        groups.append(groups[-1])
        try:
            groups[-1] = int(entry.get("groupid") or 0)
            job = _job(position, entry, document.content, stopped=stopped, exit_all=exit_all)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            cause = document.damage or f"job {position} is not as fio writes it ({cause})"
            job = damaged(0, cause, str(entry.get("jobname")))
        jobs.append(replace(job, position=position, line=document.line))
    jobs = _staged(jobs, groups[1:], run)
    # A client lists jobs as they end, from several hosts.
    return jobs if "client_stats" in document.content else _finished_before_barriers(jobs)


def parse(text: str) -> model.JobResults:
    """Every run in the text, each at its last whole dump."""
    signals = [match.start() for match in _NOTICE.finditer(text) if model.SIGNAL_NOTICE in match[0]]
    text = _NOTICE.sub(lambda match: " " * len(match[0]), text)
    text = _NOT_A_NUMBER.sub(lambda match: "null", text)
    runs: list[tuple[_Document, int]] = []  # the last dump, and where the text before it starts
    dumped = set()  # the runs that have more than one document
    lost, warnings, previous_end = [], [], 0
    for document in _documents(text):
        is_dump = bool(runs and document.entries) and document.continues(runs[-1][0])
        if document.damage and (is_dump or not document.entries):  # an earlier dump is whole
            lost.append(damaged(document.line, document.damage))
            dumped.add(len(runs) - 1)
            continue
        if is_dump:
            runs.pop()
            dumped.add(len(runs))
            warnings = ["holds interim dumps; the last one counts"]
        runs.append((document, previous_end))
        previous_end = document.end
    jobs = []
    for run, (document, start) in enumerate(runs):
        end = document.end if run + 1 < len(runs) else len(text)
        # The last of several dumps still expects more to come if fio was killed.
        etas = (entry.get("eta") for entry in document.entries if run in dumped)
        stopped = any(start <= at < end for at in signals)
        stopped |= any(isinstance(eta, int) and 0 < eta < _UNKNOWN_ETA for eta in etas)
        jobs += _jobs(document, run, stopped=stopped)
    return model.JobResults(jobs + lost, warnings)


def read_results(path: Path) -> model.JobResults:
    warnings: list[str] = []
    results = parse(read_text(path, warnings))
    if damaged := next((job for job in results.jobs if job.damage), None):
        raise refusal(path, damaged.damage, damaged.line)
    if not results.jobs:
        raise refusal(path, "holds no results; fio writes them only when it ends normally", 1)
    return results
