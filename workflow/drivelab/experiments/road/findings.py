"""Rates from the slope of time on size, with outliers counted and none dropped."""

from collections.abc import Iterator
from functools import cache

import pandas as pd

from drivelab.analysis.claims import (
    SPEED_HELD,
    Claim,
    Effect,
    Reason,
    larger_run,
    speed_holds_over_time,
)
from drivelab.analysis.findings import computed_once
from drivelab.experiments.sustained import findings as sustained
from drivelab.plans.plan import Target
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.flagging import ceiling_bytes_per_s
from drivelab.results.study import ExperimentResult
from drivelab.stats import transfers
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.units import GB, MB, format_size

_SLOWEST_CACHE_MB_S = 200
_SOONER_SHARE = 0.7
_TELLING_BYTES = 100 * MB

DIRECTIONS = ("read", "write", "unknown")
"""The direction is `unknown` only in an imported table."""
RATE = Metric("rate", "MB/s", Better.HIGHER)
FIRST_RATE = Metric("first-rate", "MB/s", words="Before the fall")
"""The rate before a lasting fall. The other rates are then those after it."""
RATES = {"Theil-Sen": RATE} | {
    name: Metric(metric, "MB/s", Better.HIGHER, name)
    for name, metric in [
        ("Least squares", "rate-least-squares"),
        ("Robust fit (Huber)", "rate-robust-fit-huber"),
        ("Median", "rate-median"),
        ("20% trimmed mean", "rate-20-trimmed-mean"),
    ]
}
OUTLIERS, CACHED = Metric("outliers", "files"), Metric("cached", "files")
LATE_OVER_EARLY = Metric("late-over-early", "ratio", Better.HIGHER)
FALL_OFF_AT = Metric("fall-off-at", "s")
_CURVATURE = Metric("curvature", "ratio")
NO_WRITE_TIMES = "It needs to know when each file was written. Measure the drive with `road`."
_NO_SLOPE = (
    "On a capped volume a file spends what those before it saved, so no line is fitted. Its rate "
    "is data over time, for the later half of the data."
)


def why_no_slope(result: ExperimentResult) -> str | None:
    return _NO_SLOPE if result.drive_run.record.caps else None


def directions(result: ExperimentResult) -> list[str]:
    return [each for each in DIRECTIONS if len(result.table("files", direction=each))]


def has_write_times(result: ExperimentResult) -> bool:
    """Whether it is known when each write began. An imported table does not say."""
    return "write" in directions(result) and bool(files(result, "write")["started_s"].notna().all())


def _marked(result: ExperimentResult, rows: pd.DataFrame) -> pd.DataFrame:
    sizes, times = rows["size_bytes"], rows["seconds"]
    residuals = transfers.robust_residuals(sizes, times)
    cached = transfers.too_fast(sizes, times, ceiling_bytes_per_s(result.setup.facts))
    # A slow drive that changes pace can triple its speed with no help from a cache.
    cached &= rows["throughput_mb_s"].to_numpy() > _SLOWEST_CACHE_MB_S
    if result.drive_run.record.caps:
        # A file that fits in a capped volume's burst credits goes at the host's full speed.
        cached &= sizes / times > ceiling_bytes_per_s(result.setup.facts)
    threshold = result.drive_run.study.settings.analysis.outlier_threshold
    return rows.assign(robust_residual=residuals, outlier=abs(residuals) > threshold, cached=cached)


def _timed(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return rows["size_bytes"] / MB, rows["seconds"]


@cache
def _in_order(result: ExperimentResult, direction: str) -> pd.DataFrame:
    """The files in order, on one clock that runs only while they move in this direction."""
    rows = result.table("files", direction=direction)
    if rows["measurement"].nunique() > 1 and rows["started_s"].notna().all():
        rows = rows.assign(started_s=rows["seconds"].cumsum() - rows["seconds"])
    return rows[["direction", "file", "size_bytes", "started_s", "seconds", "throughput_mb_s"]]


@cache
def _fall(result: ExperimentResult, direction: str) -> transfers.FallOff:
    rows = _in_order(result, direction)
    return transfers.fall_off(*_timed(rows), rows["started_s"])


@cache
def stages(result: ExperimentResult, direction: str) -> list[pd.DataFrame]:
    """The files before a lasting fall and those after it, or else all. Each has its outliers."""
    rows, fell_s = _in_order(result, direction), _fall(result, direction).time_s
    rows = rows.assign(after_fall=fell_s is not None and rows["started_s"] >= fell_s)
    return [_marked(result, own) for _, own in rows.groupby("after_fall")]


def files(result: ExperimentResult, direction: str) -> pd.DataFrame:
    """Every file in the order measured, marked where it is an outlier or seems cached."""
    return pd.concat(stages(result, direction))


def _capped_rate(rows: pd.DataFrame) -> Estimate:
    """The rate over the second half of the data, by when any burst credits are spent."""
    done_bytes = rows["size_bytes"].cumsum()
    return transfers.overall_rate(*_timed(rows[done_bytes > done_bytes.max() / 2]))


def _rates(result: ExperimentResult, direction: str, flags: set[Flag]) -> Iterator[Finding]:
    *first, lasting = stages(result, direction)
    every, caps = files(result, direction), result.drive_run.record.caps
    totals = {"files": len(every), "moved_bytes": every["size_bytes"].sum()}
    totals["seconds"] = every["seconds"].sum()
    if caps:
        rate = _capped_rate(lasting)
        own = flags - {Flag.BURST, Flag.TWO_SPEEDS} | caps.flags(direction, rate.value)
        yield result.finding(direction, RATE, rate, own, **totals)
        return
    for name, estimate in transfers.rival_rates(*_timed(lasting)).items():
        yield result.finding(direction, RATES[name], estimate, flags, **totals)
    for rows in first:
        yield result.finding(direction, FIRST_RATE, transfers.rate(*_timed(rows)), flags, **totals)
    longest = max([*first, lasting], key=len)
    yield result.finding(direction, _CURVATURE, transfers.curvature(*_timed(longest)), flags)


def _had_less_cache(result: ExperimentResult) -> bool:
    """Whether speed fell much sooner than in `sustained`, which runs just before."""
    (first, *later), other = stages(result, "write"), result.drive_run.results.get("sustained")
    cache = sustained.findings(other).get(sustained.CACHE_SIZE) if other and later else None
    return bool(cache and first["size_bytes"].sum() < _SOONER_SHARE * cache.value * GB)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for direction in directions(result):
        rows, fall = files(result, direction), _fall(result, direction)
        flags = result.flags(direction=direction) | {Flag.WITHIN_RUN}
        if rows["cached"].any():
            flags.add(Flag.CACHE_SUSPECTED)
        if direction == "write" and _had_less_cache(result):
            flags.add(Flag.CACHE_USED_UP)
        steps = result.measurements(direction=direction).index
        yield from (rate.from_rows(steps) for rate in _rates(result, direction, flags))
        for mark, metric in (("outlier", OUTLIERS), ("cached", CACHED)):
            count = Estimate.exact(rows[mark].sum(), len(rows))
            yield result.finding(direction, metric, count, flags)
        if direction == "write" and has_write_times(result):
            yield result.finding(direction, LATE_OVER_EARLY, fall.ratio, flags)
        if fall.time_s is not None:
            fell = Estimate.exact(fall.time_s, len(rows))
            yield result.finding(direction, FALL_OFF_AT, fell, flags)


def _time_linear(result: ExperimentResult) -> Effect | str:
    if "write" not in directions(result):
        return "It needs the times of written files. Run `road`."
    if reason := why_no_slope(result):
        return reason
    too_small = None
    curvature = findings(result).of(_CURVATURE, condition="write")
    is_small = files(result, "write")["size_bytes"].max() < _TELLING_BYTES
    # An interval from zero means that the smaller files' times did not clearly grow with size.
    if result.setup.scaled_down and (is_small or curvature.estimate.low == 0):
        too_small = Reason("Files this small are ruled by fixed costs.", "Use `scale: thorough`.")
    return Effect.of(curvature, too_small=too_small)


def _speed_holds(result: ExperimentResult) -> Effect | str:
    if not has_write_times(result):
        return NO_WRITE_TIMES
    change, total = findings(result).of(LATE_OVER_EARLY), files(result, "write")["size_bytes"].sum()
    too_small = None
    if result.setup.scaled_down or not (
        change.estimate.high < SPEED_HELD or Target(result.setup.facts).is_past_any_cache(total)
    ):
        cause = f"{format_size(total)} is too little to show what a long write does."
        too_small = Reason(cause, larger_run(result))
    elif change.estimate.high < SPEED_HELD and Flag.BUSY_MACHINE in change.flags:
        too_small = Reason("Other programs may have caused the fall.", "Measure again when idle.")
    return Effect.of(change, too_small=too_small)


CLAIMS = [
    Claim("time-linear-in-size", "road-write-fit", _time_linear, 0.8, 1.25),
    speed_holds_over_time("road-speed-by-time", _speed_holds),
]
