"""What is stored beside fio's own output. docs/data-format.md describes it for readers."""

from datetime import datetime
from typing import Any, Literal

from drivelab.drives.base import Erasure, Facts, Health
from drivelab.drives.link import Link
from drivelab.drives.machine import Host
from drivelab.plans.plan import Plan
from drivelab.plans.steps import SingleStep, Tags
from drivelab.values.schema import Record, Scale

FORMAT_VERSION = 4
PASS_LOG = "_clat_hist."
"""In the name of a pass's log, between the step's name and the worker's number."""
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
    default_experiments: list[str]
    """The default experiments when it was planned. A run does not gain later ones."""


GROW_FILE = "--create_on_open=1"
"""With this option fio takes a short file as it is, and lengthens it by writing."""


class Launch(Record):
    """How fio was started."""

    job: str
    variables: dict[str, str]
    options: list[str]


class StepRecord(Record):
    step: SingleStep
    started_s: float = 0
    """Seconds from the start of the condition."""
    seconds: float = 0
    launch: Launch | None = None
    launched_with: str | None = None
    """If steps shared one fio process: the first of them, whose name the result files have."""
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
    stolen_cores: float = 0
    """Processor time that a hypervisor gave to other guests."""
    other_io_share: float = 0
    """Other programs' share of the bytes that the drive moved, as far as it can be told."""
    cold_start: bool = False
    """Measured by the first two methods, which counted a pass from its cold start."""
    made_data_while_timed: bool = False
    """Measured by the first method, in which the drive waited while fio made each block."""


class VolumeCap(Record):
    """A limit that a host sets on a volume."""

    direction: Literal["read", "write"]
    unit: Literal["bytes", "requests"]
    per_s: float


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
    link_speed: Link | None = None
    """The fastest that the link was seen while the condition ran."""
    method: int = 4
    """Rises whenever a change in how steps are run makes their results differ from earlier ones."""
    caps: list[VolumeCap] = []
    """Set only by method 3, which probed for caps and kept no logs of its passes."""
    steps: list[StepRecord] = []
    checksums: dict[str, str] = {}
    """SHA-256 of every other file."""
