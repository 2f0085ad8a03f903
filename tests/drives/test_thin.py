"""Virtual disks that could fill their hosts."""

import shutil
from types import SimpleNamespace

import pytest

from drivelab.drives.base import Facts
from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.folder.layers import thin_disk
from drivelab.drives.linux import mount_table
from drivelab.measure.agenda import Agenda
from drivelab.plans.cost import growth_bytes, safe_plan, space_bytes
from drivelab.plans.plan import Target
from drivelab.settings.model import Settings, default_experiments
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import GB, GIB, MIB, TB
from drives.folder_rigs import FakeSysfs, folder_drive, mounted, volume
from loop_devices import device_drive


def thin_facts(kind="folder", **changes):
    known = {"kind": kind, "basis": "measured", "identity": "x", "capacity_bytes": TB}
    return Facts(**known | {"safe_bytes": 8 * GIB} | changes)


def planned(experiment, scale, facts, **overrides):
    request = Settings(scale=scale).request(experiment, overrides)
    return safe_plan(request.experiment, request.parameters, Target(facts), overrides)


@pytest.mark.parametrize("kind", ["folder", "device"])
@pytest.mark.parametrize("scale", ["quick", "thorough", "review"])
def test_every_scale_keeps_within_what_is_safe(kind, scale):
    facts = thin_facts(kind)
    for name in [*default_experiments(), "pts", "load", "working-set", "apps"]:
        plan = planned(name, scale, facts)
        assert 0 < growth_bytes(plan, Target(facts)) <= 8 * GIB, name
        if plan != planned(name, scale, thin_facts(kind, safe_bytes=None)):
            assert scale != "quick", name
            assert plan.scaled_down, name
            assert "could fill its host" in plan.departures[0]


@pytest.mark.parametrize("kind", ["folder", "device"])
def test_only_the_users_own_size_goes_beyond(kind):
    def taken(**overrides):
        return space_bytes(
            planned("sustained", "thorough", thin_facts(kind), **overrides).conditions
        )

    assert taken(size="200GB") == pytest.approx(200 * GB, rel=0.001)
    assert taken(time="1h") <= 8 * GIB


def test_a_small_test_of_the_users_does_not_allow_filling_the_rest():
    plan = planned("encryption", "review", thin_facts("device"), span="1GiB")
    assert 0 < space_bytes(plan.conditions) <= 8 * GIB


def test_an_earlier_plan_without_results_is_made_safe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = read_settings([], {"scale": "thorough", "experiments": ["sustained"]})

    def task(safe_bytes):
        monkeypatch.setattr(FolderDrive, "facts", lambda _: thin_facts(safe_bytes=safe_bytes))
        return Agenda(settings, settings.drives[0]).tasks[0]

    earlier = task(None)
    earlier.attempt.store_plan(earlier.stored)
    assert space_bytes(earlier.conditions) > 400 * GB
    now = task(8 * GIB)
    assert space_bytes(now.conditions) <= 8 * GIB
    now.attempt.store_plan(now.stored)
    assert not task(7 * GIB).is_new


@pytest.mark.parametrize(
    ("name", "files", "is_thin"),
    [
        ("sdx", {"device/vendor": "Msft", "device/model": "Virtual Disk"}, True),
        ("sdx", {"device/model": "VBOX HARDDISK"}, True),
        ("vdx", {}, True),
        ("dm-3", {"dm/uuid": "LVM-abc-tpool"}, True),
        ("nvme9n1", {"device/model": "Amazon Elastic Block Store"}, False),
        ("sdx", {"device/model": "Samsung SSD 870"}, False),
    ],
)
def test_which_disks_may_be_thin(tmp_path, name, files, is_thin):
    sysfs = FakeSysfs(tmp_path)
    volume_above = sysfs.add("dm-9", [sysfs.add(name, files=files)], {"dm/uuid": "LVM-a"})
    assert bool(thin_disk([volume_above])) == is_thin


def test_wsl_is_bounded_by_the_free_space_of_windows(tmp_path, monkeypatch):
    line = r"90 29 0:52 / /windir/c rw,noatime - 9p C:\134 rw,aname=drvfs;path=C:\;uid=1000"
    monkeypatch.setattr(mount_table, "mounts", lambda: mount_table.parse_mountinfo(line))
    usage = {"/windir/c": SimpleNamespace(total=500 * GB, free=9 * GB)}
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage[str(folder)])
    disk = FakeSysfs(tmp_path).add("sdx", files={"device/model": "Virtual Disk"})
    assert thin_disk([disk]).safe_bytes() == 2 * GB


@pytest.mark.root
def test_a_sparse_image_larger_than_its_host(tmp_path, loops):
    host = loops.enter_context(volume(tmp_path / "host"))
    assert folder_drive(host).facts().safe_bytes is None
    with (host / "image").open("wb") as image:
        image.truncate(GIB)
    run_tool("mkfs.ext4", "-q", "-O", "^has_journal", host / "image")
    with mounted(tmp_path / "guest", "-o", "loop", host / "image") as guest:
        drive = folder_drive(guest)
        assert 10 * MIB < drive.facts().safe_bytes < 32 * MIB
        device = mount_table.mount_of(guest).source
        assert 10 * MIB < device_drive(device).facts().safe_bytes < 32 * MIB
        drive.check(10 * MIB)
        with pytest.raises(DrivelabError, match="whose host has only"):
            drive.check(100 * MIB)
