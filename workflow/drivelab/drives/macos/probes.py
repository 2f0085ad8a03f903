"""Volumes and disks on macOS. What a tool will not tell stays unknown."""

import re
from pathlib import Path

from drivelab.drives.linux.tiers import HybridMembers
from drivelab.drives.macos import output
from drivelab.drives.macos.output import CoreStorageVolume, Info
from drivelab.drives.virtual import Thin, is_cloud_volume, is_virtual
from drivelab.drives.volume import FolderVolume, Hardware, fingerprint
from drivelab.runtime.errors import DrivelabError
from drivelab.runtime.tools import run_tool

_STARTUP_VOLUMES = ("/", "/System/Volumes/Data")
_PORTABLE_BUSES = ("USB", "Secure Digital")


def _ask(*command: str | Path) -> str:
    try:
        return run_tool(*command)
    except DrivelabError:
        return ""


def disk_info(device: str) -> Info:
    return output.parse_plist(_ask("diskutil", "info", "-plist", device))


def _profile() -> Info:
    sections = ("SPNVMeDataType", "SPSerialATADataType", "SPUSBDataType", "SPUSBHostDataType")
    return output.parse_plist(_ask("system_profiler", "-xml", *sections))


def whole_disk(name: str) -> Path | None:
    match = re.fullmatch(r"(?:/dev/)?r?(disk\d+)(?:s\d+)*", name)
    return Path("/dev", match[1]) if match else None


def _core_storage(info: Info) -> CoreStorageVolume | None:
    if output.apfs_stores(info):
        return None
    volumes = output.parse_core_storage(_ask("diskutil", "cs", "list"))
    return volumes.get(info.get("ParentWholeDisk", ""))


def _disks(info: Info, core: CoreStorageVolume | None) -> dict[Path, Info]:
    stores = core.stores if core else output.apfs_stores(info) or [info.get("ParentWholeDisk", "")]
    return {disk: disk_info(str(disk)) for disk in sorted(filter(None, map(whole_disk, stores)))}


def _fusion(disks: dict[Path, Info], core: CoreStorageVolume | None) -> HybridMembers | None:
    fast = [disk for disk, info in disks.items() if info.get("SolidState")]
    slow = [disk for disk in disks if disk not in fast]
    tiering = "CoreStorage Fusion" if core else "APFS Fusion"
    return HybridMembers(tiering, fast, slow) if fast and slow else None


def members_of(device: Path) -> tuple[list[Path], HybridMembers | None]:
    """The physical disks beneath a volume, and their tiers if it is a Fusion Drive."""
    info = disk_info(str(device))
    core = _core_storage(info)
    disks = _disks(info, core)
    return list(disks), _fusion(disks, core)


def inspect_folder(folder: Path) -> FolderVolume:
    mount = output.parse_mount(_ask("mount"), _ask("df", "-P", folder))
    if mount is None:
        return FolderVolume(identity=fingerprint(str(folder)))
    if whole_disk(mount.source) is None:
        kinds = {"memory": mount.filesystem == "tmpfs", "network": not mount.local}
        layers = [layer for layer, found in kinds.items() if found]
        return FolderVolume(fingerprint(mount.source, mount.point), mount.filesystem, layers=layers)

    info = disk_info(mount.source)
    core = _core_storage(info)
    disks = _disks(info, core)
    fusion = _fusion(disks, core)
    profile = _profile()
    hardware = [output.parse_hardware(disk, profile) for disk in disks.values()]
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
        "hardware encryption": any(map(output.always_encrypts, disks.values())),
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
    listing = output.parse_plist(run_tool("diskutil", "list", "-plist"))
    names = (name for disk in volume.disks for name in output.parse_volumes(listing, disk.name))
    return [f"/dev/{name}" for name in names if Path("/dev", name) != volume.device]


def _has_file_vault(info: Info, core: CoreStorageVolume | None, point: str) -> bool:
    if core:
        return core.encrypted
    if "FileVault" in info:
        return bool(info["FileVault"])
    # fdesetup speaks only for the startup volume.
    return point in _STARTUP_VOLUMES and output.parse_fdesetup(_ask("fdesetup", "status"))


def list_disks() -> list[dict[str, object]]:
    listing = output.parse_plist(run_tool("diskutil", "list", "-plist"))
    profile = _profile()
    rows: list[dict[str, object]] = []
    for name in listing.get("WholeDisks", []):
        info = disk_info(name)
        if info.get("VirtualOrPhysical") == "Virtual" or output.apfs_stores(info):
            continue
        hardware = output.parse_hardware(info, profile)
        reasons = output.parse_uses(listing, name)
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
