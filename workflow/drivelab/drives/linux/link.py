"""A disk's link, and a SATA disk's own identification. All from sysfs, without root."""

import re
from pathlib import Path

from drivelab.drives.link import Bus, Link, LinkSpeed
from drivelab.drives.linux.blocktree import attribute

# SCSI's page 0x89 holds the 256 words of ATA's IDENTIFY DEVICE, from this byte on.
_IDENTIFY_AT, _IDENTIFY_BYTES = 60, 512
_FIRMWARE_WORDS, _MODEL_WORDS, _SATA_SPEEDS_WORD = (23, 27), (27, 47), 76
_SATA_GIGABITS = {1: 1.5, 2: 3.0, 3: 6.0}
_USB_CAPABILITY_GIGABITS = {0x03: 5.0, 0x0A: 10.0}


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _identify(disk: Path) -> bytes:
    data = _content(disk / "device/vpd_pg89")[_IDENTIFY_AT : _IDENTIFY_AT + _IDENTIFY_BYTES]
    return data if len(data) == _IDENTIFY_BYTES else bytes(_IDENTIFY_BYTES)


def ata_model_and_firmware(disk: Path) -> tuple[str | None, str | None]:
    """In full: sysfs's own `model` and `rev` stop at 16 and 4 characters."""
    data = _identify(disk)

    def text(first: int, end: int) -> str | None:
        swapped = bytes(data[at ^ 1] for at in range(2 * first, 2 * end))
        return swapped.decode("ascii", "replace").strip("\0 ") or None

    return text(*_MODEL_WORDS), text(*_FIRMWARE_WORDS)


def read_link(disk: Path) -> Link | None:
    """The link nearest to the disk. A hub, a switch or a chipset beyond it may be slower."""
    disk = disk.resolve()
    for above in disk.parents:
        if (above / "idVendor").exists():
            return _usb(above)
        if re.fullmatch(r"ata\d+", above.name):
            return _sata(above, disk)
    if disk.name.startswith("nvme"):
        # With multipath, `device` is a subsystem, which links to its controllers.
        for function in (disk / "device/device", *sorted(disk.glob("device/nvme*/device"))):
            if now := _pcie(function, "current"):
                port = function.resolve().parent
                return Link(
                    now=now, drive_most=_pcie(function, "max"), port_most=_pcie(port, "max")
                )
    return None


def _speed(bus: Bus, text: str, *, lanes: int = 1, per_gigabit: int = 1) -> LinkSpeed | None:
    """None for the kernel's `Unknown` and `<unknown>`."""
    number = re.match(r"\d+(\.\d+)?", text)
    if not number or not float(number[0]):
        return None
    return LinkSpeed(bus=bus, gigabits_per_s=float(number[0]) / per_gigabit, lanes=lanes)


def _pcie(function: Path, which: str) -> LinkSpeed | None:
    lanes = int(attribute(function, f"{which}_link_width") or 0)
    # A link that is down reads as 0 lanes, and one that has vanished as 63 or 255.
    if not 1 <= lanes <= 32:
        return None
    return _speed("PCIe", attribute(function, f"{which}_link_speed"), lanes=lanes)


def _sata(port: Path, disk: Path) -> Link | None:
    name = port.name.replace("ata", "link")
    link = port / name / "ata_link" / name
    now = _speed("SATA", attribute(link, "sata_spd"))
    if not now:
        return None
    bits = _identify(disk)[2 * _SATA_SPEEDS_WORD]
    speeds = [speed for bit, speed in _SATA_GIGABITS.items() if bits >> bit & 1]
    return Link(
        now=now,
        drive_most=LinkSpeed(bus="SATA", gigabits_per_s=max(speeds)) if speeds else None,
        port_most=_speed("SATA", attribute(link, "hw_sata_spd_limit")),
    )


def _usb(device: Path) -> Link | None:
    now = _speed("USB", attribute(device, "speed"), per_gigabit=1000)
    if not now:
        return None
    # Since Linux 6.9. Each capability gives its length, then its kind two bytes on.
    capabilities, speeds = _content(device / "bos_descriptors")[5:], []
    while len(capabilities) > 2 and capabilities[0]:
        if capabilities[2] in _USB_CAPABILITY_GIGABITS:
            speeds.append(_USB_CAPABILITY_GIGABITS[capabilities[2]])
        capabilities = capabilities[capabilities[0] :]
    most = LinkSpeed(bus="USB", gigabits_per_s=max([now.gigabits_per_s, *speeds]))
    return Link(now=now, drive_most=most if speeds else None)
