"""An imported drive: each job goes to the experiments whose workload it matches."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drivelab.drives.base import Facts
from drivelab.errors import DrivelabError
from drivelab.experiments import catalogue
from drivelab.fio.recognise import FileTimes
from drivelab.fio.series import Series, merge_logs
from drivelab.flags import Flag
from drivelab.plans.plan import WORKLOADS
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.workload import Workload, is_complete
from drivelab.settings.model import OWN_JOB
from drivelab.study.model import stacked
from drivelab.study.records import Protocol, RunRecord, TidyRun
from drivelab.tidy import jobs
from drivelab.tidy.doubts import ceiling_bytes_per_s
from drivelab.tidy.general import job_rows, log_rows, observed_workload
from drivelab.tidy.imported_files import Holdings, printable, read_holdings
from drivelab.tidy.imported_jobs import ImportedJob
from drivelab.tidy.imported_logs import LogSet, log_sets
from drivelab.units import KIB, MB

RUN, OTHER_JOBS = "imported", "other-jobs"
_FACTS = Facts(kind="imported", basis="imported", identity="imported", capacity_bytes=0)
_STEADY_BLOCK_BYTES, _STEADY_DEPTH = 4 * KIB, 32
_NOTES = {
    "patterns": "Jobs with the same workload count as rounds, whatever their spans and times. The "
    "time that fio spent making data stays in.",
    "consistency": "The log does not say whether the drive was new, full or erased.",
    "depth": "Jobs with the same workload count as rounds, whatever their spans, times and data.",
    "road": "The table does not say when each file was timed, or whether caches were bypassed.",
}

type _Parts = dict[str, dict[str, list[pd.DataFrame]]]
"""By trial, then by table."""


def _clean_workload(job: ImportedJob) -> Workload | None:
    """The workload, if it is known and nothing else shaped the figures."""
    workload = observed_workload(job.job, job.workers)
    known = None not in (workload.read_percent, workload.block_bytes, workload.depth)
    sound = job.job.status == "ok" and job.job.directions and job.alone
    return workload if known and sound and workload.plain and workload.direct is not False else None


def _keys(job: ImportedJob) -> dict[str, Any]:
    return {"condition": printable(job.file.as_posix()), "measurement": f"job-{job.job.position}"}


def _rows(job: ImportedJob, **tags: str) -> pd.DataFrame:
    rows = job_rows(job.job, job.workers)
    for row in rows:
        speed = row.get("throughput_mb_s", 0) * MB
        cached = row.get("direction") == "read" and speed > ceiling_bytes_per_s(_FACTS)
        flags = row["flags"] | ({Flag.CACHE_SUSPECTED} if cached else set())
        row |= {"job": printable(row["job"]), "flags": ";".join(sorted(flags))}
    return pd.DataFrame({**_keys(job), **tags, "kind": "fio", **row} for row in rows)


def _pattern_tag(job: ImportedJob, workload: Workload) -> str | None:
    shape = (workload.block_bytes, workload.depth)
    direction = {100: "read", 0: "write"}.get(workload.read_percent)  # type: ignore[arg-type]
    if direction and job.workers == 1 and WORKLOADS[str(workload.pattern)] == shape:
        return f"{workload.pattern}-{direction}"
    return None


def _for_depth(clean: dict[ImportedJob, Workload]) -> tuple[set[ImportedJob], bool]:
    """Its jobs, and whether its charts hold them all: one line of reads, and one of writes."""
    shapes = {
        job: (each.read_percent, each.pattern, each.block_bytes, job.workers, each.depth)
        for job, each in clean.items()
        if not each.compressible_percent
    }
    lines = Counter(shape[:-1] for shape in set(shapes.values()))
    chosen = {job for job, shape in shapes.items() if "random" in shape or lines[shape[:-1]] > 1}
    used = {shapes[job][:-1] for job in chosen}
    mixes = [line[0] for line in used]
    simple = set(mixes) <= {0, 100} and len(set(mixes)) == len(mixes)
    return chosen, simple and all(lines[line] > 1 for line in used)


def _place_jobs(held: Holdings, parts: _Parts) -> None:
    clean = {job: workload for job in held.jobs if (workload := _clean_workload(job))}
    tags = {job: _pattern_tag(job, workload) for job, workload in clean.items()}
    written = {clean[job].compressible_percent for job in tags if tags[job] == "sequential-write"}
    has_sweep = {REPEATING, INCOMPRESSIBLE} <= written
    of_depth, all_charted = _for_depth(clean)
    has_bars = all(tags[job] for job in of_depth)
    listed_too = set() if all_charted or has_bars else of_depth
    for job in held.jobs:
        workload, tag = clean.get(job), tags.get(job)
        homes = {}
        if workload and tag:
            has_bar = workload.compressible_percent in (None, REPEATING, INCOMPRESSIBLE)
            if has_bar or (has_sweep and tag == "sequential-write"):
                homes["patterns"] = _rows(job, workload=tag)
        if job in listed_too or not (homes or job in of_depth):
            homes[OTHER_JOBS] = _rows(job)
        if job in of_depth:
            homes["depth"] = _rows(job)
            parts["depth"]["latencies"].append(jobs.latencies(job.job).assign(**_keys(job)))
        for trial, rows in homes.items():
            parts[trial]["measurements"].append(rows)
    matched = (job for job in clean if tags[job] or job in of_depth)
    for file in dict.fromkeys(job.file for job in matched if not is_complete(job.job.options)):
        held.warn(file, "shows few options, so its jobs are taken to be direct and unpaced")


def _steady_iops(logs: LogSet, series: list[Series]) -> pd.DataFrame | None:
    """The log as the table `series`, if it is of the consistency test's workload."""
    job, one = logs.owner, series[0]
    workload = job and _clean_workload(job)
    if not job or not workload or len(series) > 1 or not one.is_rate or one.direction != "write":
        return None
    shape = (workload.pattern, workload.read_percent, workload.block_bytes)
    depth = (workload.depth or 0) * job.workers
    if shape != ("random", 0, _STEADY_BLOCK_BYTES) or depth != _STEADY_DEPTH:
        return None
    iops = one.values / (_STEADY_BLOCK_BYTES if one.metric == "bandwidth" else 1)
    # A worker's log may be missing, or a later run may have overwritten it.
    if not np.isclose(iops.mean(), job.job.directions["write"].iops, rtol=0.15):
        return None
    keys = _keys(job) | {"workload": "steady-random", "direction": "write", "time_s": one.time_s}
    return pd.DataFrame(keys | {"iops": iops, "throughput_mb_s": iops * _STEADY_BLOCK_BYTES / MB})


def _place_logs(held: Holdings, parts: _Parts) -> None:
    merged = []
    for logs in log_sets(held.logs, held.jobs):
        try:
            log = merge_logs([held.logs[file] for file in logs.files])
        except DrivelabError as error:
            held.refuse(f"{logs.name}: {error}")
            continue
        if len(logs.files) > 1 and not logs.owner:
            held.warn(logs.name, "no results name these logs; they are taken to have run together")
        told = {warning for file in logs.files for warning in held.logs[file].warnings}
        for warning in (each for each in log.warnings if each not in told):
            held.warn(logs.name, warning)
        merged.append((logs, log.series))
    # The test is one long run, so the longest log stands for it.
    merged.sort(key=lambda each: -each[1][0].time_s[-1])
    for logs, series in merged:
        steady = None if "consistency" in parts else _steady_iops(logs, series)
        if logs.owner and steady is not None:
            parts["consistency"]["series"].append(steady)
            parts["consistency"]["measurements"].append(_rows(logs.owner, workload="steady-random"))
        else:
            parts[OTHER_JOBS]["logs"].append(log_rows(printable(logs.name), series))


def _files(name: Path, times: FileTimes, held: Holdings) -> pd.DataFrame:
    label = printable(name.as_posix())
    rows = pd.DataFrame(
        {"condition": label, "direction": times.direction}
        | {"file": [f"{label}, row {row + 1}" for row in range(len(times.direction))]}
        | {"size_bytes": times.size_bytes.astype(np.int64), "started_s": np.nan}
        | {"seconds": times.time_s}
    )
    timed = rows[(rows["seconds"] > 0) & (rows["size_bytes"] > 0) & (rows["direction"] != "trim")]
    if left := len(rows) - len(timed):
        held.warn(name, f"{left:,} rows are left out: trims, or with a size or time of zero")
    if (timed["direction"] == "unknown").any():
        held.warn(name, "has times of no known direction; put `read` or `write` in its name")
    return timed.assign(throughput_mb_s=timed["size_bytes"] / timed["seconds"] / MB)


def _place_file_times(held: Holdings, parts: _Parts) -> None:
    rows = stacked(_files(name, times, held) for name, times in held.file_times.items())
    for direction, own in rows.groupby("direction") if len(rows) else []:
        if own["size_bytes"].nunique() > 1:
            parts["road"]["files"].append(own)
        else:
            cause = f"its {direction} times are of one file size; a rate needs several"
            held.refuse(f"{own['condition'].iloc[0]}: {cause}")


def tidy_imported(drive: str, source: Path) -> TidyRun:
    held = read_holdings(drive, source)
    parts: _Parts = defaultdict(lambda: defaultdict(list))
    _place_jobs(held, parts)
    _place_logs(held, parts)
    _place_file_times(held, parts)
    protocols, tables = {}, {}
    for trial in (name for name in [*catalogue(), OTHER_JOBS] if name in parts):
        whole = {name: stacked(frames) for name, frames in parts[trial].items()}
        if filled := {name: table for name, table in whole.items() if len(table)}:
            tables[trial] = filled
            experiment = OWN_JOB if trial == OTHER_JOBS else trial
            notes = [_NOTES[trial]] if trial in _NOTES else []
            protocols[trial] = Protocol(experiment=experiment, facts=_FACTS, notes=notes)
    missing = {}
    if not tables:
        held.warn(source.name, "holds nothing that can be imported")
        reason = "None of its files could be imported. The appendix says why."
        missing = dict.fromkeys(catalogue(), reason)
    record = RunRecord(
        drive=drive, run=RUN, facts=_FACTS, protocols=protocols, missing=missing, notes=held.notes
    )
    return TidyRun(record, tables)
