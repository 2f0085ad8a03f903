"""A folder on a drive that is in use: we touch nothing but a subfolder of our own."""

import errno
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from drivelab.drives.base import Ability, Drive, Erasure, Facts, Health
from drivelab.drives.folder.files_at_risk import files_held, may_be_fake
from drivelab.drives.folder.layers import inspect_folder
from drivelab.drives.folder.subfolder import Subfolder
from drivelab.drives.health.counters import Counters
from drivelab.drives.health.query import read_health, why_no_health
from drivelab.drives.link import Link
from drivelab.drives.linux.mount_table import is_locked
from drivelab.drives.settings import DriveSettings
from drivelab.drives.volume import (
    LARGEST_FILE_BYTES,
    MOST_THIN_BYTES,
    FolderVolume,
    fingerprint,
    reserve_bytes,
    room_bytes,
)
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB, format_size

_PLAIN, _ENCRYPTED = "folder", "encrypted_folder"
_SPARE_DRIVE = "A spare drive, listed with `device`, allows it."
_CANNOT: dict[Ability, str] = {
    "erase": f"A folder shares its drive with other files, so it is never erased. {_SPARE_DRIVE}",
    "trim": f"A folder gives no way to TRIM chosen addresses of its drive. {_SPARE_DRIVE}",
    "switch-discard": "A folder's filesystem is not ours to remount with TRIM on or off. "
    + _SPARE_DRIVE,
}
_CANNOT_ENCRYPT = (
    "No encrypted folder was given. Set `encrypted_folder` to a FileVault, LUKS or fscrypt "
    "folder on the same drive."
)
_BTRFS_NOCOW = (
    "The test files had btrfs's NOCOW attribute, so that the drive was measured without "
    "copy-on-write, checksums or compression. Set `nocow: false` to measure with them."
)
_BTRFS_AS_IT_IS = (
    "The test files kept btrfs's own behaviour (`nocow: false`), so the figures include any "
    "copy-on-write, checksums and compression, and writes may have passed through memory."
)
_TRIM_WAIT_S, _TRIM_POLL_S = 1, 0.05


class FolderDrive(Drive):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        named = {_PLAIN: settings.folder, _ENCRYPTED: settings.encrypted_folder}
        self._folders = {key: folder for key, folder in named.items() if folder}
        self._project = Path.cwd()
        self._held: dict[str, Subfolder] = {}
        self._inspected: dict[str, FolderVolume] = {}
        self._volume: FolderVolume | None = None
        self._counters: Counters | None = None

    def facts(self) -> Facts:
        volume, encryption = self._inspect()
        usage = shutil.disk_usage(self._folders[_PLAIN])
        no_health = _why_no_health(volume)
        # A different identity keeps results with and without NOCOW out of one run.
        keeps_cow = volume.filesystem == "btrfs" and not self.settings.nocow
        return Facts(
            kind="folder",
            basis="measured",
            identity=f"{volume.identity}-cow" if keeps_cow else volume.identity,
            capacity_bytes=usage.total,
            free_bytes=usage.free,
            used_bytes=usage.used,
            safe_bytes=volume.safe_bytes,
            largest_file_bytes=LARGEST_FILE_BYTES.get(volume.filesystem or ""),
            block_bytes=max(volume.block_bytes, 4096 if encryption else 0),
            flash_bytes=self.settings.spec.flash,
            **vars(volume.hardware),
            filesystem=volume.filesystem,
            mounted_with_discard=volume.discard,
            layers=volume.layers,
            hidden_cache=volume.hidden_cache,
            encryption=encryption,
            tiering=Counters(volume.device, self.settings.members).tiering,
            cannot=_CANNOT if encryption else _CANNOT | {"encrypt": _CANNOT_ENCRYPT},
            flags=volume.flags,
            why_no_health=no_health,
            notes=_notes(volume, no_health, self.settings.nocow),
        )

    def check(self, space_bytes: int) -> None:
        self._inspect()
        self._require_writable()
        with self._explained(_PLAIN):
            # Files of an earlier run will be removed or reused, so their space counts as free.
            left_bytes = 0
            if left := self._find(_PLAIN):
                left_bytes = left.used_bytes(left.names())
                left.close(keep_files=True)
            for left in Subfolder.abandoned(self._folders[_PLAIN], self._owner(_PLAIN)):
                left_bytes += left.used_bytes(left.names())
                left.close(keep_files=True)
            self._require_space(_PLAIN, space_bytes, left_bytes)

    def files_at_risk(self) -> str | None:
        volume, _ = self._inspect()
        with self._explained(_PLAIN):
            held = files_held(volume) if may_be_fake(volume) else None
        return held and f"it is on a stick or card that gives no health data, and {held}"

    def attach(self, *, keep_files: bool = False) -> None:
        self.detach(keep_files=True)
        self._volume, _ = self._inspect()
        self._require_writable()
        self._counters = Counters(self._volume.device, self.settings.members)
        for key, folder in self._folders.items():
            with self._explained(key):
                for abandoned in Subfolder.abandoned(folder, self._owner(key)):
                    abandoned.close(keep_files=False)
                if left := self._find(key):
                    self._hold(key, left)
        if _PLAIN not in self._held:
            self._create(_PLAIN)
        if not keep_files:
            self.reset()

    def detach(self, *, keep_files: bool = False) -> None:
        with ExitStack() as releases:
            for key in self._held:
                releases.callback(self._release, key, keep_files=keep_files)

    def reset(self) -> None:
        if _ENCRYPTED in self._held:
            self.delete(self._place.names())
            self._release(_ENCRYPTED, keep_files=False)
        with self._explained(_PLAIN):
            self.delete(self._place.names())
            self._place.clear()

    def erase(self) -> Erasure:
        self.reset()
        return "none"

    def trim(self, offset_bytes: int, length_bytes: int) -> None:
        raise DrivelabError(_CANNOT["trim"])

    @contextmanager
    def span(self, size_bytes: int) -> Iterator[Path]:
        with self.files(["span"], size_bytes) as folder:
            yield folder / "span"

    def make_filesystem(self, *, discard: bool, encrypted: bool) -> None:
        if encrypted and not self._inspect()[1]:
            raise DrivelabError(_CANNOT_ENCRYPT)
        self.reset()
        if encrypted:
            self._create(_ENCRYPTED)

    @contextmanager
    def files(self, names: Sequence[str], size_bytes: int) -> Iterator[Path]:
        place = self._place
        with self._explained(self._key):
            ours = set(names).intersection(place.names())
            self._require_space(self._key, size_bytes, place.used_bytes(ours))
            place.record(names)
        yield place.path

    def delete(self, names: Sequence[str]) -> None:
        if not names:
            return
        before = self.sample().get("discarded_bytes")
        with self._explained(self._key):
            freed_bytes = self._place.used_bytes(names)
            self._place.remove(names)
        if before is not None and freed_bytes >= MIB:
            # Filesystems skip scraps too small to be worth a TRIM.
            self._await_trim(before + 0.9 * freed_bytes)

    def free_bytes(self) -> int:
        with self._explained(self._key):
            return room_bytes(self._folders[self._key])

    def health(self) -> Health | None:
        disks = self._volume.disks if self._volume else []
        return read_health(disks[0]) if len(disks) == 1 else None

    def link_speed(self) -> Link | None:
        return self._counters.link_speed() if self._counters else None

    def shared_traffic(self) -> tuple[float, float] | None:
        return self._counters.traffic() if self._counters else None

    def sample(self) -> dict[str, float]:
        return self._counters.sample() if self._counters else {}

    @property
    def _key(self) -> str:
        """Which folder holds the test files: the encrypted one, while it has a subfolder."""
        return _ENCRYPTED if _ENCRYPTED in self._held else _PLAIN

    @property
    def _place(self) -> Subfolder:
        return self._held[self._key]

    def _await_trim(self, goal_bytes: float) -> None:
        """Wait for the TRIM of deleted files, so that it cannot slow the next measurement."""

        def discarded_bytes() -> float:
            return self.sample().get("discarded_bytes", goal_bytes)

        if not (self._volume and self._volume.discard):
            return
        seen_bytes, deadline_s = discarded_bytes(), time.monotonic() + _TRIM_WAIT_S
        while seen_bytes < goal_bytes and time.monotonic() < deadline_s:
            # Repeated, because XFS frees a file's blocks some time after it is deleted.
            run_tool("sync", "-f", self._place.path, timeout_s=None)
            # btrfs has either trimmed by now, or will spread it over minutes.
            if self._volume.filesystem == "btrfs":
                return
            time.sleep(_TRIM_POLL_S)
            if (now_bytes := discarded_bytes()) > seen_bytes:
                seen_bytes, deadline_s = now_bytes, time.monotonic() + _TRIM_WAIT_S

    def _owner(self, key: str) -> str:
        return fingerprint(str(self._project), self.settings.name, key)

    def _find(self, key: str) -> Subfolder | None:
        folder = self._folders[key]
        return Subfolder.find(folder, self._owner(key)) or Subfolder.kept_by_moved_project(
            folder, fingerprint(self.settings.name, key)
        )

    def _create(self, key: str) -> None:
        with self._explained(key):
            self._hold(key, Subfolder.create(self._folders[key], self._owner(key)))

    def _hold(self, key: str, subfolder: Subfolder) -> None:
        self._held[key] = subfolder
        subfolder.claim()
        if self.settings.nocow and self._inspected[key].filesystem == "btrfs":
            try:
                subfolder.set_nocow()
            except OSError as error:
                raise self._error(
                    key,
                    f"is on a btrfs that refuses the NOCOW attribute ({error.strerror}). Set "
                    "`nocow: false` to measure with copy-on-write.",
                ) from error

    def _release(self, key: str, *, keep_files: bool) -> None:
        with self._explained(key):
            subfolder = self._held.pop(key)
            try:
                if keep_files:
                    subfolder.mark_kept(fingerprint(self.settings.name, key), self._project)
            finally:
                subfolder.close(keep_files=keep_files)

    def _inspect(self) -> tuple[FolderVolume, str | None]:
        """The folder's volume, and the verified encryption of `encrypted_folder`."""
        volumes = {}
        for key, folder in self._folders.items():
            with self._explained(key):
                if not folder.is_dir():
                    problem = "is not a folder" if folder.exists() else "does not exist"
                    raise self._error(key, f"{problem}. Create or mount it, or name another.")
                volumes[key] = inspect_folder(folder, nocow=self.settings.nocow)
            if volumes[key].encryption == "fscrypt" and is_locked(folder):
                raise self._error(key, "is locked. Unlock it, then run again.")
        self._inspected = volumes
        plain, encrypted = volumes[_PLAIN], volumes.get(_ENCRYPTED)
        if encrypted is None:
            return plain, None
        if not encrypted.encryption:
            problem = "is not encrypted. Name an unlocked FileVault, LUKS or fscrypt folder"
        elif self._folders[_ENCRYPTED].samefile(self._folders[_PLAIN]):
            problem = "is `folder` itself. Make `folder` an unencrypted one on the same drive"
        elif not encrypted.is_on_the_drive_of(plain):
            problem = "is not on the same drive as `folder`. Name one that is"
        else:
            return plain, encrypted.encryption
        raise self._error(_ENCRYPTED, f"{problem}, or remove `{_ENCRYPTED}`.")

    def _require_writable(self) -> None:
        for key, folder in self._folders.items():
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                raise self._error(key, "is not writable. Allow writing, or name another.")

    def _require_space(self, key: str, size_bytes: int, present_bytes: int) -> None:
        usage = shutil.disk_usage(self._folders[key])
        reserve = reserve_bytes(usage.total)
        lacking_bytes = size_bytes - present_bytes + reserve - usage.free
        if size_bytes > present_bytes and lacking_bytes > 0:
            raise self._error(
                key,
                f"has {format_size(usage.free + present_bytes)} free, but the test needs "
                f"{format_size(size_bytes)} and leaves a reserve of {format_size(reserve)}. "
                f"Free {format_size(lacking_bytes)}, or choose a smaller `scale`.",
            )
        # A plan exceeds MOST_THIN_BYTES only if the user set its size, so no more is checked.
        added_bytes = min(size_bytes - present_bytes, MOST_THIN_BYTES)
        thin = self._inspected[key].thin
        if thin and added_bytes > (room := thin.host_room_bytes()):
            raise self._error(
                key,
                f"is on a virtual disk whose host has only {format_size(room)} to spare, and the "
                f"test needs {format_size(size_bytes)}. Free some space on the host.",
            )

    def _error(self, key: str, problem: str) -> DrivelabError:
        return DrivelabError(f"Drive {self.settings.name}: `{key}` {self._folders[key]} {problem}")

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                remedy = "Free some space"
            elif isinstance(error, PermissionError):
                remedy = "Allow access to it, and to any drivelab-* subfolder left by another user"
            else:
                remedy = "Check that its drive is connected, unlocked and writable"
            raise self._error(
                key, f"cannot be used: {error.strerror}. {remedy}, then run again."
            ) from error


def _why_no_health(volume: FolderVolume) -> str | None:
    if not volume.disks:
        return "There is no health data: no drive is visible beneath the folder."
    if len(volume.disks) > 1:
        return "There is no health data: the volume spans several drives."
    return why_no_health(volume.disks[0])


def _notes(volume: FolderVolume, no_health: str | None, nocow: bool) -> list[str]:
    notes = [no_health] if no_health else []
    if volume.filesystem == "btrfs":
        notes.append(_BTRFS_NOCOW if nocow else _BTRFS_AS_IT_IS)
    if "hardware encryption" in volume.layers:
        notes.append("This Mac encrypts its internal storage whether FileVault is on or off.")
    return notes
