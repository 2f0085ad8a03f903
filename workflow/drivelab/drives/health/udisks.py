"""UDisks2's last reading of a drive, which any user may ask for, in the keys of smartctl's JSON.

It can be ten minutes old, so the temperature is left out.
"""

import json
import os
from pathlib import Path
from typing import Any

from drivelab.drives.health.fields import ToolReport
from drivelab.drives.health.nvme import UNIT_BYTES
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool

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
        blocks = (_values(each.get(f"{_SERVICE}.Block", {})) for each in objects.values())
        name = [*os.fsencode(device), 0]
        path = next((block["Drive"] for block in blocks if block.get("Device") == name), None)
        drive = _values(objects[path][f"{_SERVICE}.Drive"])
        for interface, convert in ((_NVME, _nvme_report), (_ATA, _ata_report)):
            smart = _values(objects[path].get(interface, {}))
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


def _values(variants: ToolReport) -> ToolReport:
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
    counts, warnings = _values(attributes), smart["SmartCriticalWarning"]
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
