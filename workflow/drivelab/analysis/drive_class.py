"""Which class of drive this is, and so which published drives are its peers."""

from drivelab.drives.settings import DriveClass
from drivelab.results.findings import Findings
from drivelab.results.flagging import has_one_real_link, is_hosted
from drivelab.results.study import DriveRun
from drivelab.values.units import GB

CLASS_NAMES: dict[DriveClass, str] = {
    "nvme-gen5": "PCIe 5 SSD",
    "nvme-gen4": "PCIe 4 SSD",
    "nvme-gen3": "PCIe 3 SSD",
    "apple-ssd": "Apple SSD",
    "sas-ssd": "SAS SSD",
    "sata-ssd": "SATA SSD",
    "usb-ssd": "USB SSD",
    "hdd": "hard disk",
    "usb-flash": "USB stick",
    "emmc": "eMMC chip",
    "sd-card": "SD card",
}
HARD_DISK_IOPS = 500
"""Random reads at depth 1. No hard disk reaches this, and all flash does."""
_LARGEST_STICK_BYTES = 200 * GB
_NVME_GIGABITS: dict[DriveClass, int] = {"nvme-gen3": 8, "nvme-gen4": 16, "nvme-gen5": 32}


def class_of(drive_run: DriveRun, found: Findings) -> DriveClass | None:
    """From `spec`, or else from its link. None where that does not tell."""
    facts, health = drive_run.facts, drive_run.record.health_before
    if drive_run.listed.spec.drive_class:
        return drive_run.listed.spec.drive_class
    if drive_run.kind_of_rival != "real" or is_hosted(facts) or not has_one_real_link(facts):
        return None
    link = facts.link_speed.now.bus if facts.link_speed else facts.link or ""
    if link.startswith("Apple Fabric") or (facts.model or "").upper().startswith("APPLE SSD"):
        return "apple-ssd"
    if link.startswith("PCI") and facts.link_speed:
        gigabits = (facts.link_speed.drive_most or facts.link_speed.now).gigabits_per_s
        return next((name for name, most in _NVME_GIGABITS.items() if gigabits <= most), None)
    if link.startswith("MMC"):
        return "sd-card"
    if link.startswith("USB") and not health and facts.capacity_bytes < _LARGEST_STICK_BYTES:
        return "usb-flash"
    reads = found.where(condition="RND4K Q1T1 read")
    seeks = next((each for each in reads if each.metric.unit == "IOPS"), None)
    if not (health or seeks):
        return None
    flash: dict[str, DriveClass] = {"SATA": "sata-ssd", "SAS": "sas-ssd", "USB": "usb-ssd"}
    known = flash.get(link.partition(" ")[0])
    is_disk = (health and health.hard_disk) or (seeks and seeks.value < HARD_DISK_IOPS)
    return "hdd" if known and is_disk else known
