"""NVMe's health log, as each tool prints it."""

from drivelab.drives.base import Alarm, Health
from drivelab.drives.health.fields import ToolReport, believable_hours, count, find, unreadable

UNIT_BYTES = 512_000
WARNING_BITS: dict[Alarm, int] = {
    "spare": 0x01,
    "heat": 0x02,
    "reliability": 0x04,
    "read-only": 0x08,
    "backup": 0x10,
}
_ZERO_CELSIUS_K = 273
_DECIDING = {
    "critical_warning": "critical warning",
    "media_errors": "count of media errors",
    "percent_used": "share of life used",
    "avail_spare": "share of spare blocks",
}
_SMARTCTL_NAMES = {"percentage_used": "percent_used", "available_spare": "avail_spare"}
_DISKUTIL_NAMES = {
    "TEMPERATURE": "temperature",
    "PERCENTAGE_USED": "percent_used",
    "AVAILABLE_SPARE": "avail_spare",
    # The lower halves of 128-bit counters.
    "DATA_UNITS_WRITTEN_0": "data_units_written",
    "POWER_ON_HOURS_0": "power_on_hours",
    "MEDIA_ERRORS_0": "media_errors",
    "UNSAFE_SHUTDOWNS_0": "unsafe_shutdowns",
}


def parse_log(report: ToolReport) -> Health:
    """Reads a health log whose keys are those of `nvme smart-log -o json`."""
    log = {name: count(value) for name, value in report.items()}
    warning, used = log.get("critical_warning"), log.get("percent_used")
    alarms = [alarm for alarm, bit in WARNING_BITS.items() if (warning or 0) & bit]
    if (used or 0) >= 100 and (warning or 0) & ~WARNING_BITS["heat"] == WARNING_BITS["reliability"]:
        # Most drives raise this warning the moment that their rated life is used.
        alarms = ["wear" if alarm == "reliability" else alarm for alarm in alarms]
    transitions = [log.get(f"thm_temp{level}_trans_count") for level in (1, 2)]
    counted = [each for each in transitions if each is not None]
    kelvin, units = log.get("temperature"), log.get("data_units_written")
    return Health(
        temperature_c=kelvin - _ZERO_CELSIUS_K if kelvin else None,
        # Data units count what the host sent, so they say nothing of write amplification.
        host_written_bytes=None if units is None else units * UNIT_BYTES,
        throttle_events=sum(counted) if counted else None,
        worn_percent=used,
        power_on_hours=believable_hours(log.get("power_on_hours")),
        # A drive that does not keep the figure gives 0, with no alarm.
        spare_percent=log.get("avail_spare") or (0 if "spare" in alarms else None),
        media_errors=log.get("media_errors"),
        unsafe_shutdowns=log.get("unsafe_shutdowns"),
        passed=None if warning is None else not warning & ~WARNING_BITS["heat"],
        alarms=alarms,
        unreadable=unreadable({what: report.get(name) for name, what in _DECIDING.items()}),
    )


def parse_smartctl_log(log: ToolReport) -> Health:
    """Reads smartctl's NVMe log. Its temperature, which is in Celsius, is left to the caller."""
    renamed = {_SMARTCTL_NAMES.get(name, name): value for name, value in log.items()}
    return parse_log(renamed | {"temperature": None})


def parse_diskutil(report: ToolReport) -> Health:
    health = parse_log({ours: report.get(name) for name, ours in _DISKUTIL_NAMES.items()})
    passed = {"Verified": True, "Failing": False}.get(report["SMARTStatus"])
    return health.replace(passed=passed)


def parse_ocp_flash_bytes(report: ToolReport) -> int | None:
    """`nvme ocp smart-add-log -o json`: log page 0xC0 of data-centre drives."""
    # The second spelling is that of nvme-cli 3.
    names = ("Physical media units written", "physical_media_units_written")
    halves = report.get(names[0]) or report.get(names[1])
    high, low = count(find(halves, "hi")), count(find(halves, "lo"))
    return None if high is None or low is None else high << 64 | low
