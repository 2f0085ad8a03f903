"""Volumes and disks on macOS, from its storage tools. What they do not tell stays unknown."""

import plistlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from drivelab.drives.link import Bus, Link, LinkSpeed
from drivelab.drives.linux.tiers import HybridMembers
from drivelab.drives.volume import (
    FolderVolume,
    Hardware,
    Thin,
    fingerprint,
    is_cloud_volume,
    is_virtual,
)
from drivelab.system.tools import ask_tool, run_tool

type Info = dict[str, Any]

_USB_GIGABITS = {"full_speed": 0.012, "high_speed": 0.48, "super_speed": 5}
_USB_GIGABITS |= {"super_speed_plus": 10, "super_speed_plus_by_2": 20}


@dataclass(frozen=True)
class MacMount:
    source: str
    point: str
    filesystem: str
    local: bool


@dataclass(frozen=True)
class CoreStorageVolume:
    stores: list[str]
    encrypted: bool


def parse_plist(text: str) -> Info:
    """A property list as a dict, empty if invalid. A top-level list comes back under `_items`."""
    try:
        content = plistlib.loads(text.encode())
    except (ValueError, ExpatError):
        return {}
    return content if isinstance(content, dict) else {"_items": content}


def parse_mount(mount_output: str, df_output: str) -> MacMount | None:
    """The mount that `df -P` names. Firmlinks hide it from any comparison of paths."""
    points = re.findall(r"\d+%\s+(/.*)$", df_output, re.MULTILINE)
    for source, point, rest in re.findall(r"^(.+?) on (/.*) \((.*)\)$", mount_output, re.MULTILINE):
        if point in points:
            filesystem, *options = rest.split(", ")
            return MacMount(source, point, filesystem, "local" in options)
    return None


def parse_core_storage(text: str) -> dict[str, CoreStorageVolume]:
    """`diskutil cs list`, by the disk that each logical volume appears as."""
    volumes = {}
    disk_line = re.compile(r"\bDisk:\s+(disk\w+)")
    for group in text.split("+-- Logical Volume Group")[1:]:
        physical, *families = group.split("+-> Logical Volume Family")
        for family in families:
            encrypted = bool(re.search(r"Encryption Type:\s+AES", family))
            for disk in disk_line.findall(family):
                volumes[disk] = CoreStorageVolume(disk_line.findall(physical), encrypted)
    return volumes


def apfs_stores(info: Info) -> list[str]:
    """An APFS container's physical stores. `diskutil info` and `list` use different keys."""
    stores = info.get("APFSPhysicalStores", [])
    return [store.get("APFSPhysicalStore") or store["DeviceIdentifier"] for store in stores]


def always_encrypts(info: Info) -> bool:
    """Behind a T2 chip or Apple silicon, FileVault only changes who holds the key."""
    return bool(info.get("Internal") and info.get("AESHardware"))


def parse_hardware(info: Info, profile: Info) -> Hardware:
    """A whole disk, from its `diskutil info` and from system_profiler."""
    entry = next((each for each in _entries(profile, {}) if _describes(each, info)), {})

    def text(*keys: str) -> str | None:
        return next(filter(None, (str(entry.get(key, "")).strip() for key in keys)), None)

    trim = text("spsata_trim_support", "spnvme_trim_support")
    link = (
        text("spsata_physical_interconnect") or info.get("BusProtocol"),
        text("spsata_negotiatedlinkspeed", "spsata_linkspeed", "spnvme_linkspeed"),
        text("spsata_linkwidth", "spnvme_linkwidth"),
    )
    return Hardware(
        model=text("device_model") or info.get("MediaName") or None,
        serial=text("device_serial", "serial_num", "USBDeviceKeySerialNumber"),
        firmware=text("device_revision"),
        link=" ".join(filter(None, link)) or None,
        supports_trim=None if trim is None else trim == "Yes",
        link_speed=_link(entry),
    )


def _link(entry: Info) -> Link | None:
    """The link. macOS gives neither the drive's own maximum nor Apple silicon's internal link."""

    def number(key: str) -> float | None:
        # The decimal mark follows the user's language.
        found = re.search(r"\d+([.,]\d+)?", str(entry.get(key, "")))
        return float(found[0].replace(",", ".")) if found else None

    def speed(bus: Bus, gigabits: float | None, lanes: float | None = 1) -> LinkSpeed | None:
        if not gigabits or not lanes:
            return None
        return LinkSpeed(bus=bus, gigabits_per_s=gigabits, lanes=int(lanes))

    usb_gigabits = number("USBDeviceKeyLinkSpeed")
    if usb_gigabits and "Mb/s" in entry["USBDeviceKeyLinkSpeed"]:
        usb_gigabits /= 1000
    now = (
        speed("PCIe", number("spnvme_linkspeed"), number("spnvme_linkwidth"))
        or speed("PCIe", number("spsata_linkspeed"), number("spsata_linkwidth"))
        or speed("SATA", number("spsata_negotiatedlinkspeed"))
        or speed("USB", _USB_GIGABITS.get(entry.get("device_speed", "")))
        or speed("USB", usb_gigabits)
    )
    return Link(now=now, port_most=speed("SATA", number("spsata_portspeed"))) if now else None


def _describes(entry: Info, info: Info) -> bool:
    """Whether a profiler entry is this disk. From macOS 26, USB can only be matched by port."""
    if "bsd_name" in entry:
        return bool(entry["bsd_name"] == info.get("DeviceIdentifier"))
    port = info.get("DeviceTreePath", "").rpartition("@")[2]
    return bool(entry.get("USBKeyLocationID", "").lower() == f"0x{port}".lower())


def _entries(item: Info, parent: Info) -> Iterator[Info]:
    """Each disk, with the keys of its controller or enclosure, which knows the link."""
    if "bsd_name" in item or ("USBDeviceKeyLinkSpeed" in item and "_items" not in item):
        yield parent | item
    for child in (*item.get("_items", []), *item.get("Media", [])):
        yield from _entries(child, item)


def _parts_of(listing: Info, disk: str) -> Iterator[Info]:
    """A whole disk, its partitions and their APFS volumes, from `diskutil list -plist`."""
    for entry in listing.get("AllDisksAndPartitions", []):
        names = [entry["DeviceIdentifier"], *apfs_stores(entry)]
        if any(re.fullmatch(rf"{disk}(s\d+)*", name) for name in names):
            yield from (entry, *entry.get("Partitions", []), *entry.get("APFSVolumes", []))


def parse_volumes(listing: Info, disk: str) -> list[str]:
    """The parts of a whole disk that can hold a user's files."""
    return [
        part["DeviceIdentifier"]
        for part in _parts_of(listing, disk)
        if not part.keys() & {"Partitions", "APFSVolumes"}
        and part.get("Content") not in ("EFI", "Apple_APFS", "Microsoft Reserved")
    ]


def parse_uses(listing: Info, disk: str) -> list[str]:
    """Why a whole disk is in use."""
    reasons = []
    for part in _parts_of(listing, disk):
        name = part["DeviceIdentifier"]
        if part.get("MountPoint"):
            reasons.append(f"{name} is mounted at {part['MountPoint']}")
        elif part.get("Content") in ("Apple_CoreStorage", "Apple_RAID"):
            reasons.append(f"{name} belongs to a {part['Content'].removeprefix('Apple_')} set")
    return reasons


_STARTUP_VOLUMES = ("/", "/System/Volumes/Data")
_PORTABLE_BUSES = ("USB", "Secure Digital")


def disk_info(device: str) -> Info:
    return parse_plist(ask_tool("diskutil", "info", "-plist", device))


def _profile() -> Info:
    sections = ("SPNVMeDataType", "SPSerialATADataType", "SPUSBDataType", "SPUSBHostDataType")
    return parse_plist(ask_tool("system_profiler", "-xml", *sections))


def whole_disk(name: str) -> Path | None:
    match = re.fullmatch(r"(?:/dev/)?r?(disk\d+)(?:s\d+)*", name)
    return Path("/dev", match[1]) if match else None


def _beneath(info: Info) -> tuple[dict[Path, Info], CoreStorageVolume | None]:
    """A volume's physical disks, and the CoreStorage volume that joins them, if any."""
    stores, core = apfs_stores(info), None
    if not stores:
        parent = info.get("ParentWholeDisk", "")
        core = parse_core_storage(ask_tool("diskutil", "cs", "list")).get(parent)
        stores = core.stores if core else [parent]
    disks = sorted(filter(None, map(whole_disk, stores)))
    return {disk: disk_info(str(disk)) for disk in disks}, core


def _fusion(disks: dict[Path, Info], core: CoreStorageVolume | None) -> HybridMembers | None:
    fast = [disk for disk, info in disks.items() if info.get("SolidState")]
    slow = [disk for disk in disks if disk not in fast]
    tiering = "CoreStorage Fusion" if core else "APFS Fusion"
    return HybridMembers(tiering, fast, slow) if fast and slow else None


def members_of(device: Path) -> tuple[list[Path], HybridMembers | None]:
    """The physical disks beneath a volume, and their tiers if it is a Fusion Drive."""
    disks, core = _beneath(disk_info(str(device)))
    return list(disks), _fusion(disks, core)


def inspect_folder(folder: Path) -> FolderVolume:
    mount = parse_mount(ask_tool("mount"), ask_tool("df", "-P", folder))
    if mount is None:
        return FolderVolume(identity=fingerprint(str(folder)))
    if whole_disk(mount.source) is None:
        kinds = {"memory": mount.filesystem == "tmpfs", "network": not mount.local}
        layers = [layer for layer, found in kinds.items() if found]
        return FolderVolume(fingerprint(mount.source, mount.point), mount.filesystem, layers=layers)

    info = disk_info(mount.source)
    disks, core = _beneath(info)
    fusion = _fusion(disks, core)
    profile = _profile()
    hardware = [parse_hardware(disk, profile) for disk in disks.values()]
    file_vault = _has_file_vault(info, core, mount.point)
    buses = {disk.get("BusProtocol") for disk in disks.values()}
    models = [each.model or "" for each in hardware]
    is_guest = bool(buses & {"Virtual Interface", "VirtIO"}) or any(map(is_virtual, models))
    is_in_cloud = any(map(is_cloud_volume, models))
    present = {
        "FileVault": file_vault,
        fusion.tiering if fusion else "CoreStorage": fusion or core,
        "raid": (len(disks) > 1 and not fusion) or any(d.get("RAIDMaster") for d in disks.values()),
        "disk image": "Disk Image" in buses,
        "virtual disk": is_guest,
        "hardware encryption": any(map(always_encrypts, disks.values())),
    }
    return FolderVolume(
        identity=fingerprint(
            info.get("VolumeUUID") or mount.point, sorted(each.serial or "" for each in hardware)
        ),
        filesystem=mount.filesystem,
        device=Path(mount.source),
        disks=list(disks),
        portable_disks=[
            disk for disk, own in disks.items() if own.get("BusProtocol") in _PORTABLE_BUSES
        ],
        hardware=hardware[0] if len(hardware) == 1 else Hardware(),
        block_bytes=info.get("DeviceBlockSize", 4096),
        layers=[layer for layer, found in present.items() if found],
        encryption="FileVault" if file_vault else None,
        # macOS has no mount option: it trims wherever it has enabled TRIM for the drive.
        discard=hardware[0].supports_trim if len(hardware) == 1 else None,
        top=Path(mount.point),
        drive_bytes=next(iter(disks.values())).get("TotalSize") if len(disks) == 1 else None,
        thin=Thin() if (is_guest or "Disk Image" in buses) and not is_in_cloud else None,
    )


def others_on_the_drive(volume: FolderVolume) -> list[str]:
    listing = parse_plist(run_tool("diskutil", "list", "-plist"))
    names = (name for disk in volume.disks for name in parse_volumes(listing, disk.name))
    return [f"/dev/{name}" for name in names if Path("/dev", name) != volume.device]


def _has_file_vault(info: Info, core: CoreStorageVolume | None, point: str) -> bool:
    if core:
        return core.encrypted
    if "FileVault" in info:
        return bool(info["FileVault"])
    # fdesetup speaks only for the startup volume.
    status = ask_tool("fdesetup", "status") if point in _STARTUP_VOLUMES else ""
    return "FileVault is On" in status and "in progress" not in status


def list_disks() -> list[dict[str, object]]:
    listing = parse_plist(run_tool("diskutil", "list", "-plist"))
    profile = _profile()
    rows: list[dict[str, object]] = []
    for name in listing.get("WholeDisks", []):
        info = disk_info(name)
        if info.get("VirtualOrPhysical") == "Virtual" or apfs_stores(info):
            continue
        hardware = parse_hardware(info, profile)
        reasons = parse_uses(listing, name)
        size_bytes = info.get("TotalSize")
        rows.append(
            {
                "device": f"/dev/{name}",
                "model": hardware.model,
                "serial": hardware.serial,
                "firmware": hardware.firmware,
                "size_bytes": size_bytes,
                "link": hardware.link,
                "trim": hardware.supports_trim,
                "in_use": bool(reasons),
                "reasons": reasons,
                "unread": None if reasons else "drivelab reads them only on Linux",
                "identity": fingerprint(hardware.model, hardware.serial or name, size_bytes),
            }
        )
    return rows
