"""A table's times, which may be seconds, times of day or dates."""

import re
from datetime import UTC, datetime

import numpy as np

from drivelab.stats.arrays import Floats

_EPOCH_FROM_S = 10**8
_HOUR_S, _DAY_S = 3600, 86_400
# A smaller step back is a fault, or a clock of twelve hours that does not say so.
_MIDNIGHT_STEP_S = 18 * _HOUR_S
_CLOCK = re.compile(r"(\d{1,4}):(\d\d):(\d\d(?:[.,]\d+)?) ?([AP]M)?", re.IGNORECASE)


def clock_s(cell: str) -> float | None:
    if clock := _CLOCK.fullmatch(cell):
        hours = int(clock[1])
        if half := clock[4]:
            hours = hours % 12 + 12 * (half.upper() == "PM")
        return hours * _HOUR_S + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    try:
        moment = datetime.fromisoformat(cell) if ":" in cell else None
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


def elapsed(time_s: Floats, *, is_clock: bool) -> tuple[Floats, float | None]:
    """Seconds since one interval before the first row and, for dates, when that was."""
    known = np.flatnonzero(~np.isnan(time_s))
    is_dated = len(known) > 1 and time_s[known].min() >= _EPOCH_FROM_S
    if len(known) < 2 or not (is_dated or is_clock):
        return time_s, None
    if not is_dated:
        time_s = time_s.copy()
        time_s[known[1:]] += _DAY_S * np.cumsum(np.diff(time_s[known]) < -_MIDNIGHT_STEP_S)
    gaps_s = np.diff(np.unique(time_s[known]))
    # A stopwatch's times start from zero already.
    start_s = max(float(time_s[known].min() - (np.median(gaps_s) if len(gaps_s) else 0)), 0)
    return np.round(time_s - start_s, 6), start_s if is_dated else None
