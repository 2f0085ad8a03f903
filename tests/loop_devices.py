"""Loop devices for tests. Import the `loops` fixture; it releases all that it attached."""

import hashlib
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from drivelab.drives.device import DeviceDrive
from drivelab.drives.inventory import inspect_device
from drivelab.drives.settings import DriveSettings
from drivelab.drives.tools import run_tool
from drivelab.drives.usage import mounts
from drivelab.units import MIB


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
            for mount in mounts():
                if mount.is_of(device.name):
                    run_tool("umount", mount.point)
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


@pytest.fixture
def loops(tmp_path):
    with Loops(tmp_path) as rig:
        yield rig
