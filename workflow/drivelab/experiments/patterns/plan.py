"""Interleaved rounds of the same four workloads, with each kind of data."""

from typing import Annotated

from pydantic import Field

from drivelab.plans.articles import AirParameters, Pattern
from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, in_turn, lead_in, rest
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, Erase, Fio, Rounds, Step
from drivelab.values.schema import Duration
from drivelab.values.units import MIB, align_down

_PAIRS_A_LAUNCH = 3


class Parameters(AirParameters):
    sweep: list[Annotated[int, Field(ge=0, le=100)]] = [25, 50, 75]
    pairs: int = Field(default=0, ge=0, le=100)
    """The most pairs of sequential writes. If set, rounds share launches of fio."""
    pairs_time: Duration = Field(default=16, gt=0)
    """A slow drive gets as many of those as fit into this."""
    lead_in: Duration = 3
    """Used with `pairs`, where no rests part the rounds."""


def _workload(p: Parameters, span: int, pattern: Pattern, direction: str, percent: int) -> Fio:
    name, tags = f"{pattern}-{direction}-{percent}", {"workload": f"{pattern}-{direction}"}
    return p.test(name, pattern, direction, span, tags=tags, compressible_percent=percent)


def _round(p: Parameters, span: int, number: int) -> Condition:
    levels = in_turn(sorted({INCOMPRESSIBLE, REPEATING, *p.sweep}), number)
    steps: list[Step] = [Erase(), fill(span)]
    for percent in levels:
        steps += [*rest(f"{percent}", p.rest), _workload(p, span, "sequential", "write", percent)]
    for percent in in_turn([INCOMPRESSIBLE, REPEATING], number):
        steps += [
            fill(span, name=f"fill-{percent}", compressible_percent=percent),
            _workload(p, span, "sequential", "read", percent),
            _workload(p, span, "random", "read", percent),
            *rest(f"random-{percent}", p.rest),
            _workload(p, span, "random", "write", percent),
        ]
    return Condition(name=f"round-{number}", tags={"round": number}, steps=steps)


def _brief(p: Parameters, span: int) -> list[Condition]:
    """The short plan. Most time goes to the claim's two writes, each on half of the span."""
    half, ends = align_down(span / 2, MIB // 2), (INCOMPRESSIBLE, REPEATING)
    pair = [_workload(p, half, "sequential", "write", percent) for percent in ends]
    pairs = Rounds(
        steps=pair,
        rounds=p.pairs,
        lead_in=lead_in(pair[0], p.lead_in),
        rounds_a_launch=_PAIRS_A_LAUNCH,
        budget_s=p.pairs_time,
    )
    fills, large, small = [], [], []
    for offset, percent in zip((0, half), ends, strict=True):
        place = {"offset_bytes": offset}
        fills.append(fill(half, name=f"fill-{percent}", compressible_percent=percent, **place))
        large.append(_workload(p, half, "sequential", "read", percent).replace(**place))
        for direction in ("read", "write"):
            small.append(_workload(p, half, "random", direction, percent).replace(**place))
    between = [
        _workload(p, half, "sequential", "write", each) for each in sorted({*p.sweep} - {*ends})
    ]
    sweep = [Rounds(steps=between, rounds=p.rounds)] if between else []
    rounds = [
        Rounds(steps=large, rounds=p.rounds),
        Rounds(steps=small, rounds=p.rounds, lead_in=lead_in(small[0], p.lead_in)),
    ]
    return [
        Condition(name="pairs", steps=[Erase(), fill(half), pairs, *sweep]),
        Condition(name="others", steps=[Erase(), *fills, *rounds]),
    ]


def plan(p: Parameters, target: Target) -> Plan:
    span = target.span(target.within(p.fill_time, p.span))
    return Plan(
        conditions=_brief(p, span)
        if p.pairs
        else [_round(p, span, n) for n in range(1, p.rounds + 1)],
        departures=p.departures(span),
        scaled_down=span < target.span(Parameters().span),
    )


EXPERIMENT = Experiment(
    name="patterns",
    order=10,
    parameters=Parameters,
    scales={
        "quick": {"span": "384MiB", "fill_time": "2s", "rounds": 3, "pairs": 12, "rest": 0}
        | {"write_limit": "192MiB", "random_time": "1s", "sequential_time": "1s", "sweep": []},
        "thorough": {"fill_time": "20s", "rounds": 3, "pairs": 9, "pairs_time": "60s", "rest": 0}
        | {"write_limit": "512MiB", "random_time": "4s", "sequential_time": "4s", "sweep": [50]},
        "smoke": {"span": "8MiB", "rounds": 2, "write_limit": "64MiB", "sweep": [], "rest": 0}
        | {"random_time": "50ms", "sequential_time": "50ms"},
    },
    plan=plan,
    tags=["round", "workload"],
)
