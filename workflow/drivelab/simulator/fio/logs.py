"""Writes a trace as fio's logs, with noise and with fio's quirks."""

import math
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from drivelab.simulator.device import NOISE_TIME_S, Trace
from drivelab.simulator.fio.job import NotModelledError, SimulatedJob
from drivelab.simulator.fio.latency import Floats
from drivelab.simulator.spec import Load, Spec

_OPTIONS = {"bw": "write_bw_log", "iops": "write_iops_log", "clat": "write_lat_log"}
_FIRST_ROW_S = 0.15
_MOST_LOGGED_REQUESTS = 5_000_000
_BURST_WINDOWS, _SHARING_STEPS = 10, 50
_COARSEST, _COARSE_BINS = 6, 29


@dataclass(frozen=True)
class Logs:
    """The logs that a job asks for. Of the three latency logs, only `clat` is written."""

    job: SimulatedJob
    folder: Path
    first_worker: int
    """fio numbers the workers of all jobs in one sequence."""
    spec: Spec
    chance: np.random.Generator

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, option in _OPTIONS.items() if option in self.job.options]

    def _write(self, kind: str, worker: int, *columns: ArrayLike) -> None:
        stem = self.job.options[_OPTIONS[kind]] or self.job.name
        rows = np.rint(np.column_stack(np.broadcast_arrays(*columns))).astype(np.int64)
        line = ", ".join(["%d"] * len(columns)) + "\n"
        path = self.folder / f"{stem}_{kind}.{self.first_worker + worker}.log"
        path.write_text(line * len(rows) % tuple(rows.ravel().tolist()))

    def of_workload(self, load: Load, trace: Trace, latency_s: float, flush_s: float) -> None:
        if not self.kinds:
            return
        if self.job.number("log_avg_msec"):
            self.averaged(load, trace, latency_s, flush_s)
            return
        count = max(1, round(trace.done[-1]))
        if count > _MOST_LOGGED_REQUESTS or load.workers > 1:
            raise NotModelledError("so large a log without log_avg_msec")
        ends = np.interp(np.linspace(0, trace.done[-1], count + 1)[1:], trace.done, trace.times)
        ends[-1] = trace.times[-1]
        gaps = np.diff(ends, prepend=0) * self._jitter(count, ends[-1] / count)
        ends = np.cumsum(gaps) * ends[-1] / gaps.sum()
        issued = np.concatenate([np.zeros(load.depth), ends])[:count]
        issued += np.minimum(load.host_s, 0.9 * (ends - issued))
        blocks = self.chance.permutation(count) if load.random else np.arange(count)
        is_write = self.chance.random(count) >= load.read_share
        offsets = load.offset + blocks * load.block % load.span
        self.each_request(issued, ends, is_write, load.block, offsets)

    def histograms(self, load: Load, trace: Trace, latency_s: float) -> None:
        """A row comes with the first request to end in each interval. All share one bin."""
        if "write_hist_log" not in self.job.options:
            return
        if self.job.number("log_hist_coarseness") != _COARSEST:
            raise NotModelledError(f"a log of histograms without log_hist_coarseness={_COARSEST}")
        done, interval_s = (
            np.array(trace.done) / load.workers,
            self.job.number("log_hist_msec") / 1e3,
        )
        due_s = np.arange(np.interp(1, done, trace.times), trace.times[-1], interval_s)[1:]
        counts = np.unique(np.ceil(np.interp(due_s, trace.times, done)).clip(max=int(done[-1])))
        times_ms = (1000 * np.interp(counts, done, trace.times)).astype(int)
        reads = np.rint(counts * load.read_share)
        place = min(max(int(math.log2(latency_s * 1e9)) - 5, 0), _COARSE_BINS - 1)
        row = "%d, %d, %d" + ", 0" * place + ", %d" + ", 0" * (_COARSE_BINS - place - 1) + "\n"
        text = "".join(
            row % (ms, direction, load.block, count)
            for ms, *both in zip(
                times_ms, *np.diff([reads, counts - reads], prepend=0), strict=True
            )
            for direction, count in enumerate(both)
            if count
        )
        for worker in range(self.first_worker, self.first_worker + load.workers):
            stem = self.job.options["write_hist_log"]
            (self.folder / f"{stem}_clat_hist.{worker}.log").write_text(text)

    def each_request(
        self,
        issued: Floats,
        ends: Floats,
        is_write: ArrayLike,
        sizes: ArrayLike,
        offsets: ArrayLike,
    ) -> None:
        if self.kinds != ["clat"]:
            raise NotModelledError("a speed log without log_avg_msec")
        columns: list[ArrayLike] = [np.floor(ends * 1000), (ends - issued) * 1e9, is_write, sizes]
        columns += [offsets, 0] if self.job.flag("log_offset") else [0]
        columns += [issued * 1e9] if self.job.flag("log_issue_time") else []
        self._write("clat", 0, *columns)

    def averaged(self, load: Load, trace: Trace, latency_s: float, flush_s: float) -> None:
        window_ms = self.job.number("log_avg_msec")
        shares = {n: s for n, s in enumerate((load.read_share, 1 - load.read_share)) if s}
        for kind in self.kinds:
            # fio logs at the shorter of the two windows.
            own_ms = min(window_ms, self.job.number(f"{kind}avgtime", window_ms))
            ends, rates = self._windows(load, trace, own_ms / 1000, flush_s)
            if kind == "clat":
                mean_rate = trace.done[-1] / trace.times[-1]
                values = np.repeat(latency_s * 1e9 * mean_rate / rates, len(shares))
            else:
                values = np.outer(rates, list(shares.values())).ravel() / load.workers
                values *= load.block / 1024 if kind == "bw" else 1
            late_ms = self.chance.choice([-1, 0, 1], len(ends), p=[0.02, 0.92, 0.06])
            times_ms = np.repeat(ends * 1000 + late_ms, len(shares))
            directions = np.tile(list(shares), len(ends))
            zeros = [0] * (2 + self.job.flag("log_offset"))
            for worker in range(load.workers):
                self._write(kind, worker, times_ms, values, directions, *zeros)

    def _windows(
        self, load: Load, trace: Trace, window_s: float, flush_s: float
    ) -> tuple[Floats, Floats]:
        """The end of each whole window in which a request finished, and its requests a second.

        The log runs on during the final flush, so its last row can be nearly empty.
        """
        ends = window_s * np.arange(1.0, int((trace.times[-1] + flush_s) / window_s - 1e-6) + 1)
        ends = ends[ends >= _FIRST_ROW_S - 1e-9]
        if not len(ends):
            return ends, ends
        counts = np.diff(np.interp(ends, trace.times, trace.done), prepend=0)
        noisy = counts * self._jitter(len(ends), window_s)
        if self.spec.bursty:
            collecting = np.append(trace.collecting, False)[np.searchsorted(trace.times, ends)]
            most = window_s * min(self.spec.write_iops, self.spec.link_speed / load.block)
            noisy[collecting] = self._in_bursts(noisy[collecting], most)
        done = np.round(np.cumsum(noisy) * counts.sum() / max(noisy.sum(), 1e-9))
        rates = np.diff(done, prepend=0) / np.diff(ends, prepend=0)
        return ends[rates > 0], rates[rates > 0]

    def _jitter(self, count: int, interval_s: float) -> Floats:
        """Factors around 1 for consecutive intervals: an autocorrelated part and a white one."""
        kept = math.exp(-interval_s / NOISE_TIME_S)
        shocks = self.chance.standard_normal(count)
        shocks[1:] *= math.sqrt(1 - kept**2)
        steps: list[float] = shocks.tolist()
        slow: Floats = np.array(list(accumulate(steps, lambda last, new: kept * last + new)))
        white = min(3, 0.5 / math.sqrt(interval_s)) * self.chance.standard_normal(count)
        return np.exp(self.spec.noise * (slow + white))

    def _in_bursts(self, counts: Floats, most: float) -> Floats:
        """Garbage collection in batches: slow windows, repaid by some at up to full speed."""
        batches = math.ceil(len(counts) / _BURST_WINDOWS)
        shares = np.minimum(self.chance.gamma(0.6, size=(batches, _BURST_WINDOWS)), 1.2)
        factors = 0.075 + 0.925 * shares / shares.mean(axis=1, keepdims=True)
        bursts: Floats = counts * factors.ravel()[: len(counts)]
        # What a window cannot take goes to the others.
        for _ in range(_SHARING_STEPS):
            bursts = np.minimum(bursts * counts.sum() / max(bursts.sum(), 1e-9), most)
        return bursts
