"""Asking a drive for its own account of its health. Nothing here raises."""

import json
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from drivelab.drives import macos
from drivelab.drives.base import Health
from drivelab.drives.smart import Report, parse_diskutil, parse_nvme_log, parse_smartctl
from drivelab.errors import DrivelabError
from drivelab.tools import find_tool, run_tool

_WITHOUT_SMART = re.compile(r"(loop|zram|ram|nbd|rbd|md|dm-|bcache)\d+|x?vd[a-z]+")
# The status is a bit mask, and a failing drive's report is the one that matters most.
_ANY_STATUS = range(256)
_TIMEOUT_S = 20


def read_health(device: Path) -> Health | None:
    accounts = list(_accounts(device, "--info", "--health", "--attributes", "--log=devstat"))
    if not accounts:
        return None
    # Of the NVMe tools, only nvme-cli counts throttling.
    counts = (each.throttle_events for each in accounts if each.throttle_events is not None)
    return accounts[0].model_copy(update={"throttle_events": next(counts, None)})


def read_temperature(device: Path) -> float | None:
    health = next(_accounts(device, "--attributes"), None)
    return health.temperature_c if health else None


def why_no_health(device: Path) -> str | None:
    """A sentence for the report, or None where there is health data."""
    if not _may_have_smart(device):
        return "There is no health data: a virtual device keeps none."
    if read_health(device):
        return None
    if not find_tool("smartctl"):
        return "There is no health data: smartctl is missing. Install smartmontools to get it."
    if os.geteuid() and platform.system() != "Darwin":
        return "There is no health data: reading it needs permission. Run as root to get it."
    return "There is no health data: the drive, or its enclosure, reports none."


def _may_have_smart(device: Path) -> bool:
    return not _WITHOUT_SMART.fullmatch(device.resolve().name)


def _accounts(device: Path, *smartctl_options: str) -> Iterator[Health]:
    if not _may_have_smart(device):
        return
    device = device.resolve()
    if health := parse_smartctl(_ask("smartctl", "--json", *smartctl_options, device)):
        yield health
    if device.name.startswith("nvme") and (
        health := parse_nvme_log(_ask("nvme", "smart-log", device, "--output-format=json"))
    ):
        yield health
    if platform.system() == "Darwin" and (health := parse_diskutil(macos.disk_info(str(device)))):
        yield health


def _ask(*command: str | Path) -> Report:
    try:
        report = json.loads(run_tool(*command, ok=_ANY_STATUS, timeout_s=_TIMEOUT_S))
    except (DrivelabError, ValueError):
        return {}
    return report if isinstance(report, dict) else {}
