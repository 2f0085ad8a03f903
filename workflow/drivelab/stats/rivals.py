"""The estimators that Theil-Sen is compared with.

Each interval comes from the points' influence on the estimate, taken as a series, so it allows
for unequal scatter and for autocorrelation.
"""

import math
import warnings

import numpy as np

from drivelab.stats.arrays import Floats
from drivelab.stats.autocorrelation import margin_of_influence, margin_of_mean
from drivelab.stats.intervals import Estimate

TRIMMED_FROM_EACH_END = 0.2
HUBER_LIMIT = 1.345


def least_squares_slope(x: Floats, y: Floats) -> Estimate:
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


def huber_slope(x: Floats, y: Floats) -> Estimate:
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


def median(values: Floats) -> Estimate:
    n = len(values)
    if n == 0:
        return Estimate.unknown()
    middle = float(np.median(values))
    share = margin_of_mean(np.sign(values - middle)) / 2
    if math.isnan(share):
        return Estimate.around(middle, math.nan, n)
    low, high = np.quantile(values, np.clip([0.5 - share, 0.5 + share], 0, 1)).tolist()
    return Estimate(middle, low, high, n)


def trimmed_mean(values: Floats) -> Estimate:
    n = len(values)
    if n == 0:
        return Estimate.unknown()
    cut = int(TRIMMED_FROM_EACH_END * n)
    kept = np.sort(values)[cut : n - cut]
    margin = margin_of_mean(np.clip(values, kept[0], kept[-1])) * n / len(kept)
    return Estimate.around(kept.mean(), margin, n)
