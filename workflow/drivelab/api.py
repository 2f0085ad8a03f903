"""Results as DataFrames, for notebooks and scripts."""

import sys
from functools import cached_property
from pathlib import Path

import pandas as pd

from drivelab import shipped
from drivelab.analysis.findings import findings_table
from drivelab.analysis.verdicts import estimators, verdicts_table
from drivelab.errors import DrivelabError
from drivelab.pipeline.layout import SETTINGS_FILE, TIDY
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.study.model import Study
from drivelab.tidy.runs import tidy_drive


class Results:
    """The tables from which the report is made. docs/data-format.md lists their columns."""

    def __init__(self, study: Study, experiment: str | None) -> None:
        self._study, self._experiment = study, experiment

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        if self._experiment is None or table.empty:
            return table
        own = table[table["experiment"] == self._experiment]
        return own.reset_index(drop=True)

    def _tidy(self, name: str) -> pd.DataFrame:
        return self._own(self._study.table(name)).dropna(axis="columns", how="all")

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self._own(findings_table(self._study))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        table = verdicts_table(self._study)
        experiments = {claim: name for claim, (name, _) in estimators().items()}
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
    homes = [Path(folder)] if folder else [Path.cwd(), *Path.cwd().parents]
    home = next((each for each in homes if (each / SETTINGS_FILE).exists()), None)
    if home:
        settings = Settings.model_validate_json((home / SETTINGS_FILE).read_bytes())
        study = Study.from_folder(settings, home / TIDY)
        if _holds(study, experiment):
            return Results(study, experiment)
    wanted = f"results of `{experiment}`" if experiment else "results"
    if folder:
        raise DrivelabError(f"{folder} holds no {wanted}. Run the pipeline there first.")
    study = _example(experiment)
    if not _holds(study, experiment):
        raise DrivelabError(f"Neither your runs nor the example hold {wanted}. Check the name.")
    print(f"You have no {wanted} yet, so these are the example's.", file=sys.stderr)
    return Results(study, experiment)


def _holds(study: Study, experiment: str | None) -> bool:
    return any(experiment in (None, trial.name) for trial in study.trials())


def _example(experiment: str | None) -> Study:
    settings = read_settings([shipped.ROOT / "config" / "example.yaml"], {})
    drives = [
        drive
        for drive in settings.drives
        if not experiment or (settings.raw / drive.name / settings.run_name / experiment).is_dir()
    ]
    settings = settings.model_copy(update={"drives": drives})
    return Study(settings, {drive.name: tidy_drive(settings, drive) for drive in drives})
