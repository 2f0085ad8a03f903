"""One large span is filled, then read at random over ever more of it, in interleaved rounds."""

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, lead_in, one_way, rest
from drivelab.plans.steps import Erase, Rounds
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB, MIB

TELLING_SPAN_BYTES = 128 * GIB
"""A drive without DRAM often borrows 64 MB of the computer's, which maps half of this."""


class Parameters(Strict):
    span: Size = 256 * GIB
    smallest: Size = Field(default=64 * MIB, ge=MIB)
    rounds: int = Field(default=5, ge=1, le=100)
    time: Duration = Field(default=5, gt=0)
    lead_in: Duration = 5
    rest: Duration = 300
    """The pause after the fill, so that reads are not served from the faster write cache."""


def _spans(smallest: int, largest: int) -> list[int]:
    """Powers of two, so that drives share them, and then the largest unless it is near the last."""
    powers = [2**n for n in range(largest.bit_length()) if 2**n >= smallest]
    return powers if powers and largest < 1.4 * powers[-1] else [*powers, largest]


def plan(p: Parameters, target: Target) -> Plan:
    spans = _spans(p.smallest, target.span(p.span))
    reads = [
        one_way(f"read-{span // MIB}", "random", "read", 4 * KIB, span, seconds=p.time)
        for span in spans
    ]
    rounds = Rounds(steps=reads, rounds=p.rounds, lead_in=lead_in(reads[0], p.lead_in))
    steps = [Erase(), fill(spans[-1]), *rest("fill", p.rest), rounds]
    return Plan(
        conditions=[Condition(name="spans", steps=steps)],
        scaled_down=spans[-1] < TELLING_SPAN_BYTES,
    )


EXPERIMENT = Experiment(
    name="working-set",
    order=94,
    parameters=Parameters,
    scales={
        "thorough": {"span": "128GiB", "time": "1s", "rest": "2min"},
        "quick": {"span": "1GiB", "rounds": 4, "time": "1s", "rest": 0},
        "smoke": {"span": "8MiB", "smallest": "4MiB", "rounds": 2, "time": "50ms", "rest": 0}
        | {"lead_in": 0},
    },
    plan=plan,
    tags=["round"],
    by_default=False,
)
