"""Brief, isolated stalls, which say nothing about a log's shape and would hide it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from drivelab.stats.arrays import Floats

LONGEST_STALL = 5
# Running time on both sides together, in lengths of the stall. Stalls that come closer than
# this cost about as much speed as the smallest step, so they are part of the shape.
ISOLATION = 14
# Where stalls are common, bridging the isolated ones would make their clusters look like stages.
LARGEST_STALLED_SHARE = 0.05


def bridged(values: Floats) -> Floats:
    """A copy in which each brief, isolated fall below half speed takes the level beside it."""
    longest = min(LONGEST_STALL, len(values) // 100)
    if longest == 0 or values.min() < 0:
        return values.copy()
    highs = sliding_window_view(values, longest + 1).max(axis=1)
    around = sliding_window_view(np.pad(highs, longest, mode="edge"), longest + 1).min(axis=1)
    stalled = values < around / 2
    if stalled.mean() > LARGEST_STALLED_SHARE:
        return values.copy()
    starts, stops = np.flatnonzero(np.diff(stalled, prepend=False, append=False)).reshape(-1, 2).T
    running = np.append(starts, np.inf) - np.append(-np.inf, stops)
    isolated = running[:-1] + running[1:] >= ISOLATION * (stops - starts)
    result, beside = values.copy(), np.pad(values, (1, 2), constant_values=np.inf)
    for start, stop in zip(starts[isolated], stops[isolated], strict=True):
        before, after, next_after = beside[start], beside[stop + 1], beside[stop + 2]
        # A stall at a cliff belongs to the slow side, unless the cliff was still to end.
        is_before_cliff = start > 0 and 0 < next_after < after / 2
        result[start:stop] = before if is_before_cliff else min(before, after)
    return result
