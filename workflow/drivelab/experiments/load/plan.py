"""For reads alone and reads among writes: the peak rate, then random arrivals at shares of it."""

from typing import Annotated

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, capped, fill, lead_in
from drivelab.plans.steps import Erase, Fio, RisingLoad
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB

READS, MIXED = "reads", "reads among writes"
# A worker of fio's lets its requests finish before it waits for the next arrival, so it takes many
# workers for arrivals not to depend on completions. An Intel Mac allows no more than these.
WORKERS, DEPTH = 16, 8


class Parameters(Strict):
    span: Size = 8 * GIB
    rounds: int = Field(default=3, ge=1, le=100)
    lead_in: Duration = 5
    time: Duration = Field(default=20, gt=0)
    percents: list[Annotated[int, Field(ge=1, le=100)]] = Field(
        default=[10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100], min_length=1
    )
    """The loads to offer, as percentages of the peak rate."""
    read_percent: int = Field(default=70, ge=10, le=90)
    """The share of reads in the mixed workload."""
    pass_limit: Size = 16 * GIB
    """Ends a pass that writes, counting its reads too."""
    p99_limit: Duration = Field(default=0.01, gt=0)


def _rising(p: Parameters, span: int, name: str, mix: str) -> RisingLoad:
    peak = Fio(
        name=name,
        tags={"mix": mix},
        pattern="random",
        read_percent=100 if mix == READS else p.read_percent,
        block_bytes=4 * KIB,
        span_bytes=span,
        depth=DEPTH,
        workers=WORKERS,
        seconds=p.time,
        limit_bytes=None if mix == READS else p.pass_limit,
        histogram=True,
    )
    return RisingLoad(peak=peak, percents=sorted(set(p.percents)))


def plan(p: Parameters, target: Target) -> Plan:
    span = target.span(p.span)
    loads = [_rising(p, span, "reads", READS), _rising(p, span, "mix", MIXED)]
    steps = [Erase(), fill(span), *filter(None, [lead_in(loads[0].peak, p.lead_in)]), *loads]
    return Plan(
        conditions=[
            Condition(name=f"round-{number}", tags={"round": number}, steps=steps)
            for number in range(1, p.rounds + 1)
        ],
        departures=capped("A pass that writes", p.pass_limit),
        scaled_down=span < target.span(Parameters().span),
    )


EXPERIMENT = Experiment(
    name="load",
    order=92,
    parameters=Parameters,
    scales={
        "thorough": {"span": "4GiB", "time": "3s", "pass_limit": "2GiB"},
        "quick": {"span": "256MiB", "rounds": 1, "time": "1500ms", "pass_limit": "256MiB"}
        | {"percents": [10, 30, 50, 70, 80, 90, 100]},
        "smoke": {"span": "8MiB", "rounds": 1, "time": "200ms", "pass_limit": "16MiB"}
        | {"percents": [10, 30], "lead_in": 0},
    },
    plan=plan,
    tags=["round", "mix", "load_percent", "offered_iops"],
    by_default=False,
)
