"""The MacBook Air review's two workloads, which several experiments use."""

from typing import Literal

from pydantic import Field

from drivelab.plans.plan import capped, shorter, smaller
from drivelab.plans.steps import Fio
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB, format_size

type Pattern = Literal["sequential", "random"]
WORKLOADS = {"random": (4 * KIB, 3), "sequential": (128 * KIB, 1)}
"""Block size and queue depth."""


def describe(pattern: str, verb: str) -> str:
    block, depth = WORKLOADS[pattern]
    return f"{format_size(block)} {pattern} {verb}, depth {depth}"


class AirParameters(Strict):
    span: Size = 8 * GIB
    fill_time: Duration = 0
    """Unless it is 0, the span is no more than the drive fills in about this time."""
    rounds: int = Field(default=5, ge=1, le=100)
    random_time: Duration = Field(default=180, gt=0)
    sequential_time: Duration = Field(default=60, gt=0)
    write_limit: Size | None = None
    """Ends a write early, before it can use up a cache. By default it is the span."""
    rest: Duration = 60
    """Before each write that is compared with another, for the cache to empty."""

    def test(self, pattern: Pattern, direction: str, span_bytes: int, **more: object) -> Fio:
        block, depth = WORKLOADS[pattern]
        return Fio(
            pattern=pattern,
            read_percent=100 if direction == "read" else 0,
            block_bytes=block,
            depth=depth,
            span_bytes=span_bytes,
            seconds=self.random_time if pattern == "random" else self.sequential_time,
            limit_bytes=(self.write_limit or span_bytes) if direction == "write" else None,
            flush=direction == "write",
            **more,
        )

    def departures(self, span_bytes: int) -> list[str]:
        article = AirParameters()
        return [
            *smaller("The span", span_bytes, article.span),
            *shorter("Each random test", self.random_time, article.random_time),
            *shorter("Each sequential test", self.sequential_time, article.sequential_time),
            *capped("A write test", self.write_limit or span_bytes),
        ]
