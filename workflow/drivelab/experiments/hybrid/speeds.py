"""Speeds and times. Rounds and repeats give the intervals; a lone round gives a within-run one."""

from functools import cache

import pandas as pd

from drivelab.analysis.findings import exact
from drivelab.experiments.hybrid.hand_over import HandOver, Transfer, hand_over
from drivelab.experiments.hybrid.members import MEMBERS
from drivelab.stats.intervals import (
    Estimate,
    difference,
    mean_of_runs,
    mean_of_series,
    paired_ratio,
    ratio,
)
from drivelab.study.model import Trial
from drivelab.units import MB

TASKS = ("export", "launch")


@cache
def transfers(trial: Trial, measurement: str) -> list[Transfer]:
    """One for each round."""
    rows = trial.table("progress", measurement=measurement)
    runs = [Transfer.of(run) for _, run in rows.groupby("condition")] if len(rows) else []
    return [run for run in runs if run.size_mb > 0]


@cache
def hand_over_in(trial: Trial, measurement: str) -> HandOver | None:
    return hand_over(transfers(trial, measurement))


def write_buffer_mb(trial: Trial) -> dict[str, float]:
    """Rested and unrested; empty where the rested write kept one speed."""
    found = hand_over_in(trial, "buffer-rested")
    if not found:
        return {}
    speeds = found.fast_mb_s.value, found.slow_mb_s.value
    sizes = {"rested": found.at_mb.value}
    if unrested := transfers(trial, "buffer-unrested"):
        sizes["unrested"] = unrested[0].taken_fast(*speeds)
    return sizes


def states(trial: Trial) -> list[str]:
    """How full the volume was for random writes, the emptier first."""
    rows = trial.measurements(measurement="full-span")
    return list(rows.sort_values("condition")["state"].unique()) if len(rows) else []


def passes(trial: Trial) -> list[str]:
    numbers = trial.measurements().get("hot_pass", pd.Series()).dropna().unique()
    return [f"hot-{number:.0f}" for number in sorted(numbers)]


def logged(trial: Trial, state: str, measurement: str) -> pd.Series:
    """The speed in each whole interval of every round."""
    rows = trial.table("series", state=state, measurement=measurement)
    return rows.get("throughput_mb_s", pd.Series(dtype=float))


def _rounds(trial: Trial, state: str, measurement: str) -> pd.Series:
    rows = trial.measurements(state=state, measurement=measurement)
    return rows.sort_values("round")["throughput_mb_s"]


@cache
def random_speed(trial: Trial, state: str, measurement: str) -> Estimate:
    rounds = _rounds(trial, state, measurement)
    if len(rounds) != 1:
        return mean_of_runs(rounds)
    within = mean_of_series(logged(trial, state, measurement))
    if not within.has_interval:
        return exact(rounds.iloc[0])
    return Estimate.around(rounds.iloc[0], within.high - within.value, within.n)


def hot_gain(trial: Trial, state: str) -> Estimate:
    """The last pass over the first."""
    first, *_, last = passes(trial)
    if len(firsts := _rounds(trial, state, first)) > 1:
        return paired_ratio(_rounds(trial, state, last), firsts)
    return ratio(random_speed(trial, state, last), random_speed(trial, state, first))


def task_time(trial: Trial, task: str) -> Estimate:
    """In seconds."""
    return mean_of_runs(trial.measurements(task=task).get("seconds", []))


@cache
def buffer_photo(trial: Trial) -> Estimate:
    """The number of the first photo that went at the slow speed."""
    files = trial.table("files", task="export")
    if files.empty:
        return Estimate.unknown()
    runs = [
        Transfer.of(
            run.assign(done_bytes=run["size_bytes"].cumsum(), time_s=run["seconds"].cumsum())
        )
        for _, run in files.groupby("measurement")
    ]
    found = hand_over(runs)
    if not found:
        return Estimate.unknown()
    before = found.at_mb.scaled(MB / files["size_bytes"].iloc[0])
    return Estimate(before.value + 1, before.low + 1, before.high + 1, before.n)


def _work(trial: Trial, task: str) -> set[tuple[float, ...]]:
    """What must be equal for two drives' times to be compared."""
    rows = trial.measurements(task=task).reindex(columns=["moved_bytes", "span_bytes"]).fillna(0)
    return set(rows.itertuples(index=False, name=None))


def members_alone(trial: Trial) -> list[Trial]:
    """The trials of the drives that stand for the fast member and the slow one."""
    subjects = filter(None, map(trial.subject.alone, MEMBERS))
    return [subject.trials[trial.name] for subject in subjects if trial.name in subject.trials]


def position(trial: Trial, task: str) -> Estimate | str:
    """The hybrid's time, from the fast member's (0) to the slow one's (1), or why it is unknown.

    Both differences share the fast member's error. Taking them as independent errs on the wide
    side for any hybrid that lies between its members.
    """
    alone = members_alone(trial)
    if len(alone) < len(MEMBERS):
        return (
            "No members were measured alone. For a hybrid, run `hybrid` on a drive like each "
            "member too, and name the two in `members_alone`."
        )
    if trial.measurements(task=task).empty:
        return f"The {task} was left out. Add `{task}` to `parts`."
    for member in alone:
        if _work(member, task) != _work(trial, task):
            return (
                f"{member.subject.title} did not run the same {task}. Give it the hybrid's "
                "parameters, with sizes that fit the smallest of the three drives."
            )
    own, fast, slow = (task_time(each, task) for each in (trial, *alone))
    gap = difference(slow, fast)
    if gap.value <= 0 or gap.low <= 0:
        return f"The fast member was not clearly the faster in the {task}. Check `members_alone`."
    return ratio(difference(own, fast), gap)
