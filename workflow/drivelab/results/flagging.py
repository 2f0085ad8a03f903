"""Which flags a measurement earns: ours, a user's own or an imported one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from drivelab.drives.base import Facts
from drivelab.drives.machine import Host
from drivelab.fio.options import SYNCHRONOUS_ENGINES
from drivelab.fio.results.model import Job
from drivelab.plans.steps import Copy, Files, Fio
from drivelab.store.records import Manifest, StepRecord
from drivelab.values.flags import Flag
from drivelab.values.units import GB, MB

_ERASURES = {"discard": Flag.DISCARD_ONLY, "none": Flag.NOT_ERASED}
_BUSY_SHARE = 0.3
_MOST_STOLEN_CORES = 0.2
_MOST_OTHER_IO_SHARE = 0.1
_CPU_BOUND_PERCENT = 90
_SATURATING_REQUESTS = 16
# Beyond these, a saved-up second, or a wake-up of 15 ms, changes a speed by less than 5%.
_FEELS_A_BUCKET_S, _FEELS_A_WAKE_UP_S = 20, 0.3
FASTEST_BYTES_PER_S = 15 * GB
"""Four lanes of PCIe 5."""


def is_hosted(facts: Facts) -> bool:
    """Whether another computer serves the volume, and so may cap it."""
    return bool({Flag.VIRTUAL_DISK, Flag.NETWORK} & set(facts.flags))


def has_one_real_link(facts: Facts) -> bool:
    return not {Flag.RAID, Flag.VIRTUAL_DISK} & set(facts.flags)


def may_be_cached(flags_of_reads: Iterable[Flag]) -> bool:
    return not {Flag.CACHE_SUSPECTED, Flag.HIDDEN_CACHE, Flag.BUFFERED}.isdisjoint(flags_of_reads)


def ceiling_bytes_per_s(facts: Facts) -> float:
    """The highest speed that the drive's link allows."""
    link = facts.link_speed
    if not has_one_real_link(facts):
        return FASTEST_BYTES_PER_S
    if link is None:
        return 600 * MB if "sata" in (facts.link or "").lower() else FASTEST_BYTES_PER_S
    if link.now.bus != "PCIe":
        return link.narrowest.line_bytes_per_s
    # A PCIe link may idle below its speed.
    return link.drive_most.line_bytes_per_s if link.drive_most else FASTEST_BYTES_PER_S


def _least_read_latency_us(facts: Facts) -> float:
    """Below the quickest drives: about 6 µs over PCIe, and 25 µs over SATA or USB."""
    slow_bus = facts.link_speed and facts.link_speed.now.bus != "PCIe"
    return 15 if slow_bus and has_one_real_link(facts) else 4


def of_circumstances(record: StepRecord, manifest: Manifest, facts: Facts) -> set[Flag]:
    flags = set(facts.flags)
    flags |= {_ERASURES[each.erasure] for each in manifest.steps if each.erasure in _ERASURES}
    if record.direct is False:
        flags.add(Flag.BUFFERED)
    if (
        record.other_busy_cores > max(0.7, _BUSY_SHARE * manifest.host.cores)
        or record.stolen_cores > _MOST_STOLEN_CORES
        or record.other_io_share > _MOST_OTHER_IO_SHARE
    ):
        flags.add(Flag.BUSY_MACHINE)
    if record.counted.get("throttle_events", 0) > 0:
        flags.add(Flag.THROTTLED)
    return flags


def of_start(record: StepRecord, seconds: float, facts: Facts) -> set[Flag]:
    """Whether the rest before a step that had no warm-up may have shaped its speed."""
    if not record.cold_start or not isinstance(record.step, Fio | Files | Copy):
        return set()
    if is_hosted(facts):
        felt_s: float = _FEELS_A_BUCKET_S
    elif (facts.link or "").startswith(("NVMe", "PCI", "Apple Fabric")):
        felt_s = _FEELS_A_WAKE_UP_S
    else:
        # A loop device or a container may be capped too, but an emulated drive never is.
        felt_s = 0 if facts.link or facts.kind == "emulated" else _FEELS_A_BUCKET_S
    return {Flag.NO_WARM_UP} if seconds < felt_s else set()


def of_speed(
    direction: str | None, throughput_mb_s: float, facts: Facts, latency_us: float | None = None
) -> set[Flag]:
    """Whether a cache may have served a read. `latency_us` is a typical request's whole time."""
    if direction != "read":
        return set()
    flags = {Flag.HIDDEN_CACHE} if facts.hidden_cache else set()
    too_soon = latency_us is not None and 0 < latency_us < _least_read_latency_us(facts)
    if too_soon or throughput_mb_s * MB > ceiling_bytes_per_s(facts):
        flags.add(Flag.CACHE_SUSPECTED)
    return flags


@dataclass(frozen=True)
class Asked:
    """What a job asked of fio. None is unknown."""

    depth: int
    workers: int
    engine: str | None
    direct: bool | None
    pauses: bool = False
    """The job flushes or is paced, so its queue is not meant to stay full."""
    grows_file: bool = False
    """Its writes lengthen the file, and filesystems take such writes one at a time."""


def in_flight(job: Job) -> float:
    """The mean number of requests under way, by Little's law; 0 where latency is unknown."""
    return sum(each.iops * (each.lat_mean_ns or 0) for each in job.directions.values()) / 1e9


def of_job(job: Job, asked: Asked, host: Host | None) -> set[Flag]:
    flags = {Flag.BUFFERED} if asked.direct is False else set()
    # fio gives the mean over workers, and each gets less than a core if they outnumber the cores.
    crowding = max(1, asked.workers / host.cores) if host else 1
    if (job.cpu_percent or 0) * crowding > _CPU_BOUND_PERCENT:
        flags.add(Flag.CPU_BOUND)
    if asked.depth > 1 and not _reached_depth(job, asked, host):
        flags.add(Flag.DEPTH_NOT_REACHED)
    return flags


def _posixaio_threads(workers: int, host: Host | None) -> int:
    """Linux has one for each file. macOS has 4 in all, and from version 26, 16 for a process."""
    if host is None:
        return max(4, workers)
    if not host.system.startswith("macOS"):
        return workers
    # There were no versions 16 to 25, but programs built for an older macOS see 26 as 16.
    return 4 if re.match(r"macOS 1[0-5]\b", host.system) else 16


def _reached_depth(job: Job, asked: Asked, host: Host | None) -> bool:
    """fio's own depth figures describe its queue, not the drive's, so Little's law decides."""
    wanted = asked.depth * asked.workers
    if asked.direct is False or asked.grows_file or asked.engine in SYNCHRONOUS_ENGINES:
        return False
    if asked.engine == "posixaio" and wanted > _posixaio_threads(asked.workers, host):
        return False
    if not asked.pauses and 0 < in_flight(job) < 0.7 * wanted:
        return False
    submitting = sum(each.iops * (each.slat_mean_ns or 0) for each in job.directions.values()) / 1e9
    # Submitting also blocks once the device's own queue is full, and then the drive is saturated.
    return submitting < 0.9 * asked.workers or submitting >= _SATURATING_REQUESTS
