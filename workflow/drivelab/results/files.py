"""Tidy results on disk: `<drive>/<run>/run.json`, and a Parquet file for each table."""

from pathlib import Path

import pandas as pd

from drivelab.results.columns import COLUMNS
from drivelab.results.records import RunRecord, TidyRun


def save_runs(runs: list[TidyRun], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for run in runs:
        home = folder / run.record.run
        home.mkdir()
        (home / "run.json").write_text(run.record.model_dump_json(indent=1), encoding="utf-8")
        for experiment, tables in run.tables.items():
            (home / experiment).mkdir()
            for name, table in tables.items():
                table.to_parquet(home / experiment / f"{name}.parquet", index=False)


def load_runs(folder: Path, experiment: str | None = None) -> list[TidyRun]:
    """With the tables of one experiment, or of all. The name "" asks for none."""
    runs = []
    for path in sorted(folder.glob("*/run.json")):
        record = RunRecord.model_validate_json(path.read_bytes())
        tables = {
            name: {
                table: pd.read_parquet(file)
                for table in COLUMNS
                if (file := path.parent / name / f"{table}.parquet").exists()
            }
            for name, setup in record.setups.items()
            if experiment in (None, setup.experiment)
        }
        runs.append(TidyRun(record, tables))
    return runs
