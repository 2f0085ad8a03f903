"""Each job's figures over its rounds, what each log shows, and the options that are swept."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Curves
from drivelab.analysis.metrics import IOPS, LATENCY, STEADY_FROM, THROUGHPUT
from drivelab.analysis.passes import p99_of
from drivelab.fio.logs.series import PERCENTILES, UNKNOWN, Series
from drivelab.fio.logs.summary import METRIC_NAMES, Summary, summarise
from drivelab.fio.options import SYNCHRONOUS_ENGINES, checked, seconds
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.histogram import merge, percentile_of_rounds
from drivelab.stats.intervals import Estimate, mean_of_runs, mean_of_speeds
from drivelab.values.flags import Flag, flags_in, if_brief
from drivelab.values.units import MB, format_duration, format_size

MOST_STUDIED_LOGS = 10
_FEWEST_LOG_POINTS = 3
_BIN_WIDTH = 1 / 64
"""The relative width of a bin in fio's histogram. No interval is narrower than this."""
CLAT_P99 = Metric("clat-p99", "µs", Better.LOWER)
TAILS = {each: Metric(f"clat-p{each}", "µs", Better.LOWER) for each in (99.9, 99.99)}
SYNC_MEAN = Metric("sync-mean", "µs", Better.LOWER)
SYNC_P99 = Metric("sync-p99", "µs", Better.LOWER)
_FIGURES = (THROUGHPUT, IOPS, LATENCY, CLAT_P99, SYNC_MEAN, SYNC_P99)
_LOG_UNITS = {"B/s": ("MB/s", MB), "ns": ("µs", 1000)}


def some_of_each[T](items: Sequence[T], kind: Callable[[T], Hashable], most: int) -> list[T]:
    """The first of each kind, then the second of each, and so on; in their own order."""
    seen: Counter[Hashable] = Counter()
    turns = []
    for place, item in enumerate(items):
        seen[kind(item)] += 1
        turns.append((seen[kind(item)], place))
    return [items[place] for place in sorted(place for _, place in sorted(turns)[:most])]


@dataclass(frozen=True)
class Point:
    """One direction of one job. `source` is an imported job's file, or an own job's sweep."""

    source: str
    job: str
    direction: str
    status: str
    options: dict[str, str]
    figures: Findings
    flags: set[Flag]


def _figure(rounds: list[dict[str, Any]], metric: Metric) -> Estimate:
    column = "latency_mean_us" if metric == LATENCY else metric.column
    values = [row[column] for row in rounds]
    if len(rounds) > 1 and metric in (THROUGHPUT, IOPS):
        return mean_of_speeds(values, [row["seconds"] for row in rounds])
    mean = mean_of_runs(values).on_log_scale()
    if metric not in (CLAT_P99, SYNC_P99):
        return mean
    if len(rounds) > 1:
        return mean.at_least_as_wide(_BIN_WIDTH)
    return p99_of(rounds[0], column.partition("_")[0], mean.n)


def _tails(result: ExperimentResult, rounds: list[dict[str, Any]]) -> dict[Metric, Estimate]:
    """Tail percentiles from fio's histograms, where enough requests lie beyond them."""
    table, keys = result.table("latencies"), ["condition", "measurement", "job", "direction"]
    if table.empty:
        return {}
    own = (result.table("latencies", **{key: row[key] for key in keys}) for row in rounds)
    histograms = [merge([(each["clat_us"], each["count"])]) for each in own]
    in_flight = round(np.nan_to_num(rounds[0]["iops"] * rounds[0]["latency_mean_us"] / 1e6))
    found = {metric: percentile_of_rounds(histograms, p, in_flight) for p, metric in TAILS.items()}
    return {metric: each for metric, each in found.items() if each.value > 0}


def swept_options(result: ExperimentResult, label: str | None = None) -> dict[str, str]:
    """The swept options by fio's names, with their values in `label`, or else their last."""
    return {
        f"{scope}{dot}{name}": value
        for key, values in result.setup.parameters["sweep"].items()
        for scope, dot, option in [key.rpartition(".")]
        for given in values
        if label is None or f" {key}={given} " in f" {label} "
        for name, value in [checked(option, given)]
    }


@cache
def points(result: ExperimentResult) -> list[Point]:
    rows = result.measurements()
    rows = rows[rows["status"].notna()]
    keys = ["sweep", "job"] if not result.setup.is_imported else ["condition", "job", "measurement"]
    rows = rows.assign(direction=rows["direction"].astype(object).fillna(""))
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for row in rows.reset_index(names="position").to_dict("records"):
        groups.setdefault(tuple(row[key] for key in [*keys, "direction"]), []).append(row)
    names = Counter((key[0], key[1], key[-1]) for key in groups)
    found = []
    for (source, job, *_, direction), own in groups.items():
        if names[source, job, direction] > 1:
            job = f"{job} ({own[0]['measurement']})"
        options = dict(option.split("=", 1) for option in own[0]["options"].split())
        engine = options.get("ioengine")
        if engine in SYNCHRONOUS_ENGINES:
            options["iodepth"] = "1"
        if not result.setup.is_imported:
            options |= swept_options(result, source)
            if engine in SYNCHRONOUS_ENGINES:
                depth = rf"(?:^|(?<= ))(?:{re.escape(job)}\.)?iodepth=(?!1\b)\d+"
                source = re.sub(depth, rf"\g<0> (depth 1 with {engine})", source)
        parts = [source, job] if result.setup.is_imported else [job, source]
        condition = ", ".join(filter(None, [*parts, direction]))
        flags, figures = flags_in(row["flags"] for row in own), Findings()
        estimates = {metric: _figure(own, metric) for metric in _FIGURES}
        for metric, figure in (estimates | _tails(result, own)).items():
            if figure.n:
                within = {Flag.WITHIN_RUN} if len(own) == 1 and figure.has_interval else set()
                doubts = flags | within | if_brief(row["seconds"] for row in own)
                one = result.finding(condition, metric, figure, doubts, direction=direction)
                figures.append(one.from_rows(row["position"] for row in own))
        found.append(Point(source, job, direction, own[0]["status"], options, figures, flags))
    return found


@dataclass(frozen=True, eq=False)
class LoggedSeries:
    name: str
    series: Series

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.name, [], self.series)


def _name(result: ExperimentResult, first: dict[str, Any]) -> str:
    if result.setup.is_imported:
        return str(first["log"])
    repeated = result.setup.parameters["rounds"] > 1
    parts = [first["log"], first["sweep"], repeated and f"round {first['round']}"]
    return ", ".join(filter(None, parts))


@cache
def logs(result: ExperimentResult) -> list[LoggedSeries]:
    """Every log as a series. Imported ones are sorted: speeds first, and long before short."""
    table = result.table("logs")
    grouped = table.groupby(["condition", "log", "metric", "direction"], sort=False, dropna=False)
    numbers = grouped.ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    groups = [rows for rows in groups if len(rows) >= _FEWEST_LOG_POINTS]
    time_s, values, ios = (table[name].to_numpy(float) for name in ("time_s", "value", "ios"))
    firsts = table.iloc[[rows[0] for rows in groups]].to_dict("records")
    found = []
    for rows, first in zip(groups, firsts, strict=True):
        about = (first["direction"], first["metric"], first["unit"], float(first["interval_s"]))
        counts = None if np.isnan(ios[rows]).any() else ios[rows]
        series = Series(*about, time_s[rows], values[rows], counts)
        found.append(LoggedSeries(_name(result, first), series))
    if not result.setup.is_imported:
        return found
    return sorted(found, key=lambda each: (not each.series.is_rate, -each.series.time_s[-1]))


def studied_logs(result: ExperimentResult, most: int = MOST_STUDIED_LOGS) -> list[LoggedSeries]:
    """The logs that are drawn and analysed. Finding steps is too slow to do for all."""

    def kind(log: LoggedSeries) -> Hashable:
        series = log.series
        return series.direction, series.is_rate, series.metric in PERCENTILES and series.metric

    return some_of_each(logs(result), kind, most)


def _log_findings(result: ExperimentResult, log: LoggedSeries) -> Iterator[Finding]:
    series, summary = log.series, log.summary
    unit, size = _LOG_UNITS.get(series.unit, (series.unit, 1))
    direction = "" if series.direction == UNKNOWN else f"{series.direction} "
    condition, count = f"{log.name}, {direction}{METRIC_NAMES[series.metric]}", len(series.values)
    steps = Estimate.exact(len(summary.steps), count)
    yield result.finding(condition, Metric("steps", "steps"), steps)
    if steady := summary.steady:
        level = Metric("steady-level", unit, Better.HIGHER if series.is_rate else Better.LOWER)
        flags = {Flag.WITHIN_RUN} | if_brief(series.time_s)
        yield result.finding(condition, level, steady.level.scaled(1 / size), flags)
        yield result.finding(condition, STEADY_FROM, Estimate.exact(steady.from_s, count))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for point in points(result):
        yield from point.figures
    for log in studied_logs(result):
        yield from _log_findings(result, log)


_MOST_LINES = 8
MAIN_OPTIONS = ("rw", "bs", "bsrange", "bssplit", "rwmixread", "iodepth", "numjobs")
_SIZES = {"bs", "ba", "size", "io_size", "offset", "offset_increment", "buffer_compress_chunk"}
_TIMES = {"runtime", "ramp_time", "startdelay", "thinktime"}
_DEFAULT = "default"
_TITLES = {"bs": "Block size", "iodepth": "Queue depth", "numjobs": "Workers", "rw": "Access"}
_TITLES |= {"rwmixread": "Percentage of reads", "ioengine": "Engine"}
_PHRASES = {"rw": "{}", "bs": "{}", "iodepth": "depth {}", "numjobs": "{} workers"}
_PHRASES |= {"rwmixread": "{}% reads", "ioengine": "{}"}


@dataclass(frozen=True)
class Sweep:
    """`lines` holds, for each setting of all else, the points by the option's value."""

    option: str
    lines: list[dict[str, list[Point]]]


def shown_value(option: str, value: str) -> str:
    option = option.rpartition(".")[2]
    if option in _SIZES and value.isdecimal():
        return format_size(int(value))
    if option == "rate" and value.isdecimal():
        return f"{format_size(int(value))}/s"
    if option in _TIMES and value.endswith("us") and value[:-2].isdecimal():
        return format_duration(seconds(value))
    return value


def varying(some: Sequence[Point]) -> list[str]:
    names = sorted({name for point in some for name in point.options})
    return [name for name in names if len({point.options.get(name) for point in some}) > 1]


def _phrase(option: str, value: str) -> str:
    if (option, value) == ("numjobs", "1"):
        return "1 worker"
    return _PHRASES.get(option, f"{option} {{}}").format(value)


def described(point: Point, options: Iterable[str]) -> str:
    present = (name for name in options if name in point.options)
    return ", ".join(_phrase(name, shown_value(name, point.options[name])) for name in present)


@cache
def sweeps(result: ExperimentResult) -> list[Sweep]:
    """The fullest first."""
    finished = [point for point in points(result) if point.figures.get(THROUGHPUT)]
    is_own = not result.setup.is_imported
    options = list(swept_options(result)) if is_own else varying(finished)
    found = []
    for option in options:
        lines: dict[object, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
        for point in finished:
            held = [point.options.get(name) for name in options if name != option]
            # Reads and writes are the very thing compared when `rw` varies.
            compared = option == "rw" and not point.options.get("rw", "").endswith("rw")
            key = (is_own and point.job, "" if compared else point.direction, *held)
            lines[key][point.options.get(option, _DEFAULT)].append(point)
        if kept := [line for line in lines.values() if len(line) > 1]:
            found.append(Sweep(option, sorted(kept, key=lambda line: -len(line))))
    return sorted(found, key=lambda sweep: -sum(len(line) - 1 for line in sweep.lines))


def _order(value: str) -> tuple[bool, int, str]:
    number = value.removesuffix("us").removesuffix("%")
    return (False, int(number), "") if number.isdecimal() else (True, 0, value)


def _labels(result: ExperimentResult, sweep: Sweep) -> list[str]:
    firsts = [next(iter(line.values()))[0] for line in sweep.lines]
    differing = [name for name in varying(firsts) if name != sweep.option]
    if not result.setup.is_imported:
        differing = [name for name in differing if name in swept_options(result)]
    several_jobs = not result.setup.is_imported and len({point.job for point in firsts}) > 1
    labels = []
    for point, line in zip(firsts, sweep.lines, strict=False):
        directions = {each.direction for own in line.values() for each in own}
        said = "rw" in differing and not point.options.get("rw", "rw").endswith("rw")
        direction = point.direction if len(directions) == 1 and not said else ""
        parts = [point.job[:40] if several_jobs else "", direction, described(point, differing)]
        labels.append(", ".join(filter(None, parts)))
    return labels


def _along(result: ExperimentResult, sweep: Sweep) -> Iterator[Finding]:
    """The findings of a sweep, in the option's order. Jobs that repeat a value are averaged."""
    values = sorted({value for line in sweep.lines for value in line}, key=_order)
    lines = list(enumerate(zip(_labels(result, sweep), sweep.lines, strict=True)))
    metrics = IOPS, THROUGHPUT, LATENCY
    for metric, value, (place, (label, line)) in product(metrics, values, lines):
        if own := [each for point in line.get(value, []) for each in point.figures.where(metric)]:
            mean = mean_of_runs([each.value for each in own]).on_log_scale()
            first = replace(own[0], estimate=mean) if own[1:] else own[0]
            part = f"part {place // _MOST_LINES + 1}" if len(lines) > _MOST_LINES else ""
            yield first.tagged(value=shown_value(sweep.option, value), line=label, part=part)


def curves(sweep: Sweep) -> Curves:
    every = [point for line in sweep.lines for own in line.values() for point in own]
    title = _TITLES.get(sweep.option.rpartition(".")[2])
    return Curves(
        lambda result: list(_along(result, sweep)),
        x="value",
        x_label=f"{title} ({sweep.option})" if title else sweep.option,
        spacing="even",
        lines="line",
        tabs="part",
        subtitle=described(every[0], [name for name in MAIN_OPTIONS if name not in varying(every)]),
    )
