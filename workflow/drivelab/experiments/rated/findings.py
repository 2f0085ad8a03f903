"""Each row's speed and latency over its passes, and its best pass."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import FIRST_LEVEL, IOPS, LATENCY, PEAK_TEMPERATURE, THROUGHPUT
from drivelab.analysis.passes import first_level, mean_latency, mean_speed, usual_flags
from drivelab.experiments.rated.plan import DIRECTIONS, ROWS, Row
from drivelab.results.caps import figures
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag

_METRICS = {
    "MB/s": Metric("throughput", "MB/s", Better.HIGHER, "Cap"),
    "IOPS": Metric("iops", "IOPS", Better.HIGHER, "Cap"),
}


def cap_findings(result: ExperimentResult) -> Iterator[Finding]:
    """Under the conditions `cap` and `burst cap`, with `read` or `write` where they differ."""
    caps = result.drive_run.record.caps
    doubted = {each.unit for each in figures(caps.unproven)}
    for name, own in {"cap": caps.lasting, "burst cap": caps.burst}.items():
        for each in figures(own):
            flags = {Flag.BURST} if name == "burst cap" or each.unit in doubted else set()
            condition = f"{name} {each.direction}".strip()
            yield result.finding(condition, _METRICS[each.unit], each.value, flags)


BEST = {
    THROUGHPUT: Metric("best-throughput", "MB/s", Better.HIGHER, "Best pass"),
    IOPS: Metric("best-iops", "IOPS", Better.HIGHER, "Best pass"),
}
_COLUMNS = {THROUGHPUT: "throughput_mb_s", IOPS: "iops"}


def _of_row(passes: pd.DataFrame) -> Iterator[tuple[Metric, Estimate]]:
    # Another tool's report may give only its best pass, or only a mean or median.
    for_mean = passes[passes["reported_pass"] != "best"]
    for_best = passes[passes["reported_pass"].fillna("best") == "best"]
    if len(for_mean):
        for metric, column in _COLUMNS.items():
            yield metric, mean_speed(for_mean, column)
        yield LATENCY, mean_latency(for_mean)
    if len(for_best):
        for metric, column in _COLUMNS.items():
            yield BEST[metric], Estimate.exact(for_best[column].max(), len(for_best))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for row in ROWS:
        for direction in DIRECTIONS:
            passes = result.measurements(test=row.name, direction=direction)
            condition, flags = row.condition(direction), usual_flags(passes)
            tags = {"test": row.name, "direction": direction}
            for metric, figure in _of_row(passes):
                yield result.finding(condition, metric, figure, flags, **tags).from_rows(
                    passes.index
                )
            yield from first_level(result, condition, passes, **tags)
    yield from cap_findings(result)
    hottest_c = result.table("samples")["temperature_c"].max()
    yield result.finding("whole test", PEAK_TEMPERATURE, hottest_c)


def quoted_metric(row: Row) -> Metric:
    """The metric in which data sheets give this row."""
    return THROUGHPUT if row.pattern == "sequential" else IOPS


def speed(
    found: Findings, row: Row, direction: str, metric: Metric | None = None
) -> Finding | None:
    """A row's speed, by default in a data sheet's unit. With no mean, it is the best pass."""
    metric = metric or quoted_metric(row)
    return next(iter(found.where(metric, BEST[metric], condition=row.condition(direction))), None)


def speed_at_first(found: Findings, row: Row, direction: str) -> Finding | None:
    """As a rating means it: before any fall."""
    first = found.get(FIRST_LEVEL[quoted_metric(row)], condition=row.condition(direction))
    return replace(first, metric=quoted_metric(row)) if first else speed(found, row, direction)
