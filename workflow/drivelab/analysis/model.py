"""What `experiments/NAME/analysis.py` exports as ANALYSIS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from drivelab.analysis.claims import Claim, DriveQuestion, Question
from drivelab.analysis.exhibit import Background, Exhibit
from drivelab.plans.steps import Tags
from drivelab.plans.workload import Workload
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Findings
from drivelab.results.study import ExperimentResult

type Headlines = Callable[[Findings], Iterable[Headline]]
"""Picks the headlines from all drives' findings. A headline with no findings is left out."""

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
