"""The tidy rows of a fio job: one of ours, a user's own or an imported one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from drivelab.drives.machine import Host
from drivelab.fio.logs.series import Series, coarsen, with_percentiles
from drivelab.fio.results.model import Direction, Job, Sync
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.workload import Workload, comparable, workload_of
from drivelab.results import flagging
from drivelab.results.study import stacked
from drivelab.stats.histogram import percentile_bounds
from drivelab.values.units import MB

_PERCENTILES = {"p50": 50.0, "p999": 99.9}
SHORTEST_TIMED_S = 0.005
"""fio rounds a job's time up to whole milliseconds, so a briefer job has no speed."""


def _scaled(value: float | None, divisor: float) -> float:
    return float("nan") if value is None else value / divisor


def _p99_us(
    name: str, timed: Mapping[float, float], max_ns: float | None, count: int | None, in_flight: int
) -> dict[str, float]:
    """The 99th percentile, with a within-run interval taken from fio's other percentiles."""
    low = high = float("nan")
    if count and 99 in timed:
        percents, values = zip(*sorted({**timed, 100: max_ns or float("inf")}.items()), strict=True)
        shares = np.array(percents) / 100
        low, high = percentile_bounds(np.maximum.accumulate(values), shares, 99, count, in_flight)
    ends = {"p99": timed.get(99), "p99_low": low, "p99_high": high}
    return {f"{name}_{end}_us": _scaled(value, 1e3) for end, value in ends.items()}


def job_figures(moved: Direction) -> dict[str, Any]:
    percentiles = moved.clat_percentiles_ns or {}
    sync = moved.sync or Sync(None, float("nan"))
    in_flight = round(np.nan_to_num(moved.iops) * (moved.lat_mean_ns or 0) / 1e9)
    is_timed = not (moved.io_bytes and moved.runtime_s < SHORTEST_TIMED_S)
    return {
        "moved_bytes": moved.io_bytes or float("nan"),
        "seconds": moved.runtime_s if moved.io_bytes else float("nan"),
        "iops": moved.iops if is_timed else float("nan"),
        "throughput_mb_s": _scaled(moved.bandwidth_bytes_per_s if is_timed else None, MB),
        "latency_mean_us": _scaled(moved.lat_mean_ns or moved.clat_mean_ns, 1e3),
        **{f"clat_{name}_us": _scaled(percentiles.get(p), 1e3) for name, p in _PERCENTILES.items()},
        "clat_max_us": _scaled(moved.clat_max_ns, 1e3),
        **_p99_us("clat", percentiles, moved.clat_max_ns, moved.ios, in_flight),
        "sync_mean_us": sync.mean_ns / 1e3,
        **_p99_us("sync", sync.percentiles_ns or {}, sync.max_ns, sync.count, in_flight),
    }


def latency_rows(job: Job) -> pd.DataFrame:
    return pd.DataFrame(
        [
            {"direction": direction, "clat_us": nanoseconds / 1e3, "count": count}
            for direction, moved in job.directions.items()
            for nanoseconds, count in sorted((moved.clat_bins or {}).items())
        ]
    )


MOST_LOG_POINTS = 5000
_COLUMNS = ("pattern", "read_percent", "block_bytes", "depth", "compressible_percent", "engine")


def _tools_workload(options: dict[str, str]) -> Workload:
    """The workload of a tool other than fio, to which fio's defaults do not apply."""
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
        row = common | {"direction": direction} | common_figures | job_figures(moved)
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
