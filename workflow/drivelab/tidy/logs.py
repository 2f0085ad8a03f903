"""The tables that come from one step's logs."""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from drivelab.fio.logs.reading import read_log, read_rows
from drivelab.fio.logs.series import Series, merge_logs
from drivelab.fio.results.model import Direction, Job
from drivelab.plans.steps import Copy, Files, Fio
from drivelab.plans.workload import Extent
from drivelab.results.job_rows import log_rows
from drivelab.store.attempt import DamageError
from drivelab.values.units import MB

_FIRST_ROW_BY_S = 0.25
_LOW_SHARE = 0.8


type StoredFiles = dict[str, Path]
"""The files that a condition's manifest lists, by name."""


def _bandwidth_logs(files: StoredFiles, prefix: str) -> list[Path]:
    paths = [files[name] for name in sorted(files) if name.startswith(f"{prefix}_bw.")]
    return list(filter(_has_rows, paths))


def _has_rows(path: Path) -> bool:
    """fio logs no row for a stall, so a brief or stalled step leaves an empty log."""
    with gzip.open(path) as log:
        return bool(log.read(1))


def _without_false_start(time_s: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Fills the first intervals: fio logs its first row after about 0.15 s, covering them all."""
    first = int(np.argmax(rates > 0)) if len(rates) else 0
    if first == 0 or time_s[first] > _FIRST_ROW_BY_S:
        return rates
    return np.concatenate([np.full(first, rates[first]), rates[first:]])


def _without_false_stalls(rates: pd.Series, mean_rate: float) -> pd.Series:
    """Fills short gaps that came from a late logger, whose next row covers them, and no stall.

    The job's own mean tells which happened: filling real stalls would invent bytes.
    """
    gap = rates.eq(0).groupby(rates.gt(0).cumsum()).transform("sum")
    filled = rates.where(rates > 0).bfill().where((rates > 0) | (gap <= 2)).fillna(0)
    return filled if abs(filled.mean() - mean_rate) < abs(rates.mean() - mean_rate) else rates


def _corrected(log: Series, mean_rate: float) -> np.ndarray:
    rates = pd.Series(_without_false_start(log.time_s, log.values))
    return np.asarray(_without_false_stalls(rates, mean_rate))


def _without_flush_row(log: Series, moved: Direction) -> Series:
    """fio may log a last row after the flush, which spreads the last transfers over that flush."""
    logged = np.flatnonzero(log.values)
    if len(logged) < 3 or moved.clat_max_ns is None:
        return log
    last = logged[-1]
    # A late row may have been read as two intervals.
    before = logged[-3] if log.values[logged[-2]] == log.values[last] else logged[-2]
    is_at_end = log.time_s[last] > moved.runtime_s - log.interval_s
    is_stall = moved.clat_max_ns / 1e9 > (last - before) * log.interval_s / 2
    if not is_at_end or is_stall or log.values[last] > _LOW_SHARE * log.values[before]:
        return log
    return replace(log, values=np.where(np.arange(len(log.values)) > before, 0, log.values))


def _flush_start_s(
    logs: Sequence[Series], moved: Direction, in_flight: int, planned_s: float = 0
) -> float:
    """When the transfers ended and the final flush began. fio's runtime includes that flush.

    The log is silent through a flush and a stall alike, but only a stall makes a transfer slow.
    `planned_s` is the time limit of a job that ran until it.
    """
    if moved.clat_max_ns is None:
        return moved.runtime_s
    interval_s = logs[0].interval_s if logs else 0
    logged = np.flatnonzero(_summed([log.values for log in logs]))
    end_s = 0.0
    if len(logged):
        rates = _total_rates(logs, moved)
        unlogged_s = (moved.io_bytes - rates.sum() * interval_s) / rates[logged[-1]]
        end_s = (logged[-1] + 1) * interval_s + np.clip(unlogged_s, 0, interval_s)
    longest_silence_s = (np.diff(logged, prepend=-1).max(initial=0) + 1) * interval_s
    if moved.clat_max_ns / 1e9 > longest_silence_s:
        # No gap in the log accounts for the slowest transfer, so it came at the end.
        end_s += moved.clat_max_ns / 1e9
    waited_s = (moved.ios or 0) * (moved.lat_mean_ns or 0) / 1e9 / in_flight
    return float(min(max(end_s, waited_s, planned_s), moved.runtime_s))


def _summed(logs: list[np.ndarray]) -> np.ndarray:
    total = np.zeros(max(map(len, logs), default=0))
    for log in logs:
        total[: len(log)] += log
    return total


def _total_rates(logs: Sequence[Series], moved: Direction) -> np.ndarray:
    return _summed([_corrected(log, moved.bandwidth_bytes_per_s / len(logs)) for log in logs])


def _end_s(logs: Sequence[Series], step: Fio, moved: Direction) -> float:
    if not step.flush:
        return moved.runtime_s
    ran_out_of_time = moved.io_bytes < 0.99 * (step.most_bytes or np.inf)
    planned_s = (step.seconds or 0) if ran_out_of_time else 0
    return _flush_start_s(logs, moved, step.depth * step.workers, planned_s)


def _whole_run(
    logged: np.ndarray, interval_s: float, end_s: float, moved: Direction
) -> tuple[np.ndarray, np.ndarray]:
    """Interval ends and rates, scaled to fio's own total, since fio seldom logs a run's end."""
    count = max(round(end_s / interval_s), 1)
    ends = np.append(interval_s * np.arange(1, count), end_s)
    lengths, rates = np.diff(ends, prepend=0), _summed([logged[:count], np.zeros(count)])
    rest = (moved.io_bytes - rates[:-1] @ lengths[:-1]) / max(lengths[-1], 1e-9)
    if not rates.any():
        return ends, np.append(rates[:-1], rest)
    if (moved.clat_max_ns or np.inf) / 1e9 < interval_s:
        # No transfer was slow enough for a stall, so every gap is the logger's.
        rates = pd.Series(rates).where(rates > 0).bfill().ffill().to_numpy()
    elif not rates[-1]:
        # The remainder includes the logger's small errors, which must not look like a burst.
        rates[-1] = np.clip(rest, 0, rates.max())
    return ends, rates * moved.io_bytes / (rates @ lengths)


def series(files: StoredFiles, step: Fio, job: Job) -> pd.DataFrame:
    """Speed in each interval, summed over workers, up to the final flush. A stall is zero."""
    runtime_s = max(moved.runtime_s for moved in job.directions.values())
    read = partial(
        read_log, metric="bandwidth", interval_s=step.log_interval_s, duration_s=runtime_s
    )
    logs = [log for path in _bandwidth_logs(files, step.name) for log in read(path).series]
    parts = []
    for direction, moved in job.directions.items():
        own = [log for log in logs if log.direction == direction]
        own = [_without_flush_row(log, moved) for log in own] if step.flush else own
        end_s = _end_s(own, step, moved)
        if not logs and end_s < step.log_interval_s + _FIRST_ROW_BY_S:
            return pd.DataFrame()
        time_s, rate = _whole_run(_total_rates(own, moved), step.log_interval_s, end_s, moved)
        speeds = {"iops": rate / step.block_bytes, "throughput_mb_s": rate / MB}
        parts.append(pd.DataFrame({"direction": direction, "time_s": time_s, **speeds}))
    return pd.concat(parts, ignore_index=True)


def _before_flush(
    rows: pd.DataFrame, series: Sequence[Series], job: Job, extent: Extent
) -> pd.DataFrame:
    if all(extent.options.get(name, "0") == "0" for name in ("end_fsync", "fsync_on_close")):
        return rows
    in_flight = extent.depth * extent.workers
    series = [_without_flush_row(each, job.directions[each.direction]) for each in series]
    logged_s = max(each.time_s[each.values > 0].max(initial=0) for each in series)
    end_s = max(
        _flush_start_s([each], job.directions[each.direction], in_flight) for each in series
    )
    # The last, unfinished interval has no row in the log, and would pass for a stall.
    return rows[(rows["time_s"] <= logged_s) | (rows["time_s"] < end_s - rows["interval_s"] / 2)]


def own_job_log(files: StoredFiles, prefix: str, job: Job, extent: Extent) -> pd.DataFrame:
    """The speed of one section's workers together. Empty unless each of them logged a row."""
    # Workers that stop at a byte count end at different times, which is no stall.
    duration_s = None if extent.most_bytes else job.runtime_s
    read = partial(read_log, interval_s=extent.log_interval_ms / 1000, duration_s=duration_s)
    workers = [read(path) for path in _bandwidth_logs(files, prefix)]
    if len(workers) != extent.workers:
        return pd.DataFrame()
    series = merge_logs(workers).series
    return _before_flush(log_rows(job.name, series), series, job, extent)


def workload_progress(files: StoredFiles, step: Fio, job: Job) -> pd.DataFrame:
    if per_transfer := files.get(f"{step.name}_clat.1.log.gz"):
        rows = read_rows(per_transfer)
        rows = rows[rows["block_bytes"] > 0]
        ended_s = np.sort(rows["issue_ns"] - rows["issue_ns"].min() + rows["value"]) / 1e9
        # fio collects the last queueful all at once.
        last = min(step.depth + 1, len(ended_s))
        ended_s[-last:] = np.linspace(ended_s[-last], ended_s[-1], last)
        return progress(ended_s, rows["block_bytes"].cumsum().to_numpy())
    speeds = series(files, step, job)
    if speeds.empty:
        return speeds
    total = speeds.groupby("time_s")["throughput_mb_s"].sum()
    time_s = total.index.to_numpy()
    return progress(time_s, np.cumsum(total.to_numpy() * MB * np.diff(time_s, prepend=0)))


def copy_progress(copied: pd.DataFrame, step: Copy) -> pd.DataFrame:
    """A copy's progress without its final flush: the last stretch gets the previous speed."""
    time_s, done_bytes = copied.to_numpy(float, copy=True).T
    if step.target and len(copied) > 2:
        pace = (time_s[-2] - time_s[-3]) / (done_bytes[-2] - done_bytes[-3])
        time_s[-1] = min(time_s[-1], time_s[-2] + pace * (done_bytes[-1] - done_bytes[-2]))
    return progress(time_s, done_bytes)


def progress(time_s: np.ndarray, done_bytes: np.ndarray) -> pd.DataFrame:
    """Speed over each stretch of a transfer; time and bytes are those at the stretch's end."""
    speed = np.diff(done_bytes, prepend=0) / np.maximum(np.diff(time_s, prepend=0), 1e-9)
    return pd.DataFrame({"time_s": time_s, "done_bytes": done_bytes, "throughput_mb_s": speed / MB})


def file_times(files: StoredFiles, step: Files) -> pd.DataFrame:
    """Each file's time runs to the start of the next: transfers, flush, close and an open."""
    path = files[f"{step.name}_clat.1.log.gz"]
    rows = read_rows(path)
    rows = rows[rows["block_bytes"] > 0]
    issued = rows["issue_ns"].to_numpy()
    starts = np.flatnonzero(rows["offset_bytes"].to_numpy() == 0)
    sizes = np.add.reduceat(rows["block_bytes"].to_numpy(), starts)[:-1]
    if sizes.tolist() != list(step.sizes_bytes.values()):
        raise DamageError(path, "does not match its plan")
    seconds = np.diff(issued[starts]) / 1e9
    return pd.DataFrame(
        {
            "direction": step.direction,
            "file": list(step.sizes_bytes),
            "size_bytes": sizes,
            "started_s": (issued[starts[:-1]] - issued[0]) / 1e9,
            "seconds": seconds,
            "throughput_mb_s": sizes / seconds / MB,
        }
    )
