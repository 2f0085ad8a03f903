"""The article's three scatter charts, a table of evenness, and the sweep of spare area."""

import math
from functools import partial

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View
from drivelab.analysis.phrases import amount, listed, percent
from drivelab.experiments.consistency import charts
from drivelab.experiments.consistency.findings import (
    TOO_SHORT,
    Run,
    gain,
    knows_flash,
    modelled_gain,
    nearest_to_article,
    runs,
    sweep,
    why_no_sweep,
)
from drivelab.experiments.consistency.plan import Parameters
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_duration, format_number, format_size


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    span = format_size(trial.measurements()["span_bytes"].max())
    lasted = trial.measurements(workload="steady-random")["seconds"].max()
    capped = ", when they reach their limit of bytes" * bool(lasted < 0.95 * p.time)
    text = (
        f"A span of {span} is filled in order, then takes incompressible 4 KiB random writes at "
        f"depth 32 for {format_duration(lasted if capped else p.time)}{capped}."
    )
    if others := [run.name.removesuffix(" spare") for run in sweep(trial)[1:]]:
        basis = "raw flash" if knows_flash(trial) else "capacity (the raw flash's size is unknown)"
        text += f" After an erase, that is repeated with {listed(others)} of the {basis} spare."
    return text


def _every_run(trials: list[Trial]) -> list[Run]:
    return [run for trial in trials for run in runs(trial)]


def _settling(run: Run) -> str:
    level = amount(run.level, "IOPS")
    if not run.steady:
        return f"never settled, and ended at {level}"
    if run.steady.from_s <= run.time_s[0]:
        return f"held {level} from the start"
    return f"settled at {level} after {format_duration(run.steady.from_s)}"


def _range(run: Run) -> str:
    iops = run.iops[charts.shown(run, zoomed=True)]
    return f"ranged from {format_number(iops.min())} to {format_number(iops.max())} IOPS"


def _remark(trial: Trial, *, zoomed: bool) -> str:
    describe, own = _range if zoomed else _settling, runs(trial)
    parts = [describe(run) if len(own) == 1 else f"{run.name} {describe(run)}" for run in own]
    return f"{trial.subject.title}: {'; '.join(parts)}."


def _scatters(trials: list[Trial], *, zoomed: bool, log: bool) -> Content:
    views, data, every = [], [], _every_run(trials)
    for run in every:
        subject, kept = run.trial.subject, charts.shown(run, zoomed=zoomed)
        peers = [each for each in every if each.trial.subject.basis == subject.basis]
        limits = charts.iops_limits(peers, zoomed=zoomed, log=log)
        views.append(View(charts.scatter(run, limits, zoomed=zoomed), charts.title(run), subject))
        points = pd.DataFrame({"time_s": run.time_s[kept], "iops": run.iops[kept]})
        data.append(labelled(points, subject, condition=run.name))
    if not log:
        article = "More spare area made the fast bursts commoner, but gave no steady line."
        return Content(views, stacked(data), article=article)
    low, high = (format_number(published.value(f"neutron-{end}")) for end in ("low", "high"))
    article = (
        f"The Neutron XT often fell to about {low} IOPS, and could reach {high} a second later."
    )
    remarks = [_remark(trial, zoomed=zoomed) for trial in trials]
    return Content(views, stacked(data), remarks, article if zoomed else "")


def _lacks_log(trial: Trial) -> str | None:
    if runs(trial):
        return None
    if trial.protocol.scale is None:
        return "It needs a log of 4 KiB random writes over time. Import one with the results."
    return TOO_SHORT


def _evenness(trials: list[Trial]) -> Content:
    every = _every_run(trials)
    table = pd.DataFrame(
        {
            "Drive": charts.title(run),
            "Window": f"{format_duration(run.scored_s)} by {format_duration(run.interval_s)}",
            "Mean (IOPS)": format_number(run.evenness.mean),
            "1st percentile": format_number(run.evenness.first_percentile),
            "Worst": format_number(run.evenness.worst),
            "Stalled": percent(run.evenness.stalled_share),
            "Score": format_number(run.evenness.score),
        }
        for run in every
    )
    data = pd.DataFrame(
        {
            **run.trial.subject.keys,
            "condition": run.name,
            "window_s": run.scored_s,
            "interval_s": run.interval_s,
            "mean_iops": run.evenness.mean,
            "first_percentile_iops": run.evenness.first_percentile,
            "worst_iops": run.evenness.worst,
            "stalled_share": run.evenness.stalled_share,
            "score": run.evenness.score,
        }
        for run in every
    )
    return Content([View(table)], data)


def _sweep_data(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **trial.subject.keys,
            "condition": run.name,
            "spare_factor": run.spare_factor,
            "spare_against": "raw flash" if knows_flash(trial) else "capacity",
            "unused_capacity_share": run.unused_share,
            "iops": run.level.value,
            "low_iops": run.level.low,
            "high_iops": run.level.high,
            "steady": run.steady is not None,
            "write_amplification": run.amplification,
            "modelled_amplification": run.modelled_amplification,
        }
        for trial in trials
        for run in sweep(trial)
    )


def _gain_remark(trial: Trial) -> str:
    run = nearest_to_article(trial)
    spare = f"leaving {percent(run.unused_share)} of the capacity unused"
    model = "Give `flash` in its `spec` to compare with the model"
    if knows_flash(trial):
        spare += f" ({percent(run.spare_factor)} of the raw flash spare)"
        model = f"The model predicts {format_number(modelled_gain(run))}"
    unsettled = "" if all(each.steady for each in sweep(trial)) else " Not every run settled."
    return (
        f"{trial.subject.title}: {spare} gave {amount(gain(run), 'times the default speed')}. "
        f"{model}.{unsettled}"
    )


def _speed(trials: list[Trial]) -> Content:
    return Content(
        [View(charts.speed_against_spare(trials))],
        _sweep_data(trials),
        [_gain_remark(trial) for trial in trials],
        also=["modelled"] if any(map(knows_flash, trials)) else [],
    )


def _gauged(trial: Trial) -> list[Run]:
    return [run for run in sweep(trial) if not math.isnan(run.amplification)]


def _amplification_phrase(run: Run) -> str:
    model = f" (model {format_number(run.modelled_amplification)})" * knows_flash(run.trial)
    return f"{format_number(run.amplification)} at {percent(run.spare_factor)} spare{model}"


def _amplification(trials: list[Trial]) -> Content:
    return Content(
        [View(charts.amplification_against_spare(trials))],
        _sweep_data(trials),
        [f"{t.subject.title}: {listed(map(_amplification_phrase, _gauged(t)))}." for t in trials],
        also=["modelled"] if any(map(knows_flash, trials)) else [],
    )


def _lacks_amplification(trial: Trial) -> str | None:
    if _gauged(trial):
        return None
    if not sweep(trial):
        return why_no_sweep(trial)
    if "drive_flash_written_bytes" not in trial.measurements():
        return "It needs a drive that reports its flash writes, which few do."
    return "The drive's count of flash writes moved too little. Raise `amplification_time`."


EXHIBITS = [
    Exhibit(
        "neutron-full-log",
        "The whole run",
        "Each dot is one interval, on a logarithmic axis that drives of one basis share. Higher "
        "and tighter is better. An interval in which no write finished is a tick on the floor.",
        partial(_scatters, zoomed=False, log=True),
        _lacks_log,
    ),
    Exhibit(
        "neutron-steady-log",
        "The end of the run",
        "The last 30% of each run, which is from 1,400 s at full length. The logarithmic axis "
        "shows how deep the dips go.",
        partial(_scatters, zoomed=True, log=True),
        _lacks_log,
    ),
    Exhibit(
        "neutron-steady-linear",
        "The end of the run, on a linear axis",
        "The same dots, where differences among the fast ones are easier to see.",
        partial(_scatters, zoomed=True, log=False),
        _lacks_log,
    ),
    Exhibit(
        "consistency-table",
        "How even is it?",
        "Over the last 400 s, or the last half of a short run. The score is AnandTech's: mean "
        "over standard deviation, so higher is steadier. Shorter intervals lower it; compare only "
        "like with like.",
        _evenness,
        _lacks_log,
    ),
    Exhibit(
        "consistency-spare-speed",
        "What spare area buys",
        "Steady speed, with its 95% interval within the run. A dashed line starts from a drive's "
        "default, and shows its speed if write amplification were all that held it back.",
        _speed,
        why_no_sweep,
    ),
    Exhibit(
        "consistency-spare-amplification",
        "What spare area saves",
        "Bytes written to flash for each byte sent, by the drive's own count. It is taken over "
        "further writes after each run, so the fresh start is left out. Lower is better.",
        _amplification,
        _lacks_amplification,
    ),
]
