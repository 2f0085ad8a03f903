"""Rates from the slope of time on size, with outliers counted and none dropped."""

import re
from collections.abc import Iterator
from functools import cache

import pandas as pd

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, Headline, exact
from drivelab.flags import Flag
from drivelab.stats import transfers
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Trial
from drivelab.tidy.doubts import ceiling_bytes_per_s
from drivelab.units import MB

_SLOWEST_CACHE_MB_S = 200

DIRECTIONS = ("read", "write", "unknown")
"""Only an imported table leaves it unknown."""
NO_WRITE_TIMES = "It needs to know when each file was written. Measure the drive with `road`."


def directions(trial: Trial) -> list[str]:
    return [each for each in DIRECTIONS if len(trial.table("files", direction=each))]


def has_write_times(trial: Trial) -> bool:
    """Whether it is known when each write began. An imported table does not say."""
    return "write" in directions(trial) and bool(files(trial, "write")["started_s"].notna().all())


@cache
def files(trial: Trial, direction: str) -> pd.DataFrame:
    """Every file in the order measured, marked where it is an outlier or seems cached."""
    rows = trial.table("files", direction=direction)
    rows = rows[["direction", "file", "size_bytes", "started_s", "seconds", "throughput_mb_s"]]
    sizes, times = rows["size_bytes"], rows["seconds"]
    residuals = transfers.robust_residuals(sizes, times)
    cached = transfers.too_fast(sizes, times, ceiling_bytes_per_s(trial.protocol.facts))
    # A slow drive that changes pace can triple its speed with no help from a cache.
    cached &= rows["throughput_mb_s"].to_numpy() > _SLOWEST_CACHE_MB_S
    threshold = trial.subject.study.settings.analysis.outlier_threshold
    return rows.assign(robust_residual=residuals, outlier=abs(residuals) > threshold, cached=cached)


def _sizes_mb_and_times(trial: Trial, direction: str) -> tuple[pd.Series, pd.Series]:
    rows = files(trial, direction)
    return rows["size_bytes"] / MB, rows["seconds"]


@cache
def rate(trial: Trial, direction: str) -> Estimate:
    """In MB/s."""
    return transfers.rate(*_sizes_mb_and_times(trial, direction))


@cache
def rival_rates(trial: Trial, direction: str) -> dict[str, Estimate]:
    return transfers.rival_rates(*_sizes_mb_and_times(trial, direction))


@cache
def fall_off(trial: Trial) -> transfers.FallOff:
    started_s = files(trial, "write")["started_s"]
    return transfers.fall_off(*_sizes_mb_and_times(trial, "write"), started_s)


def curvature(trial: Trial, direction: str) -> Estimate:
    return transfers.curvature(*_sizes_mb_and_times(trial, direction))


def findings(trial: Trial) -> Iterator[Finding]:
    for direction in directions(trial):
        rows = files(trial, direction)
        flags = trial.flags(direction=direction) | {Flag.WITHIN_RUN}
        if rows["cached"].any():
            flags.add(Flag.CACHE_SUSPECTED)
        for name, estimate in rival_rates(trial, direction).items():
            suffix = "" if name == "Theil-Sen" else "-" + "-".join(re.findall(r"\w+", name.lower()))
            yield Finding(direction, f"rate{suffix}", estimate, "MB/s", flags)
        for mark, metric in (("outlier", "outliers"), ("cached", "cached")):
            yield Finding(direction, metric, exact(rows[mark].sum(), len(rows)), "files", flags)
        yield Finding(direction, "curvature", curvature(trial, direction), "ratio", flags)
        if direction == "write" and has_write_times(trial):
            fall = fall_off(trial)
            yield Finding(direction, "late-over-early", fall.ratio, "ratio", flags)
            if fall.time_s is not None:
                yield Finding(direction, "fall-off-at", exact(fall.time_s, len(rows)), "s", flags)


_NO_WRITES = "It needs the times of written files. Run `road`."


def _time_linear(trial: Trial) -> Effect | str:
    if "write" not in directions(trial):
        return _NO_WRITES
    too_small = None
    if trial.protocol.scaled_down:
        too_small = "Files this small are ruled by fixed costs. Use `scale: review`."
    return Effect(curvature(trial, "write"), "Judged on writes.", too_small)


def _speed_holds(trial: Trial) -> Effect | str:
    if not has_write_times(trial):
        return NO_WRITE_TIMES
    note = "Only a short stretch of writing was tried." if trial.protocol.scaled_down else ""
    return Effect(fall_off(trial).ratio, note)


EFFECTS = {"time-linear-in-size": _time_linear, "speed-holds-over-time": _speed_holds}
HEADLINES = [Headline("File read", "read", "rate"), Headline("File write", "write", "rate")]
