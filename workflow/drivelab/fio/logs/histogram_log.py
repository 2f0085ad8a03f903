"""Reads a histogram log (write_hist_log): for each window, how many I/Os took how long."""

import re
from pathlib import Path

import numpy as np

from drivelab.fio.logs import averaged
from drivelab.fio.logs.rows import DIRECTIONS, Integers
from drivelab.fio.logs.series import (
    EPOCH_FROM_MS,
    SHARED_FILE,
    Bins,
    Log,
    Series,
    StreamingHistogram,
    coarsen,
    weighted_means,
)
from drivelab.fio.results.json import bin_middle
from drivelab.fio.source import BLOCK_BYTES, blocks, refusal
from drivelab.stats.arrays import Floats

MOST_FILLED_BINS = 20_000_000
_KEYS = 3  # time, direction and block size come before the bins
# fio 3 has 29 groups of 64 bins, in ns, and fio 2 has 19, in µs. Coarseness joins 2**n bins.
_SCHEMES = {
    groups * 64 >> coarseness: (2**coarseness, unit_ns)
    for groups, unit_ns in ((29, 1), (19, 1000))
    for coarseness in range(7)
}
_ROW = re.compile(r"\d{1,18}, ?[012](?:, ?\d{1,18})++")
_FIRST_ROW = re.compile(r"\s*(\d{1,18}, ?[012](?:, ?\d{1,18}){20,}+)")


def is_histogram_log(head: str) -> bool:
    first = _FIRST_ROW.match(head)
    return bool(first and first[1].count(",") + 1 - _KEYS in _SCHEMES)


def _rows(path: Path, warnings: list[str]) -> list[tuple[int, int, Integers, Integers]]:
    """Each row's time, direction, the bins that are not empty, and their counts."""
    rows, rest, number, width, filled = [], "", 0, 0, 0
    for block in blocks(path, warnings):
        *lines, rest = (rest + block).split("\n")
        if len(rest) > BLOCK_BYTES:
            raise refusal(
                path, "has a line of megabytes, so is no fio log", number + len(lines) + 1
            )
        for written in lines:
            number += 1
            if not (line := written.strip().rstrip(",")):
                continue
            width = width or line.count(",")
            if not _ROW.fullmatch(line) or line.count(",") != width:
                cause = "is not a row of the histogram log; mend or remove the line"
                raise refusal(path, f"{line[:60]!r} {cause}", number)
            row = np.fromstring(line, np.int64, sep=",")
            if len(bins := np.flatnonzero(row[_KEYS:])):
                rows.append((int(row[0]), int(row[1]), bins, row[_KEYS:][bins]))
            if (filled := filled + len(bins)) > MOST_FILLED_BINS:
                raise refusal(path, f"has over {MOST_FILLED_BINS:,} filled bins; split it")
    if rest.strip():
        warnings.append(f"line {number + 1} is cut off; the rows before it are kept")
    if not rows:
        raise refusal(path, "is a histogram log without a whole row that counts an I/O", 1)
    return rows


def _latencies_ns(head: str, warnings: list[str]) -> Floats:
    """The middle of each bin."""
    count = head.strip().partition("\n")[0].strip().rstrip(",").count(",") + 1 - _KEYS
    joined, unit_ns = _SCHEMES[count]
    if joined > 4:
        warnings.append(f"has coarse bins, so latencies are good to {joined / 128:.0%} only")
    middles = np.array([bin_middle(index) for index in range(count * joined)], np.float64)
    return np.asarray(middles.reshape(count, joined).mean(axis=1) * unit_ns)


def _window_ms(times_ms: list[Integers]) -> float | None:
    """The log's window. Row n is due after n windows, and may be late but never early."""
    by_gaps = averaged.window_ms(times_ms)
    by_count = min(float(np.min(each / np.arange(1, len(each) + 1))) for each in times_ms)
    if by_gaps and 0.75 < by_count / by_gaps < 1.33:
        return averaged.round_window_ms(by_count)
    return by_gaps


def read_histogram_log(path: Path, head: str, interval_s: float | None) -> Log:
    warnings: list[str] = []
    rows, latencies_ns = _rows(path, warnings), _latencies_ns(head, warnings)
    by_direction = {
        DIRECTIONS[direction]: [row for row in rows if row[1] == direction]
        for direction in sorted({row[1] for row in rows})
    }
    times_ms = {name: np.array([row[0] for row in own]) for name, own in by_direction.items()}
    earliest_ms = min(row[0] for row in rows)
    is_epoch = earliest_ms >= EPOCH_FROM_MS
    lone_ms = 1000 if is_epoch else float(f"{max(earliest_ms, 1):.2g}")
    width_ms = _window_ms(list(times_ms.values())) or lone_ms
    origin_ms = earliest_ms - round(width_ms) if is_epoch else 0
    is_shared = not is_epoch and any((np.diff(each) < 0).any() for each in times_ms.values())
    if is_shared:
        warnings.append(SHARED_FILE)
    if interval_s and interval_s * 1000 < 0.95 * width_ms:
        warnings.append(f"is logged every {width_ms / 1000:g} s, so cannot be finer")
    series = []
    for name, own in by_direction.items():
        bins = Bins(
            row=np.repeat(np.arange(len(own)), [len(row[2]) for row in own]),
            latency_ns=latencies_ns[np.concatenate([row[2] for row in own])],
            count=np.concatenate([row[3] for row in own]).astype(np.float64),
        )
        histogram = StreamingHistogram()
        histogram.add(bins.latency_ns, bins.count)
        ios = np.bincount(bins.row, bins.count).astype(np.float64)
        means_ns = np.bincount(bins.row, bins.count * bins.latency_ns) / ios
        # A row is written at the first completion after its window, which may be well after.
        steps = np.maximum((times_ms[name] - origin_ms) / width_ms + 0.25, 1).astype(np.int64)
        width_s = width_ms / 1000
        time_s = (steps * width_s).astype(np.float64)
        by_row = Series(name, "clat", "ns", width_s, time_s, means_ns, ios, histogram, bins)
        windows = weighted_means([by_row], steps, width_s)
        series.append(coarsen(windows, max(interval_s or 0, width_s)))
    return Log(series, warnings, origin_ms / 1000 if is_epoch else None, is_shared)
