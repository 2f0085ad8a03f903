"""What lies beneath a folder, in the same terms on Linux and macOS."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from drivelab.flags import Flag

_FLAGS = {
    Flag.COMPRESSING_FILESYSTEM: {"compression", "dm-vdo", "zram"},
    Flag.MEMORY_BACKED: {"memory", "zram"},
    Flag.NETWORK: {"network"},
    Flag.RAID: {"raid"},
    Flag.VIRTUAL_DISK: {"loop", "disk image", "virtual disk"},
}


@dataclass(frozen=True)
class Hardware:
    model: str | None = None
    serial: str | None = None
    firmware: str | None = None
    link: str | None = None
    supports_trim: bool | None = None
    write_cache: bool | None = None


@dataclass(frozen=True)
class Volume:
    identity: str
    filesystem: str | None = None
    device: Path | None = None
    """The block device that holds the filesystem, where there is just one."""
    disks: list[Path] = field(default_factory=list)
    """The whole disks at the bottom of the stack. A loop device counts as one."""
    backing_disks: list[Path] = field(default_factory=list)
    """The disks that hold the files behind those loop devices."""
    hardware: Hardware = field(default_factory=Hardware)
    block_bytes: int = 4096
    layers: list[str] = field(default_factory=list)
    encryption: str | None = None
    """In software. A drive that always encrypts has the layer `hardware encryption` instead."""
    discard: bool | None = None

    @property
    def flags(self) -> list[Flag]:
        flags = [flag for flag, layers in _FLAGS.items() if layers.intersection(self.layers)]
        if self.encryption or "hardware encryption" in self.layers:
            flags.append(Flag.ENCRYPTED_VOLUME)
        return flags

    def is_on_the_drive_of(self, other: "Volume") -> bool:
        if self.identity == other.identity:
            return True
        return bool(other.disks) and other.disks in (self.disks, self.backing_disks)


def fingerprint(*parts: object) -> str:
    """A short digest, so that what we store names no server, path or serial number."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
