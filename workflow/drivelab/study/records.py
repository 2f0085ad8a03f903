"""What tidying knows of a run, apart from its tables."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from drivelab.drives.base import Facts, Health
from drivelab.schema import Record, Scale
from drivelab.store.records import Host

type Tables = dict[str, pd.DataFrame]


class Protocol(Record):
    """How one experiment was run."""

    experiment: str
    attempt: int = 1
    scale: Scale | None = None
    """None for imported results."""
    parameters: dict[str, Any] = {}
    facts: Facts
    departures: list[str] = []
    scaled_down: bool = False
    notes: list[str] = []
    jobs: dict[str, str] = {}
    """The job files as they were run."""


class RunRecord(Record):
    drive: str
    run: str
    facts: Facts | None = None
    host: Host | None = None
    measured_on: date | None = None
    health_before: Health | None = None
    health_after: Health | None = None
    protocols: dict[str, Protocol] = {}
    missing: dict[str, str] = {}
    """Why an experiment that was asked for has no results."""
    notes: list[str] = []


@dataclass(frozen=True)
class TidyRun:
    record: RunRecord
    tables: dict[str, Tables] = field(default_factory=dict)
    """By experiment, then by table."""
