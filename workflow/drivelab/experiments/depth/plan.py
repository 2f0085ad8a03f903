"""Random transfers, varying one of depth, block size, workers and mix at a time."""

from typing import Annotated, NamedTuple

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, capped, fill, in_turn, lead_in
from drivelab.plans.steps import Erase, Fio, Idle, Rounds, Step
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB, MIB, align_down, format_size

BLOCK_BYTES = 4 * KIB
_Depth = Annotated[int, Field(ge=1, le=1024)]


class Parameters(Strict):
    span: Size = 8 * GIB
    fill_time: Duration = 0
    """Unless it is 0, the span is no more than the drive fills in about this time."""
    rounds: int = Field(default=3, ge=1, le=100)
    time: Duration = Field(default=30, gt=0)
    rest: Duration = 30
    """The pause before each point that writes, so that it starts with an empty cache."""
    lead_in: Duration = 3
    """With no `rest`, points of one kind run back to back after this untimed load."""
    write_limit: Size | None = None
    """The most that each point writes: by default the span, so that none fills a cache."""
    depths: list[_Depth] = Field(default=[1, 2, 4, 8, 16, 32, 64, 128, 256], min_length=1)
    base_depth: _Depth = 32
    """Held while block size, workers or mix varies."""
    blocks: list[Annotated[Size, Field(le=64 * MIB)]] = [16 * KIB, 64 * KIB, 128 * KIB, MIB]
    workers: list[Annotated[int, Field(ge=1, le=256)]] = [2, 4, 8]
    mixes: list[Annotated[int, Field(ge=0, le=100)]] = [90, 70, 50, 30, 10]


class _PlannedPoint(NamedTuple):
    read_percent: int
    block_bytes: int
    workers: int
    depth: int


def _points(p: Parameters, blocks: list[int]) -> list[_PlannedPoint]:
    points = {_PlannedPoint(mix, BLOCK_BYTES, 1, p.base_depth) for mix in p.mixes}
    for mix in (100, 0):
        base = _PlannedPoint(mix, BLOCK_BYTES, 1, p.base_depth)
        points |= {base._replace(depth=depth) for depth in [*p.depths, p.base_depth]}
        points |= {base._replace(block_bytes=block) for block in blocks}
        points |= {base._replace(workers=workers) for workers in p.workers}
    return sorted(points)


def _pass(p: Parameters, span: int, point: _PlannedPoint) -> Fio:
    writes = point.read_percent < 100
    return Fio(
        name="read{}-block{}-workers{}-depth{}".format(*point),
        pattern="random",
        **point._asdict(),
        span_bytes=align_down(span, point.block_bytes),
        seconds=p.time,
        limit_bytes=(p.write_limit or span) if writes else None,
        flush=writes,
        histogram=point.block_bytes == BLOCK_BYTES and point.workers == 1,
    )


def _with_rests(p: Parameters, span: int, passes: list[Fio], number: int) -> Condition:
    steps: list[Step] = [Erase(), fill(span)]
    for step in sorted(in_turn(passes, number), key=lambda step: step.flush):
        steps += [Idle(name=f"before-{step.name}", seconds=p.rest), step] if step.flush else [step]
    return Condition(name=f"round-{number}", tags={"round": number}, steps=steps)


def _back_to_back(p: Parameters, span: int, passes: list[Fio]) -> Condition:
    steps: list[Step] = [Erase(), fill(span)]
    for is_small in (False, True):
        own = [each for each in passes if (each.block_bytes == BLOCK_BYTES) == is_small]
        own.sort(key=lambda step: (step.flush, -step.block_bytes))
        if own:
            steps.append(Rounds(steps=own, rounds=p.rounds, lead_in=lead_in(own[0], p.lead_in)))
    return Condition(name="rounds", steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    span = target.span(target.within(p.fill_time, p.span))
    blocks = [each for each in p.blocks if each % target.facts.block_bytes == 0 and each <= span]
    departures = [
        f"Blocks of {format_size(block)} are left out: they do not fit the drive's sectors or span."
        for block in p.blocks
        if block not in blocks
    ]
    departures += capped("A point that writes", p.write_limit or span)
    passes = [_pass(p, span, point) for point in _points(p, blocks)]
    rounds = [_with_rests(p, span, passes, number) for number in range(1, p.rounds + 1)]
    return Plan(
        conditions=rounds if p.rest else [_back_to_back(p, span, passes)],
        departures=departures,
        scaled_down=span < target.span(Parameters().span),
    )


EXPERIMENT = Experiment(
    name="depth",
    order=90,
    parameters=Parameters,
    scales={
        "quick": {"span": "1GiB", "fill_time": "4s", "rounds": 1, "time": "1s", "rest": 0}
        | {"write_limit": "192MiB", "depths": [1, 2, 4, 8, 32], "base_depth": 8}
        | {"blocks": ["32KiB", "256KiB"], "workers": [4], "mixes": [70]},
        "smoke": {"span": "8MiB", "rounds": 1, "time": "50ms", "rest": 0, "lead_in": 0}
        | {"write_limit": "64MiB", "depths": [1, 4], "base_depth": 4}
        | {"blocks": ["64KiB"], "workers": [2], "mixes": []},
    },
    plan=plan,
    turn=5,
    tags=["round"],
)
