"""What the readers return, as tidy tables."""

import numpy as np
import pandas as pd

from drivelab.fio.outcome import PERCENTILE_CEILING_NS, Direction, Job, Results
from drivelab.fio.series import Log
from drivelab.fio.tables import FileTimes

_OPTIONS = ("rw", "bs", "iodepth", "numjobs", "ioengine", "direct", "rwmixread")
_FIGURES = (
    *("iops", "bandwidth_bytes_per_s", "io_bytes", "ios", "runtime_s"),
    *("slat_mean_ns", "clat_mean_ns", "clat_max_ns", "lat_mean_ns"),
)
_PERCENTILES = {
    f"clat_p{percent:g}_ns".replace(".", "_"): percent for percent in (50, 90, 95, 99, 99.9, 99.99)
}
_COLUMNS = (
    *("job", "name", "direction", "status", "error", "aggregate", *_FIGURES, *_PERCENTILES),
    *("at_ceiling", "cpu_percent", *_OPTIONS, "fio_version"),
)


def _figures(job: Job, direction: Direction) -> dict[str, object]:
    known = direction.clat_percentiles_ns or {}
    percentiles = {name: known[p] for name, p in _PERCENTILES.items() if p in known}
    # Terse and human-readable output round the ceiling.
    capped = [n for n, ns in percentiles.items() if abs(ns / PERCENTILE_CEILING_NS - 1) < 1e-4]
    figures = {name: getattr(direction, name) for name in _FIGURES}
    return figures | percentiles | {"at_ceiling": " ".join(capped), "cpu_percent": job.cpu_percent}


def results_frame(results: Results) -> pd.DataFrame:
    """A row for each job and direction. A job that did no I/O has one row, without figures."""
    rows = []
    for job in results.jobs:
        options = {"rw": job.options.get("readwrite"), "bs": job.options.get("blocksize")}
        options |= {name: job.options[name] for name in _OPTIONS if name in job.options}
        about = options | {
            "job": job.position,
            "name": job.name,
            "status": job.status,
            "error": job.error,
            "aggregate": job.aggregate,
            "fio_version": results.version,
        }
        figures = [_figures(job, d) | {"direction": name} for name, d in job.directions.items()]
        rows += [about | one for one in figures or [{}]]
    return pd.DataFrame(rows, columns=_COLUMNS)


def log_frame(log: Log) -> pd.DataFrame:
    frames = [
        pd.DataFrame(
            {
                "time_s": series.time_s,
                "direction": series.direction,
                "metric": series.metric,
                "value": series.values,
                "unit": series.unit,
            }
        )
        for series in log.series
    ]
    return pd.concat(frames).sort_values("time_s", kind="stable", ignore_index=True)


def file_times_frame(table: FileTimes) -> pd.DataFrame:
    timed_s = np.where(table.time_s > 0, table.time_s, np.nan)
    return pd.DataFrame(
        {
            "direction": table.direction,
            "size_bytes": table.size_bytes,
            "time_s": table.time_s,
            "bandwidth_bytes_per_s": table.size_bytes / timed_s,
        }
    )
