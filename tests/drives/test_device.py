"""An accepted device is really written, and the kernel's counters agree."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from drivelab.drives.device import erase
from drivelab.drives.device.signatures import find_signatures, is_blank
from drivelab.drives.linux.inventory import inspect_device
from drivelab.drives.linux.usage import uses
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.flags import Flag
from drivelab.values.units import MIB, TB
from loop_devices import as_ordinary_user, crash, device_drive, kernel_count, read, write

pytestmark = pytest.mark.root
DATA = b"in plain sight. " * (MIB // 16)


def fio_write(path, size_bytes):
    options = ("--rw=write", "--bs=131072", "--direct=1", "--refill_buffers", "--thread")
    target = (f"--filename={path}", f"--size={size_bytes}", "--allow_file_create=0")
    run_tool("fio", "--name=fill", *options, *target)


def with_a_file(loops, device, *, discard=True, encrypted=False):
    drive = loops.attached_drive(device)
    drive.make_filesystem(discard=discard, encrypted=encrypted)
    with drive.files(["ours"], len(DATA)) as folder:
        write(folder / "ours", DATA)
    return drive, folder


def test_facts(loops):
    device = loops.new(32 * MIB, "--sector-size=4096")
    facts = device_drive(device, destroy=None).facts()
    assert (facts.capacity_bytes, facts.block_bytes) == (32 * MIB, 4096)
    assert (facts.supports_trim, facts.cannot, facts.flags) == (True, {}, [Flag.VIRTUAL_DISK])
    with pytest.raises(DrivelabError, match="holds 32 MiB"):
        device_drive(device).check(33 * MIB)


def test_identity_is_the_same_for_everybody_and_never_passes_on(loops):
    device = loops.new()
    first = inspect_device(device).identity
    with as_ordinary_user():
        assert inspect_device(device).identity == first
    image = loops.images[device]
    run_tool("losetup", "--detach", device)
    image.unlink()
    image.write_bytes(bytes(16 * MIB))
    assert inspect_device(loops.attach(image)).identity != first


def test_a_limited_span_leaves_the_rest_untouched(loops):
    device = loops.new()
    write(device, DATA * 16)
    drive = loops.attached_drive(device)
    written_bytes, sample = kernel_count(device)[0], drive.sample()
    with drive.span(12 * MIB) as path:
        fio_write(path, 12 * MIB)
        with pytest.raises(OSError, match="busy"):
            os.open(device, os.O_RDONLY | os.O_EXCL)
    assert kernel_count(device)[0] - written_bytes == 12 * MIB
    assert drive.sample()["written_bytes"] - sample["written_bytes"] == 12 * MIB
    assert DATA[:64] not in read(device, 0, 12 * MIB)
    assert read(device, 12 * MIB) == DATA * 4
    drive.check(MIB)


def test_the_borrowers_errors_are_not_blamed_on_the_drive(loops):
    drive = loops.attached_drive(loops.new())
    with pytest.raises(FileNotFoundError), drive.span(MIB):
        (loops.folder / "absent").read_text()
    drive.reset()


def test_trim_and_erase(loops):
    device = loops.new(4 * MIB)
    write(device, DATA * 4)
    drive = loops.attached_drive(device)
    discarded_bytes = kernel_count(device)[1]
    for offset_bytes, length_bytes in ((-MIB, MIB), (0, 5 * MIB), (1, MIB), (MIB, -MIB)):
        with pytest.raises(DrivelabError, match="Cannot TRIM"):
            drive.trim(offset_bytes, length_bytes)
    drive.trim(MIB, 2 * MIB)
    assert read(device) == DATA + bytes(2 * MIB) + DATA
    assert kernel_count(device)[1] - discarded_bytes == 2 * MIB
    assert drive.erase() == "discard"
    assert read(device) == bytes(4 * MIB)
    assert kernel_count(device)[1] - discarded_bytes == 6 * MIB


def test_a_drive_without_trim(loops):
    # ramfs cannot punch holes.
    image = loops.mount(Path("none"), "-t", "ramfs") / "image"
    image.write_bytes(DATA)
    drive = loops.attached_drive(device := loops.attach(image))
    assert drive.facts().cannot == dict.fromkeys(("erase", "trim", "switch-discard"), erase.NO_TRIM)
    assert drive.erase() == "none"
    assert read(device) == DATA


def test_a_user_who_may_write_needs_no_root(loops):
    device = loops.new()
    drive = device_drive(device)
    status = device.stat()
    loops.callback(device.chmod, stat.S_IMODE(status.st_mode))
    loops.callback(os.chown, device, status.st_uid, -1)
    os.chown(device, 65534, -1)
    device.chmod(0o600)
    before = kernel_count(device)
    with as_ordinary_user():
        drive.check(MIB)
        drive.attach()
        assert drive.erase() == "discard"
        with drive.span(MIB) as path:
            write(path, DATA)
        with pytest.raises(DrivelabError, match="needs root"):
            drive.make_filesystem(discard=True, encrypted=False)
        assert read(device, 0, MIB) == DATA
        assert kernel_count(device) == (before[0] + MIB, before[1] + 16 * MIB)
        drive.detach()
    assert is_blank(device)


@pytest.mark.parametrize("size_bytes", [32 * MIB, 256 * MIB])
@pytest.mark.parametrize("discard", [True, False])
def test_only_deleting_on_a_discard_mount_trims(loops, size_bytes, discard):
    device = loops.new(size_bytes, "--sector-size=4096")
    write(device, DATA * 32)
    discarded_bytes = kernel_count(device)[1]
    drive, folder = with_a_file(loops, device, discard=discard)
    assert kernel_count(device)[1] == discarded_bytes
    assert drive.free_bytes() > 0.88 * size_bytes
    allocated_bytes = loops.images[device].stat().st_blocks * 512
    assert allocated_bytes >= 32 * MIB
    drive.delete(["ours"])
    assert not (folder / "ours").exists()
    trimmed_bytes = kernel_count(device)[1] - discarded_bytes
    assert trimmed_bytes >= MIB if discard else trimmed_bytes == 0


def test_all_that_is_free_can_be_filled_and_no_more(loops):
    drive, _ = with_a_file(loops, loops.new())
    free_bytes = drive.free_bytes()
    with pytest.raises(DrivelabError, match="has room for"), drive.files(["big"], free_bytes + 1):
        pass
    with drive.files(["big"], free_bytes) as folder:
        write(folder / "big", bytes(free_bytes))
    assert (folder / "big").stat().st_size == free_bytes
    with pytest.raises(DrivelabError, match="not a file of drivelab's"):
        drive.delete(["../drivelab.jsonl"])


def test_four_terabytes_cost_little_to_format(loops):
    device = loops.new(4 * TB)
    written_bytes = kernel_count(device)[0]
    drive, _ = with_a_file(loops, device)
    assert kernel_count(device)[0] - written_bytes < 512 * MIB
    assert drive.free_bytes() > 0.99 * 4 * TB


def test_encrypted_files_reach_the_device_as_noise(loops):
    device = loops.new()
    drive, folder = with_a_file(loops, device, encrypted=True)
    assert read(folder / "ours") == DATA
    assert DATA[:64] not in read(loops.images[device])
    drive.detach(keep_files=True)
    loops.attached_drive(device)
    assert find_signatures(device) == []


def test_reset_and_span_leave_no_signature(loops):
    device = loops.new()
    drive, _ = with_a_file(loops, device)
    drive.reset()
    assert (find_signatures(device), uses(device.name)) == ([], [])
    drive.make_filesystem(discard=False, encrypted=False)
    with drive.span(MIB):
        assert (find_signatures(device), uses(device.name)) == ([], [])


@pytest.mark.parametrize("discard", [True, False])
def test_kept_files_survive_a_restart(loops, discard):
    device = loops.new()
    drive, _ = with_a_file(loops, device, discard=discard)
    drive.detach(keep_files=True)
    assert uses(device.name) == []
    run_tool("losetup", "--detach", device)
    run_tool("cp", loops.images[device], loops.folder / "restarted")
    drive = device_drive(loops.attach(loops.folder / "restarted"))
    loops.callback(drive.detach)
    drive.attach(keep_files=True)
    with drive.files(["ours"], len(DATA)) as folder:
        assert read(folder / "ours") == DATA
    assert (",discard" in run_tool("findmnt", "-no", "OPTIONS", folder.parent)) == discard


def test_a_killed_runs_mount_is_cleared_next_time(loops):
    device = loops.new()
    script = f"""
import os
from drivelab.drives.device.drive import DeviceDrive, DriveSettings
identity = {inspect_device(device).identity!r}
drive = DeviceDrive(DriveSettings(name="x", device="{device}", destroy=identity))
drive.attach()
drive.make_filesystem(discard=True, encrypted=False)
with drive.files(["ours"], 1) as folder:
    (folder / "ours").write_text("1")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert "mounted" in uses(device.name)[0].what
    loops.attached_drive(device)
    assert (find_signatures(device), uses(device.name)) == ([], [])


def test_a_half_overwritten_filesystem_of_ours_is_accepted(loops):
    device = loops.new()
    drive, folder = with_a_file(loops, device)
    crash(drive)
    run_tool("umount", folder.parent)
    write(device, os.urandom(8 * MIB), 4096)
    assert find_signatures(device) != []
    loops.attached_drive(device)
    assert find_signatures(device) == []


def test_a_device_that_vanishes(loops):
    device = loops.new()
    drive = loops.attached_drive(device)
    os.truncate(loops.images[device], 0)
    run_tool("losetup", "--set-capacity", device)
    with pytest.raises(DrivelabError, match="vanished"):
        drive.erase()
    drive.detach()
