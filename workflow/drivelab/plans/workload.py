"""What a job's fio options say of its workload: its kind, place, length and size."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from drivelab.fio.options import ALIASES, ALLOWED, ENGINES, SYNCHRONOUS_ENGINES, checked, seconds
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, JobSection, OwnJob

_IN_HUMAN_OUTPUT = {"rw", "bs", "bsrange", "ioengine", "iodepth", "numjobs", "group_reporting"}
_DEFAULTS = {"rw": "read", "ioengine": "psync", "iodepth": "1", "numjobs": "1", "direct": "0"}
_NO_PART_OF_WORKLOAD = {"randseed", "log_avg_msec", "stonewall", "invalidate"}
_NEUTRAL = {"random_distribution": "random", "percentage_random": "100", "kb_base": "1024"}
"""Options that shape a workload, each with the value at which it does not."""
_NEUTRAL |= {"nrfiles": "1", "nr_files": "1"}
_NEUTRAL |= dict.fromkeys(["rate", "rate_iops", "thinktime", "flow", "latency_target"], "0")
_NEUTRAL |= dict.fromkeys(["sync", "fsync", "fdatasync", "verify", "read_iolog"], "0")
_NEUTRAL |= dict.fromkeys(["zonemode", "zonesize", "dedupe_percentage", "trim_percentage"], "0")
_CACHING_ENGINES = (*ENGINES, "windowsaio", "solarisaio", "mmap")
_SHOWN_BESIDES = ("zonemode", "verify", "nrfiles", "hipri", "fixedbufs", "sqthread_poll")
_NOT_DRIVES = ("null", "cpuio", "exec", "net", "netsplice", "mmap", "falloc", "ftruncate")


@dataclass(frozen=True)
class Workload:
    pattern: str | None
    read_percent: int | None
    block_bytes: int | None
    depth: int | None
    compressible_percent: int | None
    engine: str | None
    direct: bool | None
    plain: bool
    """No option is known to pace, flush, skew or divert its transfers."""


def is_complete(options: Mapping[str, str]) -> bool:
    """Whether an absent option had fio's default. Only JSON lists them all."""
    return bool(options.keys() - _IN_HUMAN_OUTPUT)


def comparable(options: Mapping[str, str]) -> dict[str, str]:
    """The options that shape a workload, each in one spelling. None of them names a path."""
    found = dict(_DEFAULTS) if is_complete(options) else {}
    for name, value in options.items():
        if ALIASES.get(name, name) in ALLOWED or name in _SHOWN_BESIDES:
            try:
                found |= [checked(name, value)]
            except ValueError:
                plain = re.fullmatch(r"[\w.,:%-]{1,40}", value or "1")
                found[ALIASES.get(name, name)] = plain[0] if plain else "other"
    if is_complete(options) and not found.keys() & {"bs", "bsrange", "bssplit"}:
        found["bs"] = "4096"
    return {name: found[name] for name in sorted(found.keys() - _NO_PART_OF_WORKLOAD)}


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None


def _written_data(options: Mapping[str, str]) -> int | None:
    """fio's default buffers are neither: one random block, slightly changed and sent again."""
    share = _number(options.get("buffer_compress_percentage"))
    if options.get("dedupe_percentage", "0") != "0" or "verify" in options:
        return None
    if options.get("zero_buffers") == "1" or "buffer_pattern" in options:
        return None if share else REPEATING
    return share or (INCOMPRESSIBLE if options.get("refill_buffers") == "1" else None)


def workload_of(given: Mapping[str, str]) -> Workload:
    options = comparable(given)
    rw, engine = options.get("rw", ""), options.get("ioengine")
    mixed = _number(options.get("rwmixread", "50" if is_complete(given) else None))
    shares = {"read": 100, "write": 0, "rw": mixed}
    read_percent = shares.get(rw.removeprefix("rand"))
    pattern = "random" if rw.startswith("rand") else "sequential"
    shaped = any(given.get(name, value) not in (value, "none") for name, value in _NEUTRAL.items())
    direct = {"0": False, "1": True}.get(options.get("direct", ""))
    # A read meets whatever was written before, and a pattern in single quotes is a file's content.
    is_data_told = read_percent == 0 and "'" not in given.get("buffer_pattern", "")
    varied = options.keys() & {"bsrange", "bssplit"}
    return Workload(
        pattern=pattern if rw.removeprefix("rand") in shares else None,
        read_percent=read_percent,
        block_bytes=None if varied else _number(options.get("bs")),
        depth=1 if engine in SYNCHRONOUS_ENGINES else _number(options.get("iodepth")),
        compressible_percent=_written_data(options) if is_data_told else None,
        engine=engine,
        direct=direct if direct or engine in _CACHING_ENGINES else None,
        plain=not shaped and engine not in _NOT_DRIVES,
    )


@dataclass(frozen=True)
class Extent:
    """Where a section reads and writes. Its options are already checked, with `size` in bytes."""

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
    def starts_bytes(self) -> list[int]:
        """Where each worker's range begins."""
        first, apart = self._number("offset"), self._number("offset_increment")
        return [first + worker * apart for worker in range(self.workers)]

    @property
    def size_bytes(self) -> int:
        return self._number("size")

    @property
    def end_bytes(self) -> int:
        return self.starts_bytes[-1] + self.size_bytes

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
        """The most that all workers can transfer together, or None if only time stops them."""
        if self._number("time_based"):
            return None
        each = self._number("io_size") or self.size_bytes * self._number("loops", 1)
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
