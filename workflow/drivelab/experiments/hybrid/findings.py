"""The tiers, the write buffer, promotion, and where a hybrid lands between its members."""

from collections.abc import Iterator

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, exact
from drivelab.analysis.phrases import amount, listed
from drivelab.experiments.hybrid import members, speeds
from drivelab.experiments.hybrid.hand_over import (
    FEWEST_STRETCHES,
    format_mb,
    perhaps_none,
    steepest_fall,
)
from drivelab.experiments.hybrid.plan import VIDEOS, how_to_fill
from drivelab.flags import Flag
from drivelab.plans.plan import Target
from drivelab.stats.intervals import Estimate, mean_of_runs
from drivelab.study.model import Trial
from drivelab.units import format_size


def _flags(trial: Trial, **equal: object) -> set[Flag]:
    lone = {Flag.WITHIN_RUN} if trial.measurements(**equal)["condition"].nunique() == 1 else set()
    return trial.flags(**equal) | lone


def mean_speed(trial: Trial, measurement: str) -> Estimate:
    return mean_of_runs(trial.measurements(measurement=measurement).get("throughput_mb_s", []))


def _sequential(trial: Trial) -> Iterator[Finding]:
    for name in ("fill", *(f"copy-{video}" for video in VIDEOS)):
        flags = trial.flags(measurement=name)
        yield Finding(name, "throughput", mean_speed(trial, name), "MB/s", flags)
    if found := speeds.hand_over_in(trial, "fill"):
        flags = _flags(trial, measurement="fill")
        yield Finding("fill", "fast-tier-size", found.at_mb, "MB", flags)
        yield Finding("fill", "fast-speed", found.fast_mb_s, "MB/s", flags)
        yield Finding("fill", "slow-speed", found.slow_mb_s, "MB/s", flags)
    for state, size_mb in speeds.write_buffer_mb(trial).items():
        flags = trial.flags(measurement=f"buffer-{state}")
        yield Finding(state, "write-buffer", exact(size_mb), "MB", flags)


def _random(trial: Trial) -> Iterator[Finding]:
    for state in speeds.states(trial):
        for name in ("full-span", *speeds.passes(trial)):
            flags = _flags(trial, state=state, measurement=name)
            speed = speeds.random_speed(trial, state, name)
            yield Finding(f"{name}, {state}", "throughput", speed, "MB/s", flags)
        flags, gain = _flags(trial, state=state), speeds.hot_gain(trial, state)
        yield Finding(f"hot-span, {state}", "last-over-first", gain, "ratio", flags)
        accesses = members.access_ratio(trial, state)
        flags = trial.flags(state=state, measurement="full-span")
        yield Finding(f"full-span, {state}", "slow-to-fast-accesses", accesses, "ratio", flags)


def _tasks(trial: Trial) -> Iterator[Finding]:
    for task in speeds.TASKS:
        flags = trial.flags(task=task)
        yield Finding(task, "time", speeds.task_time(trial, task), "s", flags)
        if isinstance(place := speeds.position(trial, task), Estimate):
            shared = flags.union(*(each.flags(task=task) for each in speeds.members_alone(trial)))
            yield Finding(task, "between-members", place, "ratio", shared)
    flags = trial.flags(task="export")
    yield Finding("export", "buffer-full-at", speeds.buffer_photo(trial), "photos", flags)


def findings(trial: Trial) -> Iterator[Finding]:
    found = [*_sequential(trial), *_random(trial), *_tasks(trial)]
    for direction, rests in members.migrations(trial).items():
        size = members.migration_size(rests)
        found.append(Finding(direction, "migration-size", size, "KiB", trial.flags(kind="idle")))
    return (finding for finding in found if finding.estimate.n)


def larger_run(trial: Trial) -> str:
    return how_to_fill(Target(trial.protocol.facts))


def left_out(part: str) -> str:
    return f"This part was left out. Add `{part}` to `parts`."


def lacks_fill(trial: Trial) -> str | None:
    if trial.measurements(measurement="fill").empty:
        return left_out("fill")
    runs = speeds.transfers(trial, "fill")
    if not runs or min(len(run.done_mb) for run in runs) <= FEWEST_STRETCHES:
        return "The fill ended too soon to show its course. Raise `span`."
    return None


def _fast_tier_first(trial: Trial) -> Effect | str:
    if reason := lacks_fill(trial):
        return reason
    runs, too_small = speeds.transfers(trial, "fill"), None
    if trial.protocol.scaled_down:
        size = format_size(trial.measurements(measurement="fill")["moved_bytes"].max())
        too_small = f"A fast tier larger than the fill's {size} cannot show. {larger_run(trial)}"
    if found := speeds.hand_over_in(trial, "fill"):
        note = f"The drop came after {format_mb(found.at_mb.value)}."
        return Effect(found.drop, note, too_small)
    note = "No second tier was found; the effect is the steepest fall between eighths of the fill."
    return Effect(steepest_fall(runs), note, too_small)


def _hot_data_promoted(trial: Trial) -> Effect | str:
    if not speeds.states(trial):
        return left_out("random")
    # The fuller the volume, the less of the hot span starts on the fast tier.
    state, too_small = speeds.states(trial)[-1], None
    gain, note = speeds.hot_gain(trial, state), f"Judged with the volume {state}."
    if trial.protocol.scaled_down:
        too_small = f"The hot span may have been on a fast tier all along. {larger_run(trial)}"
    if gain.low > 1 and "promotion" not in members.migrations(trial):
        note += " No counters showed data being promoted, so the gain may have another cause."
        if Flag.WITHIN_RUN in _flags(trial, state=state):
            gain, note = perhaps_none(gain), f"{note} Raise `rounds` to rule out drift."
    return Effect(gain, note, too_small)


def _half_way(trial: Trial) -> Effect | str:
    tasks = [task for task in speeds.TASKS if len(trial.measurements(task=task))] or speeds.TASKS
    places = {}
    for task in tasks:
        if isinstance(place := speeds.position(trial, task), str):
            return place
        places[task] = place

    def stray(place: Estimate) -> float:
        ends = (place.low, place.high) if place.has_interval else (place.value,)
        return max(abs(end - 0.5) for end in ends)

    note = listed(f"the {task} lies at {amount(place)}" for task, place in places.items())
    note = f"{note.capitalize()}." + " The one that strays further is judged." * (len(places) > 1)
    too_small = None
    if trial.protocol.scaled_down:
        too_small = f"The tasks may have fitted on the fast tier. {larger_run(trial)}"
    return Effect(max(places.values(), key=stray), note, too_small)


EFFECTS = {
    "fast-tier-first": _fast_tier_first,
    "hot-data-promoted": _hot_data_promoted,
    "hybrid-half-way": _half_way,
}
