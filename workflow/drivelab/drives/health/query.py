"""Reading a drive's SMART data. Nothing here raises."""

import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from drivelab.drives import macos
from drivelab.drives.base import Health
from drivelab.drives.health.fields import ToolReport, model_of
from drivelab.drives.health.nvme import parse_ocp_flash_bytes
from drivelab.drives.health.smart import farm_figures, parse_report
from drivelab.drives.health.udisks import ask_udisks
from drivelab.drives.linux.inventory import list_devices
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import find_tool, run_tool
from drivelab.values.units import GIB

_NOT_A_DRIVE = re.compile(r"(loop|zram|ram|nbd|rbd|md|dm-|bcache|sr|zd)\d+")
_VIRTUAL_DRIVE = re.compile(r"x?vd[a-z]+\d*")
_SEAGATE = re.compile(r"\bST\d")
_DISKUTIL_LOG = "SMARTDeviceSpecificKeysMayVaryNotGuaranteed"
# smartctl's exit status is a bit mask, and is not zero for a failing drive.
_ANY_STATUS = range(256)
_TIMEOUT_S = 20


def drives_here() -> list[Path]:
    if sys.platform == "darwin":
        return [Path(str(disk["device"])) for disk in macos.list_disks()]
    return [each.path for each in list_devices() if not _NOT_A_DRIVE.fullmatch(each.name)]


def read_health(device: Path) -> Health | None:
    options = ["--info", "--health", "--attributes", "--log=devstat"]
    if not device.resolve().name.startswith(("nvme", "disk")):
        # SCSI counts its errors in a log. An NVMe drive may note these requests as errors.
        options += ["--log=error", "--log=selftest"]
    readings = list(_readings(device, *options))
    if not readings:
        may_ask = sys.platform == "linux" and _may_have_smart(device)
        return parse_report(ask_udisks(device.resolve())) if may_ask else None
    # Of the NVMe tools, only nvme-cli counts throttling.
    counts = (each.throttle_events for each in readings if each.throttle_events is not None)
    more = {"throttle_events": next(counts, None)}
    if readings[0].hard_disk and _SEAGATE.search(model_of(readings[0].report) or ""):
        readings[0] = _ask_for_farm_log(readings[0], device.resolve())
    if _has_ocp_log(device.resolve()):
        # It counts bytes, but a drive may bring its log up to date only now and then.
        more |= {"flash_written_bytes": _ocp_flash_bytes(device), "flash_resolution_bytes": GIB}
    return readings[0].replace(**more)


def _ask_for_farm_log(health: Health, device: Path) -> Health:
    """Asked for by itself, since smartctl before 7.4 refuses the option."""
    figures = farm_figures(_ask("smartctl", "--json", "--log=farm", device))
    return parse_report(health.report | {"seagate_farm_log": {"figures": figures}}) or health


@cache
def _has_ocp_log(device: Path) -> bool:
    """Asked once, since a drive without the page may note each request in its error log."""
    return device.name.startswith("nvme") and _ocp_flash_bytes(device) is not None


def _ocp_flash_bytes(device: Path) -> int | None:
    return parse_ocp_flash_bytes(_ask("nvme", "ocp", "smart-add-log", device, "-o", "json"))


def read_temperature(device: Path) -> float | None:
    health = next(_readings(device, "--attributes"), None)
    return health.temperature_c if health else None


def why_no_health(device: Path) -> str | None:
    """A sentence for the report, or None where there is health data."""
    if not _may_have_smart(device):
        return "There is no health data: a virtual device keeps none."
    if read_health(device):
        return None
    needs_root = os.geteuid() != 0 and sys.platform != "darwin"
    if not find_tool("smartctl"):
        remedy = "Install smartmontools" + (" and run as root" if needs_root else "")
        return f"There is no health data: smartctl is missing. {remedy} to get it."
    if needs_root:
        return "There is no health data: reading it needs permission. Run as root to get it."
    return "There is no health data: the drive, or its enclosure, reports none."


def _may_have_smart(device: Path) -> bool:
    name = device.resolve().name
    return not (_NOT_A_DRIVE.fullmatch(name) or _VIRTUAL_DRIVE.fullmatch(name))


def _readings(device: Path, *smartctl_options: str) -> Iterator[Health]:
    if not _may_have_smart(device):
        return
    device = device.resolve()
    if health := parse_report(_ask("smartctl", "--json", *smartctl_options, device)):
        yield health
    if device.name.startswith("nvme") and (
        health := parse_report(_ask("nvme", "smart-log", device, "--output-format=json"))
    ):
        yield health
    if sys.platform == "darwin":
        info = macos.disk_info(str(device))
        report = {"SMARTStatus": info.get("SMARTStatus", ""), **info.get(_DISKUTIL_LOG, {})}
        if health := parse_report(report):
            yield health


def _ask(*command: str | Path) -> ToolReport:
    try:
        report = json.loads(run_tool(*command, ok=_ANY_STATUS, timeout_s=_TIMEOUT_S))
    except (DrivelabError, ValueError):
        return {}
    return report if isinstance(report, dict) else {}
