"""The first page's chart: the headline figures of the drives that were tested together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from drivelab.analysis.forms.base import findings_data
from drivelab.analysis.gallery import save_chart
from drivelab.analysis.looks import colour_of
from drivelab.analysis.phrases import basis_line, grouped
from drivelab.analysis.remarks import which_way
from drivelab.charts.chart import Drawing
from drivelab.charts.scoreboard import ACROSS, Entrant, scoreboard
from drivelab.report.first_page import first_page
from drivelab.report.ranking import MARKS, by_merit, contests, leading, written
from drivelab.results.conclusions import OVERVIEW, Conclusions
from drivelab.results.csv_file import write_csv
from drivelab.results.study import DriveRun, Study

_FEW_DRIVES, _MOST_DRIVES = 6, 12


def draw_overview(study: Study, conclusions: Sequence[Conclusions], folder: Path) -> None:
    """Nothing, for a drive without rivals. Models are never set among real drives."""
    page = first_page(study, conclusions)
    kinds = grouped((each.kind_of_rival, each) for each in page.drives).values()
    drives = max(kinds, key=lambda own: (page.featured in own, len(own)), default=[])
    found = contests(drives, page.headlines)
    has_room = not page.featured and all(len(each.findings) <= _FEW_DRIVES for each in found)
    chosen = {
        f"{test}{each.unit}\n{shape}".strip(): each
        for each in leading(found, ACROSS * (2 if has_room else 1))
        for test, _, shape in [each.headline.title.partition(", ")]
    }
    if not chosen or page.is_smoke:
        return

    def entrant(run: DriveRun) -> Entrant:
        own = {heading: c.findings[run] for heading, c in chosen.items() if run in c.findings}
        figures = {heading: (each.value, written(each)) for heading, each in own.items()}
        return Entrant(run.title, colour_of(run), figures, run is page.featured)

    ranked = by_merit(drives, list(chosen.values()))
    shown = [each for n, each in enumerate(ranked) if n < _MOST_DRIVES or each is page.featured]
    findings = [finding for each in chosen.values() for finding in each.findings.values()]
    notes = [which_way([each.metric for each in findings])]
    notes += [f"These are {len(shown)} of {len(ranked)} drives."] * (len(shown) < len(ranked))
    notes += [key for mark, key in MARKS.items() if mark in "".join(map(written, findings))]
    chart = Drawing(
        partial(scoreboard, list(map(entrant, shown)), list(chosen)),
        title="The headline figures",
        subtitle=" ".join(notes),
        basis=basis_line(shown),
    )
    save_chart(chart, folder / OVERVIEW, study.settings.report.figures)
    write_csv(findings_data(findings), folder / f"{OVERVIEW}.csv")
