"""The general chapter, for own and imported jobs: results, what varies, and each log."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.exhibit import Content, Exhibit, ExperimentResults, View
from drivelab.analysis.forms import words
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.analysis.model import Analysis, Imports
from drivelab.analysis.phrases import UNKNOWN, amount, grouped, times
from drivelab.analysis.tables import data_table, row_of
from drivelab.charts.chart import Drawing, legend_below
from drivelab.charts.log_plot import draw_series
from drivelab.charts.style import new_figure
from drivelab.experiments.own_job.findings import (
    CLAT_P99,
    MAIN_OPTIONS,
    MOST_STUDIED_LOGS,
    SYNC_MEAN,
    SYNC_P99,
    TAILS,
    LoggedSeries,
    Point,
    curves,
    described,
    findings,
    logs,
    points,
    some_of_each,
    studied_logs,
    sweeps,
)
from drivelab.fio.results.model import PERCENTILE_CEILING_NS
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Findings, Metric
from drivelab.results.study import ExperimentResult
from drivelab.values.flags import Flag, joined
from drivelab.values.units import format_number, format_size
from drivelab.values.words import counted, listed

_MOST_ROWS, _MOST_CHARTS, _MOST_LOG_CHARTS = 40, 3, 24
_ENDINGS = {"failed": "failed", "interrupted": "did not finish"}
_CAUTIONS = {Flag.BUFFERED: "buffered", Flag.CACHE_SUSPECTED: "seems cached"}
_CAUTIONS |= {Flag.HIDDEN_CACHE: "may be cached"}


def method(result: ExperimentResult) -> str:
    p, span = result.setup.parameters, format_size(result.span_bytes)
    swept = [f"`{name}` ({', '.join(values)})" for name, values in p["sweep"].items()]
    return (
        f"`{result.name}` runs {p['job'].rsplit('/', 1)[-1]} {times(p['rounds'])}"
        + (f" for each {'combination' if len(swept) > 1 else 'value'} of " if swept else "")
        + f"{listed(swept)}. Before each run, a span of {span} is filled with incompressible data."
    )


def _title(result: ExperimentResult) -> str:
    return result.title + (f", {result.name}" if not result.setup.is_imported else "")


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[1 - most :]}"


def _data(results: ExperimentResults) -> pd.DataFrame:
    return data_table(
        row_of(result.drive_run, experiment=result.name, source=point.source, job=point.job)
        | {"direction": point.direction, "status": point.status}
        | {each.metric.column: each.value for each in point.figures}
        | {"flags": joined(point.flags)}
        | {f"option_{name}": value for name, value in point.options.items()}
        for result in results
        for point in points(result)
    )


def _cells(result: ExperimentResult, point: Point, *, with_sync: bool) -> dict[str, str]:
    def milliseconds(metric: Metric) -> str:
        if not (found := point.figures.get(metric)):
            return UNKNOWN
        is_capped = (
            metric not in (LATENCY, SYNC_MEAN)
            and found.value * 1000 >= 0.999 * PERCENTILE_CEILING_NS
        )
        return format_number(found.value / 1000) + (" or more" if is_capped else "")

    speed, iops = point.figures.get(THROUGHPUT), point.figures.get(IOPS)
    if not result.setup.is_imported:
        job, workload = point.job, point.source or described(point, MAIN_OPTIONS)
    else:
        job = f"{_short(point.source, 30)}: {_short(point.job, 30)}"
        shown = dict.fromkeys([*MAIN_OPTIONS, *(sweep.option for sweep in sweeps(result))])
        workload = described(point, shown) or "not stated"
    cautions = [word for flag, word in _CAUTIONS.items() if flag in point.flags]
    sync = {"Sync mean (ms)": milliseconds(SYNC_MEAN), "Sync 99% (ms)": milliseconds(SYNC_P99)}
    return {
        "Job": job,
        "Options": workload,
        "Result": ", ".join([point.direction or point.status.replace("ok", "no I/O"), *cautions]),
        "MB/s": amount(speed.estimate) if speed else UNKNOWN,
        "IOPS": format_number(iops.value) if iops else UNKNOWN,
        "Mean (ms)": milliseconds(LATENCY),
        "99% (ms)": milliseconds(CLAT_P99),
        **{f"{percent}% (ms)": milliseconds(metric) for percent, metric in TAILS.items()},
    } | (sync if with_sync else {})


def _table(result: ExperimentResult) -> pd.DataFrame:
    def syncs(point: Point) -> bool:
        return bool(point.figures.get(SYNC_MEAN))

    shown = some_of_each(
        points(result),
        lambda point: (point.direction, point.status, point.options.get("rw"), syncs(point)),
        _MOST_ROWS,
    )
    return pd.DataFrame(_cells(result, point, with_sync=any(map(syncs, shown))) for point in shown)


def _results_remarks(result: ExperimentResult) -> list[str]:
    every, record = points(result), result.drive_run.record
    statuses = Counter(point.status for point in every if point.status != "ok")
    told = [f"{counted(number, 'job')} {_ENDINGS[status]}" for status, number in statuses.items()]
    parts = [listed(told)] if told else []
    if len(every) > _MOST_ROWS:
        parts.append(f"{len(every) - _MOST_ROWS:,} more rows are left to the CSV file")
    if record.refused_files:
        parts.append("some files could not be imported, and the appendix says why")
    lost = [f"`{name}` is not shown. {record.missing[name]}" for name in record.own_jobs]
    return [f"{_title(result)}: {'; '.join(parts)}."] * bool(parts) + lost


def _results(results: ExperimentResults) -> Content:
    views = [View(_table(r), _title(r), r.drive_run, remarks=_results_remarks(r)) for r in results]
    return Content(views, _data(results))


def _lacks_results(result: ExperimentResult) -> str | None:
    return None if points(result) else "Only logs are left. Import fio's results with them."


def _options(results: ExperimentResults) -> Content:
    views = []
    for result in results:
        drawn, left = sweeps(result)[:_MOST_CHARTS], sweeps(result)[_MOST_CHARTS:]
        omitted = listed(f"`{each.option}`" for each in left)
        remarks = [f"The CSV file also holds the effect of {omitted}."] if left else []
        for sweep in drawn:
            name = f"{_title(result)}: {sweep.option}" if len(results) > 1 else sweep.option
            views += [
                replace(v, tab=words(name, v.tab), drive_run=result.drive_run, remarks=remarks)
                for v in curves(sweep)([result]).views
            ]
    return Content(views, _data(results))


def _lacks_sweep(result: ExperimentResult) -> str | None:
    if sweeps(result):
        return None
    if not result.setup.is_imported:
        return "No option varies. Give the experiment a `sweep`."
    return "No two of the remaining jobs differ in just one option. Import a sweep."


def _paint_log(log: LoggedSeries, width_in: float) -> Figure:
    figure = new_figure(width_in, 2.3)
    draw_series(figure.subplots(), log.summary)
    legend_below(figure)
    return figure


def _log_view(result: ExperimentResult, log: LoggedSeries, tab: str, more: str) -> View:
    summary = log.summary
    steady = "reaches no steady state"
    if summary.steady:
        steady = f"settles at {summary.amount(summary.steady.level.value)}"
    steps = f", with {counted(len(summary.steps), 'step')} in its level" if summary.steps else ""
    subtitle = f"{_title(result)}. {summary.label}: {_short(log.name, 62)}."
    chart = Drawing(partial(_paint_log, log), subtitle=subtitle)
    return View(chart, tab, result.drive_run, remarks=[f"This log {steady}{steps}.", more])


def _log_row(result: ExperimentResult, log: LoggedSeries, *, is_drawn: bool) -> dict[str, object]:
    series, steady = log.series, log.summary.steady if is_drawn else None
    steps = log.summary.steps if is_drawn else []
    return (
        {**result.drive_run.keys, "experiment": result.name, "log": log.name}
        | {"direction": series.direction, "metric": series.metric, "unit": series.unit}
        | {"seconds": series.time_s[-1], "interval_s": series.interval_s}
        | {"mean": np.average(series.values, weights=series.ios)}
        | {"steps_s": ";".join(f"{step.time_s:g}" for step in steps)}
        | {"steady_from_s": steady and steady.from_s, "steady_level": steady and steady.level.value}
        | {"analysed": is_drawn}
    )


def _logs(results: ExperimentResults) -> Content:
    views, rows = [], []
    most = max(1, min(MOST_STUDIED_LOGS, _MOST_LOG_CHARTS // len(results)))
    for result in results:
        every, drawn = logs(result), studied_logs(result, most)
        left = len(every) - len(drawn)
        more = f"The CSV file gives the means of {left:,} more." if left else ""
        for log in drawn:
            tab = f"{_short(log.name.rsplit('/', 1)[-1], 32)}, {log.summary.label}"
            tab = f"{result.title}: {tab}" if len(results) > 1 else tab
            views.append(_log_view(result, log, tab, more))
        rows += [_log_row(result, log, is_drawn=log in drawn) for log in every]
    return Content(views, pd.DataFrame(rows))


def _lacks_logs(result: ExperimentResult) -> str | None:
    if logs(result):
        return None
    if not result.setup.is_imported:
        return "The job ended too soon to be followed over time. Give it a longer `runtime`."
    return "No log is left for this chapter. fio writes one with `write_bw_log`."


EXHIBITS = [
    Exhibit("general-results", _results, _lacks_results),
    Exhibit("general-options", _options, _lacks_sweep),
    Exhibit("general-logs", _logs, _lacks_logs),
]


def _headlines(found: Findings) -> list[Headline]:
    """Every job's IOPS, with reads and writes in turn, so that the first few show both."""
    jobs = grouped((each.key, each) for each in found.where(IOPS)).values()
    by_direction = grouped((own[0].tag("direction"), tuple(own)) for own in jobs).values()
    in_turn = (own for some in zip_longest(*by_direction) for own in some if own)
    return [Headline(own[0].condition, own, is_fallback=True) for own in in_turn]


ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    headlines=_headlines,
    imports=Imports(method="The results are imported, and no earlier chapter shows them in full."),
)
