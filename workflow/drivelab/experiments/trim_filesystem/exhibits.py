"""Bars for the four states, and the count of what was trimmed."""

import math

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of, colour_of
from drivelab.analysis.findings import exact
from drivelab.analysis.phrases import amount, listed, times
from drivelab.charts.axes import legend_below, plain_numbers
from drivelab.charts.bars import Group, bar_chart
from drivelab.charts.style import INK, MUTED, new_figure, tint, wrap
from drivelab.experiments.trim_filesystem.findings import (
    Workload,
    deleted_bytes,
    discarded_bytes,
    gain,
    judged,
    pooled_states,
    settings,
    states,
    why_incomplete,
    workloads,
)
from drivelab.experiments.trim_filesystem.plan import Parameters
from drivelab.study.model import Trial, stacked
from drivelab.units import MB, format_duration, format_number, format_size

_DIRECTIONS = ("read", "write")
_LARGE = {"off": "trim-large-read-off-used", "on": "trim-large-read-on-used"}
_SMALL = {"off": "trim-small-read-off-new", "on": "trim-small-read-on-new"}
_BAR_WIDTH = 0.22


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    size = format_size(trial.measurements(workload="large")["span_bytes"].max())
    blocks = listed(map(format_size, sorted(set(p.blocks))))
    text = (
        f"A file of {size} is written and read in large blocks, then in blocks of {blocks}, in "
        "order and at random."
    )
    if len(trial.measurements(state="new")):
        rest = f" and left for {format_duration(p.rest)}," * (p.rest > 0)
        text += (
            f" The filesystem is filled and emptied {times(p.fills)},{rest} and the "
            "tests are repeated."
        )
    if len(settings(trial)) > 1:
        text += " All this is done on an erased drive with TRIM off, and again with it on."
    return text + f" There are {p.rounds} rounds." * (p.rounds > 1)


def _data(trials: list[Trial], *, large: bool) -> pd.DataFrame:
    ours = pd.DataFrame(
        {
            **trial.subject.keys,
            "workload": test.name,
            "trim": state.trim,
            "state": state.use,
            "throughput_mb_s": (speed := state.speed(test)).value,
            "low_mb_s": speed.low,
            "high_mb_s": speed.high,
        }
        for trial in trials
        for test in workloads(trial)
        if (test.kind == "large") == large
        for state in states(trial).values()
    )
    theirs = published.rows(*(_LARGE if large else _SMALL).values())
    theirs = theirs.rename(columns={"value": "throughput_mb_s", "quantity": "workload"})
    return stacked([ours, theirs.drop(columns="unit")])


def _remark(trial: Trial, tests: list[Workload]) -> str:
    found, own = pooled_states(trial), states(trial)
    gains = {test.name: gain(found, "used", test) for test in tests}
    if all(math.isfinite(each.value) for each in gains.values()):
        parts = [f"{name}s ran at {amount(each, 'times')}" for name, each in gains.items()]
        text = f"used and with TRIM, {listed(parts)} their speed without it."
    else:
        last = list(own.values())[-1]
        speeds = [f"{test.name}s ran at {amount(last.speed(test), 'MB/s')}" for test in tests]
        text = f"{listed(speeds)}. The other states are unavailable."
    return f"{trial.subject.title}: {text} {why_incomplete(trial) or ''}".strip()


def _large_file(trials: list[Trial]) -> Content:
    views, tests = [], [Workload("large", direction) for direction in _DIRECTIONS]
    theirs = {f"TRIM {trim}, used": exact(published.value(key)) for trim, key in _LARGE.items()}
    for test in tests:
        groups = [
            bars_of(trial, {state.name: state.speed(test) for state in states(trial).values()})
            for trial in trials
        ]
        groups += [Group("Samsung 840 Pro 256 GB", None, theirs)] * (test.direction == "read")
        figure = bar_chart(groups, f"{test.name.capitalize()} (MB/s)")
        also = None if test.direction == "read" else ()
        views.append(View(figure, test.direction.capitalize(), also=also))
    off, on = (f"{bar.value:g}" for bar in theirs.values())
    return Content(
        views,
        _data(trials, large=True),
        [_remark(trial, tests) for trial in trials],
        f"The largest gain was here, and it was small: reads on the used drive rose from {off} to "
        f"{on} MB/s. No figure for writes survives.",
        ["published"],
    )


def _small_figure(trial: Trial) -> Figure:
    figure, own = new_figure(height_in=2.7), list(states(trial).values())
    figure.suptitle(wrap(trial.subject.title, 80), x=0.01, ha="left", size=9.5, weight="bold")
    panels = figure.subplots(1, 2, sharey=True)
    top, width = 0.0, _BAR_WIDTH * (1 if len(own) > 2 else 2)
    for axes, direction in zip(panels, _DIRECTIONS, strict=True):
        tests = [t for t in workloads(trial) if t.kind != "large" and t.direction == direction]
        for index, state in enumerate(own):
            colour = colour_of(trial.subject) if state.trim == "on" or len(own) == 1 else MUTED
            shade = tint(colour, 0.45 if state.use == "new" else 1)
            x = [place + width * (index - (len(own) - 1) / 2) for place in range(len(tests))]
            speeds = [state.speed(test) for test in tests]
            axes.bar(x, [s.value for s in speeds], 0.92 * width, color=shade, label=state.name)
            # A very wide interval is cut, so that it does not squash every bar.
            ends = [min(s.high, 1.5 * s.value) if s.has_interval else s.value for s in speeds]
            lows = [max(s.low, 0) if s.has_interval else s.value for s in speeds]
            axes.vlines(x, lows, ends, color=INK, linewidth=0.8)
            for place, end, speed in zip(x, ends, speeds, strict=True):
                text = f" {format_number(speed.value)}"
                axes.text(place, end, text, rotation=90, ha="center", va="bottom", size=7.5)
            top = max(top, *ends)
        axes.set_xticks(range(len(tests)), ["\n".join(t.shape.rsplit(" ", 1)) for t in tests])
        axes.set_title(direction.capitalize(), weight="normal", size=9)
        axes.grid(axis="x", visible=False)
    panels[0].set(ylabel="Speed (MB/s)", ylim=(0, 1.25 * top))
    plain_numbers(panels[0].yaxis)
    legend_below(figure)
    return figure


def _small_blocks(trials: list[Trial]) -> Content:
    off, on = (f"{published.value(key):g}" for key in _SMALL.values())
    return Content(
        [View(_small_figure(trial), trial.subject.title, trial.subject) for trial in trials],
        _data(trials, large=False),
        [_remark(trial, [judged(trial)]) for trial in trials],
        f"The new 840 Pro read 4 KB blocks in order at {off} MB/s without TRIM and {on} MB/s with "
        "it. The other passes differed little.",
    )


def _megabytes(size_bytes: float) -> str:
    return format_number(size_bytes / MB)


def _evidence(trials: list[Trial]) -> Content:
    rounds = [(trial, trim) for trial in trials for trim in settings(trial)]
    data = pd.DataFrame(
        trial.subject.keys
        | {"trim": trim, "deleted_bytes": deleted_bytes(trial, trim)}
        | {"discarded_bytes": discarded_bytes(trial, trim)}
        for trial, trim in rounds
    )
    table = pd.DataFrame(
        {
            "Drive": [trial.subject.title for trial, _ in rounds],
            "TRIM": data["trim"],
            "Files deleted (MB)": data["deleted_bytes"].map(_megabytes),
            "Discards received (MB)": data["discarded_bytes"].map(_megabytes),
        }
    )
    return Content([View(table)], data)


def _lacks_counter(trial: Trial) -> str | None:
    if all(math.isfinite(discarded_bytes(trial, trim)) for trim in settings(trial)):
        return None
    return "It needs the count of discards that Linux keeps for a local drive."


EXHIBITS = [
    Exhibit(
        "trim-evidence",
        "Was TRIM sent?",
        "What was deleted, beside the kernel's count of discards for the device. The count shows "
        "that TRIM was sent, not that the drive acted on it. A folder's count includes other "
        "programs', and misses any sent later.",
        _evidence,
        _lacks_counter,
    ),
    Exhibit(
        "trim-large-file",
        "One large file",
        "Longer is better. Writes include the flush. With two rounds or more, a thin line gives "
        "the 95% interval.",
        _large_file,
    ),
    Exhibit(
        "trim-small-blocks",
        "Small blocks",
        "Taller is better. If TRIM matters, the used drive's bars part while the new drive's stay "
        "level. Thin lines are 95% intervals, where a test was long enough or repeated.",
        _small_blocks,
    ),
]
