"""What the forms that draw findings share: choosing them, grouping them, and their data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

import pandas as pd

from drivelab.analysis.exhibit import Form, Results, Select
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.analysis.remarks import subtitle
from drivelab.results.findings import Finding, Findings, Tag, flags_of
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.values.flags import joined

type ByDrive = dict[DriveRun, Findings]


@dataclass(frozen=True)
class FindingsForm(Form):
    select: Select
    _: KW_ONLY
    subtitle: str = ""
    """What was measured, such as the block size and depth."""
    tabs: str = ""
    """The tag with a view for each of its values."""
    for_each_drive: bool = False
    """Each drive has views of its own."""
    published: Sequence[Finding] = ()
    """The article's own figures, tagged as ours are."""

    def can_show(self, result: ExperimentResult) -> bool:
        return bool(Findings(self.select(result)).where())

    def chosen(self, results: Results) -> ByDrive:
        found: ByDrive = {}
        for result in results:
            found.setdefault(result.drive_run, Findings()).extend(
                Findings(self.select(result)).where()
            )
        return found

    def by_view(self, found: ByDrive) -> Iterator[tuple[str, DriveRun | None, ByDrive]]:
        """Each view's tab, its drive if it has one, and its findings."""
        whose = {run: {run: own} for run, own in found.items()} if self.for_each_drive else {}
        for drive_run, some in whose.items() or [(None, found)]:
            for tab, own in split(some, self.tabs).items():
                yield tab_name(drive_run, str(tab)), drive_run, own

    def described(self, found: ByDrive, *, names_drive: bool) -> str:
        drive = next(iter(found)).title if names_drive else ""
        what = words(self.subtitle, every(found)[0].tag(self.tabs))
        return subtitle(drive, what, *(each.metric for each in every(found)))

    def data(self, found: ByDrive) -> pd.DataFrame:
        return findings_data([*every(found), *self.published])


def every(found: ByDrive) -> Findings:
    return Findings(one for own in found.values() for one in own)


def values_of(tag: str, findings: Iterable[Finding]) -> list[Tag]:
    return list(dict.fromkeys(each.tag(tag) for each in findings))


def split(found: ByDrive, tag: str) -> dict[Tag, ByDrive]:
    """By each value of a tag. With no tag, all stay together."""
    return {
        value: {run: some for run, own in found.items() if (some := own.where(**{tag: value}))}
        for value in values_of(tag, every(found))
    }


def tab_name(drive_run: DriveRun | None, part: str) -> str:
    """A label may hold commas, so a colon ends it."""
    return ": ".join(filter(None, [drive_run.title, part])) if drive_run else capitalised(part)


def words(*parts: Tag) -> str:
    return ", ".join(str(part) for part in parts if part != "")


def findings_data(findings: Iterable[Finding]) -> pd.DataFrame:
    """A row for each condition of a drive, with a column for each tag and metric."""
    rows = []
    by_row = grouped(((f.drive, f.run, f.basis, f.experiment, f.condition), f) for f in findings)
    for key, own in by_row.items():
        row: dict[str, object] = dict(
            zip(["drive", "run", "basis", "experiment", "condition"], key, strict=True)
        )
        for each in own:
            column, estimate = each.metric.column, each.estimate
            row |= each.tags | {column: estimate.value}
            if estimate.has_interval:
                row[f"low_{column}"], row[f"high_{column}"] = estimate.shown_ends
        rows.append(row | {"n": own[0].estimate.n, "flags": joined(flags_of(own))})
    return pd.DataFrame(rows)
