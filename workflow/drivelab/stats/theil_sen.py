"""The Theil-Sen line: the median of the slopes between pairs of points."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, finite_pairs, in_order, winsorised
from drivelab.stats.intervals import INFLUENCE_CONFIDENCE, NORMAL_975, Estimate, margin_of_slope

# The median of this many sampled pairs has a rank error of 0.02% (one standard deviation).
MOST_PAIRS = 6_000_000
PAIRS_AT_ONCE = 250_000
FEWEST_POINTS = 4


@dataclass(frozen=True)
class FittedLine:
    slope: Estimate
    intercept: float

    def at(self, x: ArrayLike) -> Floats:
        return self.intercept + self.slope.value * np.asarray(x, dtype=np.float64)


def theil_sen(x: ArrayLike, y: ArrayLike, *, least_margin_pairs: float = 0.0) -> FittedLine:
    """The line, with Sen's interval, which assumes independent errors of one spread.

    A caller who knows better can widen the margin of Kendall's score to `least_margin_pairs`.
    """
    xs, ys = in_order(x, y)
    n = len(xs)
    slopes, pairs = _pair_slopes(xs, ys)
    if pairs == 0:
        return FittedLine(Estimate.unknown(n), math.nan)
    slopes.sort()
    count = len(slopes)
    slope = float(slopes[(count - 1) // 2] + slopes[count // 2]) / 2
    low = high = math.nan
    if n >= FEWEST_POINTS:
        margin = max(_sen_margin(xs, ys), least_margin_pairs) * count / pairs
        low = float(slopes[max(round((count - margin) / 2) - 1, 0)])
        high = float(slopes[min(round((count + margin) / 2), count - 1)])
    return FittedLine(Estimate(slope, low, high, n), float(np.median(ys - slope * xs)))


def trend(time: ArrayLike, values: ArrayLike) -> FittedLine:
    """The Theil-Sen line of a series, with an interval that allows for autocorrelation."""
    times, series = in_order(time, values)
    line = theil_sen(times, series)
    if math.isnan(line.intercept):
        return line
    margin = margin_of_slope(times, winsorised(series - line.at(times)), INFLUENCE_CONFIDENCE)
    return FittedLine(Estimate.around(line.slope.value, margin, len(times)), line.intercept)


def kendall_shares(x: ArrayLike, residuals: ArrayLike) -> Floats:
    """Each point's concordant minus discordant pairs, which is its influence on the slope."""
    xs, ys = finite_pairs(x, residuals)
    return np.array([np.sign(xs - a) @ np.sign(ys - b) for a, b in zip(xs, ys, strict=True)])


def _pair_slopes(x: Floats, y: Floats) -> tuple[Floats, int]:
    """Slopes of all pairs with distinct sorted x, or of a stratified sample; and the full count."""
    partners = len(x) - np.searchsorted(x, x, side="right")
    ends = np.cumsum(partners)
    pairs = int(partners.sum())
    slopes = np.empty(min(pairs, MOST_PAIRS))
    random = np.random.default_rng(0)
    for start in range(0, len(slopes), PAIRS_AT_ONCE):
        pair = np.arange(start, min(start + PAIRS_AT_ONCE, len(slopes)))
        if pairs > MOST_PAIRS:
            drawn = (pair + random.random(len(pair))) * (pairs / MOST_PAIRS)
            pair = np.minimum(drawn.astype(np.int64), pairs - 1)
        left = np.searchsorted(ends, pair, side="right")
        right = len(x) - (ends[left] - pair)
        slopes[start : start + len(pair)] = (y[right] - y[left]) / (x[right] - x[left])
    return slopes, pairs


def _sen_margin(x: Floats, y: Floats) -> float:
    def spread(counts: ArrayLike) -> float:
        k = np.asarray(counts, dtype=np.float64)
        return float((k * (k - 1) * (2 * k + 5)).sum())

    ties = sum(spread(np.unique_counts(values).counts) for values in (x, y))
    return NORMAL_975 * math.sqrt(max(spread(len(x)) - ties, 0) / 18)
