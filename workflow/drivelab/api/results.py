"""Results as DataFrames, for notebooks and scripts."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.gallery import prepare
from drivelab.background import BACKGROUND
from drivelab.charts.style import keep_dollar_signs, style_for_notebook
from drivelab.comparison.changes import compare_runs
from drivelab.comparison.exhibits import exhibits_of_changes
from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analysis_of, conclude
from drivelab.results.columns import Table
from drivelab.results.conclusions import Conclusions, findings_in, verdicts_in
from drivelab.results.public_tables import findings_table, verdicts_table
from drivelab.results.settings import STYLE_FILE
from drivelab.results.study import Study, last_study
from drivelab.runtime import shipped
from drivelab.runtime.errors import DrivelabError
from drivelab.settings.messages import suggestion
from drivelab.settings.reading import read_settings
from drivelab.tidy.runs import tidy_drive


@dataclass(frozen=True)
class Exhibit:
    """One of the report's exhibits, newly drawn. As a cell's last line, it shows itself."""

    title: str
    caption: str
    figures: list[Figure]
    """One for each tab."""
    tables: list[pd.DataFrame]
    """As printed, so their cells are text."""
    data: pd.DataFrame

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self.figures, *self.tables)  # type: ignore[no-untyped-call]


class Results:
    """The tables from which the report is made. docs/data-format.md lists their columns."""

    def __init__(self, study: Study, experiment: str | None, home: Path) -> None:
        self._study, self._experiment, self._home = study, experiment, home

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        if self._experiment is None or table.empty:
            return table
        own = table[table["experiment"] == self._experiment]
        return own.reset_index(drop=True)

    def _tidy(self, name: Table) -> pd.DataFrame:
        return self._own(self._study.table(name)).dropna(axis="columns", how="all")

    @cached_property
    def _conclusions(self) -> list[Conclusions]:
        # All of them, since one experiment can have a say in another's verdict.
        return [conclude(self._study, name) for name in catalogue()]

    def exhibit(self, id: str) -> Exhibit:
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
        with style_for_notebook(self._home / STYLE_FILE):
            prepared = prepare(self._study, experiment, exhibit)
            if not prepared.content:
                reasons = " ".join(dict.fromkeys(prepared.missing.values()))
                raise DrivelabError(f"These results cannot give `{id}`. {reasons}")
            bodies = [view.body for view in prepared.content.views]
            figures = [body for body in bodies if isinstance(body, Figure)]
            for figure in figures:
                keep_dollar_signs(figure)
        return Exhibit(
            exhibit.title,
            exhibit.caption,
            figures,
            [body for body in bodies if isinstance(body, pd.DataFrame)],
            prepared.content.data,
        )

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self._own(findings_table(findings_in(self._study, self._conclusions)))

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

    @cached_property
    def measurements(self) -> pd.DataFrame:
        return self._tidy("measurements")

    @cached_property
    def series(self) -> pd.DataFrame:
        return self._tidy("series")

    @cached_property
    def progress(self) -> pd.DataFrame:
        return self._tidy("progress")

    @cached_property
    def files(self) -> pd.DataFrame:
        return self._tidy("files")

    @cached_property
    def latencies(self) -> pd.DataFrame:
        return self._tidy("latencies")

    @cached_property
    def logs(self) -> pd.DataFrame:
        return self._tidy("logs")

    @cached_property
    def samples(self) -> pd.DataFrame:
        return self._tidy("samples")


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
    return Results(study, experiment, shipped.ROOT)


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
    settings = settings.model_copy(update={"drives": drives})
    return Study(settings, {drive.name: tidy_drive(settings, drive) for drive in drives})
