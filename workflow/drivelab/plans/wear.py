"""The Neutron XT review's random writes, with which several experiments wear a drive."""

from drivelab.drives.base import Facts
from drivelab.plans.plan import Target
from drivelab.plans.steps import Fio
from drivelab.values.schema import Scale
from drivelab.values.units import GB, GIB, KIB, format_size

_FOLDER_SPAN = 16 * GIB


_LEAST_SPARE = 0.07
_ARTICLE_CAPACITY = 240 * GB


def worn_span(target: Target, wanted_bytes: int | None) -> int:
    return target.span(wanted_bytes or (None if target.whole else _FOLDER_SPAN))


def covers_drive(target: Target, span_bytes: int) -> bool:
    return target.whole and span_bytes == target.span()


def random_writes(name: str, span_bytes: int, seconds: float, limit_bytes: int | None) -> Fio:
    """The article's workload, which is also its way to wear a drive."""
    return Fio(
        name=name,
        pattern="random",
        read_percent=0,
        block_bytes=4 * KIB,
        depth=32,
        span_bytes=span_bytes,
        seconds=seconds,
        limit_bytes=limit_bytes,
        flush=True,
        timed_whole=True,
    )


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
    """Where the flash is unknown, the drive is taken to hide the least that any SSD does."""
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
