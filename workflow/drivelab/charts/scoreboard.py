"""Drives in rows and tests in columns, with a bar in each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, batched

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.charts.style import RULE, WIDTH_IN, new_figure, wrap

ACROSS = 4
_ROW_IN, _HEADING_IN, _LABEL_COLUMNS = 0.2, 0.42, 34
_BAR_SHARE, _HEADING_COLUMNS = 0.55, 23


@dataclass(frozen=True)
class Entrant:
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


def scoreboard(entrants: Sequence[Entrant], headings: Sequence[str], width_in: float) -> Figure:
    """Each band of columns has the drives that took part in it. Each column has its own scale."""
    across = ACROSS if width_in == WIDTH_IN else ACROSS // 2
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


def _middles(entrants: Sequence[Entrant]) -> list[float]:
    ends = accumulate(each.height for each in entrants)
    return [end - each.height / 2 for end, each in zip(ends, entrants, strict=True)]


def _draw_column(axes: Axes, heading: str, entrants: Sequence[Entrant]) -> None:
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
