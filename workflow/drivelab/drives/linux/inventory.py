"""What Linux says a block device is. All from sysfs, so every user gets the same answer."""

import hashlib
import re
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from drivelab.drives.linux import blocktree
from drivelab.drives.linux.link import ata_model_and_firmware, read_link
from drivelab.drives.volume import Hardware
from drivelab.system.errors import DrivelabError
from drivelab.values.words import natural_order

SYS_BLOCK = blocktree.SYSFS / "class/block"
SECTOR_BYTES = 512
"""sysfs counts in these, whatever the device's own block size."""

# Cheap enclosures all leave the factory with one of a few serial numbers.
_PLACEHOLDER = re.compile(r"(.)\1*|0*\w?|.*(12345678|9876543).*|none|unknown|n/a", re.IGNORECASE)
_LINKS = {"/usb": "USB", "/nvme": "NVMe", "/ata": "SATA", "/end_device": "SAS", "/mmc": "MMC"}
_LINKS |= {"/virtio": "virtio", "/block/loop": "loop", "/block/dm-": "device-mapper"}
_LINKS |= {"/block/md": "RAID", "/block/bcache": "bcache", "/block/zram": "memory"}


@dataclass(frozen=True)
class BlockDevice:
    name: str
    """The kernel's name, such as `nvme0n1`."""
    identity: str
    size_bytes: int
    block_bytes: int
    model: str | None
    serial: str | None
    firmware: str | None
    link: str | None
    supports_trim: bool
    write_cache: bool | None
    read_only: bool

    @property
    def path(self) -> Path:
        return node(self.name)

    @property
    def hardware(self) -> Hardware:
        return Hardware(
            model=self.model,
            serial=self.serial,
            firmware=self.firmware,
            link=self.link,
            supports_trim=self.supports_trim,
            write_cache=self.write_cache,
            link_speed=read_link(SYS_BLOCK / self.name),
        )


def node(name: str) -> Path:
    return blocktree.device_of(SYS_BLOCK / name)


def attribute(name: str, *candidates: str) -> str | None:
    """The first of these sysfs files of a device that is not empty."""
    texts = (blocktree.attribute(SYS_BLOCK / name, candidate) for candidate in candidates)
    return next(filter(None, texts), None)


def related(name: str, relation: str) -> list[str]:
    """A device's `holders` or `slaves`."""
    return sorted(entry.name for entry in (SYS_BLOCK / name).glob(f"{relation}/*"))


def partitions(name: str) -> list[str]:
    return sorted(entry.parent.name for entry in (SYS_BLOCK / name).glob("*/partition"))


def partition_extents(name: str) -> set[tuple[int, int]]:
    """The first sector and the number of sectors of each partition that the kernel knows."""
    return {
        (int(attribute(part, "start") or 0), int(attribute(part, "size") or 0))
        for part in partitions(name)
    }


def whole_disk(name: str) -> str:
    return blocktree.whole((SYS_BLOCK / name).resolve()).name


def name_of_number(number: int) -> str | None:
    entry = blocktree.node_of_number(number)
    return entry.name if entry else None


def name_of_node(path: Path) -> str | None:
    """The kernel's name for the block device at a path, if there is one."""
    try:
        status = path.stat()
    except OSError:
        return None
    return name_of_number(status.st_rdev) if stat.S_ISBLK(status.st_mode) else None


def inspect_device(path: Path) -> BlockDevice:
    """The whole drive at a path, which may be a symlink."""
    if sys.platform != "linux":
        raise DrivelabError(
            f"{path}: whole drives can be tested only on Linux. Mount the drive, and give a "
            "folder on it as `folder:` in place of `device:`."
        )
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise DrivelabError(
            f"{path} cannot be found ({error.strerror}). Check the name against `drivelab "
            "drives`; if the drive has vanished, check its cable and power, then run again."
        ) from error
    if not stat.S_ISBLK(mode):
        raise DrivelabError(
            f"{path} is not a block device. `drivelab drives` lists the devices; to test the "
            "drive that holds a folder, use `folder:` in place of `device:`."
        )
    name = name_of_node(path)
    if name and whole_disk(name) != name:
        raise DrivelabError(
            f"{path} is a partition of {node(whole_disk(name))}, and an erase would reach beyond "
            "it. Give a whole spare drive, or mount the partition and use `folder:`."
        )
    if not name or not (device := _describe(name)).size_bytes:
        raise DrivelabError(
            f"{path} has no drive behind it: it is empty or has vanished. Check its cable and "
            "power, then run again; finished conditions are kept."
        )
    return device


def list_devices() -> list[BlockDevice]:
    names = sorted((entry.name for entry in Path("/sys/block").iterdir()), key=natural_order)
    devices = (_describe(name) for name in names if attribute(name, "hidden") != "1")
    return [device for device in devices if device.size_bytes]


def _describe(name: str) -> BlockDevice:
    place = str((SYS_BLOCK / name).resolve())
    link = next((link for part, link in _LINKS.items() if part in place), None)
    model = attribute(name, "device/model", "device/name", "dm/name")
    # The identity keeps the short model, so that it is the same on every kernel.
    full_model, full_firmware = ata_model_and_firmware(SYS_BLOCK / name)
    serial = _serial(name)
    size_bytes = int(attribute(name, "size") or 0) * SECTOR_BYTES
    cache = attribute(name, "queue/write_cache")
    return BlockDevice(
        name=name,
        identity=_lasting_identity(name, model, serial, size_bytes)
        if serial
        else _temporary_identity(name, size_bytes),
        size_bytes=size_bytes,
        block_bytes=int(attribute(name, "queue/logical_block_size") or SECTOR_BYTES),
        model=full_model or model,
        serial=serial,
        firmware=full_firmware
        or attribute(name, "device/firmware_rev", "device/rev", "device/fwrev"),
        link=link,
        supports_trim=int(attribute(name, "queue/discard_max_bytes") or 0) > 0,
        write_cache=cache == "write back" if cache else None,
        read_only=attribute(name, "ro") == "1",
    )


def _serial(name: str) -> str | None:
    serial = attribute(name, "device/serial", "serial", "dm/uuid")
    if not serial:
        with suppress(OSError):
            page = (SYS_BLOCK / name / "device/vpd_pg80").read_bytes()
            serial = page[4:].decode("ascii", "replace").strip("\0 \n")
    if not serial:
        # USB mass storage gives its serial number only as a USB device.
        above = (SYS_BLOCK / name).resolve().parents
        if usb := next((parent for parent in above if (parent / "idVendor").exists()), None):
            serial = attribute(name, str(usb / "serial"))
    return serial if serial and not _PLACEHOLDER.fullmatch(serial) else None


def _lasting_identity(name: str, model: str | None, serial: str, size_bytes: int) -> str:
    # One serial number covers all of a drive's namespaces, and all of an enclosure's slots.
    namespace = attribute(name, "nsid")
    address = re.fullmatch(r"\d+:\d+:\d+:(\d+)", (SYS_BLOCK / name / "device").resolve().name)
    unit = namespace or (address[1] if address else "")
    readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{model or 'drive'} {serial[:24]}").strip("-")
    suffix = f"-n{namespace}" if namespace else ""
    return f"{readable}{suffix}-{_digest(model, serial, unit, size_bytes)[:6]}"


def _temporary_identity(name: str, size_bytes: int) -> str:
    """An identity for a device without a serial number. It lasts until detached or rebooted."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    attachment = attribute(name, "diskseq")
    if not attachment:
        # Before Linux 5.15. Each attachment makes these folders anew.
        for folder in (SYS_BLOCK / name, SYS_BLOCK / name / "loop"):
            with suppress(OSError):
                attachment = str(folder.stat().st_ino)
    window = attribute(name, "loop/offset")
    return f"{name}-{_digest(boot, attachment, name, window, size_bytes)[:12]}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
