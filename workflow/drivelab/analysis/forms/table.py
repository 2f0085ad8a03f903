"""A table of findings: a row for each condition of a drive, and a column for each metric."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from drivelab.analysis.exhibit import Content, Results, View
from drivelab.analysis.forms.base import ByDrive, FindingsForm, every
from drivelab.analysis.phrases import amount, capitalised, figure_of, grouped, has_own_unit
from drivelab.analysis.tables import UNKNOWN
from drivelab.results.findings import Finding, Findings, Metric, Tag
from drivelab.results.study import DriveRun
from drivelab.values.schema import Basis
from drivelab.values.units import format_number


@dataclass(frozen=True, kw_only=True)
class Table(FindingsForm):
    rows: Mapping[str, str] = field(default_factory=dict)
    """By heading, the tags that tell one drive's rows apart."""
    columns: str = "metric"
    with_intervals: Collection[Metric] = ()
    more: Mapping[str, Callable[[Findings], str]] = field(default_factory=dict)
    """Further columns, each worked out from a row's findings."""

    def __call__(self, results: Results) -> Content:
        found = self.chosen(results)
        return Content([self._view(*each) for each in self.by_view(found)], self.data(found))

    def _view(self, tab: str, whose: DriveRun | None, found: ByDrive) -> View:
        with_interval = [each for each in every(found) if each.metric in self.with_intervals]
        key = "Brackets hold 95% intervals." * any(f.estimate.has_interval for f in with_interval)
        bases: list[Basis] = ["published"] if self.published else []
        return View(self._table(found), tab, whose, extra_bases=bases, key=key)

    def _table(self, found: ByDrive) -> pd.DataFrame:
        owners = [(drive_run.title, each) for drive_run, own in found.items() for each in own]
        owners += [(f"{each.drive} (published)", each) for each in self.published]
        by_row = grouped(
            ((title, *map(each.tag, self.rows.values())), each) for title, each in owners
        )
        rows = [self._row(key, Findings(own)) for key, own in by_row.items()]
        headings = dict.fromkeys(map(self._heading, [*every(found), *self.published]))
        # A drive's own tab names it.
        columns = [*([] if self.for_each_drive else ["Drive"]), *self.rows, *headings, *self.more]
        return pd.DataFrame(rows, columns=columns).replace("", None).fillna(UNKNOWN)

    def _row(self, key: tuple[Tag, ...], own: Findings) -> dict[str, str]:
        names = dict(zip(["Drive", *self.rows], map(str, key), strict=True))
        figures = {self._heading(each): self._cell(each) for each in own}
        return names | figures | {heading: write(own) for heading, write in self.more.items()}

    def _heading(self, finding: Finding) -> str:
        metric = finding.metric
        if self.columns != "metric":
            return capitalised(str(finding.tag(self.columns)))
        return metric.label if has_own_unit(finding) else metric.heading

    def _cell(self, finding: Finding) -> str:
        if finding.basis == "published":
            return (
                f"{finding.value:,g} {finding.metric.unit if has_own_unit(finding) else ''}".strip()
            )
        if has_own_unit(finding):
            return figure_of(finding)
        if finding.metric in self.with_intervals:
            return amount(finding.estimate)
        is_count = float(finding.value).is_integer() and finding.value < 100
        return f"{finding.value:.0f}" if is_count else format_number(finding.value)
