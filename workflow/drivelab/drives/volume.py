"""What lies beneath a folder, in the same terms on Linux and macOS."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from drivelab.drives.link import Link
from drivelab.drives.virtual import Thin
from drivelab.values.flags import Flag
from drivelab.values.units import GIB

_FLAGS = {
    Flag.COMPRESSING_FILESYSTEM: {"compression", "dm-vdo", "zram"},
    Flag.MEMORY_BACKED: {"memory", "zram"},
    Flag.NETWORK: {"network"},
    Flag.RAID: {"raid"},
    Flag.VIRTUAL_DISK: {"loop", "disk image", "virtual disk"},
}
# With 4 KiB blocks, as on any volume large enough to matter. `msdos` is macOS's name for FAT.
_LARGEST_FILES = dict.fromkeys(["vfat", "msdos"], 4 * GIB - 1)
_LARGEST_FILES |= dict.fromkeys(["ext2", "ext3"], 2000 * GIB)
_LARGEST_FILES |= {"f2fs": 4000 * GIB, "ext4": 16_383 * GIB}
_CACHING_FILESYSTEMS = {"zfs", "ecryptfs", "macfuse", "osxfuse", "9p", "virtiofs", "vboxsf"}
_CACHING_LAYERS = {"network", "fuse", "disk image"}


def largest_file_bytes(filesystem: str | None) -> int | None:
    return _LARGEST_FILES.get(filesystem or "")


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
    """Those of both lists that are on USB or in a card slot."""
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
