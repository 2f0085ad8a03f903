"""Small filesystems of our own for the folder tests."""

import fcntl
import os
import struct
from contextlib import ExitStack, contextmanager

from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.health import query as health
from drivelab.drives.settings import DriveSettings
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB

ADD_KEY, REMOVE_KEY, SET_POLICY = 0xC0506617, 0xC0406618, 0x800C6613


def folder_drive(folder, name="disk", **more):
    return FolderDrive(DriveSettings(name=name, folder=folder, **more))


def leave_the_machines_disk_alone(monkeypatch):
    monkeypatch.setattr(health, "_ask", lambda *_: {})
    monkeypatch.setattr(health, "ask_udisks", lambda _: {})


def write(path, size_bytes):
    with path.open("wb") as file:
        file.write(os.urandom(size_bytes))
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def mounted(point, *arguments):
    point.mkdir(exist_ok=True)
    run_tool("mount", *arguments, point)
    try:
        yield point
    finally:
        run_tool("umount", point)


def make_image(path, kind="ext4"):
    with path.open("wb") as file:
        file.truncate({"ext4": 64, "btrfs": 128, "xfs": 320}[kind] * MIB)
    options = ("-b", "4096", "-m", "0", "-O", "encrypt") if kind == "ext4" else ()
    run_tool(f"mkfs.{kind}", "-q", *options, path)
    return path


@contextmanager
def volume(point, kind="ext4", options="defaults"):
    image = make_image(point.with_suffix(".img"), kind)
    with ExitStack() as stack:
        stack.callback(image.unlink)
        yield stack.enter_context(mounted(point, "-o", f"loop,{options}", image))


def _control(folder, request, argument):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return fcntl.ioctl(descriptor, request, argument)
    finally:
        os.close(descriptor)


def encrypt(folder):
    """Make an fscrypt folder, and return a function that locks it."""
    folder.mkdir()
    request = struct.pack("=II32sII32x", 2, 0, b"", 64, 0) + os.urandom(64)
    key = _control(folder, ADD_KEY, request)[:40]
    _control(folder, SET_POLICY, bytes([2, 1, 4, 0, 0, 0, 0, 0]) + key[8:24])
    return lambda: _control(folder.parent, REMOVE_KEY, key + bytes(24))


class FakeSysfs:
    """The parts of sysfs that describe stacks which only another kernel could build."""

    def __init__(self, root):
        self.root = root
        self.count = 0

    def add(self, name, slaves=(), files=None, parent=None):
        node = (parent or self.root / "devices") / name
        self.count += 1
        files = {"dev": f"8:{self.count}", **(files or {})}
        for file, content in (files | ({"partition": 1} if parent else {})).items():
            (node / file).parent.mkdir(parents=True, exist_ok=True)
            (node / file).write_text(f"{content}\n")
        for slave in slaves:
            self.link(node / "slaves" / slave.name, slave)
        self.link(self.root / "class/block" / name, node)
        self.link(self.root / "dev/block" / files["dev"], node)
        return node

    def link(self, link, target):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
