"""Our subfolder inside a user's folder, and the record of the files in it that are ours.

The marker file names its owner on the first line and one file on each further line. Names are
synced before their files exist, and removal needs no free space. All changes go through an open
descriptor of the subfolder, so no link can lead them elsewhere.

A line that starts with a slash is a state, and the last one counts: in use, or kept for a restart.
Whoever uses the subfolder locks its marker, so one that is in use and unlocked was left by a kill.
"""

import fcntl
import itertools
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote_from_bytes, unquote_to_bytes

from drivelab.drives.linux.mount_table import set_nocow
from drivelab.system.errors import DrivelabError

MARKER = ".drivelab"
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MARKER_FLAGS = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
_IN_USE, _KEPT = b"/in use", b"/kept"


def _header(owner: str) -> bytes:
    return f"drivelab {owner} made this folder, and removes only the files below.\n".encode()


def _is_plain_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_nlink <= 1


def _candidates(parent: Path) -> list[tuple[Path, str]]:
    """The entries that are named like a subfolder of ours, each with its owner."""
    paths = sorted(parent.glob("drivelab-*"))
    matches = (re.fullmatch(r"drivelab-([^-]+)(-\d+)?", path.name) for path in paths)
    return [(path, match[1]) for path, match in zip(paths, matches, strict=True) if match]


class Subfolder:
    """Methods raise OSError, for the caller to explain."""

    def __init__(self, path: Path, owner: str, folder: int, marker: int) -> None:
        self.path = path
        self._header = _header(owner)
        self._folder = folder
        self._marker = marker
        # Also in memory, since a fake drive may overwrite the marker.
        self._recorded: list[str] = []

    @classmethod
    def _open(cls, path: Path, owner: str) -> Self | None:
        if path.is_symlink() or not path.is_dir():
            return None
        header, folder = _header(owner), os.open(path, _FOLDER_FLAGS)
        with ExitStack() as unless_ours, suppress(FileNotFoundError):
            unless_ours.callback(os.close, folder)
            if _is_plain_file(os.stat(MARKER, dir_fd=folder, follow_symlinks=False)):
                marker = os.open(MARKER, _MARKER_FLAGS, dir_fd=folder)
                unless_ours.callback(os.close, marker)
                if os.pread(marker, len(header), 0) == header:
                    unless_ours.pop_all()
                    return cls(path, owner, folder, marker)
        return None

    @classmethod
    def find(cls, parent: Path, owner: str) -> Self | None:
        """The subfolder that an earlier run of this owner left. Changes nothing."""
        found = (cls._open(path, owner) for path, its in _candidates(parent) if its == owner)
        return next(filter(None, found), None)

    @classmethod
    def _where(cls, parent: Path, wanted: Callable[[Self, str], bool]) -> Iterator[Self]:
        """Wanted subfolders of any owner, skipping those that we cannot open or lock."""
        for path, owner in _candidates(parent):
            subfolder, is_wanted = None, False
            with suppress(OSError):
                if subfolder := cls._open(path, owner):
                    fcntl.flock(subfolder._marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    is_wanted = wanted(subfolder, owner)
            if subfolder and is_wanted:
                yield subfolder
            elif subfolder:
                subfolder.close(keep_files=True)

    @classmethod
    def abandoned(cls, parent: Path, but_of: str) -> Iterator[Self]:
        """Subfolders that a killed run of another project or drive name left behind."""
        return cls._where(parent, lambda each, owner: owner != but_of and each._state() == _IN_USE)

    @classmethod
    def kept_by_moved_project(cls, parent: Path, drive: str) -> Self | None:
        """A subfolder kept for this drive's restart by a project that has since moved."""

        def is_orphan(each: Subfolder, _: str) -> bool:
            state, _space, project = each._state().rpartition(b" ")
            is_ours = state == _KEPT + b" " + drive.encode()
            return is_ours and not os.path.lexists(unquote_to_bytes(project))

        return next(cls._where(parent, is_orphan), None)

    @classmethod
    def create(cls, parent: Path, owner: str) -> Self:
        """Make a new subfolder, with a numbered name if the usual one is taken."""
        for attempt in itertools.count(1):
            path = parent / (f"drivelab-{owner}" + (f"-{attempt}" if attempt > 1 else ""))
            with suppress(FileExistsError):
                path.mkdir(mode=0o700)
                break
        folder = os.open(path, _FOLDER_FLAGS)
        marker = None
        try:
            marker = os.open(MARKER, _MARKER_FLAGS | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            subfolder = cls(path, owner, folder, marker)
            subfolder._write(_header(owner), 0)
            subfolder._sync()
        except BaseException:
            if marker is not None:
                os.close(marker)
                os.unlink(MARKER, dir_fd=folder)
            os.close(folder)
            path.rmdir()
            raise
        return subfolder

    def claim(self) -> None:
        """Mark it as in use, for as long as it is open."""
        try:
            fcntl.flock(self._marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            # Without the lock, others would take it for abandoned.
            return
        self._set_state(_IN_USE)

    def mark_kept(self, drive: str, project: Path) -> None:
        place = quote_from_bytes(os.fsencode(project))
        self._set_state(_KEPT + f" {drive} {place}".encode())

    def _state(self) -> bytes:
        states = [line for line in self._whole_lines().split(b"\n") if line.startswith(b"/")]
        return states[-1] if states else b""

    def _set_state(self, state: bytes) -> None:
        if state != self._state():
            self._write(state + b"\n", len(self._whole_lines()))

    def set_nocow(self) -> None:
        set_nocow(self._folder)

    def names(self) -> list[str]:
        lines = self._whole_lines()[len(self._header) :].split(b"\n")
        listed = filter(_is_plain_name, map(os.fsdecode, lines))
        return list(dict.fromkeys([*listed, *self._recorded]))

    def record(self, names: Sequence[str]) -> None:
        """Record these names as ours. Refuses a name that somebody else's file has."""
        if not self._is_in_place():
            raise DrivelabError(
                f"{self.path} vanished or was replaced. Check that its drive is still mounted, "
                "then run again."
            )
        ours = set(self.names())
        for name in names:
            if not _is_plain_name(name):
                raise DrivelabError(f"{name!r} cannot be a test file: it needs a plain name.")
            status = self._status(name)
            if status and not (name in ours and _is_plain_file(status)):
                raise DrivelabError(
                    f"{self.path / name} is not a file that drivelab made. "
                    "Move it away, then run again."
                )
        new = [os.fsencode(name) + b"\n" for name in dict.fromkeys(names) if name not in ours]
        if new:
            self._write(b"".join(new), len(self._whole_lines()))
        self._recorded += [name for name in names if name not in ours]

    def used_bytes(self, names: Iterable[str]) -> int:
        return sum(status.st_blocks * 512 for status in map(self._status, names) if status)

    def remove(self, names: Sequence[str]) -> None:
        if foreign := set(names).difference(self.names()):
            raise DrivelabError(f"drivelab did not make {min(foreign)}, and will not delete it.")
        for name in names:
            status = self._status(name)
            if status and not stat.S_ISDIR(status.st_mode):
                os.unlink(name, dir_fd=self._folder)
        self._sync()

    def clear(self) -> None:
        if names := self.names():
            self.remove(names)
            self._recorded.clear()
            state = self._state()
            os.ftruncate(self._marker, len(self._header))
            self._set_state(state)

    def close(self, *, keep_files: bool) -> None:
        """Remove our files, unless they are kept, and then the subfolder if it is empty."""
        try:
            # NFS keeps a deleted file in its folder while it is open, so this closes first.
            with os.fdopen(self._marker, "rb"):
                if keep_files:
                    self._sync()
                    return
                self.clear()
            if self._listing() == [MARKER]:
                os.unlink(MARKER, dir_fd=self._folder)
                if self._is_in_place():
                    self.path.rmdir()
        finally:
            os.close(self._folder)

    def _listing(self) -> list[str]:
        # Opened afresh: btrfs lists only what was there when a descriptor was opened.
        folder = os.open(".", _FOLDER_FLAGS, dir_fd=self._folder)
        try:
            return os.listdir(folder)  # noqa: PTH208 (a descriptor)
        finally:
            os.close(folder)

    def _is_in_place(self) -> bool:
        try:
            return os.path.samestat(self.path.lstat(), os.fstat(self._folder))
        except FileNotFoundError:
            return False

    def _status(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(name, dir_fd=self._folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def _whole_lines(self) -> bytes:
        """The marker's complete lines. A crash or a full disk may have cut the last one short."""
        content = os.pread(self._marker, os.fstat(self._marker).st_size, 0)
        return content[: content.rfind(b"\n") + 1]

    def _write(self, content: bytes, offset: int) -> None:
        while content:
            written = os.pwrite(self._marker, content, offset)
            content, offset = content[written:], offset + written
        os.fsync(self._marker)

    def _sync(self) -> None:
        # Some network and FUSE filesystems cannot sync a folder.
        with suppress(OSError):
            os.fsync(self._folder)


def _is_plain_name(name: str) -> bool:
    return name not in ("", ".", "..", MARKER) and not set(name) & set("/\n\0")
