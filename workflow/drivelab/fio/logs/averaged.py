"""Puts the rows of an averaged log (log_avg_msec) on an even grid of times."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drivelab.fio.logs.rows import Integers, line_at
from drivelab.fio.source import refusal
from drivelab.stats.arrays import Floats

# A row can be late by most of a window without one having been skipped.
_STALL_WINDOWS = 1.75


def split_jobs(time_ms: Integers, direction: Integers) -> list[slice]:
    """The rows of each job. With per_job_logs=0 jobs share a file, and time restarts for each."""
    restarts = np.zeros(len(time_ms), dtype=bool)
    restarts[1:] = time_ms[1:] < time_ms[:-1]
    if not restarts.any():
        return [slice(0, len(time_ms))]
    # The directions of one window may be written a little out of order.
    for row in np.flatnonzero(restarts).tolist():
        if direction[row] != direction[row - 1]:
            earlier = [r for r in range(max(row - 3, 0), row) if direction[r] == direction[row]]
            behind_ms = time_ms[row - 1] - time_ms[row]
            restarts[row] = (
                time_ms[row] <= time_ms[earlier[-1]] if earlier else behind_ms > time_ms[row] / 2
            )
    edges = [0, *np.flatnonzero(restarts).tolist(), len(time_ms)]
    return [slice(start, end) for start, end in pairwise(edges)]


def window_ms(times_ms: Sequence[Integers]) -> float | None:
    """The log_avg_msec that gave these runs of times, which jitter and skip stalls."""
    # A latency log ends with a partial window.
    gaps = np.concatenate([t[1:-1] - t[:-2] if len(t) > 2 else np.diff(t) for t in times_ms])
    gaps = gaps[gaps > 0]
    if 0 < len(gaps) < 8 and times_ms[0][0] >= 100:  # all of so few may span stalls
        gaps = gaps if gaps.min() < 1.5 * times_ms[0][0] else times_ms[0][:1]
    if not len(gaps):
        return None
    # The shortest gap that is common: longer ones are stalls; rare short ones follow a late row.
    gaps = np.sort(gaps)
    if len(gaps) > 1 and gaps[-1] <= 1.2 * gaps[0]:  # as in most logs
        return round_window_ms(_median(gaps))
    alike = np.searchsorted(gaps, 1.2 * gaps, side="right") - np.arange(len(gaps))
    short = gaps[np.argmax(alike >= max(2, alike.max() / 4))]
    return round_window_ms(_median(gaps[(gaps >= short) & (gaps <= 1.5 * short)]))


def _median(ordered: Integers) -> float:
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def round_window_ms(usual: float) -> float:
    """Rounds a measured window to the likely value of log_avg_msec."""
    decade = 10 ** math.floor(math.log10(usual))
    for step, tolerance in ((decade, 0.05), (decade / 2, 0.04), (decade / 4, 0.01)):
        if step >= 1 and abs(round(usual / step) * step / usual - 1) <= tolerance:
            return float(round(usual / step) * step)
    return float(round(usual))


def _follows_late_row(time_ms: Integers, width_ms: float) -> np.ndarray:
    """Marks rows that follow a late one. fio may have merged two windows into such a row."""
    past_ms = time_ms % width_ms
    # Older versions drift off the grid, so that no row of theirs can be called late.
    keeps_to_grid = np.mean(past_ms == 0) > 1 / 3
    late = (past_ms > 0) & (past_ms < width_ms / 2) & keeps_to_grid
    return np.append(False, late[:-1])


def on_grid(
    time_ms: Integers, values: Floats, width_ms: float, *, is_rate: bool
) -> tuple[Integers, Floats]:
    """The numbers of the windows that have a value, from 1, and those values."""
    windows = time_ms / width_ms
    # Rows that fall half-way between grid lines must all round the same way.
    phase = cmath.phase(np.exp(2j * np.pi * windows[:20]).sum()) / (2 * np.pi)
    steps = np.maximum(np.rint(windows - phase), 1).astype(np.int64)
    if (steps[1:] - steps[:-1] == 1).all() and steps[0] == 1:  # as most logs are
        return steps, values
    gaps = np.diff(windows, prepend=max(windows[0] - 1, 0))
    weights = np.clip(gaps, 1e-6, 1)
    if is_rate:
        # A late row covers the window that it skipped, which is no stall.
        merged = _follows_late_row(time_ms, width_ms)
        late = (np.diff(steps, prepend=steps[0]) == 2) & ((gaps < _STALL_WINDOWS) | merged)
        late[0] = steps[0] == 2 and windows[0] < _STALL_WINDOWS
        steps = np.concatenate([steps, steps[late] - 1])
        values = np.concatenate([values, values[late]])
        weights = np.concatenate([weights, weights[late]])
    present, index = np.unique(steps, return_inverse=True)
    shares = weights / np.bincount(index, weights)[index]
    return present, np.bincount(index, shares * values).astype(np.float64)


_CLOSE_MS = 2


def _repeated_rows(time_ms: Integers) -> NDArray[np.bool_]:
    """Mark the rows of one direction that repeat the window of the row before."""
    gaps = np.diff(time_ms, prepend=time_ms[0] - 10**6)
    close = gaps <= _CLOSE_MS
    # A repeat may come a millisecond later. In a log of such short windows, all rows do.
    in_pairs = close.any() and not (close[1:] & close[:-1]).any()
    return close if in_pairs and np.median(gaps[~close]) >= 50 * _CLOSE_MS else gaps == 0


def without_repeats(
    path: Path,
    time_ms: Integers,
    values: Floats,
    job: dict[int, Integers],
    warnings: list[str],
    *,
    is_rate: bool,
) -> dict[int, Integers]:
    """The rows that count, by direction. `values` takes the mean where repeats are averaged."""
    if (time_ms[1:] - time_ms[:-1] > _CLOSE_MS).all():
        return job
    repeated = {d: _repeated_rows(time_ms[chosen]) for d, chosen in job.items()}
    count, rows = sum(map(np.count_nonzero, repeated.values())), sum(map(len, job.values()))
    if count <= max(len(job), 0.1 * rows):
        return job
    repeats = {d: job[d][repeated[d]] for d in job}
    # fio 3.18 and 3.19 end every direction's window whenever one direction's is over. Logs of
    # several jobs that were sorted into one repeat the same times in every direction.
    by_fio = len({time_ms[each].tobytes() for each in repeats.values()}) > 1
    are_copies = all(
        np.array_equal(values[job[d][1:]][repeated[d][1:]], values[job[d][:-1]][repeated[d][1:]])
        and len(np.unique(values[job[d]])) > 3
        for d in job
    )
    if is_rate and not by_fio and not are_copies:
        raise refusal(
            path,
            "times repeat: either several jobs' logs were mixed, and their rows add up, or one "
            "job's rows are doubled; give each job's own log, with one row for each time",
            line_at(path, int(time_ms[np.concatenate([*repeats.values()]).min()])),
        )
    # The second row of a latency covers only the moment since the first.
    is_averaged = is_rate or not by_fio
    for d, chosen in job.items() if is_averaged else ():
        window = np.cumsum(~repeated[d]) - 1
        values[chosen[~repeated[d]]] = np.bincount(window, values[chosen]) / np.bincount(window)
    warnings.append(
        "times repeat, as they do in logs of fio 3.18 and 3.19; "
        + ("the rows of one time are averaged" if is_averaged else "the first row of each counts")
    )
    return {d: chosen[~repeated[d]] for d, chosen in job.items()}
