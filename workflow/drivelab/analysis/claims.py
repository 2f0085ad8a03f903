"""The articles' claims, and how an effect is judged against a claim's margin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Self

from drivelab.plans.plan import Target
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Verdict, judge_difference, judge_equivalence
from drivelab.values.units import format_size


class Reason(NamedTuple):
    cause: str
    remedy: str = ""


@dataclass(frozen=True)
class Effect:
    estimate: Estimate
    rests_on: Sequence[Finding]
    note: str = ""
    too_small: Reason | None = None
    """Why this run cannot settle the claim either way, and what would."""
    exhibit: str = ""
    """Where it is seen, if not in the claim's own exhibit."""

    @classmethod
    def of(cls, finding: Finding, note: str = "", too_small: Reason | None = None) -> Self:
        return cls(finding.estimate, [finding], note, too_small)


@dataclass(frozen=True)
class Claim:
    """A difference must exceed `low`. An equivalence has a `high` too, and must lie between."""

    name: str
    """Its words are with its chapter, under this name."""
    exhibit: str
    estimate: Callable[[ExperimentResult], Effect | str]
    """The effect, or why it cannot be tested."""
    low: float
    high: float | None = None

    @property
    def margin(self) -> str:
        if self.high is None:
            return f"above {self.low:g}"
        if self.high == inf:
            return f"at least {self.low:g}"
        return f"between {self.low:g} and {self.high:g}"


def judge(claim: Claim, effect: Effect) -> tuple[Verdict, Reason]:
    estimate = effect.estimate
    if claim.high is None:
        verdict = judge_difference(estimate, claim.low)
    else:
        verdict = judge_equivalence(estimate, claim.low, claim.high)
    if effect.too_small:
        return Verdict.INCONCLUSIVE, effect.too_small
    if not estimate.has_interval:
        return verdict, Reason("There are too few repeats to tell.", "Use a larger `scale`.")
    if verdict == Verdict.INCONCLUSIVE:
        cause = f"Speeds vary too much to tell: only part of the interval is {claim.margin}."
        return verdict, Reason(cause, "Measure again, with more rounds or on a quieter machine.")
    share = "The whole" if verdict == Verdict.HOLDS else "None of the"
    return verdict, Reason(f"{share} interval is {claim.margin}.")


SPEED_HELD = 0.9


def speed_holds_over_time(
    exhibit: str, estimate: Callable[[ExperimentResult], Effect | str]
) -> Claim:
    """The road test's claim, on which a longer write has its say too."""
    return Claim("speed-holds-over-time", exhibit, estimate, SPEED_HELD, inf)


def larger_run(result: ExperimentResult) -> str:
    """What would write past any cache that the drive may have."""
    if result.setup.scale in ("smoke", "quick"):
        return "Use `scale: thorough`."
    size = format_size(0.4 * Target(result.setup.facts).room_bytes)
    return f"Run `sustained` with a `size` of {size}, and enough `time` to write that."
