"""Sizes and durations as people write and read them. MB and GB are decimal, MiB and GiB binary."""

import math
import re
from collections.abc import Callable

KIB, MIB, GIB, TIB = 2**10, 2**20, 2**30, 2**40
KB, MB, GB, TB = 10**3, 10**6, 10**9, 10**12

_TIME_UNITS = {
    "ns nsec nsecs nanosecond nanoseconds": 1,
    "us µs μs usec µsec μsec usecs microsecond microseconds": 10**3,
    "ms msec msecs millis millisecond milliseconds": 10**6,
    "s sec secs second seconds": 10**9,
    "min mins minute minutes": 60 * 10**9,
    "h hr hrs hour hours": 3600 * 10**9,
}
NANOSECONDS = {name: size for names, size in _TIME_UNITS.items() for name in names.split()}
"""The nanoseconds in each unit of time, the smallest first."""


def unit_bytes(unit: str, base: int = 1000) -> float | None:
    """Bytes in `MB`, `MiB`, `Mbit`, `k` and so on. `base` is for a prefix without an `i`."""
    if not (match := re.fullmatch(r"(?:([kmgtpe])(i?))?(b|bit)?", unit.lower())):
        return None
    size: int = (1024 if match[2] else base) ** " kmgtpe".index(match[1] or " ")
    return size / 8 if match[3] == "bit" else size


def _quantity(value: object, size_of: Callable[[str], float | None]) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if not isinstance(value, str):
        return value if math.isfinite(value) and value >= 0 else None
    if not (match := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-zµμ]*)\s*", value.lower())):
        return None
    size = size_of(match[2]) if match[2] else 1
    return float(match[1]) * size if size else None


def parse_size(value: object) -> int:
    """Bytes in a size such as `4KiB`, `16 GB` or a plain count. A bare `4k` is ambiguous."""
    size = _quantity(value, lambda unit: unit_bytes(unit) if "b" in unit else None)
    if size is None:
        raise ValueError(f"{value!r} is not a size; write it like 4KiB, 500 MB or 1.5 GB")
    return round(size)


def parse_duration(value: object) -> float:
    """Seconds in a duration such as `500ms`, `30min` or a plain count."""
    seconds = _quantity(value, lambda unit: NANOSECONDS.get(unit, 0) / 1e9)
    if seconds is None:
        raise ValueError(f"{value!r} is not a duration; write it like 500ms, 90s, 30min or 2h")
    return float(seconds)


def format_number(value: float, digits: int = 3) -> str:
    """`digits` significant figures, with thousands separators."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def _trimmed(value: float) -> str:
    text = format_number(value)
    return text.rstrip("0").rstrip(".") if "." in text else text


def format_size(size: float) -> str:
    """Binary units where they make the size a round number, else decimal."""
    if size % KB or size % MIB == 0:
        for name, unit in (("TiB", TIB), ("GiB", GIB), ("MiB", MIB), ("KiB", KIB)):
            if unit <= size < 1024 * unit and size % unit == 0:
                return f"{int(size // unit)} {name}"
    for name, unit in (("TB", TB), ("GB", GB), ("MB", MB), ("kB", KB)):
        if size >= unit:
            return f"{_trimmed(size / unit)} {name}"
    return f"{size:.0f} B"


def format_duration(seconds: float) -> str:
    if 0 < seconds < 0.1:
        return f"{_trimmed(seconds * 1000)} ms"
    if seconds < 120 and seconds != 60:
        return f"{_trimmed(seconds)} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s" if rest else f"{minutes} min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def align_down(size: float, unit: int) -> int:
    """fio drops partial blocks without a word, so sizes are made whole first."""
    return int(size // unit) * unit
