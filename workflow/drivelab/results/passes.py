"""A pass's figures, from fio's totals and the log that the pass kept."""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from math import inf, nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drivelab.fio.results.model import Direction
from drivelab.plans.steps import Fio
from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import TIMER_S
from drivelab.stats.passes import settled

_DIRECTIONS = {"read": 0, "write": 1}
_COUNTS_FROM_COLUMN = 3


class PassFigures(NamedTuple):
    moved: Direction
    """Speed and mean latency are of the settled part, and all else of the whole pass."""
    ahead_s: float = nan


def _completions(log: Path, direction: str, interval_s: float) -> tuple[Floats, Floats]:
    """A row has its time in ms, its direction, and a histogram of the requests since the last."""
    lines = gzip.decompress(log.read_bytes()).splitlines()
    if not lines:
        return np.empty(0), np.empty(0)
    rows = np.loadtxt(lines, delimiter=",", ndmin=2)
    rows = rows[rows[:, 1] == _DIRECTIONS[direction]]
    time_s, counts = rows[:, 0] / 1000, rows[:, _COUNTS_FROM_COLUMN:].sum(axis=1)
    # A row comes with the first request to end once one is due. Before a late row, all the
    # others had therefore ended by that time.
    due_s, done = np.append(0, time_s[:-1]) + interval_s, counts.cumsum()
    late = np.flatnonzero((time_s > due_s + interval_s) & (counts > 1) & (due_s > interval_s))
    return np.insert(time_s, late, due_s[late]), np.insert(done, late, done[late] - 1)


def pass_figures(step: Fio, direction: str, moved: Direction, logs: Sequence[Path]) -> PassFigures:
    """There is a log for each worker. A step that kept none counts whole."""
    workers = [_completions(log, direction, step.pass_interval_ms / 1000) for log in logs]
    if not (workers and all(len(times) for times, _ in workers)):
        return PassFigures(moved)
    time_s = np.unique(np.concatenate([times for times, _ in workers]))
    done = np.sum([np.interp(time_s, [0, *t], [0, *n]) for t, n in workers], axis=0)
    total = moved.io_bytes / step.block_bytes
    # fio rounds its runtime up to whole milliseconds, and the times in its log down.
    time_s, runtime_s = time_s + TIMER_S / 2, moved.runtime_s - TIMER_S / 2
    found = settled(time_s, done, total, runtime_s, step.seconds or inf, step.flush)
    latency_ns = moved.lat_mean_ns and moved.lat_mean_ns * found.latency_factor
    speed = found.rate * step.block_bytes
    own = replace(moved, iops=found.rate, bandwidth_bytes_per_s=speed, lat_mean_ns=latency_ns)
    return PassFigures(own, found.ahead_s)
