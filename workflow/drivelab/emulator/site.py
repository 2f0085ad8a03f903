"""Where a running emulator lives, and how to take it down from any state.

Each has a folder that its owner keeps locked. The kernel drops the lock when the owner dies, so
an unlocked folder is a leftover, and a locked one belongs to a live run.
"""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool

SITES = Path("/run/drivelab-emulator")
SERVER_MODULE = "drivelab.emulator.server"


@dataclass(frozen=True)
class Site:
    folder: Path

    @property
    def mount(self) -> Path:
        return self.folder / "mount"

    @property
    def image(self) -> Path:
        # Unique, because a loop device shows only the file's name once the mount has gone.
        return self.mount / f"drivelab-{self.folder.name}.img"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    @property
    def pid_file(self) -> Path:
        return self.folder / "server.pid"

    def loops(self) -> list[str]:
        """Its loop devices, from sysfs: `losetup -j` finds nothing once the server is dead."""
        names = []
        for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
            with suppress(OSError):
                if self.image.name in backing.read_text():
                    names.append(backing.parent.parent.name)
        return names

    def abandon(self) -> None:
        """Remove the filesystems, loop device and mount, and end the server unless we are it."""
        with _locked(self.folder.parent):
            self._take_down()

    def _take_down(self) -> None:
        for loop in self.loops():
            _free_block_device(loop)
            # Unmounting may have released it already, and another run may have its name by now.
            if loop in self.loops():
                run_tool("losetup", "--detach", f"/dev/{loop}")
        if any(target == str(self.mount) for _, target in _mounts()):
            run_tool("umount", "--lazy", "--no-canonicalize", self.mount)
        self._end_server()
        self.log.unlink(missing_ok=True)
        self.pid_file.unlink(missing_ok=True)
        for folder in (self.mount, self.folder):
            with suppress(FileNotFoundError):
                folder.rmdir()

    def _end_server(self) -> None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            server = psutil.Process(int(self.pid_file.read_text()))
            # The number may have passed to another program.
            ours = {SERVER_MODULE, str(self.folder)} <= set(server.cmdline())
            if ours and server.pid != os.getpid():
                server.kill()


def claim_site() -> tuple[Site, int]:
    """Clear all leftovers, and return a new site with the descriptor that holds its lock."""
    SITES.mkdir(mode=0o700, exist_ok=True)
    with _locked(SITES):
        for folder in SITES.iterdir():
            # Leftovers of another run that cannot be removed yet must not stop this one.
            with suppress(OSError, DrivelabError), _locked(folder, fcntl.LOCK_NB):
                # First, because unmounting would wait on a server that is stuck.
                Site(folder)._end_server()
                Site(folder)._take_down()
        site = Site(SITES.resolve() / secrets.token_hex(6))
        site.mount.mkdir(parents=True)
        lock = os.open(site.folder, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
    return site, lock


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def _mounts() -> list[tuple[str, str]]:
    """Each mount's source and target, the newest first."""
    lines = Path("/proc/self/mounts").read_text(errors="surrogateescape").splitlines()
    return [
        (source, re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), target))
        for source, target, *_ in (line.split(" ") for line in reversed(lines))
    ]


def _free_block_device(name: str) -> None:
    """Remove the filesystems and encryption that stand on a device."""
    entry = Path("/sys/class/block", name)
    for holder in entry.glob("holders/*"):
        _free_block_device(holder.name)
    mapping = entry / "dm/name"
    mapped_as = mapping.read_text().strip() if mapping.exists() else None
    sources = {f"/dev/{name}", f"/dev/mapper/{mapped_as}"} if mapped_as else {f"/dev/{name}"}
    for source, target in _mounts():
        if source in sources:
            # Lazily, because a killed run's fio may still be writing. It ends with the server.
            run_tool("umount", "--lazy", "--no-canonicalize", target)
    if mapped_as:
        run_tool("dmsetup", "remove", "--deferred", mapped_as)
