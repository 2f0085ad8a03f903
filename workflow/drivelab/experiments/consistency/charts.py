"""IOPS against time, and speed and amplification against spare area."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.analysis.exhibit import colour_of
from drivelab.analysis.phrases import counted
from drivelab.charts.axes import legend_below, logarithmic, new_axes
from drivelab.charts.style import INK, MUTED
from drivelab.experiments.consistency.findings import Run, knows_flash, sweep
from drivelab.stats.amplification import desnoyers_greedy
from drivelab.study.model import Trial
from drivelab.units import format_duration, format_number

_MODEL = "Model: greedy collection"


def title(run: Run) -> str:
    """A drive's only run needs no name of its own."""
    alone = run.trial.protocol.scale and math.isnan(run.spare_factor)
    return run.trial.subject.title + ("" if alone else f", {run.name}")


def shown(run: Run, *, zoomed: bool) -> np.ndarray:
    return run.time_s >= (run.zoom_from_s if zoomed else 0)


def iops_limits(runs: Sequence[Run], *, zoomed: bool, log: bool) -> tuple[float, float]:
    iops = np.concatenate([run.iops[shown(run, zoomed=zoomed)] for run in runs])
    moving = iops[iops > 0] if iops.any() else np.ones(1)
    if log:
        return moving.min() / 2.5, 1.6 * moving.max()
    return 0, 1.08 * moving.max()


def scatter(run: Run, limits: tuple[float, float], *, zoomed: bool) -> Figure:
    """The axis is logarithmic unless it starts at zero."""
    figure, axes = new_axes("Time (s)", "Random writes (IOPS)", title(run), height_in=2.3)
    kept = shown(run, zoomed=zoomed)
    time_s, iops = run.time_s[kept], run.iops[kept]
    start_s, end_s = run.zoom_from_s if zoomed else 0, time_s[-1]
    axes.plot(
        time_s[iops > 0],
        iops[iops > 0],
        "o",
        color=colour_of(run.trial.subject),
        markersize=3.5 if len(iops) < 400 else 2,
        markeredgewidth=0,
        rasterized=len(iops) > 400,
        label=f"Each {format_duration(run.interval_s)}",
    )
    if run.steady:
        label = f"Steady mean, {format_number(run.level.value)} IOPS"
        ends = [max(run.steady.from_s, start_s), end_s]
        axes.plot(ends, [run.level.value] * 2, color=INK, linewidth=0.7, label=label, zorder=1.9)
    if stalls := int((iops == 0).sum()):
        # Zero has no place on a logarithmic axis, so stalls sit on its floor.
        label = f"No write finished ({counted(stalls, 'interval')})"
        floor = [limits[0]] * stalls
        axes.plot(time_s[iops == 0], floor, "|", color=INK, ms=7, clip_on=False, label=label)
    axes.set(xlim=(start_s, end_s + 0.01 * (end_s - start_s)), ylim=limits)
    if limits[0]:
        logarithmic(axes, "y")
    legend_below(figure)
    return figure


def _spare_axes(trials: Sequence[Trial], y_label: str) -> tuple[Figure, Axes]:
    bases = {"raw flash" if knows_flash(trial) else "capacity" for trial in trials}
    return new_axes(f"Spare area (% of {' or '.join(sorted(bases)[::-1])})", y_label, height_in=2.6)


def _label(trial: Trial) -> str:
    return trial.subject.title + ("" if knows_flash(trial) else ", against capacity")


def _finish(figure: Figure, axes: Axes) -> Figure:
    axes.set(xlim=(0, None), ylim=(0, 1.05 * axes.get_ylim()[1]))
    legend_below(figure)
    return figure


def speed_against_spare(trials: Sequence[Trial]) -> Figure:
    figure, axes = _spare_axes(trials, "Steady speed (IOPS)")
    for trial in trials:
        runs, colour = sweep(trial), colour_of(trial.subject)
        percents = [100 * run.spare_factor for run in runs]
        levels = [run.level for run in runs]
        axes.plot(percents, [at.value for at in levels], "o", color=colour, label=_label(trial))
        lows, highs = [max(at.low, 0) for at in levels], [at.high for at in levels]
        axes.vlines(percents, lows, highs, color=colour, linewidth=1)
        if knows_flash(trial):
            spare = np.linspace(runs[0].spare_factor, runs[-1].spare_factor, 30)
            flash_iops = levels[0].value * runs[0].modelled_amplification
            model = [flash_iops / desnoyers_greedy(each) for each in spare]
            axes.plot(100 * spare, model, "--", color=colour, linewidth=0.9)
    if any(map(knows_flash, trials)):
        axes.plot([], [], "--", color=MUTED, linewidth=0.9, label=_MODEL)
    return _finish(figure, axes)


def amplification_against_spare(trials: Sequence[Trial]) -> Figure:
    figure, axes = _spare_axes(trials, "Write amplification (ratio)")
    for trial in trials:
        percents = [100 * run.spare_factor for run in sweep(trial)]
        measured = [run.amplification for run in sweep(trial)]
        axes.plot(percents, measured, "o", color=colour_of(trial.subject), label=_label(trial))
    if known := [run.spare_factor for each in trials if knows_flash(each) for run in sweep(each)]:
        spare = np.linspace(0.85 * min(known), max(0.5, *known), 60)
        model = [desnoyers_greedy(each) for each in spare]
        axes.plot(100 * spare, model, "--", color=MUTED, linewidth=0.9, label=_MODEL, zorder=1)
    return _finish(figure, axes)
