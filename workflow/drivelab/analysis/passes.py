"""One figure from the passes or rounds of a workload, given as rows of `measurements`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import nan
from typing import Any

import pandas as pd

from drivelab.analysis.metrics import FIRST_LASTED, FIRST_LEVEL, IOPS, THROUGHPUT
from drivelab.results.findings import Finding, Tag
from drivelab.results.study import ExperimentResult
from drivelab.results.tables import KEYS
from drivelab.stats import histogram
from drivelab.stats.intervals import TIMER_S, Estimate, mean_of_speeds, paired_ratio
from drivelab.values.flags import Flag, flags_in, if_brief

_REPORTED_PASS_S = 5
_ONCE_IS_ENOUGH = {Flag.THROTTLED, Flag.CACHE_SUSPECTED, Flag.BURST, Flag.TWO_SPEEDS}


def _seconds(passes: pd.DataFrame) -> "pd.Series[float]":
    """Each pass's length. Where an imported report gives none, CrystalDiskMark's is assumed."""
    return passes["seconds"].astype(float).fillna(_REPORTED_PASS_S)


def mean_speed(passes: pd.DataFrame, column: str = "throughput_mb_s") -> Estimate:
    """Total bytes over total time, so that a stalled pass counts for as long as it took."""
    return mean_of_speeds(passes[column], _seconds(passes))


def mean_latency(passes: pd.DataFrame, column: str = "latency_mean_us") -> Estimate:
    """Weighted by I/O count. A pass too brief to have a speed still has a latency."""
    return mean_of_speeds(passes[column], (passes["iops"] * _seconds(passes)).fillna(1))


def first_level(
    result: ExperimentResult, condition: str, lasting: pd.DataFrame, **tags: Tag
) -> Iterator[Finding]:
    """The speed before a lasting fall, and how long it held. Nothing if there was no fall."""
    if len(passes := result.before_fall(lasting)):
        figures = {
            FIRST_LEVEL[THROUGHPUT]: mean_speed(passes),
            FIRST_LEVEL[IOPS]: mean_speed(passes, "iops"),
            FIRST_LASTED: Estimate.exact(passes["fell_after_s"].max()),
        }
        for metric, figure in figures.items():
            yield result.finding(condition, metric, figure, usual_flags(passes), **tags)


def both_directions(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each pass, in which reads and writes count together. `in_flight` is their mean."""
    by_pass = rows.assign(in_flight=rows["iops"] * rows["latency_mean_us"] / 1e6).groupby(KEYS)
    passes = by_pass[["iops", "throughput_mb_s", "in_flight"]].sum(skipna=False)
    return passes.assign(
        seconds=by_pass["seconds"].max(),
        latency_mean_us=(1e6 * passes["in_flight"] / passes["iops"]).fillna(
            by_pass["latency_mean_us"].mean()
        ),
    )


def histograms(result: ExperimentResult, rows: pd.DataFrame) -> list[histogram.Histogram]:
    """The latencies of these rows in µs, pass by pass."""
    keys, table = [*KEYS, "direction"], result.table("latencies")
    if table.empty:
        return []
    own = table[[*keys, "clat_us", "count"]].merge(rows[keys], on=keys)
    return [histogram.merge([(r["clat_us"], r["count"])]) for _, r in own.groupby(KEYS)]


def p99_of(row: Mapping[Any, Any], name: str, n: int = 1) -> Estimate:
    """One measurement's 99th percentile in µs. `name` is `clat` or `sync`."""
    value, low, high = (row.get(f"{name}_p99{end}_us", nan) for end in ("", "_low", "_high"))
    return Estimate(value, low, high, n)


def as_timed(estimate: Estimate, rows: pd.DataFrame) -> Estimate:
    """Widen an interval to the resolution of fio's timer over these measurements."""
    return estimate.at_least_as_wide(TIMER_S / max(rows["seconds"].mean(), TIMER_S))


def speed_ratio(above: pd.DataFrame, below: pd.DataFrame) -> Estimate:
    """The ratio of two tests' speeds, paired round by round."""
    pairs = above.merge(below, on="round", suffixes=("", "_below"))
    found = paired_ratio(pairs["throughput_mb_s"], pairs["throughput_mb_s_below"])
    return as_timed(as_timed(found, above), below)


def usual_flags(passes: pd.DataFrame) -> set[Flag]:
    """The flags raised by half the passes or more. A few short passes always meet a busy moment."""
    counts = Counter(flag for cell in passes["flags"].dropna() for flag in flags_in([cell]))
    usual = {flag for flag, n in counts.items() if 2 * n >= len(passes) or flag in _ONCE_IS_ENOUGH}
    return usual | if_brief(passes["seconds"])
