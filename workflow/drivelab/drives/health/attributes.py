"""An ATA drive's attributes and statistics, out of smartctl's report."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from drivelab.drives.health.fields import ToolReport, believable_hours, capacity_bytes, count, find
from drivelab.drives.health.makers import SECTOR, Family, Gauge, family_of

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
    """Of the raw value's six. A value of one word has another meaning."""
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
        self.sector_bytes = count(report.get("logical_block_size")) or SECTOR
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
        self.family = Family() if self.hard_disk else family_of(self.by_number, model)
        cycles = self.raw(self.family.erase_cycles) or 0
        self.erase_cycles = cycles if 0 < cycles < _MOST_ERASE_CYCLES else None

    def raw(self, number: int | None) -> int | None:
        return self.by_number[number].raw if number in self.by_number else None

    def named(self, names: Iterable[str]) -> Attribute | None:
        return next((self.by_name[name] for name in names if name in self.by_name), None)

    def gauge(self, known: Gauge | None, names: Iterable[str]) -> Gauge | None:
        """The family's known gauge, or else an attribute that smartctl's database names."""
        if known:
            return known if known[0] in self.by_number else None
        named = self.named(names) if self.names_are_known and not self.hard_disk else None
        return (named.number, "value") if named else None

    def read(self, gauge: Gauge) -> int | None:
        attribute = self.by_number[gauge[0]]
        if gauge[1] == "third byte":
            used = _third_byte(attribute)
            return None if used is None else 100 - used
        return attribute.raw if gauge[1] == "raw" else attribute.value
