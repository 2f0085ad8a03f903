"""Decisions from intervals: whether a claim holds, figures differ, or a figure changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from drivelab.stats.intervals import NORMAL_975, Estimate, ratio


class Verdict(StrEnum):
    HOLDS = "holds"
    DOES_NOT_HOLD = "does not hold"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable"


def judge_difference(effect: Estimate, threshold: float) -> Verdict:
    """The claim that the effect exceeds the threshold."""
    if not effect.has_interval:
        return Verdict.INCONCLUSIVE
    if effect.low > threshold:
        return Verdict.HOLDS
    return Verdict.DOES_NOT_HOLD if effect.high < threshold else Verdict.INCONCLUSIVE


def judge_equivalence(effect: Estimate, low: float, high: float) -> Verdict:
    """The claim that the effect lies between low and high."""
    if not effect.has_interval:
        return Verdict.INCONCLUSIVE
    if low <= effect.low and effect.high <= high:
        return Verdict.HOLDS
    outside = effect.high < low or effect.low > high
    return Verdict.DOES_NOT_HOLD if outside else Verdict.INCONCLUSIVE


_WIDE = 1.5


def with_interval(figure: Estimate, spread: float) -> Estimate:
    """A figure with no interval gets that of one run, given the `spread` between runs."""
    if figure.has_interval:
        return figure
    return Estimate.around(figure.value, 1.96 * spread * abs(figure.value), 1)


def clearly_differ(one: Estimate, other: Estimate, spread: float) -> bool:
    by_value = sorted((one, other), key=lambda each: each.value)
    smaller, larger = (with_interval(each, spread) for each in by_value)
    return ratio(larger, smaller).low > 1 if smaller.value > 0 else larger.low > 0


def is_wide(figure: Estimate) -> bool:
    return figure.has_interval and figure.high > _WIDE * figure.low


def are_tied(one: Estimate, other: Estimate, spread: float) -> bool:
    """A wide interval overlaps everything, so it earns no tie."""
    return not (is_wide(one) or is_wide(other) or clearly_differ(one, other, spread))


FALSE_ALARMS = 0.04
"""The false discovery rate for each direction, over all figures that are tested together."""
# Percentiles come from a histogram, so several runs can agree exactly.
_LEAST_SPREAD = 0.005


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "same"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Change:
    ratio: Estimate
    p_value: float
    """The one-sided probability of a change this large if nothing had changed."""


def typical(runs: Sequence[Estimate]) -> float:
    """The geometric mean; the arithmetic mean if any value is not positive."""
    values = np.array([run.value for run in runs])
    if not len(values):
        return math.nan
    return float(np.exp(np.log(values).mean()) if (values > 0).all() else values.mean())


def _within_variance(runs: Sequence[Estimate], *, upwards: bool) -> float:
    """The mean variance of the logarithm within a run, on one side: a percentile's is lopsided."""
    with np.errstate(divide="ignore"):
        reaches = np.log([max(run.high if upwards else run.low, 0) / run.value for run in runs])
    return float(np.mean(np.where(np.isnan(reaches), 0, reaches / NORMAL_975) ** 2))


def change(above: Sequence[Estimate], below: Sequence[Estimate], spread: float) -> Change:
    """The ratio of two sides' geometric means. Every value must be positive.

    `spread` is the relative standard deviation between runs, assumed if a side has only one.
    """
    from scipy.special import stdtr, stdtrit

    logs = [np.log([run.value for run in side]) for side in (above, below)]
    count = len(above) + len(below)
    seen = sum(float(((side - side.mean()) ** 2).sum()) for side in logs) / max(count - 2, 1)
    is_seen = min(len(above), len(below)) > 1
    freedom = float(count - 2) if is_seen else math.inf

    def variance(side: Sequence[Estimate], upwards: bool) -> float:
        assumed = 0 if is_seen else spread**2 + _within_variance(side, upwards=upwards)
        return max(seen, assumed, _LEAST_SPREAD**2) / len(side)

    down, up = (math.sqrt(variance(above, way) + variance(below, not way)) for way in (False, True))
    shift, reach = float(logs[0].mean() - logs[1].mean()), stdtrit(freedom, 0.975)
    ratio = Estimate(shift, shift - reach * down, shift + reach * up, count).exp()
    return Change(ratio, float(stdtr(freedom, -abs(shift) / (down if shift > 0 else up))))


def outcomes(changes: Sequence[Change], margin: float) -> list[Outcome]:
    """The outcome of each figure in a family of tests. A ratio above 1 is an improvement."""
    from scipy.stats import false_discovery_control

    if not changes:
        return []
    rises = np.array([each.ratio.value > 1 for each in changes])
    p_values = np.array([each.p_value for each in changes])
    of_rises = false_discovery_control(np.where(rises, p_values, 1 - p_values))
    of_falls = false_discovery_control(np.where(rises, 1 - p_values, p_values))
    return [
        _outcome(each.ratio, margin, stands_out=p_value <= FALSE_ALARMS)
        for each, p_value in zip(changes, np.where(rises, of_rises, of_falls), strict=True)
    ]


def is_within(ratio: float, margin: float) -> bool:
    return 1 - margin <= ratio <= 1 / (1 - margin)


def _outcome(ratio: Estimate, margin: float, *, stands_out: bool) -> Outcome:
    if is_within(ratio.value, margin):
        is_bounded = is_within(ratio.low, 2 * margin) and is_within(ratio.high, 2 * margin)
        return Outcome.SAME if is_bounded else Outcome.UNDECIDED
    if not stands_out or ratio.low <= 1 <= ratio.high:
        return Outcome.UNDECIDED
    return Outcome.BETTER if ratio.value > 1 else Outcome.WORSE
