"""Fill a span, then run CrystalDiskMark's rows in rounds: the large requests, then the small."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from drivelab.plans.plan import (
    Condition,
    Experiment,
    Plan,
    Target,
    fill,
    lead_in,
    one_way,
    shorter,
    smaller,
)
from drivelab.plans.steps import Erase, Fio, Rounds
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GB, GIB, KIB, MB, MIB, align_down, format_size

DIRECTIONS = ("read", "write")
_NVME_LINKS = ("NVMe", "PCI", "Apple Fabric")


@dataclass(frozen=True)
class Row:
    name: str
    pattern: Literal["sequential", "random"]
    block_bytes: int
    depth: int
    workers: int = 1
    write_weight: float = 1
    """Its part of a round's written bytes. A pass then lasts 40 ms or more, even at 14 GB/s."""

    @property
    def unit(self) -> str:
        return "MB/s" if self.pattern == "sequential" else "IOPS"

    @property
    def shape(self) -> str:
        workers = f", {self.workers} workers" if self.workers > 1 else ""
        return f"{format_size(self.block_bytes)}, depth {self.depth}{workers}"

    def condition(self, direction: str) -> str:
        return f"{self.name} {direction}"

    def described(self, direction: str) -> str:
        """The row in words, such as `sequential reads (1 MiB, depth 8)`."""
        return f"{self.pattern} {direction}s ({self.shape})"


SEQ1M_Q8 = Row("SEQ1M Q8T1", "sequential", MIB, 8, write_weight=2.6)
SEQ1M_Q1 = Row("SEQ1M Q1T1", "sequential", MIB, 1, write_weight=1.8)
SEQ128K_Q32 = Row("SEQ128K Q32T1", "sequential", 128 * KIB, 32, write_weight=2.6)
RND4K_Q32_T16 = Row("RND4K Q32T16", "random", 4 * KIB, 32, 16, write_weight=1.6)
RND4K_Q32 = Row("RND4K Q32T1", "random", 4 * KIB, 32)
RND4K_Q1 = Row("RND4K Q1T1", "random", 4 * KIB, 1)
ROWS = (SEQ1M_Q8, SEQ1M_Q1, SEQ128K_Q32, RND4K_Q32_T16, RND4K_Q32, RND4K_Q1)

CORES_FOR_16_WORKERS = 8
_PLACES = 14
"""Where sequential passes start. Fewer would bring one back to what a disk has just read."""
_SLOWEST_BYTES_PER_S = 15 * MB
"""A stick that is slower may take many seconds to empty one queue of small writes."""


class Parameters(Strict):
    span: Size = GIB
    fill_time: Duration = 0
    """Unless it is 0, the span is no more than the drive fills in about this time."""
    lead_in: Duration = 5
    pass_time: Duration = Field(default=5, gt=0)
    rounds: int = Field(default=5, ge=1, le=100)
    time: Duration = Field(default=180, gt=0)
    """The time for large requests, and again for small. Rounds that do not fit are dropped."""
    write_limit: Size = 20 * GB
    """The limit on all write passes together. Ratings assume writes that fit the cache."""
    nvme_rows: bool | Literal["auto"] = "auto"


def _rows(p: Parameters, target: Target) -> list[Row]:
    is_nvme = (target.facts.link or "").startswith(_NVME_LINKS)
    left_out = set()
    if not (is_nvme if p.nvme_rows == "auto" else p.nvme_rows):
        left_out = {SEQ128K_Q32, RND4K_Q32_T16}
    elif p.nvme_rows == "auto" and target.cores < CORES_FOR_16_WORKERS:
        left_out = {RND4K_Q32_T16}
    return [row for row in ROWS if row not in left_out]


def _pass(p: Parameters, span: int, row: Row, direction: str, chosen: list[Row]) -> Fio:
    share = row.write_weight / sum(each.write_weight for each in chosen)
    limit = int(p.write_limit / p.rounds * share) if direction == "write" else None
    name = row.condition(direction).lower().replace(" ", "-")
    queue = {"depth": row.depth, "workers": row.workers}
    step = one_way(name, row.pattern, direction, row.block_bytes, span, **queue)
    return step.replace(tags={"test": row.name}, seconds=p.pass_time, limit_bytes=limit)


def _rounds(p: Parameters, target: Target, span: int, pattern: str) -> Rounds:
    chosen = _rows(p, target)
    # Each shallow queue follows a deep one, which has spent any burst credits.
    passes = [
        _pass(p, span, row, direction, chosen)
        for direction in DIRECTIONS
        for row in chosen
        if row.pattern == pattern
    ]
    fitting = max(int(p.time / p.pass_time / len(passes)), 1)
    return Rounds(
        steps=passes,
        rounds=p.rounds,
        lead_in=lead_in(passes[0], p.lead_in),
        rounds_a_launch=fitting if target.bytes_per_s > _SLOWEST_BYTES_PER_S else 1,
        budget_s=p.time,
        alternate=False,
        stride_bytes=align_down(span / _PLACES, MIB),
    )


def plan(p: Parameters, target: Target) -> Plan:
    span, chosen = target.span(target.within(p.fill_time, p.span)), _rows(p, target)
    full = Parameters()
    departures = [
        *smaller("The span", span, full.span),
        *shorter("A pass", p.pass_time, full.pass_time),
        f"Write passes end early so as to total {format_size(p.write_limit)} at most, and each "
        "ends with a flush.",
    ]
    if SEQ128K_Q32 in chosen and RND4K_Q32_T16 not in chosen:
        departures.append(
            f"{RND4K_Q32_T16.name} is left out: it needs {CORES_FOR_16_WORKERS} cores."
        )
    tests = [_rounds(p, target, span, pattern) for pattern in ("sequential", "random")]
    return Plan(
        conditions=[Condition(name="rows", steps=[Erase(), fill(span), *tests])],
        departures=departures,
    )


_QUICK = {"fill_time": "4s", "pass_time": "1200ms", "rounds": 3, "time": "24s"}
_QUICK |= {"write_limit": "6.4GB"}
EXPERIMENT = Experiment(
    name="rated",
    order=1,
    parameters=Parameters,
    scales={
        "thorough": _QUICK,
        "quick": _QUICK,
        "smoke": {"span": "8MiB", "pass_time": "50ms", "rounds": 1, "write_limit": "128MiB"}
        | {"lead_in": 0},
    },
    plan=plan,
    tags=["test", "round", "reported_pass"],
    retired=["precision", "interleave", "rounds_at_once"],
)
