"""The shape of a log: its steps, stages, cycles, steady state and consistency.

Each value is the mean over one interval, and its time is that interval's end. Intervals should be
about equal, with stalls present as zeros.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, best_split, in_order, moving_means, robust_deviation
from drivelab.stats.intervals import Estimate, mean_of_series
from drivelab.stats.pieces import Fit, Indices, fit_pieces
from drivelab.stats.steps import (
    BRIEF,
    FEWEST_POINTS,
    SMALLEST_STEP,
    TOLERANCE,
    Jump,
    change,
    differ,
    find_steps,
    settles_at,
    without_outliers,
)

_FEWEST_SWINGS = 4
SHORTEST_PHASE = 3
# The least gap between the levels, in deviations. The halves of plain noise lie 2.3 apart.
LEAST_SEPARATION = 3.5
# A level that holds for a smaller share of the time is only dips or surges from the other.
LEAST_SHARE = 0.12
# Swings are regular where three periods in four lie within this share of the usual one.
PERIOD_TOLERANCE = 0.25


@dataclass(frozen=True)
class Phases:
    """`falls` holds the first index of each low phase; `highs` and `lows`, each level's points."""

    falls: Indices
    highs: Indices
    lows: Indices

    @property
    def regular_share(self) -> float:
        periods = np.diff(self.falls)
        return float(np.mean(np.abs(periods / np.median(periods) - 1) <= PERIOD_TOLERANCE))

    @property
    def is_regular(self) -> bool:
        # A few irregular swings look regular by chance, so they must all agree.
        return self.regular_share >= (0.75 if len(self.falls) > 2 * _FEWEST_SWINGS else 1)

    def is_even(self, values: Floats) -> bool:
        """Whether they are regular, and the later half has the average of the earlier."""
        first, middle, last = self.falls[[0, len(self.falls) // 2, -1]]
        drift = change(values[first:middle].mean(), values[middle:last].mean())
        return self.is_regular and abs(drift) < TOLERANCE / 2

    def levels(self, values: Floats) -> tuple[float, float]:
        return float(np.median(values[self.highs])), float(np.median(values[self.lows]))

    def averaged(self, values: Floats) -> Floats:
        """The values with both levels moved to their average, and the scatter about them kept."""
        high, low = self.levels(values)
        first, last, period = self.falls[0], self.falls[-1], np.diff(self.falls).max()
        # The log's ends may cut a swing short.
        start = 0 if 0 < first <= period and not differ(values[:first].mean(), high) else first
        stop = len(values) if len(values) - last <= period else last
        result = values.copy()
        result[start:stop] -= np.where(values[start:stop] > (high + low) / 2, high, low)
        result[start:stop] += values[first:last].mean()
        return result


def _find_phases(values: Floats, start: int, stop: int) -> Phases | None:
    """The swings in values[start:stop]. Smoothing is tried too, since noise splits phases."""
    found = []
    width = 1
    while stop - start >= 2 * _FEWEST_SWINGS * SHORTEST_PHASE * width:
        smooth = moving_means(np.pad(values[start:stop], width // 2, mode="edge"), width)
        if phases := _phases(smooth, start, SHORTEST_PHASE * width):
            found.append(phases)
        width *= 3
    found = [phases for phases in found if np.ptp(phases.falls) > BRIEF * len(values)]
    return max(found, key=lambda phases: phases.regular_share, default=None)


def _phases(values: Floats, offset: int, shortest: int) -> Phases | None:
    # Clipped, so that a short burst or a few stalls cannot pass for one of the levels.
    ranked = np.sort(np.clip(values, *np.quantile(values, [0.03, 0.97])))
    lower, upper = np.split(ranked, [best_split(ranked, 1)])
    low, high = float(np.median(lower)), float(np.median(upper))
    scatter = (robust_deviation(lower - low) + robust_deviation(upper - high)) / 2
    if not differ(high, low) or high - low <= LEAST_SEPARATION * scatter:
        return None

    # A phase lasts until the log comes close to the other level, so noise cannot end it.
    clear = np.flatnonzero(np.abs(values - (high + low) / 2) > (high - low) / 4)
    is_low = values[clear] < (high + low) / 2
    turns = np.flatnonzero(np.diff(is_low, prepend=not is_low[0]))
    lengths, slow = np.diff(turns, append=len(clear)), is_low[turns]
    if slow.sum() < _FEWEST_SWINGS:
        return None
    usual = np.median(lengths[slow]), np.median(lengths[~slow])
    if min(usual) < max(shortest, LEAST_SHARE * sum(usual)):
        return None
    falls = turns[slow & (lengths >= usual[0] / 4)]
    # A lone dip, long before or after the rest, is no swing.
    runs = np.split(falls, np.flatnonzero(np.diff(clear[falls]) > 4 * sum(usual)) + 1)
    falls = max(runs, key=len)
    if len(falls) < _FEWEST_SWINGS:
        return None
    within = slice(falls[0], falls[-1])
    points, is_low = offset + clear[within], is_low[within]
    return Phases(offset + clear[falls], points[~is_low], points[is_low])


# The share of its speed that a drive must lose, and not regain, for a drop to be lasting.
LASTING_DROP = SMALLEST_STEP


@dataclass(frozen=True)
class LevelStep:
    """`time_s` ends the last interval at the old level."""

    time_s: float
    before: float
    after: float


@dataclass(frozen=True)
class Stage:
    start: float
    end: float
    level: Estimate


@dataclass(frozen=True)
class Swings:
    """`count` is how often the log fell from `high` to `low`."""

    high: float
    low: float
    count: int


@dataclass(frozen=True)
class Cycles:
    """`from_s` is when speed first fell to `low`, and `count` how often it did."""

    from_s: float
    high: float
    low: float
    period_s: float
    count: int


@dataclass(frozen=True)
class Steady:
    from_s: float
    level: Estimate


@dataclass(frozen=True)
class Consistency:
    """`score` is the mean over the standard deviation: NaN where nothing varies."""

    mean: float
    first_percentile: float
    worst: float
    stalled_share: float
    score: float


class Shape:
    """A fit of a log, and what is read from it. Levels take `weights`, such as I/O counts."""

    def __init__(
        self, time_s: ArrayLike, values: ArrayLike, weights: ArrayLike | None = None
    ) -> None:
        self._times, self._values = in_order(time_s, values)
        weights = np.ones(np.shape(values)) if weights is None else weights
        self._weights = in_order(time_s, np.where(np.isfinite(values), weights, nan))[1]
        self._running = without_outliers(self._values)
        self.is_too_short = len(self._values) < FEWEST_POINTS

    @cached_property
    def _first_fit(self) -> tuple[Fit, list[Jump]]:
        fit = fit_pieces(self._running)
        return fit, find_steps(self._running, fit)

    @cached_property
    def _phases(self) -> Phases | None:
        if self.is_too_short:
            return None
        # A cache's speed could be taken for the high level, so each side of each step is tried too.
        end = len(self._values)
        bounds = [0, *(jump.index for jump in self._first_fit[1]), end]
        spans = {*pairwise(bounds), *((0, b) for b in bounds), *((b, end) for b in bounds)}
        # Among quick swings, a stall makes the fast points beside it look like spikes.
        values = np.maximum(self._values, self._running)
        found = filter(None, (_find_phases(values, *s) for s in sorted(spans, reverse=True)))
        return max(found, key=lambda phases: len(phases.falls), default=None)

    @cached_property
    def _fit(self) -> tuple[Fit, list[Jump]]:
        """The fit and its steps, with swings averaged out: they would look like steps or noise."""
        fit, jumps = self._first_fit
        if not (phases := self._phases):
            return fit, jumps
        inner = [jump for jump in jumps if phases.falls[0] < jump.index < phases.falls[-1]]
        if len(inner) < _FEWEST_SWINGS - 1 and not phases.is_even(self._running):
            return fit, jumps
        averaged = without_outliers(phases.averaged(self._running))
        fit = fit_pieces(averaged)
        return fit, find_steps(averaged, fit)

    @cached_property
    def _spans(self) -> list[slice]:
        breaks = [] if self.is_too_short else [jump.index for jump in self._fit[1]]
        return [slice(*pair) for pair in pairwise([0, *breaks, len(self._values)])]

    def _mean(self, points: slice | Indices) -> float:
        return float(np.average(self._values[points], weights=self._weights[points]))

    def _estimate(self, span: slice) -> Estimate:
        mean, weights = self._mean(span), self._weights[span]
        return mean_of_series(mean + (self._values[span] - mean) * weights / weights.mean())

    def _level(self, span: slice, near: float) -> float:
        """A stage's mean or, where it slopes, its nearer end, with stalls and weights counted."""
        fitted = float(self._running[span].mean())
        if abs(near - fitted) <= TOLERANCE * abs(near) or fitted == 0:
            return self._mean(span)
        return near * self._mean(span) / fitted

    @cached_property
    def steps(self) -> list[LevelStep]:
        return [
            LevelStep(
                _start(self._times, jump.index),
                self._level(jump.earlier, jump.before),
                self._level(jump.later, jump.after),
            )
            for jump in ([] if self.is_too_short else self._fit[1])
        ]

    @property
    def lasting_drops(self) -> list[LevelStep]:
        """The steps down after which speed stays, on average, at least `LASTING_DROP` lower.

        Lower than the stage before and than all before that, so the end of a surge is no drop.
        """
        drops = []
        for step, (earlier, later) in zip(self.steps, pairwise(self._spans), strict=True):
            before = min(self._mean(earlier), self._mean(slice(earlier.stop)))
            # Neither a later drop nor a deep dip may stand in for speed that came back.
            half = (later.start + len(self._values)) // 2
            after = max(map(self._mean, [later, slice(later.start, None), slice(half, None)]))
            if step.after < step.before and after <= (1 - LASTING_DROP) * before:
                drops.append(step)
        return drops

    @property
    def stages(self) -> list[Stage]:
        times = self._times
        return [
            Stage(_start(times, span.start), float(times[span.stop - 1]), self._estimate(span))
            for span in self._spans
            if span.stop
        ]

    @property
    def swings(self) -> Swings | None:
        if not (phases := self._phases):
            return None
        return Swings(*phases.levels(self._values), len(phases.falls))

    @cached_property
    def cycles(self) -> Cycles | None:
        """Four or more regular swings between two levels, in the whole log or a part of it."""
        if not (self._phases and self._phases.is_regular and (swings := self.swings)):
            return None
        falls_s = [_start(self._times, index) for index in self._phases.falls]
        period_s = float(np.median(np.diff(falls_s)))
        return Cycles(falls_s[0], swings.high, swings.low, period_s, swings.count)

    @cached_property
    def steady(self) -> Steady | None:
        onset = None if self.is_too_short else settles_at(self._fit[0], self._spans[-1].start)
        if onset is None:
            return None
        return Steady(_start(self._times, onset), self._estimate(slice(onset, None)))

    @property
    def is_steady_only_on_average(self) -> bool:
        """Whether the steady level lies well between two that the log still swings between."""
        if not (self._phases and (steady := self.steady) and (swings := self.swings)):
            return False
        height = (steady.level.value - swings.low) / (swings.high - swings.low)
        return bool(self._times[self._phases.falls[-1]] > steady.from_s and 0.2 < height < 0.8)


def steps(time_s: ArrayLike, values: ArrayLike) -> list[LevelStep]:
    """Abrupt, lasting changes of 15% or more.

    Levels are the means of the stages on each side or, where a stage slopes, of its nearer end.
    """
    return Shape(time_s, values).steps


def stages(x: ArrayLike, values: ArrayLike) -> list[Stage]:
    """The stretches between steps. x is time, or bytes written, at each interval's end."""
    return Shape(x, values).stages


def steady_state(time_s: ArrayLike, values: ArrayLike) -> Steady | None:
    """The last part of the series, in which its mean stays level however widely it scatters."""
    return Shape(time_s, values).steady


def consistency(time_s: ArrayLike, values: ArrayLike, last_s: float = 400.0) -> Consistency:
    """Every figure describes the last `last_s`, or the whole of a shorter run."""
    times, series = in_order(time_s, values)
    recent = series[times > times.max(initial=-np.inf) - last_s]
    if len(recent) == 0:
        return Consistency(nan, nan, nan, nan, nan)
    mean = float(recent.mean())
    return Consistency(
        mean=mean,
        first_percentile=float(np.percentile(recent, 1)),
        worst=float(recent.min()),
        stalled_share=float(np.mean(recent == 0)),
        score=mean / float(recent.std(ddof=1)) if np.ptp(recent) > 0 else nan,
    )


def _start(ends: Floats, index: int) -> float:
    """Where an interval begins. The first begins at zero, unless the log was cropped."""
    if index > 0:
        return float(ends[index - 1])
    if len(ends) == 1:
        return min(0.0, float(ends[0]))
    length = float(ends[1] - ends[0])
    return 0.0 if 0 <= ends[0] < 1.5 * length else float(ends[0]) - length
