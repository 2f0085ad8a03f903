"""Linux block devices as sysfs shows them to any user. A node is a device's folder there."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from drivelab.system.tools import ask_tool

SYSFS = Path("/sys")


def attribute(node: Path, name: str) -> str:
    """The text of a sysfs file; empty if it is missing or unreadable."""
    try:
        return (node / name).read_text(errors="replace").strip()
    except OSError:
        return ""


def vendor_and_model(node: Path) -> str:
    return f"{attribute(node, 'device/vendor')} {attribute(node, 'device/model')}"


def node_numbered(number: str) -> Path | None:
    """The node for `major:minor`."""
    link = SYSFS / "dev/block" / number
    return link.resolve() if link.exists() else None


def node_of_number(number: int) -> Path | None:
    return node_numbered(f"{os.major(number)}:{os.minor(number)}")


def node_of(device: Path) -> Path | None:
    """A device's node, by number or else by name: a container may lack it under /dev."""
    try:
        status = device.stat()
    except OSError:
        status = None
    if status and stat.S_ISBLK(status.st_mode):
        return node_of_number(status.st_rdev)
    if status or device.parent not in (Path("/dev"), Path()):
        return None
    link = SYSFS / "class/block" / device.name
    return link.resolve() if device.name and link.exists() else None


def device_of(node: Path) -> Path:
    return Path("/dev", node.name.replace("!", "/"))


def whole(node: Path) -> Path:
    return node.parent if (node / "partition").exists() else node


def beneath(node: Path) -> list[Path]:
    return sorted(link.resolve() for link in whole(node).glob("slaves/*"))


def descend(nodes: Iterable[Path]) -> Iterator[Path]:
    """Every whole device in a stack, top first."""
    for node in nodes:
        yield whole(node)
        yield from descend(beneath(node))


def disks_beneath(nodes: Iterable[Path]) -> list[Path]:
    return sorted({node for node in descend(nodes) if not beneath(node)})


def mapper_target(node: Path) -> list[str]:
    """A device-mapper node's first target and its arguments, which only root may read."""
    name = attribute(node, "dm/name")
    if not name or os.geteuid():
        return []
    return ask_tool("dmsetup", "table", "--", name, timeout_s=5).partition("\n")[0].split()[2:]
