"""Which flags a measurement earns."""

from drivelab.drives.base import Facts
from drivelab.fio.results import Job
from drivelab.flags import Flag
from drivelab.plans.steps import Fio
from drivelab.store.records import Host, Manifest, StepRecord
from drivelab.units import GB, MB

_ERASURES = {"discard": Flag.DISCARD_ONLY, "none": Flag.NOT_ERASED}
_BUSY_SHARE = 0.3
_CPU_BOUND_PERCENT = 90
_GENERATING_SHARE = 0.2
_MACOS_AIO_THREADS = 4


def ceiling_bytes_per_s(facts: Facts) -> float:
    """No read can be faster than the link: SATA, or else four lanes of PCIe 5."""
    single_sata = "sata" in (facts.link or "").lower() and Flag.RAID not in facts.flags
    return 600 * MB if single_sata and Flag.VIRTUAL_DISK not in facts.flags else 15 * GB


def of_circumstances(record: StepRecord, manifest: Manifest, facts: Facts) -> set[Flag]:
    flags = set(facts.flags)
    flags |= {_ERASURES[each.erasure] for each in manifest.steps if each.erasure in _ERASURES}
    if record.direct is False:
        flags.add(Flag.BUFFERED)
    if record.other_busy_cores > max(0.7, _BUSY_SHARE * manifest.host.cores):
        flags.add(Flag.BUSY_MACHINE)
    if record.counted.get("throttle_events", 0) > 0:
        flags.add(Flag.THROTTLED)
    return flags


def of_workload(
    step: Fio, job: Job, record: StepRecord, host: Host, generating_share: float
) -> set[Flag]:
    flags = set()
    # fio gives the mean over workers, and each gets less than a core if they outnumber the cores.
    cpu_percent = (job.cpu_percent or 0) * max(1, step.workers / host.cores)
    if cpu_percent > _CPU_BOUND_PERCENT or generating_share > _GENERATING_SHARE:
        flags.add(Flag.CPU_BOUND)
    if step.depth > 1 and not _reached_depth(step, job, record, host):
        flags.add(Flag.DEPTH_NOT_REACHED)
    return flags


def _reached_depth(step: Fio, job: Job, record: StepRecord, host: Host) -> bool:
    """fio's own depth figures describe its queue, not the drive's, so Little's law decides."""
    moved = job.directions.values()
    in_flight = sum((each.iops or 0) * (each.lat_mean_ns or 0) for each in moved) / 1e9
    submitting = sum((each.iops or 0) * (each.slat_mean_ns or 0) for each in moved) / 1e9
    engine = record.launch.variables["ENGINE"] if record.launch else ""
    # posixaio works through threads: one for each file on Linux, and four in all on macOS.
    threads = _MACOS_AIO_THREADS if host.system.startswith("macOS") else step.workers
    too_few_threads = engine == "posixaio" and step.depth * step.workers > threads
    if not record.direct or engine == "psync" or too_few_threads:
        return False
    # A flush at the end dilutes the count, since nothing is in flight during it.
    filled = step.flush or in_flight >= 0.7 * step.depth * step.workers
    return filled and submitting < 0.9 * step.workers
