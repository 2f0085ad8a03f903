"""Sums a log that has a row for each I/O into intervals, a batch at a time."""

import numpy as np

from drivelab.fio.logs.rows import DIRECTIONS, Integers, Rows
from drivelab.fio.logs.series import LATENCIES, StreamingHistogram
from drivelab.stats.arrays import Floats

_FINEST_MS = 10
_USUAL_MS = 1000
_FEWEST_INTERVALS = 20


def default_width_ms(span_ms: float) -> int:
    """A second, or less where that would leave too few intervals to show a shape."""
    fitting = (w for w in (_USUAL_MS, 100) if span_ms >= (_FEWEST_INTERVALS - 1) * w)
    return next(fitting, _FINEST_MS)


def _run_starts(values: Integers | Floats) -> Integers:
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1])


class IntervalTotals:
    """The count of I/Os in each interval, and the sum of their bytes or latencies."""

    def __init__(self, metric: str, scale: float, width_ms: float | None) -> None:
        self._metric, self._scale, self._width_ms = metric, scale, width_ms
        self._batches: dict[int, list[tuple[Floats, Floats, Floats]]] = {}
        self.histograms: dict[int, StreamingHistogram] = {}

    def add(self, rows: Rows, origin_ms: int, span_ms: int) -> None:
        # Each default width is a multiple of the one before, so early batches can be summed again.
        width_ms = self._width_ms or default_width_ms(span_ms)
        column = rows["block_bytes" if self._metric == "bandwidth" else "value"]
        lowest, highest = int(rows["direction"].min()), int(rows["direction"].max())
        for direction in range(len(DIRECTIONS))[lowest : highest + 1]:
            chosen = slice(None) if lowest == highest else rows["direction"] == direction
            amounts = column[chosen].astype(np.float64)
            if not len(amounts):
                continue
            if self._metric in LATENCIES:
                amounts *= self._scale
                self.histograms.setdefault(direction, StreamingHistogram()).add(amounts)
            # Many rows share each millisecond, so only the first of them is divided.
            time_ms = rows["time_ms"][chosen]
            firsts = _run_starts(time_ms)
            steps = np.floor((time_ms[firsts] - origin_ms) / width_ms)
            changes = _run_starts(steps)
            starts = firsts[changes]
            counts = np.diff(starts, append=len(time_ms)).astype(np.float64)
            batch = ((steps[changes] + 0.5) * width_ms, counts, np.add.reduceat(amounts, starts))
            self._batches.setdefault(direction, []).append(batch)

    def totals(self, width_ms: float) -> dict[int, tuple[Integers, Floats, Floats]]:
        """For each direction: the numbers of the intervals with I/O, from 1; counts; sums."""
        totals = {}
        for direction, batches in sorted(self._batches.items()):
            middles_ms, counts, sums = map(np.concatenate, zip(*batches, strict=True))
            steps = np.maximum(middles_ms // width_ms, 0).astype(np.int64) + 1
            present, index = np.unique(steps, return_inverse=True)
            totals[direction] = (
                present,
                np.bincount(index, counts).astype(np.float64),
                np.bincount(index, sums).astype(np.float64),
            )
        return totals
