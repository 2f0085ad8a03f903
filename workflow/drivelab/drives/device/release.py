"""Shows what drives hold and whether they are in use, and clears a used one for testing."""

from contextlib import closing
from pathlib import Path

from drivelab.drives.device.exclusive import RunLock, is_administrator
from drivelab.drives.device.guards import contents_at_rest, gate
from drivelab.drives.device.signatures import (
    UNKNOWN_DATA,
    find_signatures,
    is_blank,
    make_blank,
    signature_within,
)
from drivelab.drives.linux import inventory
from drivelab.drives.linux.usage import uses
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import find_tool, run_tool
from drivelab.values.units import format_size


def list_disks() -> list[dict[str, object]]:
    return [_entry(device) for device in inventory.list_devices()]


def _entry(device: inventory.BlockDevice) -> dict[str, object]:
    reasons, unread = [use.what for use in uses(device.name)], None
    if not reasons:
        try:
            with closing(RunLock(device)) as lock:
                busy = lock.held_by_another()
            reasons = ["drivelab is testing it"] if busy else contents_at_rest(device)
        except (OSError, DrivelabError) as error:
            unread = error.strerror if isinstance(error, OSError) else str(error)
            if parts := inventory.partitions(device.name):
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


def _lasting_name(device: inventory.BlockDevice) -> str | None:
    """The device's name in /dev/disk/by-id. Names such as sda can change at a restart."""
    links = [
        link
        for link in Path("/dev/disk/by-id").glob("*")
        if inventory.name_of_node(link) == device.name
    ]
    links.sort(key=lambda link: (device.serial or "") not in link.name)
    return str(links[0]) if links else None


def survey(path: Path) -> tuple[inventory.BlockDevice, list[str]]:
    """The drive and what it holds, a line for each thing; or a refusal."""
    with gate(
        path, inventory.inspect_device(path).identity, writing=False, releasing=True
    ) as passed:
        if inventory.partitions(passed.device.name) and not is_administrator():
            raise DrivelabError(f"Removing the partitions of {path} needs root. Run as root.")
        return passed.device, _contents(passed.device)


def release(device: inventory.BlockDevice, shown: list[str]) -> None:
    """Make the drive blank, provided that it still holds just what the user was shown."""
    with gate(device.path, device.identity, releasing=True) as passed:
        if _contents(device) != shown:
            raise DrivelabError(
                f"The contents of {device.path} have changed since they were shown. Nothing was "
                "cleared; run the command again."
            )
        # Without --force, wipefs would refuse because of our own exclusive hold.
        run_tool("wipefs", "--all", "--force", device.path)
        if inventory.partitions(device.name):
            run_tool("partx", "--delete", device.path)
        assert passed.descriptor is not None
        make_blank(passed.descriptor)
        if left := _contents(device):
            raise DrivelabError(f"{device.path} still holds {left[0]}. Run the command again.")


def _contents(device: inventory.BlockDevice) -> list[str]:
    lines = [str(signature) for signature in find_signatures(device.path)]
    extents = inventory.partition_extents(device.name)
    if lines and find_tool("partx"):
        # The kernel has not always read the table.
        table = run_tool("partx", "-g", "-o", "START,SECTORS", device.path, ok=(0, 1))
        extents |= {(int(row.split()[0]), int(row.split()[1])) for row in table.splitlines()}
    for start, sectors in sorted(extents):
        inside = signature_within(device.path, start, sectors) or "contents not recognised"
        lines.append(f"a partition of {format_size(sectors * inventory.SECTOR_BYTES)}: {inside}")
    return lines if lines or is_blank(device.path) else [UNKNOWN_DATA]
