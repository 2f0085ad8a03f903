"""The tiers, the write buffer, promotion, and where a hybrid lands between its members."""

from collections.abc import Iterator

from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.passes import mean_speed
from drivelab.analysis.phrases import decimal_size
from drivelab.experiments.hybrid import speeds
from drivelab.experiments.hybrid.plan import VIDEOS, how_to_fill
from drivelab.plans.plan import Target
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_size

FAST_TIER_SIZE = Metric("fast-tier-size", "MB", Better.HIGHER)
FAST_SPEED = Metric("fast-speed", "MB/s", Better.HIGHER)
SLOW_SPEED = Metric("slow-speed", "MB/s", Better.HIGHER)
WRITE_BUFFER = Metric("write-buffer", "MB", Better.HIGHER)
HOT_GAIN = Metric("last-over-first", "ratio")
ACCESS_RATIO = Metric("slow-to-fast-accesses", "ratio")
BETWEEN_MEMBERS = Metric("between-members", "ratio")
BUFFER_FULL_AT = Metric("buffer-full-at", "photos")
MIGRATION_SIZE = Metric("migration-size", "KiB", words="Mean size of a transfer at rest")
_LONG_FILL_S = 10


def _flags(result: ExperimentResult, **equal: object) -> set[Flag]:
    lone = {Flag.WITHIN_RUN} if result.measurements(**equal)["condition"].nunique() == 1 else set()
    return result.flags(**equal) | lone


def _sequential(result: ExperimentResult) -> Iterator[Finding]:
    for name in ("fill", *(f"copy-{video}" for video in VIDEOS)):
        rows, flags = result.measurements(measurement=name), result.flags(measurement=name)
        yield result.finding(name, THROUGHPUT, mean_speed(rows), flags).from_rows(rows.index)
    if found := speeds.hand_over_in(result, "fill"):
        flags = _flags(result, measurement="fill")
        yield result.finding("fill", FAST_TIER_SIZE, found.at_mb, flags)
        yield result.finding("fill", FAST_SPEED, found.fast_mb_s, flags)
        yield result.finding("fill", SLOW_SPEED, found.slow_mb_s, flags)
    for state, size_mb in speeds.write_buffer_mb(result).items():
        flags = result.flags(measurement=f"buffer-{state}")
        yield result.finding(state, WRITE_BUFFER, size_mb, flags)


def _random(result: ExperimentResult) -> Iterator[Finding]:
    for state in speeds.states(result):
        for name in ("full-span", *speeds.passes(result)):
            flags = _flags(result, state=state, measurement=name)
            speed, tags = speeds.random_speed(result, state, name), {"test": name, "state": state}
            found = result.finding(f"{name}, {state}", THROUGHPUT, speed, flags, **tags)
            yield found.from_rows(result.measurements(state=state, measurement=name).index)
        flags, gain = _flags(result, state=state), speeds.hot_gain(result, state)
        yield result.finding(f"hot-span, {state}", HOT_GAIN, gain, flags, state=state)
        accesses = speeds.access_ratio(result, state)
        flags = result.flags(state=state, measurement="full-span")
        yield result.finding(f"full-span, {state}", ACCESS_RATIO, accesses, flags, state=state)


def _tasks(result: ExperimentResult) -> Iterator[Finding]:
    for task in speeds.TASKS:
        flags = result.flags(task=task)
        time = result.finding(task, TIME, speeds.task_time(result, task), flags)
        yield time.from_rows(result.measurements(task=task).index)
        if isinstance(place := speeds.position(result, task), Estimate):
            shared = flags.union(*(each.flags(task=task) for each in speeds.members_alone(result)))
            yield result.finding(task, BETWEEN_MEMBERS, place, shared)
    photo = speeds.buffer_photo(result)
    yield result.finding("export", BUFFER_FULL_AT, photo, result.flags(task="export"))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    yield from (*_sequential(result), *_random(result), *_tasks(result))
    for direction, size in speeds.migration_sizes(result).items():
        yield result.finding(direction, MIGRATION_SIZE, size, result.flags(kind="idle"))


def size_of(result: ExperimentResult, column: str = "moved_bytes", **equal: object) -> str:
    """The largest size among these measurements, in words. Empty if there are none."""
    rows = result.measurements(**equal)
    return format_size(rows[column].max()) if len(rows) else ""


def _if_scaled_down(result: ExperimentResult, cause: str) -> Reason | None:
    remedy = how_to_fill(Target(result.setup.facts))
    return Reason(cause, remedy) if result.setup.scaled_down else None


def left_out(part: str) -> str:
    return f"This part was left out. Add `{part}` to `parts`."


def lacks_fill(result: ExperimentResult) -> str | None:
    if result.measurements(measurement="fill").empty:
        return left_out("fill")
    runs = speeds.transfers(result, "fill")
    if not runs or min(len(run.done_mb) for run in runs) <= speeds.FEWEST_READINGS:
        return "The fill ended too soon to show its speed over time. Raise `span`."
    return None


def _fast_tier_first(result: ExperimentResult) -> Effect | str:
    if reason := lacks_fill(result):
        return reason
    runs, size = speeds.transfers(result, "fill"), size_of(result, measurement="fill")
    too_small = _if_scaled_down(result, f"A fast tier larger than the fill's {size} cannot show.")
    of_fill = findings(result).where(condition="fill")
    if found := speeds.hand_over_in(result, "fill"):
        note = f"The drop came after {decimal_size(found.at_mb.value * MB)}."
        # In a short fill, a spell of other work on the machine would look the same.
        is_short = runs[0].seconds < _LONG_FILL_S
        return Effect(found.drop, of_fill, note, too_small if is_short else None)
    if any(map(speeds.swings_first, runs)):
        return (
            "Speed swung up and down, as it does with heat, which hides any tier. Cool the drive."
        )
    return Effect(speeds.steepest_fall(runs), of_fill, "No second tier was found.", too_small)


def _hot_data_promoted(result: ExperimentResult) -> Effect | str:
    if not speeds.states(result):
        return left_out("random")
    # A gain in either state shows promotion: a hot span may start on the fast tier in one, and a
    # full volume may have stopped promoting in the other, as the article's did.
    gains = {state: speeds.hot_gain(result, state) for state in speeds.states(result)}
    state, too_small = max(gains, key=lambda state: gains[state].value), None
    gain, note = gains[state], f"Judged in the state “{state}”."
    was_promoted = "promotion" in speeds.migration_sizes(result)
    if not (gain.low > 1 and was_promoted):
        too_small = _if_scaled_down(result, "The hot span may have been on a fast tier all along.")
    if gain.low > 1 and not was_promoted:
        note += " No counters showed data being promoted, so the gain may have another cause."
        if Flag.WITHIN_RUN in _flags(result, state=state):
            gain = speeds.covering_no_change(gain)
            note += " Raise `rounds` to rule out drift."
    return Effect(gain, findings(result).where(HOT_GAIN, state=state), note, too_small)


def _half_way(result: ExperimentResult) -> Effect | str:
    tasks = [task for task in speeds.TASKS if len(result.measurements(task=task))] or speeds.TASKS
    places = {}
    for task in tasks:
        if isinstance(place := speeds.position(result, task), str):
            return place
        places[task] = place

    def stray(place: Estimate) -> float:
        ends = (place.low, place.high) if place.has_interval else (place.value,)
        return max(abs(end - 0.5) for end in ends)

    task = max(places, key=lambda task: stray(places[task]))
    note = f"Of the two tasks, the {task} strays further, and is judged." * (len(places) > 1)
    too_small = _if_scaled_down(result, "The tasks may have fitted on the fast tier.")
    rests_on = findings(result).where(BETWEEN_MEMBERS)
    return Effect(places[task], rests_on, note, too_small, exhibit=f"fusion-{task}")


CLAIMS = [
    Claim("fast-tier-first", "fusion-fill", _fast_tier_first, 1.2),
    Claim("hot-data-promoted", "fusion-hot-span", _hot_data_promoted, 1.1),
    Claim("hybrid-half-way", "fusion-export", _half_way, 0.25, 0.75),
]
