"""Rounds of a timed copy, each beside a synthetic write."""

import os
from math import inf
from pathlib import Path

from pydantic import Field, field_serializer, field_validator

from drivelab.drives.volume import fingerprint
from drivelab.plans.articles import WORKLOADS
from drivelab.plans.plan import (
    Condition,
    Experiment,
    Plan,
    Target,
    in_turn,
    one_way,
    rest,
    smaller,
    trial_write,
)
from drivelab.plans.steps import Copy, Erase, Filesystem, Step
from drivelab.system.errors import DrivelabError
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import MB, MIB, align_down

_MOST_LEAD_IN_BYTES = 176 * MIB  # whole chunks of the copy, so that all of `size` is timed
_REMEDY = "Name a large file on another, faster drive, or remove `source` to copy from memory"


class Parameters(Strict):
    size: Size = Field(default=13_870 * MB, ge=MIB)
    time: Duration = 0
    """Unless it is 0, the file is no larger than the drive writes in about this time."""
    synthetic_limit: Size | None = Field(default=None, ge=MIB)
    """Ends the synthetic write sooner than the copy, unless the user has set `size`."""
    lead_in: Duration = 3
    """A copy from memory starts with as much as takes this long, which is not counted."""
    rounds: int = Field(default=5, ge=1, le=100)
    rest: Duration = 120
    """The pause before each write, in which the drive's cache empties."""
    source: str | None = Field(default=None, min_length=1)
    """A file to copy, up to `size` of it. Without one, incompressible data comes from memory."""

    @field_validator("source")
    @classmethod
    def _is_a_file(cls, source: str | None) -> str | None:
        """Refuse a source that is no file. A missing one passes, so that stored runs still open."""
        if source and os.path.exists(path := _located(source)) and not path.is_file():  # noqa: PTH110
            raise ValueError(f"{source} is not a file. {_REMEDY}")
        return source

    @field_serializer("source")
    def _anonymous(self, source: str | None) -> str | None:
        """Parameters are printed in the report, and a path may name people."""
        return source and f"file {fingerprint(source)[:8]}"


def _located(source: str) -> Path:
    # Path's own methods raise for an unknown user or a closed folder.
    return Path(os.path.expanduser(source)).absolute()  # noqa: PTH111


def _readable_bytes(source: Path) -> int:
    try:
        with source.open("rb") as file:
            size_bytes = os.fstat(file.fileno()).st_size
    except OSError as error:
        raise DrivelabError(f"copy.source: {source}: {error.strerror}. {_REMEDY}.") from None
    if size_bytes < MIB:
        raise DrivelabError(f"copy.source: {source} is under 1 MiB, too small to time. {_REMEDY}.")
    return size_bytes


def _round(p: Parameters, target: Target, copy: Copy, number: int) -> Condition:
    block, depth = WORKLOADS["sequential"]
    lead_in_bytes = target.lead_in_bytes(p.lead_in, _MOST_LEAD_IN_BYTES) * (copy.origin == "memory")
    lead_in_bytes = min(lead_in_bytes, align_down(target.room_bytes / 10, MIB))
    led_in = {"lead_in_bytes": lead_in_bytes, "size_bytes": lead_in_bytes + copy.size_bytes}
    limit_bytes = p.synthetic_limit if p.synthetic_limit and not target.keeps_sizes else inf
    span = align_down(min(copy.size_bytes, limit_bytes), block)
    synthetic = one_way("synthetic", "sequential", "write", block, span, depth=depth)
    source_alone = copy.replace(name="source", target=None)
    trial = [trial_write(copy.size_bytes, "first")] if p.rest else []
    halves: list[list[Step]] = [
        [source_alone, *rest("copy", p.rest), copy.replace(**led_in)],
        [*rest("synthetic", p.rest), *trial, synthetic.replace(file="synthetic")],
    ]
    steps: list[Step] = []
    for half in in_turn(halves, number):
        steps += [Erase(), Filesystem(), *half]
    return Condition(name=f"round-{number}", tags={"round": number}, steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    size = min(target.within(p.time, p.size), target.file_room())
    copy = Copy(name="copy", origin="memory", target="copy", size_bytes=size)
    if p.source:
        size = min(size, _readable_bytes(source := _located(p.source)))
        copy = copy.replace(origin="outside", source=str(source), size_bytes=size)
    departures = smaller("The file", size, Parameters().size)
    scaled_down = size < min(0.99 * Parameters().size, target.file_room())
    if not p.source:
        departures.append("The copy's source is memory, not a second drive. Set `source` for that.")
    return Plan(
        conditions=[_round(p, target, copy, number) for number in range(1, p.rounds + 1)],
        departures=departures,
        scaled_down=scaled_down,
    )


EXPERIMENT = Experiment(
    name="copy",
    order=20,
    parameters=Parameters,
    scales={
        "quick": {"size": "1GB", "synthetic_limit": "500MB", "time": "3s", "rounds": 4, "rest": 0},
        "thorough": {"time": "45s", "rounds": 3, "rest": "45s"},
        "smoke": {"size": "32MiB", "rounds": 1, "rest": 0, "lead_in": 0},
    },
    plan=plan,
    tags=["round"],
)
