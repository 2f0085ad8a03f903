"""What an experiment's analysis declares: claims, questions, headlines and what it imports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import inf
from typing import NamedTuple, Self

from drivelab.analysis.exhibit import Background, Exhibit
from drivelab.analysis.phrases import grouped
from drivelab.plans.plan import Target
from drivelab.plans.steps import Tags
from drivelab.plans.workload import Workload
from drivelab.results.conclusions import Conclusions, Headline
from drivelab.results.findings import Finding, Findings, flags_of
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Verdict, judge_difference, judge_equivalence
from drivelab.system import shipped
from drivelab.values.flags import Flag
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
    """It needs no result of the experiment."""


def command_with(setting: str) -> str:
    return f"`{shipped.run_command()} --config {setting}`"


type Headlines = Callable[[Findings], Iterable[Headline]]
"""From an experiment's findings for all drives. One with no findings is left out."""

_UNSETTLED = {Flag.SCALED_DOWN, Flag.NOT_STEADY}


def is_unsettled(findings: Iterable[Finding]) -> bool:
    """Whether any of these findings has no right to be called sustained or steady."""
    return bool(flags_of(findings) & _UNSETTLED)


def headlines_of(
    conclusions: Sequence[Conclusions], runs: Sequence[tuple[str, str]]
) -> list[Headline]:
    """Those that these runs have, in order, each with only their findings.

    Where two experiments measure one workload, it stands once: from the one with more drives.
    """
    found: list[Headline] = []
    covered: dict[str, set[tuple[str, str]]] = {}
    for each in conclusions:
        for headline in each.headlines:
            own = [one for one in headline.findings if (one.drive, one.run) in runs]
            whose = {(one.drive, one.run) for one in own}
            covered[each.experiment] = whose & covered.get(each.experiment, whose)
            if not whose <= covered.get(headline.gives_way_to, set()):
                found.append(replace(headline, findings=own))
    if regular := [each for each in found if not each.is_fallback]:
        alike = grouped(((each.title, each.metric.unit), each) for each in regular)
        chosen = [max(rivals, key=lambda each: len(each.findings)) for rivals in alike.values()]
        return [each for each in regular if each in chosen]
    return found


type ImportedJobs = Sequence[tuple[Workload, int]]
"""Those whose workload is known, each with its number of workers."""


@dataclass(frozen=True)
class Match:
    tags: Tags = field(default_factory=dict)
    in_full: bool = True
    """A job that no experiment shows in full is also listed in the general chapter."""


@dataclass(frozen=True)
class Imports:
    """What an experiment accepts of other people's results."""

    note: str = ""
    method: str = "The results are imported, and matched to this test by their fio options."
    jobs: Callable[[ImportedJobs], Mapping[int, Match]] = lambda _: {}
    """By their positions."""
    log: Callable[[Workload, int], Match | None] = lambda *_: None
    """The longest log of such a job becomes the table `series`."""
    file_times: bool = False
    diskmarks: bool = False
    """`jobs` is also offered the rows of CrystalDiskMark and KDiskMark, tagged `reported_pass`."""


@dataclass(frozen=True)
class Analysis:
    findings: Callable[[ExperimentResult], Findings]
    method: Callable[[ExperimentResult], str]
    exhibits: Sequence[Exhibit | Background]
    _: KW_ONLY
    claims: Sequence[Claim] = ()
    headlines: Headlines = lambda _: ()
    questions: Sequence[Question | DriveQuestion] = ()
    imports: Imports = field(default_factory=Imports)
    evidence: Sequence[Claim] = ()
    """Other experiments' claims, as this one's results bear on them."""
