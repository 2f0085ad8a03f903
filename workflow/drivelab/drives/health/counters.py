"""Readings cheap enough to take while fio runs."""

import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from drivelab.drives import macos
from drivelab.drives.health.query import read_temperature
from drivelab.drives.link import Link
from drivelab.drives.linux.blocktree import attribute, device_of, disks_beneath, node_of
from drivelab.drives.linux.inventory import SECTOR_BYTES
from drivelab.drives.linux.link import read_link
from drivelab.drives.linux.tiers import HybridMembers, find_hybrid
from drivelab.drives.settings import MemberNames
from drivelab.system.errors import DrivelabError

_TOTALS = ("read_bytes", "written_bytes", "discarded_bytes")
_MEMBER_TOTALS = ("reads", "writes", "read_bytes", "written_bytes")
_SENSORS = ("device/hwmon*", "device/hwmon/hwmon*", "device/nvme*/hwmon*")
_NVME_SENSOR_INTERVAL_S = 1
# Asking a SATA drive its temperature empties its queue, whether hwmon or smartctl asks.
_COMMAND_INTERVAL_S = 10
_PATIENCE_S = 0.02


class Counters:
    """I/O totals and temperature of a device, and of its members if it is a hybrid."""

    def __init__(self, device: Path | None, members: MemberNames | None) -> None:
        self._on_mac = sys.platform == "darwin"
        hybrid = None
        if self._on_mac:
            self._devices, hybrid = macos.members_of(device) if device else ([], None)
            disks = self._devices
        else:
            node = node_of(device) if device else None
            self._devices = [node] if node else []
            hybrid = find_hybrid(node) if node else None
            disks = disks_beneath(self._devices)
        # The whole disk, where there is just one: its other partitions compete too.
        self._only_disk = disks[0] if len(disks) == 1 else None
        if members:
            fast, slow = self._named("fast", members.fast), self._named("slow", members.slow)
            if fast == slow:
                raise DrivelabError("`members` names one device twice. Name two different ones.")
            hybrid = HybridMembers(hybrid.tiering if hybrid else "named members", [fast], [slow])
        if hybrid:
            disks = hybrid.fast if self._on_mac else disks_beneath(hybrid.fast)
        self._hybrid = hybrid
        self._thermometer = _thermometer_for(disks[0]) if len(disks) == 1 else None
        self.tiering: str | None = hybrid.tiering if hybrid else None

    def sample(self) -> dict[str, float]:
        readings = self._summed(self._devices, _TOTALS)
        if self._hybrid:
            readings |= self._summed(self._hybrid.fast, _MEMBER_TOTALS, "fast_")
            readings |= self._summed(self._hybrid.slow, _MEMBER_TOTALS, "slow_")
        if self._thermometer and (temperature_c := self._thermometer.read()) is not None:
            readings["temperature_c"] = temperature_c
        return readings

    def link_speed(self) -> Link | None:
        return read_link(self._only_disk) if self._only_disk and not self._on_mac else None

    def traffic(self) -> tuple[float, float] | None:
        members = [self._only_disk] if self._only_disk else self._devices
        totals = self._summed(members, _TOTALS)
        return (totals["read_bytes"], totals["written_bytes"]) if totals else None

    def _named(self, role: str, name: str) -> Path:
        member = macos.whole_disk(name) if self._on_mac else node_of(Path(name))
        if member is None or not self._totals(member):
            raise DrivelabError(
                f"`members.{role}`: {name} is not a block device of this machine. "
                "Use a device that `drivelab drives` lists, or one of its partitions."
            )
        return member

    def _totals(self, member: Path) -> dict[str, float]:
        return _psutil_totals(member) if self._on_mac else parse_stat(attribute(member, "stat"))

    def _summed(
        self, members: list[Path], keys: tuple[str, ...], prefix: str = ""
    ) -> dict[str, float]:
        totals = [self._totals(member) for member in members]
        return {
            prefix + key: sum(each[key] for each in totals)
            for key in keys
            if totals and all(key in each for each in totals)
        }


def parse_stat(text: str) -> dict[str, float]:
    """Parse a block device's `stat` file. Kernels before 4.18 do not count discards."""
    fields = text.split()
    layout = {
        "reads": (0, 1),
        "read_bytes": (2, SECTOR_BYTES),
        "writes": (4, 1),
        "written_bytes": (6, SECTOR_BYTES),
        "discarded_bytes": (13, SECTOR_BYTES),
    }
    return {key: int(fields[at]) * unit for key, (at, unit) in layout.items() if at < len(fields)}


def _psutil_totals(disk: Path) -> dict[str, float]:
    with suppress(KeyError, OSError, RuntimeError):
        io = psutil.disk_io_counters(perdisk=True)[disk.name]
        values = (io.read_count, io.write_count, io.read_bytes, io.write_bytes)
        return dict(zip(_MEMBER_TOTALS, values, strict=True))
    return {}


class Thermometer:
    """Asks in the background, because a busy drive can take seconds to answer."""

    def __init__(self, ask: Callable[[], float | None], interval_s: float) -> None:
        self._ask = ask
        self._interval_s = interval_s
        self._asked_at_s = -math.inf
        self._asking: threading.Thread | None = None
        self._latest: tuple[float, float] | None = None

    def read(self) -> float | None:
        """The latest temperature, unless it is stale. A drive that has none is asked only once."""
        now_s = time.monotonic()
        due = now_s - self._asked_at_s >= self._interval_s
        if self._asking is None or (due and self._latest and not self._asking.is_alive()):
            self._asked_at_s = now_s
            self._asking = threading.Thread(target=self._update, daemon=True)
            self._asking.start()
            self._asking.join(_PATIENCE_S)
        if self._latest is None:
            return None
        read_at_s, temperature_c = self._latest
        return temperature_c if now_s - read_at_s <= 2 * self._interval_s else None

    def _update(self) -> None:
        if (temperature_c := self._ask()) is not None:
            self._latest = (time.monotonic(), temperature_c)


def _thermometer_for(disk: Path) -> Thermometer:
    sensors = (path for folder in _SENSORS for path in disk.glob(f"{folder}/temp1_input"))
    sensor = next(sensors, None)
    if sensor is None:
        return Thermometer(partial(read_temperature, device_of(disk)), _COMMAND_INTERVAL_S)
    interval_s = _NVME_SENSOR_INTERVAL_S if disk.name.startswith("nvme") else _COMMAND_INTERVAL_S
    return Thermometer(partial(_read_sensor, sensor), interval_s)


def _read_sensor(sensor: Path) -> float | None:
    millidegrees = attribute(sensor.parent, sensor.name)
    return int(millidegrees) / 1000 if millidegrees else None
