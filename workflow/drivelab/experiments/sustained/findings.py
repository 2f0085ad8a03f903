"""The stages of the long write, why its speed fell, and what a rest brings back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import isnan
from typing import Literal

import numpy as np
import pandas as pd

from drivelab.analysis.findings import Finding, exact
from drivelab.experiments.sustained.plan import BLOCK_BYTES, DEPTH, FIRST
from drivelab.flags import Flag
from drivelab.stats import series
from drivelab.stats.intervals import mean_of_series
from drivelab.study.model import Trial
from drivelab.units import GB, MB

FEWEST_INTERVALS = 8
# Drives start to throttle at about 70 °C; the margin is for a sensor that is far from the heat.
COOL_BELOW_C = 60
_LASTING_SHARE = 0.8
_NEAR_PEAK_C = 3
_SENSOR_LAG_S = 1.0
_SHORTEST_SIDE_S = 1.0

type Cause = Literal["cache", "heat", "unknown", "too-brief"]


@dataclass(frozen=True)
class Fall:
    """A step down after which the write stayed, on average, at least a fifth slower."""

    time_s: float
    written_bytes: float
    before_mb_s: float
    after_mb_s: float
    """The mean of all that followed."""
    temperature_c: float
    cause: Cause


@cache
def log(trial: Trial, name: str = FIRST) -> pd.DataFrame:
    """Speed in each interval of one write, and the bytes written by its end."""
    rows = trial.table("progress", measurement=name)
    if len(rows):
        # fio collects the last requests all at once, which would look like a stall.
        rows = rows[rows["done_bytes"] <= rows["done_bytes"].max() - DEPTH * BLOCK_BYTES]
    if rows.empty:
        return pd.DataFrame(columns=["time_s", "throughput_mb_s", "written_bytes"], dtype=float)
    times_s, done_bytes = np.r_[0, rows["time_s"]], np.r_[0, rows["done_bytes"]]
    # No finer than the rows, or one reading would count as several.
    length_s = max(trial.protocol.parameters["log_interval"], float(np.median(np.diff(times_s))))
    ends_s = length_s * np.arange(1, int(times_s[-1] / length_s + 1e-6) + 1)
    written = np.interp(ends_s, times_s, done_bytes)
    speeds = np.diff(written, prepend=0) / length_s / MB
    return pd.DataFrame({"time_s": ends_s, "throughput_mb_s": speeds, "written_bytes": written})


@cache
def stages(trial: Trial) -> list[series.Stage]:
    rows = log(trial)
    if len(rows) < FEWEST_INTERVALS:
        return []
    found = []
    for stage in series.stages(rows["time_s"], rows["throughput_mb_s"]):
        # The interval at either end may lie partly in the next stage.
        inner = rows.loc[rows["time_s"].between(stage.start, stage.end, "right")].iloc[1:-1]
        enough = len(inner) >= FEWEST_INTERVALS
        level = mean_of_series(inner["throughput_mb_s"]) if enough else stage.level
        found.append(series.Stage(stage.start, stage.end, level))
    return found


def written_by(trial: Trial, time_s: float) -> float:
    rows = log(trial)
    return float(np.interp(time_s, [0, *rows["time_s"]], [0, *rows["written_bytes"]]))


def began_s(trial: Trial, name: str) -> float:
    """When a write began, on the samples' clock. Counted back from its end: fio starts slowly."""
    step = trial.measurements(measurement=name).iloc[0]
    samples = trial.table("samples", measurement=name)
    ended_s = samples["time_s"].max() if len(samples) else 0
    return float(max(step["started_s"], ended_s - step["seconds"]))


@cache
def temperatures(trial: Trial) -> pd.DataFrame:
    """Through all the writes and rests, timed from the start of the first write."""
    rows = trial.table("samples").reindex(columns=["time_s", "temperature_c"]).astype(float)
    return rows.assign(time_s=rows["time_s"] - began_s(trial, FIRST)).dropna()


def _hottest_c(trial: Trial, start_s: float, end_s: float) -> float:
    rows = temperatures(trial)
    return float(rows.loc[rows["time_s"].between(start_s, end_s), "temperature_c"].max())


def peak_c(trial: Trial) -> float:
    """During the first write; NaN if there are no readings."""
    return _hottest_c(trial, 0, trial.measurements(measurement=FIRST)["seconds"].max())


def counted_throttling(trial: Trial) -> bool:
    return Flag.THROTTLED in trial.flags(measurement=FIRST)


def _cause(trial: Trial, temperature_c: float, *, last: bool) -> Cause:
    """Heat alone proves nothing, since a cache may well fill just as the drive gets hot."""
    counted, peak = counted_throttling(trial), peak_c(trial)
    at_peak = temperature_c >= peak - _NEAR_PEAK_C
    if counted and at_peak and (last or temperature_c >= COOL_BELOW_C):
        return "heat"
    # A drive that counted throttling must have had a hotter moment to count it in.
    if temperature_c < COOL_BELOW_C and (not counted or peak >= COOL_BELOW_C):
        return "cache"
    return "unknown"


@cache
def falls(trial: Trial) -> list[Fall]:
    rows, lasting = log(trial), []
    for stage, following in pairwise(stages(trial)):
        after = float(rows.loc[rows["time_s"] > stage.end, "throughput_mb_s"].mean())
        # Against all that came before too, or the end of a passing surge would count.
        before = float(rows.loc[rows["time_s"] <= stage.end, "throughput_mb_s"].mean())
        if max(after, following.level.value) <= _LASTING_SHARE * min(stage.level.value, before):
            lasting.append((stage, after))
    found = []
    for stage, after in lasting:
        heat_c = _hottest_c(trial, stage.end - _SENSOR_LAG_S, stage.end + _SENSOR_LAG_S)
        cause = _cause(trial, heat_c, last=stage is lasting[-1][0])
        if min(stage.end, rows["time_s"].max() - stage.end) < _SHORTEST_SIDE_S:
            cause = "too-brief"
        written = written_by(trial, stage.end)
        found.append(Fall(stage.end, written, stage.level.value, after, heat_c, cause))
    return found


def probes(trial: Trial) -> dict[str, float]:
    """The rest, in seconds, before each later write."""
    rows = trial.measurements().reindex(columns=["measurement", "rest_s"]).dropna()
    return dict(zip(rows["measurement"], rows["rest_s"], strict=True))


@cache
def recovery(trial: Trial) -> pd.DataFrame:
    """For each rest, what was then written fast. `at_least` where the write ended still fast."""
    found = []
    for name, rest_s in probes(trial).items() if falls(trial) else ():
        fall, rows = falls(trial)[0], log(trial, name)
        if len(rows) < 2:
            continue
        # The lead over a write at the halfway speed is greatest where the fast stretch ends.
        lead = np.cumsum([0, *(rows["throughput_mb_s"] - (fall.before_mb_s + fall.after_mb_s) / 2)])
        fast = int(lead.argmax())
        fast_bytes = [0, *rows["written_bytes"]][fast]
        found.append(
            {"rest_s": rest_s, "fast_bytes": fast_bytes, "at_least": fast == len(rows)}
            | {"share": fast_bytes / fall.written_bytes}
        )
    return pd.DataFrame(found, columns=["rest_s", "fast_bytes", "at_least", "share"])


def findings(trial: Trial) -> Iterator[Finding]:
    flags = trial.flags(measurement=FIRST)
    mean = trial.measurements(measurement=FIRST)["throughput_mb_s"].mean()
    yield Finding("whole write", "throughput", exact(mean), "MB/s", flags)
    yield Finding("whole write", "peak-temperature", exact(peak_c(trial)), "°C", flags)
    for number, stage in enumerate(stages(trial), 1):
        size_gb = (written_by(trial, stage.end) - written_by(trial, stage.start)) / GB
        within = flags | {Flag.WITHIN_RUN}
        yield Finding(f"stage {number}", "throughput", stage.level, "MB/s", within)
        yield Finding(f"stage {number}", "written", exact(size_gb), "GB", flags)
    for number, fall in enumerate(falls(trial), 1):
        condition = f"fall {number}"
        yield Finding(condition, "time", exact(fall.time_s), "s", flags)
        if not isnan(fall.temperature_c):
            metric = "throttling-temperature" if fall.cause == "heat" else "temperature"
            yield Finding(condition, metric, exact(fall.temperature_c), "°C", flags)
        if number == 1 and fall.cause == "cache":
            yield Finding("whole write", "cache-size", exact(fall.written_bytes / GB), "GB", flags)
    for row in recovery(trial).to_dict("records"):
        metric = "recovered-at-least" if row["at_least"] else "recovered"
        own = flags | trial.flags(rest_s=row["rest_s"])
        yield Finding(
            f"rest of {row['rest_s']:g} s", metric, exact(row["fast_bytes"] / GB), "GB", own
        )
