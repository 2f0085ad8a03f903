"""A hybrid's speeds and times, where its slow tier takes over, and its members' I/O counters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import inf

import numpy as np
import pandas as pd

from drivelab.analysis.passes import as_timed, mean_speed, speed_ratio
from drivelab.analysis.speed_curve import SpeedCurve
from drivelab.results.study import ExperimentResult
from drivelab.results.tables import MEMBER_COUNTERS
from drivelab.stats.intervals import (
    Estimate,
    difference,
    mean_of_runs,
    mean_of_series,
    mean_of_speeds,
    paired_ratio,
    ratio,
)
from drivelab.values.units import KIB, MB

FEWEST_READINGS = 16
_INTERVALS_A_WINDOW = 50
_SAME_PLACE = 0.25
# In a shorter run, a hiccup of the machine would look like a lasting drop.
_SHORTEST_LONE_RUN_S = 1


@dataclass(frozen=True)
class HandOver:
    at_mb: Estimate
    fast_mb_s: Estimate
    slow_mb_s: Estimate
    drop: Estimate
    """The fast speed over the slow one."""


def _compared(
    runs: Sequence[SpeedCurve], bounds: Sequence[Sequence[float]]
) -> tuple[Estimate, Estimate, Estimate]:
    """Speeds before and after, and their ratio. `bounds` is each run's start, split and end."""
    sides = [list(pairwise(map(run.time_of, own))) for run, own in zip(runs, bounds, strict=True)]
    if len(runs) == 1:
        before, after = (runs[0].level(*side) for side in sides[0])
        # A brief burst has too few intervals to show its scatter, and is taken to have the rest's.
        shown = before if before.has_interval else after.scaled(before.value / after.value)
        return before, after, ratio(shown, after)
    earlier, later = np.transpose(
        [[run.speed(*side) for side in own] for run, own in zip(runs, sides, strict=True)]
    )
    return mean_of_speeds(earlier), mean_of_speeds(later), paired_ratio(earlier, later)


def _bounds(run: SpeedCurve) -> tuple[float, float, float]:
    # A hard disk slows towards its centre, so the slow speed is that just after the drop.
    first, *others = [drop.at_mb for drop in run.drops]
    return 0, first, min(run.size_mb, first + max(2 * first, run.size_mb / 10), *others)


def hand_over(runs: Sequence[SpeedCurve]) -> HandOver | None:
    """The drop to a slow tier, if every run drops at about the same place and stays down."""
    places = [run.drops[0].at_mb for run in runs if run.drops and not swings_first(run)]
    if not runs or len(places) < len(runs) or np.ptp(places) > _SAME_PLACE * np.mean(places):
        return None
    if len(runs) == 1 and runs[0].seconds < _SHORTEST_LONE_RUN_S:
        return None
    return HandOver(mean_of_runs(places).on_log_scale(), *_compared(runs, list(map(_bounds, runs))))


def swings_first(run: SpeedCurve) -> bool:
    """Whether speed comes and goes from its first fall on, as it does with heat."""
    first_drop_s = run.drops[0].time_s if run.drops else inf
    return bool(run.cycles and run.cycles.from_s < first_drop_s + run.cycles.period_s)


def covering_no_change(change: Estimate) -> Estimate:
    """The ratio with its interval widened to include 1, for a change that may be chance."""
    return Estimate(change.value, min(change.low, 1), change.high, change.n)


def steepest_fall(runs: Sequence[SpeedCurve]) -> Estimate:
    """For runs without a hand-over: the most that speed falls from one part to the next.

    Picking the worst of several falls exaggerates it, so the interval is widened to include 1.
    """
    # Short parts keep a hard disk's slow decline from adding up to a fall.
    parts = np.clip(len(runs[0].intervals[0]) // _INTERVALS_A_WINDOW, 8, 32)
    # The last reading may be worked out from the total.
    end_mb = min(run.done_mb[run.done_mb < run.size_mb][-1] or run.size_mb for run in runs)
    edges = np.linspace(0, end_mb, parts + 1).tolist()
    times = np.diff([list(map(run.time_of, edges)) for run in runs])
    first = int(np.argmax(np.diff(np.log(np.maximum(times, 1e-9)).mean(axis=0))))
    return covering_no_change(_compared(runs, [edges[first : first + 3]] * len(runs))[-1])


MEMBERS = ("fast", "slow")
# The slow member's transfers, its bytes, and the bytes that must match them on the fast one.
_MIGRATIONS = {
    "promotion": ("drive_slow_reads", "drive_slow_read_bytes", "drive_fast_written_bytes"),
    "demotion": ("drive_slow_writes", "drive_slow_written_bytes", "drive_fast_read_bytes"),
}


def has_counters(result: ExperimentResult) -> bool:
    counted = result.measurements()[[f"drive_{name}" for name in MEMBER_COUNTERS]]
    return bool(counted.notna().any().all())


def activity(result: ExperimentResult, condition: str) -> pd.DataFrame:
    """Each member's reads and writes together, between readings at least 0.1 s apart."""
    samples = result.table("samples", condition=condition)
    samples = samples.dropna(subset=[f"{member}_read_bytes" for member in MEMBERS])
    every_s = max(0.2, samples["time_s"].max() / 600)
    samples = samples.groupby(samples["time_s"] // every_s).tail(1)
    samples = samples[~(samples["time_s"].diff() < 0.1)]
    speeds = {
        f"{member}_mb_s": (samples[f"{member}_read_bytes"] + samples[f"{member}_written_bytes"])
        .diff()
        .div(samples["time_s"].diff() * MB)
        for member in MEMBERS
    }
    return samples[["condition", "measurement", "time_s"]].assign(**speeds).dropna()


def access_ratio(result: ExperimentResult, state: str) -> Estimate:
    """Requests to the slow member for each to the fast one, in whole-span random writes."""
    rows = result.measurements(measurement="full-span", state=state)
    fast, slow = (rows[f"drive_{each}_reads"] + rows[f"drive_{each}_writes"] for each in MEMBERS)
    return mean_of_runs(slow / fast.replace(0, np.nan)).on_log_scale()


def fast_share(result: ExperimentResult, counter: str, **equal: object) -> float:
    """The fast member's part of `read_bytes` or `written_bytes`; NaN where unknown."""
    fast, slow = (result.measurements(**equal)[f"drive_{each}_{counter}"].sum() for each in MEMBERS)
    return float(fast / (fast + slow)) if fast + slow else np.nan


def migration_sizes(result: ExperimentResult) -> dict[str, Estimate]:
    """The mean transfer in KiB, for each direction in which data moved between members at rest."""
    rests, found = result.measurements(kind="idle"), {}
    for direction, (transfers, moved, matching) in _MIGRATIONS.items():
        rows = rests[(rests[transfers] > 0) & (rests[moved] > 0)]
        rows = rows[rows[matching] >= rows[moved] / 2]
        if len(rows):
            found[direction] = mean_of_runs(rows[moved] / rows[transfers] / KIB).on_log_scale()
    return found


TASKS = ("export", "launch")


@cache
def transfers(result: ExperimentResult, measurement: str) -> list[SpeedCurve]:
    """A measurement's speed curve in each round."""
    rows = result.table("progress", measurement=measurement)
    runs = [SpeedCurve.of(run) for _, run in rows.groupby("condition")]
    return [run for run in runs if run.size_mb > 0]


@cache
def hand_over_in(result: ExperimentResult, measurement: str) -> HandOver | None:
    return hand_over(transfers(result, measurement))


def write_buffer_mb(result: ExperimentResult) -> dict[str, float]:
    """The write buffer's size with and without a rest; empty if the rested write never slowed."""
    found = hand_over_in(result, "buffer-rested")
    if not found:
        return {}
    speeds = found.fast_mb_s.value, found.slow_mb_s.value
    sizes = {"rested": found.at_mb.value}
    if unrested := transfers(result, "buffer-unrested"):
        sizes["unrested"] = unrested[0].taken_fast(*speeds)
    return sizes


def states(result: ExperimentResult) -> list[str]:
    """The states of fullness in which random writes ran, the emptier first."""
    rows = result.measurements(measurement="full-span")
    return list(rows.sort_values("condition")["state"].unique())


def passes(result: ExperimentResult) -> list[str]:
    numbers = result.measurements()["hot_pass"].dropna().unique()
    return [f"hot-{number:.0f}" for number in sorted(numbers)]


def logged(result: ExperimentResult, state: str, measurement: str) -> pd.Series:
    """The speed in each whole interval of every round."""
    return result.table("series", state=state, measurement=measurement)["throughput_mb_s"]


@cache
def random_speed(result: ExperimentResult, state: str, measurement: str) -> Estimate:
    rows = result.measurements(state=state, measurement=measurement)
    if len(rows) != 1:
        return mean_speed(rows)
    # The last interval may be worked out from the total.
    within = mean_of_series(logged(result, state, measurement).iloc[:-1])
    speed = rows["throughput_mb_s"].iloc[0]
    if not within.has_interval:
        return Estimate.exact(speed)
    return Estimate.around(speed, within.high - within.value, within.n).on_log_scale()


@cache
def hot_gain(result: ExperimentResult, state: str) -> Estimate:
    """The hot span's speed in the last pass over its speed in the first."""
    first, *_, last = passes(result)
    earlier, later = (result.measurements(state=state, measurement=name) for name in (first, last))
    if len(earlier) > 1:
        return speed_ratio(later, earlier)
    return ratio(random_speed(result, state, last), random_speed(result, state, first))


@cache
def task_time(result: ExperimentResult, task: str) -> Estimate:
    """A task's mean time, in seconds."""
    rows = result.measurements(task=task)
    return as_timed(mean_of_runs(rows["seconds"]).on_log_scale(), rows)


@cache
def buffer_photo(result: ExperimentResult) -> Estimate:
    """The number of the first photo that went at the slow speed."""
    files = result.table("files", task="export")
    runs = [
        SpeedCurve.of(
            run.assign(done_bytes=run["size_bytes"].cumsum(), time_s=run["seconds"].cumsum())
        )
        for _, run in files.groupby("measurement")
    ]
    found = hand_over(runs)
    if not found:
        return Estimate.unknown()
    before = found.at_mb.scaled(MB / files["size_bytes"].iloc[0])
    return Estimate(before.value + 1, before.low + 1, before.high + 1, before.n)


def _work(result: ExperimentResult, task: str) -> set[tuple[float, ...]]:
    """What must be equal for two drives' times to be compared."""
    rows = result.measurements(task=task)[["moved_bytes", "span_bytes"]].fillna(0)
    return set(rows.itertuples(index=False, name=None))


def members_alone(result: ExperimentResult) -> list[ExperimentResult]:
    """The results of the drives that stand for the fast member and the slow one."""
    runs = filter(None, map(result.drive_run.alone, MEMBERS))
    return [run.results[result.name] for run in runs if result.name in run.results]


@cache
def position(result: ExperimentResult, task: str) -> Estimate | str:
    """The hybrid's time, from the fast member's (0) to the slow one's (1), or why it is unknown.

    Both differences share the fast member's error. Taking them as independent errs on the wide
    side for any hybrid that lies between its members.
    """
    alone = members_alone(result)
    if len(alone) < len(MEMBERS):
        return (
            "No members were measured alone. For a hybrid, run `hybrid` on a drive like each "
            "member too, and name the two in `members_alone`."
        )
    if result.measurements(task=task).empty:
        return f"The {task} was left out. Add `{task}` to `parts`."
    for member in alone:
        if _work(member, task) != _work(result, task):
            return (
                f"{member.drive_run.title} did not run the same {task}. Give it the hybrid's "
                "parameters, with sizes that fit the smallest of the three drives."
            )
    own, fast, slow = (task_time(each, task) for each in (result, *alone))
    gap = difference(slow, fast)
    if gap.value <= 0 or gap.low <= 0:
        return f"The fast member was not clearly the faster in the {task}. Check `members_alone`."
    return ratio(difference(own, fast), gap)
