"""Interleaved rounds of the same four workloads, with each kind of data."""

from typing import Annotated, Literal

from pydantic import Field

from drivelab.plans.plan import (
    WORKLOADS,
    Condition,
    Experiment,
    Plan,
    Target,
    fill,
    shorter,
    smaller,
)
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, Erase, Fio, Step
from drivelab.schema import Duration, Size, Strict
from drivelab.units import GIB, format_size


class Parameters(Strict):
    span: Size = 8 * GIB
    rounds: int = Field(default=5, ge=1, le=100)
    random_time: Duration = Field(default=180, gt=0)
    sequential_time: Duration = Field(default=60, gt=0)
    write_limit: Size | None = None
    """Ends a write early, so that a fast drive is not worn for nothing."""
    sweep: list[Annotated[int, Field(ge=0, le=100)]] = [25, 50, 75]


def _workload(
    p: Parameters,
    span: int,
    pattern: Literal["random", "sequential"],
    direction: str,
    percent: int,
) -> Fio:
    block, depth = WORKLOADS[pattern]
    return Fio(
        name=f"{pattern}-{direction}-{percent}",
        tags={"workload": f"{pattern}-{direction}"},
        pattern=pattern,
        read_percent=100 * (direction == "read"),
        block_bytes=block,
        depth=depth,
        span_bytes=span,
        compressible_percent=percent,
        seconds=p.random_time if pattern == "random" else p.sequential_time,
        limit_bytes=p.write_limit if direction == "write" else None,
    )


def _round(p: Parameters, span: int, number: int) -> Condition:
    # Every other round runs backwards, so that neither kind of data always goes first.
    order = 1 if number % 2 else -1
    levels = sorted({INCOMPRESSIBLE, REPEATING, *p.sweep})[::order]
    steps: list[Step] = [Erase(), fill(span)]
    steps += [_workload(p, span, "sequential", "write", percent) for percent in levels]
    for percent in (INCOMPRESSIBLE, REPEATING)[::order]:
        steps += [
            fill(span, name=f"fill-{percent}", compressible_percent=percent),
            _workload(p, span, "sequential", "read", percent),
            _workload(p, span, "random", "read", percent),
            _workload(p, span, "random", "write", percent),
        ]
    return Condition(name=f"round-{number}", tags={"round": number}, steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    span, article = target.span(p.span), Parameters()
    departures = [
        *smaller("The span", span, article.span),
        *shorter("Each random test", p.random_time, article.random_time),
        *shorter("Each sequential test", p.sequential_time, article.sequential_time),
    ]
    if p.write_limit:
        departures.append(
            f"A write test ends early once it has moved {format_size(p.write_limit)}."
        )
    return Plan(
        conditions=[_round(p, span, number) for number in range(1, p.rounds + 1)],
        departures=departures,
        scaled_down=span < target.span(article.span),
    )


EXPERIMENT = Experiment(
    name="patterns",
    order=10,
    parameters=Parameters,
    scales={
        "quick": {"span": "192MiB", "rounds": 4, "write_limit": "128MiB"}
        | {"random_time": "600ms", "sequential_time": "600ms"},
        "smoke": {"span": "8MiB", "rounds": 2, "write_limit": "8MiB", "sweep": []}
        | {"random_time": "50ms", "sequential_time": "50ms"},
    },
    plan=plan,
)
