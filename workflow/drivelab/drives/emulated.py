"""An emulated SSD: a device drive on a loop device that we start and stop."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from drivelab.drives.base import Drive, Erasure, Facts, Health
from drivelab.drives.device.drive import DeviceDrive
from drivelab.drives.device.encryption import NO_ENCRYPTION, available_method
from drivelab.drives.linux.inventory import inspect_device
from drivelab.drives.settings import DriveSettings
from drivelab.emulator.flash import PAGE_BYTES
from drivelab.emulator.models import HybridParameters, resolve
from drivelab.emulator.process import Emulator, missing_requirements
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import format_size

_SAMPLED = ("temperature_c", "fast_", "slow_")


class EmulatedDrive(Drive):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        self._model = str(settings.emulated)
        try:
            self._parameters = resolve(self._model, settings.parameters)
        except ValueError as error:
            raise DrivelabError(f"Drive {settings.name}: {error}") from None
        self._emulator = Emulator(self._model, self._parameters)
        self._attached: DeviceDrive | None = None

    @property
    def _device(self) -> DeviceDrive:
        if self._attached is None:
            raise DrivelabError(f"Drive {self.settings.name} is not running. Attach it first.")
        return self._attached

    def facts(self) -> Facts:
        digest = hashlib.sha256(self._parameters.model_dump_json().encode()).hexdigest()
        encryption = available_method()
        return Facts(
            kind="emulated",
            basis="emulated",
            identity=f"emulated-{self._model}-{digest[:12]}",
            capacity_bytes=self._parameters.capacity,
            block_bytes=PAGE_BYTES,
            flash_bytes=self._parameters.flash_bytes,
            model=f"Emulated {self._model}",
            link="FUSE",
            supports_trim=True,
            filesystem="ext4",
            encryption=encryption,
            cannot={} if encryption else {"encrypt": NO_ENCRYPTION},
            tiering="emulated" if isinstance(self._parameters, HybridParameters) else None,
        )

    def check(self, space_bytes: int) -> None:
        if missing := missing_requirements():
            raise DrivelabError(
                f"Drive {self.settings.name} is emulated, which needs {'; '.join(missing)}."
            )
        if space_bytes > self._parameters.capacity:
            raise DrivelabError(
                f"Drive {self.settings.name} holds {format_size(self._parameters.capacity)}, and "
                f"the plan needs {format_size(space_bytes)}. Raise `capacity` in its `parameters`."
            )

    def attach(self, *, keep_files: bool = False) -> None:
        if keep_files:
            raise DrivelabError(
                f"Drive {self.settings.name} is emulated in memory, so its files cannot survive "
                "a restart. Measure it without one."
            )
        self.check(0)
        self.detach()
        try:
            loop = self._emulator.start()
            self._attached = DeviceDrive(
                DriveSettings(
                    name=self.settings.name, device=loop, destroy=inspect_device(loop).identity
                )
            )
            self._attached.attach()
        except BaseException:
            self.detach()
            raise

    def detach(self, *, keep_files: bool = False) -> None:
        device, self._attached = self._attached, None
        try:
            if device:
                device.detach()
        finally:
            self._emulator.stop()

    def reset(self) -> None:
        self._device.reset()

    def erase(self) -> Erasure:
        with self._device.span(0) as loop:
            # The kernel's cache would otherwise go on showing what the purge removes.
            run_tool("blockdev", "--flushbufs", loop)
            self._emulator.purge()
        return "emulated-purge"

    def trim(self, offset_bytes: int, length_bytes: int) -> None:
        self._device.trim(offset_bytes, length_bytes)

    def span(self, size_bytes: int) -> AbstractContextManager[Path]:
        return self._device.span(size_bytes)

    def make_filesystem(self, *, discard: bool, encrypted: bool) -> None:
        self._device.make_filesystem(discard=discard, encrypted=encrypted)

    def files(self, names: Sequence[str], size_bytes: int) -> AbstractContextManager[Path]:
        return self._device.files(names, size_bytes)

    def delete(self, names: Sequence[str]) -> None:
        self._device.delete(names)

    def free_bytes(self) -> int:
        return self._device.free_bytes()

    def health(self) -> Health | None:
        with suppress(DrivelabError):
            readings = self._emulator.readings()
            return Health.model_validate(readings | {"passed": True})
        return None

    def sample(self) -> dict[str, float]:
        sample: dict[str, float] = {}
        with suppress(DrivelabError):
            sample |= self._device.sample()
            readings = self._emulator.readings()
            sample |= {key: n for key, n in readings.items() if key.startswith(_SAMPLED)}
        return sample
