"""The computer that a simulated drive is in. It is the same on every real machine."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from drivelab.drives.machine import Copied, Disturbances, Host, Machine
from drivelab.simulator.fio.program import EPOCH_S, VERSION, run_fio
from drivelab.simulator.spec import CORES, REFILL_SPEED
from drivelab.simulator.volume import FOLDER, Volume
from drivelab.values.units import GIB

_HOST = Host(
    name="simulated",
    system="Simulated Linux",
    kernel="none",
    model=None,
    processor="Simulated",
    cores=CORES,
    memory_bytes=32 * GIB,
    versions={
        "drivelab": version("drivelab"),
        "fio": f"{VERSION.removeprefix('fio-')} (simulated)",
    },
    generating_bytes_per_s=REFILL_SPEED,
)


class SimulatedMachine(Machine):
    def __init__(self, volume: Volume, seed: int) -> None:
        self._volume, self._device = volume, volume.device
        self._rng = np.random.default_rng([seed, *self._device.spec.label.encode()])

    def host(self) -> Host:
        return _HOST

    def disturbances(self) -> Disturbances:
        return Disturbances()

    def now_s(self) -> float:
        return self._device.now_s

    def date(self) -> datetime:
        return datetime.fromtimestamp(EPOCH_S + self.now_s(), UTC)

    def sleep(self, seconds: float) -> None:
        self._device.idle(seconds)

    @contextmanager
    def every(self, interval_s: float, call: Callable[[], object]) -> Iterator[None]:
        """The clock moves in jumps, so calls come less often while nothing changes."""
        due_s = self.now_s() + interval_s

        def call_if_due() -> None:
            nonlocal due_s
            if self.now_s() >= due_s:
                due_s = self.now_s() + 0.999 * interval_s
                call()

        self._device.on_tick = call_if_due
        try:
            yield
        finally:
            self._device.on_tick = None

    def restart(self) -> bool:
        self.sleep(60)
        return True

    def seed(self) -> int:
        return int(self._rng.integers(1, 2**31))

    def queueing_engine(self) -> str:
        return "io_uring"

    def run_fio(
        self, arguments: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        return run_fio(self._volume, self._rng, arguments, folder, variables)

    def direct_io_works(self, probe: Path) -> bool:
        return True

    def caches_writes_of(self, block_bytes: int) -> bool:
        return False

    def evict(self, path: Path) -> None:
        """No reads are cached."""

    def file_bytes(self, path: Path) -> int:
        """A user's own source for `copy` is a real file. It is never read."""
        if path.parent == FOLDER:
            return self._volume.size_of(path)
        return path.stat().st_size if path.is_file() else 0

    def extend(self, path: Path, size_bytes: int) -> None:
        self._volume.extend(path, size_bytes)

    def share_a_drive(self, file: Path, folder: Path) -> bool:
        return file.parent == folder

    def copy(
        self, source: Path | None, target: Path | None, size_bytes: int, lead_in_bytes: int = 0
    ) -> Copied:
        """A source on another drive is taken to be incompressible, and as fast as memory."""
        own_source = source if source and source.parent == FOLDER else None
        progress = self._volume.copy(own_source, target, lead_in_bytes) if lead_in_bytes else []
        began_s = progress[-1][0] if progress else 0
        rest = self._volume.copy(own_source, target, size_bytes - lead_in_bytes, lead_in_bytes)
        progress += [(began_s + seconds, lead_in_bytes + done) for seconds, done in rest]
        return Copied(progress, compressed_share=1)
