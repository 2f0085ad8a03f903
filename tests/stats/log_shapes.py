"""Made-up logs of drives of real size, one point a second, whose steps are known."""

import numpy as np
from scipy.signal import lfilter

HOUR = np.arange(1.0, 3601)


def levels(speeds, ends, time=HOUR):
    return np.array(speeds, dtype=float)[np.searchsorted(ends, time)]


def cliff_then(first, at_s, second, last, constant_s, time=HOUR):
    """Falls from `first` to `second`, then moves exponentially to `last`."""
    later = last + (second - last) * np.exp(-np.maximum(time - at_s, 0) / constant_s)
    return np.where(time <= at_s, first, later)


def dip_and_overshoot(time=HOUR, dip=0.7, overshoot=1.12):
    """Random writes on a full drive, which settle at 121,000 IOPS."""
    times = [204, 230, 500, 900, 1100, 1500]
    later = 121e3 * np.interp(time, times, [dip + 0.1, dip, dip, overshoot, overshoot, 1])
    return np.where(time <= 204, 415e3, later)


# Each shape with the times of its steps.
SHAPES = {
    "flat": (np.full(3600, 500.0), []),
    "hard disk": (250 * np.sqrt(1 - 0.75 * HOUR / 3600), []),
    "decay": (100 + 300 * np.exp(-HOUR / 300), []),
    "cliff after 3 points": (levels([3000, 100], [3]), [3]),
    "cliff within the 4th point": (levels([3000, 1400, 100], [3, 4]), [3.5]),
    "short burst": (levels([1000, 500], [12]), [12]),
    "three stages": (levels([4500, 2000, 500], [62, 172]), [62, 172]),
    "three brief stages": (levels([7000, 2500, 900], [8, 30]), [8, 30]),
    "slow middle stage": (levels([5000, 830, 1700], [15, 60]), [15, 60]),
    "late cliff": (levels([3000, 500], [3500]), [3500]),
    "very late cliff": (levels([3000, 500], [3575]), [3575]),
    "cliff, then decay": (cliff_then(3000, 200, 1500, 600, 300), [200]),
    "fall of a fifth, part regained": (cliff_then(1000, 1800, 800, 920, 600), [1800]),
    "dip and overshoot": (dip_and_overshoot(), [204]),
}
# The deviation, as a share of the level, and the share of points at which a stall begins.
CONDITIONS = {
    "3%": (0.03, 0),
    "10%": (0.1, 0),
    "3%, stalls": (0.03, 0.01),
    "10%, stalls": (0.1, 0.01),
}


def measured(shape, condition, seed):
    """With AR(1) noise of correlation 0.7, and stalls of one to three points."""
    deviation, stalls = CONDITIONS[condition]
    random, n = np.random.default_rng(seed), len(shape)
    noise = lfilter([(1 - 0.7**2) ** 0.5], [1, -0.7], random.normal(size=n + 20))[20:]
    values = shape * (1 + deviation * noise)
    for start in np.flatnonzero(random.random(n) < stalls):
        values[start : start + random.integers(1, 4)] = 0
    return values


def are_right(found, truth):
    """As many steps as there are, each within 3 points plus 2% of its time."""
    return len(found) == len(truth) and all(
        abs(time - true) <= 3 + 0.02 * true for time, true in zip(found, truth, strict=True)
    )


def throttling(from_s, period_s=40, slow_share=0.5, high=3500.0, low=800.0, time=HOUR):
    slow = (time > from_s) & ((time - from_s - 1) % period_s < slow_share * period_s)
    return np.where(slow, low, high)
