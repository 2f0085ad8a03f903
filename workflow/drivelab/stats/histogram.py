"""Latency histograms, as bin values and counts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, finite_pairs
from drivelab.stats.intervals import Estimate, mean_of_runs

# A tail probability that rests on ten events is known to about a third.
FEWEST_BEYOND = 10
# Slow requests come in bursts. This many count as one, which covers AR(1) latencies up to 0.8.
_LEAST_BURST = 4


class Histogram(NamedTuple):
    values: Floats
    counts: Floats


class Exceedance(NamedTuple):
    """The share of all events that took longer than each value."""

    values: Floats
    shares: Floats


def merge(histograms: Iterable[tuple[ArrayLike, ArrayLike]]) -> Histogram:
    """Add histograms. The result is sorted and has no empty bin."""
    parts = [np.array(finite_pairs(*histogram)) for histogram in histograms]
    values, counts = np.concatenate([np.empty((2, 0)), *parts], axis=1)
    bins, positions = np.unique(values[counts > 0], return_inverse=True)
    return Histogram(bins, np.bincount(positions, counts[counts > 0]).astype(np.float64))


def percentiles(
    values: ArrayLike, counts: ArrayLike, percents: ArrayLike, fewest_beyond: int = 0
) -> Floats:
    """Percentiles as in fio: the first bin at which the running count reaches each percentage.

    NaN where fewer than `fewest_beyond` events are expected beyond the percentile.
    """
    bins, events = merge([(values, counts)])
    wanted = np.asarray(percents, dtype=np.float64)
    if len(bins) == 0:
        return np.full(wanted.shape, np.nan)
    total = events.sum()
    # Lowered by a rounding error, so that 99.9% of 1,000 events is the 999th.
    ranks = wanted / 100 * total * (1 - 1e-14)
    found = bins[np.minimum(np.searchsorted(np.cumsum(events), ranks), len(bins) - 1)]
    return np.where(total - ranks >= fewest_beyond, found, np.nan)


def percentile_bounds(
    values: ArrayLike, shares: ArrayLike, percent: float, count: float, in_flight: int = 1
) -> tuple[float, float]:
    """A distribution-free 95% interval for a percentile of one run, from its order statistics.

    `shares` of the `count` requests took at most the sorted `values`. One stall delays all the
    requests in flight, so they count as one. With too few requests an end is zero or infinite.
    """
    from scipy.special import bdtrik

    independent, share = count // max(in_flight, _LEAST_BURST), percent / 100
    if independent < 1:
        return 0, np.inf
    lowest, highest = np.ceil(bdtrik([0.025, 0.975], independent, share))
    ends = np.concatenate([[0], np.asarray(values, dtype=np.float64), [np.inf]])
    reached = np.asarray(shares, dtype=np.float64)
    low = ends[np.searchsorted(reached, lowest / independent)]
    if share**independent > 0.025:
        return float(low), np.inf
    high = ends[np.searchsorted(reached, min((highest + 1) / independent, 1)) + 1]
    return float(low), float(high)


def percentile_of_rounds(rounds: Sequence[Histogram], percent: float, in_flight: int) -> Estimate:
    """A percentile of all the rounds' requests. Its interval also covers their differences."""
    bins, events = merge(rounds)
    count = events.sum()
    value = float(percentiles(bins, events, percent, FEWEST_BEYOND))
    if not value > 0:
        return Estimate.unknown(int(count))
    low, high = percentile_bounds(bins, np.cumsum(events) / count, percent, count, in_flight)
    own = np.array([percentiles(*each, percent) for each in rounds])
    between = mean_of_runs(np.log(own[own > 0])).exp()
    between = between.scaled(value / between.value)
    low, high = np.fmin(low, between.low), np.fmax(high, between.high)
    return Estimate(value, float(low), float(high), int(count))


def exceedance(values: ArrayLike, counts: ArrayLike) -> Exceedance:
    """The tail curve, as far as `FEWEST_BEYOND` slower events support it."""
    bins, events = merge([(values, counts)])
    beyond = events.sum() - np.cumsum(events)
    supported = beyond >= FEWEST_BEYOND
    return Exceedance(bins[supported], beyond[supported] / events.sum())
