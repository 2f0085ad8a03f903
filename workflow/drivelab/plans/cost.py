"""What a plan will take: time, space and wear. Speeds are assumed, in bytes a second."""

from collections.abc import Iterable
from dataclasses import dataclass

from drivelab.drives.opening import rated_speed
from drivelab.drives.settings import DriveSettings
from drivelab.plans.own_job import Extent, stages
from drivelab.plans.plan import Condition
from drivelab.plans.steps import (
    Copy,
    Delete,
    Erase,
    Files,
    Filesystem,
    Fio,
    Idle,
    OwnJob,
    Step,
    UntilSteady,
)
from drivelab.units import MB

FAIR_SPEED = 400 * MB
# A smaller transfer is taken to last as long as one of this size.
_SMALLEST_BYTES = 10_000
_LAUNCH_S = 0.4


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    written_bytes: float = 0
    bounded: bool = True
    """Whether `written_bytes` is a limit, however fast the drive."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds,
            self.written_bytes + other.written_bytes,
            self.bounded and other.bounded,
        )


def assumed_speed(drive: DriveSettings) -> float:
    return rated_speed(drive) or FAIR_SPEED


def _in_blocks(speed: float, block_bytes: int) -> float:
    return speed * min(1, block_bytes / _SMALLEST_BYTES)


def _fio_cost(step: Fio, top_speed: float) -> Cost:
    speed = _in_blocks(top_speed, step.block_bytes)
    moved = step.most_bytes or speed * (step.seconds or 0)
    seconds = min(step.seconds or moved / speed, moved / speed)
    writes = step.read_percent < 100
    written = moved * (100 - step.read_percent) / 100
    return Cost(seconds + _LAUNCH_S, written, step.most_bytes is not None or not writes)


def _own_job_cost(step: OwnJob, top_speed: float) -> Cost:
    total = Cost(_LAUNCH_S)
    for stage in stages(step):
        longest_s = 0.0
        for extent in (Extent(section.options) for section in stage):
            speed = _in_blocks(top_speed, extent.blocks_bytes[0]) / len(stage)
            speed = min(speed, extent.paced_bytes_per_s)
            moved = extent.most_bytes or speed * ((extent.runtime_s or 0) + extent.lead_in_s)
            seconds = min(extent.runtime_s or moved / speed, moved / speed)
            longest_s = max(longest_s, seconds + extent.lead_in_s)
            bounded = extent.most_bytes is not None or not extent.write_share
            total += Cost(0, moved * extent.write_share, bounded)
        total += Cost(longest_s)
    return total


def step_cost(step: Step, speed: float) -> Cost:
    match step:
        case Fio():
            return _fio_cost(step, speed)
        case OwnJob():
            return _own_job_cost(step, speed)
        case Files():
            size = sum(step.sizes_bytes.values())
            return Cost(size / speed + _LAUNCH_S, size * (step.direction == "write"))
        case Copy():
            return Cost(step.size_bytes / speed, step.size_bytes * bool(step.target))
        case Idle():
            return Cost(step.seconds)
        case UntilSteady():
            return sum((step_cost(each, speed) for each in step.steps * step.most_rounds), Cost())
        case _:
            return Cost(0.05)


def cost(conditions: Iterable[Condition], speed: float = FAIR_SPEED) -> Cost:
    return sum((step_cost(step, speed) for each in conditions for step in each.steps), Cost())


def space_bytes(conditions: Iterable[Condition]) -> int:
    """The most that is on the drive at one time. A fill to the brim adapts, so does not count."""
    peak = 0
    for condition in conditions:
        sizes: dict[str | None, int] = {}
        for outer in condition.steps:
            for step in outer.steps if isinstance(outer, UntilSteady) else [outer]:
                match step:
                    case Fio(until_full=False):
                        end = step.offset_bytes + step.span_bytes
                        sizes[step.file] = max(sizes.get(step.file, 0), end)
                    case OwnJob():
                        sizes[None] = max(sizes.get(None, 0), step.span_bytes)
                    case Files():
                        sizes |= step.sizes_bytes.items()
                    case Copy(target=str()):
                        sizes[step.target] = step.size_bytes
                    case Delete():
                        sizes = {name: n for name, n in sizes.items() if name not in step.files}
                    case Erase() | Filesystem():
                        sizes = {}
                peak = max(peak, sum(sizes.values()))
    return peak
