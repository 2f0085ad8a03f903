"""What a plan takes in time, space and wear, and how it shrinks for a thin virtual disk."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, replace
from math import ceil, inf

from drivelab.drives.opening import rated_speed
from drivelab.drives.settings import DriveSettings
from drivelab.plans import steps as s
from drivelab.plans.plan import Condition, Experiment, Plan, Target
from drivelab.plans.workload import Extent, stages
from drivelab.values.schema import Strict
from drivelab.values.units import MB, MIB, format_size

FAIR_SPEED = 400 * MB
# A smaller transfer is taken to last as long as one of this size.
_SMALLEST_BYTES = 10_000
_LAUNCH_S = 0.4
"""The time to start fio."""
# A further job in the same launch, against a launch.
_STONEWALL_SHARE = 0.65
_OTHER_S = 0.05
"""The time allowed to erase, trim, delete or make a filesystem."""


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    written_bytes: float = 0
    most_bytes: float = 0
    """What no speed can exceed; infinite where only time ends a write."""

    @property
    def bounded(self) -> bool:
        return self.most_bytes < inf

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def assumed_speed(drive: DriveSettings) -> float:
    return rated_speed(drive) or FAIR_SPEED


def _speed_in_blocks(bytes_per_s: float, block_bytes: int) -> float:
    return bytes_per_s * min(block_bytes / _SMALLEST_BYTES, 1)


def _fio_cost(step: s.Fio, bytes_per_s: float, launch_s: float = _LAUNCH_S) -> Cost:
    speed = _speed_in_blocks(bytes_per_s, step.block_bytes)
    moved = min(step.most_bytes or inf, speed * (step.seconds or inf))
    write_share = 1 - step.read_percent / 100
    # Whole bytes, so that sums of these are exact.
    most = ceil(step.most_bytes * write_share) if step.most_bytes else inf if write_share else 0
    return Cost(moved / speed + launch_s, moved * write_share, most)


def _rounds_cost(rounds: s.Rounds, bytes_per_s: float) -> Cost:
    stonewall_s = _LAUNCH_S * _STONEWALL_SHARE
    one = sum((_fio_cost(step, bytes_per_s, stonewall_s) for step in rounds.steps), Cost())
    count = rounds.rounds
    if rounds.budget_s:
        count = min(count, max(rounds.rounds_a_launch, int(rounds.budget_s / one.seconds)))
    before = _fio_cost(rounds.lead_in, bytes_per_s, stonewall_s) if rounds.lead_in else Cost()
    seconds = count * one.seconds + _LAUNCH_S
    return before + Cost(seconds, count * one.written_bytes, rounds.rounds * one.most_bytes)


def _worn_cost(worn: s.UntilWorn, bytes_per_s: float) -> Cost:
    first = _fio_cost(worn.first, bytes_per_s)
    # It ends soon after its least bytes, if the drive settles as most do.
    left = {"limit_bytes": max(worn.least_bytes - round(first.written_bytes), worn.further_bytes)}
    return first + _fio_cost(worn.further(1, worn.most_s).replace(**left), bytes_per_s)


def _own_job_cost(step: s.OwnJob, bytes_per_s: float) -> Cost:
    total = Cost(_LAUNCH_S)
    for stage in stages(step):
        longest_s = 0.0
        for extent in (Extent(section.options) for section in stage):
            speed = _speed_in_blocks(bytes_per_s, extent.blocks_bytes[0]) / len(stage)
            speed = min(speed, extent.paced_bytes_per_s)
            moved = extent.most_bytes or speed * ((extent.runtime_s or 0) + extent.lead_in_s)
            seconds = min(extent.runtime_s or moved / speed, moved / speed)
            longest_s = max(longest_s, seconds + extent.lead_in_s)
            if share := extent.write_share:
                transferred = speed * seconds if extent.most_bytes else moved
                total += Cost(0, transferred * share, (extent.most_bytes or inf) * share)
        total += Cost(longest_s)
    return total


def step_cost(step: s.Step, bytes_per_s: float) -> Cost:
    match step:
        case s.Fio():
            return _fio_cost(step, bytes_per_s)
        case s.OwnJob():
            return _own_job_cost(step, bytes_per_s)
        case s.Replay():
            size = step.read_bytes + step.written_bytes
            speed = _speed_in_blocks(bytes_per_s, -(-size // step.requests))
            return Cost(size / speed + _LAUNCH_S, step.written_bytes, step.written_bytes)
        case s.RisingLoad():
            speeds = (bytes_per_s * (percent / 100) for percent in [100, *step.percents])
            return sum((_fio_cost(step.peak, each) for each in speeds), Cost())
        case s.Files():
            size = sum(step.sizes_bytes.values())
            written = size if step.direction == "write" else 0
            return Cost(size / bytes_per_s + _LAUNCH_S, written, written)
        case s.Copy():
            written = step.size_bytes if step.target else 0
            return Cost(step.size_bytes / bytes_per_s, written, written)
        case s.Idle():
            return Cost(step.seconds)
        case s.UntilSteady():
            passes = step.steps * step.most_rounds
            return sum((_fio_cost(each, bytes_per_s) for each in passes), Cost())
        case s.Rounds():
            return _rounds_cost(step, bytes_per_s)
        case s.UntilWorn():
            return _worn_cost(step, bytes_per_s)
        case _:
            return Cost(_OTHER_S)


def cost(conditions: Iterable[Condition], speed: float = FAIR_SPEED) -> Cost:
    return sum((step_cost(step, speed) for each in conditions for step in each.steps), Cost())


def space_bytes(conditions: Iterable[Condition]) -> int:
    """The most that is on the drive at one time. A fill to the brim adapts, so does not count."""
    peak = 0
    for condition in conditions:
        sizes: dict[str | None, int] = {}
        for outer in condition.steps:
            for step in s.actions_in(outer):
                match step:
                    case s.Fio(until_full=False):
                        end = step.offset_bytes + step.span_bytes
                        sizes[step.file] = max(sizes.get(step.file, 0), end)
                    case s.OwnJob() | s.Replay():
                        sizes[None] = max(sizes.get(None, 0), step.span_bytes)
                    case s.Files():
                        sizes |= step.sizes_bytes.items()
                    case s.Copy(target=str()):
                        sizes[step.target] = step.size_bytes
                    case s.Delete():
                        sizes = {name: n for name, n in sizes.items() if name not in step.files}
                    case s.Erase() | s.Filesystem():
                        sizes = {}
                peak = max(peak, sum(sizes.values()))
    return peak


SIZES = ("size", "span", "capacity", "largest", "file_size", "fill_volume", "fill_limit")
"""The parameters by which a user says how much of the drive an experiment takes."""
_SHRINK = 0.8
_RISK = "The disk is virtual and may be thin, so a larger test could fill its host."


def _taken_bytes(condition: Condition) -> int:
    steps = (action for step in condition.steps for action in s.actions_in(step))
    to_the_brim = (step.span_bytes for step in steps if isinstance(step, s.Fio) and step.until_full)
    return space_bytes([condition]) + max(to_the_brim, default=0)


def growth_bytes(plan: Plan, target: Target) -> int:
    """How much space a thin volume may gain. In a folder, each condition's files use new blocks."""
    taken = [_taken_bytes(condition) for condition in plan.conditions]
    return max(taken, default=0) if target.whole else sum(taken)


def safe_plan[P: Strict](
    experiment: Experiment[P], parameters: P, target: Target, overridden: Collection[str]
) -> Plan:
    """The experiment's plan, made smaller on a thin disk unless the user has set its size."""
    target = replace(target, keeps_sizes=not set(SIZES).isdisjoint(overridden))
    plan, safe_bytes = experiment.plan_for(parameters, target), target.facts.safe_bytes
    if safe_bytes is None or growth_bytes(plan, target) <= safe_bytes:
        return plan
    sizes = [name for name in SIZES if name in type(parameters).model_fields]
    own_sizes = [getattr(parameters, name) or 0 for name in sizes if name in overridden]
    most_bytes = max([safe_bytes, *own_sizes])
    # On a whole drive, some experiments fill the rest, whatever the size of their own test.
    fills_unasked = most_bytes < 0.9 * target.room_bytes <= growth_bytes(plan, target)
    if any(own_sizes) and not (target.whole and fills_unasked):
        return plan
    remedy = f" If the host has room, set `{sizes[0]}` for this experiment." if sizes else ""
    room_bytes = most_bytes
    while room_bytes >= MIB:
        plan = experiment.plan_for(parameters, replace(target, most_bytes=room_bytes))
        if plan.conditions and growth_bytes(plan, target) <= most_bytes:
            departure = f"{_RISK} This one takes at most {format_size(most_bytes)}.{remedy}"
            return plan.replace(departures=[departure, *plan.departures], scaled_down=True)
        room_bytes = int(room_bytes * _SHRINK)
    return Plan(unavailable=f"It needs more than {format_size(most_bytes)}. {_RISK}{remedy}")
