"""The test files: where they lie on their volume, and writing and reading them uncached."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from drivelab.measure.capacity.pattern import CHUNK_BYTES, new_buffer
from drivelab.measure.page_cache import evict, flush, open_uncached_if_possible
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, align_down

FILESYSTEMS_WITH_ADDRESSES = ("ext4", "xfs")
_LEAST_BYTES = 64 * KIB
"""Less free space than this is not worth a write."""
_FULL = (errno.ENOSPC, errno.EDQUOT)

# From linux/fiemap.h.
_FS_IOC_FIEMAP, _REQUEST, _EXTENT = 0xC020660B, struct.Struct("=QQIIII"), struct.Struct("=QQQ32x")
_EXTENTS_A_CALL = 256


class FileExtent(NamedTuple):
    place: int
    size_bytes: int
    file: Path
    offset: int

    def part(self, skipped_bytes: int, most_bytes: int) -> "FileExtent":
        """A part of the extent, which never crosses a multiple of CHUNK_BYTES."""
        place = self.place + skipped_bytes
        size = min(most_bytes, self.size_bytes - skipped_bytes, CHUNK_BYTES - place % CHUNK_BYTES)
        return FileExtent(place, size, self.file, self.offset + skipped_bytes)

    def is_followed_by(self, other: "FileExtent") -> bool:
        end = (self.place + self.size_bytes, self.file, self.offset + self.size_bytes)
        return end == (other.place, other.file, other.offset)

    def parts(self, most_bytes: int = CHUNK_BYTES) -> Iterator["FileExtent"]:
        done_bytes = 0
        while done_bytes < self.size_bytes:
            yield (part := self.part(done_bytes, most_bytes))
            done_bytes += part.size_bytes


def one_after_another(files: list[Path], file_bytes: int) -> list[FileExtent]:
    """The layout of files that are written in turn, without preallocation."""
    return [
        FileExtent(number * file_bytes, file_bytes, file, 0) for number, file in enumerate(files)
    ]


def preallocate(files: list[Path], file_bytes: int) -> list[FileExtent]:
    """Preallocate all the free space to these files, and list their extents by address."""
    extents: list[FileExtent] = []
    step_bytes = file_bytes
    for file in files:
        if step_bytes < _LEAST_BYTES:
            break
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            while (
                step_bytes >= _LEAST_BYTES and (size := os.fstat(descriptor).st_size) < file_bytes
            ):
                try:
                    os.posix_fallocate(descriptor, size, min(step_bytes, file_bytes - size))
                except OSError as error:
                    if error.errno not in _FULL:
                        raise
                    step_bytes //= 2
            extents += _extents_of(file, descriptor)
        finally:
            os.close(descriptor)
    return sorted(extents)


def _extents_of(file: Path, descriptor: int) -> Iterator[FileExtent]:
    start, end = 0, os.fstat(descriptor).st_size
    while start < end:
        answer = bytearray(_REQUEST.pack(start, end - start, 0, 0, _EXTENTS_A_CALL, 0))
        answer += bytes(_EXTENTS_A_CALL * _EXTENT.size)
        fcntl.ioctl(descriptor, _FS_IOC_FIEMAP, answer)
        count = _REQUEST.unpack_from(answer)[3]
        if not count:
            return
        for offset, address, size in _EXTENT.iter_unpack(
            answer[_REQUEST.size :][: count * _EXTENT.size]
        ):
            yield FileExtent(address, min(size, end - offset), file, offset)
            start = offset + size


_RETRY_BYTES = 256 * KIB
# What a drive's own failure gives, directly or by damaging the filesystem. A filesystem with files
# open for writing turns read-only only after such errors. Not every system has every name.
_NAMES = ("EIO", "ENODATA", "EILSEQ", "EREMOTEIO", "EBADMSG", "EUCLEAN", "EROFS")
DRIVE_ERRORS = {number for number, name in errno.errorcode.items() if name in _NAMES}

type Read = tuple[FileExtent, memoryview | None]
"""A range with its data, or None if it could not be read."""


def _changed_file_error(path: Path) -> DrivelabError:
    return DrivelabError(
        f"The test file {path} was deleted or changed, so the drive's capacity is unknown. Keep "
        "the drive mounted and other programs away from it, and run again. If nothing touched the "
        "file, the drive has damaged its filesystem: format it first."
    )


def _state(path: Path) -> tuple[int, int] | None:
    """A file's size and time, or None if it is gone or has a hole, which we never leave."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    is_whole = 512 * status.st_blocks >= status.st_size
    return (status.st_size, status.st_mtime_ns) if is_whole else None


class Changes:
    """Tells which test files another program has deleted or changed since we wrote to them."""

    def __init__(self) -> None:
        self._as_left: dict[Path, tuple[int, int] | None] = {}
        self._changed: set[Path] = set()

    def before_writing(self, path: Path) -> None:
        if path in self._as_left and self._has_changed(path, 0):
            self._changed.add(path)

    def after_writing(self, path: Path) -> None:
        self._as_left[path] = _state(path)

    def require_unchanged(self, part: FileExtent) -> None:
        if self._has_changed(part.file, part.offset + part.size_bytes):
            raise _changed_file_error(part.file)

    def _has_changed(self, path: Path, least_bytes: int) -> bool:
        try:
            now = _state(path)
        except OSError as error:
            if error.errno not in DRIVE_ERRORS:
                raise
            return False
        if now is None or now[0] < least_bytes:
            return True
        return path in self._changed or now != self._as_left.get(path, now)


class OpenFile:
    """Keeps the last used test file open. A written file is flushed as it is closed."""

    def __init__(self, flags: int, changes: Changes) -> None:
        self._flags, self._changes = flags | os.O_NOFOLLOW, changes
        self._path: Path | None = None
        self._descriptor = -1

    def _open(self, path: Path) -> int:
        if path != self._path:
            self.close()
            if self._flags & os.O_WRONLY:
                self._changes.before_writing(path)
            self._descriptor = open_uncached_if_possible(path, self._flags)
            self._path = path
            if not self._flags & os.O_WRONLY:
                # Some filesystems accept direct I/O and cache all the same.
                evict(path)
        return self._descriptor

    def close(self) -> None:
        if path := self._path:
            self._path = None
            try:
                if self._flags & os.O_WRONLY:
                    flush(self._descriptor)
            finally:
                os.close(self._descriptor)
                if self._flags & os.O_WRONLY:
                    self._changes.after_writing(path)

    def write(self, part: FileExtent, data: memoryview) -> int:
        """The bytes written, which are fewer only if the volume is full."""
        done, most = 0, len(data)
        while done < len(data) and most >= min(_LEAST_BYTES, len(data)):
            try:
                descriptor = self._open(part.file)
                # FAT would fill the gap in a shortened file with zeros, which look like a fake's.
                if os.fstat(descriptor).st_size < part.offset:
                    raise _changed_file_error(part.file)
                done += os.pwrite(descriptor, data[done:][:most], part.offset + done)
            except OSError as error:
                if error.errno not in _FULL:
                    raise
                most //= 2
        return done if done == len(data) else align_down(done, 4 * KIB)

    def read(self, part: FileExtent, buffer: memoryview) -> list[Read]:
        """Read a part. After an error, retry in small pieces to find how much is unreadable."""
        data = buffer[: part.size_bytes]
        try:
            if os.preadv(self._open(part.file), [data], part.offset) == part.size_bytes:
                return [(part, data)]
        except FileNotFoundError:
            return [(part, None)]
        except OSError as error:
            if error.errno not in DRIVE_ERRORS:
                raise
        if part.size_bytes <= _RETRY_BYTES:
            return [(part, None)]
        pieces = part.parts(_RETRY_BYTES)
        return [r for piece in pieces for r in self.read(piece, data[piece.place - part.place :])]


def read_ahead(file: OpenFile, parts: Iterator[FileExtent]) -> Iterator[Read]:
    """Read the parts in a thread, one ahead of the caller, so that the drive stays busy."""
    with ThreadPoolExecutor(1) as reader:
        earlier: Future[list[Read]] | None = None
        for part, buffer in zip(parts, cycle([new_buffer(), new_buffer()])):
            reading = reader.submit(file.read, part, buffer)
            yield from earlier.result() if earlier else []
            earlier = reading
        yield from earlier.result() if earlier else []
