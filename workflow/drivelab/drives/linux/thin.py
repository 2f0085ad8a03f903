"""Which Linux block devices may be thin, and where their hosts can be seen."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from drivelab.drives.linux import mount_table
from drivelab.drives.linux.blocktree import attribute, descend, vendor_and_model
from drivelab.drives.volume import Thin, is_cloud_volume, is_virtual, room_bytes

_THIN_NAMES = r"(nbd|rbd|zd)\d+"
_THIN_POOLS = r"LVM-.*-(tpool|vpool)$"


def thin_disk(tops: list[Path]) -> Thin | None:
    """The thin disk in a stack of block devices, if any. `thin_image` handles loop devices."""
    for node in descend(tops):
        model = vendor_and_model(node)
        if is_virtual(model, node) and not is_cloud_volume(model):
            return Thin(_windows_drive())
        if re.fullmatch(_THIN_NAMES, node.name) or re.match(
            _THIN_POOLS, attribute(node, "dm/uuid")
        ):
            return Thin()
    return None


def thin_image(file: Path, host: Thin | None) -> Thin | None:
    """A loop device's file as a thin disk; None if its volume has room for all of its holes."""
    with suppress(OSError):
        status, usage = file.stat(), shutil.disk_usage(file.parent)
        thin = Thin((file.parent, *(host.hosts if host else ())))
        room = room_bytes(file.parent)
        room = min(room, host.safe_bytes()) if host else room
        # A volume of no size is a server that offers the file, and does not store it.
        if not usage.total or status.st_size - 512 * status.st_blocks <= room:
            return None
        return thin
    return Thin()


def _windows_drive() -> tuple[Path, ...]:
    """Under WSL, drive C:, where Windows keeps the virtual disk unless it was moved."""
    return tuple(
        mount.point
        for mount in mount_table.mounts()
        if mount.filesystem in ("9p", "drvfs", "virtiofs")
        and (mount.source.upper() == "C:\\" or mount.point == Path("/mnt/c"))
    )[:1]
