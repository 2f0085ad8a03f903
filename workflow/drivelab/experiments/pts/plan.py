"""Four tests after SNIA's Solid State Storage Performance Test Specification (PTS)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, capped, fill, shorter
from drivelab.plans.steps import Erase, Fio, UntilSteady
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB, MIB, format_size

TRACKED_BYTES = 4 * KIB
FILLS_TO_SATURATE = 4
_BLOCKS = [int(kib * KIB) for kib in (1024, 128, 64, 32, 16, 8, 4, 0.5)]
_MIXES = [100, 95, 65, 50, 35, 5, 0]
_LATENCY_BLOCKS, _LATENCY_MIXES = (8 * KIB, 4 * KIB, 512), (100, 65, 0)
_THROUGHPUT_BLOCKS, _THROUGHPUT_DEPTH = (128 * KIB, MIB), 32
_FOLDER_BYTES = 8 * GIB


@dataclass(frozen=True)
class Profile:
    active_share: float
    write_cache: bool
    workers: int
    depth: int


PROFILES = {"client": Profile(0.75, True, 2, 16), "enterprise": Profile(1, False, 4, 32)}


class Parameters(Strict):
    profile: Literal["client", "enterprise"] = "client"
    tests: list[Literal["iops", "throughput", "latency", "saturation"]] = Field(
        default=["iops", "throughput", "latency", "saturation"], min_length=1
    )
    capacity: Size | None = None
    """What stands for the drive's capacity: by default all of it, or 8 GiB in a folder."""
    step_time: Duration = Field(default=60, ge=0.01)
    most_rounds: int = Field(default=25, ge=5, le=100)
    blocks: list[Size] = _BLOCKS
    """The specification's block sizes to keep. The tracked ones always stay."""
    mixes: list[Annotated[int, Field(ge=0, le=100)]] = _MIXES
    saturation_time: Duration = Field(default=24 * 3600, gt=0)
    write_limit: Size | None = None


@dataclass(frozen=True)
class _Tests:
    p: Parameters
    capacity_bytes: int
    span_bytes: int
    blocks: list[int]
    mixes: list[int]

    def _step(self, mix: int, block: int, workers: int, depth: int) -> Fio:
        return Fio(
            name=f"read{mix}-block{block}",
            pattern="random",
            read_percent=mix,
            block_bytes=block,
            workers=workers,
            depth=depth,
            span_bytes=self.span_bytes,
            seconds=self.p.step_time,
            limit_bytes=self.p.write_limit if mix < 100 else None,
        )

    def _rounds(self, name: str, test: str, steps: list[Fio], tracked_bytes: int) -> Condition:
        rounds = UntilSteady(
            steps=steps,
            tracked=f"read0-block{tracked_bytes}",
            metric="latency" if test == "latency" else "iops",
            most_rounds=self.p.most_rounds,
        )
        prepared = fill(self.span_bytes, name="precondition", limit_bytes=2 * self.capacity_bytes)
        return Condition(name=name, tags={"test": test}, steps=[Erase(), prepared, rounds])

    def iops(self) -> Iterator[Condition]:
        profile = PROFILES[self.p.profile]
        steps = [
            self._step(mix, block, profile.workers, profile.depth)
            for mix in self.mixes
            for block in self.blocks
        ]
        yield self._rounds("iops", "iops", steps, TRACKED_BYTES)

    def throughput(self) -> Iterator[Condition]:
        kept = [block for block in _THROUGHPUT_BLOCKS if block in self.blocks]
        for block in kept or _THROUGHPUT_BLOCKS[:1]:
            steps = [self._step(mix, block, 1, _THROUGHPUT_DEPTH) for mix in (100, 0)]
            steps = [step.replace(pattern="sequential") for step in steps]
            yield self._rounds(f"throughput-{block // KIB}k", "throughput", steps, block)

    def latency(self) -> Iterator[Condition]:
        steps = [
            self._step(mix, block, 1, 1)
            for mix in _LATENCY_MIXES
            for block in _LATENCY_BLOCKS
            if mix in self.mixes and block in self.blocks
        ]
        yield self._rounds("latency", "latency", steps, TRACKED_BYTES)

    def saturation(self) -> Iterator[Condition]:
        profile = PROFILES[self.p.profile]
        endless = {"name": "saturate", "seconds": self.p.saturation_time, "log": "time"}
        endless |= {"log_interval_s": self.p.step_time}
        endless |= {"limit_bytes": FILLS_TO_SATURATE * self.capacity_bytes}
        step = self._step(0, TRACKED_BYTES, profile.workers, profile.depth)
        steps = [Erase(), step.replace(**endless)]
        yield Condition(name="saturation", tags={"test": "saturation"}, steps=[*steps])


def _departures(tests: _Tests, target: Target) -> Iterator[str]:
    p, facts, standard = tests.p, target.facts, Parameters()
    states = {True: "on", False: "off", None: "in an unknown state"}
    wanted = PROFILES[p.profile].write_cache
    if facts.write_cache != wanted:
        yield (
            f"The drive's write cache is left {states[facts.write_cache]}; the {p.profile} "
            f"settings want it {states[wanted]}."
        )
    if not target.whole:
        yield "A folder cannot be purged, and its filesystem is measured along with the drive."
    elif "erase" in facts.cannot:
        yield f"The drive is not purged. {facts.cannot['erase']}"
    if tests.capacity_bytes < 0.99 * facts.capacity_bytes:
        used, whole = format_size(tests.capacity_bytes), format_size(facts.capacity_bytes)
        yield f"{used} stands for the capacity of {whole}."
    if small := [block for block in _BLOCKS if block < facts.block_bytes]:
        yield (
            f"Transfers of {', '.join(map(format_size, small))} are left out: the drive accepts "
            f"nothing under {format_size(facts.block_bytes)}."
        )
    if set(_BLOCKS) - set(small) != set(tests.blocks):
        yield f"The only block sizes are {', '.join(map(format_size, tests.blocks))}."
    if tests.mixes != _MIXES:
        yield f"The only mixes are {', '.join(f'{mix}%' for mix in tests.mixes)} reads."
    yield from shorter("Each step", p.step_time, standard.step_time)
    if p.most_rounds != standard.most_rounds:
        yield f"At most {p.most_rounds} rounds run, not {standard.most_rounds}."
    yield from capped("A step that writes", p.write_limit)
    if {"iops", "throughput", "latency"} & set(p.tests):
        yield "The drive rests for about half a second between steps, while fio starts."
    if "throughput" in p.tests:
        yield "Each sequential step starts again at the beginning of the active range."
    if "saturation" in p.tests:
        yield "Write saturation ends by time or amount written, not by the steady-state rule."


def plan(p: Parameters, target: Target) -> Plan:
    capacity = target.span(p.capacity or (None if target.whole else _FOLDER_BYTES))
    span = target.span(round(PROFILES[p.profile].active_share * capacity))
    kept = {TRACKED_BYTES, *(block for block in p.blocks if block >= target.facts.block_bytes)}
    blocks = [block for block in _BLOCKS if block in kept]
    tests = _Tests(p, capacity, span, blocks, sorted({0, *p.mixes}, reverse=True))
    parts = {"iops": tests.iops, "throughput": tests.throughput, "latency": tests.latency}
    parts["saturation"] = tests.saturation
    return Plan(
        conditions=[each for name in dict.fromkeys(p.tests) for each in parts[name]()],
        departures=list(_departures(tests, target)),
        scaled_down=capacity < 0.99 * target.span() or not target.whole,
    )


EXPERIMENT = Experiment(
    name="pts",
    order=110,
    parameters=Parameters,
    scales={
        "quick": {"capacity": "512MiB", "step_time": "500ms", "most_rounds": 10}
        | {"blocks": ["128KiB", "4KiB"], "mixes": [100, 65, 0]}
        | {"saturation_time": "20s", "write_limit": "128MiB"},
        "smoke": {"capacity": "8MiB", "step_time": "20ms", "most_rounds": 5}
        | {"blocks": ["4KiB"], "mixes": [0], "saturation_time": "200ms", "write_limit": "8MiB"},
    },
    plan=plan,
    tags=["round", "test"],
    by_default=False,
)
