"""What a job did, and its entries in fio's JSON."""

import math
from dataclasses import dataclass
from typing import Any

from drivelab.simulator.fio.job import SimulatedJob
from drivelab.simulator.fio.latency import Latencies
from drivelab.simulator.spec import CORES, REQUEST_S

_PERCENTS = "1:5:10:20:30:40:50:60:70:80:90:95:99:99.5:99.9:99.95:99.99"


@dataclass(frozen=True)
class Work:
    """Of all the job's workers together."""

    seconds: float
    read_bytes: int
    written_bytes: int
    reads: Latencies
    writes: Latencies
    syncs: Latencies
    host_s: float
    """Processor time."""
    depth: float
    """How many requests each worker usually had in flight."""


def entries(job: SimulatedJob, work: Work, *, histogram: bool) -> list[dict[str, Any]]:
    """One for each worker, or one for all with `group_reporting`."""
    workers = job.number("numjobs", 1)
    parts = 1 if job.flag("group_reporting") else workers
    percents = [float(each) for each in job.options.get("percentile_list", _PERCENTS).split(":")]
    milliseconds = math.ceil(round(work.seconds * 1000, 3)) or 1
    submit_ns = REQUEST_S * 1e9 if work.depth > 1 else 0

    def statistics(latencies: Latencies) -> dict[str, Any]:
        return latencies.statistics(percents, histogram=histogram)

    def direction(size: int, latencies: Latencies) -> dict[str, Any]:
        size, count = size // parts, latencies.count // parts
        speed, none = size * 1000 // milliseconds, statistics(Latencies.about(0, 0))
        total_ns = latencies.mean_s * 1e9 + submit_ns
        return {
            "io_bytes": size,
            "io_kbytes": size // 1024,
            "bw_bytes": speed,
            "bw": speed // 1024,
            "iops": count * 1000 / milliseconds,
            "runtime": milliseconds if count else 0,
            "total_ios": count,
            "slat_ns": none | {"mean": submit_ns, "N": count} if count and submit_ns else none,
            "clat_ns": statistics(latencies),
            "lat_ns": none | {"mean": total_ns, "N": count} if count else none,
        }

    level = ">=64" if work.depth >= 64 else str(2 ** int(math.log2(max(work.depth, 1))))
    entry = {
        "read": direction(work.read_bytes, work.reads),
        "write": direction(work.written_bytes, work.writes),
        "sync": {"total_ios": work.syncs.count // parts, "lat_ns": statistics(work.syncs)},
        "job_runtime": milliseconds,
        "usr_cpu": 100 * min(work.host_s / work.seconds, CORES, workers) / workers,
        "sys_cpu": 0,
        "iodepth_level": {level: 100.0},
    }
    return [entry] * parts
