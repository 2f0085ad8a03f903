"""The general chapter: a table of results, charts against what varies, and each log."""

from collections import Counter

import pandas as pd

from drivelab.analysis.exhibit import Content, Exhibit, View
from drivelab.analysis.phrases import amount, counted, listed, times
from drivelab.charts.log_plot import draw_panel
from drivelab.charts.style import new_figure, wrap
from drivelab.experiments import catalogue
from drivelab.experiments.own_job.findings import (
    METRICS,
    MOST_STUDIED_LOGS,
    LoggedSeries,
    Point,
    logs,
    points,
)
from drivelab.experiments.own_job.sweeps import (
    MAIN_OPTIONS,
    MOST_LINES,
    against_option,
    described,
    sweeps,
)
from drivelab.fio.outcome import PERCENTILE_CEILING_NS
from drivelab.flags import Flag
from drivelab.study.model import Trial
from drivelab.units import format_duration, format_number, format_size

IMPORTED = "The results are imported, and no earlier chapter shows them in full."
_MOST_ROWS, _MOST_CHARTS, _MOST_LOG_CHARTS = 40, 3, 24
_ENDINGS = {"failed": "failed", "interrupted": "did not finish"}
_DOUBTS = {Flag.BUFFERED: "buffered", Flag.CACHE_SUSPECTED: "seems cached"}


def method(trial: Trial) -> str:
    p, span = trial.protocol.parameters, format_size(trial.measurements()["span_bytes"].max())
    swept = [f"`{name}` ({', '.join(values)})" for name, values in p["sweep"].items()]
    return (
        f"`{trial.name}` runs {p['job'].rsplit('/', 1)[-1]} {times(p['rounds'])}"
        + (f" for each {'combination' if len(swept) > 1 else 'value'} of " if swept else "")
        + f"{listed(swept)}. Before each run, a span of {span} is filled with incompressible data."
    )


def _title(trial: Trial) -> str:
    return trial.subject.title + (f", {trial.name}" if trial.protocol.scale else "")


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[1 - most :]}"


def _data(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {**trial.subject.keys, "experiment": trial.name, "source": point.source, "job": point.job}
        | {"direction": point.direction, "status": point.status}
        | {column: point.figures[metric].value for metric, (column, _) in METRICS.items()}
        | {"low_mb_s": point.figures["throughput"].low}
        | {"high_mb_s": point.figures["throughput"].high}
        | {"rounds": point.figures["throughput"].n, "flags": ";".join(sorted(point.flags))}
        | {f"option_{name}": value for name, value in point.options.items()}
        for trial in trials
        for point in points(trial)
    )


def _cells(trial: Trial, point: Point) -> dict[str, str]:
    def milliseconds(metric: str) -> str:
        microseconds = point.figures[metric].value
        capped = metric == "clat-p99" and microseconds * 1000 >= 0.999 * PERCENTILE_CEILING_NS
        return format_number(microseconds / 1000) + " or more" * capped

    if trial.protocol.scale:
        job, workload = point.job, point.source or described(point, MAIN_OPTIONS)
    else:
        job = f"{_short(point.source, 30)}: {_short(point.job, 30)}"
        shown = dict.fromkeys([*MAIN_OPTIONS, *(sweep.option for sweep in sweeps(trial))])
        workload = described(point, shown) or "not stated"
    doubts = [word for flag, word in _DOUBTS.items() if flag in point.flags]
    return {
        "Job": job,
        "Options": workload,
        "Result": ", ".join([point.direction or point.status.replace("ok", "no I/O"), *doubts]),
        "MB/s": amount(point.figures["throughput"]),
        "IOPS": format_number(point.figures["iops"].value),
        "Mean (ms)": milliseconds("latency"),
        "99% (ms)": milliseconds("clat-p99"),
    }


def _results_remark(trial: Trial) -> str | None:
    every = points(trial)
    statuses = Counter(point.status for point in every if point.status != "ok")
    told = [f"{counted(number, 'job')} {_ENDINGS[status]}" for status, number in statuses.items()]
    parts = [listed(told)] if told else []
    if len(every) > _MOST_ROWS:
        parts.append(f"{len(every) - _MOST_ROWS:,} more rows are left to the CSV file")
    if any(note.startswith("Not imported") for note in trial.subject.record.notes):
        parts.append("some files could not be imported, and the appendix says why")
    return f"{_title(trial)}: {'; '.join(parts)}." if parts else None


def _results(trials: list[Trial]) -> Content:
    views = [
        View(
            pd.DataFrame(_cells(trial, point) for point in points(trial)[:_MOST_ROWS]),
            _title(trial),
            trial.subject,
        )
        for trial in trials
    ]
    remarks = list(filter(None, map(_results_remark, trials)))
    for subject in dict.fromkeys(trial.subject for trial in trials):
        missing = subject.record.missing
        own = (name for name in missing if name not in catalogue())
        remarks += [f"{subject.title}: `{name}` is not shown. {missing[name]}" for name in own]
    return Content(views, _data(trials), remarks)


def _lacks_results(trial: Trial) -> str | None:
    return None if points(trial) else "Only logs are left. Import fio's results with them."


def _options(trials: list[Trial]) -> Content:
    views, remarks = [], []
    for trial in trials:
        drawn, left = sweeps(trial)[:_MOST_CHARTS], sweeps(trial)[_MOST_CHARTS:]
        for sweep in drawn:
            tab = f"{_title(trial)}: {sweep.option}" if len(trials) > 1 else sweep.option
            views.append(View(against_option(trial, sweep, _title(trial)), tab, trial.subject))
        omitted = [f"the effect of {listed(f'`{each.option}`' for each in left)}"] * bool(left)
        if lines := sum(max(len(sweep.lines) - MOST_LINES, 0) for sweep in drawn):
            omitted.append(counted(lines, "more line"))
        if omitted:
            remarks.append(f"{_title(trial)}: the CSV file also holds {listed(omitted)}.")
    return Content(views, _data(trials), remarks)


def _lacks_sweep(trial: Trial) -> str | None:
    if sweeps(trial):
        return None
    if trial.protocol.scale:
        return "No option varies. Give the experiment a `sweep`."
    return "No two of the remaining jobs differ in just one option. Import a sweep."


def _log_view(trial: Trial, log: LoggedSeries, tab: str) -> View:
    figure = new_figure(height_in=2.7)
    axes = figure.subplots()
    draw_panel(axes, log.summary)
    title = f"{wrap(_title(trial), 85)}\n{log.summary.label}: {_short(log.name, 62)}"
    axes.set_title(title, pad=19)
    return View(figure, tab, trial.subject)


def _log_row(trial: Trial, log: LoggedSeries) -> dict[str, object]:
    series, summary, steady = log.series, log.summary, log.summary.steady
    return (
        {**trial.subject.keys, "experiment": trial.name, "log": log.name}
        | {"direction": series.direction, "metric": series.metric, "unit": series.unit}
        | {"seconds": series.time_s[-1], "interval_s": series.interval_s, "mean": summary.mean}
        | {"steps_s": ";".join(f"{step.time_s:g}" for step in summary.steps)}
        | {"steady_from_s": steady and steady.from_s, "steady_level": steady and steady.level.value}
    )


def _logs(trials: list[Trial]) -> Content:
    views, remarks = [], []
    most = max(1, min(MOST_STUDIED_LOGS, _MOST_LOG_CHARTS // len(trials)))
    for trial in trials:
        every = logs(trial)
        for log in every[:most]:
            tab = f"{_short(log.name.rsplit('/', 1)[-1], 32)}, {log.summary.label}"
            tab = f"{trial.subject.title}: {tab}" if len(trials) > 1 else tab
            views.append(_log_view(trial, log, tab))
        settled = sum(log.summary.steady is not None for log in every)
        stepped = sum(bool(log.summary.steps) for log in every)
        longest = format_duration(max(log.series.time_s[-1] for log in every))
        remarks.append(
            f"{_title(trial)}: {counted(len(every), 'series', 'series')} of up to {longest}; "
            f"{settled or 'none'} reached steady state, and {stepped or 'none'} had steps."
            + f" {len(every) - most:,} are left to the CSV file."
            * (len(every) > most)
        )
    data = pd.DataFrame(_log_row(trial, log) for trial in trials for log in logs(trial))
    return Content(views, data, remarks)


def _lacks_logs(trial: Trial) -> str | None:
    if logs(trial):
        return None
    if trial.protocol.scale:
        return "The job ended too soon to be followed over time. Give it a longer `runtime`."
    return "No log is left for this chapter. fio writes one with `write_bw_log`."


EXHIBITS = [
    Exhibit(
        "general-results",
        "Results",
        "A job's workers are added up. The mean is of total latency, and the 99th percentile of "
        "completion latency; a dash is a figure that the results cannot give.",
        _results,
        _lacks_results,
    ),
    Exhibit(
        "general-options",
        "Results against each option",
        "Along a line only one option changes. Its values are evenly spaced, and repeats are "
        "averaged.",
        _options,
        _lacks_sweep,
    ),
    Exhibit(
        "general-logs",
        "Logs over time",
        "Dotted lines mark steps in the level. The black line is the steady state, where one was "
        "reached.",
        _logs,
        _lacks_logs,
    ),
]
