"""Runs a job that generates its own requests."""

import errno
import math
from pathlib import Path

from drivelab.simulator.device import Device, Stream
from drivelab.simulator.fio.job import SimulatedJob
from drivelab.simulator.fio.latency import Latencies, at_a_set_rate
from drivelab.simulator.fio.logs import Logs
from drivelab.simulator.fio.results import Work
from drivelab.simulator.spec import Load
from drivelab.simulator.volume import Volume


def _with_rates(job: SimulatedJob, device: Device, stream: Stream) -> Load:
    """Where the drive keeps up, the rates of reads and writes override the job's mix."""
    load = stream.load
    reads, writes = job.rates(load)
    if load.read_share in (0, 1):
        return load._replace(rate=reads if load.read_share else writes)
    if (total := reads + writes) < math.inf:
        as_asked = load._replace(read_share=reads / total, rate=total)
        if total <= device.peak_iops(Stream(as_asked, stream.place)):
            return as_asked
    peak = device.peak_iops(stream)
    share = min(max(load.read_share, 1 - writes / peak), reads / peak)
    return load._replace(read_share=share, rate=total)


def run_workload(job: SimulatedJob, volume: Volume, path: Path, logs: Logs) -> Work:
    device, load = volume.device, job.load(volume.size_of(path))
    if load.block % 512 and not load.buffered:
        raise OSError(errno.EINVAL, "direct I/O needs whole sectors")
    seconds = job.seconds("runtime") or math.inf
    most_bytes: float = (job.number("io_size") or load.span) // load.block * load.block
    most_bytes *= load.workers * job.number("loops", 1)
    if job.flag("time_based") and seconds < math.inf:
        most_bytes = math.inf
    span = load.span + job.number("offset_increment") * (load.workers - 1)
    stream = volume.open(path, load._replace(span=span))
    stream.load = load = _with_rates(job, device, stream)

    if ramp_s := job.seconds("ramp_time"):
        # The ramp ends with a completion. Its bytes count against io_size, unless they use it up.
        ramp = device.run(stream, most_bytes, ramp_s, in_flight=1)
        most_bytes = most_bytes - round(ramp.done[-1]) * load.block or most_bytes
    queue = load.depth * load.workers
    keeps_up = load.rate < device.peak_iops(stream)
    in_flight = 1 if keeps_up else queue
    trace = device.run(
        stream, most_bytes, seconds, detail=0.1 if logs.kinds else 2, in_flight=in_flight
    )
    flush_s = device.flush() if job.flag("end_fsync") and load.read_share < 1 else 0

    count, busy_s = max(1, round(trace.done[-1])), trace.times[-1]
    reads = round(count * load.read_share)
    syncs = (count - reads) // load.sync_every if load.sync_every else 0
    sync_s, depth = device.spec.flush_s, float(load.depth)
    if count / busy_s > 0.98 * load.rate:
        poisson = job.options.get("rate_process") == "poisson"
        of_reads, of_writes = at_a_set_rate(device, load, trace, logs.chance, poisson=poisson)
        spread = Latencies.like(of_reads, reads), Latencies.like(of_writes, count - reads)
        latency_s = sum(each.mean_s * each.count for each in spread) / count
        depth = min(depth, latency_s * load.rate / load.workers)
    else:
        # The queue stays full, so Little's law gives the latency.
        latency_s = busy_s * min(queue, count) / count - load.host_s
        if load.buffered:
            # A write only reaches memory, and the sync does the waiting.
            sync_s = max(sync_s, latency_s * load.sync_every - 20e-6)
        latency_s = max(latency_s - sync_s * syncs / count, 1e-6)
        spread = (
            Latencies.about(latency_s, reads, trace.longest_pause_s),
            Latencies.about(latency_s, count - reads, trace.longest_pause_s),
        )
    logs.of_workload(load, trace, latency_s, flush_s)
    logs.histograms(load, trace, latency_s)
    return Work(
        seconds=busy_s + flush_s,
        read_bytes=reads * load.block,
        written_bytes=(count - reads) * load.block,
        reads=spread[0],
        writes=spread[1],
        syncs=Latencies.about(sync_s, syncs),
        host_s=count * load.host_s,
        depth=depth,
    )
