"""Every refusal, on a real loop device whose bytes are then shown to be unchanged."""

import os
from pathlib import Path

import pytest

from drivelab.drives.device import guards
from drivelab.drives.device.guards import refuse_shared_disks
from drivelab.drives.linux.inventory import inspect_device
from drivelab.drives.linux.usage import disks_beneath
from drivelab.drives.settings import DriveSettings
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB
from loop_devices import (
    as_ordinary_user,
    assert_refused,
    checksum,
    device_drive,
    write,
    write_partition_table,
)

pytestmark = pytest.mark.root


def enter(context):
    with context:
        pass


STEPS = {
    "reset": lambda drive: drive.reset(),
    "erase": lambda drive: drive.erase(),
    "trim": lambda drive: drive.trim(0, MIB),
    "span": lambda drive: enter(drive.span(MIB)),
    "make_filesystem": lambda drive: drive.make_filesystem(discard=True, encrypted=False),
    "files": lambda drive: enter(drive.files(["ours"], MIB)),
    "delete": lambda drive: drive.delete(["ours"]),
}


def assert_every_step_refused(drive, device, reason):
    before = checksum(device)
    for step in STEPS.values():
        with pytest.raises(DrivelabError, match=reason):
            step(drive)
    assert checksum(device) == before


def mounted(loops):
    device = loops.new()
    run_tool("mkfs.ext4", device)
    (loops.mount(device) / "raw").mkdir()
    point = loops.folder / f"mounted-{device.name}"
    # Read-only, so that the kernel itself changes no byte.
    run_tool("mount", "-o", "remount,ro", point)
    return device, point


def test_missing_or_wrong_destroy(loops):
    device, other = loops.new(), loops.new()
    write(device, b"precious", MIB)
    assert_refused(device, "`destroy` is not set", device_drive(device, destroy=None))
    wrong = inspect_device(other).identity
    assert_refused(device, "its identity is not", device_drive(device, destroy=wrong))


def test_what_is_not_a_block_device(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"precious")
    assert_refused(file, "not a block device", device_drive(file, destroy="x"))
    with pytest.raises(DrivelabError, match="cannot be found"):
        device_drive(tmp_path / "mistyped", destroy="x").attach()
    assert list(tmp_path.iterdir()) == [file]


def test_mounted_even_behind_a_symlink(loops):
    device, point = mounted(loops)
    (link := loops.folder / "by-id").symlink_to(device)
    for path in (device, link):
        assert_refused(path, f"mounted at {point}")


def test_mounted_where_it_does_not_show(loops):
    device, point = mounted(loops)
    loops.callback(os.close, os.open(point, os.O_RDONLY))
    run_tool("umount", "--lazy", point)
    assert_refused(device, "something else holds it")


def test_partitions(loops):
    device, partition = loops.partitioned()
    assert_refused(partition, "is a partition of", device_drive(partition, destroy="x"))
    run_tool("mkfs.ext4", partition)
    assert_refused(device, "dos partition table")
    write(device, bytes(512))
    assert_refused(device, "it has partitions")
    loops.mount(partition, "-o", "ro")
    assert_refused(device, f"partition {partition.name} is mounted")


def test_partitions_read_from_noise_pass_only_while_they_hold_nothing(loops):
    device = loops.new(16 * MIB, "--partscan")
    run_tool("addpart", device, "1", "2048", "16384")
    assert_refused(device, "it has partitions")
    write(device, os.urandom(16 * MIB))
    drive = loops.attached_drive(device)
    assert drive.erase() == "discard"
    drive.check(MIB)
    run_tool("mkfs.ext4", f"{device}p1")
    write(device, os.urandom(512))
    assert_every_step_refused(drive, device, "it has partitions")
    drive.detach()
    assert_refused(device, "it has partitions")


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["mkfs.ext4", "-E", "nodiscard"], "ext4 filesystem"),
        (["mkfs.ext4", "-L", "drivelab"], "ext4 filesystem 'drivelab'"),
        (["mkfs.minix"], "minix"),
        (["mkswap"], "swap"),
        (["sfdisk", "--no-tell-kernel", "--label=gpt"], "gpt partition table"),
        (["sfdisk", "--no-tell-kernel", "--label=dos"], "dos partition table"),
    ],
)
def test_what_others_made_even_amid_our_noise(loops, command, reason, noisy):
    device = loops.new(8 * MIB)
    if noisy:
        write(device, os.urandom(8 * MIB))
    run_tool(*command, device, stdin=b",1M\n" * 4)
    assert_refused(device, f"{reason}.*drivelab release")


def test_loops_over_it_and_beside_it(loops):
    device = loops.new()
    above = loops.attach(device)
    assert_refused(device, "held by the loop device")
    assert_refused(above, "is a loop over")
    device = loops.new()
    loops.attach(loops.images[device])
    assert_refused(device, "also attached as")


@pytest.mark.parametrize("deleted", [False, True])
def test_a_file_attached_twice_under_two_names(loops, tmp_path, deleted):
    device = loops.new()
    os.link(loops.images[device], tmp_path / "alias")
    loops.attach(tmp_path / "alias")
    if deleted:
        (tmp_path / "alias").unlink()
    assert_refused(device, "also attached as")


def test_two_files_that_had_one_name_are_told_apart(loops):
    first = loops.new()
    image = loops.images[first]
    image.unlink()
    image.write_bytes(bytes(MIB))
    second = loops.attach(image)
    image.unlink()
    assert not disks_beneath(first.name) & disks_beneath(second.name)


def test_read_only(loops):
    assert_refused(loops.new(MIB, "--read-only"), "read-only")


def test_the_disk_that_holds_the_project(loops, monkeypatch):
    device, point = mounted(loops)
    with monkeypatch.context() as patch:
        patch.chdir(point)
        assert_refused(device, "holds the working directory")
    with monkeypatch.context() as patch:
        patch.setattr(guards, "__file__", str(point / "guards.py"))
        assert_refused(device, "holds drivelab itself")
    monkeypatch.chdir(loops.folder)
    Path("data").mkdir()
    Path("data/raw").symlink_to(point / "raw")
    assert_refused(device, "holds the measurements")


def test_missing_permission_is_said_up_front(loops):
    drive = device_drive(loops.new())
    with as_ordinary_user():
        assert "needs root" in drive.facts().cannot["filesystem"]
        with pytest.raises(DrivelabError, match=r"permission denied.*setfacl"):
            drive.check(MIB)


def test_a_live_run_is_not_taken_for_a_crash(loops):
    device = loops.new()
    first = loops.attached_drive(device)
    first.make_filesystem(discard=False, encrypted=False)
    assert_refused(device, "another drivelab")
    assert first.free_bytes() > 0


def test_nothing_is_written_before_attach(loops):
    device = loops.new()
    assert_every_step_refused(device_drive(device), device, "not attached")


def test_each_step_checks_again(loops):
    device = loops.new()
    drive = loops.attached_drive(device)
    write_partition_table(loops.images[device])
    assert_every_step_refused(drive, device, "dos partition table")
    run_tool("mkfs.ext4", device)
    loops.mount(device, "-o", "ro")
    assert_every_step_refused(drive, device, "is mounted at")


def test_a_symlink_that_moves_to_another_device(loops):
    device, other = loops.new(), loops.new()
    (link := loops.folder / "by-id").symlink_to(device)
    drive = loops.attached_drive(link)
    link.unlink()
    link.symlink_to(other)
    write(other, b"precious")
    assert_every_step_refused(drive, other, "its identity is not")


@pytest.mark.parametrize("name", ["thesis", "files/thesis", "lost+found/thesis"])
def test_other_files_on_our_filesystem(loops, name):
    device = loops.new()
    drive = loops.attached_drive(device)
    drive.make_filesystem(discard=True, encrypted=False)
    with drive.files(["ours"], MIB) as folder:
        write(folder / "ours", b"ours")
    write(folder.parent / name, b"precious")
    run_tool("sync", "--file-system", folder)
    assert_every_step_refused(drive, device, "did not write .*thesis")
    drive.detach()
    assert_refused(device, "did not write .*thesis")
    assert (loops.mount(device) / name).read_bytes() == b"precious"


def test_files_that_show_only_in_the_journal(loops):
    device = loops.new(128 * MIB)
    drive = loops.attached_drive(device)
    drive.make_filesystem(discard=False, encrypted=False)
    with drive.files([], 0) as folder:
        write(folder / "thesis", b"precious")
    # A copy taken now is what a power cut would leave.
    run_tool("cp", "--sparse=always", loops.images[device], loops.folder / "cut")
    (folder / "thesis").unlink()
    after_cut = loops.attach(loops.folder / "cut")
    with pytest.raises(DrivelabError, match="thesis"):
        loops.attached_drive(after_cut)
    assert (loops.mount(after_cut) / "files/thesis").read_bytes() == b"precious"


def test_entries_that_share_a_disk(loops):
    device, point = mounted(loops)
    (link := loops.folder / "by-id").symlink_to(device)
    (shortcut := loops.folder / "shortcut").symlink_to(point / "raw")
    first = DriveSettings(name="first", device=device)
    before = checksum(device)
    for other in (
        {"device": link},
        {"folder": shortcut},
        {"imported": point},
        {"folder": loops.folder, "encrypted_folder": point},
    ):
        with pytest.raises(DrivelabError, match=r"'first'.*'second'|'second'.*'first'"):
            refuse_shared_disks([DriveSettings(name="second", **other), first])
    for other in ({"device": loops.new()}, {"device": "/dev/absent"}, {"folder": loops.folder}):
        refuse_shared_disks([first, DriveSettings(name="second", **other)])
    refuse_shared_disks([DriveSettings(name=host, host=host, device=device) for host in "ab"])
    assert checksum(device) == before


def test_a_host_managed_zoned_drive(loops, monkeypatch):
    monkeypatch.setattr(guards, "attribute", lambda _, name: {"queue/zoned": "host-managed"}[name])
    assert_refused(loops.new(), "rejects random writes")
