"""What is stored beside fio's own output. docs/data-format.md describes it for readers."""

from datetime import datetime
from typing import Any

from drivelab.drives.base import Erasure, Facts, Health
from drivelab.plans.plan import Plan
from drivelab.plans.steps import Action, Tags
from drivelab.schema import Record, Scale

FORMAT_VERSION = 1
SAMPLES_FILE = "samples.csv.gz"


class StoredPlan(Record):
    """`plan.json`: one attempt at one experiment, as planned."""

    format_version: int = FORMAT_VERSION
    experiment: str
    scale: Scale
    parameters: dict[str, Any]
    overridden: list[str]
    """Which parameters the user set."""
    location: dict[str, Any]
    """How the settings named the drive."""
    facts: Facts
    plan: Plan


class Host(Record):
    name: str
    system: str
    kernel: str
    model: str | None
    processor: str
    cores: int
    memory_bytes: int
    versions: dict[str, str]
    generating_bytes_per_s: float
    """How fast fio makes incompressible data here."""


class Launch(Record):
    """How fio was started."""

    job: str
    variables: dict[str, str]
    options: list[str]


class StepRecord(Record):
    step: Action
    started_s: float = 0
    """From the start of the condition."""
    seconds: float = 0
    launch: Launch | None = None
    direct: bool | None = None
    """Whether transfers bypassed the page cache."""
    erasure: Erasure | None = None
    restarted: bool | None = None
    same_drive: bool | None = None
    """For a copy: whether the source shares the target's drive."""
    compressed_share: float | None = None
    """For a copy: the size of a compressed sample of the source, against its own."""
    counted: dict[str, float] = {}
    """How far each of the drive's running totals moved."""
    other_busy_cores: float = 0


class Manifest(Record):
    """`manifest.json`: one finished condition."""

    format_version: int = FORMAT_VERSION
    condition: str
    tags: Tags
    started: datetime
    finished: datetime | None = None
    identity: str
    filesystem: str | None
    host: Host
    health_before: Health | None
    health_after: Health | None = None
    steps: list[StepRecord] = []
    checksums: dict[str, str] = {}
    """SHA-256 of every other file."""
