"""Every drive of a Linux machine, and whether it is in use. Claims and changes nothing."""

from contextlib import closing
from pathlib import Path

from drivelab.drives.device.exclusive import RunLock
from drivelab.drives.device.guards import contents_at_rest
from drivelab.drives.linux.inventory import BlockDevice, list_devices, name_of_node, partitions
from drivelab.drives.linux.usage import uses
from drivelab.runtime.errors import DrivelabError


def list_disks() -> list[dict[str, object]]:
    return [_entry(device) for device in list_devices()]


def _entry(device: BlockDevice) -> dict[str, object]:
    reasons, unread = [use.what for use in uses(device.name)], None
    if not reasons:
        try:
            with closing(RunLock(device)) as lock:
                busy = lock.held_by_another()
            reasons = ["drivelab is testing it"] if busy else contents_at_rest(device)
        except (OSError, DrivelabError) as error:
            unread = error.strerror if isinstance(error, OSError) else str(error)
            if parts := partitions(device.name):
                reasons = [f"it has partitions ({', '.join(parts)})"]
    return {
        "device": str(device.path),
        "lasting_name": _lasting_name(device),
        "model": device.model,
        "serial": device.serial,
        "firmware": device.firmware,
        "size_bytes": device.size_bytes,
        "link": device.link,
        "trim": device.supports_trim,
        "in_use": bool(reasons),
        "reasons": reasons,
        "unread": unread,
        "identity": device.identity,
    }


def _lasting_name(device: BlockDevice) -> str | None:
    """The device's name in /dev/disk/by-id. Names such as sda can change at a restart."""
    links = [
        link for link in Path("/dev/disk/by-id").glob("*") if name_of_node(link) == device.name
    ]
    links.sort(key=lambda link: (device.serial or "") not in link.name)
    return str(links[0]) if links else None
