"""Clearing a used drive for testing: every guard applies but the one on its contents."""

from pathlib import Path

from drivelab.drives.device.exclusive import is_administrator
from drivelab.drives.device.guards import gate
from drivelab.drives.device.signatures import (
    UNKNOWN_DATA,
    find_signatures,
    is_blank,
    make_blank,
    signature_within,
)
from drivelab.drives.linux.inventory import (
    SECTOR_BYTES,
    BlockDevice,
    inspect_device,
    partition_extents,
    partitions,
)
from drivelab.runtime.errors import DrivelabError
from drivelab.runtime.tools import find_tool, run_tool
from drivelab.values.units import format_size


def survey(path: Path) -> tuple[BlockDevice, list[str]]:
    """The drive and what it holds, a line for each thing; or a refusal."""
    with gate(path, inspect_device(path).identity, writing=False, releasing=True) as passed:
        if partitions(passed.device.name) and not is_administrator():
            raise DrivelabError(f"Removing the partitions of {path} needs root. Run as root.")
        return passed.device, _contents(passed.device)


def release(device: BlockDevice, shown: list[str]) -> None:
    """Make the drive blank, provided that it still holds just what the user was shown."""
    with gate(device.path, device.identity, releasing=True) as passed:
        if _contents(device) != shown:
            raise DrivelabError(
                f"The contents of {device.path} have changed since they were shown. Nothing was "
                "cleared; run the command again."
            )
        # Without --force, wipefs would refuse because of our own exclusive hold.
        run_tool("wipefs", "--all", "--force", device.path)
        if partitions(device.name):
            run_tool("partx", "--delete", device.path)
        assert passed.descriptor is not None
        make_blank(passed.descriptor)
        if left := _contents(device):
            raise DrivelabError(f"{device.path} still holds {left[0]}. Run the command again.")


def _contents(device: BlockDevice) -> list[str]:
    lines = [str(signature) for signature in find_signatures(device.path)]
    extents = partition_extents(device.name)
    if lines and find_tool("partx"):
        # The kernel has not always read the table.
        table = run_tool("partx", "-g", "-o", "START,SECTORS", device.path, ok=(0, 1))
        extents |= {(int(row.split()[0]), int(row.split()[1])) for row in table.splitlines()}
    for start, sectors in sorted(extents):
        inside = signature_within(device.path, start, sectors) or "contents not recognised"
        lines.append(f"a partition of {format_size(sectors * SECTOR_BYTES)}: {inside}")
    return lines if lines or is_blank(device.path) else [UNKNOWN_DATA]
