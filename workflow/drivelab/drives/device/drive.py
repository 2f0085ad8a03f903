"""A whole drive on Linux. Every step that writes goes through the gate in guards.py."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from drivelab.drives.base import Ability, Drive, Erasure, Facts, Health
from drivelab.drives.device import encryption, erase, own_filesystem
from drivelab.drives.device.exclusive import RunLock, is_administrator
from drivelab.drives.device.guards import Clearance, gate, plain_errors
from drivelab.drives.device.own_filesystem import TOOLS, OwnFilesystem, wipe_signature
from drivelab.drives.device.signatures import make_blank
from drivelab.drives.folder.layers import inspect_stack
from drivelab.drives.health.counters import Counters
from drivelab.drives.health.query import read_health, why_no_health
from drivelab.drives.link import Link
from drivelab.drives.linux.inventory import SYS_BLOCK, BlockDevice, inspect_device
from drivelab.drives.settings import DriveSettings
from drivelab.drives.volume import LARGEST_FILE_BYTES
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import find_tool
from drivelab.values.units import format_size


class DeviceDrive(Drive):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        assert settings.device is not None
        self._path = settings.device
        self._device: BlockDevice | None = None
        self._lock: RunLock | None = None
        self._counters: Counters | None = None

    def facts(self) -> Facts:
        device = inspect_device(self._path)
        cannot = self._what_it_cannot_do(device)
        stack = inspect_stack([(SYS_BLOCK / device.name).resolve()])
        no_health = why_no_health(device.path)
        notes = [no_health]
        if self.settings.erase == "auto":
            notes.append(erase.why_no_format(device))
        return Facts(
            kind="device",
            basis="measured",
            identity=device.identity,
            capacity_bytes=device.size_bytes,
            safe_bytes=stack.safe_bytes,
            largest_file_bytes=LARGEST_FILE_BYTES["ext4"],
            block_bytes=device.block_bytes,
            **vars(device.hardware),
            filesystem=None if "filesystem" in cannot else "ext4",
            encryption=None if "encrypt" in cannot else encryption.available_method(),
            tiering=Counters(device.path, self.settings.members).tiering,
            cannot=cannot,
            flags=stack.flags,
            why_no_health=no_health,
            notes=[note for note in notes if note],
        )

    def _what_it_cannot_do(self, device: BlockDevice) -> dict[Ability, str]:
        cannot: dict[Ability, str] = {}
        if not encryption.available_method():
            cannot["encrypt"] = encryption.NO_ENCRYPTION
        if not device.supports_trim:
            cannot["trim"] = cannot["switch-discard"] = erase.NO_TRIM
            # A refused method is for `check` to explain.
            with suppress(DrivelabError):
                if erase.choose_erasure(device, self.settings.erase) == "none":
                    cannot["erase"] = erase.NO_TRIM
        if reason := _why_no_filesystem():
            cannot["filesystem"] = cannot["switch-discard"] = cannot["encrypt"] = reason
        return cannot

    def check(self, space_bytes: int) -> None:
        with gate(self._path, self.settings.destroy, lock=self._lock, writing=False) as passed:
            _require_room(passed.device, space_bytes)
            erase.choose_erasure(passed.device, self.settings.erase)

    def attach(self, *, keep_files: bool = False) -> None:
        with gate(self._path, self.settings.destroy, lock=self._lock, writing=False) as passed:
            self._device = passed.device
            self._lock = self._lock or RunLock(passed.device)
            self._lock.take()
        self._counters = Counters(passed.device.path, self.settings.members)
        if keep_files and passed.has_our_filesystem:
            _refuse_if(_why_no_filesystem())
            with plain_errors(self._path):
                OwnFilesystem(passed.device).resume()
            return
        if passed.has_our_filesystem and passed.descriptor is not None:
            OwnFilesystem(passed.device).replay_journal()
        self.reset()

    def detach(self, *, keep_files: bool = False) -> None:
        if not self._lock or not self._device:
            return
        try:
            # Two runs that start together can both take the lock. Then neither may clean up.
            if not self._lock.held_by_another():
                self._clean_up(OwnFilesystem(self._device), keep_files)
        finally:
            self._lock.close()
            self._lock = self._device = self._counters = None

    def _clean_up(self, filesystem: OwnFilesystem, keep_files: bool) -> None:
        if not keep_files:
            # A refused or failing drive is left as it is, and the next check says why.
            with suppress(DrivelabError), self._unmounted() as (_, descriptor):
                make_blank(descriptor)
        with suppress(OSError):
            # Closing would throw away the only key to somebody's files.
            root = filesystem.root
            if own_filesystem.read_ledger(root).encrypted and own_filesystem.foreign_files_in(root):
                return
        if is_administrator():
            filesystem.close()

    def _gate(self) -> AbstractContextManager[Clearance]:
        if not self._lock:
            raise DrivelabError(f"{self._path} is not attached.")
        return gate(self._path, self.settings.destroy, lock=self._lock)

    @contextmanager
    def _unmounted(self) -> Iterator[tuple[BlockDevice, int]]:
        """The device, held exclusively, with no filesystem of ours left on it."""
        if self._device and OwnFilesystem(self._device).holds_device:
            with self._gate() as passed:
                OwnFilesystem(passed.device).close()
        with self._gate() as passed:
            if passed.descriptor is None:
                raise DrivelabError(f"{self._path} was mounted again. Unmount it and run again.")
            if passed.has_our_filesystem:
                wipe_signature(passed.descriptor)
            yield passed.device, passed.descriptor

    @contextmanager
    def _filesystem(self) -> Iterator[OwnFilesystem]:
        with self._gate() as passed:
            filesystem = OwnFilesystem(passed.device)
            if not filesystem.mounted:
                raise DrivelabError(
                    f"drivelab's filesystem on {self._path} is not mounted. Run again; if files "
                    "kept for a restart are gone, measure that experiment again with `redo`."
                )
            yield filesystem

    def reset(self) -> None:
        with self._unmounted():
            pass

    def erase(self) -> Erasure:
        with self._unmounted() as (device, descriptor):
            return erase.erase(device, descriptor, self.settings.erase)

    def trim(self, offset_bytes: int, length_bytes: int) -> None:
        erase.require_trimmable(inspect_device(self._path), offset_bytes, length_bytes)
        with self._unmounted() as (device, descriptor):
            erase.trim(device, descriptor, offset_bytes, length_bytes)

    @contextmanager
    def span(self, size_bytes: int) -> Iterator[Path]:
        _require_room(inspect_device(self._path), size_bytes)
        # `closing` keeps the caller's own errors from being reported as errors of the drive.
        with closing(ExitStack()) as held:
            device, _ = held.enter_context(self._unmounted())
            yield device.path

    def make_filesystem(self, *, discard: bool, encrypted: bool) -> None:
        cannot = self._what_it_cannot_do(inspect_device(self._path))
        _refuse_if(cannot.get("encrypt" if encrypted else "filesystem"))
        with self._unmounted() as (device, _):
            method = encryption.available_method() if encrypted else None
        # mkfs, cryptsetup and mount each take the exclusive hold themselves.
        with plain_errors(self._path):
            OwnFilesystem(device).make(discard=discard, method=method)

    @contextmanager
    def files(self, names: Sequence[str], size_bytes: int) -> Iterator[Path]:
        with self._filesystem() as filesystem:
            filesystem.claim(names, size_bytes)
        yield filesystem.folder

    def delete(self, names: Sequence[str]) -> None:
        with self._filesystem() as filesystem:
            filesystem.delete(names)

    def free_bytes(self) -> int:
        with self._filesystem() as filesystem:
            return filesystem.free_bytes()

    def health(self) -> Health | None:
        return read_health(self._device.path) if self._device else None

    def link_speed(self) -> Link | None:
        counters = self._counters
        return counters.link_speed() if counters else None

    def sample(self) -> dict[str, float]:
        counters = self._counters
        return counters.sample() if counters else {}


def _why_no_filesystem() -> str | None:
    if not is_administrator():
        return "Making and mounting a filesystem on a whole drive needs root."
    if missing := [tool for tool in TOOLS if not find_tool(tool)]:
        return f"Making a filesystem needs {', '.join(missing)}, from e2fsprogs and util-linux."
    return None


def _refuse_if(reason: str | None) -> None:
    if reason:
        raise DrivelabError(reason)


def _require_room(device: BlockDevice, size_bytes: int) -> None:
    if size_bytes > device.size_bytes:
        raise DrivelabError(
            f"{device.path} holds {format_size(device.size_bytes)}, and the tests need "
            f"{format_size(size_bytes)}. Choose a smaller size or scale."
        )
