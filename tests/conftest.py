"""Markers for tests that need something of the machine. In CI, lacking it is a failure."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from capped_volume import has_tools
from drivelab.emulator.process import missing_requirements
from drivelab.system.tools import MissingToolError, find_tool

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _root():
    loops = sys.platform == "linux" and os.geteuid() == 0 and Path("/dev/loop-control").exists()
    return loops and find_tool("mkfs.ext4")


NEEDS = {
    "root": ("root on Linux, with loop devices and e2fsprogs", _root),
    "fuse": (
        "root on Linux, with /dev/fuse, libfuse 3 and e2fsprogs",
        lambda: _root() and not missing_requirements(),
    ),
    "qemu": (
        "root and QEMU (see .ci/run)",
        lambda: _root() and shutil.which("qemu-system-x86_64"),
    ),
    "capped": (
        "root, qemu-storage-daemon, nbdfuse and the blkio control group",
        lambda: _root() and has_tools(),
    ),
    "browser": ("Chromium on the PATH", lambda: shutil.which("chromium")),
    "debian_fio": (
        "DRIVELAB_DEBIAN_FIO, as .ci/unpack-fio prints it",
        lambda: os.environ.get("DRIVELAB_DEBIAN_FIO"),
    ),
    "git": ("git on the PATH", lambda: shutil.which("git")),
    "poppler": ("pdftotext on the PATH", lambda: shutil.which("pdftotext")),
}


def pytest_configure(config):
    for name, (what, _) in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: needs {what}")


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingToolError as missing:
        _lacking(missing.name)


def pytest_runtest_setup(item):
    for name, (what, present) in NEEDS.items():
        if item.get_closest_marker(name) and not present():
            _lacking(what)


@pytest.fixture(scope="session")
def samples():
    """Other people's fio and SMART output, which is not ours to ship."""
    folder = os.environ.get("DRIVELAB_SAMPLES")
    if not folder:
        pytest.skip("set DRIVELAB_SAMPLES to a folder of sample files")
    return Path(folder)
