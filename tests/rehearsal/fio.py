"""Stands in for the fio program."""

import errno
import json
import math
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from rehearsal import fio_output as output
from rehearsal.fio_job import NotModelledError, parse, replayed
from rehearsal.specs import CORES, REQUEST_S

LAUNCH_S, BETWEEN_JOBS_S = 0.39, 0.25
_OPEN_S = 40e-6
_MOST_LOGGED_REQUESTS = 5_000_000
_LOGS = {"write_bw_log": "bw", "write_iops_log": "iops", "write_lat_log": "clat"}


def run(drive, arguments, folder, variables):
    program, shared, jobs = parse(arguments, variables, folder)
    machine, entries, group, first_worker = drive.machine, [], 0, 1
    machine.idle(LAUNCH_S - 0.1)
    began_s = machine.now
    for position, job in enumerate(jobs):
        if position:
            if not job.flag("stonewall"):
                raise NotModelledError("jobs that run side by side")
            machine.idle(BETWEEN_JOBS_S)
            group += 1
        # fio counts the delay from its own start, not from the barrier.
        machine.idle(began_s + job.seconds("startdelay") - machine.now)
        entry = {"jobname": job.name, "groupid": group, "error": 0, "job options": job.own}
        entry["job_start"] = round(drive.epoch_s() * 1000)
        running = _Running(drive, job, Path(folder), first_worker, program)
        try:
            found = running.replay() if "read_iolog" in job.options else running.workload()
        except OSError as error:
            return subprocess.CompletedProcess(arguments, 1, f"fio: {error}")
        entries += [entry | each for each in found]
        first_worker += job.number("numjobs", 1)
    machine.idle(0.1)
    if program.get("output-format") not in ("json", "json+"):
        raise NotModelledError("output other than JSON")
    text = json.dumps({"fio version": "fio-3.41", "global options": shared, "jobs": entries})
    if "output" in program:
        Path(folder, program["output"]).write_text(text)
    return subprocess.CompletedProcess(arguments, 0, "" if "output" in program else text)


class _Running:
    def __init__(self, drive, job, folder, first_worker, program):
        self.drive, self.machine, self.job, self.folder = drive, drive.machine, job, folder
        self.first_worker, self.read_only = first_worker, "readonly" in program
        self.histogram = program.get("output-format") == "json+"
        self.logs = {kind: job.options[key] for key, kind in _LOGS.items() if key in job.options}

    def _log(self, kind, worker=0):
        stem = self.logs[kind] or self.job.name
        return self.folder / f"{stem}_{kind}.{self.first_worker + worker}.log"

    def _prepared(self, path, load):
        if load.read_share < 1 and self.read_only:
            raise OSError(errno.EROFS, "job has write bit set, but fio is in read-only mode")
        if not path.exists() and self.job.options.get("allow_file_create") == "0":
            raise OSError(errno.ENOENT, "file creation disallowed by allow_file_create=0")
        if load.block % 512 and not load.buffered:
            raise OSError(errno.EINVAL, "direct I/O needs whole sectors")
        place = self.drive.place(path, load.offset + load.span)
        return place, self.drive.as_received(load)

    def workload(self):
        job, machine = self.job, self.machine
        path = self.folder / job.options.get("filename", f"{job.name}.0.0")
        load = job.load(path.stat().st_size if path.exists() else 0)
        most = (job.number("io_size") or load.span) // load.block * load.block
        most *= load.workers * job.number("loops", 1)
        if step := job.number("offset_increment"):
            load = load._replace(span=load.span + step * (load.workers - 1))
        place, load = self._prepared(path, load)
        if ramp_s := job.seconds("ramp_time"):
            machine.run(load, place, seconds=ramp_s)
        seconds = job.seconds("runtime") or math.inf
        most = math.inf if job.flag("time_based") and seconds < math.inf else most
        trace = machine.run(load, place, most, seconds, detail=0.1 if self.logs else 2)
        flush_s = machine.flush() if job.flag("end_fsync") and load.read_share < 1 else 0
        count, busy_s = max(1, round(trace.done[-1])), trace.times[-1]
        host_s = REQUEST_S + load.making_s * (1 - load.read_share)
        syncs = round(count * (1 - load.read_share) / load.sync_every) if load.sync_every else 0
        latency_s = busy_s * load.depth * load.workers / count - host_s
        sync_s = max(machine.spec.flush_s, latency_s * load.sync_every - 20e-6) * load.buffered
        sync_s = sync_s or machine.spec.flush_s
        latency_s = max(latency_s - sync_s * syncs / count, 1e-6)
        self._write_logs(load, trace, count, host_s, latency_s)
        parts = 1 if job.flag("group_reporting") else load.workers
        stalled = len(set(trace.done)) < len(trace.done)
        shape = {"queued": load.depth > 1, "histogram": self.histogram}
        shape["longest_s"] = machine.spec.stall_s if stalled else 0
        reads, elapsed_s = round(count * load.read_share), busy_s + flush_s
        entry = {
            verb: output.direction(
                n // parts * load.block, n // parts, elapsed_s, latency_s, **shape
            )
            for verb, n in (("read", reads), ("write", count - reads))
        }
        cpu = min(100 * count * host_s / elapsed_s / load.workers, 100 * CORES / load.workers, 100)
        return [entry | self._rest(elapsed_s, cpu, load.depth, syncs // parts, sync_s)] * parts

    def _rest(self, elapsed_s, cpu_percent, depth, syncs, sync_s):
        return {
            "sync": {"total_ios": syncs, "lat_ns": output.times(sync_s, syncs, 0, self.histogram)},
            **{"job_runtime": round(elapsed_s * 1000), "usr_cpu": cpu_percent, "sys_cpu": 0},
            "iodepth_level": {">=64" if depth >= 64 else str(2 ** int(math.log2(depth))): 100.0},
        }

    def _write_logs(self, load, trace, count, host_s, latency_s):
        if not self.logs:
            return
        spec, chance = self.machine.spec, self.drive.chance
        if not (window_ms := self.job.number("log_avg_msec")):
            if count > _MOST_LOGGED_REQUESTS or load.workers > 1 or set(self.logs) != {"clat"}:
                raise NotModelledError("this log of every request; set log_avg_msec")
            ends = output.completions(trace, count, spec.noise, chance)
            issued = np.concatenate([np.zeros(load.depth), ends])[:count]
            issued += np.minimum(host_s, 0.9 * (ends - issued))
            offsets = chance.permutation(count) if load.random else np.arange(count)
            offsets = load.offset + offsets * load.block % load.span
            writes = chance.random(count) >= load.read_share
            self._log_requests(issued, ends, writes, load.block, offsets)
            return
        shares = [(n, s) for n, s in enumerate((load.read_share, 1 - load.read_share)) if s]
        for kind in self.logs:
            own_ms = min(window_ms, self.job.number(f"{kind}avgtime", window_ms))
            ends, rates = output.windows(trace, own_ms / 1000, spec, chance)
            each = np.outer(rates, [share for _, share in shares]).ravel() / load.workers
            latencies = np.repeat(latency_s * count / trace.times[-1] / rates, len(shares)) * 1e9
            values = {"bw": each * load.block / 1024, "iops": each, "clat": latencies}[kind]
            late = chance.choice([-1, 0, 1], len(ends), p=[0.02, 0.92, 0.06])
            columns = np.repeat(ends * 1000 + late, len(shares)), values
            verbs = np.tile([verb for verb, _ in shares], len(ends))
            zeros = [0] * (2 + self.job.flag("log_offset"))
            for worker in range(load.workers):
                output.write_log(self._log(kind, worker), *columns, verbs, *zeros)

    def _log_requests(self, issued, ends, writes, sizes, offsets):
        """Only the clat log: the library throws the other two away unread."""
        columns = [np.floor(ends * 1000), (ends - issued) * 1e9, writes, sizes]
        columns += [offsets, 0] if self.job.flag("log_offset") else [0]
        columns += [issued * 1e9] if self.job.flag("log_issue_time") else []
        output.write_log(self._log("clat"), *columns)

    def replay(self):
        machine, job, rows, kinds = self.machine, self.job, [], []
        base, began_s, flushes_s = job.load(0), machine.now, []
        data = cache(job.data)
        for name, verb, size, block, flushes in replayed(self.folder / job.options["read_iolog"]):
            stored, making_s = data(block)
            load = base._replace(random=False, read_share=int(verb == "read"), block=block)
            load = load._replace(span=size, stored=stored, making_s=making_s)
            place, load = self._prepared(self.folder / name, load)
            machine.idle(_OPEN_S)
            start_s, trace = machine.now - began_s, machine.run(load, place, size, detail=2)
            if flushes:
                flushes_s.append(machine.flush())
            reached = np.minimum(np.arange(0, size + block, block), size)
            edges = np.interp(reached / block, trace.done, trace.times) + start_s
            edges[-1] = start_s + trace.times[-1]
            rows.append((edges[:-1], edges[1:], reached[:-1], reached[1:]))
            kinds.append((verb == "write", REQUEST_S + making_s * (verb == "write")))
        starts, ends, offsets, reached = map(np.concatenate, zip(*rows, strict=True))
        counts = [len(row[0]) for row in rows]
        writes, host_s = (np.repeat(each, counts) for each in zip(*kinds, strict=True))
        issued, sizes = starts + np.minimum(host_s, 0.9 * (ends - starts)), reached - offsets
        if self.logs:
            if set(self.logs) != {"clat"} or job.number("log_avg_msec"):
                raise NotModelledError("an averaged log of a replay")
            self._log_requests(issued, ends, writes, sizes, offsets)
        elapsed_s, latency_s = machine.now - began_s, float(np.mean(ends - issued))
        entry = {
            verb: output.direction(int(sizes[own].sum()), int(own.sum()), elapsed_s, latency_s)
            for verb, own in (("read", ~writes), ("write", writes))
        }
        cpu = 100 * max(0, 1 - (latency_s * len(ends) + sum(flushes_s)) / elapsed_s)
        return [entry | self._rest(elapsed_s, cpu, 1, len(flushes_s), np.mean(flushes_s or [0]))]
