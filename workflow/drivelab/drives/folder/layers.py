"""Finds the layers between a folder and its drive, as far as this user may see them."""

import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from drivelab.drives import macos
from drivelab.drives.linux import blocktree, mount_table
from drivelab.drives.linux.blocktree import (
    attribute,
    beneath,
    descend,
    device_of,
    disks_beneath,
    vendor_and_model,
    whole,
)
from drivelab.drives.linux.inventory import SECTOR_BYTES, inspect_device
from drivelab.drives.linux.link import ata_model_and_firmware, read_link
from drivelab.drives.linux.mount_table import Mount
from drivelab.drives.linux.tiers import joined_by
from drivelab.drives.volume import (
    FolderVolume,
    Hardware,
    Thin,
    fingerprint,
    is_cloud_volume,
    is_virtual,
    room_bytes,
)
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import ask_tool

_FILESYSTEM_LAYERS = {
    "memory": r"tmpfs|ramfs|devtmpfs",
    "network": r"nfs4?|cifs|smb3|ceph|afs|lustre|gpfs|beegfs|wekafs|panfs"
    r"|fuse\.(sshfs|rclone|glusterfs|s3fs|gcsfuse|ceph-fuse|juicefs|gvfsd-fuse)",
    "virtual disk": r"9p|virtiofs|vboxsf|prl_fs|fakeowner|fuse\.(vmhgfs-fuse|grpcfuse)",
    "overlay": r"overlay|fuse\.fuse-overlayfs",
    "fuse": r"fuse.*",
}
_ENCRYPTING_FILESYSTEMS = ("ecryptfs", "fuse.gocryptfs", "fuse.encfs", "fuse.cryfs")
_DISK_LAYERS = {
    "loop": r"loop\d+",
    "zram": r"zram\d+",
    "memory": r"ram\d+",
    "network": r"(nbd|rbd|drbd)\d+",
}
_MAPPER_OWNERS = {
    "dm-crypt": r"CRYPT-(LUKS|PLAIN|TCRYPT|BITLK|FVAULT2|LOOPAES)(?!\d-OPAL)",
    "dm-vdo": r"LVM-.*-vpool$",
    "lvm": r"LVM-",
    "multipath": r"mpath-",
}
# These derive statvfs's identifier from their UUID; others use a device number, which changes.
_LASTING_FSID = ("ext2", "ext3", "ext4", "btrfs", "zfs")
_MAX_NESTING = 4
_HELPER_PARTITION = re.compile("PARTNAME=(EFI System|Microsoft reserved) Partition", re.IGNORECASE)


def inspect_folder(folder: Path, *, nocow: bool = False) -> FolderVolume:
    """The volume beneath a folder. `nocow` describes it for files with btrfs's NOCOW set."""
    if sys.platform == "darwin":
        return macos.inspect_folder(folder)
    return _inspect(folder, _MAX_NESTING, nocow=nocow)


def _inspect(folder: Path, nesting: int, *, nocow: bool = False) -> FolderVolume:
    mount = mount_table.mount_of(folder)
    if mount is None:
        return FolderVolume(identity=fingerprint(str(folder)))
    upper = Path(mount.options.get("upperdir", ""))
    if mount.filesystem == "overlay" and nesting and _is_visible(upper):
        below = _inspect(upper, nesting - 1, nocow=nocow)
        return replace(below, layers=["overlay", *below.layers])

    tops = _top_nodes(mount)
    stack = inspect_stack(tops, nesting)
    own_layers, own_encryption = _filesystem_layers(folder, mount, nocow)
    return replace(
        stack,
        identity=_identity(folder, mount, tops),
        filesystem=mount.filesystem,
        block_bytes=max(map(_block_bytes, tops)) if tops and not own_encryption else 4096,
        layers=list(dict.fromkeys(own_layers + stack.layers)),
        encryption=own_encryption or stack.encryption,
        discard=_sends_discards(mount, tops),
        top=mount.point if mount.root == "/" else None,
        # A FUSE filesystem's program reads its device like any file.
        caches=[*(device_of(top) for top in tops if "fuse" in own_layers), *stack.caches],
    )


def inspect_stack(tops: list[Path], nesting: int = _MAX_NESTING) -> FolderVolume:
    """Block devices and all that lies beneath them, without regard to any filesystem on top."""
    disks = disks_beneath(tops)
    files = [Path(name) for disk in disks if (name := attribute(disk, "loop/backing_file"))]
    hosts = {f: _inspect(f.parent, nesting - 1) for f in files if nesting and _is_visible(f.parent)}
    layers = stack_layers(tops) + [layer for host in hosts.values() for layer in host.layers]
    host_encryption = hosts[files[0]].encryption if len(hosts) == len(disks) == 1 else None
    images = (_thin_image(file, hosts[file].thin if file in hosts else None) for file in files)
    return FolderVolume(
        identity="",
        device=device_of(tops[0]) if len(tops) == 1 else None,
        disks=[device_of(disk) for disk in disks],
        backing_disks=sorted({disk for host in hosts.values() for disk in host.disks}),
        portable_disks=[
            *(device_of(disk) for disk in disks if _is_portable(disk)),
            *(disk for host in hosts.values() for disk in host.portable_disks),
        ],
        hardware=_hardware(disks[0]) if len(disks) == 1 else Hardware(),
        layers=list(dict.fromkeys(layers)),
        encryption=stack_encryption(tops) or host_encryption,
        drive_bytes=_size_bytes(disks[0]) if len(disks) == 1 else None,
        caches=[
            Path(attribute(disk, "loop/backing_file"))
            for disk in disks
            if attribute(disk, "loop/dio") == "0"
        ],
        thin=thin_disk(tops) or next(filter(None, images), None),
    )


def others_on_the_drive(volume: FolderVolume) -> list[str]:
    """The partitions and volumes beside this one, but for those that formatting tools add."""
    if sys.platform == "darwin":
        return macos.others_on_the_drive(volume)
    top = blocktree.node_of(volume.device) if volume.device else None
    ours = {top, *(node for each in descend([top] if top else []) for node in beneath(each))}
    disks = filter(None, map(blocktree.node_of, volume.disks))
    parts = [file.parent for disk in disks for file in sorted(disk.glob("*/partition"))]
    # An extended partition, which only lists others, shows as two sectors.
    others = [
        part
        for part in parts
        if _size_bytes(part) > 1024 and not _HELPER_PARTITION.search(attribute(part, "uevent"))
    ]
    others += [link.resolve() for node in ours if node for link in sorted(node.glob("holders/*"))]
    return [str(device_of(node)) for node in others if node not in ours]


def _is_portable(disk: Path) -> bool:
    # A soldered eMMC chip shares its bus with SD cards, but has the type MMC.
    return bool(re.search(r"/usb\d+/", str(disk))) or attribute(disk, "device/type") == "SD"


def _size_bytes(node: Path) -> int:
    return int(attribute(node, "size") or 0) * SECTOR_BYTES


def _is_visible(folder: Path) -> bool:
    return folder.is_absolute() and os.access(folder, os.X_OK, effective_ids=True)


def _block_bytes(node: Path) -> int:
    return int(attribute(whole(node), "queue/logical_block_size") or 4096)


def _top_nodes(mount: Mount) -> list[Path]:
    if mount.filesystem == "zfs":
        listing = ask_tool("zpool", "list", "-vHPL", mount.source.partition("/")[0], timeout_s=10)
        devices = re.findall(r"^\s+(/dev/\S+)", listing, re.MULTILINE)
        return list(filter(None, (blocktree.node_of(Path(device)) for device in devices)))
    node = blocktree.node_numbered(mount.number)
    if node is None and mount.source.startswith("/dev/"):
        node = blocktree.node_of(Path(mount.source))
    if node and mount.filesystem == "btrfs":
        for link in blocktree.SYSFS.glob(f"fs/btrfs/*/devices/{node.name}"):
            return sorted(member.resolve() for member in link.parent.iterdir())
    return [node] if node else []


def _filesystem_layers(folder: Path, mount: Mount, nocow: bool) -> tuple[list[str], str | None]:
    """The layers that the filesystem itself adds, and its encryption."""
    layers = _matching(_FILESYSTEM_LAYERS, mount.filesystem)
    flags = mount_table.inherited_flags(folder)
    if nocow and mount.filesystem == "btrfs":
        flags |= mount_table.NO_COPY_ON_WRITE
    compresses = False
    encryption = "fscrypt" if flags & mount_table.ENCRYPTED else None
    if mount.filesystem in _ENCRYPTING_FILESYSTEMS:
        encryption = mount.filesystem.removeprefix("fuse.")
    elif mount.filesystem == "zfs":
        query = ("zfs", "get", "-H", "-o", "value", "compression,encryption", mount.source)
        # If zfs gives no answer, assume its defaults: compression on, encryption off.
        compression, cipher = ask_tool(*query, timeout_s=10).split() or ("on", "off")
        compresses = compression != "off"
        encryption = None if cipher in ("off", "-") else "ZFS encryption"
    elif mount.filesystem in ("btrfs", "f2fs", "bcachefs"):
        keys = ("compress", "compress-force", "compression", "compress_extension")
        asked = any(mount.options.get(key, "no") not in ("no", "none") for key in keys)
        exempt = flags & (mount_table.UNCOMPRESSED | mount_table.NO_COPY_ON_WRITE)
        compresses = bool(asked or flags & mount_table.COMPRESSED) and not exempt
    if compresses:
        layers.append("compression")
    return [*layers, encryption] if encryption else layers, encryption


def _matching(patterns: dict[str, str], name: str) -> list[str]:
    return [layer for layer, pattern in patterns.items() if re.fullmatch(pattern, name)]


def stack_layers(tops: list[Path]) -> list[str]:
    """The layers in a stack of block devices, top first."""
    layers = [layer for node in descend(tops) for layer in _node_layers(node)]
    tiered = any(joined_by(node) for node in descend(tops))
    if len(disks_beneath(tops)) > 1 and not tiered and not {"raid", "multipath"} & set(layers):
        layers.insert(0, "raid")
    return list(dict.fromkeys(layers))


def _node_layers(node: Path) -> list[str]:
    hybrid = joined_by(node)
    layers = [hybrid.tiering] if hybrid else []
    if (node / "dm").exists():
        owner = _mapper_layer(node)
        return layers if hybrid and owner == "device-mapper" else [owner, *layers]
    if (node / "md").exists():
        return ["raid"]
    if node.name.startswith("bcache"):
        return ["bcache"]
    if is_virtual(vendor_and_model(node), node):
        return ["virtual disk"]
    over_fabric = attribute(node, "device/transport") in ("tcp", "rdma", "fc")
    if over_fabric or re.search(r"/(session\d+|rport-[^/]+)/", str(node)):
        return ["network"]
    return _matching(_DISK_LAYERS, node.name)


def _mapper_layer(node: Path) -> str:
    for layer, pattern in _MAPPER_OWNERS.items():
        if re.match(pattern, attribute(node, "dm/uuid")):
            return layer
    target = blocktree.mapper_target(node)
    return f"dm-{target[0]}" if target else "device-mapper"


def stack_encryption(tops: list[Path]) -> str | None:
    """The stack's encryption, if every path down to a disk passes through dm-crypt."""
    found = []
    for node in map(whole, tops):
        if (node / "dm").exists() and _mapper_layer(node) == "dm-crypt":
            found.append("LUKS" if "CRYPT-LUKS" in attribute(node, "dm/uuid") else "dm-crypt")
        else:
            found.append(stack_encryption(beneath(node)) or "")
    return found[0] if found and all(found) else None


def _sends_discards(mount: Mount, tops: list[Path]) -> bool | None:
    if not tops or mount.filesystem in ("zfs", "fuseblk"):
        return None
    # dm-crypt, for one, drops discards unless told otherwise.
    passed_on = any(attribute(whole(top), "queue/discard_max_bytes") != "0" for top in tops)
    return "discard" in mount.options and passed_on


def _identity(folder: Path, mount: Mount, tops: list[Path]) -> str:
    status = os.statvfs(folder)
    volume: object = None
    if mount.filesystem in _LASTING_FSID:
        volume = status.f_fsid
    elif tops:
        volume = mount_table.filesystem_uuid(folder, device_of(tops[0])) or status.f_blocks
    # A cloned filesystem keeps its UUID, so the disks count too.
    names = ("wwid", "device/wwid", "device/serial", "serial")
    serials = sorted(
        next(filter(None, (attribute(disk, name) for name in names)), "")
        for disk in disks_beneath(tops)
    )
    if not volume:
        remote = "network" in _matching(_FILESYSTEM_LAYERS, mount.filesystem)
        volume = mount.source if remote else str(mount.point)
    return fingerprint(mount.filesystem, volume, serials)


def _hardware(disk: Path) -> Hardware:
    try:
        return inspect_device(device_of(disk)).hardware
    except DrivelabError:
        # A container usually has no node for its host's disk.
        model = ata_model_and_firmware(disk)[0] or attribute(disk, "device/model")
        return Hardware(model=model or None, link_speed=read_link(disk))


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


def _thin_image(file: Path, host: Thin | None) -> Thin | None:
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
