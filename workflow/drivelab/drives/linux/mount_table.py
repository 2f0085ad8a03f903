"""What Linux tells any user about the filesystem that holds a folder."""

import errno
import fcntl
import os
import re
import sys
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from drivelab.drives.linux.blocktree import attribute

_PROCESS = Path("/proc/self")
# From linux/fs.h.
_FS_IOC_GETFLAGS, _FS_IOC_SETFLAGS, _FS_IOC_GETFSUUID = 0x80086601, 0x40086602, 0x80111500
COMPRESSED, UNCOMPRESSED, ENCRYPTED, NO_COPY_ON_WRITE = 0x4, 0x400, 0x800, 0x800000


@dataclass(frozen=True)
class Mount:
    id: str
    number: str
    point: Path
    filesystem: str
    source: str
    options: dict[str, str]
    root: str = "/"
    """The folder of the filesystem that is mounted here."""


def parse_mountinfo(text: str) -> list[Mount]:
    mounts = []
    for line in filter(None, text.split("\n")):
        before, _, after = line.partition(" - ")
        mount_id, _, number, root, point, own_options, *_ = before.split(" ")
        filesystem, source, shared_options, *_ = after.split(" ")
        pairs = (option.partition("=") for option in f"{own_options},{shared_options}".split(","))
        options = {key: _unescaped(value) for key, _, value in pairs}
        point, source = _unescaped(point), _unescaped(source)
        mounts.append(Mount(mount_id, number, Path(point), filesystem, source, options, root))
    return mounts


def _unescaped(text: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), text)


def mounts() -> list[Mount]:
    return parse_mountinfo(os.fsdecode((_PROCESS / "mountinfo").read_bytes()))


def mount_of(folder: Path) -> Mount | None:
    try:
        known = mounts()
    except OSError:
        return None
    # Ask the kernel: comparing paths goes wrong when a parent folder is mounted over.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        found = re.findall(r"mnt_id:\s*(\d+)", attribute(_PROCESS, f"fdinfo/{descriptor}"))
        os.close(descriptor)
        known = [mount for mount in known if mount.id in found] or known
    real = folder.resolve()
    above = [mount for mount in reversed(known) if real.is_relative_to(mount.point)]
    return max(above, key=lambda mount: len(mount.point.parts), default=None)


def inherited_flags(folder: Path) -> int:
    """The attributes that `lsattr` shows, which new files take from their folder."""
    return int.from_bytes(_ask(folder, _FS_IOC_GETFLAGS, 8)[:4], sys.byteorder)


def set_nocow(folder: int) -> None:
    """Turn off copy-on-write in an open btrfs folder, as `chattr +C` does. New files inherit it."""
    flags = int.from_bytes(fcntl.ioctl(folder, _FS_IOC_GETFLAGS, bytes(8))[:4], sys.byteorder)
    plain = flags & ~(COMPRESSED | UNCOMPRESSED)
    # In two steps: btrfs refuses NOCOW while an inherited compression attribute is set.
    for wanted in (plain, plain | NO_COPY_ON_WRITE):
        fcntl.ioctl(folder, _FS_IOC_SETFLAGS, wanted.to_bytes(4, sys.byteorder) + bytes(4))


def is_locked(folder: Path) -> bool:
    """Whether an fscrypt folder lacks its key. The trial file never gets a name."""
    if sys.platform == "linux":
        try:
            os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600))
        except OSError as error:
            return error.errno == errno.ENOKEY
    return False


def filesystem_uuid(folder: Path, device: Path | None) -> str | None:
    for link in sorted(Path("/dev/disk/by-uuid").glob("*")):
        if link.resolve() == device:
            return link.name
    answer = _ask(folder, _FS_IOC_GETFSUUID, 17)
    return str(uuid.UUID(bytes=answer[1:])) if any(answer[1:]) else None


def _ask(folder: Path, request: int, size_bytes: int) -> bytes:
    """The result of an ioctl on a folder; zeros if the filesystem does not support it."""
    answer = bytes(size_bytes)
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            return fcntl.ioctl(descriptor, request, answer)
        finally:
            os.close(descriptor)
    return answer
