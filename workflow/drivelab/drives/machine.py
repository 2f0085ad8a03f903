"""The computer that a drive is in: its clock, its fio and its files.

Measuring reaches these only through `Machine`, so that it can run on a simulated one.
"""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from drivelab.values.schema import Record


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


class Disturbances(NamedTuple):
    """Running totals, in seconds, of what can spoil a measurement."""

    asleep_s: float = 0
    other_programs_s: float = 0
    """Processor time that programs other than ours used."""
    stolen_s: float = 0
    """Processor time that a hypervisor withheld."""


class Copied(NamedTuple):
    progress: list[tuple[float, int]]
    """Seconds and bytes done after each chunk; the last includes the flush."""
    compressed_share: float


class Machine(ABC):
    is_macos: bool = False

    def takes_long_patterns(self) -> bool:
        """Whether its fio writes a pattern file whole. fio 3.33 repeats the first 512 bytes."""
        return True

    @abstractmethod
    def host(self) -> Host: ...

    @abstractmethod
    def disturbances(self) -> Disturbances: ...

    @abstractmethod
    def now_s(self) -> float:
        """Seconds on a monotonic clock."""

    @abstractmethod
    def date(self) -> datetime: ...

    @abstractmethod
    def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def every(self, interval_s: float, call: Callable[[], object]) -> AbstractContextManager[None]:
        """Call a function at this interval, in the background, until the context ends."""

    @abstractmethod
    def restart(self) -> bool:
        """Restart at once and return True, or return False if the user has to do it."""

    @abstractmethod
    def seed(self) -> int:
        """A new seed for each launch. With a fixed one, fio would repeat its bytes and places."""

    @abstractmethod
    def queueing_engine(self) -> str:
        """fio's best engine that holds several requests at once."""

    @abstractmethod
    def run_fio(
        self, arguments: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        """Run fio inside `folder`. Its job file, results and logs are real files."""

    @abstractmethod
    def direct_io_works(self, probe: Path) -> bool: ...

    def flushing_engine(self, probe: Path) -> str:
        """fio's engine for writes that are made one at a time and flushed, beside this file."""
        return "psync"

    def has_holes(self, probe: Path) -> bool:
        """Whether a file beside this one can be lengthened without being filled with zeros."""
        return True

    @abstractmethod
    def caches_writes_of(self, block_bytes: int) -> bool:
        """Whether the system caches writes of this size even with direct I/O."""

    @abstractmethod
    def evict(self, path: Path) -> None:
        """Drop a file's cached pages."""

    @abstractmethod
    def file_bytes(self, path: Path) -> int:
        """A file's size, or 0 if there is no such file."""

    @abstractmethod
    def extend(self, path: Path, size_bytes: int) -> None:
        """Make a file at least this long. Where files have no holes, that writes zeros."""

    @abstractmethod
    def share_a_drive(self, file: Path, folder: Path) -> bool: ...

    @abstractmethod
    def copy(
        self, source: Path | None, target: Path | None, size_bytes: int, lead_in_bytes: int = 0
    ) -> Copied:
        """A timed copy. With no source it writes from memory, and with no target it only reads."""
