"""The steady-state rule of SNIA's Performance Test Specification (PTS)."""

from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import ArrayLike

WINDOW_ROUNDS = 5
LARGEST_EXCURSION = 0.2
LARGEST_SLOPE_EXCURSION = 0.1
ROUNDING = 1e-12


@dataclass(frozen=True)
class Window:
    """The rounds' range, and their least-squares line's, as shares of the mean."""

    mean: float
    excursion: float
    slope_excursion: float
    steady: bool


def judge_window(values: ArrayLike) -> Window:
    """Judge the last five rounds. Fewer are never steady."""
    rounds = np.asarray(values, dtype=np.float64)[-WINDOW_ROUNDS:]
    if len(rounds) == 0 or not np.isfinite(rounds).all():
        return Window(nan, nan, nan, steady=False)
    mean = float(rounds.mean())
    if len(rounds) < WINDOW_ROUNDS or mean <= 0:
        return Window(mean, nan, nan, steady=False)
    x = np.arange(WINDOW_ROUNDS) - (WINDOW_ROUNDS - 1) / 2
    excursion = float(np.ptp(rounds)) / mean
    slope_excursion = abs(float(x @ rounds / (x @ x))) * (WINDOW_ROUNDS - 1) / mean
    steady = (
        excursion <= LARGEST_EXCURSION + ROUNDING
        and slope_excursion <= LARGEST_SLOPE_EXCURSION + ROUNDING
    )
    return Window(mean, excursion, slope_excursion, steady)


def first_steady_window(values: ArrayLike) -> int | None:
    """The 0-based index of the first round of the first steady window."""
    rounds = np.asarray(values, dtype=np.float64)
    starts = range(len(rounds) - WINDOW_ROUNDS + 1)
    return next((i for i in starts if judge_window(rounds[i : i + WINDOW_ROUNDS]).steady), None)
