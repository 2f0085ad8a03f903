"""What an experiment is given to plan with, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from drivelab.drives.base import Facts
from drivelab.plans.steps import INCOMPRESSIBLE, Filesystem, Fio, Named, Step, Tags
from drivelab.schema import Record, Scale, Strict
from drivelab.units import KIB, MIB, align_down, format_duration, format_size

WORKLOADS = {"random": (4 * KIB, 3), "sequential": (128 * KIB, 1)}
"""Block size and queue depth of the MacBook Air review's tests, which several experiments use."""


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
    unavailable: str | None = None
    """Why there are no conditions, and what would give some."""


@dataclass(frozen=True)
class Target:
    """All that a plan may know of its drive."""

    facts: Facts

    @property
    def whole(self) -> bool:
        """Whether all of the drive is ours to overwrite."""
        return self.facts.kind != "folder"

    def span(self, wanted_bytes: int | None = None) -> int:
        """As much raw surface as is wanted and exists, in whole MiB; None asks for all."""
        most = self.facts.capacity_bytes if self.whole else self.file_room()
        return max(MIB, align_down(min(wanted_bytes or most, most), MIB))

    def file_room(self, wanted_bytes: int | None = None) -> int:
        """The same for files, leaving a share for the filesystem and the reserve."""
        most = self.facts.capacity_bytes * 0.6
        return max(MIB, align_down(min(wanted_bytes or most, most), MIB))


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
    by_default: bool = True

    def plan_for(self, parameters: P, target: Target) -> Plan:
        """The plan, unless it needs a filesystem that the drive cannot give."""
        plan = self.plan(parameters, target)
        steps = (step for condition in plan.conditions for step in condition.steps)
        reason = target.facts.cannot.get("filesystem")
        if reason and any(isinstance(step, Filesystem) for step in steps):
            return Plan(unavailable=reason)
        return plan


def fill(
    span_bytes: int,
    *,
    name: str = "fill",
    file: str | None = None,
    compressible_percent: int = INCOMPRESSIBLE,
) -> Fio:
    """Write a span once, in order, to prepare it."""
    return Fio(
        name=name,
        pattern="sequential",
        read_percent=0,
        block_bytes=128 * KIB,
        depth=8,
        span_bytes=span_bytes,
        file=file,
        compressible_percent=compressible_percent,
        flush=True,
    )


def smaller(what: str, used_bytes: int, published_bytes: int) -> list[str]:
    """The departure, if a size falls short of the published one."""
    if used_bytes >= 0.99 * published_bytes:
        return []
    return [f"{what} is {format_size(used_bytes)}, not {format_size(published_bytes)}."]


def shorter(what: str, used_s: float, published_s: float) -> list[str]:
    """The departure, if a time falls short of the published one."""
    if used_s >= published_s:
        return []
    return [f"{what} lasts {format_duration(used_s)}, not {format_duration(published_s)}."]
