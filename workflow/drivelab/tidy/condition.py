"""One stored condition as tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from math import inf, nan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drivelab.drives.machine import Host
from drivelab.fio.results.json import read_results
from drivelab.fio.results.model import Job
from drivelab.plans.steps import LEAD_IN, Copy, Files, Fio, Named, OwnJob, Replay
from drivelab.plans.workload import Extent
from drivelab.results import flagging
from drivelab.results.job_rows import job_figures, job_rows, latency_rows
from drivelab.results.passes import pass_figures
from drivelab.results.study import stacked
from drivelab.results.tables import ELAPSED, LEFT_OUT, WORKLOAD, TableName, Tables
from drivelab.store.records import (
    GROW_FILE,
    PASS_LOG,
    SAMPLES_FILE,
    Manifest,
    StepRecord,
    StoredPlan,
)
from drivelab.tidy import logs
from drivelab.tidy.corrections import mark_fall
from drivelab.tidy.logs import StoredFiles
from drivelab.values.flags import Flag, joined
from drivelab.values.units import MB

type MeasurementRow = dict[str, Any]
type Tidied = tuple[list[MeasurementRow], Tables]
"""A step's rows for `measurements`, and its share of the other tables."""


_MAKING_SHARE, _LONG_RUN_S = 0.05, 10


def condition_tables(files: StoredFiles, manifest: Manifest, stored: StoredPlan) -> Tables:
    rows: list[MeasurementRow] = []
    parts: dict[TableName, list[tuple[MeasurementRow, pd.DataFrame]]] = defaultdict(list)
    restarted = None
    for record in manifest.steps:
        step = record.step
        restarted = restarted if record.restarted is None else record.restarted
        if not isinstance(step, Named):
            continue
        keys = {"condition": manifest.condition, "measurement": step.name}
        keys |= manifest.tags | step.tags  # type: ignore[arg-type]
        own_rows, tables = _step(files, record, manifest)
        for row in own_rows:
            flags = row.pop("flags", set()) | _flags(row, record, manifest, stored)
            rows.append(
                {**keys, "kind": step.kind, "started_s": record.started_s, **row}
                | {f"drive_{name}": total for name, total in record.counted.items()}
                | {"restarted": restarted, "flags": flags}
                | {LEFT_OUT: LEAD_IN if step.name.startswith(LEAD_IN) else ""}
            )
        for name, table in tables.items():
            if len(table):
                parts[name].append((keys, _with_elapsed(table, record.started_s)))
    for place in (place for place, row in enumerate(rows) if row[LEFT_OUT]):
        passes = takewhile(lambda row: "ahead_s" in row and not row[LEFT_OUT], rows[place + 1 :])
        mark_fall(rows[place], list(passes))
    return {
        "measurements": pd.DataFrame(row | {"flags": joined(row["flags"])} for row in rows),
        "samples": stacked(_samples(files, manifest)),
        **{name: _keyed(own) for name, own in parts.items()},
    }


def _with_elapsed(table: pd.DataFrame, started_s: float) -> pd.DataFrame:
    """A step with a lead-in has its own `elapsed_s`, since its other times leave that out."""
    in_step_s = table.get(ELAPSED, table.get("time_s"))
    return table if in_step_s is None else table.assign(elapsed_s=started_s + in_step_s)


def _keyed(parts: list[tuple[MeasurementRow, pd.DataFrame]]) -> pd.DataFrame:
    """The tables as one, each row led by its keys. Labelling each by itself is far slower."""
    keys = pd.DataFrame([own for own, _ in parts])
    repeated = keys.loc[keys.index.repeat([len(table) for _, table in parts])]
    return repeated.reset_index(drop=True).join(stacked(table for _, table in parts))


def _flags(
    row: MeasurementRow, record: StepRecord, manifest: Manifest, stored: StoredPlan
) -> set[Flag]:
    flags = flagging.of_circumstances(record, manifest, stored.facts)
    if row.get("origin", "drive") == "drive":
        flags |= flagging.of_speed(
            row.get("direction"), row.get("throughput_mb_s", 0), stored.facts, _typical_us(row)
        )
    flags |= flagging.of_start(record, row.get("seconds", inf), stored.facts)
    if isinstance(record.step, Fio) and record.step.buffered:
        flags.discard(Flag.BUFFERED)
    if stored.plan.scaled_down:
        flags.add(Flag.SCALED_DOWN)
    return flags


def _typical_us(row: MeasurementRow) -> float | None:
    """The latency by which to spot a cache: the median where it is complete, as with psync."""
    return row.get("clat_p50_us" if row.get("engine") == "psync" else "latency_mean_us")


def _step(files: StoredFiles, record: StepRecord, manifest: Manifest) -> Tidied:
    match record.step:
        case Fio() as step:
            return _workload(files, step, record, manifest)
        case OwnJob() as step:
            return _own_job_tables(files, step, manifest.host)
        case Replay() as step:
            return _replay(files, step, record, manifest)
        case Files() as step:
            timed = logs.file_times(files, step)
            timed = timed[timed["file"] != LEAD_IN].reset_index(drop=True)
            timed[ELAPSED] = timed["started_s"]
            timed["started_s"] -= timed["started_s"].min()
            row = _transfer(step.direction, timed["size_bytes"].sum(), timed["seconds"].sum())
            making_mb_s = _MAKING_SHARE * manifest.host.generating_bytes_per_s / MB
            made_data = record.made_data_while_timed and step.direction == "write"
            if made_data and row["throughput_mb_s"] > making_mb_s:
                row["flags"] = {Flag.CPU_BOUND}
            return [row], {"files": timed}
        case Copy() as step:
            copied = pd.read_csv(files[f"{step.name}.csv.gz"])
            whole_s = copied["time_s"].iloc[-1]
            if step.lead_in_bytes:
                last = int((copied["done_bytes"] >= step.lead_in_bytes).argmax())
                copied = (copied - copied.iloc[last]).iloc[last + 1 :]
            direction = "write" if step.target else "read"
            row = _transfer(
                direction, int(copied["done_bytes"].iloc[-1]), copied["time_s"].iloc[-1]
            )
            row |= {"origin": step.origin, "same_drive": record.same_drive}
            row |= {"compressed_share": record.compressed_share}
            progress = logs.copy_progress(copied, step)
            progress[ELAPSED] = progress["time_s"] + whole_s - row["seconds"]
            return [row], {"progress": progress}
        case _:
            return [{"seconds": record.seconds}], {}


def _transfer(direction: str, moved_bytes: int, seconds: float) -> MeasurementRow:
    speed = moved_bytes / seconds / MB
    row = {"direction": direction, "moved_bytes": moved_bytes, "seconds": seconds}
    return row | {"throughput_mb_s": speed}


@lru_cache(maxsize=1)
def _jobs_in(path: Path, _checksum: str) -> list[Job]:
    return read_results(path).jobs


def _workload(files: StoredFiles, step: Fio, record: StepRecord, manifest: Manifest) -> Tidied:
    name = f"{record.launched_with or step.name}.json.gz"
    jobs = _jobs_in(files[name], manifest.checksums[name])
    (job,) = [each for each in jobs if each.name == step.name or not record.launched_with]
    engine = record.launch.variables["ENGINE"] if record.launch else None
    common = step.model_dump(include=set(WORKLOAD)) | {
        "engine": engine,
        "cpu_percent": job.cpu_percent,
    }
    # A flush empties the queue, which lowers the mean depth of a short run only.
    pauses = step.sync_each or (step.flush and job.runtime_s < _LONG_RUN_S)
    pauses = pauses or bool(step.arrivals)
    grows = bool(record.launch and GROW_FILE in record.launch.options)
    asked = flagging.Asked(
        step.depth, step.workers, engine, step.buffered or record.direct, pauses, grows
    )
    pass_logs = [files[name] for name in files if name.startswith(f"{step.name}{PASS_LOG}")]
    rows: list[MeasurementRow] = []
    for direction, moved in job.directions.items():
        own, ahead_s = pass_figures(step, direction, moved, pass_logs)
        # With a warm-up, as stored runs had, fio's own count misses the requests then under way.
        own = replace(own, iops=own.bandwidth_bytes_per_s / step.block_bytes)
        row = {"direction": direction, **common, **job_figures(own)}
        if pass_logs:
            row |= {"ahead_s": ahead_s, "fell_after_s": nan}
        flags = flagging.of_job(job, asked, manifest.host)
        if _waited_for_data(step, record, row, manifest.host):
            flags.add(Flag.CPU_BOUND)
        rows.append(row | {"flags": flags})
    tables: dict[TableName, pd.DataFrame] = (
        {"latencies": latency_rows(job)} if step.histogram else {}
    )
    if step.log == "time":
        tables["series"] = logs.series(files, step, job)
    elif step.log == "progress":
        tables["progress"] = logs.workload_progress(files, step, job)
    return rows, tables


def _replay(files: StoredFiles, step: Replay, record: StepRecord, manifest: Manifest) -> Tidied:
    (job,) = read_results(files[f"{step.name}.json.gz"]).jobs
    engine = record.launch.variables["ENGINE"] if record.launch else None
    common = {"span_bytes": step.span_bytes, "depth": 1, "workers": 1, "engine": engine}
    asked = flagging.Asked(1, 1, engine, record.direct)
    rows = [
        {"direction": direction, **common, "cpu_percent": job.cpu_percent}
        | job_figures(moved)
        | {"flags": flagging.of_job(job, asked, manifest.host)}
        for direction, moved in job.directions.items()
    ]
    return rows, {"latencies": latency_rows(job)}


def _waited_for_data(step: Fio, record: StepRecord, row: MeasurementRow, host: Host) -> bool:
    """Whether making fresh data took a marked share of a depth-1 write."""
    if not record.made_data_while_timed or step.read_percent or step.depth * step.workers > 1:
        return False
    random_mb_s = (1 - step.compressible_percent / 100) * row["throughput_mb_s"]
    return bool(random_mb_s * MB / host.generating_bytes_per_s > _MAKING_SHARE)


def _samples(files: StoredFiles, manifest: Manifest) -> Iterator[pd.DataFrame]:
    """Each reading, with the measurement that was under way."""
    named = {e.step.name: e.started_s for e in manifest.steps if isinstance(e.step, Named)}
    if not named or SAMPLES_FILE not in files:
        return
    samples = pd.read_csv(files[SAMPLES_FILE])
    starts = list(named.values())
    under_way = np.maximum(np.searchsorted(starts, samples["time_s"], side="right") - 1, 0)
    names = np.array(list(named))[under_way]
    keys = {"condition": manifest.condition, "measurement": names, **manifest.tags}
    yield samples.assign(**keys, elapsed_s=samples["time_s"])[[*keys, *samples, ELAPSED]]


def _own_job_tables(files: StoredFiles, step: OwnJob, host: Host) -> Tidied:
    rows, logged, latencies = [], [], []
    reported = read_results(files[f"{step.name}.json.gz"]).jobs
    for number, (section, job) in enumerate(zip(step.sections, reported, strict=True), 1):
        extent = Extent(section.options)
        job = replace(job, name=section.name, options=section.options)
        rows += [
            row | {"span_bytes": step.span_bytes} for row in job_rows(job, extent.workers, host)
        ]
        latencies.append(latency_rows(job).assign(job=section.name))
        logged.append(logs.own_job_log(files, f"{step.name}-{number}", job, extent))
    return rows, {"logs": stacked(logged), "latencies": stacked(latencies)}
