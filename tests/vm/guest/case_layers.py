"""Device-mapper, RAID and swap, which the machine that runs the tests may lack."""

import os
from pathlib import Path

import pytest

from drivelab.drives.device import encryption
from drivelab.drives.device.guards import refuse_shared_disks
from drivelab.drives.device.release import survey
from drivelab.drives.device.signatures import find_signatures
from drivelab.drives.linux.inventory import partitions
from drivelab.drives.settings import DriveSettings
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB, TB
from loop_devices import assert_refused, atari_noise, crash, device_drive, kernel_count, read, write

SECRET = b"in plain sight. " * (MIB // 16)
LVM = "--config=activation{udev_sync=0 udev_rules=0} backup{backup=0 archive=0}"


def assert_refused_even_for_release(device, reason):
    assert_refused(device, reason)
    with pytest.raises(DrivelabError, match=reason):
        survey(device)


def mapped(loops, name, table):
    run_tool("dmsetup", "create", name, "--table", table)
    loops.callback(run_tool, "dmsetup", "remove", name)
    return Path("/dev/mapper", name)


def test_lvm_is_refused_active_or_not(loops):
    device = loops.new()
    run_tool("vgcreate", LVM, "family", device)
    run_tool("lvcreate", LVM, "--size=4m", "--zero=n", "--name=photos", "family")
    assert_refused_even_for_release(device, r"held by LVM \(family-photos\)")
    paths = {"disk": device, "volume": Path("/dev/mapper/family-photos")}
    with pytest.raises(DrivelabError, match="same disk"):
        refuse_shared_disks([DriveSettings(name=name, device=paths[name]) for name in paths])
    run_tool("vgchange", LVM, "--activate=n", "family")
    assert_refused(device, "LVM2_member")


def test_dm_crypt_is_refused_open_or_not(loops):
    device = loops.new(4 * MIB)
    cheap = ("--type=luks1", "--pbkdf-force-iterations=1000")
    run_tool("cryptsetup", "luksFormat", "-q", "--key-file=-", *cheap, device, stdin=b"key")
    run_tool("cryptsetup", "open", "--key-file=-", device, "vault", stdin=b"key")
    assert_refused_even_for_release(device, r"held by dm-crypt \(vault\)")
    run_tool("cryptsetup", "close", "vault")
    assert_refused(device, "crypto_LUKS")


def test_raid_is_refused_running_or_not(loops):
    device = loops.new(4 * MIB)
    mirror = ("--run", "--level=1", "--raid-devices=2", "--metadata=1.0")
    run_tool("mdadm", "--create", "/dev/md0", *mirror, device, "missing")
    run_tool("mdadm", "--readonly", "/dev/md0")
    assert_refused_even_for_release(device, "held by RAID")
    run_tool("mdadm", "--stop", "/dev/md0")
    assert_refused(device, "linux_raid_member")


def test_swap_is_refused(loops):
    device = loops.new(4 * MIB)
    run_tool("mkswap", device)
    run_tool("swapon", device)
    loops.callback(run_tool, "swapoff", device)
    assert_refused_even_for_release(device, "in use as swap")


def test_luks_hides_data_passes_discards_and_leaves_nothing(loops, nvme, monkeypatch):
    calls = []

    def recording(*command, stdin=None):
        calls.append((command, stdin))
        return run_tool(*command, stdin=stdin)

    monkeypatch.setattr(encryption, "run_tool", recording)
    drive = loops.attached_drive(nvme, erase="discard")
    assert drive.facts().encryption == "LUKS"
    drive.erase()
    drive.make_filesystem(discard=True, encrypted=True)
    with drive.files(["secret"], len(SECRET)) as folder:
        write(folder / "secret", SECRET)
        assert read(folder / "secret") == SECRET
    surface = read(nvme)
    assert SECRET[:64] not in surface
    assert len(surface) - surface.count(0) > len(SECRET)

    discarded_bytes = kernel_count(nvme)[1]
    drive.delete(["secret"])
    assert kernel_count(nvme)[1] - discarded_bytes >= len(SECRET)

    drive.detach()
    assert "drivelab" not in run_tool("dmsetup", "ls")
    assert not list(Path("/run").glob("drivelab-*"))
    assert find_signatures(nvme) == []
    key = calls[0][1]
    assert len(key) == 64
    assert key not in surface
    assert key.hex() not in repr([command for command, _ in calls])


def test_a_crashed_luks_volume_is_cleared_but_not_over_other_files(loops):
    device = loops.new()
    drive = loops.attached_drive(device)
    drive.make_filesystem(discard=False, encrypted=True)
    with drive.files([], 0) as folder:
        write(folder / "thesis", b"mine")
    crash(drive)
    with pytest.raises(DrivelabError, match="thesis"):
        device_drive(device).attach()
    (folder / "thesis").unlink()
    loops.attached_drive(device)
    assert "drivelab" not in run_tool("dmsetup", "ls")


def test_noise_that_the_kernel_takes_for_partitions_is_accepted(loops):
    device = loops.new(2 * TB, "--partscan")
    write(device, atari_noise())
    run_tool("blockdev", "--rereadpt", device)
    assert partitions(device.name)
    device_drive(device).check(MIB)


def test_a_drive_that_gives_errors_is_explained(loops):
    device = mapped(loops, "broken", "0 8192 error")
    with pytest.raises(DrivelabError, match=r"Input/output error.*cable"):
        device_drive(device).check(MIB)


def test_a_dm_cache_volume_has_its_members_counted(loops):
    metadata, fast, slow = loops.new(4 * MIB), loops.new(8 * MIB), loops.new(32 * MIB)
    table = f"0 65536 cache {metadata} {fast} {slow} 256 1 writeback smq 0"
    drive = loops.attached_drive(mapped(loops, "hybrid", table))
    assert drive.facts().tiering == "dm-cache"
    before, counted = drive.sample(), [kernel_count(member)[0] for member in (fast, slow)]
    with drive.span(MIB) as path:
        for _ in range(8):
            write(path, os.urandom(MIB))
    # Suspended, the cache moves nothing between the two readings.
    run_tool("dmsetup", "suspend", "hybrid")
    after = drive.sample()
    expected = [kernel_count(member)[0] for member in (fast, slow)]
    run_tool("dmsetup", "resume", "hybrid")
    assert [after["fast_written_bytes"], after["slow_written_bytes"]] == expected
    assert after["written_bytes"] - before["written_bytes"] == 8 * MIB
    assert expected[0] > counted[0]
    assert sum(expected) - sum(counted) >= 8 * MIB
