"""An imported drive: each job goes to the experiments whose workload it matches."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drivelab.analysis.model import Imports
from drivelab.drives.base import Facts
from drivelab.experiments import catalogue, experiment_behind
from drivelab.experiments.analyses import analysis_of
from drivelab.fio.logs.series import Series
from drivelab.importing.files import ImportedFiles, printable, read_folder
from drivelab.importing.jobs import ImportedJob
from drivelab.importing.logs import log_sets
from drivelab.importing.tables import FileTimes
from drivelab.plans.workload import Workload, is_complete
from drivelab.results.flagging import of_speed
from drivelab.results.job_rows import job_rows, latency_rows, log_rows, observed_workload
from drivelab.results.study import stacked
from drivelab.results.tables import RunRecord, Setup, TableName, TidyRun
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import joined
from drivelab.values.units import MB

RUN, OTHER_JOBS = "imported", "other-jobs"
_NAME_COLUMNS = ["condition", "job", "log", "file"]
_FACTS = Facts(kind="imported", basis="imported", identity="imported", capacity_bytes=0)

type _Parts = dict[str, dict[TableName, list[pd.DataFrame]]]
"""By experiment, then by table."""


def _plain_workload(job: ImportedJob) -> Workload | None:
    """The workload, if it is known and nothing else shaped the figures."""
    workload = observed_workload(job.job, job.workers)
    known = None not in (workload.read_percent, workload.block_bytes, workload.depth)
    sound = job.job.status == "ok" and job.job.directions and job.alone
    return workload if known and sound and workload.plain and workload.direct is not False else None


def _keys(job: ImportedJob) -> dict[str, Any]:
    return {"condition": printable(job.file.as_posix()), "measurement": f"job-{job.job.position}"}


def _rows(job: ImportedJob, **tags: object) -> Iterator[dict[str, Any]]:
    for row in job_rows(job.job, job.workers):
        cached = of_speed(
            row.get("direction"), row.get("throughput_mb_s", 0), _FACTS, row.get("latency_mean_us")
        )
        row |= {"job": printable(row["job"]), "flags": joined(row["flags"] | cached)}
        yield {**_keys(job), **tags, "kind": "fio", **row}


@cache
def _accepting() -> dict[str, Imports]:
    return {name: analysis_of(name).imports for name in catalogue()}


def _place_jobs(files: ImportedFiles, parts: _Parts) -> None:
    clean = {
        job: (workload, job.workers) for job in files.jobs if (workload := _plain_workload(job))
    }
    matched, in_full = set(), set()
    for name, imports in _accepting().items():
        offered = [job for job in clean if imports.diskmarks or not job.job.reported_pass]
        rows: list[dict[str, Any]] = []
        for place, match in imports.jobs([clean[job] for job in offered]).items():
            job = offered[place]
            tags = {"reported_pass": job.job.reported_pass} if job.job.reported_pass else {}
            rows += _rows(job, **match.tags, **tags)
            if any(each.clat_bins for each in job.job.directions.values()):
                parts[name]["latencies"].append(latency_rows(job.job).assign(**_keys(job)))
            matched.add(job)
            if match.in_full or tags:
                in_full.add(job)
        parts[name]["measurements"].append(pd.DataFrame(rows))
    rows = [row for job in files.jobs if job not in in_full for row in _rows(job)]
    parts[OTHER_JOBS]["measurements"].append(pd.DataFrame(rows))
    for file in dict.fromkeys(
        j.file for j in clean if j in matched and not is_complete(j.job.options)
    ):
        files.warn(file, "shows few options, so its jobs are taken to be direct and unpaced")


def _place_series(job: ImportedJob, series: list[Series], parts: _Parts) -> bool:
    """Give a log to an experiment that accepts its workload and has none yet."""
    one, workload = series[0], _plain_workload(job)
    is_one_rate = len(series) == 1 and one.is_rate and one.direction in job.job.directions
    if not (workload and is_one_rate):
        return False
    block_bytes = workload.block_bytes or 1
    iops = one.values / (block_bytes if one.metric == "bandwidth" else 1)
    # A worker's log may be missing, or a later run may have overwritten it.
    if not np.isclose(iops.mean(), job.job.directions[one.direction].iops, rtol=0.15):
        return False
    for name, imports in _accepting().items():
        if (match := imports.log(workload, job.workers)) and not parts[name]["series"]:
            keys = _keys(job) | match.tags | {"direction": one.direction, "time_s": one.time_s}
            speeds = {"iops": iops, "throughput_mb_s": iops * block_bytes / MB}
            parts[name]["series"].append(pd.DataFrame(keys | speeds))
            parts[name]["measurements"].append(pd.DataFrame(_rows(job, **match.tags)))
            return True
    return False


def _place_logs(files: ImportedFiles, parts: _Parts) -> None:
    merged = []
    for logs in log_sets(files.logs, files.jobs):
        try:
            log = logs.merged()
        except DrivelabError as error:
            files.refuse(logs.name, f": {error}")
            continue
        if len(logs.files) > 1 and not logs.owner:
            files.warn(logs.name, "no results name these logs; they are taken to have run together")
        told = {warning for file in logs.files for warning in files.logs[file].warnings}
        for warning in (each for each in log.warnings if each not in told):
            files.warn(logs.name, warning)
        merged.append((logs, log.series))
    # The test is one long run, so the longest log stands for it.
    merged.sort(key=lambda each: -each[1][0].time_s[-1])
    for logs, series in merged:
        if not (logs.owner and _place_series(logs.owner, series, parts)):
            parts[OTHER_JOBS]["logs"].append(log_rows(printable(logs.name), series))


def _file_rows(name: Path, times: FileTimes, files: ImportedFiles) -> pd.DataFrame:
    label = printable(name.as_posix())
    rows = pd.DataFrame(
        {"condition": label, "direction": times.direction}
        | {"file": [f"{label}, row {row + 1}" for row in range(len(times.direction))]}
        | {"size_bytes": times.size_bytes.astype(np.int64), "started_s": np.nan}
        | {"seconds": times.time_s}
    )
    timed = rows[(rows["seconds"] > 0) & (rows["size_bytes"] > 0) & (rows["direction"] != "trim")]
    if left := len(rows) - len(timed):
        files.warn(name, f"{left:,} rows are left out: trims, or with a size or time of zero")
    if (timed["direction"] == "unknown").any():
        files.warn(name, "has times of no known direction; put `read` or `write` in its name")
    return timed.assign(throughput_mb_s=timed["size_bytes"] / timed["seconds"] / MB)


def _place_file_times(files: ImportedFiles, parts: _Parts) -> None:
    rows = stacked(_file_rows(name, times, files) for name, times in files.file_times.items())
    for direction, own in rows.groupby("direction") if len(rows) else []:
        if own["size_bytes"].nunique() > 1:
            for name in (name for name, imports in _accepting().items() if imports.file_times):
                parts[name]["files"].append(own)
        else:
            cause = f"its {direction} times are of one file size; a rate needs several"
            files.refuse(own["condition"].iloc[0], f": {cause}")


def _public(table: pd.DataFrame, files: ImportedFiles) -> pd.DataFrame:
    if "time_s" in table:
        table["elapsed_s"] = table["time_s"]
    for column in table.columns.intersection(_NAME_COLUMNS):
        names = table[column].dropna().unique()
        table[column] = table[column].map({name: files.public(name) for name in names})
    return table


def tidy_imported(drive: str, source: Path, *, show_identifiers: bool = False) -> TidyRun:
    return tidy_files(read_folder(drive, source, show_identifiers=show_identifiers), source)


def tidy_files(files: ImportedFiles, source: Path) -> TidyRun:
    parts: _Parts = defaultdict(lambda: defaultdict(list))
    _place_jobs(files, parts)
    _place_logs(files, parts)
    _place_file_times(files, parts)
    setups, tables = {}, {}
    for experiment in (name for name in [*catalogue(), OTHER_JOBS] if name in parts):
        whole = {name: stacked(frames) for name, frames in parts[experiment].items()}
        if filled := {name: _public(table, files) for name, table in whole.items() if len(table)}:
            tables[experiment] = filled
            behind = experiment_behind(experiment)
            notes = list(filter(None, [_accepting()[behind.name].note]))
            setups[experiment] = Setup(
                experiment=behind.name, facts=_FACTS, notes=notes, tags=list(behind.tags)
            )
    missing = {}
    if not tables:
        files.warn(source.name, "holds nothing that can be imported")
        reason = "None of its files could be imported. The appendix says why."
        missing = dict.fromkeys(catalogue(), reason)
    record = RunRecord(
        drive=files.drive,
        run=RUN,
        facts=_FACTS,
        setups=setups,
        missing=missing,
        notes=files.notes,
        refused_files=len(files.refusals),
    )
    return TidyRun(record, tables)
