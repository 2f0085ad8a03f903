"""Writing and reading the test files, past the system's cache."""

import errno
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from drivelab.measure.capacity.extents import FULL, LEAST_BYTES, FileExtent
from drivelab.measure.capacity.pattern import new_buffer
from drivelab.measure.page_cache import evict, flush, open_uncached
from drivelab.runtime.errors import DrivelabError
from drivelab.values.units import KIB, align_down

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
            try:
                self._descriptor = open_uncached(path, self._flags)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
                self._descriptor = os.open(path, self._flags, 0o600)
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
        while done < len(data) and most >= min(LEAST_BYTES, len(data)):
            try:
                descriptor = self._open(part.file)
                # FAT would fill the gap in a shortened file with zeros, which look like a fake's.
                if os.fstat(descriptor).st_size < part.offset:
                    raise _changed_file_error(part.file)
                done += os.pwrite(descriptor, data[done:][:most], part.offset + done)
            except OSError as error:
                if error.errno not in FULL:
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
