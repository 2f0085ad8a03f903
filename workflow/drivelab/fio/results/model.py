"""The results of jobs, from fio in any format or from another tool. None marks a missing figure."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from drivelab.fio.options import checked, seconds

type Status = Literal["ok", "failed", "interrupted"]

UNSTATED_PASS = "unstated"
AGGREGATE_NAME = "All clients"
SIGNAL_NOTICE = "terminating on signal"
# The middle of the last bin of fio's histogram: a percentile here means "this or more".
PERCENTILE_CEILING_NS = 17_112_760_320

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
    """A job's figures in one direction. Only writes have `sync`. Unknown bytes and time are 0."""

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
    """`directions` holds only those that did I/O."""

    position: int
    name: str
    options: dict[str, str]
    error: int
    status: Status
    directions: dict[str, Direction]
    cpu_percent: float | None = None
    started: float | None = None
    stage: Hashable = None
    """Jobs of one file with the same stage ran at the same time."""
    fio_version: str | None = None
    tool: str = ""
    """The program and version that printed the result, if not fio."""
    reported_pass: str | None = None
    """For a tool that does not show fio's options: `best`, `mean`, `median` or `unstated`."""
    damage: str = ""
    """Why the result cannot be read."""
    line: int = field(default=1, compare=False, repr=False)

    @property
    def aggregate(self) -> bool:
        """The sum of a client/server run's other jobs, which must not be added to them."""
        return self.name == AGGREGATE_NAME

    @property
    def runtime_s(self) -> float:
        return _runtime_s(self.directions)


@dataclass(frozen=True)
class JobResults:
    jobs: list[Job]
    warnings: list[str] = field(default_factory=list)
    lost: list[Job] = field(default_factory=list)
    """Damaged jobs, once they have been taken out of `jobs`."""
    notices: list[str] = field(default_factory=list)
    """fio's own messages, which may name people and machines."""


def damaged(line: int, cause: str, name: str = "", stage: Hashable = None) -> Job:
    """A placeholder for a result that cannot be read."""
    return Job(0, name, {}, 0, "failed", {}, stage=stage, damage=cause, line=line)


def _runtime_s(directions: Mapping[str, Direction]) -> float:
    return max((direction.runtime_s for direction in directions.values()), default=0.0)


def _planned_s(options: Mapping[str, str]) -> float | None:
    try:
        _, runtime = checked("runtime", options.get("runtime", options.get("timeout", "")).strip())
    except ValueError:
        return None
    return seconds(runtime) if options.get("time_based", "0") != "0" else None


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
    """Drops "mixed", which under `unified_rw_reporting=both` is the sum of the others."""
    return {name: d for name, d in directions.items() if name != "mixed"} or directions
