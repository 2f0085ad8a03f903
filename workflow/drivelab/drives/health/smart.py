"""Reading health out of any tool's report."""

import re
from collections.abc import Iterator
from math import remainder

from drivelab.drives.base import Alarm, Health
from drivelab.drives.health import nvme
from drivelab.drives.health.ata import parse_ata
from drivelab.drives.health.fields import ToolReport, believable_hours, count, find, unreadable
from drivelab.values.units import GB

_SCSI_LOGS = {"scsi_error_counter_log", "scsi_grown_defect_list"}
_FARM_FIGURES = {
    "poh",
    "power_on_hour",
    "logical_sector_size",
    "logical_sectors_written",
    "number_of_reallocated_sectors",
}
# The two counters of hours are saved at different moments, and SMART's may wrap.
_HOURS_APART, _HOURS_WRAP = 100, 2**16


def parse_report(report: ToolReport) -> Health | None:
    """Reads a report of smartctl, nvme-cli or diskutil; None if it is malformed or empty."""
    try:
        if "SMARTStatus" in report:
            health = nvme.parse_diskutil(report)
        elif "critical_warning" in report:
            health = nvme.parse_log(report)
        else:
            health = _parse_smartctl(report)
        readings = health.model_dump(exclude_defaults=True, warnings=False)
        return Health(**readings, report=report) if readings.keys() - {"hard_disk"} else None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None


def read_again(stored: Health) -> Health:
    """Parse a stored reading again, by today's rules, from the tool's report inside it."""
    if not stored.report:
        return stored
    health = parse_report(stored.report) or Health(report=stored.report)
    # These may have come from a second tool.
    kept = {"throttle_events", "flash_written_bytes", "flash_resolution_bytes"}
    return health.replace(**stored.model_dump(include=kept, exclude_defaults=True))


def _parse_smartctl(report: ToolReport) -> Health:
    if log := report.get("nvme_smart_health_information_log"):
        health = nvme.parse_smartctl_log(log)
    elif find(report, "device", "protocol") == "SCSI" or report.keys() & _SCSI_LOGS:
        health = _parse_scsi(report)
    else:
        health = parse_ata(report)
    temperatures = (
        find(report, "temperature", "current"),
        find(log, "temperature"),
        find(report, "scsi_environmental_reports", "temperature_1", "current"),
        health.temperature_c,
    )
    return _with_farm_log(
        health.replace(
            temperature_c=next(filter(None, temperatures), None),
            alarms=[*health.alarms, *_self_test_alarms(report)],
        ),
        farm_figures(report),
    )


def farm_figures(report: ToolReport) -> dict[str, object]:
    """The figures in Seagate's FARM log, whose pages are named differently on SATA and SAS."""
    pages = (report.get("seagate_farm_log") or {}).values()
    return {
        name: page[name]
        for page in pages
        if isinstance(page, dict)
        for name in page.keys() & _FARM_FIGURES
    }


def _with_farm_log(health: Health, figures: dict[str, object]) -> Health:
    """Sellers who reset SMART often miss this log, so it counts where it says more."""
    if unreadable(figures):
        health = health.replace(unreadable=[*health.unreadable, "FARM log"])
    farm, stated = {name: count(value) for name, value in figures.items()}, health.power_on_hours
    hours = believable_hours(farm.get("poh"), farm.get("power_on_hour"))
    if hours is None:
        return health
    hidden_hours = 0 if stated is None else max(hours - stated, 0)
    was_reset = abs(remainder(hidden_hours, _HOURS_WRAP)) > _HOURS_APART
    written = (farm.get("logical_sectors_written") or 0) * (farm.get("logical_sector_size") or 0)
    replaced = farm.get("number_of_reallocated_sectors") or 0
    return health.replace(
        hard_disk=True,
        power_on_hours=max(hours, stated or 0),
        reset_hours=stated if was_reset else None,
        host_written_bytes=max(written, health.host_written_bytes or 0) or None,
        replaced_sectors=max(replaced, health.replaced_sectors or 0) or health.replaced_sectors,
    )


def _parse_scsi(report: ToolReport) -> Health:
    log = report.get("scsi_error_counter_log", {})
    errors = {
        f"count of {kind} errors": find(log, kind, "total_uncorrected_errors") for kind in log
    }
    defects = report.get("scsi_grown_defect_list")
    pending = find(report, "scsi_pending_defects", "count")
    gigabytes = find(log, "write", "gigabytes_processed") or 0
    life_used = report.get("scsi_percentage_used_endurance_indicator")
    if life_used is None:  # the name from smartctl 7.5
        life_used = find(report, "endurance_used", "current_percent")
    used = count(life_used)
    others = {"defect list": defects, "pending defects": pending, "share of life used": life_used}
    # The additional sense code and qualifier for "specified temperature exceeded".
    hot = [find(report, "smart_status", "scsi", key) for key in ("asc", "ascq")] == [0x0B, 0x01]
    passed = hot or find(report, "smart_status", "passed")
    if passed and used is None and not report.keys() & _SCSI_LOGS:
        # A RAID controller's volume, a virtual disk or a USB bridge passes whatever lies behind it.
        passed = None
    return Health(
        hard_disk=used is None and count(report.get("rotation_rate")) != 0,
        host_written_bytes=round(float(str(gigabytes).replace(",", ".")) * GB) or None,
        worn_percent=used,
        power_on_hours=believable_hours(find(report, "power_on_time", "hours")),
        media_errors=sum(filter(None, map(count, errors.values()))) if errors else None,
        replaced_sectors=count(defects),
        pending_sectors=count(pending),
        passed=passed,
        alarms=["heat"] if hot else [],
        unreadable=unreadable(errors | others),
    )


_FAILED_ON_NVME, _FAILED_ON_SCSI = range(5, 8), range(3, 8)
_LONG_CODES = {2, 6, 130}  # in the background; and in the foreground, on SCSI and on ATA
_SCSI_LOG_ROWS = 20


def _is_long(kind: object) -> bool:
    name = str(find(kind, "string"))
    return count(kind) in _LONG_CODES or bool(re.search("(?i)extended|long", name))


def _results(report: ToolReport) -> Iterator[tuple[bool, bool]]:
    """Whether each test that ran to a result was long, and whether it passed. Latest first."""
    for log in report.get("ata_smart_self_test_log", {}).values():
        for test in find(log, "table") or []:
            if (passed := find(test, "status", "passed")) is not None:
                yield _is_long(test.get("type")), passed
    for test in find(report, "nvme_self_test_log", "table") or []:
        if (result := count(test.get("self_test_result"))) in (0, *_FAILED_ON_NVME):
            yield _is_long(test.get("self_test_code")), result == 0
    for test in (report.get(f"scsi_self_test_{row}") for row in range(_SCSI_LOG_ROWS)):
        if (result := count(find(test, "result"))) in (0, *_FAILED_ON_SCSI):
            yield _is_long(find(test, "code")), result == 0


def _self_test_alarms(report: ToolReport) -> list[Alarm]:
    """A short test reads little of the drive, so it does not clear a long one that failed."""
    results = list(_results(report))
    if results and not results[0][1]:
        return ["self-test"]
    long_passed = next((passed for is_long, passed in results if is_long), True)
    return [] if long_passed else ["long self-test"]
