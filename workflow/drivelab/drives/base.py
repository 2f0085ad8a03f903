"""The interface through which one executor runs every plan on every kind of drive."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

from drivelab.drives.link import Link
from drivelab.drives.machine import Machine
from drivelab.drives.settings import DriveSettings, Kind
from drivelab.values.flags import Flag
from drivelab.values.schema import Basis, Record

type Ability = Literal["erase", "trim", "filesystem", "switch-discard", "encrypt"]
type Erasure = Literal["nvme-format", "ata-secure-erase", "emulated-purge", "discard", "none"]
type Alarm = Literal[
    "heat", "wear", "spare", "reliability", "read-only", "backup", "self-test", "long self-test"
]


class Facts(Record):
    """What a drive is. Stored with every plan; None means unknown."""

    kind: Kind
    basis: Basis
    identity: str
    """Stays the same after a restart, and differs between drives. Never shown in a report."""
    capacity_bytes: int
    """The size of the device, or of the volume that holds the folder."""
    free_bytes: int | None = None
    used_bytes: int | None = None
    """Space in use on a folder's volume before the test. Reserved blocks are not counted."""
    safe_bytes: int | None = None
    """Set for a disk that may be thin: what an experiment can add without risk to its host."""
    largest_file_bytes: int | None = None
    """The filesystem's limit on a file's size, if a drive could be that large."""
    block_bytes: int = 512
    """The smallest transfer that direct I/O accepts."""
    flash_bytes: int | None = None
    model: str | None = None
    serial: str | None = None
    firmware: str | None = None
    link: str | None = None
    link_speed: Link | None = None
    """The link's speed when the run was planned. `Manifest.link_speed` has it under load."""
    supports_trim: bool | None = None
    write_cache: bool | None = None
    filesystem: str | None = None
    """A folder's filesystem, or the one that we make on a device."""
    mounted_with_discard: bool | None = None
    """For a folder: whether deleting a file sends TRIM."""
    layers: list[str] = []
    """What lies between a folder and its drive, top first, such as `dm-crypt` or `lvm`."""
    hidden_cache: bool = False
    """Whether a layer keeps a cache that we can neither bypass nor see, as ZFS does."""
    encryption: str | None = None
    """What `make_filesystem(encrypted=True)` uses: `LUKS`, `fscrypt` or `FileVault`."""
    tiering: str | None = None
    """How a hybrid volume joins its members, such as `dm-cache`; set when `sample` counts them."""
    cannot: dict[Ability, str] = {}
    """What the drive cannot do, each as a sentence with the reason and what would allow it."""
    flags: list[Flag] = []
    why_no_health: str | None = None
    """Why there is no health data, and the remedy. `notes` repeats it."""
    notes: list[str] = []
    """Sentences for the report, such as why there is no health data. No paths or host names."""


class Health(Record):
    """What a drive says of itself; None means unknown. `health.judgement` says what it means."""

    hard_disk: bool = False
    temperature_c: float | None = None
    host_written_bytes: int | None = None
    flash_written_bytes: int | None = None
    flash_resolution_bytes: int = 1
    """The step in which `flash_written_bytes` counts: a GiB on many drives."""
    throttle_events: int | None = None
    worn_percent: float | None = None
    """The share of its rated life that is used. It can pass 100."""
    power_on_hours: int | None = None
    reset_hours: int | None = None
    """What its SMART counter of hours says, if another log shows that it was reset."""
    spare_percent: int | None = None
    """The share of its reserve blocks that is left."""
    media_errors: int | None = None
    """Reads that it could not correct."""
    replaced_sectors: int | None = None
    """Sectors, or on flash blocks, that went bad in use and were replaced from the reserve."""
    pending_sectors: int | None = None
    """Sectors that it could not read and has not yet replaced."""
    uncorrectable_sectors: int | None = None
    """Sectors that its own background scan could not read."""
    unsafe_shutdowns: int | None = None
    passed: bool | None = None
    """Whether it passes its own health check. One that is only too hot passes, with an alarm."""
    alarms: list[Alarm] = []
    failing_attributes: list[str] = []
    """ATA attributes that are past the maker's limit now, apart from those that `alarms` covers."""
    unreadable: list[str] = []
    """Figures that bear on its health, and that the report holds in a form that is no number."""
    report: dict[str, Any] = {}
    """The tool's own output."""


class Drive(ABC):
    """A target. Methods raise DrivelabError, and each that writes applies the guards first.

    Only `facts` and `check` may be called before `attach`.
    """

    machine: Machine | None = None
    """The computer that the drive is in, unless that is the one that we run on."""

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings

    @property
    def is_folder(self) -> bool:
        return self.settings.kind == "folder"

    @abstractmethod
    def facts(self) -> Facts:
        """Describe the drive, changing nothing."""

    @abstractmethod
    def check(self, space_bytes: int) -> None:
        """Refuse, changing nothing, unless it is safe to measure with this much data at once."""

    def files_at_risk(self) -> str | None:
        """A clause on a user's files that writing would destroy if the drive were a fake."""
        return None

    @abstractmethod
    def attach(self, *, keep_files: bool = False) -> None:
        """Take hold of the drive and clear what a crash left. `keep_files` resumes a restart."""

    @abstractmethod
    def detach(self, *, keep_files: bool = False) -> None:
        """Release the drive. Works from any state, even after `attach` failed half-way."""

    @abstractmethod
    def reset(self) -> None:
        """End a condition: remove our files, filesystem and encryption, and stay attached."""

    @abstractmethod
    def erase(self) -> Erasure:
        """Reset, then bring the drive as close to new as it allows."""

    @abstractmethod
    def trim(self, offset_bytes: int, length_bytes: int) -> None:
        """TRIM a range of the span."""

    @abstractmethod
    def span(self, size_bytes: int) -> AbstractContextManager[Path]:
        """The raw target: the block device, or a file of ours that may grow to this size."""

    @abstractmethod
    def make_filesystem(self, *, discard: bool, encrypted: bool) -> None:
        """Make an empty filesystem or subfolder, without trimming. A folder ignores `discard`."""

    @abstractmethod
    def files(self, names: Sequence[str], size_bytes: int) -> AbstractContextManager[Path]:
        """Record these files as ours, check that their total size fits, and give their folder."""

    @abstractmethod
    def delete(self, names: Sequence[str]) -> None:
        """Remove files of ours, and wait for any TRIM that this sends."""

    @abstractmethod
    def free_bytes(self) -> int:
        """The space left for test files, after the reserve."""

    @abstractmethod
    def health(self) -> Health | None:
        """SMART data, where the drive has any. May start a program; never raises."""

    def link_speed(self) -> Link | None:
        """The link's current speed, if it is cheap to read. Called while fio runs."""
        return None

    def shared_traffic(self) -> tuple[float, float] | None:
        """Running totals of all programs' bytes read and written, if others may use the drive."""
        return None

    @abstractmethod
    def sample(self) -> dict[str, float]:
        """Whichever cheap readings exist; called from another thread while fio runs. Never raises.

        `temperature_c`; the running totals `read_bytes`, `written_bytes` and `discarded_bytes`;
        and for each member of a hybrid, after `fast_` or `slow_`, the running totals `reads`,
        `writes`, `read_bytes` and `written_bytes`.
        """
