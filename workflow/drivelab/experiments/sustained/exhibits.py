"""The long write with its temperature, its stages, and recovery after rests."""

from math import isnan

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.exhibit import Content, Exhibit, View, colour_of
from drivelab.analysis.phrases import interval, listed, percent
from drivelab.charts.axes import legend_below, new_axes, plain_numbers
from drivelab.charts.style import INK, RULE, new_figure, wrap
from drivelab.experiments.sustained import findings as found
from drivelab.experiments.sustained.plan import BLOCK_BYTES, DEPTH, FIRST, Parameters
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_duration, format_number, format_size

_DENSE_POINTS = 2000


def _size(size_bytes: float) -> str:
    """Always decimal: a measured size is no round number."""
    return format_size(round(size_bytes, -3))


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    span = format_size(trial.measurements()["span_bytes"].max())
    text = (
        f"Up to {span} of incompressible data is written in order, in blocks of "
        f"{format_size(BLOCK_BYTES)} at depth {DEPTH}, for at most {format_duration(p.time)}."
    )
    if not p.rests:
        return text
    rests = listed(map(format_duration, sorted(set(p.rests))))
    return (
        f"{text} After each rest ({rests}) the same range is written again, for at most "
        f"{format_duration(p.probe_time)}."
    )


def _explanation(trial: Trial, fall: found.Fall) -> str:
    if fall.cause == "too-brief":
        return "With under a second on one side of it, that may be only a hiccup."
    if isnan(fall.temperature_c):
        return "Without a temperature, a full cache cannot be told from throttling."
    heat = f"{fall.temperature_c:.0f} °C"
    if fall.cause == "heat":
        return f"It had reached {heat} and reported throttling: the cause is heat."
    if fall.cause == "cache":
        first = fall is found.falls(trial)[0]
        return (
            f"At {heat} it was too cool to throttle"
            + ", which points to a full cache" * first
            + "."
        )
    return f"At {heat}, either heat or a full cache could be the cause. Cool it and measure again."


def _story(trial: Trial) -> str:
    sentences = [
        f"after {_size(fall.written_bytes)} ({format_duration(fall.time_s)}), speed fell from "
        f"{format_number(fall.before_mb_s)} MB/s to an average of {format_number(fall.after_mb_s)}"
        f" MB/s. {_explanation(trial, fall)}"
        for fall in found.falls(trial)
    ]
    if sentences:
        return f"{trial.subject.title}: {' Then, '.join(sentences)}"
    whole = trial.measurements(measurement=FIRST).iloc[0]
    text = (
        f"{trial.subject.title}: {_size(whole['moved_bytes'])} at "
        f"{format_number(whole['throughput_mb_s'])} MB/s, with no lasting step down."
    )
    if found.counted_throttling(trial):
        text += " Yet the drive reported throttling."
    return text + " A larger cache would not have filled." * trial.protocol.scaled_down


def _timeline(trial: Trial) -> pd.DataFrame:
    """Every write's log on the first write's clock."""
    zero_s = found.began_s(trial, FIRST)
    parts = []
    for name in [FIRST, *found.probes(trial)]:
        rows = found.log(trial, name)
        time_s = rows["time_s"] + found.began_s(trial, name) - zero_s
        parts.append(rows.assign(measurement=name, time_s=time_s))
    return stacked(parts)


def _course(trial: Trial, rows: pd.DataFrame) -> Figure:
    end_s, colour = rows["time_s"].max(), colour_of(trial.subject)
    heat = found.temperatures(trial)
    heat = heat[heat["time_s"].between(0, end_s)]
    figure = new_figure(height_in=2.8)
    heights = [2.3, 1] if len(heat) else [1]
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    speed = panels[0]
    line = {"color": colour, "linewidth": 1, "rasterized": len(rows) > _DENSE_POINTS}
    for _, own in rows.groupby("measurement"):
        speed.plot(own["time_s"], own["throughput_mb_s"], **line)
    for stage in found.stages(trial):
        ends, level = [stage.start, stage.end], [stage.level.value] * 2
        speed.plot(ends, level, "--", color=INK, linewidth=1, label="Mean of a stage")
    for name, rest_s in found.probes(trial).items():
        woken_s = found.began_s(trial, name) - found.began_s(trial, FIRST)
        if woken_s < end_s:
            speed.axvspan(woken_s - rest_s, woken_s, color=RULE, alpha=0.6, lw=0, label="Rest")
    speed.set(title=wrap(trial.subject.title, 80), ylabel="Write speed (MB/s)", xlim=(0, end_s))
    speed.set_ylim(0, 1.08 * speed.get_ylim()[1])
    if len(heat):
        panels[1].plot(heat["time_s"], heat["temperature_c"], **line)
        # At least 10 °C tall, so that a flicker does not look like a climb.
        low, high = heat["temperature_c"].min(), heat["temperature_c"].max()
        panels[1].set(ylabel="Drive (°C)", ylim=(low - 5, high + 5))
    panels[-1].set_xlabel("Elapsed time (s)")
    plain_numbers(speed.xaxis)
    plain_numbers(speed.yaxis)
    legend_below(figure)
    return figure


def _write(trials: list[Trial]) -> Content:
    views, data = [], []
    for trial in trials:
        rows, subject = _timeline(trial), trial.subject
        views.append(View(_course(trial, rows), subject.title, subject))
        data += [labelled(rows, subject), labelled(found.temperatures(trial), subject)]
    return Content(views, stacked(data), [_story(trial) for trial in trials])


def _lacks_log(trial: Trial) -> str | None:
    if found.stages(trial):
        return None
    return (
        "The write was too brief to show its course. Give `sustained` a larger `size` and `time`."
    )


def _stages(trials: list[Trial]) -> Content:
    cells, data = [], []
    causes = {"cache": "Not heat", "heat": "Heat", "unknown": "Unknown", "too-brief": "Unknown"}
    for trial in trials:
        ends = {fall.time_s: causes[fall.cause] for fall in found.falls(trial)}
        ends |= {
            fall.time_s: "Full cache" for fall in found.falls(trial)[:1] if fall.cause == "cache"
        }
        for number, stage in enumerate(found.stages(trial), 1):
            written = found.written_by(trial, stage.end) - found.written_by(trial, stage.start)
            cells.append(
                {"Drive": trial.subject.title if number == 1 else "", "Stage": str(number)}
                | {"Lasted": format_duration(stage.end - stage.start), "Written": _size(written)}
                | {"MB/s": format_number(stage.level.value), "95% interval": interval(stage.level)}
                | {"Cause of fall": ends.get(stage.end, "–")}
            )
            data.append(
                {**trial.subject.keys, "stage": number, "start_s": stage.start, "end_s": stage.end}
                | {"written_bytes": round(written), "throughput_mb_s": stage.level.value}
                | {"low_mb_s": stage.level.low, "high_mb_s": stage.level.high}
                | {"cause_of_fall": ends.get(stage.end, "")}
            )
    return Content([View(pd.DataFrame(cells))], pd.DataFrame(data))


def _recovery(trials: list[Trial]) -> Content:
    figure, axes = new_axes("Length of rest (s)", "Fast stretch regained (%)", height_in=2.5)
    remarks = []
    for trial in trials:
        rows, colour = found.recovery(trial), colour_of(trial.subject)
        axes.plot(
            rows["rest_s"], 100 * rows["share"], "o-", color=colour, label=trial.subject.title
        )
        more = rows[rows["at_least"]]
        axes.plot(more["rest_s"], 100 * more["share"], "^", color=colour, markersize=8)
        longest = rows.iloc[-1]
        remarks.append(
            f"{trial.subject.title}: after a rest of {format_duration(longest['rest_s'])}, "
            f"{'at least ' if longest['at_least'] else ''}{_size(longest['fast_bytes'])} went "
            f"fast, or {percent(longest['share'])} of the first write's fast stretch."
        )
    axes.set(xlim=(0, None), ylim=(-3, 1.08 * max(100, axes.get_ylim()[1])))
    legend_below(figure)
    data = stacked(labelled(found.recovery(trial), trial.subject) for trial in trials)
    return Content([View(figure)], data, remarks)


def _lacks_recovery(trial: Trial) -> str | None:
    if reason := _lacks_log(trial):
        return reason
    if not found.falls(trial):
        remedy = " A larger `size` for `sustained` may find a fall." * trial.protocol.scaled_down
        return f"Speed never stepped down, so there was nothing to regain.{remedy}"
    if found.recovery(trial).empty:
        return (
            "No write after a rest was logged. Give `sustained` `rests` and a longer `probe_time`."
        )
    return None


EXHIBITS = [
    Exhibit(
        "sustained-write",
        "A long write, and what follows each rest",
        "Write speed, with the drive's temperature below it where that can be read. A fall while "
        "the drive is cool points to a full cache; one at the peak of its temperature, to heat.",
        _write,
        _lacks_log,
    ),
    Exhibit(
        "sustained-stages",
        "The stages of the first write",
        "A stage ends at an abrupt change of 15% or more. Intervals come from this one write.",
        _stages,
        _lacks_log,
    ),
    Exhibit(
        "sustained-recovery",
        "How much a rest brings back",
        "The data written fast after each rest, as a share of that before the first fall. A "
        "triangle is a lower limit: the write ended while it was still fast.",
        _recovery,
        _lacks_recovery,
    ),
]
