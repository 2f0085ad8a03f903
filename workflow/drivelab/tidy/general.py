"""The rows of jobs that we did not design: a user's own, and imported ones."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from drivelab.fio.outcome import Job
from drivelab.fio.series import Series, coarsen
from drivelab.flags import Flag
from drivelab.plans.workload import Workload, comparable, workload_of
from drivelab.study.model import stacked
from drivelab.tidy import jobs

MOST_LOG_POINTS = 5000
_CPU_BOUND_PERCENT = 90
_COLUMNS = ("pattern", "read_percent", "block_bytes", "depth", "compressible_percent", "engine")


def _in_flight(job: Job) -> float:
    """By Little's law."""
    return sum(each.iops * (each.lat_mean_ns or 0) for each in job.directions.values()) / 1e9


def observed_workload(job: Job, workers: int) -> Workload:
    """What the options say, less whatever the results contradict.

    fio gives a group only its first job's options, and a file only its last [global] section's.
    """
    workload = workload_of(job.options)
    expected = {100: {"read"}, 0: {"write"}}.get(workload.read_percent, {"read", "write"})  # type: ignore[arg-type]
    if job.directions and job.directions.keys() != expected:
        workload = replace(workload, pattern=None, read_percent=None, compressible_percent=None)
    block = workload.block_bytes or 0
    # The human-readable report rounds, and old JSON gives whole IOPS.
    if any(
        abs(each.bandwidth_bytes_per_s - each.iops * block) > (0.05 * each.iops + 1) * block
        for each in job.directions.values()
    ):
        workload = replace(workload, block_bytes=None)
    if workload.depth and _in_flight(job) > 1.2 * workload.depth * workers:
        workload = replace(workload, depth=None)
    return workload


def _flags(job: Job, workload: Workload, workers: int) -> set[Flag]:
    flags = set()
    if workload.direct is False:
        flags.add(Flag.BUFFERED)
    if (job.cpu_percent or 0) > _CPU_BOUND_PERCENT:
        flags.add(Flag.CPU_BOUND)
    asked = comparable(job.options).get("iodepth", "")
    depth = int(asked) if asked.isdecimal() else 1
    if workload.plain and depth > 1:
        submitting = sum(d.iops * (d.slat_mean_ns or 0) for d in job.directions.values()) / 1e9
        short = 0 < _in_flight(job) < 0.7 * depth * workers or submitting > 0.9 * workers
        if short or workload.direct is False or (workload.engine == "posixaio" and depth > 4):
            flags.add(Flag.DEPTH_NOT_REACHED)
    return flags


def job_rows(job: Job, workers: int) -> list[dict[str, Any]]:
    """A row for each direction. A job that did not finish has one row, without figures."""
    workload = observed_workload(job, workers)
    stated = comparable(job.options) | ({"numjobs": str(workers)} if job.options else {})
    options = " ".join(f"{name}={value}" for name, value in stated.items())
    common = {"job": job.name, "status": job.status, "options": options}
    if job.status != "ok" or not job.directions:
        return [common | {"flags": set()}]
    known = {name: value for name in _COLUMNS if (value := getattr(workload, name)) is not None}
    common_figures = known | {"workers": workers, "cpu_percent": job.cpu_percent or float("nan")}
    rows = []
    for direction, moved in job.directions.items():
        row = common | {"direction": direction} | common_figures | jobs.figures(moved)
        row |= {"net_mb_s": row["throughput_mb_s"], "flags": _flags(job, workload, workers)}
        rows.append(row)
    return rows


def log_rows(name: str, series: Iterable[Series]) -> pd.DataFrame:
    """The table `logs`. A long series is averaged over longer intervals."""
    parts = []
    for one in series:
        if len(one.values) > MOST_LOG_POINTS:
            one = coarsen(one, one.interval_s * -(-len(one.values) // MOST_LOG_POINTS))
        keys = {"log": name, "direction": one.direction, "metric": one.metric, "unit": one.unit}
        ios = float("nan") if one.ios is None else one.ios
        columns = {"interval_s": one.interval_s, "time_s": one.time_s, "value": one.values}
        parts.append(pd.DataFrame({**keys, **columns, "ios": ios}))
    return stacked(parts)
