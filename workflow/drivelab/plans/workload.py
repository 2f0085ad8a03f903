"""What a job's options say that it did. None is what they leave open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from drivelab.fio.options import ALIASES, ALLOWED, ENGINES, SYNCHRONOUS_ENGINES, checked
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING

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
