"""The articles' workloads that several experiments use: the Air's two, and the Neutron's wear."""

from typing import Literal

from pydantic import Field

from drivelab.drives.base import Facts
from drivelab.plans.plan import Target, capped, one_way, shorter, smaller
from drivelab.plans.steps import Fio
from drivelab.values.schema import Duration, Scale, Size, Strict
from drivelab.values.units import GB, GIB, KIB, format_size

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

    def test(self, name: str, pattern: Pattern, direction: str, span: int, **more: object) -> Fio:
        block, depth = WORKLOADS[pattern]
        seconds = self.random_time if pattern == "random" else self.sequential_time
        limit = (self.write_limit or span) if direction == "write" else None
        step = one_way(name, pattern, direction, block, span, depth=depth, **more)
        return step.replace(seconds=seconds, limit_bytes=limit)

    def departures(self, span_bytes: int) -> list[str]:
        article = AirParameters()
        return [
            *smaller("The span", span_bytes, article.span),
            *shorter("Each random test", self.random_time, article.random_time),
            *shorter("Each sequential test", self.sequential_time, article.sequential_time),
            *capped("A write test", self.write_limit or span_bytes),
        ]


_FOLDER_SPAN = 16 * GIB


_LEAST_SPARE = 0.07
_ARTICLE_CAPACITY = 240 * GB


def worn_span(target: Target, wanted_bytes: int | None) -> int:
    return target.span(wanted_bytes or (None if target.whole else _FOLDER_SPAN))


def covers_drive(target: Target, span_bytes: float) -> bool:
    return target.whole and span_bytes == target.span()


def random_writes(name: str, span_bytes: int, seconds: float, limit_bytes: int | None) -> Fio:
    """The Neutron XT review's workload, which is also its way to wear a drive."""
    limits = {"seconds": seconds, "limit_bytes": limit_bytes, "timed_whole": True}
    return one_way(name, "random", "write", 4 * KIB, span_bytes, depth=32, **limits)


def light_wear(
    target: Target, span_bytes: int, seconds: float, published_s: float, limit_bytes: int | None
) -> bool:
    """Whether the random writes are less, for the drive's size, than the article's."""
    needed_s = published_s * min(1, span_bytes / _ARTICLE_CAPACITY)
    cut_short = limit_bytes is not None and limit_bytes < 2 * span_bytes
    return not covers_drive(target, span_bytes) or seconds < needed_s or cut_short


def wear_departures(target: Target, span_bytes: int, limit_bytes: int | None) -> list[str]:
    departures = []
    if not covers_drive(target, span_bytes):
        place = "The span is" if target.whole else "The test runs in a file of"
        departures.append(
            f"{place} {format_size(span_bytes)}, not the whole drive, so garbage collection may "
            "never be put under pressure."
        )
    if limit_bytes:
        departures.append(f"Random writes are capped at {format_size(limit_bytes)}.")
    return departures


def spare_bytes(facts: Facts, span_bytes: float) -> float:
    """The flash outside the span. If unknown, the least spare area of any SSD is assumed."""
    known = (facts.flash_bytes or 0) > facts.capacity_bytes
    raw = facts.flash_bytes or 0 if known else facts.capacity_bytes / (1 - _LEAST_SPARE)
    return raw - span_bytes


def steady_bytes(facts: Facts, span_bytes: float) -> float:
    """The random writes that steady state takes: through the spare area, and half a span more."""
    return max(spare_bytes(facts, span_bytes) + span_bytes / 2, facts.capacity_bytes / 2)


def why_no_trim_test(target: Target, scale: Scale) -> str | None:
    if target.whole:
        return None
    return (
        "It has to fill and trim a whole drive, which erases it. List a spare one with `device`, "
        "and use `scale: thorough`."
    )
