"""A simulated device's surface and files. No file is real: only sizes and places are kept."""

import errno
import os
from pathlib import Path

import numpy as np

from drivelab.simulator.device import Device, Stream
from drivelab.simulator.place import Place
from drivelab.simulator.spec import Load
from drivelab.values.units import GIB, KIB, MIB, TIB, align_down

# Nothing real can be opened or made beneath /dev/null.
FOLDER, SURFACE = Path(os.devnull, "files"), Path(os.devnull, "surface")
LARGEST_FILE = 16 * TIB
_FILESYSTEM_SHARE = 0.98
_MEMORY_SPEED = 20e9


class Volume:
    def __init__(self, device: Device) -> None:
        self.device, self._spec = device, device.spec
        self._surface = Place(0, self._spec.capacity)
        self._files: dict[str, Place] = {}
        self.used_bytes = self._spec.others_bytes
        self.discards, self.encrypted = not self._spec.whole, False

    @property
    def unused_bytes(self) -> int:
        return int(_FILESYSTEM_SHARE * self._spec.capacity) - self.used_bytes

    @property
    def free_bytes(self) -> int:
        """With a reserve left over."""
        return max(0, self.unused_bytes - min(self._spec.capacity // 100, 16 * GIB))

    def size_of(self, path: Path) -> int:
        place = self._surface if path == SURFACE else self._files.get(path.name)
        return place.size if place else 0

    def extend(self, path: Path, size: int) -> Place:
        """Where a file lies, once it is at least this long."""
        if path == SURFACE:
            return self._surface
        if size > LARGEST_FILE:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
        place = self._files.setdefault(path.name, Place(self.used_bytes))
        if (growth := size - place.size) > 0:
            if growth > self.unused_bytes:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            place.size = size
            self.used_bytes += growth
        return place

    def open(self, path: Path, load: Load) -> Stream:
        place = self.extend(path, load.offset + load.span)
        return Stream(load._replace(stored=1) if self.encrypted else load, place)

    def _release(self, start: int, length: int, written: float, *, trimmed: bool) -> None:
        self.device.medium.release(start, length, written, trimmed=trimmed)
        if trimmed and self._spec.trims:
            self.device.counters["discarded_bytes"] += length

    def delete(self, names: list[str]) -> None:
        for name in names:
            if place := self._files.pop(name, None):
                self._release(place.start, place.size, place.written(), trimmed=self.discards)
        ends = (place.start + place.size for place in self._files.values())
        self.used_bytes = max(ends, default=self._spec.others_bytes)
        self.device.idle(0.02)

    def delete_all(self) -> None:
        self.delete(list(self._files))

    def trim(self, start: int, length: int) -> None:
        written = self._surface.written(start, start + length)
        self._surface.remove(start, start + length)
        self._release(start, length, written, trimmed=True)
        self.device.idle(0.05)

    def erase(self) -> None:
        self._surface = Place(0, self._spec.capacity)
        self.device.medium.erase()
        self.device.idle(2)

    def copy(
        self, source: Path | None, target: Path | None, size: int, offset: int = 0
    ) -> list[tuple[float, int]]:
        """Seconds and bytes done after each chunk. Reads and writes take turns on the drive."""
        chunk = min(max(align_down(size / 128, 4 * KIB), 128 * KIB), 8 * MIB)
        done = np.minimum(np.arange(chunk, size + chunk, chunk), size)
        on_drive_s = np.zeros(len(done))
        for path, reads in ((source, 1), (target, 0)):
            if path:
                stream = self.open(path, Load(False, reads, chunk, size, offset))
                trace = self.device.run(stream, size)
                on_drive_s += np.diff(np.interp(done / chunk, trace.done, trace.times), prepend=0)
        ends = np.cumsum(np.maximum(on_drive_s, np.diff(done, prepend=0) / _MEMORY_SPEED))
        self.device.idle(float(ends[-1] - on_drive_s.sum()))
        if target:
            ends[-1] += self.device.flush()
        return list(zip(ends.tolist(), done.tolist(), strict=True))
