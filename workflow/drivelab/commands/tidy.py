"""`drivelab tidy`: any fio output as one CSV table."""

import argparse
import io
import pickle
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from drivelab.commands import inputs
from drivelab.fio.logs.neighbours import parse_name
from drivelab.fio.logs.series import Log, with_percentiles
from drivelab.fio.results.model import (
    PERCENTILE_CEILING_NS,
    UNSTATED_PASS,
    Direction,
    Job,
    JobResults,
)
from drivelab.importing.logs import Writers, jobs_beside, stages_within
from drivelab.importing.recognise import FileContent
from drivelab.importing.tables import FileTimes
from drivelab.results.csv_file import stream_csv
from drivelab.system.errors import DrivelabError, say

type Batch = dict[str, Any]

_OPTIONS = ("rw", "bs", "iodepth", "numjobs", "ioengine", "direct", "rwmixread")
_FIGURES = (
    *("iops", "bandwidth_bytes_per_s", "io_bytes", "ios", "runtime_s"),
    *("slat_mean_ns", "clat_mean_ns", "clat_max_ns", "lat_mean_ns"),
)
_PERCENTILES = {
    f"clat_p{percent:g}_ns".replace(".", "_"): percent for percent in (50, 90, 95, 99, 99.9, 99.99)
}
_RESULT_COLUMNS = (
    *("job", "name", "direction", "status", "error", "aggregate", *_FIGURES, *_PERCENTILES),
    *("at_ceiling", "cpu_percent", *_OPTIONS, "fio_version"),
    *("sync_mean_ns", "sync_p99_ns", "syncs", "zero_buffers", "tool", "pass"),
)
_COLUMNS = {
    JobResults: _RESULT_COLUMNS,
    Log: ("job", "time_s", "direction", "metric", "value", "unit"),
    FileTimes: ("direction", "size_bytes", "time_s", "bandwidth_bytes_per_s"),
}
_BATCH_ROWS = 50_000


def columns_of(content: FileContent) -> tuple[str, ...]:
    has_headings = isinstance(content, Log) and any(each.column for each in content.series)
    return _COLUMNS[type(content)] + (("column",) if has_headings else ())


def _figures(job: Job, direction: Direction) -> Batch:
    known = direction.clat_percentiles_ns or {}
    percentiles = {name: known[p] for name, p in _PERCENTILES.items() if p in known}
    # Terse and human-readable output round the ceiling.
    capped = [n for n, ns in percentiles.items() if abs(ns / PERCENTILE_CEILING_NS - 1) < 1e-4]
    figures = {name: vars(direction)[name] for name in _FIGURES}
    figures |= {name: figures[name] or None for name in ("io_bytes", "runtime_s")}
    if sync := direction.sync:
        figures |= {"sync_mean_ns": sync.mean_ns, "syncs": sync.count}
        figures["sync_p99_ns"] = (sync.percentiles_ns or {}).get(99)
    return figures | percentiles | {"at_ceiling": " ".join(capped), "cpu_percent": job.cpu_percent}


def _results(results: JobResults) -> Iterator[Batch]:
    """A row for each job and direction. A job that did no I/O has one row, without figures."""
    for job in results.jobs:
        options = {"rw": job.options.get("readwrite"), "bs": job.options.get("blocksize")}
        options |= {name: job.options[name] for name in _OPTIONS if name in job.options}
        about = options | {
            "job": job.position,
            "name": job.name,
            "status": job.status,
            "error": job.error,
            "aggregate": job.aggregate,
            "fio_version": job.fio_version,
            "zero_buffers": 1 if job.options.get("zero_buffers", "0") != "0" else None,
            "tool": job.tool,
            "pass": None if job.reported_pass == UNSTATED_PASS else job.reported_pass,
        }
        figures = [_figures(job, d) | {"direction": name} for name, d in job.directions.items()]
        yield from (about | one for one in figures or [{}])


def _log(log: Log) -> Iterator[Batch]:
    series = [each for one in log.series for each in with_percentiles(one)]
    time_s = np.concatenate([one.time_s for one in series])
    values = np.concatenate([one.values for one in series])
    ends = np.cumsum([len(one.values) for one in series])
    order = np.argsort(time_s, kind="stable")
    labels = {
        name: [getattr(one, name) or None for one in series]
        for name in ("direction", "metric", "unit", "column")
    }
    for start in range(0, len(order), _BATCH_ROWS):
        rows = order[start : start + _BATCH_ROWS]
        owners = np.searchsorted(ends, rows, side="right").tolist()
        yield {"time_s": time_s[rows].tolist(), "value": values[rows].tolist()} | {
            name: own[0] if len(set(own)) == 1 else [own[owner] for owner in owners]
            for name, own in labels.items()
        }


def _file_times(table: FileTimes) -> Iterator[Batch]:
    timed_s = np.where(table.time_s > 0, table.time_s, np.nan)
    yield {
        "direction": table.direction,
        "size_bytes": table.size_bytes.tolist(),
        "time_s": table.time_s.tolist(),
        "bandwidth_bytes_per_s": (table.size_bytes / timed_s).tolist(),
    }


def _batches(content: FileContent) -> Iterator[Batch]:
    """Batches of rows, by column. A list has a value for each row; a single value fills all."""
    match content:
        case JobResults():
            return _results(content)
        case Log():
            return _log(content)
        case FileTimes():
            return _file_times(content)


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser, "FILE")


def main(arguments: argparse.Namespace) -> int:
    writers_in = cache(lambda folder: Writers(jobs_beside(folder)))

    def by_job(path: Path, content: FileContent) -> list[tuple[int, FileContent]]:
        if isinstance(content, Log) and content.is_shared:
            stages = stages_within(path, content, writers_in(path.parent).of(path))
            if stages:
                return [(s.owner.job.position if s.owner else 0, s.merged()) for s in stages]
        return [(parse_name(path).job or 0, content)]

    columns, count, complete = {"file": None}, 0, True
    # The header depends on every file, so what is read waits on disk and not in memory.
    with tempfile.TemporaryFile() as waiting:
        for path, whole in inputs.read_each(arguments):
            try:
                parts = by_job(path, whole) if whole else []
            except DrivelabError as error:
                say(f"{path}: {error}")
                parts = []
            complete &= bool(parts)
            for job, content in parts:
                notices = content.notices if isinstance(content, JobResults) else []
                for warning in (*content.warnings, *notices):
                    say(f"{path}: {warning}")
                columns |= dict.fromkeys(columns_of(content))
                keys = {"file": str(path)} | ({"job": job} if isinstance(content, Log) else {})
                pickle.dump((keys, content), waiting)
                count += 1

        def batches() -> Iterator[Batch]:
            waiting.seek(0)
            for _ in range(count):
                keys, content = pickle.load(waiting)
                yield from (keys | batch for batch in _batches(content))

        if count:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            stream_csv(list(columns), batches(), sys.stdout)
    return 0 if complete else 1
