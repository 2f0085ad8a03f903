"""What fio reports of its jobs, whichever format it used. None is what the file lacks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

type Status = Literal["ok", "failed", "interrupted"]

AGGREGATE_NAME = "All clients"
SIGNAL_NOTICE = "terminating on signal"
# The middle of the last bin of fio's histogram: a percentile here means "this or more".
PERCENTILE_CEILING_NS = 17_112_760_320

_SECONDS = {"us": 1e-6, "usec": 1e-6, "ms": 1e-3, "msec": 1e-3, "m": 60, "h": 3600, "d": 86400}
_SECONDS |= {"": 1, "s": 1, "sec": 1, "min": 60}
_MAY_END_EARLY = {"steadystate", "ss", "exitall", "number_ios", "fill_device", "fill_fs"}
_MAY_END_EARLY |= {"read_iolog", "latency_target", "io_size", "io_limit", "verify_only"}
_ENGINES_WITHOUT_IO = {"cpuio", "exec"}


@dataclass(frozen=True)
class Sync:
    """The latency of fsync, fdatasync and sync_file_range, which completion latency leaves out."""

    count: int | None
    mean_ns: float
    max_ns: float | None = None
    percentiles_ns: dict[float, float] | None = None
    bins: dict[int, int] | None = None


@dataclass(frozen=True)
class Direction:
    """Of a job's directions, only the one that writes has the job's `sync`."""

    io_bytes: int
    ios: int | None
    runtime_s: float
    iops: float
    bandwidth_bytes_per_s: float
    slat_mean_ns: float | None = None
    clat_mean_ns: float | None = None
    clat_max_ns: float | None = None
    lat_mean_ns: float | None = None
    clat_percentiles_ns: dict[float, float] | None = None
    clat_bins: dict[int, int] | None = None
    sync: Sync | None = None


@dataclass(frozen=True)
class Job:
    """`directions` holds only those that did I/O; `depth_shares` is in percent, by depth."""

    position: int
    name: str
    options: dict[str, str]
    error: int
    status: Status
    directions: dict[str, Direction]
    cpu_percent: float | None = None
    depth_shares: dict[int, float] | None = None
    started: float | None = None
    stage: int | None = None
    """Jobs of one file that share it ran at the same time."""

    @property
    def aggregate(self) -> bool:
        """The sum of a client/server run's other jobs, which must not be added to them."""
        return self.name == AGGREGATE_NAME

    @property
    def runtime_s(self) -> float:
        return _runtime_s(self.directions)


@dataclass(frozen=True)
class Results:
    jobs: list[Job]
    version: str | None
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """The file's other text, which may name people and machines."""


def _runtime_s(directions: Mapping[str, Direction]) -> float:
    return max((direction.runtime_s for direction in directions.values()), default=0.0)


def _planned_s(options: Mapping[str, str]) -> float | None:
    runtime = options.get("runtime", options.get("timeout", ""))
    match = re.fullmatch(r"(\d{1,15})([a-z]*)", runtime.strip().lower())
    if options.get("time_based", "0") == "0" or not match or match[2] not in _SECONDS:
        return None
    return int(match[1]) * _SECONDS[match[2]]


def job_status(
    error: int, options: Mapping[str, str], directions: Mapping[str, Direction], *, stopped: bool
) -> Status:
    """fio's error is 0 after a signal and after some refusals, so the work done counts too."""
    if error:
        return "failed"
    if options.get("ioengine") in _ENGINES_WITHOUT_IO:
        return "interrupted" if stopped else "ok"
    if not directions:
        return "interrupted" if stopped else "failed"
    planned_s, runtime_s = _planned_s(options), _runtime_s(directions)
    if stopped:
        return "ok" if planned_s and runtime_s >= planned_s else "interrupted"
    if planned_s and runtime_s < 0.9 * planned_s - 0.1 and not _MAY_END_EARLY & options.keys():
        return "interrupted"
    return "ok"


def with_sync(directions: dict[str, Direction], sync: Sync | None) -> dict[str, Direction]:
    if not sync or not directions:
        return directions
    name = "write" if "write" in directions else list(directions)[-1]
    return directions | {name: replace(directions[name], sync=sync)}


def without_double_count(directions: dict[str, Direction]) -> dict[str, Direction]:
    """`unified_rw_reporting=both` repeats the other directions as their sum, "mixed"."""
    return {name: d for name, d in directions.items() if name != "mixed"} or directions
