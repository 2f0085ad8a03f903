"""What `drivelab.load` gives to notebooks and scripts: results as DataFrames."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.changes import compare_runs
from drivelab.analysis.gallery import prepare
from drivelab.charts.chart import Chart
from drivelab.charts.style import keep_dollar_signs, style_for_notebook
from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analysis_of, conclude, conclude_all
from drivelab.report.background import BACKGROUND
from drivelab.report.change_exhibits import exhibits_of_changes
from drivelab.results.conclusions import Conclusions, findings_in, verdicts_in
from drivelab.results.findings import Findings
from drivelab.results.public_tables import findings_table, tidy_table, verdicts_table
from drivelab.results.settings import STYLE_FILE
from drivelab.results.study import DriveRun, ExperimentResult, Study, last_study
from drivelab.results.tables import TableName
from drivelab.results.texts import read_texts
from drivelab.settings.reading import read_settings
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.tidy.runs import tidy_study
from drivelab.values.schema import suggestion


@dataclass(frozen=True)
class DrawnExhibit:
    """One of the report's exhibits, newly drawn. As a cell's last line, it shows itself."""

    title: str
    caption: str
    figures: list[Figure]
    """One for each tab."""
    tables: list[pd.DataFrame]
    """The tables as printed, so their cells are text."""
    data: pd.DataFrame

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self.figures, *self.tables)  # type: ignore[no-untyped-call]


def _table(name: TableName) -> "cached_property[pd.DataFrame]":
    """A tidy table as an attribute of `Results`, without its empty columns."""

    def read(own: "Results") -> pd.DataFrame:
        return tidy_table(own._results, name, own._findings).dropna(axis="columns", how="all")

    return cached_property(read)


class Results:
    """The tables from which the report is made. docs/data-format.md lists their columns."""

    def __init__(
        self, study: Study, experiment: str | None, home: Path | None, only: DriveRun | None = None
    ) -> None:
        """`home` is the project's folder. The shipped example has none."""
        self._study, self._experiment, self._home, self._only = study, experiment, home, only

    @property
    def title(self) -> str:
        """Whose results these are, and on what basis. It is meant for a figure."""
        runs = [self._only] if self._only else self._study.drive_runs
        source = "" if self._home else ", from the example"
        return "; ".join(f"{each.title} ({each.basis}{source})" for each in runs)

    @property
    def outlier_threshold(self) -> float:
        return self._study.settings.analysis.outlier_threshold

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        if self._experiment:
            table = table[table["experiment"] == self._experiment]
        if self._only:
            drive, run = self._only.key
            table = table[(table["drive"] == drive) & (table["run"] == run)]
        return table.reset_index(drop=True)

    @cached_property
    def _results(self) -> list[ExperimentResult]:
        named = [each for each in self._study.results() if self._experiment in (None, each.name)]
        return [each for each in named if self._only in (None, each.drive_run)]

    @cached_property
    def _findings(self) -> Findings:
        return findings_in(self._study, conclude_all(self._study, self._results))

    @cached_property
    def _conclusions(self) -> list[Conclusions]:
        # All of them, since one experiment can have a say in another's verdict.
        return [conclude(self._study, name) for name in catalogue()]

    def one_run(self, having: str, drive: str | None = None, example: str = "") -> "Results":
        """Only one drive's last run that has a finding for which the query `having` is true.

        By default it is the report's subject. Where no run has one, it is that of the drive
        `example` among the shipped example's.
        """
        found = self.findings.query(having)
        fitting = set(zip(found["drive"], found["run"], strict=True))
        runs = {each.record.drive: each for each in self._study.drive_runs if each.key in fitting}
        if drive and drive not in runs:
            raise DrivelabError(
                f"`{drive}` has no finding with {having}; {suggestion(drive, runs)}"
            )
        for name in (drive, self._study.settings.report.subject, example, *runs):
            if name in runs:
                return Results(self._study, self._experiment, self._home, runs[name])
        if not example:
            raise DrivelabError(f"No drive has a finding with {having}.")
        print(
            f"Your results of `{self._experiment}` lack what this needs, so these are the "
            "example's.",
            file=sys.stderr,
        )
        recorded = Results(_example(self._experiment), self._experiment, None)
        return recorded.one_run(having, example)

    def exhibit(self, id: str) -> DrawnExhibit:
        """`id` is as in results/exhibits.csv and the report's index."""
        known = {each.id: ("", each) for each in BACKGROUND} | {
            each.id: (name, each) for name in catalogue() for each in analysis_of(name).exhibits
        }
        if self._study.settings.is_comparison and id not in known:
            found = exhibits_of_changes(self._study, compare_runs(self._study, self._conclusions))
            known |= {each.id: ("", each) for each in found}
        if id not in known:
            raise DrivelabError(f"`{id}` is no exhibit; {suggestion(id, known)}")
        experiment, exhibit = known[id]
        home = self._home or shipped.ROOT
        texts = read_texts(self._study.settings, home)
        with style_for_notebook(home / STYLE_FILE):
            prepared = prepare(self._study, experiment, exhibit, texts)
            if not prepared.content:
                reasons = " ".join(dict.fromkeys(prepared.missing.values()))
                raise DrivelabError(f"These results cannot give `{id}`. {reasons}")
            views = prepared.content.views
            bodies = [v.body for v in views if not self._only or v.drive_run in (None, self._only)]
            figures = [body.figure() for body in bodies if isinstance(body, Chart)]
            for figure in figures:
                keep_dollar_signs(figure)
        return DrawnExhibit(
            texts.title(id),
            texts.exhibit(id).caption or "",
            figures,
            [body for body in bodies if isinstance(body, pd.DataFrame)],
            prepared.content.data,
        )

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self._own(findings_table(self._findings))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        table = verdicts_table(verdicts_in(self._study, self._conclusions))
        experiments = {
            one.claim: each.experiment
            for each in self._conclusions
            for one in each.verdicts
            if not one.is_evidence
        }
        return self._own(table.assign(experiment=table["claim"].map(experiments)))

    measurements = _table("measurements")
    series = _table("series")
    progress = _table("progress")
    files = _table("files")
    latencies = _table("latencies")
    logs = _table("logs")
    samples = _table("samples")


def load(experiment: str | None = None, folder: str | Path | None = None) -> Results:
    """The last run's results, or only one experiment's.

    They are looked for in `folder`, or else here and above; where there are none, the example's.
    """
    # A chapter's cell runs in a temporary folder, and is told where the project is.
    here = Path(os.environ.get("DRIVELAB_PROJECT", Path.cwd()))
    homes = [Path(folder)] if folder else [here, *here.parents]
    for home in homes:
        if study := last_study(home):
            if _holds(study, experiment):
                return Results(study, experiment, home)
            break
    wanted = f"results of `{experiment}`" if experiment else "results"
    if folder:
        raise DrivelabError(f"{folder} holds no {wanted}. Run the pipeline there first.")
    study = _example(experiment)
    if not _holds(study, experiment):
        raise DrivelabError(f"Neither your runs nor the example hold {wanted}. Check the name.")
    print(f"You have no {wanted} yet, so these are the example's.", file=sys.stderr)
    return Results(study, experiment, None)


def _holds(study: Study, experiment: str | None) -> bool:
    return any(experiment in (None, result.name) for result in study.results())


def _example(experiment: str | None) -> Study:
    settings = read_settings([shipped.ROOT / "config" / "example.yaml"], {})
    drives = [
        drive
        for drive in settings.drives
        if not experiment
        or (settings.store_of(drive) / drive.name / settings.run_name / experiment).is_dir()
    ]
    return tidy_study(settings.replace(drives=drives))
