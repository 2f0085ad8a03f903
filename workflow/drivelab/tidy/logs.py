"""The tables that come from one step's logs."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

from drivelab.errors import DrivelabError
from drivelab.fio.logs import read_log, read_rows
from drivelab.fio.results import Job
from drivelab.plans.steps import Files, Fio
from drivelab.units import MB

_MOST_PROGRESS_ROWS = 1000
_FIRST_ROW_BY_S = 0.25


def _without_false_start(time_s: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """However short the interval, fio's first row comes after about 0.15 s, and covers it all."""
    first = int(np.argmax(rates > 0)) if len(rates) else 0
    if first == 0 or time_s[first] > _FIRST_ROW_BY_S:
        return rates
    return np.concatenate([np.full(first, rates[first]), rates[first:]])


def _without_false_stalls(rates: pd.Series, mean_rate: float) -> pd.Series:
    """A late logger skips windows just as a stall does, but its next row covers them.

    The job's own mean tells which happened: filling real stalls would invent bytes.
    """
    gap = rates.eq(0).groupby(rates.gt(0).cumsum()).transform("sum")
    filled = rates.where(rates > 0).bfill().where((rates > 0) | (gap <= 2)).fillna(0)
    return filled if abs(filled.mean() - mean_rate) < abs(rates.mean() - mean_rate) else rates


def series(folder: Path, step: Fio, job: Job) -> pd.DataFrame:
    """Speed in each whole interval, summed over workers. A stalled interval is zero."""
    parts, runtime_s = [], max(moved.runtime_s or 0 for moved in job.directions.values())
    for path in sorted(folder.glob(f"{step.name}_bw.*.log.gz")):
        # A step that ends before its first row is due leaves an empty log.
        brief = runtime_s < step.log_interval_s + _FIRST_ROW_BY_S
        if brief and not gzip.decompress(path.read_bytes()):
            continue
        log = read_log(
            path, metric="bandwidth", interval_s=step.log_interval_s, duration_s=runtime_s
        )
        for one in log.series:
            rates = pd.Series(_without_false_start(one.time_s, one.values))
            mean_rate = (job.directions[one.direction].bandwidth_bytes_per_s or 0) / step.workers
            rates = _without_false_stalls(rates, mean_rate)
            parts.append(
                pd.DataFrame({"direction": one.direction, "time_s": one.time_s, "rate": rates})
            )
    if not parts:
        return pd.DataFrame()
    total = pd.concat(parts).groupby(["direction", "time_s"], as_index=False).sum()
    rate = total.pop("rate")
    return total.assign(iops=rate / step.block_bytes, throughput_mb_s=rate / MB)


def workload_progress(folder: Path, step: Fio, job: Job) -> pd.DataFrame:
    per_transfer = folder / f"{step.name}_clat.1.log.gz"
    if per_transfer.exists():
        rows = read_rows(per_transfer)
        ended_ns = rows["issue_ns"] - rows["issue_ns"].min() + rows["value"]
        return progress(np.sort(ended_ns) / 1e9, rows["block_bytes"].cumsum().to_numpy())
    speeds = series(folder, step, job)
    if speeds.empty:
        return speeds
    total = speeds.groupby("time_s")["throughput_mb_s"].sum()
    return progress(total.index.to_numpy(), total.cumsum().to_numpy() * MB * step.log_interval_s)


def progress(time_s: np.ndarray, done_bytes: np.ndarray) -> pd.DataFrame:
    """Speed over each stretch of a transfer; time and bytes are those at the stretch's end."""
    stride = -(-len(time_s) // _MOST_PROGRESS_ROWS)
    kept = np.unique(np.append(np.arange(stride - 1, len(time_s), stride), len(time_s) - 1))
    time_s, done_bytes = time_s[kept], done_bytes[kept]
    speed = np.diff(done_bytes, prepend=0) / np.maximum(np.diff(time_s, prepend=0), 1e-9)
    return pd.DataFrame({"time_s": time_s, "done_bytes": done_bytes, "throughput_mb_s": speed / MB})


def files(folder: Path, step: Files) -> pd.DataFrame:
    """Each file's time: its transfers, then the flush, the close and the next file's open.

    The gaps between its transfers are left out, because fio spends them making data.
    """
    path = folder / f"{step.name}_clat.1.log.gz"
    rows = read_rows(path)
    rows = rows[rows["block_bytes"] > 0]
    issued, latency = rows["issue_ns"].to_numpy(), rows["value"].to_numpy()
    starts = np.flatnonzero(rows["offset_bytes"].to_numpy() == 0)
    sizes = np.add.reduceat(rows["block_bytes"].to_numpy(), starts)[:-1]
    if sizes.tolist() != list(step.sizes_bytes.values()):
        raise DrivelabError(f"{path} does not match its plan. Measure again with `redo`.")
    last = starts[1:] - 1
    closing = issued[last + 1] - issued[last] - latency[last]
    seconds = (np.add.reduceat(latency, starts)[:-1] + closing) / 1e9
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
