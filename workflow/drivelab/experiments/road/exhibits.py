"""The road test's five exhibits, the rival estimators and the list of outliers."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View
from drivelab.analysis.phrases import amount, counted, interval, percent
from drivelab.experiments.road import charts
from drivelab.experiments.road.findings import (
    DIRECTIONS,
    NO_WRITE_TIMES,
    directions,
    fall_off,
    files,
    has_write_times,
    rate,
    rival_rates,
)
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_duration, format_number, format_size

_MOST_LISTED = 8


def method(trial: Trial) -> str:
    rows = files(trial, "write")
    sizes = rows["size_bytes"]
    emptied = "the cache is emptied"
    if trial.measurements(restarted=True).size:
        emptied = "the machine is restarted"
    elif trial.measurements(restarted=False).size:
        emptied = "the cache is emptied (the pause was not used for a restart)"
    return (
        f"{counted(len(rows), 'file')} of {counted(sizes.nunique(), 'size')}, from "
        f"{format_size(sizes.min())} to {format_size(sizes.max())}, are written in random order, "
        f"each with its flush to the drive. Then {emptied}, and they are read back."
    )


def _lacks(direction: str, trial: Trial) -> str | None:
    if direction in directions(trial):
        return None
    return f"The imported files hold no {direction} times. Measure the drive with `road`."


def _files(trials: list[Trial], wanted: Sequence[str]) -> pd.DataFrame:
    return stacked(
        labelled(files(trial, direction), trial.subject)
        for trial in trials
        for direction in directions(trial)
        if direction in wanted
    )


def _tabs(trials: list[Trial], chart: Callable[[Trial], Figure]) -> list[View]:
    return [View(chart(trial), trial.subject.title, trial.subject) for trial in trials]


def _fit(direction: str, trials: list[Trial]) -> Content:
    remarks = []
    for trial in trials:
        rows = files(trial, direction)
        cached = rows["cached"].sum()
        remarks.append(
            f"{trial.subject.title}: {amount(rate(trial, direction), 'MB/s')}, with "
            f"{counted(rows['outlier'].sum(), 'outlier')} among {counted(len(rows), 'file')}."
            + (f" {cached} came too fast to have reached the drive." if cached else "")
        )
    speed = format_number(published.value(f"road-{direction}"))
    article = f"Both M1 Macs {'read' if direction == 'read' else 'wrote'} at {speed} MB/s."
    if direction == "write":
        slowest = format_duration(published.value("road-outlier"))
        article += f" One write on the Mac mini took over {slowest}: enough to tilt least squares."
    views = _tabs(trials, lambda trial: charts.time_against_size(trial, direction))
    return Content(views, _files(trials, [direction]), remarks, article)


def _by_size(trials: list[Trial]) -> Content:
    remarks = []
    for trial in trials:
        direction = "write" if "write" in directions(trial) else directions(trial)[0]
        medians = files(trial, direction).groupby("size_bytes")["throughput_mb_s"].median()
        small, large = (
            f"{format_number(medians[size])} MB/s at {format_size(size)}"
            for size in medians.index[[0, -1]]
        )
        what = "transfers" if direction == "unknown" else f"{direction}s"
        remarks.append(f"{trial.subject.title}: {what} go from {small} to {large}.")
    article = (
        "Write speed was level on the MacBook Pro, and sank a little with size on the Mac mini."
    )
    views = _tabs(trials, charts.speed_against_size)
    return Content(views, _files(trials, DIRECTIONS), remarks, article)


def _by_time(trials: list[Trial]) -> Content:
    remarks = []
    for trial in trials:
        fall = fall_off(trial)
        lasted = format_duration(files(trial, "write").eval("started_s + seconds").max())
        text = (
            f"no clear fall in {lasted} of writing (late over early speed {interval(fall.ratio)})"
        )
        if fall.time_s is not None:
            text = (
                f"speed fell by {percent(1 - fall.ratio.value)} after "
                f"{format_duration(fall.time_s)} of {lasted}"
            )
        remarks.append(f"{trial.subject.title}: {text}.")
    fell = format_duration(published.value("road-fall-off"))
    article = f"The MacBook Pro kept its speed; the Mac mini slowed after about {fell}."
    views = _tabs(trials, charts.speed_against_time)
    return Content(views, _files(trials, ["write"]), remarks, article)


def _rates(trials: list[Trial]) -> Content:
    rows, cells = [], []
    for trial in trials:
        for direction in directions(trial):
            timed, fitted = files(trial, direction), rate(trial, direction)
            size, seconds = timed["size_bytes"].sum(), timed["seconds"].sum()
            rows.append(
                {**trial.subject.keys, "direction": direction, "rate_mb_s": fitted.value}
                | {"low_mb_s": fitted.low, "high_mb_s": fitted.high, "files": len(timed)}
                | {"moved_bytes": size, "seconds": seconds}
            )
            figures = [format_number(fitted.value), interval(fitted), len(timed)]
            totals = [format_size(size), format_duration(seconds)]
            cells.append([trial.subject.title, direction, *figures, *totals])
    totals = [
        f"over {published.value('road-size'):g} GB",
        f"under {published.value('road-time'):g} s",
    ]
    for direction in ("read", "write"):
        figures = [format_number(published.value(f"road-{direction}")), "–"]
        count = f"{published.value('road-files'):g}"
        cells.append(["M1 Macs (published)", direction, *figures, count, *totals])
    columns = ["Drive", "Test", "MB/s", "95% interval", "Files", "Data", "Time"]
    data = stacked([pd.DataFrame(rows), published.rows("road-read", "road-write")])
    return Content([View(pd.DataFrame(cells, columns=columns))], data, also=["published"])


def _estimators(trials: list[Trial]) -> Content:
    rows, cells = [], []
    for trial in trials:
        for direction in directions(trial):
            rivals = rival_rates(trial, direction)
            rows += [
                {**trial.subject.keys, "direction": direction, "estimator": name}
                | {"rate_mb_s": each.value, "low_mb_s": each.low, "high_mb_s": each.high}
                for name, each in rivals.items()
            ]
            figures = {name: format_number(each.value) for name, each in rivals.items()}
            cells.append({"Drive": trial.subject.title, "Test": direction, **figures})
    return Content([View(pd.DataFrame(cells))], pd.DataFrame(rows))


def _outliers(trials: list[Trial]) -> Content:
    views, remarks, parts = [], [], []
    for trial in trials:
        every = _files([trial], DIRECTIONS)
        marked = every[every["outlier"] | every["cached"]]
        marked = marked.sort_values("robust_residual", key=abs, ascending=False, kind="stable")
        parts.append(marked)
        cells = [
            [
                row.direction,
                format_size(row.size_bytes),
                format_duration(row.seconds),
                format_number(row.throughput_mb_s),
                format_number(abs(row.robust_residual), 2),
                "seems cached" if row.cached else "slow" if row.robust_residual > 0 else "fast",
            ]
            for row in marked.head(_MOST_LISTED).itertuples()
        ]
        columns = ["Test", "Size", "Time", "MB/s", "Deviations", "Kind"]
        table = pd.DataFrame(cells or [["none", *"–" * 5]], columns=columns)
        views.append(View(table, trial.subject.title, trial.subject))
        remarks.append(
            f"{trial.subject.title}: {len(marked)} of {counted(len(every), 'transfer')}"
            + (f"; the farthest {_MOST_LISTED} are listed." if len(marked) > _MOST_LISTED else ".")
        )
    return Content(views, pd.concat(parts), remarks)


_FIT = "Each dot is a file; a shallower line is faster. Outliers are ringed, and stay in the fit."
EXHIBITS = [
    *(
        Exhibit(
            f"road-{direction}-fit",
            f"{direction.capitalize()} time against size",
            _FIT,
            partial(_fit, direction),
            partial(_lacks, direction),
        )
        for direction in ("read", "write")
    ),
    Exhibit(
        "road-speed-by-size",
        "Speed against size",
        "Small files are slower wherever opening and flushing take a fixed time.",
        _by_size,
    ),
    Exhibit(
        "road-speed-by-time",
        "Write speed over time",
        "A fall is tested after allowing for each file's size, and marked only when it is clear.",
        _by_time,
        lambda trial: None if has_write_times(trial) else NO_WRITE_TIMES,
    ),
    Exhibit(
        "road-rates",
        "Read and write rates",
        "A rate is the reciprocal of the Theil-Sen slope of time on size. Its interval comes from "
        "within one run.",
        _rates,
    ),
    Exhibit(
        "road-estimators",
        "Five estimators compared",
        "Rates in MB/s. The first three are slopes, so leave out each file's fixed cost; the last "
        "two average the files' speeds, and include it.",
        _estimators,
    ),
    Exhibit(
        "road-outliers",
        "Outliers",
        "Distance from the line is in robust deviations of files of that size. The exhibit's CSV "
        "file lists every outlier.",
        _outliers,
    ),
]
