"""A timed file copy. fio has no copy engine, and `cp` may share blocks and never flushes."""

import errno
import mmap
import os
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from drivelab.measure.page_cache import evict, flush, open_uncached_if_possible
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB, align_down

_ALIGNMENT = 4 * KIB
_POOL_BYTES = 32 * MIB
_LARGEST_CHUNK = 8 * MIB

type Reader = Callable[[memoryview, int], int]
"""Fills a buffer from an offset, and returns how many bytes it gave."""


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = open_uncached_if_possible(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def file_reader(path: Path) -> Iterator[Reader]:
    try:
        evict(path)
    except OSError as error:
        # A read-only filesystem, such as a disc's, may have no flush.
        if error.errno not in (errno.EINVAL, errno.EROFS):
            raise
    with _opened(path, os.O_RDONLY) as descriptor:
        yield lambda buffer, offset: os.preadv(descriptor, [buffer], offset)


@contextmanager
def memory_reader(size_bytes: int) -> Iterator[Reader]:
    """Random bytes. The pool's odd length shifts each lap, so no block repeats in 128 GiB."""
    length = min(size_bytes, _POOL_BYTES) | 1
    pool = memoryview(os.urandom(length + _LARGEST_CHUNK))

    def read(buffer: memoryview, offset: int) -> int:
        start = offset % length
        buffer[:] = pool[start : start + len(buffer)]
        return len(buffer)

    yield read


def compressed_share(read: Reader, size_bytes: int) -> float:
    """From samples spread over the source: near 1 for incompressible data."""
    buffer, raw, packed = memoryview(mmap.mmap(-1, 64 * KIB)), 0, 0
    for part in range(16):
        count = read(buffer, align_down(size_bytes * part / 16, _ALIGNMENT))
        raw, packed = raw + count, packed + len(zlib.compress(buffer[:count], 1))
    return packed / max(raw, 1)


def timed_copy(
    read: Reader, target: Path | None, size_bytes: int, lead_in_bytes: int = 0
) -> list[tuple[float, int]]:
    """Seconds and bytes done after each chunk; the last includes a flush, as does the lead-in's.

    The next chunk is read while this one is written, so the slower side alone sets the pace.
    """
    chunk = min(max(align_down(size_bytes / 128, _ALIGNMENT), 128 * KIB), _LARGEST_CHUNK)
    buffers = [memoryview(mmap.mmap(-1, chunk)) for _ in range(2)]
    progress = []
    with ExitStack() as stack:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
        descriptor = stack.enter_context(_opened(target, flags)) if target else None
        ahead = stack.enter_context(ThreadPoolExecutor(1))
        start = time.perf_counter()
        reading = ahead.submit(read, buffers[0], 0)
        for turn, offset in enumerate(range(0, size_bytes, chunk)):
            count = min(chunk, size_bytes - offset)
            if reading.result() < count:
                raise DrivelabError("The copy's source got shorter. Name a file that is at rest.")
            if offset + chunk < size_bytes:
                reading = ahead.submit(read, buffers[(turn + 1) % 2], offset + chunk)
            if descriptor is not None:
                padded = buffers[turn % 2][: -(-count // _ALIGNMENT) * _ALIGNMENT]
                if os.pwrite(descriptor, padded, offset) < len(padded):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                if offset < lead_in_bytes <= offset + count:
                    flush(descriptor)
            progress.append((time.perf_counter() - start, offset + count))
        if descriptor is not None:
            os.ftruncate(descriptor, size_bytes)
            flush(descriptor)
        progress[-1] = (time.perf_counter() - start, size_bytes)
    return progress
