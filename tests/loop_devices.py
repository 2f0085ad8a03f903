"""Loop devices for tests. `Loops` releases all that it attached or mounted."""

import hashlib
import os
import random
import struct
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from drivelab.drives.device.drive import DeviceDrive
from drivelab.drives.linux.inventory import inspect_device
from drivelab.drives.linux.usage import mount_points
from drivelab.drives.settings import DriveSettings
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB


def device_drive(device, **settings):
    """A drive whose `destroy` is right, unless another is given."""
    if "destroy" not in settings:
        settings["destroy"] = inspect_device(Path(device)).identity
    return DeviceDrive(DriveSettings(name="spare", device=device, **settings))


def read(device, offset_bytes=0, length_bytes=None):
    with Path(device).open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(offset_bytes)
        return file.read(length_bytes)


def write(path, data, offset_bytes=0):
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    try:
        os.pwrite(descriptor, data, offset_bytes)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum(device):
    return hashlib.sha1(read(device)).hexdigest()


def kernel_count(device):
    """Bytes written and bytes discarded, as the kernel has counted them."""
    fields = Path("/sys/class/block", Path(device).resolve().name, "stat").read_text().split()
    return int(fields[6]) * 512, int(fields[13]) * 512


def write_partition_table(device):
    """One DOS partition of 8 MiB, starting at 1 MiB."""
    entry = bytes([0, 0, 0, 0, 0x83, 0, 0, 0]) + (2048).to_bytes(4, "little")
    write(device, (entry + (16384).to_bytes(4, "little")).ljust(64, b"\0") + b"\x55\xaa", 446)


def atari_noise():
    """A random sector with the few bytes that make it a partition table, from 1 TB up."""
    sector = bytearray(random.Random(1).randbytes(512))
    sector[0x1C2:0x1D2] = struct.pack(">I4sII", 0x61C3A597, b"\x01GEM", 0x09172533, 0x21436587)
    sector[0x1F6:0x1FE] = struct.pack(">II", 0x11223344, 0x05060708)
    sector[0x1D2] = sector[0x1DE] = sector[0x1EA] = 2
    return bytes(sector)


class Loops(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.images = {}

    def new(self, size_bytes=16 * MIB, *options):
        image = self.folder / f"image-{len(self.images)}"
        with image.open("xb") as file:
            file.truncate(size_bytes)
        return self.attach(image, *options)

    def attach(self, image, *options):
        device = Path(run_tool("losetup", "--find", "--show", *options, image).strip())
        self.images[device] = image
        self.callback(self._release, device, image)
        return device

    def _release(self, device, image):
        # A test may have detached it, and another test been given the same name since.
        backing = Path("/sys/block", device.name, "loop/backing_file")
        if backing.exists() and backing.read_text().startswith(str(image)):
            for point in mount_points(device.name):
                run_tool("umount", point)
            run_tool("losetup", "--detach", device)

    def partitioned(self):
        device = self.new(16 * MIB, "--partscan")
        write_partition_table(device)
        run_tool("partx", "--update", device)
        return device, Path(f"{device}p1")

    def mount(self, device, *options):
        point = self.folder / f"mounted-{device.name}"
        point.mkdir(exist_ok=True)
        run_tool("mount", *options, device, point)
        self.callback(subprocess.run, ["umount", point], capture_output=True, check=False)
        return point

    def attached_drive(self, device, **settings):
        drive = device_drive(device, **settings)
        self.callback(drive.detach)
        drive.attach()
        return drive


def assert_refused(device, reason, drive=None):
    """Nothing lets the drive be written, and its bytes are the same afterwards."""
    drive = drive or device_drive(device)
    before = checksum(device)
    with pytest.raises(DrivelabError, match=reason):
        drive.check(MIB)
    with pytest.raises(DrivelabError, match=reason):
        drive.attach()
    drive.detach()
    assert checksum(device) == before


def crash(drive):
    """Leave what a killed process would: everything but its lock."""
    drive._lock.close()
    drive._lock = None


@contextmanager
def as_ordinary_user():
    """Real and effective user both change, so that programs started here have no privilege."""
    groups = os.getgroups()
    os.setgroups([])
    os.setresgid(65534, 65534, 0)
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups(groups)
