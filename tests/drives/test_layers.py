import os
from pathlib import Path

import pytest

from drivelab.drives.folder import layers
from drivelab.drives.folder.layers import inspect_folder, stack_encryption, stack_layers
from drivelab.drives.linux import blocktree, mount_table
from drivelab.drives.linux.mount_table import parse_mountinfo
from drivelab.system.tools import run_tool
from drivelab.values.flags import Flag
from drives.folder_rigs import FakeSysfs, leave_the_machines_disk_alone, make_image, mounted, volume

NOBODY = 65534


@pytest.fixture(autouse=True)
def _no_smartctl(monkeypatch):
    leave_the_machines_disk_alone(monkeypatch)


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setattr(blocktree, "SYSFS", tmp_path)
    monkeypatch.setattr(blocktree, "mapper_target", lambda _: [])
    return FakeSysfs(tmp_path)


def pretend_mounted(monkeypatch, description):
    [mount] = parse_mountinfo(f"7 1 0:999 / /mnt rw shared:1 - {description}\n")
    monkeypatch.setattr(mount_table, "mount_of", lambda _: mount)


def test_mountinfo_escapes_and_empty_sources():
    [mount] = parse_mountinfo("7 1 0:5 / /a\\040-\\040b ro master:2 - tmpfs  rw,size=4k\n")
    assert (mount.point, mount.source, mount.options["size"]) == (Path("/a - b"), "", "4k")


def test_sticks_and_cards_are_told_from_fixed_drives(sysfs):
    disks = [
        sysfs.add("pci/usb2/2-1/block/sdx"),
        sysfs.add("mmc0/block/mmcblk8", files={"device/type": "SD"}),
        sysfs.add("mmc1/block/mmcblk9", files={"device/type": "MMC"}),
        sysfs.add("pci/ata1/block/sdy", files={"device/type": "0"}),
    ]
    assert [disk.name for disk in layers.inspect_stack(disks).portable_disks] == ["mmcblk8", "sdx"]


def test_luks_on_lvm_on_raid(sysfs):
    parts = [sysfs.add(f"sd{x}1", parent=sysfs.add(f"sd{x}")) for x in "xy"]
    raid = sysfs.add("md9", parts, {"md/level": "raid1"})
    logical = sysfs.add("dm-0", [raid], {"dm/uuid": "LVM-abc"})
    crypt = sysfs.add("dm-1", [logical], {"dm/uuid": "CRYPT-LUKS2-abc-home"})
    assert stack_layers([crypt]) == ["dm-crypt", "lvm", "raid"]
    assert stack_encryption([crypt]) == "LUKS"


def test_partial_encryption_and_verity_are_not_encryption(sysfs):
    crypt = sysfs.add("dm-0", [sysfs.add("sdx")], {"dm/uuid": "CRYPT-PLAIN-a"})
    verity = sysfs.add("dm-1", [sysfs.add("sdy")], {"dm/uuid": "CRYPT-VERITY-a"})
    both = sysfs.add("dm-2", [crypt, verity], {"dm/uuid": "LVM-a"})
    assert [stack_encryption([top]) for top in (crypt, verity, both)] == ["dm-crypt", None, None]
    assert "raid" in stack_layers([both])


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("sdx", "Samsung SSD 840", []),
        ("sdx", "QEMU HARDDISK", ["virtual disk"]),
        ("nvme9n1", "MSFT NVMe Accelerator v1.0", ["virtual disk"]),
        ("nvme9n1", "nvme_card", ["virtual disk"]),
        ("virtio2/host0/block/sdx", "Volume", ["virtual disk"]),
        ("vdx", "", ["virtual disk"]),
        ("rbd0", "", ["network"]),
    ],
)
def test_kinds_of_disk(sysfs, name, model, expected):
    assert stack_layers([sysfs.add(name, files={"device/model": model})]) == expected


def test_network_shares_differ_and_name_no_server(tmp_path, monkeypatch):
    volumes = []
    for share in ("filer:/a", "filer:/b"):
        pretend_mounted(monkeypatch, f"nfs4 {share} rw")
        volumes.append(inspect_folder(tmp_path))
    assert volumes[0].flags == [Flag.NETWORK]
    assert volumes[0].identity != volumes[1].identity
    assert "filer" not in repr(volumes)


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        ("off\noff\n", []),
        ("lz4\naes-256-gcm\n", [Flag.COMPRESSING_FILESYSTEM, Flag.ENCRYPTED_VOLUME]),
        ("", [Flag.COMPRESSING_FILESYSTEM]),
    ],
)
def test_zfs(tmp_path, monkeypatch, answer, flags):
    pretend_mounted(monkeypatch, "zfs tank/data rw")
    monkeypatch.setattr(layers, "ask_tool", lambda tool, *_, **__: answer if tool == "zfs" else "")
    assert inspect_folder(tmp_path).flags == flags


def test_a_container_hides_things_without_harm(tmp_path, monkeypatch):
    monkeypatch.setattr(mount_table, "_PROCESS", tmp_path / "no-proc")
    assert inspect_folder(tmp_path).filesystem is None
    pretend_mounted(monkeypatch, "overlay overlay rw,upperdir=/only/on/the/host")
    found = inspect_folder(tmp_path)
    assert (found.layers, found.disks, found.discard) == (["overlay"], [], None)


@pytest.mark.root
def test_memory_shows_through_loop_and_overlay(tmp_path):
    with (
        mounted(tmp_path / "a b", "-t", "tmpfs", "tmpfs") as memory,
        volume(memory / "ext4", options="nodiscard") as ext4,
    ):
        assert inspect_folder(memory).flags == [Flag.MEMORY_BACKED]
        found = inspect_folder(ext4)
        assert (found.discard, found.hardware.link) == (False, "loop")
        folders = {key: ext4 / key for key in ("lowerdir", "upperdir", "workdir")}
        for folder in folders.values():
            folder.mkdir()
        options = ",".join(f"{key}={folder}" for key, folder in folders.items())
        with mounted(tmp_path / "top", "-t", "overlay", "-o", options, "overlay") as top:
            assert inspect_folder(top).layers == ["overlay", "loop", "memory"]


@pytest.mark.root
def test_btrfs_compression(tmp_path):
    with volume(tmp_path / "btrfs", "btrfs") as point:
        (point / "packed").mkdir()
        run_tool("chattr", "+c", point / "packed")
        assert "compression" in inspect_folder(point / "packed").layers
        assert inspect_folder(point).layers[0] == "loop"
        run_tool("mount", "-o", "remount,compress=zstd", point)
        assert Flag.COMPRESSING_FILESYSTEM in inspect_folder(point).flags


@pytest.mark.root
@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_identity_follows_the_volume_not_the_device_or_user(tmp_path, monkeypatch, kind):
    first, second = (make_image(tmp_path / name, kind) for name in ("1.img", "2.img"))
    with mounted(tmp_path / "a", "-o", "loop", first) as point:
        identity = inspect_folder(point).identity
    with (
        mounted(tmp_path / "a", "-o", "loop", second) as other,
        mounted(tmp_path / "b", "-o", "loop", first) as moved,
        monkeypatch.context() as patch,
    ):
        assert inspect_folder(moved).identity == identity != inspect_folder(other).identity
        patch.chdir(moved)
        os.seteuid(NOBODY)
        try:
            assert inspect_folder(Path()).identity == identity
        finally:
            os.seteuid(0)
    first.unlink()
    second.unlink()
