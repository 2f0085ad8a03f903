"""What an experiment is given to plan with, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, log2
from typing import Any, Self

from pydantic import Field, model_validator

from drivelab.drives.base import Facts
from drivelab.plans.steps import (
    LEAD_IN,
    Filesystem,
    Fio,
    Idle,
    Named,
    Rounds,
    Step,
    Tags,
    UntilSteady,
)
from drivelab.values.schema import Record, Scale, Strict
from drivelab.values.units import GIB, KIB, MIB, align_down, format_duration, format_size

FOLDER_WRITE_LIMIT = 16 * GIB
_LEAST_FITTED_BYTES = 4 * MIB
OWN_JOB = "own-job"
"""The experiment behind any name that the user gives a `job` file."""


class Condition(Record):
    """The whole chain from one known state. It is measured, and stored, as one."""

    name: str = Field(pattern=r"^[a-z0-9][a-z0-9.-]*$")
    steps: list[Step]
    tags: Tags = {}

    @model_validator(mode="after")
    def _unique_names(self) -> Self:
        names = [step.name for step in self.steps if isinstance(step, Named)]
        if len(set(names)) < len(names):
            raise ValueError(f"{self.name}: two steps share a name")
        return self


class Plan(Record):
    conditions: list[Condition] = []
    departures: list[str] = []
    """Sentences that say how this differs from the published method."""
    scaled_down: bool = False
    """Too small, for this drive, to show that an effect is absent."""
    fitted: bool = False
    """Some sizes were cut to suit the drive's rough speed."""
    unavailable: str | None = None
    """Why there are no conditions, and what would give some."""
    skipped: bool = False
    """The plan is unavailable only because nobody asked for it by name."""


@dataclass(frozen=True)
class Target:
    """All that a plan may know of its drive."""

    facts: Facts
    cores: int = 1
    """The cores of the machine that will measure."""
    most_bytes: int | None = None
    """A bound on spans and files, for a disk that may be thin."""
    bytes_per_s: float = inf
    """Roughly how fast it writes. Until that is known, a plan is the fastest drive's."""
    keeps_sizes: bool = False
    """The user has set the size, so a slow drive takes longer instead."""

    def within(self, seconds: float | None, wanted_bytes: int) -> int:
        """Cut a size to what the drive writes in this time, so that a slow drive gets less data."""
        if self.keeps_sizes or not seconds or wanted_bytes <= self.bytes_per_s * seconds:
            return wanted_bytes
        # In steps, so that two runs of one drive mostly get the same.
        most = max(self.bytes_per_s * seconds, _LEAST_FITTED_BYTES)
        return min(wanted_bytes, align_down(most, 2 ** int(log2(most) - 1)))

    def lead_in_bytes(self, seconds: float, most_bytes: int) -> int:
        """The size of the untimed lead-in for whole files and copies, which have no passes."""
        return replace(self, keeps_sizes=False).within(seconds, most_bytes) if seconds else 0

    @property
    def whole(self) -> bool:
        """Whether all of the drive is ours to overwrite."""
        return self.facts.kind != "folder"

    def span(self, wanted_bytes: int | None = None) -> int:
        """The span to test, in whole MiB: as much as is wanted and exists. None asks for all."""
        most = self.facts.capacity_bytes if self.whole else self.file_room()
        most = min(most, self.most_bytes or most)
        return max(MIB, align_down(min(wanted_bytes or most, most), MIB))

    @property
    def room_bytes(self) -> int:
        """All of a whole drive, or the free space of a folder's volume."""
        free_bytes = None if self.whole else self.facts.free_bytes
        return free_bytes or self.facts.capacity_bytes

    def file_room(self, wanted_bytes: int | None = None) -> int:
        """The same for files, leaving a share for the reserve, and no more than one file holds."""
        most = min(self.room_bytes * 0.6, self.facts.largest_file_bytes or inf)
        most = min(most, self.most_bytes or most)
        return max(MIB, align_down(min(wanted_bytes or most, most), MIB))

    def is_past_any_cache(self, written_bytes: float) -> bool:
        """A cache that stores one bit in each three-bit cell can take a third of the free space."""
        return written_bytes > self.room_bytes / 3

    def filling(self, size_bytes: int, name: str, file: str, **changes: object) -> list[Fio]:
        """A fill of this much, in as many files as the filesystem's limit demands."""
        count = -(-size_bytes // (self.facts.largest_file_bytes or size_bytes))
        each = align_down(size_bytes / count, 128 * KIB)
        endings = ["", *(f"-part-{number}" for number in range(2, count + 1))]
        return [fill(each, name=name + e, file=file + e, **changes) for e in endings]


@dataclass(frozen=True)
class Experiment[P: Strict]:
    """What `experiments/NAME/plan.py` exports as EXPERIMENT.

    The defaults of `parameters` are the review scale's; `scales` has what the others change.
    """

    name: str
    order: int
    parameters: type[P]
    scales: Mapping[Scale, Mapping[str, Any]]
    plan: Callable[[P, Target], Plan]
    tags: Sequence[str] = ()
    """The tags that its steps and conditions may carry. They become columns of its tables."""
    by_default: bool = True
    why_skipped: Callable[[Target, Scale], str | None] = lambda *_: None
    """What it needs to meet its effect. Without that, it runs only if the user names it."""
    named_by: Sequence[str] = ()
    """Settings of a drive that ask for it, as its name would."""
    builds_on: Sequence[str] = ()
    """Experiments whose analysis this one's imports, so that it is redone when they change."""
    turn: int | None = None
    """When it is measured, if that is not its `order` in the report."""
    retired: Sequence[str] = ()
    """Parameters that earlier releases had. Settings that still give them are read without."""

    def values_at(self, scale: Scale) -> Mapping[str, Any]:
        """The parameter values at a scale. `thorough` falls back on those of `quick`."""
        return self.scales.get(scale, self.scales.get("quick", {}) if scale == "thorough" else {})

    def plan_for(self, parameters: P, target: Target) -> Plan:
        """The plan, unless it needs a filesystem that the drive cannot give."""
        plan = self.plan(parameters, target)
        steps = (step for condition in plan.conditions for step in condition.steps)
        reason = target.facts.cannot.get("filesystem")
        if reason and any(isinstance(step, Filesystem) for step in steps):
            return Plan(unavailable=reason)
        return plan if target.whole else _with_limits(plan)


def _with_limits(plan: Plan) -> Plan:
    """Give a byte limit to each timed write in a folder, to bound the wear on a fast drive."""

    def limited[S: Step](step: S) -> S:
        if isinstance(step, UntilSteady | Rounds):
            return step.replace(steps=list(map(limited, step.steps)))  # type: ignore[return-value]
        if isinstance(step, Fio) and step.read_percent < 100 and step.most_bytes is None:
            return step.replace(limit_bytes=FOLDER_WRITE_LIMIT)
        return step

    conditions = [c.replace(steps=list(map(limited, c.steps))) for c in plan.conditions]
    if conditions == plan.conditions:
        return plan
    departures = [*plan.departures, *capped("In a folder, a timed write", FOLDER_WRITE_LIMIT)]
    return plan.replace(conditions=conditions, departures=departures)


def rest(name: str, seconds: float) -> list[Idle]:
    """A rest that lets the drive empty its write cache."""
    return [Idle(name=f"rest-{name}", seconds=seconds)] if seconds else []


def lead_in(like: Fio, seconds: float) -> Fio | None:
    """Reads of the same kind, in a deep queue. They spend burst credits, without wear."""
    shape = like.model_dump(
        include={"pattern", "block_bytes", "span_bytes", "offset_bytes", "file"}
    )
    name, depth = f"{LEAD_IN}-{like.name}", 8 if like.block_bytes >= 128 * KIB else 32
    if not seconds:
        return None
    return Fio(name=name, read_percent=100, depth=depth, seconds=seconds, **shape)


def one_way(
    name: str, pattern: str, direction: str, block_bytes: int, span_bytes: int, **more: object
) -> Fio:
    """A workload that only reads or only writes. A write includes its flush."""
    is_write = direction == "write"
    shape = {"pattern": pattern, "block_bytes": block_bytes, "span_bytes": span_bytes}
    return Fio(name=name, read_percent=0 if is_write else 100, **shape | {"flush": is_write} | more)


def in_turn[T](items: Sequence[T], round_number: int) -> list[T]:
    """Every other round runs backwards, so that drift cannot pass for an effect."""
    return list(items[:: 1 if round_number % 2 else -1])


def fill(span_bytes: int, *, name: str = "fill", **more: object) -> Fio:
    """Write a span once, in order, to prepare it."""
    return one_way(name, "sequential", "write", 128 * KIB, span_bytes, depth=8, **more)


def trial_write(size_bytes: float, file: str | None = None) -> Fio:
    """Shows whether the drive is slow enough to be sent fresh data, and has its cache back."""
    size_bytes = max(128 * KIB, align_down(min(size_bytes / 32, 512 * MIB), 128 * KIB))
    return fill(size_bytes, name="first", file=file)


def smaller(what: str, used_bytes: int, published_bytes: int) -> list[str]:
    """The departure, if a size falls short of the published one."""
    if used_bytes >= 0.99 * published_bytes:
        return []
    return [f"{what} is {format_size(used_bytes)}, not {format_size(published_bytes)}."]


def shorter(what: str, used_s: float, published_s: float, *, capped: bool = False) -> list[str]:
    """The departure, if a time falls short of the published one."""
    if used_s >= published_s:
        return []
    lasts = "lasts at most" if capped else "lasts"
    return [f"{what} {lasts} {format_duration(used_s)}, not {format_duration(published_s)}."]


def capped(what: str, limit_bytes: int | None) -> list[str]:
    """The departure, if a write has a limit."""
    if not limit_bytes:
        return []
    return [f"{what} ends early once it has moved {format_size(limit_bytes)}."]
