"""Ratios between single runs of one test, compared stretch by stretch."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import batch_means, finite
from drivelab.stats.autocorrelation import BATCHES, FEWEST_POINTS, margin_of_mean
from drivelab.stats.intervals import Estimate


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
