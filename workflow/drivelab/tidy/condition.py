"""One stored condition as tables."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drivelab.fio.results import read_results
from drivelab.flags import Flag
from drivelab.plans.steps import Copy, Files, Fio, Named, OwnJob
from drivelab.store.records import SAMPLES_FILE, Manifest, StepRecord, StoredPlan
from drivelab.study.model import stacked
from drivelab.study.records import Tables
from drivelab.tidy import doubts, jobs, logs
from drivelab.tidy.own_job import own_job_tables
from drivelab.units import MB

type Row = dict[str, Any]
type Tidied = tuple[list[Row], Tables]
"""A step's rows for `measurements`, and its share of the other tables."""

_WORKLOAD = {"pattern", "read_percent", "block_bytes", "depth", "workers", "span_bytes"}
_WORKLOAD |= {"offset_bytes", "compressible_percent"}


def condition_tables(folder: Path, manifest: Manifest, stored: StoredPlan) -> Tables:
    rows: list[Row] = []
    parts: dict[str, list[tuple[Row, pd.DataFrame]]] = defaultdict(list)
    restarted = None
    for record in manifest.steps:
        step = record.step
        restarted = restarted if record.restarted is None else record.restarted
        if not isinstance(step, Named):
            continue
        keys = {"condition": manifest.condition, "measurement": step.name}
        keys |= manifest.tags | step.tags  # type: ignore[arg-type]
        own_rows, tables = _step(folder, record, manifest)
        for row in own_rows:
            flags = row.pop("flags", set()) | _flags(row, record, manifest, stored)
            rows.append(
                {**keys, "kind": step.kind, "started_s": record.started_s, **row}
                | {f"drive_{name}": total for name, total in record.counted.items()}
                | {"restarted": restarted, "flags": ";".join(sorted(flags))}
            )
        for name, table in tables.items():
            if len(table):
                parts[name].append((keys, table))
    return {
        "measurements": pd.DataFrame(rows),
        "samples": stacked(_samples(folder, manifest)),
        **{name: _keyed(own) for name, own in parts.items()},
    }


def _keyed(parts: list[tuple[Row, pd.DataFrame]]) -> pd.DataFrame:
    """The tables as one, each row led by its keys. Labelling each by itself is far slower."""
    keys = pd.DataFrame([own for own, _ in parts])
    repeated = keys.loc[keys.index.repeat([len(table) for _, table in parts])]
    return repeated.reset_index(drop=True).join(stacked(table for _, table in parts))


def _flags(row: Row, record: StepRecord, manifest: Manifest, stored: StoredPlan) -> set[Flag]:
    flags = doubts.of_circumstances(record, manifest, stored.facts)
    reads_drive = row.get("direction") == "read" and row.get("origin", "drive") == "drive"
    if reads_drive and row["throughput_mb_s"] * MB > doubts.ceiling_bytes_per_s(stored.facts):
        flags.add(Flag.CACHE_SUSPECTED)
    if stored.plan.scaled_down:
        flags.add(Flag.SCALED_DOWN)
    return flags


def _step(folder: Path, record: StepRecord, manifest: Manifest) -> Tidied:
    match record.step:
        case Fio() as step:
            return _workload(folder, step, record, manifest)
        case OwnJob() as step:
            return own_job_tables(folder, step)
        case Files() as step:
            files = logs.files(folder, step)
            row = _transfer(step.direction, files["size_bytes"].sum(), files["seconds"].sum())
            return [row], {"files": files}
        case Copy() as step:
            copied = pd.read_csv(folder / f"{step.name}.csv.gz")
            direction = "write" if step.target else "read"
            row = _transfer(direction, step.size_bytes, copied["time_s"].iloc[-1])
            row |= {"origin": step.origin, "same_drive": record.same_drive}
            row |= {"compressed_share": record.compressed_share}
            return [row], {"progress": logs.progress(*copied.to_numpy().T)}
        case _:
            return [{"seconds": record.seconds}], {}


def _transfer(direction: str, moved_bytes: int, seconds: float) -> Row:
    speed = moved_bytes / seconds / MB
    row = {"direction": direction, "moved_bytes": moved_bytes, "seconds": seconds}
    return row | {"throughput_mb_s": speed, "net_mb_s": speed}


def _workload(folder: Path, step: Fio, record: StepRecord, manifest: Manifest) -> Tidied:
    (job,) = read_results(folder / f"{step.name}.json.gz").jobs
    engine = record.launch.variables["ENGINE"] if record.launch else None
    common = step.model_dump(include=_WORKLOAD) | {"engine": engine, "cpu_percent": job.cpu_percent}
    rows: list[Row] = []
    for direction, moved in job.directions.items():
        row = {"direction": direction, **common, **jobs.figures(moved)}
        share = _generating_share(step, row, manifest.host.generating_bytes_per_s)
        row["net_mb_s"] = row["throughput_mb_s"] / (1 - share)
        rows.append(row | {"flags": doubts.of_workload(step, job, record, manifest.host, share)})
    tables = {"latencies": jobs.latencies(job)}
    if step.log == "time":
        tables["series"] = logs.series(folder, step, job)
    elif step.log == "progress":
        tables["progress"] = logs.workload_progress(folder, step, job)
    return rows, tables


def _generating_share(step: Fio, row: Row, generating_bytes_per_s: float) -> float:
    """The share of a depth-1 write for which the drive stood idle while fio made data."""
    if step.read_percent or step.depth * step.workers > 1:
        return 0
    random_share = 1 - step.compressible_percent / 100
    calibrated = random_share * row["throughput_mb_s"] * MB / generating_bytes_per_s
    outside_transfers = 1 - row["iops"] * row["latency_mean_us"] / 1e6
    return float(np.clip(min(calibrated, outside_transfers), 0, 0.95))


def _samples(folder: Path, manifest: Manifest) -> Iterator[pd.DataFrame]:
    """Each reading, with the measurement that was under way."""
    named = [each for each in manifest.steps if isinstance(each.step, Named)]
    if not named or not (folder / SAMPLES_FILE).exists():
        return
    samples = pd.read_csv(folder / SAMPLES_FILE)
    starts = np.array([each.started_s for each in named])
    under_way = np.maximum(np.searchsorted(starts, samples["time_s"], side="right") - 1, 0)
    names = np.array([getattr(each.step, "name", "") for each in named])[under_way]
    keys = {"condition": manifest.condition, "measurement": names, **manifest.tags}
    yield samples.assign(**keys)[[*keys, *samples]]
