"""Tidy results on disk: `<drive>/<run>/run.json`, and a Parquet file for each table."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from drivelab.results.columns import COLUMNS, Table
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


class _SavedTables(Mapping[Table, pd.DataFrame]):
    """An experiment's tables. Each is read when first used, so no stage has to name its needs."""

    def __init__(self, folder: Path) -> None:
        paths = {name: folder / f"{name}.parquet" for name in COLUMNS}
        self._paths = {name: path for name, path in paths.items() if path.exists()}
        self._read = cache(pd.read_parquet)

    def __getitem__(self, name: Table) -> pd.DataFrame:
        return self._read(self._paths[name])

    def __iter__(self) -> Iterator[Table]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load_runs(folder: Path) -> list[TidyRun]:
    runs = []
    for path in sorted(folder.glob("*/run.json")):
        record = RunRecord.model_validate_json(path.read_bytes())
        tables = {name: _SavedTables(path.parent / name) for name in record.setups}
        runs.append(TidyRun(record, tables))
    return runs
