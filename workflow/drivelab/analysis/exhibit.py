"""What an exhibit is. Its title and caption are with its chapter, in report/chapters.

All its text is plain: the report escapes it, and sets `code` as code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

import pandas as pd

from drivelab.charts.chart import Chart
from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, ExperimentResult, Study, stacked
from drivelab.values.schema import Basis

type ExperimentResults = Sequence[ExperimentResult]
type Select = Callable[[ExperimentResult], Sequence[Finding]]


@dataclass(frozen=True)
class View:
    """A chart, or a table whose cells are text. Several views become tabs."""

    body: Chart | pd.DataFrame
    tab: str = ""
    drive_run: DriveRun | None = None
    """Whose it is, where it shows only one."""
    _: KW_ONLY
    extra_bases: Sequence[Basis] = ()
    """Bases shown besides the drives' own."""
    remarks: Sequence[str] = ()
    """Sentences on all that it shows."""
    stories: Mapping[DriveRun, str] = field(default_factory=dict)
    """What it means for each drive."""
    key: str = ""
    """How to read a table's cells."""


@dataclass(frozen=True)
class Content:
    views: Sequence[View]
    data: pd.DataFrame
    """The numbers behind the views, with `labelled` columns for drive, run and basis."""
    credit: str = ""
    """Whose published figures it shows."""


class Form:
    """A kind of chart or table that many exhibits share."""

    def __call__(self, results: ExperimentResults) -> Content:
        raise NotImplementedError

    def can_show(self, result: ExperimentResult) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class OwnChart:
    """A chart that an experiment describes itself, in a tab for each drive."""

    chart: Callable[[ExperimentResult], Chart]
    data: Callable[[ExperimentResult], pd.DataFrame]

    def __call__(self, results: ExperimentResults) -> Content:
        views = [View(self.chart(result), result.title, result.drive_run) for result in results]
        return Content(views, stacked(map(self.data, results)))


@dataclass(frozen=True)
class Exhibit:
    id: str
    draw: Callable[[ExperimentResults], Content]
    """A form, or drawing code of its own. It gets only the results that can give it."""
    needs: str | Callable[[ExperimentResult], str | None] = ""
    """Why a result cannot give it, and what would. Text is for one that the form cannot show."""
    _: KW_ONLY
    story: Callable[[ExperimentResult], str | None] | None = None
    """What it means for one drive, in place of the form's. It must fit all that drive's tabs."""
    ranked_by: tuple[str, Select] | None = None
    """Words for a figure, and each drive's finding of it, to say which drive leads."""

    def why_unavailable(self, result: ExperimentResult) -> str | None:
        if callable(self.needs) and (reason := self.needs(result)):
            return reason
        if isinstance(self.draw, Form) and not self.draw.can_show(result):
            given = "" if callable(self.needs) else self.needs
            return given or f"`{result.name}` gave no figures for it. Try a larger `scale`."
        return None


@dataclass(frozen=True)
class Background:
    """An exhibit that is drawn even without results: a diagram, a model or a specification."""

    id: str
    draw: Callable[[Study], Content]
    _: KW_ONLY
    of_drives: bool = False
    needs: Callable[[DriveRun], str | None] = lambda _: None


def why_alone(result: ExperimentResult, logs: Callable[[ExperimentResult], object]) -> str | None:
    """Why an exhibit of several drives' logs cannot be drawn, or None if it can."""
    results = result.drive_run.study.results(result.setup.experiment)
    if sum(bool(logs(each)) for each in results) > 1:
        return None
    return "It needs logs of two drives or runs. List another drive, or use `compare`."
