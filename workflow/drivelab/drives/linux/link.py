"""A disk's link, and a SATA disk's own identification. All from sysfs, without root."""

import platform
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
    """The full model and firmware. sysfs's `model` and `rev` stop at 16 and 4 characters."""
    data = _identify(disk)

    def text(first: int, end: int) -> str | None:
        swapped = bytes(data[at ^ 1] for at in range(2 * first, 2 * end))
        return swapped.decode("ascii", "replace").strip("\0 ") or None

    return text(*_MODEL_WORDS), text(*_FIRMWARE_WORDS)


def read_link(disk: Path) -> Link | None:
    disk = disk.resolve()
    for above in disk.parents:
        if (above / "idVendor").exists():
            return _with_upstream(_usb(above), above)
        if re.fullmatch(r"ata\d+", above.name):
            return _with_upstream(_sata(above, disk), above)
    if disk.name.startswith("nvme"):
        # With multipath, `device` is a subsystem, which links to its controllers.
        for function in (disk / "device/device", *sorted(disk.glob("device/nvme*/device"))):
            if now := _pcie(function, "current"):
                port = function.resolve().parent
                link = Link(
                    now=now, drive_most=_pcie(function, "max"), port_most=_pcie(port, "max")
                )
                return _with_upstream(link, function.resolve())
    return None


def _with_upstream(link: Link | None, device: Path) -> Link | None:
    """Adds what the controller card, chipset and switches above a device allow."""
    if link is None:
        return None
    narrowest, tunnelled = link.now, False
    for bridge in device.parents:
        now, most = _pcie(bridge, "current"), _pcie(bridge, "max")
        # Tunnels and links inside a chip all claim PCIe 1, whatever they carry.
        if now and now.pcie_generation != 1:
            narrowest = min(narrowest, now, key=lambda speed: speed.payload_bytes_per_s)
        elif most and most.pcie_generation == 1:
            tunnelled |= any(
                attribute(each, "removable") == "removable" for each in bridge.glob("*:*")
            )
    upstream = None if narrowest is link.now else narrowest
    return link.replace(upstream=upstream, tunnelled=tunnelled)


def _speed(bus: Bus, text: str, *, lanes: int = 1, per_gigabit: int = 1) -> LinkSpeed | None:
    """Reads a speed from sysfs; None for the kernel's `Unknown` and `<unknown>`."""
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


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def _usb(device: Path) -> Link | None:
    now = _speed("USB", attribute(device, "speed"), per_gigabit=1000)
    if not now:
        return None
    if now.gigabits_per_s == 10 and attribute(device, "rx_lanes") == "2" and _kernel() < (5, 13):
        # Those kernels give the speed of one lane.
        now = LinkSpeed(bus="USB", gigabits_per_s=20)
    # Since Linux 6.9. Each capability gives its length, then its kind two bytes on.
    capabilities, speeds = _content(device / "bos_descriptors")[5:], []
    while len(capabilities) > 2 and capabilities[0]:
        if capabilities[2] in _USB_CAPABILITY_GIGABITS:
            speeds.append(_USB_CAPABILITY_GIGABITS[capabilities[2]])
        capabilities = capabilities[capabilities[0] :]
    most = LinkSpeed(bus="USB", gigabits_per_s=max([now.gigabits_per_s, *speeds]))
    return Link(now=now, drive_most=most if speeds else None)
