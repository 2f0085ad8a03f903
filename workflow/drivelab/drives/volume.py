"""What lies beneath a folder, in the same terms on Linux and macOS."""

import hashlib
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from drivelab.drives.link import Link
from drivelab.values.flags import Flag
from drivelab.values.units import GIB

MOST_THIN_BYTES = 8 * GIB
"""What one experiment may add to a disk that may be thin, unless the user sets a larger size."""

# A cloud volume's whole size is paid for, so filling it harms nobody.
_CLOUD_MODELS = r"elastic block|persistentdisk|nvme_card|nvme accelerator|blockvolume"
_OTHER_MODELS = r"qemu|vbox|vmware|virtual|parallels|bhyve"
_KERNEL_NAMES = r"x?vd[a-z]+"
# Hosts give SCSI disks any name that they like, but the bus gives them away.
_BUSES = r"/(virtio\d+|VMBUS:\d+|MSFT1000:\d+|vbd-\d+)/"


def is_cloud_volume(model: str) -> bool:
    return bool(re.search(_CLOUD_MODELS, model, re.IGNORECASE))


def is_virtual(model: str, node: Path = Path()) -> bool:
    """Whether a disk is virtual, by its vendor and model and, on Linux, its sysfs path."""
    return bool(
        re.search(f"{_CLOUD_MODELS}|{_OTHER_MODELS}", model, re.IGNORECASE)
        or re.fullmatch(_KERNEL_NAMES, node.name)
        or re.search(_BUSES, str(node))
    )


def reserve_bytes(capacity_bytes: int) -> int:
    """What stays free: 1% of a volume, between 1 and 16 GiB, but at most a tenth of a small one."""
    return min(max(capacity_bytes // 100, GIB), 16 * GIB, capacity_bytes // 10)


def room_bytes(folder: Path) -> int:
    """The free space of a folder's volume, less the reserve."""
    usage = shutil.disk_usage(folder)
    return max(0, usage.free - reserve_bytes(usage.total))


@dataclass(frozen=True)
class Thin:
    """A thin-provisioned disk, which could fill its host."""

    hosts: tuple[Path, ...] = ()
    """Folders on the volumes that hold it, where they can be seen."""

    def host_room_bytes(self) -> int:
        """The space that its hosts can spare now, up to MOST_THIN_BYTES."""
        return min([MOST_THIN_BYTES, *map(room_bytes, self.hosts)])

    def safe_bytes(self) -> int:
        return min([MOST_THIN_BYTES, *(room_bytes(host) // 2 for host in self.hosts)])


_FLAGS = {
    Flag.COMPRESSING_FILESYSTEM: {"compression", "dm-vdo", "zram"},
    Flag.MEMORY_BACKED: {"memory", "zram"},
    Flag.NETWORK: {"network"},
    Flag.RAID: {"raid"},
    Flag.VIRTUAL_DISK: {"loop", "disk image", "virtual disk"},
}
# With 4 KiB blocks, as on any volume large enough to matter. `msdos` is macOS's name for FAT.
LARGEST_FILE_BYTES = dict.fromkeys(["vfat", "msdos"], 4 * GIB - 1)
LARGEST_FILE_BYTES |= dict.fromkeys(["ext2", "ext3"], 2000 * GIB)
LARGEST_FILE_BYTES |= {"f2fs": 4000 * GIB, "ext4": 16_383 * GIB}
_CACHING_FILESYSTEMS = {"zfs", "ecryptfs", "macfuse", "osxfuse", "9p", "virtiofs", "vboxsf"}
_CACHING_LAYERS = {"network", "fuse", "disk image"}


@dataclass(frozen=True)
class Hardware:
    model: str | None = None
    serial: str | None = None
    firmware: str | None = None
    link: str | None = None
    supports_trim: bool | None = None
    write_cache: bool | None = None
    link_speed: Link | None = None


@dataclass(frozen=True)
class FolderVolume:
    identity: str
    filesystem: str | None = None
    device: Path | None = None
    """The block device that holds the filesystem, where there is just one."""
    disks: list[Path] = field(default_factory=list)
    """The whole disks at the bottom of the stack. A loop device counts as one."""
    backing_disks: list[Path] = field(default_factory=list)
    """The disks that hold the files behind those loop devices."""
    portable_disks: list[Path] = field(default_factory=list)
    """The disks of both lists that are on USB or in a card slot."""
    hardware: Hardware = field(default_factory=Hardware)
    block_bytes: int = 4096
    layers: list[str] = field(default_factory=list)
    encryption: str | None = None
    """Software encryption. A drive that always encrypts has the layer `hardware encryption`."""
    discard: bool | None = None
    thin: Thin | None = None
    top: Path | None = None
    """Where the whole filesystem is mounted; None for a bind mount or a subvolume."""
    drive_bytes: int | None = None
    """The size of its disk, where there is just one."""
    caches: list[Path] = field(default_factory=list)
    """Files and devices beneath it that are read through the page cache."""

    @property
    def safe_bytes(self) -> int | None:
        return self.thin.safe_bytes() if self.thin else None

    @property
    def hidden_cache(self) -> bool:
        """Whether data may rest in a cache that direct I/O does not pass, nor `mincore` show."""
        return (
            self.filesystem in _CACHING_FILESYSTEMS
            or not _CACHING_LAYERS.isdisjoint(self.layers)
            # Compressed data is always read through the cache, and our probe does not compress.
            or "compression" in self.layers
            or bool(self.caches)
        )

    @property
    def flags(self) -> list[Flag]:
        flags = [flag for flag, layers in _FLAGS.items() if layers.intersection(self.layers)]
        if self.encryption or "hardware encryption" in self.layers:
            flags.append(Flag.ENCRYPTED_VOLUME)
        return flags

    def is_on_the_drive_of(self, other: "FolderVolume") -> bool:
        if self.identity == other.identity:
            return True
        return bool(other.disks) and other.disks in (self.disks, self.backing_disks)


def fingerprint(*parts: object) -> str:
    """A short digest, so that what we store names no server, path or serial number."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
