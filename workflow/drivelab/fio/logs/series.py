"""Values over time, and how those of several jobs combine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from drivelab.stats.arrays import Floats
from drivelab.stats.histogram import percentiles
from drivelab.system.errors import DrivelabError

# A float32's exponent and top seven mantissa bits are a bin: 128 to each doubling.
_DROPPED_BITS = 16
_BINS = 2**15


class StreamingHistogram:
    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, dtype=np.int64)
        self._total_ns = 0.0
        self.min_ns = np.inf
        self.max_ns = 0.0

    def add(
        self, latencies_ns: NDArray[np.float64], counts: NDArray[np.float64] | None = None
    ) -> None:
        bins = latencies_ns.astype(np.float32).view(np.int32) >> _DROPPED_BITS
        self._counts += np.bincount(bins, counts, _BINS).astype(np.int64)
        self._total_ns += float(latencies_ns.sum() if counts is None else latencies_ns @ counts)
        self.min_ns = min(self.min_ns, float(latencies_ns.min()))
        self.max_ns = max(self.max_ns, float(latencies_ns.max()))

    def __add__(self, other: "StreamingHistogram") -> "StreamingHistogram":
        both = StreamingHistogram()
        both._counts = self._counts + other._counts
        both._total_ns = self._total_ns + other._total_ns
        both.min_ns, both.max_ns = min(self.min_ns, other.min_ns), max(self.max_ns, other.max_ns)
        return both

    @property
    def count(self) -> int:
        return int(self._counts.sum())

    @property
    def mean_ns(self) -> float:
        return self._total_ns / self.count

    def percentile_ns(self, percent: float) -> float:
        """The least latency that `percent` of the I/Os do not exceed."""
        index = int(percentiles(np.arange(_BINS), self._counts, percent))
        low, high = (np.array([index, index + 1], np.int32) << _DROPPED_BITS).view(np.float32)
        middle = float(low) + max(float(high - low) - 1, 0) / 2  # of the whole numbers in the bin
        return min(max(middle, self.min_ns), self.max_ns)


RATES = ("bandwidth", "iops")
LATENCIES = ("lat", "clat", "slat")
UNKNOWN = "unknown"
UNITS = {"bandwidth": "B/s", "iops": "IOPS", UNKNOWN: UNKNOWN} | dict.fromkeys(LATENCIES, "ns")
PERCENTILES = {"clat_p50": 50, "clat_p99": 99, "clat_p99_9": 99.9}
MAX_INTERVALS = 5_000_000
EPOCH_FROM_MS = 10**11  # 1973
SHARED_FILE = (
    "time starts again within the file (per_job_logs=0); its parts are combined as jobs that "
    "ran together, so split the file if they ran one after another"
)


@dataclass(frozen=True)
class Bins:
    """How many I/Os took each latency, in which `row` of their series."""

    row: NDArray[np.int64]
    latency_ns: Floats
    count: Floats


@dataclass(frozen=True)
class Series:
    """`time_s` holds the ends of the intervals. A stall is zero in a rate, absent in a latency.

    A latency is its interval's mean, over `ios` I/Os where that is known. A log with a row for
    each I/O gives a `histogram` of the whole; a histogram log also gives each interval's `bins`.
    """

    direction: str
    metric: str
    unit: str
    interval_s: float
    time_s: Floats
    values: Floats
    ios: Floats | None = None
    histogram: StreamingHistogram | None = None
    bins: Bins | None = None
    column: str = ""
    """The column's heading, if a table has several of one metric and direction."""

    @property
    def is_rate(self) -> bool:
        return self.metric in RATES


@dataclass(frozen=True)
class Log:
    """The series of one log. `started` is the epoch time of `time_s` 0, if the log gives it."""

    series: list[Series]
    warnings: list[str] = field(default_factory=list)
    started: float | None = None
    is_shared: bool = False
    """Several jobs wrote the file, and `series` combines them."""
    parts: "Sequence[Log]" = ()
    """The log of each job that shared the file, if their rows can be told apart."""


def interval_ends(first: int, last: int, interval_s: float) -> Floats:
    if last - first >= MAX_INTERVALS:
        raise DrivelabError(
            f"the logs span {last - first + 1:,} intervals of {interval_s:g} s, over the limit of "
            f"{MAX_INTERVALS:,}; check that they belong to one run, or use a longer interval"
        )
    return np.round(np.arange(first, last + 1) * interval_s, 9)


def _steps(series: Series) -> NDArray[np.int64]:
    return np.rint(series.time_s / series.interval_s).astype(np.int64)


def _joined_bins(parts: Sequence[Series], new_rows: NDArray[np.intp]) -> Bins | None:
    found, first = [], 0
    for part in parts:
        if not part.bins:
            return None
        found.append((new_rows[first + part.bins.row], part.bins.latency_ns, part.bins.count))
        first += len(part.values)
    return Bins(*map(np.concatenate, zip(*found, strict=True)))


def with_percentiles(series: Series) -> list[Series]:
    """The series and, from a histogram log, its percentiles over time. Combine jobs first."""
    if not series.bins or series.ios is None:
        return [series]
    order = np.lexsort((series.bins.latency_ns, series.bins.row))
    before, found = np.cumsum(series.ios) - series.ios, [series]
    for metric, percent in PERCENTILES.items():
        # With the intervals' bins laid end to end, one search finds every interval's percentile.
        overall = 100 * (before + series.ios * percent / 100) / series.ios.sum()
        places = percentiles(np.arange(len(order)), series.bins.count[order], overall).astype(int)
        values = series.bins.latency_ns[order[places]]
        found.append(
            Series(series.direction, metric, "ns", series.interval_s, series.time_s, values)
        )
    return found


def weighted_means(parts: Sequence[Series], steps: NDArray[np.int64], interval_s: float) -> Series:
    counts = [part.ios for part in parts if part.ios is not None]
    values = np.concatenate([part.values for part in parts])
    counted = len(counts) == len(parts)
    weights = np.concatenate(counts) if counted else np.ones(len(values))
    present, index = np.unique(steps, return_inverse=True)
    totals = np.bincount(index, weights).astype(np.float64)
    histograms = [part.histogram for part in parts if part.histogram]
    return replace(
        parts[0],
        interval_s=interval_s,
        time_s=np.round(present * interval_s, 9),
        values=np.bincount(index, weights * values) / totals,
        ios=totals if counted else None,
        histogram=sum(histograms[1:], histograms[0]) if len(histograms) == len(parts) else None,
        bins=_joined_bins(parts, index),
    )


def coarsen(series: Series, interval_s: float) -> Series:
    """Averages over longer intervals. One that is less than half covered is left out of a rate."""
    if math.isclose(interval_s, series.interval_s, rel_tol=1e-5):
        return series
    if not series.is_rate:
        middles = series.time_s - series.interval_s / 2
        return weighted_means([series], (middles // interval_s).astype(np.int64) + 1, interval_s)
    edges = np.concatenate([[series.time_s[0] - series.interval_s], series.time_s])
    done = np.concatenate([[0], np.cumsum(series.values * np.diff(edges))])
    ends = interval_ends(int(edges[0] // interval_s), int(edges[-1] // interval_s) + 1, interval_s)
    covered = np.diff(np.clip(ends, edges[0], edges[-1]))
    kept = covered >= min(interval_s / 2, covered.max())
    values = np.diff(np.interp(ends, edges, done))[kept] / covered[kept]
    return replace(series, interval_s=interval_s, time_s=ends[1:][kept], values=values)


def add_jobs(parts: Sequence[Series]) -> Series:
    """Rates add up; latencies are averaged, weighted by I/O count where every job has one."""
    if len(parts) == 1:
        return parts[0]
    interval_s = max(part.interval_s for part in parts)
    parts = [coarsen(part, interval_s) for part in parts]
    steps = np.concatenate([_steps(part) for part in parts])
    if not parts[0].is_rate:
        return weighted_means(parts, steps, interval_s)
    first, last = int(steps.min()), int(steps.max())
    time_s = interval_ends(first, last, interval_s)
    values = np.concatenate([part.values for part in parts])
    totals = np.bincount(steps - first, values).astype(np.float64)
    # fio logs the last window of some jobs and not of others, which would look like a drop.
    if any(_steps(part)[-1] == last - 1 for part in parts):
        time_s, totals = time_s[:-1], totals[:-1]
    return replace(parts[0], interval_s=interval_s, time_s=time_s, values=totals)


def merge_logs(logs: Sequence[Log]) -> Log:
    """The logs of jobs that ran together as one: a series for each metric and direction."""
    starts = [log.started for log in logs if log.started is not None]
    started = min(starts) if len(starts) == len(logs) else None
    groups: dict[tuple[str, ...], list[Series]] = {}
    for log in logs:
        delay_s = (log.started or 0) - started if started is not None else 0
        for series in log.series:
            shift_s = round(delay_s / series.interval_s) * series.interval_s
            shifted = replace(series, time_s=series.time_s + shift_s) if shift_s else series
            key = (series.metric, series.direction, series.unit, series.column)
            groups.setdefault(key, []).append(shifted)
    warnings = [warning for log in logs for warning in log.warnings]
    for (metric, *_), parts in groups.items():
        if len(parts) > 1 and metric not in RATES and any(part.ios is None for part in parts):
            warnings.append(
                "the jobs are averaged with equal weight; "
                "keep each latency log's _iops log beside it to weight them by I/O count"
            )
    merged = [add_jobs(groups[key]) for key in sorted(groups)]
    return Log(merged, list(dict.fromkeys(warnings)), started)
