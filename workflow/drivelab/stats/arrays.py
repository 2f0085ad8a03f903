"""Inputs as arrays of finite floats."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]


def finite(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=np.float64).ravel()
    return array[np.isfinite(array)]


def finite_pairs(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    pairs = np.array([x, y], dtype=np.float64)
    known = np.isfinite(pairs).all(axis=0)
    return pairs[0, known], pairs[1, known]


def in_order(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    xs, ys = finite_pairs(x, y)
    order = np.argsort(xs, kind="stable")
    return xs[order], ys[order]


def batch_means(values: Floats, batches: int) -> Floats:
    """Means of consecutive, nearly equal parts; the values themselves where they are few."""
    bounds = np.linspace(0, len(values), min(batches, len(values)) + 1).astype(int)
    return np.asarray(np.add.reduceat(values, bounds[:-1]) / np.diff(bounds))


def moving_means(values: Floats, width: int) -> Floats:
    """Element i is the mean of values[i : i + width]."""
    sums = np.concatenate([[0.0], np.cumsum(values)])
    return np.asarray((sums[width:] - sums[:-width]) / width)


def robust_deviation(residuals: Floats) -> float:
    """The standard deviation that normal residuals of this median size would have."""
    return 1.4826 * float(np.median(np.abs(residuals)))


def winsorised(residuals: Floats) -> Floats:
    """Residuals held within about three robust deviations, unless most are exactly zero."""
    # A robust fit passes through some points, which makes a small sample look tight.
    limit = 3 * (1 + 10 / len(residuals)) * robust_deviation(residuals)
    return np.clip(residuals, -limit, limit) if limit > 0 else residuals


def best_split(values: Floats, shortest: int) -> int:
    """The split that two constant levels fit best, as the first index of the second level."""
    n = len(values)
    splits = np.arange(shortest, n - shortest + 1)
    sums = np.cumsum(values - values.mean())[splits - 1]
    return int(splits[np.argmax(sums**2 / (splits * (n - splits)))])
