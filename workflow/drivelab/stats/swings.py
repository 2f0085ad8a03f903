"""Regular swings between a high and a low level, as when a drive throttles and cools by turns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drivelab.stats.arrays import Floats, best_split, moving_means, robust_deviation
from drivelab.stats.edges import SMALLEST_STEP

FEWEST_SWINGS = 4
SHORTEST_PHASE = 2
# In deviations about the levels. The two halves of plain noise lie 2.3 apart.
LEAST_SEPARATION = 3.5
# Most periods must lie within this share of the usual one.
PERIOD_TOLERANCE = 0.25
REGULAR_SHARE = 0.75
# Stops that take less of the time than this are isolated stalls, however punctual.
LEAST_STOPPED_SHARE = 0.15


@dataclass(frozen=True)
class Swings:
    """`falls` holds the first index of each slow phase."""

    falls: NDArray[np.intp]
    high: float
    low: float
    regular_share: float


def find_swings(values: Floats) -> Swings | None:
    """At the smoothing that shows them most regular, since noise cuts phases in two."""
    found = []
    width = 1
    while len(values) >= 2 * FEWEST_SWINGS * SHORTEST_PHASE * width:
        if swings := _swings_at(values, width):
            found.append(swings)
        width *= 3
    return max(found, key=lambda swings: swings.regular_share, default=None)


def _swings_at(values: Floats, width: int) -> Swings | None:
    smooth = moving_means(np.pad(values, width // 2, mode="edge"), width)
    # Clipped, so that a short burst or a few stalls cannot pass for one of the levels.
    ranked = np.sort(np.clip(smooth, *np.quantile(smooth, [0.03, 0.97])))
    lower, upper = np.split(ranked, [best_split(ranked, 1)])
    low, high = float(np.median(lower)), float(np.median(upper))
    scatter = (robust_deviation(lower - low) + robust_deviation(upper - high)) / 2
    if low < 0 or high - low <= max(SMALLEST_STEP * high, LEAST_SEPARATION * scatter):
        return None

    # A phase lasts until the log comes close to the other level, so noise cannot end it.
    height = (smooth - low) / (high - low)
    clear = np.flatnonzero(np.abs(height - 0.5) > 0.25)
    is_low = height[clear] < 0.5
    turns = np.flatnonzero(np.diff(is_low, prepend=not is_low[0]))
    starts, slow = clear[turns], is_low[turns]
    lengths = np.diff(starts, append=len(values))
    falls = starts[slow]
    if len(falls) < FEWEST_SWINGS:
        return None
    periods = np.diff(falls)
    period = float(np.median(periods))
    slow_length, fast_length = np.median(lengths[slow]), np.median(lengths[~slow])
    regular = np.abs(periods - period) <= PERIOD_TOLERANCE * period
    # A few irregular swings look regular by chance, so they must agree more closely.
    if len(periods) < 2 * FEWEST_SWINGS and np.ptp(periods[1:]) > PERIOD_TOLERANCE / 2 * period + 1:
        return None
    if regular.mean() < REGULAR_SHARE or min(slow_length, fast_length) < SHORTEST_PHASE * width:
        return None
    if low < high / 20 and slow_length < LEAST_STOPPED_SHARE * period:
        return None

    falls = _in_time(falls[np.argmax(regular) :], period)
    if len(falls) < FEWEST_SWINGS:
        return None
    within = clear[(falls[0] <= clear) & (clear < falls[-1])]
    fast = height[within] > 0.5
    high, low = float(np.median(smooth[within[fast]])), float(np.median(smooth[within[~fast]]))
    return Swings(falls, high, low, float(regular.mean()))


def _in_time(falls: NDArray[np.intp], period: float) -> NDArray[np.intp]:
    """Without the falls that come too soon to be swings, such as stalls."""
    kept = [falls[0]]
    for fall in falls[1:]:
        if fall - kept[-1] >= (1 - PERIOD_TOLERANCE) * period:
            kept.append(fall)
    return np.array(kept)
