"""Getting past the operating system's cache, and checking that we did."""

import ctypes
import errno
import fcntl
import mmap
import os
import sys
from pathlib import Path

PROBE_FILE, PROBE_BYTES = "probe", 2**16


def open_uncached(path: Path, flags: int) -> int:
    """Open for direct I/O. Raises EINVAL where the filesystem refuses it."""
    if sys.platform == "darwin":
        descriptor = os.open(path, flags, 0o600)
        fcntl.fcntl(descriptor, fcntl.F_NOCACHE, 1)
        return descriptor
    return os.open(path, flags | os.O_DIRECT, 0o600)


def flush(descriptor: int) -> None:
    """All the way to the medium, which plain fsync on macOS does not promise."""
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def evict(path: Path) -> None:
    """Drop a file's cached pages. Needs no root, and opens the file read-only."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        if sys.platform != "darwin":
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        elif size := path.stat().st_size:
            # macOS has no fadvise, but invalidating a mapping does the same.
            with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY) as view:
                ctypes.CDLL(None).msync(_address(view), ctypes.c_size_t(size), 2)


def _address(view: mmap.mmap) -> ctypes.c_void_p:
    return ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(view)))


def _is_cached(path: Path) -> bool:
    pages = (ctypes.c_ubyte * (PROBE_BYTES // mmap.PAGESIZE))()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as view:
        failed = ctypes.CDLL(None).mincore(_address(view), ctypes.c_size_t(PROBE_BYTES), pages)
    return bool(failed) or any(page & 1 for page in pages)


def direct_io_works(probe: Path) -> bool:
    """Some filesystems refuse direct I/O; tmpfs and older fscrypt accept it and cache anyway."""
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
