"""Our own ext4 filesystem on a device. The caller passes the guards first."""

import os
import re
import subprocess
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from drivelab.drives.device import encryption
from drivelab.drives.device.signatures import Signature
from drivelab.drives.linux.inventory import SECTOR_BYTES, BlockDevice, attribute, node
from drivelab.drives.linux.mount_table import mounts
from drivelab.drives.linux.usage import mount_points
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import find_tool, run_tool
from drivelab.values.schema import Record
from drivelab.values.units import KIB, MIB, format_size

_LABEL = "drivelab"
_FILES = "files"
_LEDGER = "drivelab.jsonl"
_FOLDERS = (_FILES, "lost+found")
# Anybody might choose the same label, so our UUIDs also start with a fixed half.
_UUID_START = "d71e1ab0-5c7a-4c4b-"


class _Ledger(Record):
    """The list of our files, kept on the filesystem itself so that it survives a restart."""

    discard: bool = False
    encrypted: bool = False
    names: frozenset[str] = frozenset()


def _new_uuid() -> str:
    return _UUID_START + str(uuid.uuid4())[-17:]


def is_ours(signature: Signature) -> bool:
    marked = signature.label == _LABEL and (signature.uuid or "").startswith(_UUID_START)
    return marked and signature.kind == "ext4"


def _parse(text: bytes | str) -> _Ledger:
    entries = []
    for line in text.splitlines():
        # A crash can tear the last line, but only before its files are written.
        with suppress(ValidationError):
            entries.append(_Ledger.model_validate_json(line))
    names = frozenset(name for entry in entries for name in entry.names)
    return (entries[0] if entries else _Ledger()).replace(names=names)


def read_ledger(root: Path) -> _Ledger:
    return _parse((root / _LEDGER).read_bytes()) if (root / _LEDGER).exists() else _Ledger()


def _extend_ledger(root: Path, entry: _Ledger) -> None:
    """Append to the ledger. Replacing it would free a block, and send an unplanned TRIM."""
    with (root / _LEDGER).open("a", encoding="utf-8") as file:
        file.write("\n" + entry.model_dump_json(exclude_defaults=True))
        file.flush()
        os.fsync(file.fileno())


def _foreign_files(listing: dict[str, list[str]], ours: frozenset[str]) -> list[str]:
    expected = {"": {_LEDGER, *_FOLDERS}, _FILES: set(ours)}
    return sorted(
        str(Path(folder, name))
        for folder, names in listing.items()
        for name in set(names) - expected.get(folder, set())
    )


def foreign_files_in(root: Path) -> list[str]:
    """Files that we did not write, on our mounted filesystem."""
    folders = [folder for folder in ("", *_FOLDERS) if (root / folder).is_dir()]
    listing = {folder: [entry.name for entry in (root / folder).iterdir()] for folder in folders}
    return _foreign_files(listing, read_ledger(root).names)


def foreign_files_on(volume: Path) -> list[str]:
    """Files that we did not write, on our unmounted filesystem. Writes nothing."""
    listing = {}
    for folder in ("", *_FOLDERS):
        output, complaint = _debugfs(volume, f"ls -p /{folder}")
        names = re.findall(r"^/[1-9]\d*/\d+/\d+/\d+/([^/]*)/", output, re.MULTILINE)
        damaged = re.search("checksum|corrupt|not a directory", complaint, re.IGNORECASE)
        if damaged and not names and not folder:
            # Overwritten, all but the superblock: it has no files left to lose.
            return []
        if not names and "not found" not in complaint:
            raise DrivelabError(
                f"{volume} holds a filesystem of drivelab's that cannot be read to see whose "
                f"files are on it. If it holds nothing of yours, run `drivelab release {volume}`."
            )
        listing[folder] = [name for name in names if name not in (".", "..")]
    ledger = _parse(_debugfs(volume, f"cat /{_LEDGER}")[0])
    if ledger.encrypted and len(listing[_FILES]) <= len(ledger.names):
        # fscrypt hides the names, so only their number can be checked.
        listing[_FILES] = []
    return _foreign_files(listing, ledger.names)


def _debugfs(volume: Path, request: str) -> tuple[str, str]:
    """debugfs's stdout and stderr. It always exits with 0, so errors show only in stderr."""
    program = find_tool("debugfs")
    if not program:
        raise DrivelabError(f"Looking into {volume} needs debugfs. Install e2fsprogs.")
    result = subprocess.run(
        [program, "-c", "-R", request, volume],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"LC_ALL": "C", "DEBUGFS_PAGER": "__none__"},
        check=False,
    )
    return result.stdout, result.stderr


TOOLS = ("mkfs.ext4", "e2fsck", "debugfs", "mount", "umount")
_MOUNTS = Path("/run/drivelab")
_BLOCK_BYTES = 4096
_QUIET_S, _QUIET_WHEN_DONE_S = 3.0, 0.2


def layout_options(size_bytes: int, *, fscrypt: bool) -> list[str]:
    """mkfs's options. Inode tables and journal are written in full, so both are kept small."""
    inodes = min(max(size_bytes // (16 * KIB), 1024), 2**18)
    features = ["^resize_inode", *(["encrypt"] if fscrypt else [])]
    options = ["-b", str(_BLOCK_BYTES), "-I", "256", "-m", "0", "-N", str(inodes)]
    if size_bytes < 128 * MIB:
        # Even the smallest journal would be a good part of the drive, and one that no TRIM reaches.
        features.append("^has_journal")
    else:
        options += ["-J", f"size={min(max(size_bytes // (256 * MIB), 4), 256)}"]
    return [*options, "-O", ",".join(features)]


class OwnFilesystem:
    """Our ext4 on one device. It reads all state from the kernel, so it works after a crash."""

    def __init__(self, device: BlockDevice) -> None:
        self.device = device
        self.root = _MOUNTS / device.name
        self.folder = self.root / _FILES

    @property
    def volume(self) -> str:
        """The kernel's name for what holds the filesystem: our LUKS volume, or the device."""
        return encryption.our_mapping(self.device) or self.device.name

    @property
    def mounted(self) -> bool:
        return self.root in mount_points(self.volume)

    @property
    def holds_device(self) -> bool:
        return self.volume != self.device.name or self.mounted

    def make(self, *, discard: bool, method: encryption.Method | None) -> None:
        if method == "LUKS":
            encryption.open_luks(self.device)
        run_tool(
            # Left to itself, mkfs asks the drive to zero ranges, which many treat as a TRIM.
            *("env", "UNIX_IO_NOZEROOUT=1", find_tool("mkfs.ext4") or "mkfs.ext4", "-q"),
            *("-L", _LABEL, "-U", _new_uuid()),
            *("-E", "nodiscard,lazy_itable_init=0,lazy_journal_init=0"),
            *layout_options(self.device.size_bytes, fscrypt=method == "fscrypt"),
            node(self.volume),
            stdin=b"",
            timeout_s=None,
        )
        self._mount(discard=discard)
        self.folder.mkdir()
        if method == "fscrypt":
            encryption.encrypt_folder(self.folder)
        _extend_ledger(self.root, _Ledger(discard=discard, encrypted=method is not None))
        self._flush()

    def resume(self) -> None:
        """Mount the kept filesystem as it was before the restart."""
        if self.mounted:
            return
        self._mount(discard=False)
        ledger = read_ledger(self.root)
        self.unmount()
        if ledger.encrypted:
            raise DrivelabError(
                f"The files kept on {self.device.path} were encrypted with a throwaway key, which "
                "is gone. Measure this experiment again with `redo`."
            )
        self._mount(discard=ledger.discard)

    def _mount(self, *, discard: bool) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        options = f"noatime,nodev,nosuid,errors=remount-ro,{'' if discard else 'no'}discard"
        run_tool("mount", "-t", "ext4", "-o", options, node(self.volume), self.root)

    def unmount(self) -> None:
        # The device may have vanished, so look only for the mount point.
        if any(mount.point == self.root for mount in mounts()):
            run_tool("umount", self.root, timeout_s=None)
        with suppress(OSError):
            self.root.rmdir()

    def close(self) -> None:
        self.unmount()
        encryption.close_luks(self.device)

    def replay_journal(self) -> None:
        """Replay the journal: after a power cut, the newest files show only there."""
        run_tool("e2fsck", "-p", "-E", "journal_only", self.device.path, ok=range(16))

    def free_bytes(self) -> int:
        status = os.statvfs(self.root)
        reserve_bytes = max(MIB // 2, self.device.size_bytes // 200)
        return max(0, status.f_bavail * status.f_frsize - reserve_bytes)

    def claim(self, names: Sequence[str], size_bytes: int) -> None:
        for name in names:
            if name in ("", ".", "..") or "/" in name:
                raise DrivelabError(f"{name!r} is not a plain file name.")
        room_bytes = self.free_bytes() + self._allocated_bytes(names)
        if size_bytes > room_bytes:
            raise DrivelabError(
                f"{self.device.path} has room for {format_size(room_bytes)} of files, not "
                f"{format_size(size_bytes)}. Choose a smaller size or scale."
            )
        if new := frozenset(names) - read_ledger(self.root).names:
            _extend_ledger(self.root, _Ledger(names=new))

    def delete(self, names: Sequence[str]) -> None:
        ledger = read_ledger(self.root)
        if unknown := sorted(set(names) - ledger.names):
            raise DrivelabError(f"{unknown[0]!r} is not a file of drivelab's, so it stays.")
        self._flush()
        target_bytes = self._activity()[0] + self._allocated_bytes(names)
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
        self._flush()
        if ledger.discard and self.device.supports_trim:
            self._await_discards(target_bytes)

    def _allocated_bytes(self, names: Sequence[str]) -> int:
        paths = {self.folder / name for name in names}
        return sum(path.lstat().st_blocks * SECTOR_BYTES for path in paths if path.exists())

    def _flush(self) -> None:
        run_tool("sync", "--file-system", self.root, timeout_s=None)

    def _activity(self) -> tuple[int, int]:
        """Bytes discarded so far, and requests in flight."""
        fields = [int(field) for field in (attribute(self.volume, "stat") or "").split()]
        return (fields[13] * SECTOR_BYTES, fields[8]) if len(fields) > 13 else (0, 0)

    def _await_discards(self, target_bytes: int) -> None:
        """Wait for discards to stop. ext4 sends them late, and may trim more or less than freed."""
        seen_bytes, quiet_since = -1, time.monotonic()
        while True:
            discarded_bytes, in_flight = self._activity()
            if in_flight or discarded_bytes != seen_bytes:
                seen_bytes, quiet_since = discarded_bytes, time.monotonic()
            enough_s = _QUIET_WHEN_DONE_S if discarded_bytes >= target_bytes else _QUIET_S
            if time.monotonic() - quiet_since > enough_s:
                return
            time.sleep(0.02)


def wipe_signature(descriptor: int) -> None:
    """Zero our filesystem's superblock, so that its remains are not taken for a user's data."""
    os.pwrite(descriptor, bytes(_BLOCK_BYTES), 0)
    os.fsync(descriptor)
