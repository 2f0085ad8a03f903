"""Claims, judged by where an effect's whole interval lies."""

from enum import StrEnum

from drivelab.stats.intervals import Estimate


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
