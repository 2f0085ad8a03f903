"""Locks that end with their holder, however it dies."""

import fcntl
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from drivelab.system.errors import DrivelabError


def _open(path: Path) -> int:
    """Open for writing where allowed: NFS gives an exclusive lock on no other terms."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        # Without O_CREAT, which Linux refuses on another user's file in /tmp.
        return os.open(
            path, (os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY) | os.O_NOFOLLOW
        )
    # Other users lock it too. Some filesystems have no modes.
    with suppress(OSError):
        os.fchmod(descriptor, 0o666)
    return descriptor


def _lock(path: Path, mode: int, remedy: str) -> int:
    """Lock a file. With LOCK_NB, raise BlockingIOError if another process holds the lock."""
    with ExitStack() as on_failure:
        try:
            descriptor = _open(path)
            on_failure.callback(os.close, descriptor)
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            raise
        except OSError as error:
            raise DrivelabError(f"Cannot lock {path}: {error.strerror}. {remedy}") from None
        on_failure.pop_all()
    return descriptor


def hold_machine(*, alone: bool) -> int:
    """Wait for our turn: one measurement, or any number of analyses, of all users' pipelines."""
    path = Path(os.environ.get("DRIVELAB_LOCK", "/tmp/drivelab.lock"))
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    remedy = "Remove it, or name a file on a local disk in DRIVELAB_LOCK."
    try:
        return _lock(path, mode | fcntl.LOCK_NB, remedy)
    except BlockingIOError:
        print("Another drivelab is at work on this machine. Waiting for it.", file=sys.stderr)
        return _lock(path, mode, remedy)


def hold_project() -> None:
    """Lock the working folder. Snakemake's own lock would outlive a killed run."""
    Path(".snakemake").mkdir(exist_ok=True)
    remedy = "Remove it. If that does not help, use a `--directory` whose filesystem has locks."
    try:
        _lock(Path(".snakemake/drivelab.lock"), fcntl.LOCK_EX | fcntl.LOCK_NB, remedy)
    except BlockingIOError:
        raise DrivelabError(
            "Another pipeline is running in this folder. Wait for it to end, or stop it."
        ) from None
