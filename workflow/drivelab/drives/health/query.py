"""Asks a drive for its SMART data, through whichever tool can read it. Nothing here raises."""

import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from drivelab.drives import macos
from drivelab.drives.base import Health
from drivelab.drives.health.fields import ToolReport, model_of
from drivelab.drives.health.nvme import UNIT_BYTES, parse_ocp_flash_bytes
from drivelab.drives.health.smart import farm_figures, parse_report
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
    readings = list(filter(None, _readings(device, *options)))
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
    """Add Seagate's FARM log. It is a separate query, as smartctl before 7.4 refuses the option."""
    figures = farm_figures(_ask("smartctl", "--json", "--log=farm", device))
    return parse_report(health.report | {"seagate_farm_log": {"figures": figures}}) or health


@cache
def _has_ocp_log(device: Path) -> bool:
    """Whether the drive has the OCP log page. Asked once, as each refusal may log an error."""
    return device.name.startswith("nvme") and _ocp_flash_bytes(device) is not None


def _ocp_flash_bytes(device: Path) -> int | None:
    return parse_ocp_flash_bytes(_ask("nvme", "ocp", "smart-add-log", device, "-o", "json"))


def read_temperature(device: Path) -> float | None:
    health = next(filter(None, _readings(device, "--attributes")), None)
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


def _readings(device: Path, *smartctl_options: str) -> Iterator[Health | None]:
    """Each tool's reading, best first. A tool is run only when its turn comes."""
    if not _may_have_smart(device):
        return
    device = device.resolve()
    yield parse_report(_ask("smartctl", "--json", *smartctl_options, device))
    if device.name.startswith("nvme"):
        yield parse_report(_ask("nvme", "smart-log", device, "--output-format=json"))
    if sys.platform == "darwin":
        info = macos.disk_info(str(device))
        report = {"SMARTStatus": info.get("SMARTStatus", ""), **info.get(_DISKUTIL_LOG, {})}
        yield parse_report(report)


def _ask(*command: str | Path) -> ToolReport:
    try:
        report = json.loads(run_tool(*command, ok=_ANY_STATUS, timeout_s=_TIMEOUT_S))
    except (DrivelabError, ValueError):
        return {}
    return report if isinstance(report, dict) else {}


_SERVICE = "org.freedesktop.UDisks2"
_ATA, _NVME = f"{_SERVICE}.Drive.Ata", f"{_SERVICE}.NVMe.Controller"
_WARNINGS = ("spare", "temperature", "degraded", "readonly", "volatile_mem", "pmr_readonly")
"""In the order of NVMe's bits."""
_NVME_COUNTS = ("avail_spare", "percent_used", "media_errors", "unsafe_shutdowns")
_FAILED_NVME_TESTS = {"fatal_error": 5, "unknown_seg_fail": 6, "known_seg_fail": 7}
# Dimensionless, and sectors. In other units the raw value is lost, or scaled by a guess.
_PLAIN_UNITS = (1, 3)
_BUS_TIMEOUT_S = 5


def ask_udisks(device: Path) -> ToolReport:
    """The drive's report; empty if UDisks2 is not running or has no reading."""
    try:
        manager = "org.freedesktop.DBus.ObjectManager"
        objects = _call("/org/freedesktop/UDisks2", manager, "GetManagedObjects")
        blocks = (_bus_values(each.get(f"{_SERVICE}.Block", {})) for each in objects.values())
        name = [*os.fsencode(device), 0]
        path = next((block["Drive"] for block in blocks if block.get("Device") == name), None)
        drive = _bus_values(objects[path][f"{_SERVICE}.Drive"])
        for interface, convert in ((_NVME, _nvme_report), (_ATA, _ata_report)):
            smart = _bus_values(objects[path].get(interface, {}))
            if smart.get("SmartUpdated"):
                attributes = _call(path, interface, "SmartGetAttributes", "a{sv}", "0")
                return _description(drive) | convert(smart, attributes)
    except (DrivelabError, LookupError, TypeError, ValueError):
        pass
    return {}


def _call(path: str | None, *call: str) -> Any:
    # Starting the daemon would make it probe every disk, perhaps during a measurement.
    options = ("--system", "--json=short", "--auto-start=no")
    reply = run_tool(
        "busctl", *options, "call", _SERVICE, str(path), *call, timeout_s=_BUS_TIMEOUT_S
    )
    return json.loads(reply)["data"][0]


def _bus_values(variants: ToolReport) -> ToolReport:
    return {name: variant["data"] for name, variant in variants.items()}


def _description(drive: ToolReport) -> ToolReport:
    return {
        "source": "UDisks2",
        "model_name": drive["Model"],
        "firmware_version": drive["Revision"],
        "user_capacity": {"bytes": drive["Size"]},
        "rotation_rate": drive["RotationRate"],  # -1 for a disk of unknown speed
    }


def _nvme_report(smart: ToolReport, attributes: ToolReport) -> ToolReport:
    counts, warnings = _bus_values(attributes), smart["SmartCriticalWarning"]
    log = {name: counts.get(name) for name in _NVME_COUNTS} | {
        "critical_warning": sum(1 << bit for bit, name in enumerate(_WARNINGS) if name in warnings),
        "power_on_hours": smart["SmartPowerOnHours"],
        "data_units_written": counts.get("total_data_written", 0) // UNIT_BYTES,
    }
    result = _FAILED_NVME_TESTS.get(smart["SmartSelftestStatus"])
    return {
        "nvme_smart_health_information_log": log,
        "nvme_self_test_log": {"table": [{"self_test_result": {"value": result}}]},
    }


def _ata_report(smart: ToolReport, attributes: list[list[Any]]) -> ToolReport:
    table = [
        {
            "id": number,
            "name": name,
            "value": value,  # -1 where it is unknown
            "when_failed": "now" if 0 < value <= threshold else "",
            "raw": {"value": pretty if unit in _PLAIN_UNITS else None},
        }
        for number, name, _, value, _, threshold, pretty, unit, _ in attributes
    ]
    seconds = smart["SmartPowerOnSeconds"]
    test = {"status": {"passed": not smart["SmartSelftestStatus"].startswith(("error", "fatal"))}}
    return {
        "smart_status": {"passed": not smart["SmartFailing"]},
        "power_on_time": {"hours": seconds // 3600 if seconds else None},
        "ata_smart_attributes": {"table": table},
        "ata_smart_self_test_log": {"standard": {"table": [test]}},
    }
