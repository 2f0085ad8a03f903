"""Reads fio's bandwidth, IOPS and latency logs as series in B/s, IOPS and ns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from drivelab.fio.logs import averaged
from drivelab.fio.logs.averaged import without_repeats
from drivelab.fio.logs.histogram_log import is_histogram_log, read_histogram_log
from drivelab.fio.logs.neighbours import Neighbours, iops_log_beside, parse_name
from drivelab.fio.logs.rows import (
    DIRECTIONS,
    Integers,
    Layout,
    Rows,
    line_at,
    require_layout,
    stream,
)
from drivelab.fio.logs.series import (
    EPOCH_FROM_MS,
    LATENCIES,
    MAX_INTERVALS,
    RATES,
    SHARED_FILE,
    UNITS,
    UNKNOWN,
    Log,
    Series,
    StreamingHistogram,
    coarsen,
    interval_ends,
    merge_logs,
)
from drivelab.fio.quantities import scale_for
from drivelab.fio.source import read_head, refusal
from drivelab.stats.arrays import Floats
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB

if TYPE_CHECKING:
    import pandas as pd

MAX_SPAN_DAYS = 400
MAX_AVERAGED_ROWS = 20_000_000
_ROW_COLUMNS = ("time_ms", "value", "direction", "block_bytes", "offset_bytes", "issue_ns")
_FINEST_MS = 10
_USUAL_MS = 1000
_FEWEST_INTERVALS = 20


def _default_width_ms(span_ms: float) -> int:
    """A second, or less where that would leave too few intervals to show a shape."""
    fitting = (w for w in (_USUAL_MS, 100) if span_ms >= (_FEWEST_INTERVALS - 1) * w)
    return next(fitting, _FINEST_MS)


def _run_starts(values: Integers | Floats) -> Integers:
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1])


class _IntervalTotals:
    """The count of I/Os in each interval, and the sum of their bytes or latencies."""

    def __init__(self, metric: str, scale: float, width_ms: float | None) -> None:
        self._metric, self._scale, self._width_ms = metric, scale, width_ms
        self._batches: dict[int, list[tuple[Floats, Floats, Floats]]] = {}
        self.histograms: dict[int, StreamingHistogram] = {}

    def add(self, rows: Rows, origin_ms: int, span_ms: int) -> None:
        # Each default width is a multiple of the one before, so early batches can be summed again.
        width_ms = self._width_ms or _default_width_ms(span_ms)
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
        """For each direction: the intervals with I/O, numbered from 1, their counts and sums."""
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


def read_rows(path: Path) -> "pd.DataFrame":
    """The rows as written, but with directions by name. A column that the log lacks is <NA>."""
    import pandas as pd

    layout = require_layout(path, read_head(path))
    batches = list(stream(path, layout, _ROW_COLUMNS, []))
    present = [name for name in _ROW_COLUMNS if name in layout.columns]
    rows = pd.DataFrame({name: np.concatenate([b[name] for b in batches]) for name in present})
    rows["direction"] = pd.Categorical.from_codes(rows["direction"], DIRECTIONS)
    absent = {name: "Int64" for name in _ROW_COLUMNS if name not in present}
    return rows.reindex(columns=_ROW_COLUMNS).astype(absent)


@dataclass
class _LogPass:
    """The state of one pass over a log."""

    path: Path
    layout: Layout
    metric: str
    scale: float
    duration_s: float | None
    warnings: list[str] = field(default_factory=list)
    earliest_ms: int = 2**63
    latest_ms: int = 0
    rows: int = 0

    @property
    def is_epoch(self) -> bool:
        return bool(self.layout.first_rows["time_ms"][0] >= EPOCH_FROM_MS)

    def batches(self) -> Iterator[Rows]:
        wanted = _ROW_COLUMNS[: 4 if self.metric == "bandwidth" else 3]
        blank = 0
        for rows in stream(self.path, self.layout, wanted, self.warnings):
            # Rows of zeros pad some logs. No measurement has both a time and a value of zero.
            if not rows["time_ms"].all():
                kept = (rows["time_ms"] > 0) | (rows["value"] > 0)
                blank += len(kept) - int(kept.sum())
                if not kept.any():
                    continue
                rows = {name: column[kept] for name, column in rows.items()}
            self.earliest_ms = min(self.earliest_ms, int(rows["time_ms"].min()))
            self.latest_ms = max(self.latest_ms, int(rows["time_ms"].max()))
            self.rows += len(rows["time_ms"])
            if self.latest_ms - self.earliest_ms > MAX_SPAN_DAYS * 86_400_000:
                raise self.too_long(f"over the limit of {MAX_SPAN_DAYS} days")
            yield rows
        if not self.rows:
            raise refusal(self.path, "has only rows of zeros; run the job again", 1)
        if blank:
            self.warnings.append(f"{blank:,} rows of zeros, which hold no measurement, are dropped")

    def too_long(self, cause: str) -> DrivelabError:
        usual_ms = np.median(self.layout.first_rows["time_ms"])
        stray_ms = max(self.latest_ms, self.earliest_ms, key=lambda t: abs(t - usual_ms))
        return refusal(
            self.path,
            f"the time {stray_ms} ms makes the log span "
            f"{(self.latest_ms - self.earliest_ms) / 1000:,.0f} s, {cause}; "
            "mend or remove the line, or split the log",
            line_at(self.path, stray_ms),
        )

    def series(
        self, width_ms: float, found: dict[int, tuple[Integers, Floats]], *, slack: int
    ) -> list[Series]:
        """A series for each direction, with a rate's stalls as zeros.

        fio may leave the last `slack` windows of a run unlogged.
        """
        first = min(int(steps[0]) for steps, _ in found.values())
        last = max(int(steps[-1]) for steps, _ in found.values())
        if last - first >= MAX_INTERVALS:
            raise self.too_long(f"over the limit of {MAX_INTERVALS:,} intervals")
        if last - first > 100_000 + 100 * self.rows and self.metric in RATES:
            raise self.too_long(f"too long for its {self.rows:,} rows")
        if self.duration_s is not None:
            planned = int(self.duration_s * 1000 / width_ms + 1e-6)
            first, last = 1, planned if planned > last + slack else last
        elif first > 2 and self.metric in RATES and not self.is_epoch:
            self.warnings.append(
                f"nothing is logged before {(first - 1) * width_ms / 1000:g} s, which may be "
                "a ramp time or a stall; that time is left out"
            )
        interval_s, result = width_ms / 1000, []
        for direction, (steps, values) in sorted(found.items()):
            time_s = np.round(steps * interval_s, 9)
            if self.metric in RATES:
                time_s = interval_ends(first, last, interval_s)
                values = np.bincount(steps - first, values, len(time_s)).astype(np.float64)
            name, unit = DIRECTIONS[direction], UNITS[self.metric]
            result.append(Series(name, self.metric, unit, interval_s, time_s, values))
        return result


def _read_per_io(reading: _LogPass, interval_s: float | None) -> Log:
    given_ms = round(interval_s * 1000, 6) if interval_s else None
    by_interval = _IntervalTotals(reading.metric, reading.scale, given_ms)
    origin_ms = int(reading.layout.first_rows["time_ms"].min()) if reading.is_epoch else 0
    previous_ms, is_shared = 0, False
    for rows in reading.batches():
        by_interval.add(rows, origin_ms, reading.latest_ms - reading.earliest_ms)
        times = rows["time_ms"]
        back = np.flatnonzero(times[1:] < times[:-1])
        restarted = times[0] + 50 < previous_ms / 2 or any(times[back + 1] + 50 < times[back] / 2)
        is_shared |= bool(restarted)
        previous_ms = int(times[-1])
    if is_shared:
        reading.warnings.append(SHARED_FILE)
    width_ms = given_ms or _default_width_ms(reading.latest_ms - reading.earliest_ms)
    totals = by_interval.totals(width_ms)
    started = origin_ms / 1000 if reading.is_epoch else None
    if reading.metric not in RATES:
        means = {d: (steps, sums / counts) for d, (steps, counts, sums) in totals.items()}
        series = [
            replace(one, ios=totals[d][1], histogram=by_interval.histograms.get(d))
            for d, one in zip(totals, reading.series(width_ms, means, slack=0), strict=True)
        ]
        return Log(series, reading.warnings, started, is_shared)

    rates = {
        d: (steps, (counts if reading.metric == "iops" else sums) * 1000 / width_ms)
        for d, (steps, counts, sums) in totals.items()
    }
    series = reading.series(width_ms, rates, slack=0)
    # The run ends within its last interval, whose rate is over the part that it covers.
    end_ms = max(reading.latest_ms - origin_ms + 1, (reading.duration_s or 0) * 1000)
    covered = min(1 - (series[0].time_s[-1] * 1000 - end_ms) / width_ms, 1)
    if covered < 0.5 and len(series[0].values) > 1:
        series = [replace(s, time_s=s.time_s[:-1], values=s.values[:-1]) for s in series]
    else:
        for one in series:
            one.values[-1] /= covered
    return Log(series, reading.warnings, started, is_shared)


def _read_averaged(
    reading: _LogPass, interval_s: float | None, trust_interval: bool, neighbours: Neighbours
) -> Log:
    batches = []
    for rows in reading.batches():
        batches.append((rows["time_ms"], rows["value"], rows["direction"]))
        if reading.rows > MAX_AVERAGED_ROWS:
            raise refusal(reading.path, f"has over {MAX_AVERAGED_ROWS:,} averaged rows; split it")
    time_ms, written, direction = map(np.concatenate, zip(*batches, strict=True))
    values = written * reading.scale
    del batches, written
    parts = averaged.split_jobs(time_ms, direction)
    if len(parts) > max(3, len(time_ms) / 3):
        line = line_at(reading.path, int(time_ms[parts[1].start]))
        raise refusal(reading.path, "the rows are not in order of time; sort them", line)
    jobs = [
        {
            int(d): part.start + np.flatnonzero(direction[part] == d)
            for d in np.flatnonzero(np.bincount(direction[part]))
        }
        for part in parts
    ]
    is_rate = reading.metric not in LATENCIES
    jobs = [
        without_repeats(reading.path, time_ms, values, job, reading.warnings, is_rate=is_rate)
        for job in jobs
    ]
    runs = [time_ms[chosen] for job in jobs for chosen in job.values()]
    first_ms = 1000 if reading.is_epoch else max(int(time_ms[0]), 1)
    given_ms = round(interval_s * 1000, 6) if interval_s else None
    width_ms = averaged.window_ms(runs) or given_ms or float(f"{first_ms:.2g}")
    if given_ms and given_ms < 0.95 * width_ms and not trust_interval:
        reading.warnings.append(f"is logged every {width_ms / 1000:g} s, so cannot be finer")
        interval_s = None
    elif given_ms and given_ms < (1.25 if trust_interval else 1.05) * width_ms:
        width_ms = given_ms
    origin_ms = reading.earliest_ms - round(width_ms) if reading.is_epoch else 0
    logs, on_grid = [], partial(averaged.on_grid, is_rate=reading.metric in RATES)
    for job in jobs:
        found = {
            d: on_grid(time_ms[chosen] - origin_ms, values[chosen], width_ms)
            for d, chosen in job.items()
        }
        logs.append(Log(reading.series(width_ms, found, slack=1)))
    if is_shared := len(jobs) > 1 and not reading.is_epoch:
        reading.warnings.append(SHARED_FILE)
    series = logs[0].series if len(logs) == len(logs[0].series) == 1 else merge_logs(logs).series
    if reading.metric in LATENCIES and len(jobs) == 1:
        series = _with_counts(series, reading.path, neighbours)
    series = [coarsen(one, interval_s or one.interval_s) for one in series]
    started = origin_ms / 1000 if reading.is_epoch else None
    apart = [
        Log([coarsen(one, interval_s or one.interval_s) for one in log.series])
        for log in (logs if is_shared else [])
    ]
    return Log(series, list(dict.fromkeys(reading.warnings)), started, is_shared, apart)


def _with_counts(latencies: list[Series], path: Path, neighbours: Neighbours) -> list[Series]:
    """Adds I/O counts from the job's IOPS log, which are needed to combine mean latencies."""
    beside = iops_log_beside(path)
    if beside is None or beside == path:
        return latencies
    try:
        log = neighbours.iops_logs.get(beside) or read_log(beside, neighbours=neighbours)
        if log.series[0].interval_s != latencies[0].interval_s:
            log = read_log(beside, interval_s=latencies[0].interval_s)
    except DrivelabError:
        return latencies
    rates = {one.direction: one for one in log.series}
    counted = []
    for one in latencies:
        if rate := rates.get(one.direction):
            iops = np.interp(one.time_s, rate.time_s, rate.values)
            one = replace(one, ios=np.maximum(iops * one.interval_s, 1))
        counted.append(one)
    return counted


def _is_per_io(layout: Layout, metric: str) -> bool:
    rows = layout.first_rows
    if "block_bytes" not in rows or np.count_nonzero(rows["block_bytes"]) < len(rows["value"]) / 2:
        return False
    # Early fio 2 averaged every rate log, by default over 500 ms, yet gave a block size.
    if metric == "iops":
        return bool(np.mean(rows["value"] == 1) > 0.9)
    if metric == "bandwidth" and "priority" not in rows:
        gaps = np.diff(rows["time_ms"][rows["direction"] == rows["direction"][0]])
        return not len(gaps) or bool(np.quantile(gaps, 0.25) < 90)
    return True


def _metric(path: Path, layout: Layout, warnings: list[str]) -> str:
    if named := parse_name(path).metric:
        return named
    if (layout.first_rows["value"] == 1).all() and _is_per_io(layout, "iops"):
        return "iops"
    remedy = "put `_bw`, `_iops` or `_lat` in its name, or give --metric"
    warnings.append(f"neither its name nor its rows say what it measures; {remedy}")
    return UNKNOWN


def _latency_unit(path: Path, layout: Layout, warnings: list[str], neighbours: Neighbours) -> str:
    if "priority" in layout.columns:  # which came after the change to nanoseconds
        return "ns"
    if beside := neighbours.latency_unit(path):
        if beside[0] != "ns":
            warnings.append(f"read as microseconds, since {beside[1].name} is from fio 2")
        return beside[0]
    remedy = "for fio 2, keep the results beside it, or give --unit us"
    warnings.append(f"states no unit, so is read as nanoseconds; {remedy}")
    return "ns"


def read_log(
    path: Path,
    *,
    metric: str | None = None,
    interval_s: float | None = None,
    duration_s: float | None = None,
    unit: str | None = None,
    trust_interval: bool = True,
    layout: Layout | None = None,
    neighbours: Neighbours | None = None,
) -> Log:
    """`metric` and the file's `unit` are needed only where its name and neighbours do not tell.

    Rows are averaged over `interval_s`. If that is shorter than the usual gap between an averaged
    log's rows, `trust_interval` takes it as the log's window, and the gaps as stalls. With
    `duration_s`, a rate's stalls at the start and end of the run are filled in too.
    """
    if layout is None:
        if is_histogram_log(head := read_head(path)):
            return read_histogram_log(path, head, interval_s)
        layout = require_layout(path, head)
    neighbours = neighbours or Neighbours()
    warnings: list[str] = []
    metric = {"bw": "bandwidth"}.get(metric or "", metric) or _metric(path, layout, warnings)
    if metric in LATENCIES:
        unit = unit or _latency_unit(path, layout, warnings, neighbours)
    scale = scale_for(path, metric, unit) if unit else KIB if metric == "bandwidth" else 1
    reading = _LogPass(path, layout, metric, float(scale), duration_s, warnings)
    if _is_per_io(layout, metric):
        return _read_per_io(reading, interval_s)
    log = _read_averaged(reading, interval_s, trust_interval, neighbours)
    if metric == "iops" and not (interval_s or duration_s or unit):
        neighbours.keep_iops_log(path, log)
    return log
