"""The tidy tables of a run: their columns, the record beside them, and their files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from drivelab.drives.base import Facts, Health
from drivelab.drives.machine import Host
from drivelab.results.caps import Caps
from drivelab.values.schema import Record, Scale

type TableName = Literal[
    "measurements", "series", "progress", "files", "latencies", "logs", "samples"
]

WORKLOAD = ["pattern", "read_percent", "block_bytes", "span_bytes", "offset_bytes", "depth"]
WORKLOAD += ["workers", "compressible_percent"]
MEMBER_COUNTERS = [
    f"{member}_{counter}"
    for member in ("fast", "slow")
    for counter in ("reads", "writes", "read_bytes", "written_bytes")
]
_COUNTERS = ["read_bytes", "written_bytes", "discarded_bytes", *MEMBER_COUNTERS]
KEYS = ["condition", "measurement"]
LEFT_OUT = "left_out"
"""Why a row of `measurements` counts in no figure: one of these, or `lead-in`. Else empty."""
FIRST_LEVEL, TWO_SPEEDS, EARLIER_METHOD = "first level", "two speeds", "earlier method"
ELAPSED = "elapsed_s"
"""Seconds from the start of the condition. `time_s` starts again with each step."""
COLUMNS: dict[TableName, list[str]] = {
    "measurements": [
        *("kind", "direction", "started_s", "seconds", "moved_bytes", "flags", "restarted"),
        *("iops", "throughput_mb_s", "latency_mean_us", "engine", "cpu_percent"),
        *("clat_p50_us", "clat_p99_us", "clat_p999_us", "clat_max_us", *WORKLOAD),
        *("sync_mean_us", "sync_p99_us", LEFT_OUT, "ahead_s", "fell_after_s"),
        *("clat_p99_low_us", "clat_p99_high_us", "sync_p99_low_us", "sync_p99_high_us"),
        *("origin", "same_drive", "compressed_share", "job", "status", "options"),
        *(f"drive_{name}" for name in [*_COUNTERS, "flash_written_bytes", "throttle_events"]),
    ],
    "series": ["direction", "time_s", ELAPSED, "iops", "throughput_mb_s"],
    "progress": ["time_s", ELAPSED, "done_bytes", "throughput_mb_s"],
    "files": [
        "direction",
        "file",
        "size_bytes",
        "started_s",
        ELAPSED,
        "seconds",
        "throughput_mb_s",
    ],
    "latencies": ["job", "direction", "clat_us", "count"],
    "logs": ["log", "direction", "metric", "unit", "interval_s", "time_s", ELAPSED, "value", "ios"],
    "samples": ["time_s", ELAPSED, "temperature_c", *_COUNTERS],
}
"""Every table also has the `KEYS`, and the tags that its experiment declares."""


type Tables = Mapping[TableName, pd.DataFrame]


class Setup(Record):
    """How one experiment was run."""

    experiment: str
    attempt: int = 1
    scale: Scale | None = None
    """None for imported results."""
    tags: list[str] = []
    parameters: dict[str, Any] = {}
    facts: Facts
    departures: list[str] = []
    scaled_down: bool = False
    fitted: bool = False
    method: int | None = None
    """The version of the measuring method, from the manifests."""
    notes: list[str] = []
    jobs: dict[str, str] = {}
    """The job files as they were run."""

    @property
    def is_imported(self) -> bool:
        return self.scale is None


class RunRecord(Record):
    drive: str
    run: str
    facts: Facts | None = None
    host: Host | None = None
    measured_on: date | None = None
    health_before: Health | None = None
    health_after: Health | None = None
    caps: Caps = Caps()
    setups: dict[str, Setup] = {}
    missing: dict[str, str] = {}
    """Why an experiment that was asked for has no results."""
    unfinished: list[str] = []
    """The missing experiments that were begun and not completed."""
    damaged: list[str] = []
    """The missing experiments whose stored files cannot be read."""
    own_jobs: list[str] = []
    """The missing experiments that are the user's own jobs."""
    refused_files: int = 0
    notes: list[str] = []


@dataclass(frozen=True)
class TidyRun:
    record: RunRecord
    tables: Mapping[str, Tables] = field(default_factory=dict)
    """By experiment, then by table."""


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


class _SavedTables(Mapping[TableName, pd.DataFrame]):
    """An experiment's tables. Each is read when first used, so no stage has to name its needs."""

    def __init__(self, folder: Path) -> None:
        paths = {name: folder / f"{name}.parquet" for name in COLUMNS}
        self._paths = {name: path for name, path in paths.items() if path.exists()}
        self._read = cache(pd.read_parquet)

    def __getitem__(self, name: TableName) -> pd.DataFrame:
        return self._read(self._paths[name])

    def __iter__(self) -> Iterator[TableName]:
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
