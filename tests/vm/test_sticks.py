"""The capacity test on FAT and exFAT, over USB, in a virtual machine.

DRIVELAB_LARGE_STICK=1 adds a FAT stick too large for one file, which takes minutes.
"""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from drivelab.system.tools import run_tool
from drivelab.values.units import GIB, MIB
from fake_stick import served
from vm.machine import KERNEL, run_in_guest

pytestmark = [pytest.mark.qemu, pytest.mark.fuse, pytest.mark.slow]
REAL = 24 * MIB
STICKS = {
    "drop": ("fake", {"size": 512 * MIB, "real": REAL}),
    "wrap": ("fake", {"size": 512 * MIB, "real": REAL, "kind": "wrap"}),
    "cache": ("fake", {"size": 512 * MIB, "real": REAL, "kind": "wrap", "cache": 8 * MIB}),
    "flip": ("faulty", {"size": 40 * MIB, "flips": [20 * MIB + 9, 30 * MIB + 77]}),
    "honest": ("genuine", {"size": 40 * MIB}),
}
MAKE = {"vfat": ["mkfs.vfat", "-F32"], "exfat": ["mkfs.exfat"]}


def verdicts(folder, sticks):
    if not KERNEL.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs .ci/install-vm to have run")
    for serial, file in sticks.items():
        run_tool(*MAKE[serial.partition("-")[0]], file)
    program = Path(__file__).parent / "guest/try_sticks.py"
    environment = "TMPDIR=/run/tmp DRIVELAB_LOCK=/run/lock/machine DRIVELAB_GUEST=1"
    environment += f" PYTHONPATH={os.environ.get('PYTHONPATH', '')}"
    script = f"{environment} {sys.executable} {program} {' '.join(sticks)}"
    print(run_in_guest(script, folder, timeout_s=1500, sticks=sticks))
    return {serial: json.loads((folder / "shared" / serial).read_text()) for serial in sticks}


def test_each_kind_of_stick_on_fat_and_exfat(tmp_path):
    with ExitStack() as servers:
        sticks = {
            f"{filesystem}-{kind}": servers.enter_context(
                served(tmp_path / f"{filesystem}-{kind}", uncached=True, **behaviour)
            )
            for filesystem in MAKE
            for kind, (_, behaviour) in STICKS.items()
        }
        found = verdicts(tmp_path, sticks)
    print(*found.items(), sep="\n")
    for serial, verdict in found.items():
        answer = STICKS[serial.partition("-")[2]][0]
        assert (verdict["answer"], verdict["left"]) == (answer, []), serial
        if answer == "fake":
            assert verdict["stopped_early"], serial
            assert verdict["real_bytes"] == pytest.approx(REAL, rel=0.1), serial
        else:
            assert verdict["damaged_bytes"] == (2 * 512 if answer == "faulty" else 0), serial


@pytest.mark.skipif(not os.environ.get("DRIVELAB_LARGE_STICK"), reason="it writes 4.5 GiB")
def test_a_fat_stick_larger_than_its_largest_file(tmp_path):
    with (tmp_path / "large").open("wb") as image:
        image.truncate(9 * GIB // 2)
    verdict = verdicts(tmp_path, {"vfat-large": tmp_path / "large"})["vfat-large"]
    (tmp_path / "large").unlink()
    print(verdict)
    assert (verdict["answer"], verdict["left"]) == ("genuine", [])
    assert verdict["good_bytes"] > 4.4 * GIB
