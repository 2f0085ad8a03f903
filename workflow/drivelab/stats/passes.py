"""The speed of a pass, from its log, and a lasting fall among passes.

A pass starts on whatever the rest before it left: saved-up allowance, an empty buffer or a sleeping
drive. So its start does not count.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from drivelab.stats.arrays import Floats

_LONGEST_START_S = 5
# Throttles hand out their allowance in slices of 100 or 50 ms, which a mean over this evens out.
_SLICE_S = 0.1
_STALL_S, _WAKE_UP_S = 0.25, 0.02
_FLUSH_SHARE = 0.03
_FEWEST_ROWS, _FEW_REQUESTS, _MOMENTS = 6, 500, 600

_SAME_LEVEL, _LEAST_FALL = 0.03, 0.15
"""On a log scale."""
_SPREADS, _SPREADS_FOR_ONE_PASS = 6, 20
"""How far a fall must exceed the usual spread of a test's passes."""


class Settled(NamedTuple):
    rate: float
    """Requests a second."""
    latency_factor: float = 1
    """Mean latency at that rate, over the mean of the whole pass."""
    ahead_s: float = np.nan
    """The furthest that any stretch got ahead of that rate. NaN if the pass stalled."""


def settled(
    time_s: Floats, done: Floats, total: float, runtime_s: float, planned_s: float, flushed: bool
) -> Settled:
    """The slope of requests against time, over the second half of a pass or after its first 5 s.

    The log has `done` requests by each `time_s`. `total` and `runtime_s` include any final flush.
    """
    whole = Settled(total / runtime_s)
    if len(time_s) < _FEWEST_ROWS:
        return whole
    gaps = np.diff(time_s, prepend=0)
    usual_gap_s = float(np.median(gaps))
    # A stall outlasts the pass, so half a pass would give it twice its weight.
    if gaps.max() > _STALL_S + 2 * usual_gap_s:
        return whole
    time_s, done = np.append(0, time_s), np.append(0, done)
    end_s = min(planned_s, time_s[-1])
    # Few requests make a coarse log, of which half would be too little.
    start_s = min(end_s / (2 if total > _FEW_REQUESTS else 3), _LONGEST_START_S)
    moments, step_s = np.linspace(start_s, end_s, _MOMENTS, retstep=True)
    width = min(max(round(_SLICE_S / step_s), 1), _MOMENTS // 3)
    smoothed = np.convolve(np.interp(moments, time_s, done), np.ones(width) / width, "valid")
    rate = float(np.polyfit(moments[: len(smoothed)], smoothed, 1)[0])
    lead_s = done / rate - time_s
    ahead_s = float((lead_s - np.minimum.accumulate(lead_s)).max())
    flush_s = runtime_s - time_s[-1] - (total - done[-1]) / rate
    if flushed and flush_s > _FLUSH_SHARE * runtime_s:
        # A cache held some of it, and may have been filling up to the end.
        waking_s = min(max(gaps[0] - usual_gap_s, 0), _WAKE_UP_S)
        if (with_flush := total / (runtime_s - waking_s)) < rate:
            return Settled(with_flush, 1, ahead_s)
    return Settled(rate, done[-1] / time_s[-1] / rate, ahead_s)


class Fall(NamedTuple):
    """A lasting fall in speed. Passes are given by their index in time order."""

    moment: int
    """The pass in which, or just after which, speed fell."""
    before: list[int]
    """The passes at the first level, of the tests that fell or did not run again."""
    is_mixed: bool
    """Whether the pass at that moment is at neither level."""


def lasting_fall(tests: Sequence[Hashable], speeds: Sequence[float]) -> Fall | None:
    """Whether tests that took turns fell, at one moment, far beyond their scatter and for good."""
    logs, names = np.log(speeds), list(dict.fromkeys(tests))
    places = [np.flatnonzero([test == name for test in tests]) for name in names]

    def spreads(moment: int) -> list[float]:
        levels = (own[side] for own in places for side in (own < moment, own > moment))
        return [float(np.ptp(logs[level])) for level in levels if len(level) > 1] or [np.inf]

    widest = [max(spreads(moment)) for moment in range(len(logs))]
    fitting = [n for n, width in enumerate(widest) if width <= min(widest) + _SAME_LEVEL]
    # In the first or last round several moments fit. Take the outermost: the others would treat
    # the pass in which speed fell as a level of its own.
    moment = max(fitting, key=lambda n: abs(2 * n + 1 - len(logs)))
    spread = float(np.mean(spreads(moment)))
    own = next(each for each in places if moment in each)
    sides = [logs[own[own < moment]], logs[own[own > moment]]]
    is_high, is_low = (len(s) and abs(logs[moment] - s.mean()) < _SAME_LEVEL for s in sides)
    first: list[int] = []
    falls, witnesses = [], 0
    for each in places:
        before, after = each[each < moment + bool(is_high)], each[each > moment - bool(is_low)]
        # Where a side has no pass, the one in between shows whether speed fell.
        high, low = (logs[side if len(side) else each[each == moment]] for side in (before, after))
        fall = high.min() - low.max() if len(high) and len(low) else 0
        if has_fallen := fall > max(_LEAST_FALL, _SPREADS * spread):
            falls.append(fall)
            witnesses += min(len(high), len(low))
        first += before.tolist() if has_fallen or not len(after) else []
    is_sure = witnesses > 1 or (witnesses and falls[0] > _SPREADS_FOR_ONE_PASS * spread)
    return Fall(moment, sorted(first), not (is_high or is_low)) if is_sure else None
