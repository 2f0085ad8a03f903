"""Replays an iolog of version 2 or 3."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from drivelab.simulator.device import Trace
from drivelab.simulator.fio.job import NotModelledError, SimulatedJob
from drivelab.simulator.fio.latency import Latencies
from drivelab.simulator.fio.logs import Logs
from drivelab.simulator.fio.results import Work
from drivelab.simulator.volume import Volume

_HEADERS = {"fio version 2 iolog": False, "fio version 3 iolog": True}
"""Whether each line starts with a time."""
_OPEN_S = 40e-6


@dataclass
class _Action:
    """One line of the log, or several transfers that the device can serve as one stream."""

    due_s: float
    file: str
    verb: str
    in_order: bool = False
    offsets: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)


def _actions(path: Path, speed: float) -> Iterator[_Action]:
    """`speed` divides the log's times."""
    header, *lines = path.read_text("utf-8").splitlines()
    if header not in _HEADERS:
        raise NotModelledError(f"an iolog that starts with {header!r}")
    last, due_s = _Action(0, "", "add"), 0.0
    file_ends: dict[str, int] = {}
    for words in map(str.split, lines):
        if _HEADERS[header]:
            due_s = int(words.pop(0)) / 1e6 / speed
        file, verb, *numbers = words
        if verb == "wait":
            # fio takes milliseconds from the start, whatever its manual says.
            due_s = int(numbers[0]) / 1e3 / speed
        elif verb in ("read", "write"):
            offset, size = map(int, numbers)
            in_order, file_ends[file] = offset == file_ends.get(file, 0), offset + size
            alike = (last.due_s, last.file, last.verb, last.in_order) == (
                due_s,
                file,
                verb,
                in_order,
            )
            if not (alike and (in_order or size == last.sizes[-1])):
                yield last
                last = _Action(due_s, file, verb, in_order)
            last.offsets.append(offset)
            last.sizes.append(size)
        else:
            yield last
            last = _Action(due_s, file, verb)
            if verb == "close":
                file_ends.pop(file, None)
    yield last


def run_replay(job: SimulatedJob, volume: Volume, folder: Path, logs: Logs) -> Work:
    if "ramp_time" in job.options or "runtime" in job.options:
        raise NotModelledError("a replay with a time limit")
    device, began_s, usual = volume.device, volume.device.now_s, job.load(0)
    speed = np.inf if job.flag("replay_no_stall") else job.number("replay_time_scale", 100) / 100
    data, flushes_s, parts = cache(job.data), [], []
    for action in _actions(folder / job.options["read_iolog"], speed):
        device.idle(began_s + action.due_s - device.now_s)
        if action.verb == "open":
            device.idle(_OPEN_S)
        elif action.verb in ("sync", "datasync"):
            flushes_s.append(device.flush())
        elif action.sizes:
            path = folder / job.options.get("replay_redirect", action.file)
            size, is_write = sum(action.sizes), action.verb == "write"
            block, end = size // len(action.sizes), max(action.offsets) + action.sizes[-1]
            stored, making_s = data(max(action.sizes))
            load = usual._replace(
                random=not action.in_order,
                read_share=float(not is_write),
                block=block,
                offset=action.offsets[0] if action.in_order else 0,
                span=size if action.in_order else max(end, volume.size_of(path)),
                stored=stored,
                making_s=making_s,
            )
            start_s = device.now_s - began_s
            trace = device.run(volume.open(path, load), size, detail=2)
            ends = np.interp(np.cumsum(action.sizes) / block, trace.done, trace.times)
            ends[-1] = trace.times[-1]
            starts = np.concatenate([np.zeros(min(load.depth, len(ends))), ends])[: len(ends)]
            starts += np.minimum(load.host_s, 0.9 * (ends - starts))
            writes = np.full(len(ends), is_write)
            parts.append((start_s + starts, start_s + ends, writes, action.sizes, action.offsets))
        elif action.verb not in ("add", "close"):
            raise NotModelledError(f"an iolog with the action {action.verb!r}")
    if not parts:
        raise NotModelledError("an iolog without reads or writes")
    issued, ends, writes, sizes, offsets = map(np.concatenate, zip(*parts, strict=True))
    flush_s = device.flush() if job.flag("end_fsync") else 0
    seconds, latencies_s = device.now_s - began_s, ends - issued
    if logs.kinds and job.number("log_avg_msec"):
        mean = usual._replace(read_share=float(1 - writes.mean()), block=int(sizes.mean()))
        done = np.cumsum(sizes) / mean.block
        trace = Trace([0, *ends], [0, *done], [False] * (len(ends) + 1))
        logs.averaged(mean, trace, float(latencies_s.mean()), flush_s)
    elif logs.kinds:
        logs.each_request(issued, ends, writes, sizes, offsets)
    return Work(
        seconds=seconds,
        read_bytes=int(sizes[~writes].sum()),
        written_bytes=int(sizes[writes].sum()),
        reads=Latencies.like(latencies_s[~writes], int((~writes).sum())),
        writes=Latencies.like(latencies_s[writes], int(writes.sum())),
        syncs=Latencies.like(np.array(flushes_s), len(flushes_s)),
        host_s=len(ends) * usual.host_s,
        depth=usual.depth,
    )
