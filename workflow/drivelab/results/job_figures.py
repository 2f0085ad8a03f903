"""The columns that come from the summary of a job, measured or imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from drivelab.fio.results.model import Direction, Job, Sync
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
    """With a within-run interval, whose ends are among the percentiles that fio reported."""
    low = high = float("nan")
    if count and 99 in timed:
        percents, values = zip(*sorted({**timed, 100: max_ns or float("inf")}.items()), strict=True)
        shares = np.array(percents) / 100
        low, high = percentile_bounds(np.maximum.accumulate(values), shares, 99, count, in_flight)
    ends = {"p99": timed.get(99), "p99_low": low, "p99_high": high}
    return {f"{name}_{end}_us": _scaled(value, 1e3) for end, value in ends.items()}


def figures(moved: Direction) -> dict[str, Any]:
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


def latencies(job: Job) -> pd.DataFrame:
    return pd.DataFrame(
        [
            {"direction": direction, "clat_us": nanoseconds / 1e3, "count": count}
            for direction, moved in job.directions.items()
            for nanoseconds, count in sorted((moved.clat_bins or {}).items())
        ]
    )
