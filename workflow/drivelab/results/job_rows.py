"""The rows of jobs that we did not design: a user's own, and imported ones."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from drivelab.drives.machine import Host
from drivelab.fio.logs.series import Series, coarsen, with_percentiles
from drivelab.fio.results.model import Job
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.workload import Workload, comparable, workload_of
from drivelab.results import flagging, job_figures
from drivelab.results.study import stacked

MOST_LOG_POINTS = 5000
_COLUMNS = ("pattern", "read_percent", "block_bytes", "depth", "compressible_percent", "engine")


def _tools_workload(options: dict[str, str]) -> Workload:
    """Of a tool other than fio, to which fio's defaults do not apply."""
    return replace(
        workload_of(options),
        block_bytes=int(options["bs"]) if "bs" in options else None,
        depth=int(options["iodepth"]),
        compressible_percent=REPEATING if "zero_buffers" in options else INCOMPRESSIBLE,
        engine=None,
    )


def observed_workload(job: Job, workers: int) -> Workload:
    """The workload that the options describe, without what the results contradict.

    fio gives a group only its first job's options, and a file only its last [global] section's.
    """
    if job.reported_pass:
        return _tools_workload(job.options)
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
    if workload.depth and flagging.in_flight(job) > 1.2 * workload.depth * workers:
        workload = replace(workload, depth=None)
    return workload


def job_rows(job: Job, workers: int, host: Host | None = None) -> list[dict[str, Any]]:
    """A row for each direction. A job that did not finish has one row, without figures."""
    workload = observed_workload(job, workers)
    stated = job.options if job.reported_pass else comparable(job.options)
    stated = stated | ({"numjobs": str(workers)} if job.options else {})
    options = " ".join(f"{name}={value}" for name, value in stated.items())
    name = f"{job.name}, {job.reported_pass} pass" if job.reported_pass else job.name
    common = {"job": name, "status": job.status, "options": options}
    if job.status != "ok" or not job.directions:
        return [common | {"flags": set()}]
    known = {name: value for name in _COLUMNS if (value := vars(workload)[name]) is not None}
    common_figures = known | {"workers": workers, "cpu_percent": job.cpu_percent or float("nan")}
    depth = stated.get("iodepth", "")
    asked = flagging.Asked(
        int(depth) if depth.isdecimal() and workload.plain and not job.reported_pass else 1,
        workers,
        workload.engine,
        workload.direct,
    )
    rows = []
    for direction, moved in job.directions.items():
        row = common | {"direction": direction} | common_figures | job_figures.figures(moved)
        rows.append(row | {"flags": flagging.of_job(job, asked, host)})
    return rows


def log_rows(name: str, series: Iterable[Series]) -> pd.DataFrame:
    """The table `logs`. A long series is averaged over longer intervals."""
    parts = []
    for one in series:
        if len(one.values) > MOST_LOG_POINTS:
            one = coarsen(one, one.interval_s * -(-len(one.values) // MOST_LOG_POINTS))
        for each in with_percentiles(one):
            log = f"{name}, {one.column}" if one.column else name
            keys = {"log": log, "direction": each.direction, "metric": each.metric}
            columns = {"unit": each.unit, "interval_s": each.interval_s, "time_s": each.time_s}
            ios = float("nan") if each.ios is None else each.ios
            parts.append(pd.DataFrame({**keys, **columns, "value": each.values, "ios": ios}))
    return stacked(parts)
