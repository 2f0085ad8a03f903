"""`drivelab drives` and `drivelab release`."""

import io
import json
import os
import signal
import sys

import pytest

from drivelab.commands.main import main
from drivelab.drives.device.release import release, survey
from drivelab.drives.linux.inventory import inspect_device, list_devices, partitions
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB
from loop_devices import as_ordinary_user, checksum, device_drive, write
from project import RECEIPT, Project, wait_for

pytestmark = pytest.mark.root


@pytest.fixture
def type_in(monkeypatch):
    return lambda text: monkeypatch.setattr(sys, "stdin", io.StringIO(text))


def used(loops):
    device, partition = loops.partitioned()
    run_tool("mkfs.ext4", "-L", "holiday photos", partition)
    return device, partition


def test_drives_says_what_is_in_use_and_why(loops, capsys, monkeypatch):
    blank, (old, _), (mounted, partition), tested = (
        loops.new(),
        used(loops),
        used(loops),
        loops.new(),
    )
    loops.mount(partition)
    loops.attached_drive(tested)
    # Opening other tests' devices would delay their release.
    ours = [device for device in list_devices() if device.path in loops.images]
    monkeypatch.setattr("drivelab.drives.linux.inventory.list_devices", lambda: ours)

    def listed():
        assert main(["drives", "--json"]) == 0
        disks = {disk["device"]: disk for disk in json.loads(capsys.readouterr().out)}
        return [disks[str(device)] for device in (blank, old, mounted, tested)]

    disks = listed()
    assert [disk["in_use"] for disk in disks] == [False, True, True, True]
    assert disks[0]["identity"] == inspect_device(blank).identity
    assert "dos partition table" in disks[1]["reasons"][0]
    assert "is mounted at" in disks[2]["reasons"][0]
    with as_ordinary_user():
        unprivileged = listed()
    assert [disk["identity"] for disk in unprivileged] == [disk["identity"] for disk in disks]
    assert unprivileged[0]["unread"] == "Permission denied"
    assert [disk["in_use"] for disk in unprivileged[1:3]] == [True, True]
    assert main(["drives"]) == 0
    assert capsys.readouterr().out.count("IN USE") == 3


@pytest.fixture
def state(capsys, monkeypatch):
    """What `drivelab drives` says of one device."""

    def of(device):
        monkeypatch.setattr(
            "drivelab.drives.linux.inventory.list_devices", lambda: [inspect_device(device)]
        )
        capsys.readouterr()
        assert main(["drives"]) == 0
        return capsys.readouterr().out.splitlines()[1].split(maxsplit=1)[1]

    return of


@pytest.mark.parametrize(
    ("size", "offset"), [(16 * MIB, 0), (15 * MIB, MIB), (512, 4096)], ids=["all", "end", "start"]
)
def test_data_without_a_signature_is_not_free_until_released(
    loops, capsys, state, type_in, size, offset
):
    device = loops.new()
    write(device, os.urandom(size), offset)
    before = checksum(device)
    assert state(device).startswith("IN USE: it holds data of an unknown kind")
    type_in("\n")
    assert main(["release", str(device)]) == 1
    assert "such as an encrypted volume" in capsys.readouterr().out
    assert checksum(device) == before
    type_in(inspect_device(device).identity + "\n")
    assert main(["release", str(device)]) == 0
    assert state(device) == "free"


def test_erased_flash_that_reads_as_ones_is_free(loops, state):
    device = loops.new(MIB)
    write(device, b"\xff" * MIB)
    assert state(device) == "free"


@pytest.mark.slow
def test_a_run_starts_only_on_a_blank_drive_but_resumes_over_its_own_data(
    loops, tmp_path, state, type_in
):
    device = loops.new()
    write(device, os.urandom(16 * MIB))
    before, identity = checksum(device), inspect_device(device).identity
    project = Project(
        tmp_path,
        drives=[{"name": "this-disk", "device": str(device), "destroy": identity}],
        experiments=[{"patterns": {"rounds": 3, "span": "2MiB", "write_limit": "2MiB"}}],
    )
    confirmed = (RECEIPT, "--config", "confirm=smoke")
    assert f"drivelab release {device}" in project.run(*confirmed, status=1)
    assert checksum(device) == before
    type_in(identity + "\n")
    assert main(["release", str(device)]) == 0

    pipeline = project.start(*confirmed)
    wait_for(project.manifests)
    os.killpg(pipeline.pid, signal.SIGKILL)
    pipeline.communicate()
    wait_for(lambda: not project.running_fio() and "testing" not in state(device))
    # As fio or our own LUKS volume leaves it, wherever the kill came.
    write(device, os.urandom(16 * MIB))
    project.run(RECEIPT)
    assert state(device) == "free"


def test_release_clears_a_drive_once_its_identity_is_typed(loops, capsys, type_in):
    device, _ = used(loops)
    before = checksum(device)
    for wrong in ("", "yes\n", f"{device}\n"):
        type_in(wrong)
        assert main(["release", str(device)]) == 1
        assert "8 MiB: ext4 filesystem 'holiday photos'" in capsys.readouterr().out
    assert checksum(device) == before
    type_in(inspect_device(device).identity + "\n")
    assert main(["release", str(device)]) == 0
    assert partitions(device.name) == []
    device_drive(device).check(1)


def test_release_clears_both_copies_of_a_gpt(loops):
    device = loops.new()
    run_tool("sfdisk", "--no-tell-kernel", "--label=gpt", device, stdin=b",4M\n")
    found, contents = survey(device)
    assert "a partition of 4 MiB: contents not recognised" in contents
    release(found, contents)
    assert run_tool("wipefs", device) == ""


def test_release_applies_the_other_guards_before_and_after_asking(loops, capsys, type_in):
    device, partition = used(loops)
    found, contents = survey(device)
    run_tool("e2label", partition, "something else")
    with pytest.raises(DrivelabError, match="have changed"):
        release(found, contents)
    loops.mount(partition, "-o", "ro")
    before = checksum(device)
    with pytest.raises(DrivelabError, match="is mounted"):
        release(found, contents)
    type_in(found.identity + "\n")
    assert main(["release", str(device)]) == 1
    assert "is mounted" in capsys.readouterr().err
    assert checksum(device) == before
