"""Finds the signatures of filesystems, partition tables and volumes on a device."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from drivelab.drives.linux.inventory import SECTOR_BYTES
from drivelab.system.tools import run_tool
from drivelab.values.units import KIB

UNKNOWN_DATA = "data of an unknown kind, such as an encrypted volume or the remains of old files"
_END_BYTES = 128 * KIB


@dataclass(frozen=True)
class Signature:
    kind: str
    label: str | None = None
    uuid: str | None = None
    usage: str | None = None

    def __str__(self) -> str:
        nouns = {"filesystem": "filesystem", "partition-table": "partition table"}
        noun = nouns.get((self.usage or "").replace(" ", "-"), "signature")
        return f"{self.kind} {noun}" + (f" {self.label!r}" if self.label else "")


def _read_ends(descriptor: int) -> dict[int, bytes]:
    """The device's first and last bytes, by offset."""
    # An erase, or a write from below, leaves the kernel's cached copy stale.
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_RANDOM)
    ends = {}
    for start in (0, max(0, os.lseek(descriptor, 0, os.SEEK_END) - _END_BYTES)):
        data = b""
        # A read stops short of a bad sector. Only the next one gives the error.
        while more := os.pread(descriptor, _END_BYTES - len(data), start + len(data)):
            data += more
        ends[start] = data
    return ends


def _used_ends(descriptor: int) -> dict[int, bytes]:
    # Erased flash reads as all zeros or as all ones.
    return {start: data for start, data in _read_ends(descriptor).items() if data.strip(b"\0\xff")}


def is_blank(path: Path) -> bool:
    """Whether both ends are empty. VeraCrypt and plain dm-crypt have no signature, but use them."""
    with path.open("rb", buffering=0) as device:
        return not _used_ends(device.fileno())


def make_blank(descriptor: int) -> None:
    for start, data in _used_ends(descriptor).items():
        os.pwrite(descriptor, bytes(len(data)), start)
        os.fsync(descriptor)


def find_signatures(path: Path) -> list[Signature]:
    """The signatures on a device. An unreadable one raises OSError, so it never seems blank."""
    with path.open("rb", buffering=0) as device:
        descriptor = device.fileno()
        # wipefs says nothing of read errors, so read the places where signatures live.
        _read_ends(descriptor)
        columns = "TYPE,LABEL,UUID,USAGE,OFFSET,LENGTH"
        listing = run_tool("wipefs", "--no-act", "--json", "--output", columns, path)
        found = []
        for row in json.loads(listing or "{}", strict=False).get("signatures", []):
            start = int(row["offset"], 16) // SECTOR_BYTES * SECTOR_BYTES
            sector = os.pread(descriptor, SECTOR_BYTES, start)
            if not by_chance(row["type"], int(row["length"]), sector):
                found.append(Signature(row["type"], row["label"], row["uuid"], row["usage"]))
    return list(dict.fromkeys(found))


def signature_within(path: Path, start: int, sectors: int) -> Signature | None:
    """What a partition holds, read through the whole device."""
    window = (f"--offset={start * SECTOR_BYTES}", f"--size={sectors * SECTOR_BYTES}")
    output = run_tool("blkid", "--probe", "--output=export", *window, path, ok=(0, 2, 8))
    tags = dict(line.split("=", 1) for line in output.splitlines() if "=" in line)
    if "TYPE" not in tags:
        return None
    return Signature(
        tags["TYPE"], tags.get("LABEL", "").replace("\\ ", " "), usage=tags.get("USAGE")
    )


def by_chance(kind: str, magic_bytes: int, sector: bytes) -> bool:
    """Whether a signature is only test data that happens to spell a short magic number.

    Two random bytes match once in 65,536 tries, and an Atari table has no magic at all. A real
    superblock is full of small numbers, and so of zeros, which noise is not. A DOS table gets no
    such doubt: fdisk leaves the noise around it, and it has too many checks to match by luck.
    """
    if kind in ("dos", "PMBR") or (magic_bytes > 2 and kind != "atari"):
        return False
    return sector[8:] == sector[:-8] or _is_noise(sector)


def starts_with_noise(path: Path) -> bool:
    with path.open("rb", buffering=0) as device:
        return _is_noise(device.read(SECTOR_BYTES))


def _is_noise(sector: bytes) -> bool:
    # Compressible test data is noise followed by zeros.
    noise = sector.rstrip(b"\0")
    return len(noise) >= 128 and max(Counter(noise).values()) <= 8 + len(noise) // 64
