"""Links, from trees written after the kernel's sysfs. tests/vm has real ones."""

import platform

import pytest

from drivelab.drives.link import LinkSpeed
from drivelab.drives.linux.link import ata_model_and_firmware, read_link
from drivelab.drives.macos import parse_hardware
from drivelab.experiments.rated.findings import link_in_words
from drivelab.values.units import MB


def fill(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def described(link):
    return tuple(speed and str(speed) for speed in (link.now, link.drive_most, link.port_most))


@pytest.mark.parametrize(
    ("bus", "gigabits", "lanes", "line_mb_s", "best_drives_mb_s"),
    [
        ("PCIe", 5, 2, 1000, 900),
        ("PCIe", 8, 4, 3938, 3550),
        ("PCIe", 16, 4, 7877, 7300),
        ("PCIe", 32, 4, 15754, 14500),
        ("SATA", 6, 1, 600, 560),
        ("USB", 0.48, 1, 60, 42),
        ("USB", 10, 1, 1212, 1050),
    ],
)
def test_what_a_link_carries(bus, gigabits, lanes, line_mb_s, best_drives_mb_s):
    speed = LinkSpeed(bus=bus, gigabits_per_s=gigabits, lanes=lanes)
    assert speed.line_bytes_per_s / MB == pytest.approx(line_mb_s, abs=1)
    assert speed.payload_bytes_per_s / MB == pytest.approx(best_drives_mb_s, rel=0.04)


@pytest.mark.parametrize("multipath", [False, True])
def test_a_fast_nvme_drive_in_a_narrow_old_slot(tmp_path, multipath):
    slot = fill(tmp_path / "0000:00:1d.0", max_link_speed="8.0 GT/s PCIe", max_link_width="2")
    function = fill(slot / "0000:01:00.0", max_link_speed="16.0 GT/s PCIe", max_link_width="4")
    fill(function, current_link_speed="8 GT/s", current_link_width="2")
    controller = fill(function / "nvme/nvme0")
    (controller / "device").symlink_to(function)
    disk = fill((tmp_path / "nvme-subsys0" if multipath else controller) / "nvme0n1")
    (disk / "device").symlink_to(disk.parent)
    if multipath:
        (disk.parent / "nvme0").symlink_to(controller)
    assert described(read_link(disk)) == ("PCIe 3.0 x2", "PCIe 4.0 x4", "PCIe 3.0 x2")
    fill(function, current_link_speed="Unknown")
    assert read_link(disk) is None


def pci(folder, speed, lanes, most=None):
    most_speed, most_lanes = most or (speed, lanes)
    fill(folder, current_link_speed=f"{speed} GT/s PCIe", current_link_width=str(lanes))
    return fill(folder, max_link_speed=f"{most_speed} GT/s PCIe", max_link_width=str(most_lanes))


def nvme_link(function):
    disk = fill(function / "nvme/nvme0/nvme0n1")
    (disk / "device").symlink_to(disk.parent)
    (disk.parent / "device").symlink_to(function)
    return read_link(disk)


def test_a_chipsets_own_link_is_the_limit(tmp_path):
    chipset = pci(pci(tmp_path / "0000:00:01.2", 8, 2) / "0000:01:00.0", 8, 2)
    link = nvme_link(pci(pci(chipset / "0000:02:00.0", 16, 4) / "0000:03:00.0", 16, 4))
    assert (str(link.now), str(link.narrowest)) == ("PCIe 4.0 x4", "PCIe 3.0 x2")
    assert "behind a link of PCIe 3.0 x2" in link_in_words(link)


def test_a_sata_card_in_a_narrow_slot_is_the_limit(tmp_path):
    card = pci(tmp_path / "0000:04:00.0", 5, 1)
    fill(card / "ata3/link3/ata_link/link3", sata_spd="6.0 Gbps")
    assert str(read_link(fill(card / "ata3/host2/block/sda")).narrowest) == "PCIe 2.0 x1"


def test_the_speed_that_a_usb4_tunnel_claims_is_not_believed(tmp_path):
    dock = pci(pci(tmp_path / "0000:00:07.0", 2.5, 4) / "0000:01:00.0", 2.5, 1)
    fill(dock, removable="removable")
    link = nvme_link(pci(pci(dock / "0000:02:00.0", 16, 4) / "0000:03:00.0", 16, 4))
    assert (str(link.narrowest), link.tunnelled) == ("PCIe 4.0 x4", True)


def test_a_wide_old_slot_offers_a_new_drive_no_more_than_it_has(tmp_path):
    slot = pci(tmp_path / "0000:00:01.0", 8, 4, most=(8, 16))
    link = nvme_link(pci(slot / "0000:01:00.0", 8, 4, most=(16, 4)))
    assert link_in_words(link).startswith("PCIe 3.0 x4, all that its port offers")


@pytest.mark.parametrize(("kernel", "gigabits"), [("5.10.0-28-amd64", 20), ("6.1.0", 10)])
def test_old_kernels_give_the_speed_of_one_usb_lane(tmp_path, monkeypatch, kernel, gigabits):
    monkeypatch.setattr(platform, "release", lambda: kernel)
    enclosure = fill(tmp_path / "2-1", idVendor="04e8", speed="10000", rx_lanes="2")
    assert read_link(fill(enclosure / "block/sda")).now.gigabits_per_s == gigabits


def test_a_sata_drive_on_a_slow_port_with_its_whole_name(tmp_path):
    def words(text, count):
        padded = text.ljust(2 * count).encode()
        return b"".join(padded[at : at + 2][::-1] for at in range(0, 2 * count, 2))

    identify = bytearray(512)
    identify[46:94] = words("SVQ02B6Q", 4) + words("Samsung SSD 870 QVO 8TB", 20)
    identify[152] = 0b1110
    fill(tmp_path / "ata3/link3/ata_link/link3", sata_spd="3.0 Gbps", hw_sata_spd_limit="<unknown>")
    disk = fill(tmp_path / "ata3/host2/target2:0:0/2:0:0:0/block/sda")
    assert ata_model_and_firmware(disk) == (None, None)
    assert described(read_link(disk)) == ("SATA 3 Gb/s", None, None)
    fill(disk / "device", vpd_pg89=bytes(60) + identify)
    assert ata_model_and_firmware(disk) == ("Samsung SSD 870 QVO 8TB", "SVQ02B6Q")
    assert described(read_link(disk)) == ("SATA 3 Gb/s", "SATA 6 Gb/s", None)


def test_a_fast_usb_drive_on_a_slow_cable(tmp_path):
    hub = fill(tmp_path / "usb1", idVendor="1d6b", speed="10000")
    enclosure = fill(hub / "1-2", idVendor="04e8", speed="480")
    disk = fill(enclosure / "1-2:1.0/host0/block/sda")
    assert described(read_link(disk)) == ("USB 480 Mb/s", None, None)
    capabilities = bytes([7, 16, 2, 0, 0, 0, 0, 4, 16, 3, 0, 4, 16, 10, 0])
    fill(enclosure, bos_descriptors=bytes([5, 15, 20, 0, 3]) + capabilities)
    assert described(read_link(disk)) == ("USB 480 Mb/s", "USB 10 Gb/s", None)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"spnvme_linkspeed": "8,0 GT/s", "spnvme_linkwidth": "x4"}, ("PCIe 3.0 x4", None, None)),
        (
            {"spsata_negotiatedlinkspeed": "3 Gigabit", "spsata_portspeed": "6 Gigabit"},
            ("SATA 3 Gb/s", None, "SATA 6 Gb/s"),
        ),
        ({"device_speed": "super_speed_plus"}, ("USB 10 Gb/s", None, None)),
    ],
)
def test_macos(keys, expected):
    profile = {"_items": [keys | {"_items": [{"bsd_name": "disk4"}]}]}
    assert described(parse_hardware({"DeviceIdentifier": "disk4"}, profile).link_speed) == expected


@pytest.mark.parametrize("speed", ["480 Mb/s", "10 Gb/s"])
def test_macos_26_names_a_usb_drive_by_its_port(speed):
    other = {"USBKeyLocationID": "0x00200000", "USBDeviceKeyLinkSpeed": "5 Gb/s"}
    drive = {"USBKeyLocationID": "0x01200000", "USBDeviceKeyLinkSpeed": speed}
    info = {"DeviceIdentifier": "disk4", "DeviceTreePath": "IODeviceTree:/usb@8A/port-ss@01200000"}
    profile = {"_items": [{"_items": [other]}, {"_items": [drive]}]}
    assert str(parse_hardware(info, profile).link_speed.now) == f"USB {speed}"
