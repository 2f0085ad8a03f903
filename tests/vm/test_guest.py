"""Runs the pytest files `guest/case_*.py` inside one virtual machine.

To add a case, add a test there; `guest/conftest.py` has the guest's disks as fixtures.
DRIVELAB_GUEST_CASES picks cases, as `pytest -k` does, and `-s` shows the guest's console.
"""

import os
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import drivelab
from vm.machine import KERNEL, UDISKS, run_in_guest

pytestmark = pytest.mark.slow

CASES = Path(__file__).parent / "guest"
# In a rare boot, QEMU's NVMe controller misses every request until the kernel resets it,
# a minute later. Such a guest is switched off, and another is started.
WATCH_NVME = """(
grep -m1 'nvme.*QID.*timeout' /dev/kmsg > /run/shared/stalled && echo o > /proc/sysrq-trigger
) &"""
MOST_BOOTS = 3


@pytest.mark.qemu
def test_cases_on_a_real_kernel(tmp_path):
    if not (KERNEL.exists() and UDISKS.exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs .ci/install-vm to have run")
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": Path(drivelab.__file__).parents[1],
        "TMPDIR": "/run/tmp",
        "DM_DISABLE_UDEV": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "DRIVELAB_GUEST": "1",
        "DRIVELAB_GUEST_UDISKS": UDISKS,
    }
    command = ["env", *(f"{key}={value}" for key, value in environment.items()), sys.executable]
    command += ["-m", "pytest", str(CASES), f"--confcutdir={CASES}", "-opython_files=case_*.py"]
    command += ["-oaddopts=", "-pno:cacheprovider", "--tb=short", "--color=no", "--durations=10"]
    command += ["--junitxml=/run/shared/cases.xml", "-k", os.getenv("DRIVELAB_GUEST_CASES", "")]
    for boot in range(MOST_BOOTS):
        (folder := tmp_path / f"boot-{boot}").mkdir()
        print(run_in_guest(f"{WATCH_NVME}\ncd /run/tmp && {shlex.join(command)}", folder))
        if not (stall := (folder / "shared/stalled").read_text()):
            break
    assert not stall
    counts = ElementTree.parse(folder / "shared/cases.xml").find("testsuite").attrib
    assert int(counts["tests"]) > 0
    assert (counts["failures"], counts["errors"], counts["skipped"]) == ("0", "0", "0")
