"""NVMe, SATA and USB drives, as QEMU emulates them."""

import json
import os
from pathlib import Path

import pytest

from drivelab.drives.device import erase
from drivelab.drives.device import erase as nvme_commands
from drivelab.drives.health.query import read_health
from drivelab.drives.linux.inventory import inspect_device
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import MIB
from loop_devices import assert_refused, device_drive, read, write

DATA = b"precious" * 512


def test_drives_are_described_and_told_apart(nvme, other_namespace, sata, usb):
    devices = [inspect_device(path) for path in (nvme, other_namespace, sata, usb)]
    assert [device.link for device in devices] == ["NVMe", "NVMe", "SATA", "USB"]
    assert len({device.identity for device in devices}) == 4
    assert all(device.model.startswith("QEMU") and device.firmware for device in devices)
    os.seteuid(65534)
    try:
        assert [inspect_device(device.path) for device in devices] == devices
    finally:
        os.seteuid(0)


def test_links_and_whole_names_need_no_root(nvme, sata, usb):
    os.seteuid(65534)
    try:
        found = [inspect_device(path).hardware for path in (nvme, sata, usb)]
    finally:
        os.seteuid(0)
    links = [str(each.link_speed and each.link_speed.now) for each in found]
    assert links == ["PCIe 1.0 x1", "SATA 1.5 Gb/s", "USB 5 Gb/s"]
    assert (found[1].model, found[1].firmware) == ("QEMU SSD 870 QVO 8TB", "SVQ02B6Q")


def test_nvme_format_erases_one_namespace_and_keeps_its_block_size(loops, nvme, other_namespace):
    for namespace in (nvme, other_namespace):
        write(namespace, DATA, 5 * MIB)
    before = inspect_device(nvme)
    assert loops.attached_drive(nvme).erase() == "nvme-format"
    assert read(nvme) == bytes(before.size_bytes)
    assert read(other_namespace, 5 * MIB, len(DATA)) == DATA
    assert inspect_device(nvme) == before
    assert before.block_bytes == 4096


def test_a_format_that_would_reach_other_namespaces_is_refused(loops, nvme, monkeypatch):
    # QEMU never sets this bit, so it is added to its answer. The list of namespaces is real.
    def with_shared_erase(*command, **options):
        output = run_tool(*command, **options)
        return json.dumps(json.loads(output) | {"fna": 2}) if "id-ctrl" in command else output

    monkeypatch.setattr(nvme_commands, "run_tool", with_shared_erase)
    write(nvme, DATA, 5 * MIB)
    drive = loops.attached_drive(nvme)
    for step in (lambda: drive.check(MIB), drive.erase):
        with pytest.raises(DrivelabError, match="other namespaces"):
            step()
    assert read(nvme, 5 * MIB, len(DATA)) == DATA
    drive.detach()
    assert loops.attached_drive(nvme, erase="discard").erase() == "discard"


def test_ata_erase_is_refused_over_usb_and_where_not_offered(usb, sata):
    for device, reason in ((usb, "connected by USB"), (sata, "does not offer it")):
        with pytest.raises(DrivelabError, match=reason):
            device_drive(device, erase="ata-secure-erase").check(MIB)


def test_an_ata_erase_that_the_drive_rejects_is_not_taken_as_done(sata):
    with pytest.raises(DrivelabError, match="not erased"):
        erase.secure_erase(inspect_device(sata))


def test_smart(nvme, sata):
    assert read_health(nvme).temperature_c == pytest.approx(50, abs=1)
    health = read_health(sata)
    assert (health.temperature_c, health.passed) == (31, True)


def test_a_mounted_partition_that_the_kernel_found_is_refused(loops, sata):
    run_tool("sfdisk", "--label=gpt", sata, stdin=b",8M\n")
    loops.callback(run_tool, "wipefs", "--all", "--force", sata)
    loops.callback(run_tool, "partx", "--delete", sata)
    run_tool("mkfs.ext4", f"{sata}1")
    loops.mount(Path(f"{sata}1"), "-o", "ro")
    assert_refused(sata, "partition .* is mounted")


def test_an_unplugged_drive_is_explained_and_let_go(loops, removable_nvme):
    drive = loops.attached_drive(removable_nvme)
    drive.make_filesystem(discard=False, encrypted=True)
    Path("/sys/block", removable_nvme.name, "device/device/remove").write_text("1")
    with pytest.raises(DrivelabError, match="vanished"):
        drive.erase()
    drive.detach()
    assert "/run/drivelab" not in Path("/proc/mounts").read_text()
    assert "drivelab" not in run_tool("dmsetup", "ls")
