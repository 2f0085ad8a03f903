"""What the sections of a user's job will do: where, for how long and moving how much."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from drivelab.fio.options import seconds
from drivelab.plans.steps import JobSection, OwnJob


@dataclass(frozen=True)
class Extent:
    """Of one section, from checked options in which `size` is a byte count."""

    options: Mapping[str, str]

    def _number(self, name: str, default: int = 0) -> int:
        return int(self.options.get(name, default))

    def _seconds(self, name: str) -> float:
        return seconds(self.options.get(name, "0us"))

    @property
    def workers(self) -> int:
        return self._number("numjobs", 1)

    @property
    def depth(self) -> int:
        return self._number("iodepth", 1)

    @property
    def blocks_bytes(self) -> list[int]:
        """The block sizes that it names, smallest first."""
        given = self.options.get("bssplit") or self.options.get("bsrange") or self.options.get("bs")
        return sorted(map(int, re.findall(r"(?:^|[-:,])(\d+)", given or "4096")))

    @property
    def last_start_bytes(self) -> int:
        return self._number("offset") + (self.workers - 1) * self._number("offset_increment")

    @property
    def end_bytes(self) -> int:
        return self.last_start_bytes + self._number("size")

    @property
    def write_share(self) -> float:
        rw = self.options.get("rw", "read").removeprefix("rand")
        return {"read": 0, "write": 1}.get(rw, 1 - self._number("rwmixread", 50) / 100)

    @property
    def runtime_s(self) -> float | None:
        return self._seconds("runtime") or None

    @property
    def lead_in_s(self) -> float:
        return self._seconds("startdelay") + self._seconds("ramp_time")

    @property
    def most_bytes(self) -> int | None:
        """For all workers together; None where only time stops it."""
        if self._number("time_based"):
            return None
        each = self._number("io_size") or self._number("size") * self._number("loops", 1)
        return each * self.workers

    @property
    def paced_bytes_per_s(self) -> float:
        block, limits = self.blocks_bytes[0], [inf]
        for name, unit in (("rate", 1), ("rate_iops", block)):
            limits.append(max(map(int, self.options.get(name, "0").split(","))) * unit or inf)
        if pause_s := self._seconds("thinktime"):
            limits.append(block * (self._number("thinktime_blocks") or 1) / pause_s)
        return min(limits) * self.workers

    @property
    def log_interval_ms(self) -> int:
        """The job's own, or about a hundred to a run."""
        suitable = 1000 if (self.runtime_s or 0) >= 60 else 100
        return self._number("log_avg_msec", suitable)


def stages(step: OwnJob) -> list[list[JobSection]]:
    """The sections that run together: a `stonewall` waits for all before it."""
    found: list[list[JobSection]] = []
    for section in step.sections:
        if not found or section.options.get("stonewall") == "1":
            found.append([])
        found[-1].append(section)
    return found
