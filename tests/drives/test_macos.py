"""macOS's tools are replaced by recorded output, and by output written after their formats."""

import plistlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from drivelab.commands.drives import describe
from drivelab.drives import macos
from drivelab.drives.health import counters
from drivelab.drives.health.counters import Counters
from drivelab.drives.link import Link, LinkSpeed
from drivelab.drives.macos import always_encrypts, parse_hardware, parse_plist
from drivelab.drives.volume import FolderVolume, Hardware
from drivelab.system import tools
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import Flag

DATA = "/System/Volumes/Data"
MOUNTS = f"""/dev/disk2s1s1 on / (apfs, sealed, local, read-only, journaled)
/dev/disk2s5 on {DATA} (apfs, local, journaled, nobrowse)
/dev/disk3 on /Volumes/Old (2012) (hfs, local, journaled)
//me@nas/share on /Volumes/share (smbfs, nodev, nosuid, mounted by me)
"""
CORE_STORAGE = """CoreStorage logical volume groups (1 found)
|
+-- Logical Volume Group A
    +-< Physical Volume B
    |   Disk:     disk1s2
    +-< Physical Volume C
    |   Disk:     disk0s2
    +-> Logical Volume Family D
        Encryption Type:         AES-XTS
        +-> Logical Volume E
            Disk:                  disk3
"""
SSD = {"DeviceIdentifier": "disk0", "SolidState": True, "Internal": True, "TotalSize": 128}
HDD = {"DeviceIdentifier": "disk1", "SolidState": False, "Internal": True, "TotalSize": 1000}
NVME = {"bsd_name": "disk0", "device_serial": "S1 ", "spnvme_trim_support": "Yes"}


def apfs(*stores, **more):
    return {"APFSPhysicalStores": [{"APFSPhysicalStore": s} for s in stores], **more}


@pytest.fixture
def mac(monkeypatch):
    answers = {
        "mount": MOUNTS,
        "diskutil cs list": CORE_STORAGE,
        "system_profiler": [{"_items": [{"_items": [NVME]}]}],
        "/dev/disk0": SSD,
        "/dev/disk1": HDD,
    }

    def run_tool(*command, **_):
        if command[0] == "df":
            return f"Filesystem Capacity Mounted on\nx 9 3 6 33% {command[2]}"
        for key in (" ".join(command), command[0], command[-1]):
            if key in answers:
                answer = answers[key]
                return answer if isinstance(answer, str) else plistlib.dumps(answer).decode()
        raise DrivelabError("failed")

    monkeypatch.setattr(macos, "run_tool", run_tool)
    monkeypatch.setattr(tools, "run_tool", run_tool)
    return answers


def test_recorded_disks(samples):
    def recorded(name):
        return parse_plist((samples / "device" / name).read_text())

    silicon = recorded("diskutil_info_apple_silicon_ap0512z.plist")
    assert always_encrypts(silicon)
    assert parse_hardware(silicon, {}) == Hardware("APPLE SSD AP0512Z", link="Apple Fabric")
    assert parse_hardware(SSD, recorded("system_profiler_sata_apple_sd0128f.xml")) == Hardware(
        "APPLE SSD SD0128F",
        "DUMMYSERIAL0001",
        "A222821",
        "PCI 5.0 GT/s x2",
        supports_trim=True,
        link_speed=Link(now=LinkSpeed(bus="PCIe", gigabits_per_s=5, lanes=2)),
    )


def test_apple_silicon_is_encrypted_without_file_vault(mac):
    mac["/dev/disk0"] = SSD | {"AESHardware": True}
    mac["/dev/disk2s5"] = apfs("disk0s2", FileVault=False, Encryption=True)
    found = macos.inspect_folder(Path(DATA))
    assert (found.encryption, found.flags) == (None, [Flag.ENCRYPTED_VOLUME])
    assert (found.disks, found.hardware.serial, found.discard) == ([Path("/dev/disk0")], "S1", True)


@pytest.mark.parametrize(
    ("status", "encryption"),
    [
        ("FileVault is On.", "FileVault"),
        ("FileVault is Off.", None),
        ("FileVault is On.\nEncryption in progress: Percent completed = 4", None),
    ],
)
def test_fdesetup_answers_where_diskutil_does_not(mac, status, encryption):
    mac |= {"/dev/disk2s5": apfs("disk0s2"), "fdesetup": status}
    assert macos.inspect_folder(Path(DATA)).encryption == encryption


def test_core_storage_fusion(mac):
    mac["/dev/disk3"] = {"ParentWholeDisk": "disk3"}
    found = macos.inspect_folder(Path("/Volumes/Old (2012)"))
    assert (found.filesystem, found.layers) == ("hfs", ["FileVault", "CoreStorage Fusion"])


def test_apfs_fusion_members_are_counted(mac, monkeypatch):
    mac["/dev/disk2s5"] = apfs("disk1s2", "disk0s2")
    io = {
        name: SimpleNamespace(read_count=n, write_count=n, read_bytes=n, write_bytes=10 * n)
        for name, n in (("disk0", 1), ("disk1", 2))
    }
    monkeypatch.setattr(counters.sys, "platform", "darwin")
    monkeypatch.setattr(counters.psutil, "disk_io_counters", lambda perdisk: io)
    monkeypatch.setattr(counters, "read_temperature", lambda _: None)
    found = Counters(Path("/dev/disk2s5"), None)
    sample = found.sample()
    assert found.tiering == "APFS Fusion"
    assert [sample[f"{tier}written_bytes"] for tier in ("fast_", "slow_", "")] == [10, 20, 30]


def test_a_share_and_silent_tools(mac):
    assert macos.inspect_folder(Path("/Volumes/share")).flags == [Flag.NETWORK]
    assert macos.inspect_folder(Path(DATA)).disks == []


def test_list_disks(mac):
    container = {
        "DeviceIdentifier": "disk12",
        "APFSPhysicalStores": [{"DeviceIdentifier": "disk0s2"}],
        "APFSVolumes": [{"DeviceIdentifier": "disk12s5", "MountPoint": DATA}],
    }
    mac |= {"disk0": SSD, "disk1": HDD, "disk12": {"VirtualOrPhysical": "Virtual"}}
    mac["diskutil list -plist"] = {
        "WholeDisks": ["disk0", "disk1", "disk12"],
        "AllDisksAndPartitions": [container],
    }
    ssd, hdd = macos.list_disks()
    assert (ssd["in_use"], ssd["reasons"]) == (True, [f"disk12s5 is mounted at {DATA}"])
    assert (hdd["device"], hdd["in_use"], hdd["size_bytes"]) == ("/dev/disk1", False, 1000)
    assert "contents are unknown" in describe(hdd)
    assert ssd["identity"] != hdd["identity"]


def test_other_volumes_on_a_stick_are_found_but_not_its_efi_partition(mac):
    parts = ["EFI", "Microsoft Basic Data", "Apple_APFS"]
    stick = [{"DeviceIdentifier": f"disk4s{n}", "Content": kind} for n, kind in enumerate(parts, 1)]
    container = apfs(
        "disk4s3", DeviceIdentifier="disk5", APFSVolumes=[{"DeviceIdentifier": "disk5s1"}]
    )
    disks = [{"DeviceIdentifier": "disk4", "Partitions": stick}, container]
    mac["diskutil list -plist"] = {"AllDisksAndPartitions": disks}
    volume = FolderVolume("x", device=Path("/dev/disk4s2"), disks=[Path("/dev/disk4")])
    assert macos.others_on_the_drive(volume) == ["/dev/disk5s1"]
