"""A span is filled, and every trace is replayed on it in each round."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, in_turn, rest
from drivelab.plans.replay import replay_of
from drivelab.plans.steps import Erase, Step
from drivelab.results.settings import as_list
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB

SHIPPED = {
    "install": "Installing packages",
    "build": "Cloning and building",
    "database": "A database under load",
}


class Parameters(Strict):
    traces: Annotated[list[str], BeforeValidator(as_list)] = Field(default=[*SHIPPED], min_length=1)
    """Names of ours, or paths of the user's."""
    span: Size = 8 * GIB
    """The most that a trace is spread over."""
    trace_limit: Size = 64 * GIB
    """Ends a replay, counting reads and writes."""
    rounds: int = Field(default=5, ge=1, le=100)
    rest: Duration = 30

    @field_validator("traces")
    @classmethod
    def _names_differ(cls, traces: list[str]) -> list[str]:
        if len({Path(each).name for each in traces}) < len(traces):
            raise ValueError("two traces have the same name; rename one file, or leave it out")
        return traces


def plan(p: Parameters, target: Target) -> Plan:
    replays, departures = [], []
    for number, source in enumerate(p.traces, 1):
        replay, changes = replay_of(
            source,
            name=f"trace-{number}",
            room_bytes=target.span(p.span),
            sector_bytes=target.facts.block_bytes,
            limit_bytes=p.trace_limit,
        )
        replays.append(replay)
        departures += changes
    steps: list[Step] = [Erase(), fill(max(each.span_bytes for each in replays))]
    for number in range(1, p.rounds + 1):
        for replay in (each.numbered(number) for each in in_turn(replays, number)):
            steps += [*rest(replay.name, p.rest), replay]
    return Plan(conditions=[Condition(name="replays", steps=steps)], departures=departures)


EXPERIMENT = Experiment(
    name="apps",
    order=96,
    parameters=Parameters,
    scales={
        "thorough": {"rest": "2s"},
        "quick": {"span": "256MiB", "trace_limit": "512MiB", "rounds": 3, "rest": 0},
        "smoke": {"span": "8MiB", "trace_limit": "2MiB", "rounds": 1, "rest": 0},
    },
    plan=plan,
    tags=["round", "trace"],
    by_default=False,
)
