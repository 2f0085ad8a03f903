"""A simulated drive, and the simulated computer that it is in."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from drivelab.drives.base import Ability, Drive, Erasure, Facts, Health
from drivelab.drives.machine import Copied, Disturbances, Host, Machine
from drivelab.drives.settings import DriveSettings, SimulatorParameters
from drivelab.simulator.device import Device
from drivelab.simulator.fio.program import EPOCH_S, VERSION, run_fio
from drivelab.simulator.models import model_named
from drivelab.simulator.spec import CORES, REFILL_SPEED
from drivelab.simulator.volume import FOLDER, LARGEST_FILE, SURFACE, Volume
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import Flag
from drivelab.values.units import GIB, format_size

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
        """Do nothing, since the simulator caches no reads."""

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


_NEED_A_WHOLE_DRIVE: list[Ability] = ["erase", "trim", "switch-discard", "encrypt"]
_NEED_TRIM: list[Ability] = ["trim", "switch-discard"]


class SimulatedDrive(Drive):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        seed = SimulatorParameters.model_validate(settings.parameters).seed
        self._spec = model_named(str(settings.simulated))
        self.device = Device(self._spec, seed)
        self._volume = Volume(self.device)
        self.machine = SimulatedMachine(self._volume, seed)

    @property
    def is_folder(self) -> bool:
        return not self._spec.whole

    def _cannot(self) -> dict[Ability, str]:
        if self.is_folder:
            return dict.fromkeys(_NEED_A_WHOLE_DRIVE, "This model is a folder, not a whole drive.")
        return {} if self._spec.trims else dict.fromkeys(_NEED_TRIM, "This model has no TRIM.")

    def facts(self) -> Facts:
        spec, is_folder = self._spec, self.is_folder
        return Facts(
            # Plans and analysis must treat it as they would treat the real thing.
            kind="folder" if is_folder else "device",
            basis="modelled",
            identity=f"simulated-{self.settings.simulated}",
            capacity_bytes=spec.capacity,
            free_bytes=self._volume.unused_bytes if is_folder else None,
            used_bytes=self._volume.used_bytes if is_folder else None,
            largest_file_bytes=LARGEST_FILE,
            flash_bytes=spec.flash if "flash-size" in spec.reports else None,
            model=f"Simulated {spec.label}",
            link=spec.link,
            supports_trim=spec.trims,
            filesystem="ext4",
            mounted_with_discard=spec.trims if is_folder else None,
            encryption=None if is_folder else "LUKS",
            tiering="simulated" if spec.members else None,
            cannot=self._cannot(),
            flags=[Flag.VIRTUAL_DISK] if spec.link == "virtio" else [],
            notes=["This drive and fio were both simulated: nothing here is a measurement."],
        )

    def check(self, space_bytes: int) -> None:
        room = self.free_bytes() if self.is_folder else self._spec.capacity
        if space_bytes > room:
            raise DrivelabError(
                f"The model has room for {format_size(room)}, and the plan needs "
                f"{format_size(space_bytes)}. Choose a larger model, or a smaller `scale`."
            )

    def attach(self, *, keep_files: bool = False) -> None:
        self.reset()

    def detach(self, *, keep_files: bool = False) -> None:
        self.reset()

    def reset(self) -> None:
        self._volume.delete_all()
        self._volume.encrypted = False

    def erase(self) -> Erasure:
        self.reset()
        if self.is_folder:
            return "none"
        self._volume.erase()
        return "nvme-format" if "PCIe" in self._spec.link else "ata-secure-erase"

    def trim(self, offset_bytes: int, length_bytes: int) -> None:
        if reason := self._cannot().get("trim"):
            raise DrivelabError(reason)
        self._volume.trim(offset_bytes, length_bytes)

    def span(self, size_bytes: int) -> AbstractContextManager[Path]:
        return nullcontext(FOLDER / "span" if self.is_folder else SURFACE)

    def make_filesystem(self, *, discard: bool, encrypted: bool) -> None:
        self.reset()
        if not self.is_folder:
            self._volume.discards, self._volume.encrypted = discard, encrypted
            self.device.idle(0.5)

    def files(self, names: Sequence[str], size_bytes: int) -> AbstractContextManager[Path]:
        return nullcontext(FOLDER)

    def delete(self, names: Sequence[str]) -> None:
        self._volume.delete(list(names))

    def free_bytes(self) -> int:
        return self._volume.free_bytes

    def health(self) -> Health | None:
        reports, counters = self._spec.reports, self.device.counters
        if "temperature" not in reports:
            return None
        flash_bytes = self.device.medium.counters.get("flash_written_bytes", 0)
        return Health(
            passed=True,
            temperature_c=round(self.device.temperature_c),
            host_written_bytes=int(counters["written_bytes"]),
            throttle_events=int(counters["throttle_events"]) if "throttling" in reports else None,
            flash_written_bytes=int(flash_bytes) if "flash-writes" in reports else None,
        )

    def sample(self) -> dict[str, float]:
        names = ("read_bytes", "written_bytes", "discarded_bytes")
        readings = {name: self.device.counters[name] for name in names}
        if "temperature" in self._spec.reports:
            readings["temperature_c"] = self.device.temperature_c
        if self._spec.members:
            readings |= self.device.medium.counters
        return {name: round(value) for name, value in readings.items()}
