"""The health of a SATA hard disk or SSD."""

import math
import re

from drivelab.drives.base import Alarm, Health
from drivelab.drives.health import writes
from drivelab.drives.health.attributes import Attribute, Attributes
from drivelab.drives.health.fields import ToolReport, count, find
from drivelab.drives.health.makers import LIFE_LEFT, POWER_LOSSES, SPARE_LEFT

_REPLACED, _END_TO_END, _UNCORRECTED, _PENDING, _UNCORRECTABLE = 5, 184, 187, 197, 198
_TEMPERATURES, _HOTTEST_C = (194, 190), 127
_WORD = 2**16
_FULL_SCALE = 255
# No flash is rated for under 300 erase cycles. Without a count of cycles, wear is bounded by
# the number of full-drive writes; more tightly for the ATA statistic, which is often wrong.
_MOST_PERCENT_A_CYCLE = 1 / 3
_MOST_OWN_PERCENT_A_FILL, _MOST_STATED_PERCENT_A_FILL = 25, 2
_WEAR_SLACK_PERCENT = 10
_ALARMS: dict[Alarm, str] = {
    "heat": "(?i)temperature",
    "wear": "(?i)life|wear|write/erase",
    "spare": "(?i)rese?rve?d|rsvd|spare",
}


def parse_ata(report: ToolReport) -> Health:
    drive = Attributes(report)
    written_bytes = writes.host_bytes(drive)
    flash_bytes, resolution_bytes = writes.flash_bytes(drive)
    passed = find(report, "smart_status", "passed")
    failing = {each: _alarm(each, drive) for each in drive.by_number.values() if each.failing}
    alarms = [alarm for alarm in _ALARMS if alarm in failing.values()]
    # Other attributes pass their limits harmlessly, as a count of starts does.
    serious = [
        each.name if not each.name.startswith("Unknown") else f"attribute {each.number}"
        for each, alarm in failing.items()
        if not alarm and (passed is False or (each.number in (_REPLACED, _END_TO_END) and each.raw))
    ]
    power_losses, throttling = drive.named(POWER_LOSSES), drive.named(["Thermal_Throttling_Cnt"])
    health = Health(
        hard_disk=drive.hard_disk,
        host_written_bytes=written_bytes,
        flash_written_bytes=flash_bytes,
        flash_resolution_bytes=resolution_bytes,
        throttle_events=throttling.raw if throttling else None,
        power_on_hours=drive.hours,
        unsafe_shutdowns=power_losses.raw if power_losses else None,
        passed=True if alarms == ["heat"] and not serious else passed,
        alarms=alarms,
        failing_attributes=serious,
        temperature_c=_temperature_c(report, drive),
        unreadable=_unreadable(report, drive),
    )
    own = _disk_readings(drive) if drive.hard_disk else _flash_readings(drive, written_bytes)
    return health.model_copy(update=own)


def _temperature_c(report: ToolReport, drive: Attributes) -> int | None:
    sensors = (drive.by_number[number] for number in _TEMPERATURES if number in drive.by_number)
    readings = [
        *(each.raw for each in sensors if "Temp" in each.name),
        drive.statistics.get("Current Temperature"),
        count(find(report, "ata_sct_status", "temperature", "current")),
    ]
    return next((each for each in readings if each and each <= _HOTTEST_C), None)


def _unreadable(report: ToolReport, drive: Attributes) -> list[str]:
    if report.get("ata_smart_attributes") == {}:
        return ["table of attributes"]
    gauges = [gauge[0] for gauge in (drive.family.life, drive.family.spare) if gauge]
    deciding = {_REPLACED, _UNCORRECTED, _PENDING, _UNCORRECTABLE, *drive.family.errors, *gauges}
    lost = (each for each in drive.by_number.values() if each.raw is None)
    return [f"attribute {each.number}" for each in lost if each.number in deciding]


def _alarm(attribute: Attribute, drive: Attributes) -> Alarm | None:
    if drive.family.life and attribute.number == drive.family.life[0]:
        return "wear"
    return next((alarm for alarm, name in _ALARMS.items() if re.search(name, attribute.name)), None)


def _disk_readings(drive: Attributes) -> dict[str, int | None]:
    def lowest_word(number: int) -> int | None:
        """The raw value's lowest 16 bits. The higher bits hold other counters."""
        raw = drive.raw(number)
        return None if raw is None else raw % _WORD

    def sectors(number: int) -> int | None:
        """A count of sectors, or None if it has wrapped below zero, as on some disks."""
        found = lowest_word(number)
        return None if found is None or found > _WORD - 256 else found

    errors = lowest_word(_UNCORRECTED)
    stated_errors = drive.statistics.get("Number of Reported Uncorrectable Errors")
    return {
        "replaced_sectors": sectors(_REPLACED),
        "pending_sectors": sectors(_PENDING),
        "uncorrectable_sectors": sectors(_UNCORRECTABLE),
        "media_errors": stated_errors if errors is None else errors,
    }


def _flash_readings(drive: Attributes, written_bytes: int | None) -> dict[str, int | None]:
    # The statistic of errors is left out: many SSDs count corrected errors in it.
    errors = (_flash_count(drive, number) for number in drive.family.errors)
    return {
        "worn_percent": _wear(drive, written_bytes),
        "spare_percent": _spare(drive),
        "replaced_sectors": _replaced_blocks(drive),
        "pending_sectors": _flash_count(drive, drive.family.pending),
        "media_errors": next((each for each in errors if each is not None), None),
    }


def _flash_count(drive: Attributes, number: int | None) -> int | None:
    """An attribute's count, or None if the maker uses the attribute for something else."""
    if number not in drive.by_number:
        return None
    attribute = drive.by_number[number]
    if re.search("Tot_Ct|GiB|JMF|Not_In_Use", attribute.name) or attribute.raw is None:
        return None
    return attribute.raw if attribute.raw < (2**24 if number == _UNCORRECTED else _WORD) else None


def _replaced_blocks(drive: Attributes) -> int | None:
    blocks = _flash_count(drive, _REPLACED)
    # Some count the sectors in those blocks, and some repeat the normalised value of 100.
    if blocks and (blocks % 1024 == 0 or blocks == drive.by_number[_REPLACED].value == 100):
        return None
    return blocks


def _spare(drive: Attributes) -> int | None:
    gauge = drive.gauge(drive.family.spare, SPARE_LEFT)
    if gauge is None or (left := drive.read(gauge)) is None or left > 100:
        return None
    # A drive that does not keep the figure gives 0, with no alarm.
    return left if left or drive.by_number[gauge[0]].failing else None


def _wear(drive: Attributes, written_bytes: int | None) -> int | None:
    """Percent of life used: the maker's attribute or, if missing or stuck, the statistic."""
    own, stated = _own_wear(drive), drive.statistics.get("Percentage Used Endurance Indicator")
    fills = (written_bytes or math.inf) / (drive.capacity_bytes or 1)
    cycles = drive.erase_cycles

    def is_possible(used: int, percent_a_fill: float) -> bool:
        """Whether the writes could have used this much. Some drives give life left instead."""
        most = cycles * _MOST_PERCENT_A_CYCLE if cycles else fills * percent_a_fill
        return used <= most + _WEAR_SLACK_PERCENT

    if own is not None and not is_possible(own, _MOST_OWN_PERCENT_A_FILL):
        own = None
    if stated is None or not is_possible(stated, _MOST_STATED_PERCENT_A_FILL):
        return own
    if stated == _FULL_SCALE and (own == 0 or not written_bytes):
        return own  # SandForce's way to say that it keeps no such figure
    return max(own or 0, stated) if not own or own >= 99 else own


def _own_wear(drive: Attributes) -> int | None:
    gauge = drive.gauge(drive.family.life, LIFE_LEFT)
    if gauge is None or (left := drive.read(gauge)) is None:
        return None
    if left > 100 and drive.family.life_goes_negative:
        left -= 256
    return 100 - left if left <= 100 else None
