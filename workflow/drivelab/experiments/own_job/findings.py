"""Each job's figures, over its rounds, and what each log shows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd

from drivelab.analysis.findings import Finding, exact
from drivelab.fio.log_summary import METRIC_NAMES, Summary, summarise
from drivelab.fio.series import UNKNOWN, Series
from drivelab.flags import Flag
from drivelab.stats.intervals import Estimate, mean_of_runs
from drivelab.study.model import Trial, flags_in
from drivelab.units import MB

MOST_STUDIED_LOGS = 10
_FEWEST_LOG_POINTS = 3
METRICS = {
    "throughput": ("throughput_mb_s", "MB/s"),
    "iops": ("iops", "IOPS"),
    "latency": ("latency_mean_us", "µs"),
    "clat-p99": ("clat_p99_us", "µs"),
}
_LOG_UNITS = {"B/s": ("MB/s", MB), "ns": ("µs", 1000)}


@dataclass(frozen=True)
class Point:
    """One direction of one job. `source` is an imported job's file, or an own job's sweep."""

    source: str
    job: str
    direction: str
    status: str
    options: dict[str, str]
    figures: dict[str, Estimate]
    flags: set[Flag]


@cache
def points(trial: Trial) -> list[Point]:
    rows = trial.measurements()
    if "status" not in rows:
        return []
    rows = rows[rows["status"].notna()]
    keys = ["sweep", "job"] if trial.protocol.scale else ["condition", "job", "measurement"]
    rows = rows.assign(direction=rows["direction"].fillna("") if "direction" in rows else "")
    groups: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for row in rows.to_dict("records"):
        groups.setdefault(tuple(row[key] for key in [*keys, "direction"]), []).append(row)
    names = Counter((key[0], key[1], key[-1]) for key in groups)
    return [
        Point(
            source,
            job if names[source, job, direction] == 1 else f"{job} ({own[0]['measurement']})",
            direction,
            own[0]["status"],
            dict(option.split("=", 1) for option in own[0]["options"].split()),
            {
                metric: mean_of_runs([row.get(column, float("nan")) for row in own])
                for metric, (column, _) in METRICS.items()
            },
            flags_in(row["flags"] for row in own),
        )
        for (source, job, *_, direction), own in groups.items()
    ]


@dataclass(frozen=True)
class LoggedSeries:
    name: str
    series: Series

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.name, [], self.series)


def _name(trial: Trial, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    if not trial.protocol.scale:
        return str(first["log"])
    repeated = trial.protocol.parameters["rounds"] > 1
    parts = [first["log"], first["sweep"], repeated and f"round {first['round']}"]
    return ", ".join(filter(None, parts))


@cache
def logs(trial: Trial) -> list[LoggedSeries]:
    """Those most worth a chart come first: speeds before latencies, and long before short."""
    table = trial.table("logs")
    if table.empty:
        return []
    keys = [key for key in ("condition", "log", "metric", "direction") if key in table]
    found = []
    for _, rows in table.groupby(keys, sort=False):
        direction, metric, unit, interval_s = rows.iloc[0][
            ["direction", "metric", "unit", "interval_s"]
        ]
        ios = rows["ios"].to_numpy() if rows["ios"].notna().all() else None
        times_and_values = (rows["time_s"].to_numpy(), rows["value"].to_numpy())
        series = Series(direction, metric, unit, float(interval_s), *times_and_values, ios)
        if len(rows) >= _FEWEST_LOG_POINTS:
            found.append(LoggedSeries(_name(trial, rows), series))
    if trial.protocol.scale:
        return found
    return sorted(found, key=lambda each: (not each.series.is_rate, -each.series.time_s[-1]))


def _log_findings(log: LoggedSeries) -> Iterator[Finding]:
    series, summary = log.series, log.summary
    unit, size = _LOG_UNITS.get(series.unit, (series.unit, 1))
    direction = "" if series.direction == UNKNOWN else f"{series.direction} "
    condition, count = f"{log.name}, {direction}{METRIC_NAMES[series.metric]}", len(series.values)
    yield Finding(condition, "steps", exact(len(summary.steps), count), "steps")
    if steady := summary.steady:
        level = steady.level.scaled(1 / size)
        yield Finding(condition, "steady-level", level, unit, {Flag.WITHIN_RUN})
        yield Finding(condition, "steady-from", exact(steady.from_s, count), "s")


def findings(trial: Trial) -> Iterator[Finding]:
    for point in points(trial):
        parts = [point.job, point.source] if trial.protocol.scale else [point.source, point.job]
        condition = ", ".join(filter(None, [*parts, point.direction]))
        for metric, (_, unit) in METRICS.items():
            if point.figures[metric].n:
                yield Finding(condition, metric, point.figures[metric], unit, point.flags)
    for log in logs(trial)[:MOST_STUDIED_LOGS]:
        yield from _log_findings(log)
