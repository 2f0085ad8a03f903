"""The articles' claims and an owner's questions, which experiments judge and answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Self

from drivelab.plans.plan import Target
from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Verdict, judge_difference, judge_equivalence
from drivelab.system import shipped
from drivelab.values.schema import Scale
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
    """The exhibit that shows the effect, if it is not the claim's own."""

    @classmethod
    def of(cls, finding: Finding, note: str = "", too_small: Reason | None = None) -> Self:
        return cls(finding.estimate, [finding], note, too_small)


@dataclass(frozen=True)
class Claim:
    """A claim's effect must exceed `low` and, for an equivalence, stay below `high`."""

    name: str
    """The key of the claim's text in its chapter's YAML file."""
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


NOT_TESTED, NOT_KNOWN, UNCLEAR = "Not tested", "Not known", "Unclear"
NO_RATING = "No rating given"


@dataclass(frozen=True)
class Reply:
    verdict: str
    """A word or two, which `text` follows as a sentence of its own."""
    text: str
    rests_on: Sequence[Finding] = ()


@dataclass(frozen=True)
class _Asking[Whose]:
    order: int
    text: str
    topic: str
    reply: Callable[[Whose], Reply]
    statements: Mapping[str, str]
    """By verdict: a sentence for the report's own verdict, which calls the drive "it"."""


@dataclass(frozen=True)
class Question(_Asking[ExperimentResult]):
    """`reply` is asked only of a result that has findings and can be believed."""

    scale: Scale = "quick"
    """The smallest that can answer it."""


class DriveQuestion(_Asking[DriveRun]):
    """A question that is answered from the drive's run as a whole, without this experiment."""


def command_with(setting: str) -> str:
    return f"`{shipped.run_command()} --config {setting}`"
