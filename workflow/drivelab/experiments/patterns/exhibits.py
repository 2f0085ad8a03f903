"""The four bar charts, and the sweep of compressibility."""

from functools import partial

import numpy as np
import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of, colour_of
from drivelab.analysis.phrases import amount, counted, interval
from drivelab.charts.axes import legend_below, new_axes
from drivelab.charts.bars import bar_chart
from drivelab.experiments.patterns.findings import UNKNOWN_DATA, advantage, data_name, levels, speed
from drivelab.experiments.patterns.plan import Parameters
from drivelab.plans.plan import WORKLOADS
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.study.model import Trial
from drivelab.units import format_duration, format_number, format_size

_ENDS = (REPEATING, INCOMPRESSIBLE)
_BARS = (*_ENDS, UNKNOWN_DATA)


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    span = format_size(trial.measurements()["span_bytes"].max())
    return (
        f"In each of {counted(p.rounds, 'round')}, a span of {span} is filled, then read and "
        f"written with each kind of data: at random for {format_duration(p.random_time)}, and in "
        f"order for {format_duration(p.sequential_time)}. The kinds take turns to go first, so "
        "that drift cannot pass for an effect."
    )


def _data(trials: list[Trial], workload: str, *, ends_only: bool) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **trial.subject.keys,
            "compressible_percent": None if percent == UNKNOWN_DATA else percent,
            "throughput_mb_s": (net := speed(trial, workload, percent)).value,
            "low_mb_s": net.low,
            "high_mb_s": net.high,
            "rounds": net.n,
            "fio_mb_s": speed(trial, workload, percent, "throughput_mb_s").value,
        }
        for trial in trials
        for percent in levels(trial, workload)
        if (percent in _BARS if ends_only else percent != UNKNOWN_DATA)
    )


def _remark(trial: Trial, workload: str) -> str:
    hardest = min(levels(trial, workload), key=lambda percent: (percent == UNKNOWN_DATA, percent))
    text = (
        f"{trial.subject.title}: {amount(speed(trial, workload, hardest), 'MB/s')} with "
        f"{data_name(hardest)} data."
    )
    gain = advantage(trial, workload)
    if not gain.has_interval:
        return text
    if gain.low <= 1 <= gain.high:
        return f"{text} Repeating data made no clear difference (ratio {interval(gain)})."
    return f"{text} Repeating data ran at {amount(gain, 'times that')}."


def _article(workload: str) -> str:
    advertised = format_number(published.value("air-advertised"))
    return {
        "random-read": "The kind of data hardly mattered to reads.",
        "sequential-read": f"Both drives could reach the advertised {advertised} MB/s.",
        "random-write": "A short test did not slow on the SandForce drive with incompressible "
        "data, though a long one was expected to.",
        "sequential-write": f"The SandForce drive reached {advertised} MB/s with repeating data, "
        "and lost more than half of that with incompressible data.",
    }[workload]


def _bars(workload: str, trials: list[Trial]) -> Content:
    pattern, direction = workload.split("-")
    groups = [
        bars_of(
            trial,
            {
                data_name(percent) + " data" * (percent == UNKNOWN_DATA): speed(
                    trial, workload, percent
                )
                for percent in levels(trial, workload)
                if percent in _BARS
            },
        )
        for trial in trials
    ]
    block, depth = WORKLOADS[pattern]
    label = f"{format_size(block)} {pattern} {direction}, depth {depth} (MB/s)"
    return Content(
        [View(bar_chart(groups, label))],
        _data(trials, workload, ends_only=True),
        [_remark(trial, workload) for trial in trials],
        _article(workload),
    )


def _lacks(workload: str, trial: Trial) -> str | None:
    if set(_BARS) & set(levels(trial, workload)):
        return None
    return "No imported job has this workload. Measure the drive with `patterns`."


def _sweep(trials: list[Trial]) -> Content:
    figure, axes = new_axes("Compressible share of the data (%)", "Relative speed (ratio)")
    remarks, faintness = [], min(0.13, 0.4 / len(trials))
    for trial in trials:
        percents = sorted(set(levels(trial, "sequential-write")) - {UNKNOWN_DATA})
        base = speed(trial, "sequential-write", percents[0]).value
        gains = [speed(trial, "sequential-write", each).scaled(1 / base) for each in percents]
        colour = colour_of(trial.subject)
        values = [gain.value for gain in gains]
        axes.plot(percents, values, "o-", color=colour, label=trial.subject.title)
        lows, highs = [gain.low for gain in gains], [gain.high for gain in gains]
        axes.fill_between(percents, lows, highs, color=colour, alpha=faintness, linewidth=0)
        remarks.append(
            f"{trial.subject.title}: from {format_number(base)} MB/s with incompressible data to "
            f"{format_number(base * values[-1])} MB/s with repeating data."
        )
    highest = max(np.asarray(line.get_ydata()).max() for line in axes.lines)
    axes.set(xticks=range(0, 101, 25), ylim=(0, 1.35 * highest))
    legend_below(figure)
    return Content([View(figure)], _data(trials, "sequential-write", ends_only=False), remarks)


def _lacks_sweep(trial: Trial) -> str | None:
    if set(_ENDS) <= set(levels(trial, "sequential-write")):
        return None
    return "It needs sequential writes with both kinds of data. Run `patterns`."


_READING = "Longer is better. The thin line is the 95% interval of the mean over rounds."
EXHIBITS = [
    *(
        Exhibit(f"air-{name}", title, caption, partial(_bars, name), partial(_lacks, name))
        for name, title, caption in [
            ("random-read", "Random read", _READING),
            ("random-write", "Random write", _READING),
            ("sequential-read", "Sequential read", _READING),
            (
                "sequential-write",
                "Sequential write",
                f"{_READING} The time that fio spends making data is left out.",
            ),
        ]
    ),
    Exhibit(
        "patterns-sweep",
        "From incompressible to repeating data",
        "Sequential write speed, against each drive's own with incompressible data. A drive that "
        "compresses climbs to the right. Bands are 95% intervals.",
        _sweep,
        _lacks_sweep,
    ),
]
