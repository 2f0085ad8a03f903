"""The stages of the long write, why its speed fell, and what a rest brings back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from drivelab.analysis.claims import Effect, Reason, larger_run, speed_holds_over_time
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import PEAK_TEMPERATURE, TEMPERATURE, THROUGHPUT
from drivelab.analysis.phrases import decimal_size
from drivelab.analysis.speed_curve import FEWEST_INTERVALS, Drop, SpeedCurve
from drivelab.experiments.sustained.plan import FIRST
from drivelab.plans.plan import Target
from drivelab.results.findings import Better, Finding, Metric, Tag
from drivelab.results.job_rows import SHORTEST_TIMED_S
from drivelab.results.study import ExperimentResult
from drivelab.stats import series
from drivelab.stats.intervals import Estimate, ratio
from drivelab.values.flags import Flag
from drivelab.values.units import GB, MB

type Cause = Literal["cache", "heat", "unknown", "too-brief"]

_SHORTEST_SIDE_S = 1.0
_SENSOR_LAG_S = 1.0
# No drive throttles at a cold reading, however far its sensor is from the heat.
_COLD_C, _WARM_C, _HOT_C = 45, 55, 60
_NEAR_C, _CLEARLY_C, _PAST_HYSTERESIS_C = 3, 5, 12

type Temperatures = pd.Series
"""Degrees Celsius, by seconds from the start of a write."""


def _hottest_near(heat: Temperatures, time_s: float) -> float:
    return float(heat[abs(heat.index - time_s) <= _SENSOR_LAG_S].max())


def _ignores_heat(result: ExperimentResult, name: str, drop: Drop, fell_c: float) -> bool | None:
    """Whether a write after a rest was slow while cooler, or fast while hotter; None if unclear."""
    probe, heat = curve_of(result, name), temperatures(result, name)
    fast_mb = probe.taken_fast(drop.before_mb_s, drop.after_mb_s)
    fast_s = probe.time_of(fast_mb)
    if heat[(heat.index > 0) & (heat.index < fast_s)].max() >= fell_c + _CLEARLY_C:
        return True
    if fast_mb > 0.9 * probe.size_mb:
        return None
    cooler_c = fell_c - _hottest_near(heat, fast_s)
    if fast_mb < 0.01 * drop.at_mb:
        # Slow from its start, it may still be throttled from before the rest.
        return True if cooler_c >= _PAST_HYSTERESIS_C else None
    return abs(cooler_c) >= _CLEARLY_C


def _cause_of(result: ExperimentResult, drop: Drop) -> Cause:
    """Why speed dropped."""
    curve, heat, counted = curve_of(result), temperatures(result), counted_throttling(result)
    if min(drop.time_s, curve.seconds - drop.time_s) < _SHORTEST_SIDE_S:
        return "too-brief"
    fell_c = _hottest_near(heat, drop.time_s)
    if pd.isna(fell_c):
        return "unknown"
    later = heat[(heat.index > drop.time_s) & (heat.index < curve.seconds)]
    ignored = [_ignores_heat(result, name, drop, fell_c) for name in probes(result)]
    # Throttling holds the temperature down, and ends once the drive has cooled.
    warmed_on = later.max() >= fell_c + _NEAR_C
    if curve.cycles and curve.cycles.from_s < drop.time_s + curve.cycles.period_s:
        return "unknown" if warmed_on else "heat"
    if any(ignored) or later.min() <= fell_c - _PAST_HYSTERESIS_C:
        return "cache"
    # If the drive reported throttling, a later and hotter moment must account for that.
    counted_later = not counted or later.max() >= _HOT_C
    unchecked = later.max() >= fell_c + 2 * _CLEARLY_C or (warmed_on and False not in ignored)
    is_cool = fell_c < _COLD_C or (fell_c < _WARM_C and unchecked)
    if is_cool and counted_later:
        return "cache"
    return "heat" if counted and False in ignored and not warmed_on else "unknown"


WHOLE_WRITE = "whole write"
WRITTEN = Metric("written", "GB")
TIME_FOR_100_GB = Metric("time-for-100-gb", "s", Better.LOWER, "Time for 100 GB")
CACHE_SIZE = Metric("cache-size", "GB", Better.HIGHER)
SPEED_AFTER_CACHE = Metric("speed-after-cache", "MB/s", Better.HIGHER)
SPEED_BEFORE = Metric("speed-before", "MB/s", Better.HIGHER)
SPEED_AFTER = Metric("speed-after", "MB/s", Better.HIGHER)
HIGH_SPEED = Metric("high-speed", "MB/s", Better.HIGHER)
LOW_SPEED = Metric("low-speed", "MB/s", Better.HIGHER)
THROTTLING_TEMPERATURE = Metric("throttling-temperature", "°C")
_PERIOD = Metric("period", "s")
RECOVERED = Metric("recovered", "GB", Better.HIGHER, "Written fast")
RECOVERED_AT_LEAST = Metric("recovered-at-least", "GB", words="Written fast")
_CAUSES = {"cache": "Not heat", "heat": "Heat"}
_MB_A_GB = GB / MB
_UNEVEN, _MEAN_OFF_MEDIAN = 1.5, 0.04
_LONGEST_STALL, _SAME_SPEED = 8, 0.9


@dataclass(frozen=True)
class Slowdown:
    drop: Drop
    temperature_c: float
    cause: Cause


@cache
def curve_of(result: ExperimentResult, name: str = FIRST) -> SpeedCurve:
    return SpeedCurve.of(result.table("progress", measurement=name))


@cache
def stages(result: ExperimentResult) -> list[series.Stage]:
    """The stretches between steps in speed, up to where speed begins to swing."""
    write = curve_of(result)
    is_timed = write.size_mb > 0 and write.seconds >= SHORTEST_TIMED_S
    if not is_timed or len(write.intervals[0]) < FEWEST_INTERVALS:
        return []
    end_s = write.cycles.from_s if write.cycles else write.seconds
    interval_s, drops_s = write.intervals[0][0], [drop.time_s for drop in write.drops]
    steps_s = [
        next((at for at in drops_s if abs(at - step.time_s) <= 2 * interval_s), step.time_s)
        for step in write.shape.steps
    ]
    bounds = [0, *(at for at in steps_s if at < end_s - 2 * interval_s), end_s]
    # A stall beside a step is no stage, and counts in the one that follows.
    stalls_s = [
        b
        for before, a, b, after in zip(bounds, bounds[1:], bounds[2:], bounds[3:], strict=False)
        if before < a < b < min(after, a + _LONGEST_STALL * interval_s)
        and write.speed(a, b) < min(write.speed(before, a), write.speed(b, after))
    ]
    bounds = [at for at in bounds if at not in stalls_s]
    # Nor does a stall by itself part two stages of one speed.
    for at in bounds[1:-1]:
        place = bounds.index(at)
        speeds = write.speed(bounds[place - 1], at), write.speed(at, bounds[place + 1])
        if min(speeds) > _SAME_SPEED * max(speeds):
            bounds.remove(at)
    return [series.Stage(a, b, write.level(a, b)) for a, b in pairwise(bounds) if a < b]


def is_uneven(result: ExperimentResult, stage: series.Stage) -> bool:
    """Whether a stage mixes two speeds, so that its mean is neither. Stalls are ignored."""
    speeds = curve_of(result).between(stage.start, stage.end)[1:-1]
    moving = speeds[speeds > 0]
    if len(moving) < 3:
        return False
    low, middle, high = np.quantile(moving, [0.1, 0.5, 0.9])
    is_skewed = (
        len(moving) == len(speeds) and abs(stage.level.value / middle - 1) > _MEAN_OFF_MEDIAN
    )
    return bool(high > _UNEVEN * low or is_skewed)


def _cut_short(write: SpeedCurve, start_s: float) -> set[Flag]:
    """The flag for a level that began just before the write ended."""
    is_brief = len(write.between(start_s, write.seconds)) < FEWEST_INTERVALS
    return {Flag.NOT_STEADY} if is_brief else set()


def began_s(result: ExperimentResult, name: str) -> float:
    """When a write began, on the samples' clock. Counted back from its end: fio starts slowly."""
    step = result.measurements(measurement=name).iloc[0]
    samples = result.table("samples", measurement=name)
    ended_s = samples["time_s"].max() if len(samples) else 0
    return float(max(step["started_s"], ended_s - step["seconds"]))


@cache
def temperatures(result: ExperimentResult, name: str = FIRST) -> Temperatures:
    """Temperatures through all writes and rests, timed from the start of this write."""
    rows = result.table("samples")[["time_s", "temperature_c"]].astype(float).dropna()
    return rows["temperature_c"].set_axis(rows["time_s"] - began_s(result, name))


def counted_throttling(result: ExperimentResult) -> bool:
    return Flag.THROTTLED in result.flags(measurement=FIRST)


def probes(result: ExperimentResult) -> dict[str, float]:
    """The rest, in seconds, before each later write that was logged."""
    rows = result.measurements()[["measurement", "rest_s"]].dropna()
    return {
        name: rest_s for name, rest_s in rows.to_numpy() if len(curve_of(result, name).time_s) > 2
    }


@cache
def falls(result: ExperimentResult) -> list[Slowdown]:
    """The lasting drops, with their causes. Regular swings count as one drop, at their start."""
    if not stages(result):
        return []
    write, heat = curve_of(result), temperatures(result)
    drops = write.drops
    if swings := write.cycles:
        drops = [drop for drop in drops if drop.time_s < swings.from_s - swings.period_s / 2]
        drops.append(Drop(swings.from_s, write.done_by(swings.from_s), swings.high, swings.low))
    return [
        Slowdown(drop, _hottest_near(heat, drop.time_s), _cause_of(result, drop)) for drop in drops
    ]


def _of_whole_write(result: ExperimentResult, flags: set[Flag]) -> Iterator[Finding]:
    write, heat = curve_of(result), temperatures(result)
    whole = result.measurements(measurement=FIRST).iloc[0]
    peak_c = heat[(heat.index >= 0) & (heat.index <= whole["seconds"])].max()
    speed = result.finding(WHOLE_WRITE, THROUGHPUT, whole["throughput_mb_s"], flags)
    yield speed.from_rows(result.measurements(measurement=FIRST).index)
    yield result.finding(WHOLE_WRITE, WRITTEN, whole["moved_bytes"] / GB, flags)
    yield result.finding(WHOLE_WRITE, PEAK_TEMPERATURE, peak_c, flags)
    if write.size_mb >= 100 * _MB_A_GB:
        yield result.finding(WHOLE_WRITE, TIME_FOR_100_GB, write.time_of(100 * _MB_A_GB), flags)
    if (first := falls(result)[:1]) and first[0].cause == "cache":
        drop = first[0].drop
        yield result.finding(WHOLE_WRITE, CACHE_SIZE, drop.at_mb / _MB_A_GB, flags)
        after = write.level(drop.time_s, write.seconds)
        within = flags | {Flag.WITHIN_RUN} | _cut_short(write, drop.time_s)
        yield result.finding(WHOLE_WRITE, SPEED_AFTER_CACHE, after, within)


def _of_stages(result: ExperimentResult, flags: set[Flag]) -> Iterator[Finding]:
    write = curve_of(result)
    ends = {fall.drop.time_s: _CAUSES.get(fall.cause, "Unknown") for fall in falls(result)}
    ends |= {fall.drop.time_s: "Full cache" for fall in falls(result)[:1] if fall.cause == "cache"}
    for number, stage in enumerate(stages(result), 1):
        within = flags | {Flag.WITHIN_RUN} | _cut_short(write, stage.start)
        if is_uneven(result, stage):
            within.add(Flag.NOT_STEADY)
        name, size_gb = f"stage {number}", write.moved_mb(stage.start, stage.end) / _MB_A_GB
        tags: dict[str, Tag] = {"stage": number, "end_s": stage.end}
        tags["cause_of_fall"] = ends.get(stage.end, "")
        yield result.finding(name, THROUGHPUT, stage.level, within, **tags)
        yield result.finding(name, WRITTEN, size_gb, flags, **tags)
    if stages(result) and (swings := write.cycles):
        figures = {HIGH_SPEED: swings.high, LOW_SPEED: swings.low, _PERIOD: swings.period_s}
        for metric, value in figures.items():
            yield result.finding("cycles", metric, Estimate.exact(value, swings.count), flags)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    flags = result.flags(measurement=FIRST)
    if any(fall.cause == "heat" for fall in falls(result)):
        flags.add(Flag.THROTTLED)
    yield from _of_whole_write(result, flags)
    # Each stage has one speed.
    yield from _of_stages(result, flags - {Flag.TWO_SPEEDS})
    for number, fall in enumerate(falls(result), 1):
        for metric, value in [
            (Metric("time", "s"), fall.drop.time_s),
            (WRITTEN, fall.drop.at_mb / _MB_A_GB),
            (SPEED_BEFORE, fall.drop.before_mb_s),
            (SPEED_AFTER, fall.drop.after_mb_s),
            (THROTTLING_TEMPERATURE if fall.cause == "heat" else TEMPERATURE, fall.temperature_c),
        ]:
            yield result.finding(f"fall {number}", metric, value, flags)
    for name, rest_s in probes(result).items() if falls(result) else ():
        drop, probe = falls(result)[0].drop, curve_of(result, name)
        fast_mb = probe.taken_fast(drop.before_mb_s, drop.after_mb_s)
        metric = RECOVERED_AT_LEAST if fast_mb > 0.95 * probe.size_mb else RECOVERED
        own, tags = flags | result.flags(rest_s=rest_s), {"share": fast_mb / drop.at_mb}
        condition = f"rest of {rest_s:g} s"
        yield result.finding(condition, metric, fast_mb * MB / GB, own, rest_s=rest_s, **tags)


def _speed_holds(result: ExperimentResult) -> Effect | str:
    too_small = f"The write was too small to show a lasting drop. {larger_run(result)}"
    if not stages(result):
        return too_small
    write = curve_of(result)
    size, end_s = decimal_size(write.size_mb * MB), write.seconds
    levels = findings(result).where(THROUGHPUT).having("stage")
    if found := falls(result):
        drop = found[0].drop
        if result.setup.scaled_down and found[0].cause not in ("cache", "heat"):
            return too_small
        early, late = write.level(0, drop.time_s), write.level(drop.time_s, end_s)
        if early.has_interval:
            change = ratio(late, early)
        else:
            change = late.scaled(1 / write.speed(0, drop.time_s))
        return Effect(change, levels, f"Speed fell after {decimal_size(drop.at_mb * MB)}.")
    change = ratio(write.level(end_s / 2, end_s), write.level(0, end_s / 10))
    if Target(result.setup.facts).is_past_any_cache(write.size_mb * MB):
        return Effect(change, levels, f"Judged on a write of {size}.")
    if result.setup.scaled_down:
        return too_small
    cause = f"Speed did not fall in {size}, but a cache may be larger still."
    return Effect(change, levels, too_small=Reason(cause, larger_run(result)))


EVIDENCE = [speed_holds_over_time("sustained-write", _speed_holds)]
