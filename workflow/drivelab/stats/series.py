"""The shape of a log: its steps, stages, cycles, steady state and consistency.

Each value is the mean over one interval, and its time is that interval's end. Intervals should be
about equal, with stalls present as zeros.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from drivelab.stats.arrays import Floats, in_order
from drivelab.stats.edges import SMALLEST_STEP
from drivelab.stats.intervals import Estimate, mean_of_series
from drivelab.stats.settling import settles_at
from drivelab.stats.stalls import bridged
from drivelab.stats.steps import find_steps
from drivelab.stats.swings import find_swings

SHORTEST_STEADY_SHARE = 0.1
# The share of its speed that a drive must lose, and not regain, for a drop to be lasting.
LASTING_DROP = SMALLEST_STEP


@dataclass(frozen=True)
class Step:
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


def steps(time_s: ArrayLike, values: ArrayLike) -> list[Step]:
    """Abrupt, lasting changes of 15% or more.

    Levels are the means of the stages on each side or, where a stage slopes, of its nearer end.
    """
    times, series = in_order(time_s, values)
    return [Step(float(times[s.index - 1]), s.before, s.after) for s in find_steps(series)]


def lasting_drops(time_s: ArrayLike, values: ArrayLike) -> list[Step]:
    """The steps down after which speed stays, on average, at least `LASTING_DROP` lower.

    Lower than the stage before and than all that came before, so the end of a surge is no drop.
    """
    times, series = in_order(time_s, values)
    found = find_steps(series)
    bounds = [0, *(step.index for step in found), len(series)]
    drops = []
    for step, start, stop in zip(found, bounds, bounds[2:], strict=False):
        earlier, later = series[: step.index], series[step.index :]
        before = min(earlier[start:].mean(), earlier.mean())
        # Neither a later drop nor a deep dip may stand in for speed that came back.
        after = max(
            later.mean(), later[: stop - step.index].mean(), later[len(later) // 2 :].mean()
        )
        if step.jump < 0 and after <= (1 - LASTING_DROP) * before:
            drops.append(Step(float(times[step.index - 1]), step.before, step.after))
    return drops


def cycles(time_s: ArrayLike, values: ArrayLike) -> Cycles | None:
    """Four or more regular swings between two levels, in the whole log or a part of it."""
    times, series = in_order(time_s, values)
    running = bridged(series)
    # A cache's speed would pass for the high level, so each side of each step is tried too.
    bounds = [0, *(step.index for step in find_steps(series)), len(series)]
    spans = {*pairwise(bounds), *((0, b) for b in bounds), *((b, len(series)) for b in bounds)}
    found = []
    for start, stop in sorted(spans, reverse=True):
        if swings := find_swings(running[start:stop]):
            falls_s = [_start(times, start + int(index)) for index in swings.falls]
            period_s = float(np.median(np.diff(falls_s)))
            found.append(Cycles(falls_s[0], swings.high, swings.low, period_s, len(falls_s)))
    return max(found, key=lambda candidate: candidate.count, default=None)


def stages(x: ArrayLike, values: ArrayLike) -> list[Stage]:
    """The stretches between steps. x is time, or bytes written, at each interval's end."""
    ends, series = in_order(x, values)
    if len(series) == 0:
        return []
    bounds = [0, *(step.index for step in find_steps(series)), len(series)]
    return [
        Stage(_start(ends, first), float(ends[stop - 1]), mean_of_series(series[first:stop]))
        for first, stop in pairwise(bounds)
    ]


def steady_state(time_s: ArrayLike, values: ArrayLike) -> Steady | None:
    """From when the series keeps one mean level to its end, however widely it scatters."""
    times, series = in_order(time_s, values)
    last_step = max((step.index for step in find_steps(series)), default=0)
    if len(series) - last_step < SHORTEST_STEADY_SHARE * len(series):
        return None
    onset = settles_at(series[last_step:], after_step=last_step > 0)
    if onset is None:
        return None
    first = last_step + onset
    return Steady(_start(times, first), mean_of_series(series[first:]))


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
