"""What tidying knows of a run, apart from its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from drivelab.drives.base import Facts, Health
from drivelab.drives.machine import Host
from drivelab.results.caps import Caps
from drivelab.results.columns import Table
from drivelab.values.schema import Record, Scale

type Tables = Mapping[Table, pd.DataFrame]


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
    """As in the manifests."""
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
