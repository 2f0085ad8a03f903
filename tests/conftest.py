"""Markers for tests that need something of the machine. In CI, lacking it is a failure."""

import ctypes.util
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _root():
    return sys.platform == "linux" and os.geteuid() == 0 and Path("/dev/loop-control").exists()


NEEDS = {
    "root": ("root on Linux, with loop devices", _root),
    "fuse": (
        "root on Linux, with /dev/fuse and libfuse 3",
        lambda: _root() and Path("/dev/fuse").exists() and ctypes.util.find_library("fuse3"),
    ),
    "qemu": (
        "root and QEMU (see .ci/run)",
        lambda: _root() and shutil.which("qemu-system-x86_64"),
    ),
    "browser": ("Chromium on the PATH", lambda: shutil.which("chromium")),
    "poppler": ("pdftotext on the PATH", lambda: shutil.which("pdftotext")),
}


def pytest_configure(config):
    for name, (what, _) in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: needs {what}")


def pytest_runtest_setup(item):
    for name, (what, present) in NEEDS.items():
        if item.get_closest_marker(name) and not present():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def samples():
    """Other people's fio and SMART output, which is not ours to ship."""
    folder = os.environ.get("DRIVELAB_SAMPLES")
    if not folder:
        pytest.skip("set DRIVELAB_SAMPLES to a folder of sample files")
    return Path(folder)
