"""Test data in which each sector holds its own position, and the check of what comes back.

Each sector is random, but begins and ends with its place plus a key. Body and key are new for every
run, so nothing that an earlier run left can pass for this one's.

Not with numpy: short of memory, its OpenBLAS ends the process with status 1, which means "fake".
"""

import mmap
import random
import sys
from array import array
from contextlib import suppress
from typing import Literal

from drivelab.values.units import MIB

SECTOR_BYTES, CHUNK_BYTES = 512, 16 * MIB
_WORDS = SECTOR_BYTES // 8
_LARGEST_PLACE = 2**50
# Unrelated data differs in about half of its bits.
_MOST_DAMAGED_BITS = 8 * SECTOR_BYTES // 4

type SectorState = Literal["good", "damaged", "misplaced", "lost"]
"""As it was written; with some bits changed; as data for another place; or as anything else."""


def new_buffer() -> memoryview:
    """Room for a chunk, aligned for direct I/O."""
    buffer = mmap.mmap(-1, CHUNK_BYTES, flags=mmap.MAP_PRIVATE)
    if sys.platform == "linux":
        # With huge pages, a chunk reaches the drive in fewer and larger requests.
        with suppress(OSError):
            buffer.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(buffer)


class SectorPattern:
    """Makes and checks test data. A range must not cross a multiple of CHUNK_BYTES."""

    def __init__(self, seed: int) -> None:
        rng = random.Random(seed)
        self._key = rng.randrange(2**62, 2**63)
        self._buffer = new_buffer()
        self._buffer[:] = rng.randbytes(CHUNK_BYTES)

    def at(self, place: int, size_bytes: int) -> memoryview:
        """The data for a position. It is valid until the next call."""
        data = self._buffer[place % CHUNK_BYTES :][:size_bytes]
        words, first = data.cast("Q"), self._key + place
        stamps = array("Q", range(first, first + size_bytes, SECTOR_BYTES))
        words[::_WORDS] = words[_WORDS - 1 :: _WORDS] = stamps
        return data

    def compare(self, place: int, data: memoryview) -> list[SectorState] | None:
        """The state of each sector read from a position, or None if all are as written."""
        expected = self.at(place, len(data))
        # Even with the copy, a bytearray compares several times as fast as a memoryview.
        if bytearray(expected) == data:
            return None
        return [
            self._state(expected[at : at + SECTOR_BYTES], data[at : at + SECTOR_BYTES])
            for at in range(0, len(data), SECTOR_BYTES)
        ]

    def _state(self, expected: memoryview, found: memoryview) -> SectorState:
        words = found.cast("Q")
        names_a_place = words[0] == words[-1] and 0 <= words[0] - self._key < _LARGEST_PLACE
        if names_a_place and found[:8] != expected[:8]:
            return "misplaced"
        changed_bits = (int.from_bytes(expected) ^ int.from_bytes(found)).bit_count()
        if changed_bits > _MOST_DAMAGED_BITS:
            return "lost"
        return "damaged" if changed_bits else "good"
