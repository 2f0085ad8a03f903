"""`drivelab speed` and the pipeline on FAT and exFAT over USB, judged by the kernel's counters."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

import drivelab
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB
from rig import study_of
from vm.machine import KERNEL, run_in_guest

pytestmark = [pytest.mark.qemu, pytest.mark.slow]
SIZE = 128 * MIB
DRIVES = [{"name": name, "folder": f"/run/{name}"} for name in ("vfat", "exfat")]
EXPERIMENTS = [{"sustained": {"size": SIZE, "time": "10min", "rests": []}}]
RUN = ["run", "--until", "measure", "--config", "scale=smoke"]
RUN += [f"drives={json.dumps(DRIVES)}", f"experiments={json.dumps(EXPERIMENTS)}"]
STEPS = {
    "speed": ["speed", "/run/vfat"],
    # The word that lets a device be erased is no agreement to this.
    "run": [*RUN, "confirm=smoke"],
    "agreed": [*RUN, "confirm=expendable:vfat"],
    "again": RUN,
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    if not KERNEL.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs .ci/install-vm to have run")
    folder = tmp_path_factory.mktemp("sticks")
    sticks = {name: folder / f"{name}.img" for name in ("vfat", "exfat")}
    for name, path in sticks.items():
        with path.open("xb") as image:
            image.truncate(5 * SIZE)
        run_tool(f"mkfs.{name}", path)
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": Path(drivelab.__file__).parents[1],
        "HOME": "/run/tmp",
        "TMPDIR": "/run/tmp",
        "DRIVELAB_LOCK": "/run/lock/machine",
        "DRIVELAB_GUEST": "1",
    }
    command = ["env", *(f"{key}={value}" for key, value in environment.items()), sys.executable]
    command += [str(Path(__file__).parent / "guest/measure_sticks.py"), json.dumps(STEPS)]
    print(run_in_guest(shlex.join(command), folder, timeout_s=1500, sticks=sticks))
    for path in sticks.values():
        path.unlink()
    return folder / "shared"


@pytest.fixture
def outcomes(shared):
    return json.loads((shared / "outcomes").read_text())


@pytest.mark.parametrize(
    ("step", "remedy"),
    [("speed", "--files-are-expendable"), ("run", "--config confirm=smoke,expendable:vfat")],
)
def test_nothing_is_written_beside_files_until_the_user_agrees(outcomes, step, remedy):
    outcome = outcomes[step]
    assert outcome["status"] == 1, outcome["said"]
    # Listing a folder may update its time of access, in one sector.
    assert max(outcome["vfat"], outcome["exfat"]) <= 512
    assert "LOST.DIR/photo" in outcome["said"]
    assert remedy in outcome["said"]


def test_one_agreement_is_enough_and_a_finished_run_needs_none(outcomes):
    assert outcomes["agreed"]["status"] == 0, outcomes["agreed"]["said"]
    assert "vfat: CAN DESTROY FILES" in outcomes["agreed"]["said"]
    assert "exfat: destroys nothing" in outcomes["agreed"]["said"]
    assert (outcomes["again"]["status"], outcomes["again"]["vfat"]) == (0, 0)


@pytest.mark.parametrize("filesystem", ["vfat", "exfat"])
def test_the_test_file_is_written_once(outcomes, filesystem):
    written_bytes = sum(outcomes[step][filesystem] for step in STEPS if step != "speed")
    assert SIZE <= written_bytes < 1.1 * SIZE


def test_a_file_that_grows_is_not_said_to_have_had_a_queue(shared, tmp_path):
    study = study_of(
        tmp_path, stored=str(shared / "raw"), scale="smoke", drives=DRIVES, experiments=EXPERIMENTS
    )
    flagged = ["depth-not-reached" in each.flags() for each in study.results("sustained")]
    assert flagged == [True, True]
