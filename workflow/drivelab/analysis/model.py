"""What `experiments/NAME/analysis.py` exports as ANALYSIS, and the first page's figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

from drivelab.analysis.claims import (
    Claim,
    DriveQuestion,
    Question,
)
from drivelab.analysis.exhibit import Background, Exhibit
from drivelab.analysis.phrases import grouped
from drivelab.plans.steps import Tags
from drivelab.plans.workload import Workload
from drivelab.results.conclusions import Conclusions, Headline
from drivelab.results.findings import Finding, Findings, flags_of
from drivelab.results.study import ExperimentResult
from drivelab.values.flags import Flag

type Headlines = Callable[[Findings], Iterable[Headline]]
"""Picks the headlines from all drives' findings. A headline with no findings is left out."""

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
"""The imported jobs whose workload is known, each with its number of workers."""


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
    """Picks the jobs that the experiment accepts, by their positions in the list."""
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
