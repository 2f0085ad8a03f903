"""The health of a SATA hard disk or SSD, from the attributes and statistics in its report."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from drivelab.drives.base import Alarm, Health
from drivelab.drives.health import makers
from drivelab.drives.health.fields import ToolReport, believable_hours, capacity_bytes, count, find
from drivelab.values.units import GB, GIB, KB, MB, MIB

_FIRST_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_THREE_WORDS = re.compile(r"(\d+) (\d+) (\d+)")
_SPIN_UP_TIME, _HOURS = 3, 9
# A larger number packs the least, the most and the mean.
_MOST_ERASE_CYCLES = 2**16


@dataclass(frozen=True)
class Attribute:
    number: int
    name: str
    value: int | None
    """The normalised value, which falls as the drive gets worse."""
    raw: int | None
    failing: bool
    printed: str
    """The raw value as smartctl prints it."""


def _raw(row: ToolReport) -> int | None:
    """`raw.value` may pack several counters; `raw.string` starts with the one that is meant."""
    if match := _FIRST_NUMBER.match(str(find(row, "raw", "string"))):
        return int(match[0], 16 if match[0].startswith("0x") else 10)
    return count(find(row, "raw", "value"))


def _third_byte(attribute: Attribute) -> int | None:
    """Byte 3 of a packed six-byte raw value. None for a 16-bit value, whose meaning differs."""
    packed = attribute.raw or 0
    if words := _THREE_WORDS.fullmatch(attribute.printed):
        packed = int(words[1]) << 32 | int(words[2]) << 16 | int(words[3])
    return packed >> 24 & 0xFF if packed >> 16 else None


class Attributes:
    def __init__(self, report: ToolReport) -> None:
        self.by_number = {
            int(row["id"]): Attribute(
                int(row["id"]),
                row.get("name", ""),
                count(row.get("value")),
                _raw(row),
                row.get("when_failed") == "now",
                str(find(row, "raw", "string")),
            )
            for row in find(report, "ata_smart_attributes", "table") or []
        }
        self.by_name = {each.name: each for each in self.by_number.values()}
        self.statistics = {
            " ".join(str(row.get("name")).split()): count(row.get("value"))
            for page in find(report, "ata_device_statistics", "pages") or []
            for row in page.get("table", [])
        }
        """ATA's device statistics, which should mean the same on every drive."""
        self.names_are_known = bool(report.get("in_smartctl_database"))
        self.capacity_bytes = capacity_bytes(report)
        self.sector_bytes = count(report.get("logical_block_size")) or makers.SECTOR
        clock = self.by_number.get(_HOURS)
        self.hours = believable_hours(
            find(report, "power_on_time", "hours"),
            clock.raw if clock and clock.name.startswith("Power_On") else None,
            self.statistics.get("Power-on Hours"),
        )
        # Disks from before 2008 state no rotation rate.
        rate = count(report.get("rotation_rate"))
        self.hard_disk = _SPIN_UP_TIME in self.by_number if rate is None else rate > 0
        model = f"{report.get('model_name')} {report.get('firmware_version')}"
        self.family = makers.Family() if self.hard_disk else makers.family_of(self.by_number, model)
        cycles = self.raw(self.family.erase_cycles) or 0
        self.erase_cycles = cycles if 0 < cycles < _MOST_ERASE_CYCLES else None

    def raw(self, number: int | None) -> int | None:
        return self.by_number[number].raw if number in self.by_number else None

    def named(self, names: Iterable[str]) -> Attribute | None:
        return next((self.by_name[name] for name in names if name in self.by_name), None)

    def gauge(self, known: makers.Gauge | None, names: Iterable[str]) -> makers.Gauge | None:
        """The family's known gauge, or else an attribute that smartctl's database names."""
        if known:
            return known if known[0] in self.by_number else None
        named = self.named(names) if self.names_are_known and not self.hard_disk else None
        return (named.number, "value") if named else None

    def read(self, gauge: makers.Gauge) -> int | None:
        attribute = self.by_number[gauge[0]]
        if gauge[1] == "third byte":
            used = _third_byte(attribute)
            return None if used is None else 100 - used
        return attribute.raw if gauge[1] == "raw" else attribute.value


_USUAL_UNITS = (makers.SECTOR, 32 * MIB, GIB)
_ALL_UNITS = (*_USUAL_UNITS, MIB, 16 * MIB, GB)
_WRAP_SECTORS = 2**32
_LEAST_BYTES_AN_HOUR = 100 * KB
_MOST_BYTES_AN_HOUR = 3600 * 500 * MB
_BUSY_DISK_BYTES_AN_HOUR = 3600 * 10 * MB
_MOST_FILLS = 30_000
# A compressing controller or a cache can spare the flash most of a write.
_MOST_FILLS_A_CYCLE = 10
_MOST_CYCLES_A_FILL = 2000
_SANDFORCE_FLASH, _SANDFORCE_HOST = 233, 234
_EARLY_SANDFORCE_STEP_GIB = 64


def host_bytes(drive: Attributes) -> int | None:
    if not drive.family.writes:
        return None
    numbered = (drive.by_number[n] for n in drive.family.writes if n in drive.by_number)
    attribute = next(numbered, None) or drive.named(makers.HOST_UNITS)
    units = (attribute and attribute.raw) or 0
    stated = (drive.statistics.get("Logical Sectors Written") or 0) * drive.sector_bytes
    if drive.hard_disk:
        figures = _disk_figures(units, stated, drive)
    else:
        figures = _flash_figures(units, attribute.name if attribute else "", stated, drive)
    return next((figure for figure in figures if _is_possible(figure, drive)), None)


def _disk_figures(sectors: int, stated_bytes: int, drive: Attributes) -> Iterator[int]:
    # On older disks the attribute wraps, or its upper bits hold something else.
    written = sectors * drive.sector_bytes
    if sectors > _WRAP_SECTORS and written <= (drive.hours or 0) * _BUSY_DISK_BYTES_AN_HOUR:
        yield written
    yield stated_bytes


def _flash_figures(units: int, name: str, stated_bytes: int, drive: Attributes) -> Iterator[int]:
    """Candidate totals, best first. The attribute has no standard unit; the statistic wraps."""
    yield from (units * unit for unit in _ALL_UNITS if _agrees(units, unit, stated_bytes))
    known = [unit for unit in (drive.family.write_unit_bytes, makers.HOST_UNITS.get(name)) if unit]
    yield from (units * unit for unit in known)
    possible = [units * unit for unit in _USUAL_UNITS if _is_possible(units * unit, drive)]
    # Only a large count of sectors is clear enough to overrule a known unit.
    if len(possible) == 1 and (not known or possible[0] == units * makers.SECTOR > GB):
        yield possible[0]
    yield stated_bytes


def _agrees(units: int, unit_bytes: int, stated_bytes: int) -> bool:
    """Whether the attribute in this unit matches the statistic, which may have wrapped."""
    if not stated_bytes:
        return False
    written, slack = units * unit_bytes, max(2 * unit_bytes, 64 * MIB)
    wrapped = written % (_WRAP_SECTORS * makers.SECTOR)
    return abs(written - stated_bytes) <= 0.05 * written or abs(wrapped - stated_bytes) <= slack


def _is_possible(written_bytes: int, drive: Attributes) -> bool:
    """Whether a total is plausible for the drive's hours, size and wear."""
    if written_bytes < max(MB, (drive.hours or 0) * _LEAST_BYTES_AN_HOUR):
        return False
    if drive.hours and written_bytes > (drive.hours + 1) * _MOST_BYTES_AN_HOUR:
        return False
    if not drive.capacity_bytes:
        return True
    fills, cycles = written_bytes / drive.capacity_bytes, drive.erase_cycles
    if cycles and not cycles / _MOST_CYCLES_A_FILL <= fills <= (cycles + 10) * _MOST_FILLS_A_CYCLE:
        return False
    return fills <= _MOST_FILLS


def _flash_writes(drive: Attributes) -> tuple[int | None, int]:
    """Bytes written to the flash, and the resolution of that count."""
    raw = {name: each.raw for name, each in drive.by_name.items() if each.raw is not None}
    for names, unit_bytes in makers.FLASH_UNITS.items():
        if all(name in raw for name in names):
            return sum(raw[name] for name in names) * unit_bytes, len(names) * unit_bytes
    flash = drive.by_number.get(_SANDFORCE_FLASH)
    if flash is None or flash.name != "SandForce_Internal" or flash.raw is None:
        return None, 1
    counts = (flash.raw, drive.raw(_SANDFORCE_HOST) or 0)
    coarse = all(gib % _EARLY_SANDFORCE_STEP_GIB == 0 for gib in counts)
    return flash.raw * GIB, (_EARLY_SANDFORCE_STEP_GIB if coarse else 1) * GIB


_REPLACED, _END_TO_END, _UNCORRECTED, PENDING, _UNCORRECTABLE = 5, 184, 187, 197, 198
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
    written_bytes = host_bytes(drive)
    flash_bytes, resolution_bytes = _flash_writes(drive)
    passed = find(report, "smart_status", "passed")
    failing = {each: _alarm(each, drive) for each in drive.by_number.values() if each.failing}
    alarms = [alarm for alarm in _ALARMS if alarm in failing.values()]
    # Other attributes pass their limits harmlessly, as a count of starts does.
    serious = [
        each.name if not each.name.startswith("Unknown") else f"attribute {each.number}"
        for each, alarm in failing.items()
        if not alarm and (passed is False or (each.number in (_REPLACED, _END_TO_END) and each.raw))
    ]
    power_losses = drive.named(makers.POWER_LOSSES)
    throttling = drive.by_name.get("Thermal_Throttling_Cnt")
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
    return health.replace(**own)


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
    deciding = {_REPLACED, _UNCORRECTED, PENDING, _UNCORRECTABLE, *drive.family.errors, *gauges}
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
        "pending_sectors": sectors(PENDING),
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
    gauge = drive.gauge(drive.family.spare, makers.SPARE_LEFT)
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
    gauge = drive.gauge(drive.family.life, makers.LIFE_LEFT)
    if gauge is None or (left := drive.read(gauge)) is None:
        return None
    if left > 100 and drive.family.life_goes_negative:
        left -= 256
    return 100 - left if left <= 100 else None
