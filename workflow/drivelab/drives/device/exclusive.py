"""Holding a device: against the rest of the system, and against another drivelab."""

import errno
import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drivelab.drives.linux.inventory import BlockDevice
from drivelab.system.errors import DrivelabError

_PATIENCE_S = 1.0
_SYS_ADMIN = 21


def is_administrator() -> bool:
    """Whether we are root with CAP_SYS_ADMIN, which root in a container often lacks."""
    status = Path("/proc/self/status").read_text()
    capabilities = int(status.partition("CapEff:")[2].split()[0], 16)
    return os.geteuid() == 0 and bool(capabilities >> _SYS_ADMIN & 1)


@contextmanager
def exclusively(device: BlockDevice, access: int) -> Iterator[int]:
    """While this is open, nothing can mount, format or assemble the device. fio still runs."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            descriptor = os.open(device.path, access | os.O_EXCL)
            break
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            # The kernel can take a moment to let go after an unmount.
            if time.monotonic() > deadline:
                raise DrivelabError(
                    f"Refusing {device.path}: something else holds it, such as a ZFS pool, a "
                    "mount in a container, a virtual machine or another program. If this is the "
                    "right drive, stop that first."
                ) from error
            time.sleep(0.05)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock_request(kind: int) -> bytes:
    return struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0)


class RunLock:
    """Marks a device as used by a live run. The kernel drops the lock if the process dies.

    It is a read lock, since a descriptor open for writing can block our own mount, and not
    flock, which would stall udev for the whole run.
    """

    def __init__(self, device: BlockDevice) -> None:
        self._file = device.path.open("rb", buffering=0)

    def take(self) -> None:
        fcntl.fcntl(self._file, fcntl.F_OFD_SETLK, _lock_request(fcntl.F_RDLCK))

    def held_by_another(self) -> bool:
        answer = fcntl.fcntl(self._file, fcntl.F_OFD_GETLK, _lock_request(fcntl.F_WRLCK))
        return bool(struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK)

    def close(self) -> None:
        self._file.close()
