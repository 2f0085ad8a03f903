"""Latency histograms, as bin values and counts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, finite_pairs

# A tail probability that rests on ten events is known to about a third.
FEWEST_BEYOND = 10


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
    """As fio has them: the first bin at which the running count reaches each percentage.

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


def exceedance(
    values: ArrayLike, counts: ArrayLike, fewest_beyond: int = FEWEST_BEYOND
) -> Exceedance:
    """The tail curve, as far as `fewest_beyond` slower events support it."""
    bins, events = merge([(values, counts)])
    beyond = events.sum() - np.cumsum(events)
    supported = beyond >= max(fewest_beyond, 1)
    return Exceedance(bins[supported], beyond[supported] / events.sum())
