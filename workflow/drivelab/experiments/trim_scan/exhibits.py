"""Speed against position, in the manner of HD Tach."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis.exhibit import Content, Exhibit, View, colour_of
from drivelab.analysis.phrases import counted, percent
from drivelab.charts.axes import legend_below, plain_numbers
from drivelab.charts.style import INK, new_figure, tint, wrap
from drivelab.experiments.trim_scan.findings import DIRECTIONS, pace, share_of_fresh, speed, states
from drivelab.experiments.trim_scan.plan import FRESH, TRIMMED, WORN, Parameters
from drivelab.flags import Flag
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import GB, MB, format_duration, format_number, format_size

_SHORTEST_STRETCH_S = 0.1


def _span_bytes(trial: Trial) -> float:
    return float(trial.measurements()["span_bytes"].max())


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    text = (
        f"A span of {format_size(_span_bytes(trial))} is written and read in order, in 128 KiB "
        f"blocks. It is worn with 4 KiB random writes for {format_duration(p.wear_time)}, and "
        "scanned again."
    )
    if TRIMMED in states(trial):
        text += (
            " That scan itself heals a drive, so the wear is repeated before the span is trimmed "
            "and scanned a third time."
        )
    return text + f" There are {counted(p.rounds, 'round')}." * (p.rounds > 1)


def _erased(trial: Trial) -> bool:
    return Flag.NOT_ERASED not in trial.flags()


def _curve(trial: Trial, state: str, direction: str) -> pd.DataFrame:
    fastest_s = _span_bytes(trial) / MB / trial.measurements(workload="scan")["net_mb_s"].max()
    paces = pace(trial, state, direction, int(np.clip(fastest_s / _SHORTEST_STRETCH_S, 16, 200)))
    middles = (np.arange(len(paces)) + 0.5) / len(paces) * _span_bytes(trial)
    curve = pd.DataFrame({"position_bytes": middles, "throughput_mb_s": 1 / paces})
    return labelled(curve, trial.subject, state=state, direction=direction)


def _figure(trial: Trial) -> Figure:
    colour, span = colour_of(trial.subject), _span_bytes(trial)
    unit, unit_bytes = ("GB", GB) if span >= 2 * GB else ("MB", MB)
    looks = {
        FRESH: ("Fresh" if _erased(trial) else "As found", tint(colour, 0.35), "-", 3.5),
        WORN: ("Worn", INK, "--", 1),
        TRIMMED: ("After TRIM", colour, "-", 1.4),
    }
    figure = new_figure(height_in=2.5)
    figure.suptitle(wrap(trial.subject.title, 80), x=0.01, ha="left", size=9.5, weight="bold")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, direction in zip(panels, DIRECTIONS, strict=True):
        for state in states(trial):
            label, shade, line, width = looks[state]
            curve = _curve(trial, state, direction)
            x, y = curve["position_bytes"] / unit_bytes, curve["throughput_mb_s"]
            axes.plot(x, y, linestyle=line, color=shade, linewidth=width, label=label)
        axes.set(xlabel=f"Position ({unit})", xlim=(0, span / unit_bytes))
        axes.set_title(direction.capitalize(), weight="normal", size=9)
    panels[0].set(ylabel="Speed (MB/s)", ylim=(0, 1.08 * panels[0].get_ylim()[1]))
    plain_numbers(panels[0].yaxis)
    legend_below(figure)
    return figure


def _remark(trial: Trial) -> str:
    text = (
        f"{trial.subject.title}: wrote at {format_number(speed(trial, FRESH, 'write').value)} MB/s "
        f"{'when fresh' if _erased(trial) else 'as found'}, and at "
        f"{percent(share_of_fresh(trial, WORN).value)} of that when worn."
    )
    if TRIMMED in states(trial):
        text += f" After TRIM it wrote at {percent(share_of_fresh(trial, TRIMMED).value)}."
    else:
        text += " No TRIM could be sent."
    return (
        text + " With so little wear, a difference may be mere drift." * trial.protocol.scaled_down
    )


def _scans(trials: list[Trial]) -> Content:
    return Content(
        [View(_figure(trial), trial.subject.title, trial.subject) for trial in trials],
        stacked(_curve(t, state, way) for t in trials for state in states(t) for way in DIRECTIONS),
        [_remark(trial) for trial in trials],
        "TRIM worked on the Neutron XT. The text gives no speeds.",
    )


def _lacks_scans(trial: Trial) -> str | None:
    logged = [len(pace(trial, state, way)) for state in states(trial) for way in DIRECTIONS]
    if logged and all(logged):
        return None
    return "A scan was over too soon to be logged. Use a larger `span`."


EXHIBITS = [
    Exhibit(
        "neutron-trim",
        "Speed across the drive",
        "Where TRIM works, the line after it lies on the fresh one. A worn drive speeds up as the "
        "scan itself clears its flash. Reads always follow writes, because trimmed space is "
        "answered without touching the flash.",
        _scans,
        _lacks_scans,
    )
]
