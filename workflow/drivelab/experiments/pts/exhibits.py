"""The verdict on steady state, its two plots, and each test's results."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of, colour_of
from drivelab.analysis.findings import exact
from drivelab.analysis.phrases import listed
from drivelab.charts.axes import legend_below, logarithmic, new_axes
from drivelab.charts.bars import bar_chart
from drivelab.experiments.pts import charts
from drivelab.experiments.pts.findings import METRICS, Loop, loops, saturation, saturation_ends
from drivelab.experiments.pts.plan import PROFILES, Parameters
from drivelab.flags import Flag
from drivelab.stats.snia import WINDOW_ROUNDS
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_duration, format_number, format_size


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    profile = PROFILES[p.profile]
    span = format_size(trial.measurements()["span_bytes"].max())
    text = (
        f"This follows the method of SNIA's Performance Test Specification, with its {p.profile} "
        f"settings and an active range of {span}. It is not a certified result. The IOPS and "
        f"saturation tests use {profile.workers} workers at depth {profile.depth}. All but "
        "saturation first write twice the capacity in order, then repeat rounds of "
        f"{format_duration(p.step_time)} steps until steady, at most {p.most_rounds}."
    )
    if Flag.DISCARD_ONLY in trial.flags():
        return f"{text} Each test starts with a discard, which falls short of the purge required."
    if Flag.NOT_ERASED in trial.flags() or trial.protocol.facts.kind == "folder":
        return f"{text} The purge that should start each test was not possible."
    return f"{text} Each test starts with a purge."


def _lacks(test: str | None, trial: Trial) -> str | None:
    if loops(trial, test):
        return None
    return f"It needs the `{test or 'iops'}` test. Add that to the `tests` of `pts`."


def _verdict(loop: Loop) -> str:
    rounds = len(loop.tracked)
    if loop.window.steady:
        return f"Reached in rounds {rounds - WINDOW_ROUNDS + 1} to {rounds}"
    return f"Not reached in {rounds} rounds"


def _steady(trials: list[Trial]) -> Content:
    every = [(trial, loop) for trial in trials for loop in loops(trial)]
    cells = pd.DataFrame(
        {"Drive": trial.subject.title if loop is loops(trial)[0] else "", "Test": loop.title}
        | {"Steady state": _verdict(loop)}
        | {"Mean": f"{format_number(loop.window.mean)} {METRICS[loop.test][1]}"}
        | {"Range": f"{loop.window.excursion:.1%}", "Slope": f"{loop.window.slope_excursion:.1%}"}
        for trial, loop in every
    )
    data = pd.DataFrame(
        {**trial.subject.keys, "test": loop.title, "rounds": len(loop.tracked)}
        | {"unit": METRICS[loop.test][1], **vars(loop.window)}
        for trial, loop in every
    )
    return Content([View(cells)], data)


def _warnings(trials: list[Trial], test: str | None) -> list[str]:
    return [
        f"{trial.subject.title}: steady state was not reached ({listed(unsteady)}), so the figures "
        "describe only the last five rounds."
        for trial in trials
        if (unsteady := [loop.title for loop in loops(trial, test) if not loop.window.steady])
    ]


def _plots(draw: Callable[[Trial], Figure], trials: list[Trial]) -> Content:
    views = [View(draw(trial), trial.subject.title, trial.subject) for trial in trials]
    data = stacked(
        labelled(loop.steps[loop.steps["read_percent"] == 0], trial.subject, test=loop.title)
        for trial in trials
        for loop in loops(trial)
    )
    return Content(views, data, _warnings(trials, None))


def _results(test: str, trials: list[Trial], views: list[View]) -> Content:
    data = stacked(
        labelled(loop.results, trial.subject) for trial in trials for loop in loops(trial, test)
    )
    return Content(views, data, _warnings(trials, test))


def _grid(test: str, trials: list[Trial]) -> Content:
    views = []
    for trial in trials:
        results = loops(trial, test)[0].results
        text = results[METRICS[test][0]].map(format_number)
        if test == "latency":
            text += " (" + results["clat_max_us"].map(format_number) + ")"
        grid = results.assign(text=text).pivot(
            index="block_bytes", columns="read_percent", values="text"
        )
        grid = grid.iloc[:, ::-1].rename(columns="{}% reads".format, index=format_size)
        cells = grid.fillna("–").rename_axis(index="Block", columns=None).reset_index()
        views.append(View(cells, trial.subject.title, trial.subject))
    return _results(test, trials, views)


def _throughput(trials: list[Trial]) -> Content:
    groups = []
    for trial in trials:
        bars = {}
        for loop in loops(trial, "throughput"):
            speeds = loop.results.set_index("read_percent")["throughput_mb_s"]
            for mix, verb in ((100, "read"), (0, "write")):
                bars[f"{format_size(loop.tracked_bytes)} {verb}"] = exact(speeds[mix])
        groups.append(bars_of(trial, bars))
    return _results("throughput", trials, [View(bar_chart(groups, "Sequential speed (MB/s)"))])


def _saturation(trials: list[Trial]) -> Content:
    x_label = "Data written (multiples of the active range)"
    figure, axes = new_axes(x_label, "4 KiB random writes (IOPS)", height_in=2.6)
    remarks, highest = [], []
    for trial in trials:
        rows, title = saturation(trial), trial.subject.title
        fills = rows["written_bytes"] / trial.measurements(test="saturation")["span_bytes"].max()
        axes.plot(fills, rows["iops"], color=colour_of(trial.subject), label=title)
        highest.append(rows["iops"].max())
        first, last = map(format_number, saturation_ends(trial))
        remarks.append(
            f"{title}: {first} IOPS at first, and {last} by the end, when the active range had "
            f"been written {format_number(fills.max(), 2)} times over."
        )
    if max(highest) > 30 * min(highest):
        axes.set_yscale("log")
        logarithmic(axes, "y")
    else:
        axes.set_ylim(0, 1.1 * max(highest))
    axes.set_xlim(0, None)
    legend_below(figure)
    data = stacked(labelled(saturation(trial), trial.subject) for trial in trials)
    return Content([View(figure)], data, remarks)


def _lacks_saturation(trial: Trial) -> str | None:
    if trial.measurements(test="saturation").empty:
        return "It needs the `saturation` test. Add that to the `tests` of `pts`."
    if (saturation(trial)["iops"] > 0).sum() < 2:
        return "The test was too brief to show its course. Give `pts` a shorter `step_time`."
    return None


_ANY = partial(_lacks, None)
EXHIBITS = [
    Exhibit(
        "pts-steady",
        "Was steady state reached?",
        "Over five rounds, the tracked writes must keep their range within 20% of their mean, and "
        "their least-squares line must move by no more than 10% of it. The IOPS and latency tests "
        "track 4 KiB writes.",
        _steady,
        _ANY,
    ),
    Exhibit(
        "pts-convergence",
        "Convergence",
        "Writes in every round. Rounds stop at the first five that meet the rule.",
        partial(_plots, charts.convergence),
        _ANY,
    ),
    Exhibit(
        "pts-window",
        "The measurement window",
        "The last five rounds, from which the results come. The band is as tall as the largest "
        "range that the rule allows.",
        partial(_plots, charts.window),
        _ANY,
    ),
    Exhibit(
        "pts-iops",
        "IOPS by block size and mix",
        "Random reads and writes a second, together, as the mean over the measurement window.",
        partial(_grid, "iops"),
        partial(_lacks, "iops"),
    ),
    Exhibit(
        "pts-throughput",
        "Throughput",
        "The mean over the measurement window. Longer is better.",
        _throughput,
        partial(_lacks, "throughput"),
    ),
    Exhibit(
        "pts-latency",
        "Latency at depth 1",
        "Mean latency in µs over the measurement window, with the longest in brackets.",
        partial(_grid, "latency"),
        partial(_lacks, "latency"),
    ),
    Exhibit(
        "pts-saturation",
        "Write saturation",
        "Random writes without a break or any preconditioning. A new drive slows once it has to "
        "collect garbage to make room.",
        _saturation,
        _lacks_saturation,
    ),
]
