"""Bars across drives, the best first."""

from collections.abc import Iterator
from dataclasses import dataclass

from drivelab.analysis.exhibit import Content, Results, Select, View
from drivelab.analysis.forms.base import ByDrive, FindingsForm, every, split, values_of, words
from drivelab.analysis.looks import colour_of
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.analysis.remarks import contrast, peers, standing
from drivelab.charts.bars import BarChart, BarPanel, Group
from drivelab.results.findings import Finding, Findings
from drivelab.results.study import DriveRun


@dataclass(frozen=True, kw_only=True)
class Bars(FindingsForm):
    variants: str = ""
    """The tag that tells one drive's bars apart. Drives are ranked on its first value."""
    panels: str = ""
    """The tag with a panel for each of its values."""
    notes: str = ""
    """The tag that is written beside a bar which has no variants."""
    rows: str = ""
    """The tag that names the rows of a lone drive's chart. Several drives get a panel for each."""
    neighbours: Select | None = None
    """The findings of all the charts that share this one's scale and order of drives."""
    lines_mean: str = BarChart.lines_mean

    def __call__(self, results: Results) -> Content:
        found = self.chosen(results)
        around = FindingsForm(self.neighbours or self.select).chosen(results)
        merits = {run: (own[0].metric.better or 1) * own[0].value for run, own in around.items()}
        ranked = {run: found[run] for run in sorted(found, key=lambda run: -merits[run])}
        return Content([self._view(*v, around) for v in self.by_view(ranked)], self.data(found))

    def _view(self, tab: str, whose: DriveRun | None, found: ByDrive, around: ByDrive) -> View:
        # Emulated drives are slow by design, so beside real ones they get a scale of their own.
        kinds = grouped((run.basis == "emulated", run) for run in found)
        has_rows, panels = bool(self.rows) and len(found) == 1, []
        for is_emulated, runs in sorted(kinds.items()):
            is_apart, of_kind = is_emulated and len(kinds) > 1, {run: found[run] for run in runs}
            beside = [self._group("", run, Findings([f])) for run in runs for f in around[run]]
            for row, of_row in split(of_kind, "" if has_rows else self.rows).items():
                for name, own in split(of_row, self.panels).items():
                    groups = self._groups(own, has_rows) + ([] if is_apart else self._quoted(own))
                    heading = capitalised(words(row, name, "emulated" * is_apart))
                    label, scale = every(own)[0].metric.heading, (row, is_emulated)
                    panels.append(
                        BarPanel(groups, label, heading, scale, beside * bool(self.neighbours))
                    )
        subtitle = self.described(found, names_drive=has_rows)
        is_quoted = any(group.colour is None for panel in panels for group in panel.groups)
        return View(
            BarChart(panels, subtitle=subtitle, lines_mean=self.lines_mean),
            tab,
            whose,
            extra_bases=["published"] if is_quoted else [],
            remarks=self._remarks(found),
            stories={run: self._story(run, own) for run, own in found.items() if own[1:]},
        )

    def _groups(self, found: ByDrive, has_rows: bool) -> list[Group]:
        return [
            self._group(capitalised(str(row)) if has_rows else drive_run.title, drive_run, own)
            for row, of_row in split(found, self.rows).items()
            for drive_run, own in of_row.items()
        ]

    def _group(self, title: str, drive_run: DriveRun, own: Findings) -> Group:
        bars = {str(each.tag(self.variants or self.notes)): each.estimate for each in own}
        return Group(title, colour_of(drive_run), bars)

    def _quoted(self, found: ByDrive) -> list[Group]:
        alike = {tag: every(found)[0].tag(tag) for tag in (self.tabs, self.panels, self.rows)}
        by_drive = grouped((each.drive, each) for each in Findings(self.published).where(**alike))
        return [
            Group(f"{name} (published)", None, {str(f.tag(self.variants)): f.estimate for f in own})
            for name, own in by_drive.items()
        ]

    def _contests(self, found: ByDrive) -> Iterator[tuple[str, dict[DriveRun, Finding]]]:
        """What the drives are ranked on in each panel."""
        tags = (self.rows, self.panels)
        for key, own in grouped((tuple(map(f.tag, tags)), f) for f in every(found)).items():
            variants = values_of(self.variants, own)
            first = Findings(own).where(**{self.variants: variants[0]})
            ranked = {run: f for run in found for f in first if (f.drive, f.run) == run.key}
            if len(peers(ranked)) > 1:
                yield words(*key, variants[0] if variants[1:] else ""), ranked

    def _remarks(self, found: ByDrive) -> list[str]:
        """The subject's best place and its worst; with no subject, the first and last panels."""

        def place(contest: tuple[str, dict[DriveRun, Finding]]) -> float:
            ranked = peers(contest[1])
            return next((n / len(ranked) for n, each in enumerate(ranked) if each.is_subject), 0)

        contests = sorted(self._contests(found), key=place)
        return [standing(*each) for each in [*contests[:1], *contests[1:][-1:]]]

    def _story(self, drive_run: DriveRun, own: Findings) -> str:
        tags = (self.rows, self.panels, self.variants)
        return contrast(drive_run, own, lambda each: f"for “{words(*map(each.tag, tags))}”")
