"""Reads, writes and copies files past the operating system's cache, and checks that it did."""

import ctypes
import errno
import fcntl
import mmap
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB, align_down

PROBE_FILE, PROBE_BYTES = "probe", 2**16
_MACOS_LEAST_DIRECT_BYTES = 2**14
_MOST_MAPPED_BYTES = 2**34
_MS_INVALIDATE = 2
_MAP_FAILED = ctypes.c_void_p(-1).value
_LIBC = ctypes.CDLL(None, use_errno=True)
_LIBC.mmap.restype = ctypes.c_void_p


def open_uncached(path: Path, flags: int) -> int:
    """Open for direct I/O. Raises EINVAL where the filesystem refuses it."""
    if sys.platform == "darwin":
        descriptor = os.open(path, flags, 0o600)
        fcntl.fcntl(descriptor, fcntl.F_NOCACHE, 1)
        return descriptor
    return os.open(path, flags | os.O_DIRECT, 0o600)


def open_uncached_if_possible(path: Path, flags: int) -> int:
    try:
        return open_uncached(path, flags)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return os.open(path, flags, 0o600)


def caches_writes_of(block_bytes: int) -> bool:
    """Even when told not to, macOS caches writes under 16 KiB, and any part of a page."""
    if sys.platform != "darwin":
        return False
    return block_bytes < _MACOS_LEAST_DIRECT_BYTES or block_bytes % mmap.PAGESIZE != 0


def _full_flush(descriptor: int) -> bool:
    """macOS's flush to the medium. False on SMB, WebDAV and NTFS volumes, which have none."""
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return True
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    return False


def flush(descriptor: int) -> None:
    """All the way to the medium, which plain fsync on macOS does not promise."""
    if not _full_flush(descriptor):
        os.fsync(descriptor)


def refuses_full_flush(probe: Path) -> bool:
    with probe.open("ab") as file:
        return sys.platform == "darwin" and not _full_flush(file.fileno())


def evict(path: Path) -> None:
    """Drop a file's cached pages. Needs no root, and opens the file read-only."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        if sys.platform != "darwin":
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return
        # macOS has no fadvise, but invalidating a shared mapping does the same, as in fio.
        size = path.stat().st_size
        for offset in range(0, size, _MOST_MAPPED_BYTES):
            with _mapped(file.fileno(), offset, min(size - offset, _MOST_MAPPED_BYTES)) as mapping:
                if _LIBC.msync(*mapping, _MS_INVALIDATE):
                    raise _last_error()


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextmanager
def _mapped(
    descriptor: int, offset: int, length: int
) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_size_t]]:
    """A read-only mapping's address and size. Python's own mmap tells neither."""
    size = ctypes.c_size_t(length)
    address = _LIBC.mmap(
        None, size, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, ctypes.c_int64(offset)
    )
    if address == _MAP_FAILED:
        raise _last_error()
    try:
        yield ctypes.c_void_p(address), size
    finally:
        _LIBC.munmap(ctypes.c_void_p(address), size)


def _is_cached(path: Path) -> bool:
    pages = (ctypes.c_ubyte * (PROBE_BYTES // mmap.PAGESIZE))()
    with path.open("rb") as file, _mapped(file.fileno(), 0, PROBE_BYTES) as mapping:
        failed = _LIBC.mincore(*mapping, pages)
    return bool(failed) or any(page & 1 for page in pages)


def direct_io_works(probe: Path) -> bool:
    """Whether direct I/O bypasses the cache here. tmpfs and older fscrypt accept it, but cache."""
    try:
        descriptor = open_uncached(probe, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW)
        try:
            with mmap.mmap(-1, PROBE_BYTES) as aligned:
                aligned.write(os.urandom(PROBE_BYTES))
                os.write(descriptor, aligned)
        finally:
            os.close(descriptor)
        return not _is_cached(probe)
    except OSError as error:
        if error.errno in (errno.EINVAL, errno.ENOTSUP, errno.ENODEV):
            return False
        raise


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
    """Compressed size over raw size, from samples of the source: near 1 if incompressible."""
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
