"""All that analysis concludes. The report, the terminal, `check` and notebooks only read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, TypeAdapter

from drivelab.results.findings import Finding, Findings, Key, Metric, flags_of
from drivelab.results.study import Study
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Outcome, Verdict
from drivelab.values.flags import Flag
from drivelab.values.schema import Basis

EXHIBITS_FOLDER = "exhibits"
OVERVIEW = "overview"
"""The name of the first page's chart, among the exhibits' files."""
_WEIGHTS = [Verdict.NOT_TESTABLE, Verdict.INCONCLUSIVE, Verdict.HOLDS, Verdict.DOES_NOT_HOLD]


@dataclass(frozen=True)
class ClaimVerdict:
    """Whether one of the articles' claims is true of one run of a drive."""

    drive: str
    run: str
    basis: Basis
    claim: str
    exhibit: str
    """The chart or table that shows what was judged."""
    margin: str
    """What the claim needs its effect to be, such as `above 1.1`."""
    verdict: Verdict
    reason: str
    remedy: str = ""
    """What would settle it, if it is inconclusive."""
    note: str = ""
    effect: Estimate = field(default_factory=Estimate.unknown)
    rests_on: Sequence[Finding] = field(default=(), hash=False)
    is_evidence: bool = False
    """The verdict comes from an experiment other than the claim's own."""

    @property
    def flags(self) -> frozenset[Flag]:
        return flags_of(self.rests_on)

    @property
    def is_decided(self) -> bool:
        return self.verdict in (Verdict.HOLDS, Verdict.DOES_NOT_HOLD)


@dataclass(frozen=True)
class Answer:
    """The answer to one of the questions that a drive's owner asks."""

    drive: str
    run: str
    order: int
    question: str
    topic: str
    """What it is about, for a list of what was not tested."""
    verdict: str
    """A word or two, which `text` follows as a sentence of its own."""
    text: str
    answered: bool
    """False where the text only says what would answer it."""
    rests_on: Sequence[Finding] = ()
    statement: str = ""
    """A clear answer as a sentence to quote, which calls the drive "it"."""

    @property
    def flags(self) -> frozenset[Flag]:
        return flags_of(self.rests_on)


@dataclass(frozen=True)
class Headline:
    """A figure that belongs on the first page."""

    title: str
    """The test and, after a comma, its block size and depth."""
    findings: Sequence[Finding]
    """One for each run of a drive that has it."""
    gives_way_to: str = ""
    """An experiment whose headlines say the same, better, for a drive that has them all."""
    is_fallback: bool = False
    """Used only where there is no other headline."""
    leads: bool = False
    """The headline is kept even where there is room for only a few."""
    range_is: str = ""
    """What its low and high values are, if they are not a 95% interval."""

    @property
    def key(self) -> Key:
        return self.findings[0].key

    @property
    def metric(self) -> Metric:
        return self.findings[0].metric


@dataclass(frozen=True)
class Difference:
    """One figure of a drive, on the baseline's side and on a later one."""

    drive: str
    baseline: str
    run: str
    experiment: str
    condition: str
    metric: Metric
    title: str
    before: float
    after: float
    runs: tuple[int, int]
    watched: bool
    flags: frozenset[Flag]
    ratio: Estimate = field(default_factory=Estimate.unknown)
    """Above 1 is better: after over before, or the reverse where less is better."""
    outcome: Outcome = Outcome.UNDECIDED
    reason: str = ""
    on_purpose: str = ""
    """What the user changed between the sides, such as `ioengine` (libaio, then io_uring)."""

    @property
    def key(self) -> Key:
        return self.experiment, self.condition, self.metric.name

    @property
    def is_compared(self) -> bool:
        return self.ratio.value > 0


@dataclass(frozen=True)
class LimitCheck:
    """One finding set against a fixed limit, or a limit that had none to check."""

    title: str
    limit: str
    outcome: Literal["met", "missed", "undecided"]
    reason: str = ""
    finding: Finding | None = None


@dataclass(frozen=True)
class SavedView:
    """One figure or table of an exhibit."""

    tab: str
    file: str
    drive: str = ""
    run: str = ""
    """Both are empty where it shows several."""
    cells: Sequence[Sequence[str]] = ()
    """A table's headings, then its rows."""
    note: str = ""
    """A table's key and basis. A figure holds its own."""
    sentences: Sequence[str] = ()
    """What it means."""
    details: Sequence[str] = ()
    """What there is to say of the drives that those leave out."""


@dataclass(frozen=True)
class Availability:
    """The file in which an exhibit shows a run of a drive, or why there is none."""

    drive: str
    run: str
    basis: Basis
    file: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Counterpart:
    """One of an article's values, and the same figure here, in the same unit."""

    key: str
    """Its row of data/published/values.csv."""
    drive: str
    run: str
    value: float


@dataclass(frozen=True)
class SavedExhibit:
    id: str
    availability: Sequence[Availability]
    views: Sequence[SavedView] = ()
    credit: str = ""
    counterparts: Sequence[Counterpart] = ()
    is_background: bool = False


@dataclass(frozen=True)
class Conclusions:
    experiment: str = ""
    """Empty for the exhibits that need none."""
    order: int = 0
    findings: Sequence[Finding] = ()
    verdicts: Sequence[ClaimVerdict] = ()
    answers: Sequence[Answer] = ()
    headlines: Sequence[Headline] = ()
    methods: Sequence[tuple[str, str]] = ()
    parameters: Sequence[tuple[dict[str, str], str]] = ()
    """Each method and each set of parameters is paired with its drive's title."""
    changes: Sequence[Difference] = ()
    limits: Sequence[LimitCheck] = ()
    exhibits: Sequence[SavedExhibit] = ()
    faults: Sequence[str] = ()


_FILE = TypeAdapter(list[Conclusions], config=ConfigDict(ser_json_inf_nan="constants"))


def write_conclusions(conclusions: list[Conclusions], path: Path) -> None:
    path.write_bytes(_FILE.dump_json(conclusions))


def read_conclusions(paths: Sequence[Path]) -> list[Conclusions]:
    found = (each for path in paths for each in _FILE.validate_json(path.read_bytes()))
    return sorted(found, key=lambda each: each.order)


def findings_in(study: Study, conclusions: Sequence[Conclusions]) -> Findings:
    return Findings(study.in_order(one for each in conclusions for one in each.findings))


def verdicts_in(study: Study, conclusions: Sequence[Conclusions]) -> list[ClaimVerdict]:
    """One verdict for each drive, run and claim. A failure in any experiment outweighs "holds"."""

    def weight(each: ClaimVerdict) -> tuple[int, bool]:
        # Among equals the claim's own experiment decides, but the other explains an open verdict.
        is_open = each.verdict == Verdict.INCONCLUSIVE
        return _WEIGHTS.index(each.verdict), each.is_evidence == is_open

    every = [one for each in conclusions for one in each.verdicts]
    found: dict[tuple[str, str, str], ClaimVerdict] = {}
    for each in sorted(every, key=lambda each: each.is_evidence):
        key = each.drive, each.run, each.claim
        found[key] = max(found.get(key, each), each, key=weight)
    return study.in_order(found.values())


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
    regular = [each for each in found if not each.is_fallback]
    chosen: dict[tuple[str, str], Headline] = {}
    for headline in sorted(regular, key=lambda each: -len(each.findings)):
        chosen.setdefault((headline.title, headline.metric.unit), headline)
    return [each for each in regular if each in chosen.values()] or found


def exhibits_in(conclusions: Sequence[Conclusions]) -> list[SavedExhibit]:
    return [exhibit for each in conclusions for exhibit in each.exhibits]


def faults_in(study: Study, conclusions: Sequence[Conclusions]) -> list[str]:
    records = [each.record for each in study.drive_runs]
    damage = [f"{each.drive}: {each.missing[name]}" for each in records for name in each.damaged]
    return damage + [fault for each in conclusions for fault in each.faults]
