"""Numbers as they are written in sentences and tables."""

import math
from collections.abc import Iterable

from drivelab.stats.intervals import Estimate
from drivelab.units import format_number


def interval(estimate: Estimate) -> str:
    if not estimate.has_interval:
        return "–"
    # Speeds, times and their ratios cannot be negative, whatever a wide interval says.
    low = format_number(max(estimate.low, 0) if estimate.value >= 0 else estimate.low)
    if math.isinf(estimate.high):
        return f"{low} or more"
    return f"{low} to {format_number(estimate.high)}"


def amount(estimate: Estimate, unit: str = "") -> str:
    """Such as `312 MB/s (298 to 327)`."""
    text = f"{format_number(estimate.value)} {unit}".strip()
    return f"{text} ({interval(estimate)})" if estimate.has_interval else text


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "–"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:.0%}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")
