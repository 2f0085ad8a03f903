"""A hybrid's speeds and times, and what its members' I/O counters show."""

from functools import cache

import numpy as np
import pandas as pd

from drivelab.analysis.passes import as_timed, mean_speed, speed_ratio
from drivelab.analysis.speed_curve import SpeedCurve
from drivelab.experiments.hybrid.hand_over import HandOver, hand_over
from drivelab.results.study import ExperimentResult
from drivelab.results.tables import MEMBER_COUNTERS
from drivelab.stats.intervals import (
    Estimate,
    difference,
    mean_of_runs,
    mean_of_series,
    ratio,
)
from drivelab.values.units import KIB, MB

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


def migrations(result: ExperimentResult) -> dict[str, pd.DataFrame]:
    """By direction, the rests in which data left one member and reached the other."""
    rests, found = result.measurements(kind="idle"), {}
    for direction, (transfers, moved, matching) in _MIGRATIONS.items():
        rows = rests[(rests[transfers] > 0) & (rests[moved] > 0)]
        rows = rows[rows[matching] >= rows[moved] / 2]
        if len(rows):
            found[direction] = pd.DataFrame(
                {"transfers": rows[transfers], "moved_bytes": rows[moved]}
            )
    return found


def migration_size(rests: pd.DataFrame) -> Estimate:
    """The mean size of a transfer between the members at rest, in KiB."""
    return mean_of_runs(rests["moved_bytes"] / rests["transfers"] / KIB).on_log_scale()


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


def _rounds(result: ExperimentResult, state: str, measurement: str) -> pd.Series:
    rows = result.measurements(state=state, measurement=measurement)
    return rows.sort_values("round")["throughput_mb_s"]


@cache
def random_speed(result: ExperimentResult, state: str, measurement: str) -> Estimate:
    rounds = _rounds(result, state, measurement)
    if len(rounds) != 1:
        return mean_speed(result.measurements(state=state, measurement=measurement))
    # The last interval may be worked out from the total.
    within = mean_of_series(logged(result, state, measurement).iloc[:-1])
    if not within.has_interval:
        return Estimate.exact(rounds.iloc[0])
    return Estimate.around(rounds.iloc[0], within.high - within.value, within.n).on_log_scale()


@cache
def hot_gain(result: ExperimentResult, state: str) -> Estimate:
    """The hot span's speed in the last pass over its speed in the first."""
    first, *_, last = passes(result)
    if len(_rounds(result, state, first)) > 1:
        return speed_ratio(
            *(result.measurements(state=state, measurement=name) for name in (last, first))
        )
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
    drive_runs = filter(None, map(result.drive_run.alone, MEMBERS))
    return [
        drive_run.results[result.name]
        for drive_run in drive_runs
        if result.name in drive_run.results
    ]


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
