"""Where a long write passes from a fast tier to a slow one, judged from its speed alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from drivelab.stats.arrays import Floats
from drivelab.stats.edges import SMALLEST_STEP
from drivelab.stats.intervals import Estimate, mean_of_runs, mean_of_series, paired_ratio, ratio
from drivelab.stats.series import steps
from drivelab.units import KB, MB, format_size

FEWEST_STRETCHES = 16
_MOST_STRETCHES, _READINGS_A_STRETCH = 250, 3
_WINDOWS = 8
_SAME_PLACE = 0.25
# Any hiccup of the machine outlasts a shorter run, and would pass for a lasting drop.
_SHORTEST_LONE_RUN_S = 1


def format_mb(size_mb: float) -> str:
    """In decimal units, like the axes, even where the size is a round binary one."""
    return format_size(round(size_mb * MB / KB) * KB)


@dataclass(frozen=True)
class Transfer:
    """The time at which each amount was done, from zero."""

    done_mb: Floats
    time_s: Floats

    @classmethod
    def of(cls, progress: pd.DataFrame) -> Self:
        return cls(np.append(0, progress["done_bytes"] / MB), np.append(0, progress["time_s"]))

    @property
    def size_mb(self) -> float:
        return float(self.done_mb[-1])

    def speed(self, start_mb: float, end_mb: float) -> float:
        start_s, end_s = np.interp([start_mb, end_mb], self.done_mb, self.time_s)
        return float((end_mb - start_mb) / max(end_s - start_s, 1e-9))

    def stretches(self) -> tuple[Floats, Floats]:
        """The ends and speeds of equal stretches, each long enough to calm single transfers."""
        readings = len(self.done_mb) - 1
        count = max(readings // _READINGS_A_STRETCH, min(readings, 2 * FEWEST_STRETCHES))
        edges = np.linspace(0, self.size_mb, min(count, _MOST_STRETCHES) + 1)
        seconds = np.diff(np.interp(edges, self.done_mb, self.time_s))
        return edges[1:], np.diff(edges) / np.maximum(seconds, 1e-9)

    def level(self, start_mb: float, end_mb: float) -> Estimate:
        """Averages time, not speed, so that the value is bytes over seconds."""
        ends, speeds = self.stretches()
        middles = ends - ends[0] / 2
        return mean_of_series(1 / speeds[(start_mb <= middles) & (middles < end_mb)]).reciprocal()

    def taken_fast(self, fast_mb_s: float, slow_mb_s: float) -> float:
        """The MB after which it is furthest ahead of a pace half-way between the two."""
        lead_s = self.done_mb * (1 / fast_mb_s + 1 / slow_mb_s) / 2 - self.time_s
        return float(self.done_mb[np.argmax(lead_s)])

    def drop_mb(self) -> float | None:
        """The steepest step down, unless the speed comes back."""
        size = self.size_mb
        lasting = [
            step
            for step in steps(*self.stretches())
            if step.after < step.before
            and max(self.speed(step.time_s, size), self.speed((step.time_s + size) / 2, size))
            < (1 - SMALLEST_STEP) * self.speed(0, step.time_s)
        ]
        if not lasting:
            return None
        steepest = min(lasting, key=lambda step: step.after / step.before)
        at_mb = self.taken_fast(steepest.before, steepest.after)
        # A slow tier that goes on slowing, or a later drop, can draw the exact point away.
        return at_mb if abs(at_mb - steepest.time_s) < 0.03 * size else steepest.time_s


@dataclass(frozen=True)
class HandOver:
    at_mb: Estimate
    fast_mb_s: Estimate
    slow_mb_s: Estimate
    drop: Estimate
    """The fast speed over the slow one."""


def _compared(
    runs: Sequence[Transfer], bounds: Sequence[tuple[float, float, float]]
) -> tuple[Estimate, Estimate, Estimate]:
    """The speeds before and after the middle of each run's bounds, and their ratio."""
    if len(runs) == 1:
        before, after = (runs[0].level(*side) for side in pairwise(bounds[0]))
        return before, after, ratio(before, after)
    speeds = [
        [run.speed(*side) for side in pairwise(own)] for run, own in zip(runs, bounds, strict=True)
    ]
    earlier, later = np.transpose(speeds)
    return mean_of_runs(earlier), mean_of_runs(later), paired_ratio(earlier, later)


def hand_over(runs: Sequence[Transfer]) -> HandOver | None:
    """A tier has a size, so every run must drop at about the same place."""
    places = [place for run in runs if (place := run.drop_mb())]
    if not runs or len(places) < len(runs) or np.ptp(places) > _SAME_PLACE * np.mean(places):
        return None
    if len(runs) == 1 and runs[0].time_s[-1] < _SHORTEST_LONE_RUN_S:
        return None
    # A hard disk slows towards its centre, so the slow speed is that just after the drop.
    bounds = [
        (0.0, at, min(run.size_mb, at + max(2 * at, run.size_mb / 10)))
        for run, at in zip(runs, places, strict=True)
    ]
    return HandOver(mean_of_runs(places), *_compared(runs, bounds))


def perhaps_none(change: Estimate) -> Estimate:
    """A ratio whose interval also covers no change, where chance could have made it."""
    return Estimate(change.value, min(change.low, 1), change.high, change.n)


def steepest_fall(runs: Sequence[Transfer]) -> Estimate:
    """For runs without a hand-over: the most that speed falls from one eighth to the next.

    The worst of several falls flatters itself, so the interval also covers no fall at all.
    """
    edges = np.linspace(0, min(run.size_mb for run in runs), _WINDOWS + 1).tolist()
    speeds = np.log([[run.speed(*side) for side in pairwise(edges)] for run in runs]).mean(axis=0)
    first = int(np.argmin(np.diff(speeds)))
    fall = _compared(runs, [(edges[first], edges[first + 1], edges[first + 2])] * len(runs))[-1]
    return perhaps_none(fall)
