"""File time against file size: a fixed cost, a rate, and scatter that grows with size.

Give files in the order measured, so that intervals can allow for a drive whose speed wanders.
Rates are in units of size per unit of time.
"""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats import arrays
from drivelab.stats.intervals import (
    BATCHES,
    Estimate,
    margin_of_influence,
    margin_of_mean,
    margin_of_slope,
    mean_of_runs,
    mean_of_speeds,
    paired_ratio,
    ratio,
)
from drivelab.stats.series import LASTING_DROP
from drivelab.stats.theil_sen import kendall_shares, theil_sen
from drivelab.stats.verdicts import is_wide

TRIMMED_FROM_EACH_END = 0.2
HUBER_LIMIT = 1.345


def least_squares_slope(x: arrays.Floats, y: arrays.Floats) -> Estimate:
    n = len(x)
    if n < 2 or np.ptp(x) == 0:
        return Estimate.unknown(n)
    centred = x - x.mean()
    weights = centred / (centred @ centred)
    slope = float(weights @ y)
    freedom = 1 - 1 / n - weights * centred
    if freedom.min() < 1e-9:
        return Estimate.around(slope, math.nan, n)
    influence = n * weights * (y - y.mean() - slope * centred) / freedom
    return Estimate.around(slope, margin_of_influence(influence), n)


def huber_slope(x: arrays.Floats, y: arrays.Floats) -> Estimate:
    """statsmodels' robust fit for positive x, with errors taken in proportion to x."""
    n = len(x)
    if n < 3 or np.ptp(x) == 0:
        return Estimate.unknown(n)
    from statsmodels.robust.robust_linear_model import RLM

    unit = float(np.median(y / x))
    design = np.column_stack([np.ones(n), x.min() / x])
    with warnings.catch_warnings():
        # An exact fit has no scale, and statsmodels warns of that.
        warnings.simplefilter("ignore")
        fit = RLM(y / x / unit, design).fit(conv="coefs")
    pull = np.clip(fit.resid, -HUBER_LIMIT * fit.scale, HUBER_LIMIT * fit.scale)
    inside = design[pull == fit.resid]
    influence = n * (design @ np.linalg.pinv(inside.T @ inside))[:, 0] * pull
    return Estimate.around(fit.params[0], margin_of_influence(influence), n).scaled(unit)


def median(values: arrays.Floats) -> Estimate:
    n = len(values)
    if n == 0:
        return Estimate.unknown()
    middle = float(np.median(values))
    share = margin_of_mean(np.sign(values - middle)) / 2
    if math.isnan(share):
        return Estimate.around(middle, math.nan, n)
    low, high = np.quantile(values, np.clip([0.5 - share, 0.5 + share], 0, 1)).tolist()
    return Estimate(middle, low, high, n)


def trimmed_mean(values: arrays.Floats) -> Estimate:
    n = len(values)
    if n == 0:
        return Estimate.unknown()
    cut = int(TRIMMED_FROM_EACH_END * n)
    kept = np.sort(values)[cut : n - cut]
    margin = margin_of_mean(np.clip(values, kept[0], kept[-1])) * n / len(kept)
    return Estimate.around(kept.mean(), margin, n)


FEWEST_FILES, _QUARTERS = 8, 4
_FILES_A_STRETCH, _FEWEST_STRETCHES, _MOST_STRETCHES = 32, 4, 10
# Without a floor, rounding alone would make outliers among nearly exact times.
LEAST_SCATTER = 0.001
# Searching for the change time finds chance differences. In simulation this level restores 95%.
SEARCH_CONFIDENCE = 0.999


@dataclass(frozen=True)
class FallOff:
    """Late speed over early speed, and the time of the fall if there was a clear one."""

    ratio: Estimate
    time_s: float | None


def rate(sizes: ArrayLike, times: ArrayLike) -> Estimate:
    """The reciprocal of the Theil-Sen slope through every file.

    Outliers on one side pull even a median a little, so the interval also spans the fit
    without them.
    """
    size, time = arrays.finite_pairs(sizes, times)
    slope = _slope(size, time)
    wild = outliers(size, time)
    if wild.any() and (tame := _slope(size[~wild], time[~wild])).has_interval:
        slope = Estimate(slope.value, min(slope.low, tame.low), max(slope.high, tame.high), slope.n)
    return _as_rate(slope)


def overall_rate(sizes: ArrayLike, times: ArrayLike) -> Estimate:
    """All the bytes over all the time, with an interval from batches of consecutive files."""
    columns = np.array(arrays.finite_pairs(sizes, times))
    batches = np.array_split(columns, min(BATCHES, columns.shape[1]), axis=1)
    size, time = np.array([batch.sum(axis=1) for batch in batches]).T
    return replace(mean_of_speeds(size / time, time), n=columns.shape[1])


def robust_residuals(sizes: ArrayLike, times: ArrayLike) -> arrays.Floats:
    """Distance above the Theil-Sen line, in robust deviations of files of that size."""
    size, time = np.array([sizes, times], dtype=np.float64)
    known = np.isfinite(time) & np.isfinite(size) & (size > 0)
    scores = np.full(len(size), np.nan)
    size, time = size[known], time[known]
    if len(size) < FEWEST_FILES or not time.any():
        return scores
    expected = theil_sen(size, time).at(size) if np.ptp(size) else np.median(time)
    residuals = time - expected
    floor = LEAST_SCATTER * np.maximum(np.abs(expected), np.abs(time[time != 0]).min())
    scores[known] = residuals / _scatter(size, residuals, floor)
    return scores


def outliers(sizes: ArrayLike, times: ArrayLike, threshold: float = 3.5) -> arrays.Mask:
    return np.abs(robust_residuals(sizes, times)) > threshold


def too_fast(
    sizes: ArrayLike, times: ArrayLike, ceiling: float | None = None, factor: float = 3.0
) -> arrays.Mask:
    """Files faster than `ceiling` (the link's rate), or outliers `factor` times the usual speed.

    Only a ceiling can expose a run in which most files were cached.
    """
    size, time = np.array([sizes, times], dtype=np.float64)
    fast = (size > 0) & (time <= (size / ceiling if ceiling else 0))
    timed = _timed(size, time)
    if timed.sum() >= FEWEST_FILES:
        size, time = size[timed], time[timed]
        slowness = _slowness(size, np.log(time))
        fast[timed] |= (slowness < -math.log(factor)) & (
            slowness < -3.5 * arrays.robust_deviation(slowness)
        )
    return np.asarray(fast)


def rival_rates(sizes: ArrayLike, times: ArrayLike) -> dict[str, Estimate]:
    """The rate by five estimators. The last two average speeds, so include the fixed cost."""
    size, time = arrays.finite_pairs(sizes, times)
    timed = _timed(size, time)
    speeds = size[timed] / time[timed]
    return {
        "Theil-Sen": rate(size, time),
        "Least squares": _as_rate(least_squares_slope(size, time)),
        "Robust fit (Huber)": _as_rate(huber_slope(size[timed], time[timed])),
        "Median": median(speeds),
        "20% trimmed mean": trimmed_mean(speeds),
    }


def curvature(sizes: ArrayLike, times: ArrayLike) -> Estimate:
    """The rate among the larger half of the sizes over that among the smaller: 1 for a line.

    In a long run of mixed sizes, the halves are compared within each stretch, so drift cancels.
    """
    size, time = arrays.finite_pairs(sizes, times)
    n = len(size)
    if n == 0:
        return Estimate.unknown()
    large = size > np.median(np.unique(size))
    count = min(n // _FILES_A_STRETCH, _MOST_STRETCHES)
    if count >= _FEWEST_STRETCHES:
        stretches = np.arange(n) * count // n == np.arange(count)[:, None]
        slopes = [
            [theil_sen(size[files], time[files]).slope.value for files in stretches & half]
            for half in (~large, large)
        ]
        if np.min(slopes) > 0:
            return replace(paired_ratio(*slopes), n=n)
    return replace(ratio(rate(size[large], time[large]), rate(size[~large], time[~large])), n=n)


def fall_off(sizes: ArrayLike, times: ArrayLike, started_s: ArrayLike) -> FallOff:
    """Compare size-adjusted speed after and before the moment at which it changes most."""
    columns = np.array([sizes, times, started_s], dtype=np.float64)
    columns = columns[:, _timed(columns[0], columns[1]) & np.isfinite(columns[2])]
    size, time, started = columns[:, np.argsort(columns[2], kind="stable")]
    n = len(size)
    if n < FEWEST_FILES:
        return FallOff(Estimate.unknown(n), None)

    # A fall blurs the size adjustment, and the adjustment places the fall: alternate.
    shift = np.zeros(n)
    for _ in range(3):
        slowness = _slowness(size, np.log(time) - shift) + shift
        ranks = np.searchsorted(np.sort(slowness), slowness).astype(np.float64)
        split = arrays.best_split(ranks, shortest=max(4, n // 20))
        late = np.arange(n) >= split
        shift = np.where(late, np.median(slowness[late]), np.median(slowness[~late]))

    tamed = shift + arrays.winsorised(slowness - shift)
    before, after = tamed[~late].mean(), tamed[late].mean()
    residuals = tamed - np.where(late, after, before)
    margin = margin_of_slope(late.astype(np.float64), residuals, SEARCH_CONFIDENCE)
    change = Estimate.around(before - after, margin, n).exp()
    fell = change.high < 1 and change.value < 1 - LASTING_DROP
    return FallOff(change, float(started[split]) if fell else None)


def _timed(size: arrays.Floats, time: arrays.Floats) -> arrays.Mask:
    return np.asarray(np.isfinite(size) & np.isfinite(time) & (size > 0) & (time > 0))


def _as_rate(slope: Estimate) -> Estimate:
    return slope.reciprocal() if slope.value > 0 else Estimate.unknown(slope.n)


def _slope(size: arrays.Floats, time: arrays.Floats) -> Estimate:
    """The Theil-Sen slope with a wider interval than Sen's: large files decide most pairs."""
    line = theil_sen(size, time)
    if not line.slope.has_interval:
        return line.slope
    shares = kendall_shares(size, time - line.at(size))
    slope = theil_sen(size, time, least_margin_pairs=len(size) * margin_of_influence(shares)).slope
    if not is_wide(slope) or len(size) < _QUARTERS * FEWEST_FILES:
        return slope
    # Ranks cannot tell a small change of pace from a large one, but the quarters' own slopes can.
    quarters = np.array_split(np.array([size, time]), _QUARTERS, axis=1)
    between = mean_of_runs([theil_sen(*each).slope.value for each in quarters])
    low, high = min(between.low, line.slope.low), max(between.high, line.slope.high)
    return Estimate(slope.value, low, high, slope.n) if low > slope.low else slope


def _shapes(size: arrays.Floats, count: int) -> arrays.Floats:
    """Candidate models, each size plus a constant: from proportional to size to nearly flat."""
    constants = np.geomspace(size.min() / 100, size.max() * 100, count)
    return np.asarray(size + np.append(0, constants)[:, None])


def _scatter(size: arrays.Floats, residuals: arrays.Floats, floor: arrays.Floats) -> arrays.Floats:
    """The deviation of each file's time: the likeliest shape, given Cauchy's heavy tails."""
    shapes = _shapes(size, 30)
    typical = np.median(np.abs(residuals) / shapes, axis=1, keepdims=True)
    scales = np.maximum(typical * shapes, floor)
    cost = (np.log(scales) + np.log1p((residuals / scales) ** 2)).sum(axis=1)
    # The fitted line passes through some points, which makes a small sample look tight.
    return np.asarray(1.4826 * (1 + 5 / len(size)) * scales[np.argmin(cost)])


def _slowness(size: arrays.Floats, log_time: arrays.Floats) -> arrays.Floats:
    """Log of each time over the usual time for that size."""
    residuals = log_time - np.log(_shapes(size, 400))
    residuals -= np.median(residuals, axis=1, keepdims=True)
    return np.asarray(residuals[np.argmin(np.abs(residuals).sum(axis=1))])
