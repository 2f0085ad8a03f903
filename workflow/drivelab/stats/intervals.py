"""Estimates with 95% intervals, and arithmetic on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, batch_means, finite, finite_pairs

BATCHES = 48
FEWEST_POINTS = 4
CORRELATIONS = np.linspace(0, 0.96, 25)
# Influences are themselves estimated, and in simulation a nominal 95% from them covers only 87%.
INFLUENCE_CONFIDENCE = 0.98


def margin_of_mean(values: Floats, confidence: float = 0.95) -> float:
    """Half the width of an interval around the mean."""
    if len(values) < FEWEST_POINTS:
        return math.nan
    means = batch_means(values - values.mean(), BATCHES)
    return _margin(means, np.ones((len(means), 1)), confidence)


def margin_of_influence(influences: Floats) -> float:
    """Half the width of a 95% interval for an estimate whose error is the mean of these."""
    return margin_of_mean(influences, INFLUENCE_CONFIDENCE)


def margin_of_slope(x: Floats, residuals: Floats, confidence: float) -> float:
    """Half the width of an interval around the slope on x that left these residuals."""
    if len(x) <= FEWEST_POINTS:
        return math.nan
    centres = batch_means(x - x.mean(), BATCHES)
    span = float(np.ptp(centres))
    if span == 0:
        return math.nan
    design = np.column_stack([np.ones(len(centres)), centres / span])
    return _margin(batch_means(residuals, BATCHES), design, confidence) / span


def _margin(residuals: Floats, design: Floats, confidence: float) -> float:
    """The margin of error of the design's last coefficient."""
    from scipy.special import stdtr

    unit = float(np.abs(residuals).max())
    if unit == 0:
        return 0.0
    freedom = design.shape[0] - design.shape[1]
    columns = np.column_stack([design, residuals / unit])
    phi = CORRELATIONS[:, None, None]
    whitened = np.concatenate(
        [np.sqrt(1 - phi**2) * columns[:1], columns[1:] - phi * columns[:-1]], axis=1
    )
    triangle = np.linalg.qr(whitened, mode="r")
    diagonal = np.maximum(np.abs(np.diagonal(triangle, axis1=1, axis2=2)), 1e-12)
    centres = triangle[:, -2, -1] / triangle[:, -2, -2]
    errors = diagonal[:, -1] / diagonal[:, -2] / math.sqrt(freedom)
    # The prior, 1 / sqrt(1 − phi²), leans towards strong correlation and cancels a determinant.
    log_weights = -np.log(diagonal[:, :-1]).sum(axis=1) - freedom * np.log(diagonal[:, -1])
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()

    margins = np.geomspace(errors.min(), np.abs(centres).max() + 30 * errors.max(), 24)[:, None]
    missed = stdtr(freedom, (centres - margins) / errors)
    missed += stdtr(freedom, (-centres - margins) / errors)
    surprise = -np.log(np.maximum(missed @ weights, 1e-300))
    log_margin = np.interp(-math.log(1 - confidence), surprise, np.log(margins[:, 0]))
    return unit * math.exp(log_margin)


TIMER_S = 0.001
WIDEST_FACTOR = 10
NORMAL_975 = 1.959963984540054
_LEAST_SPREAD_OF_TWO = 0.05


@dataclass(frozen=True)
class Estimate:
    """A value from n observations, with its 95% interval. What is unknown is NaN."""

    value: float
    low: float
    high: float
    n: int

    @staticmethod
    def unknown(n: int = 0) -> "Estimate":
        return Estimate(nan, nan, nan, n)

    @staticmethod
    def exact(value: float, n: int = 1) -> "Estimate":
        """A figure that has no interval."""
        return Estimate(float(value), nan, nan, n)

    @staticmethod
    def around(value: float, margin: float, n: int) -> "Estimate":
        return Estimate(float(value), float(value - margin), float(value + margin), n)

    @property
    def has_interval(self) -> bool:
        return not (math.isnan(self.low) or math.isnan(self.high))

    @property
    def is_vague(self) -> bool:
        """Whether the interval reaches below zero or spans over tenfold, and so is not shown."""
        return self.low < 0 or self.high > WIDEST_FACTOR * self.low

    @property
    def shown_ends(self) -> tuple[float, float]:
        """The interval to print or draw; NaN where it is vague."""
        return (nan, nan) if self.is_vague else (self.low, self.high)

    def scaled(self, factor: float) -> "Estimate":
        low, high = (self.low, self.high) if factor >= 0 else (self.high, self.low)
        return Estimate(self.value * factor, low * factor, high * factor, self.n)

    def reciprocal(self) -> "Estimate":
        """An interval that reaches zero opens to infinity, on the value's side."""
        if self.value < 0:
            return self.scaled(-1).reciprocal().scaled(-1)
        if not self.value > 0:
            return Estimate.unknown(self.n)
        high = inf if self.low <= 0 else 1 / self.low
        return Estimate(1 / self.value, 1 / self.high, high, self.n)

    def on_log_scale(self) -> "Estimate":
        """The same relative margins as factors, so that a positive quantity stays positive."""
        if not self.value > 0:
            return Estimate(self.value, max(self.low, 0), self.high, self.n)
        logs = Estimate(0, self.low / self.value - 1, self.high / self.value - 1, self.n)
        return logs.exp().scaled(self.value)

    def at_least_as_wide(self, share: float) -> "Estimate":
        """Widens the interval, if it has one, to a margin of at least this share of the value."""
        if not (self.has_interval and share > 0):
            return self
        low, high = self.value / (1 + share), self.value * (1 + share)
        return Estimate(self.value, min(self.low, low), max(self.high, high), self.n)

    def exp(self) -> "Estimate":
        with np.errstate(over="ignore"):
            value, low, high = np.exp([self.value, self.low, self.high]).tolist()
        return Estimate(value, low, high, self.n)


def mean_of_runs(values: ArrayLike, least_spread: float = 0) -> Estimate:
    """The mean of independent runs, with Student's interval."""
    from scipy.special import stdtrit

    runs = finite(values)
    n = len(runs)
    if n == 0:
        return Estimate.unknown()
    if n == 1:
        return Estimate.around(runs[0], nan, n)
    margin = stdtrit(n - 1, 0.975) * max(runs.std(ddof=1), least_spread) / math.sqrt(n)
    return Estimate.around(runs.mean(), margin, n)


def mean_of_speeds(speeds: ArrayLike, seconds: ArrayLike | None = None) -> Estimate:
    """All the runs' bytes over all their time, with an interval on a log scale.

    Given the `seconds` that fio reports, it is no narrower than their whole milliseconds allow.
    """
    rates, times = finite_pairs(speeds, np.ones_like(speeds) if seconds is None else seconds)
    if not times.any():
        return Estimate.unknown()
    mean = float(np.average(rates, weights=times))
    found = mean_of_runs(mean + (rates - mean) * times / times.mean()).on_log_scale()
    return found if seconds is None else found.at_least_as_wide(TIMER_S / times.mean())


def mean_of_series(values: ArrayLike) -> Estimate:
    """The mean of consecutive values of one run, allowing for autocorrelation."""
    series = finite(values)
    if len(series) == 0:
        return Estimate.unknown()
    return Estimate.around(series.mean(), margin_of_mean(series), len(series))


def paired_ratio(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """The geometric mean ratio over interleaved rounds, in which shared drift cancels."""
    above, below = finite_pairs(numerators, denominators)
    if (above <= 0).any() or (below <= 0).any():
        # A stalled round has no logarithm, and leaving it out would flatter the drive.
        return ratio(mean_of_runs(above), mean_of_runs(below))
    logs = np.log(above / below)
    # Two or three rounds often agree by luck, which must not pass for a steady drive.
    return mean_of_runs(logs, _LEAST_SPREAD_OF_TWO / max(len(logs) - 1, 1) ** 2).exp()


def difference(a: Estimate, b: Estimate) -> Estimate:
    """a − b for independent estimates. Lopsided intervals stay lopsided."""
    value, n = a.value - b.value, min(a.n, b.n)
    if not (a.has_interval and b.has_interval):
        return Estimate(value, nan, nan, n)
    low = value - math.hypot(a.value - a.low, b.high - b.value)
    high = value + math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(value, low, high, n)


def ratio(a: Estimate, b: Estimate) -> Estimate:
    """a / b for independent estimates: Fieller's interval, extended to lopsided ones."""
    if b.value < 0:
        return ratio(a, b.scaled(-1)).scaled(-1)
    if a.value < 0:
        return ratio(a.scaled(-1), b).scaled(-1)
    n = min(a.n, b.n)
    if not b.value > 0:
        return Estimate.unknown(n)
    value = a.value / b.value
    if not (a.has_interval and b.has_interval):
        return Estimate(value, nan, nan, n)
    if a.low > 0:
        low = 1 / _highest_ratio(b.value, b.high, a.value, a.low)
    else:
        low = -_highest_ratio(-a.value, -a.low, b.value, b.low)
    high = _highest_ratio(a.value, a.high, b.value, b.low)
    return Estimate(value, min(low, value), max(high, value), n)


def _highest_ratio(a: float, a_high: float, b: float, b_low: float) -> float:
    """The r at which the interval of a − r·b just reaches zero."""
    if b_low <= 0 or a_high == inf:
        return inf
    a_margin, b_margin = a_high - a, b - b_low
    leading = b_low * (b + b_margin)
    return (a * b + math.sqrt((a * b_margin) ** 2 + leading * a_margin**2)) / leading


def aligned_ratio(
    above: Sequence[ArrayLike], below: Sequence[ArrayLike], *, sloping: bool = False
) -> Estimate:
    """The product of the means above over the product of those below.

    A shape that the runs share, such as a cache running out, cancels instead of widening the
    interval. With `sloping`, a gap that opens or closes steadily, as when a drive heals, is part of
    the result and not noise. The interval is the delta method's, and allows for autocorrelation.
    """
    runs = [finite(each) for each in (*above, *below)]
    n = min(BATCHES, *map(len, runs))
    if n == 0 or min(run.mean() for run in runs) <= 0:
        return Estimate.unknown(n)
    signs = np.array([1] * len(above) + [-1] * len(below))
    errors = signs @ np.array([batch_means(run, n) / run.mean() for run in runs])
    log_ratio = float(signs @ [math.log(run.mean()) for run in runs])
    if sloping and n > FEWEST_POINTS:
        places = np.arange(n)
        errors -= np.polyval(np.polyfit(places, errors, 1), places)
    return Estimate.around(log_ratio, margin_of_mean(errors), n).exp()
