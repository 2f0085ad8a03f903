"""The first page's chart: the headline figures of the drives that were tested together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, batched
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.analysis.gallery import save_chart
from drivelab.analysis.looks import colour_of
from drivelab.analysis.phrases import basis_line, grouped, which_way
from drivelab.charts.chart import Drawing
from drivelab.charts.style import RULE, WIDTH_IN, new_figure, wrap
from drivelab.report.first_page import first_page
from drivelab.report.ranking import MARKS, by_merit, contests, leading, written
from drivelab.results.conclusions import OVERVIEW, Conclusions
from drivelab.results.csv_file import write_csv
from drivelab.results.public_tables import findings_data
from drivelab.results.study import DriveRun, Study

_ACROSS = 4
_ROW_IN, _HEADING_IN, _LABEL_COLUMNS = 0.2, 0.42, 34
_BAR_SHARE, _HEADING_COLUMNS = 0.55, 23


@dataclass(frozen=True)
class _Entrant:
    title: str
    colour: str
    figures: Mapping[str, tuple[float, str]]
    """By the heading of a column: the value, and how it is written."""
    is_featured: bool = False

    @property
    def label(self) -> str:
        return wrap(self.title, _LABEL_COLUMNS)

    @property
    def height(self) -> float:
        return 1 + 0.8 * self.label.count("\n")

    @property
    def weight(self) -> str:
        return "bold" if self.is_featured else "normal"


def _scoreboard(entrants: Sequence[_Entrant], headings: Sequence[str], width_in: float) -> Figure:
    """Each band of columns has the drives that took part in it. Each column has its own scale."""
    across = _ACROSS if width_in == WIDTH_IN else _ACROSS // 2
    bands = [
        (some, [each for each in entrants if each.figures.keys() & set(some)])
        for some in batched(headings, across)
    ]
    rows = [sum(each.height for each in own) for _, own in bands]
    figure = new_figure(width_in, _ROW_IN * sum(rows) + _HEADING_IN * len(bands))
    grid = figure.add_gridspec(len(bands), min(across, len(headings)), height_ratios=rows)
    for band, (some, own) in enumerate(bands):
        for column, heading in enumerate(some):
            axes = figure.add_subplot(grid[band, column])
            _draw_column(axes, heading, own)
            if not column:
                axes.set_yticks(_middles(own), [each.label for each in own], size=8)
                for label, each in zip(axes.get_yticklabels(), own, strict=True):
                    label.set_fontweight(each.weight)
    return figure


def _middles(entrants: Sequence[_Entrant]) -> list[float]:
    ends = accumulate(each.height for each in entrants)
    return [end - each.height / 2 for end, each in zip(ends, entrants, strict=True)]


def _draw_column(axes: Axes, heading: str, entrants: Sequence[_Entrant]) -> None:
    longest = max(each.figures.get(heading, (0, ""))[0] for each in entrants) or 1
    for y, each in zip(_middles(entrants), entrants, strict=True):
        value, text = each.figures.get(heading, (0, "–"))
        end = _BAR_SHARE * value / longest
        axes.barh(y, end, height=0.74, color=each.colour)
        axes.text(end + 0.03, y, text, va="center", size=8, weight=each.weight, in_layout=False)
    axes.set(xlim=(0, 1), ylim=(sum(each.height for each in entrants), 0), xticks=[], yticks=[])
    axes.set_title(
        "\n".join(wrap(line, _HEADING_COLUMNS) for line in heading.split("\n")),
        size=7.5,
        weight="normal",
        pad=3,
    )
    axes.tick_params(length=0)
    axes.grid(visible=False)
    axes.spines["bottom"].set_visible(False)
    axes.spines["left"].set_color(RULE)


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
        for each in leading(found, _ACROSS * (2 if has_room else 1))
        for test, _, shape in [each.headline.title.partition(", ")]
    }
    if not chosen or page.is_smoke:
        return

    def entrant(run: DriveRun) -> _Entrant:
        own = {heading: c.findings[run] for heading, c in chosen.items() if run in c.findings}
        figures = {heading: (each.value, written(each)) for heading, each in own.items()}
        return _Entrant(run.title, colour_of(run), figures, run is page.featured)

    ranked = by_merit(drives, list(chosen.values()))
    shown = [each for n, each in enumerate(ranked) if n < _MOST_DRIVES or each is page.featured]
    findings = [finding for each in chosen.values() for finding in each.findings.values()]
    notes = [which_way([each.metric for each in findings])]
    notes += [f"These are {len(shown)} of {len(ranked)} drives."] * (len(shown) < len(ranked))
    notes += [key for mark, key in MARKS.items() if mark in "".join(map(written, findings))]
    chart = Drawing(
        partial(_scoreboard, list(map(entrant, shown)), list(chosen)),
        title="The headline figures",
        subtitle=" ".join(notes),
        basis=basis_line(shown),
    )
    save_chart(chart, folder / OVERVIEW, study.settings.report.figures)
    write_csv(findings_data(findings), folder / f"{OVERVIEW}.csv")
