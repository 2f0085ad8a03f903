"""Bars with and without encryption, and the speed of each pass."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of, colour_of
from drivelab.analysis.phrases import amount, counted
from drivelab.charts.axes import legend_below, logarithmic, new_axes
from drivelab.charts.bars import Group, bar_chart
from drivelab.charts.style import MUTED
from drivelab.experiments.encryption import findings as found
from drivelab.experiments.encryption.plan import ENCRYPTED, PLAIN, STAND_IN, Parameters
from drivelab.plans.plan import WORKLOADS
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_duration, format_number, format_size

_DRIVES_A_VIEW = 4
_WIDEST_LINEAR_RANGE = 12


def method(trial: Trial) -> str:
    p = Parameters.model_validate(trial.protocol.parameters)
    span = format_size(trial.measurements(stage="comparison")["span_bytes"].max())
    if found.is_encrypted(trial):
        layers = f"once under {trial.protocol.facts.encryption} and once without it"
        worn = "repeating data under encryption"
    else:
        layers, worn = "without encryption", "incompressible data as a stand-in"
    return (
        f"In each of {counted(p.rounds, 'round')}, a file of {span} is overwritten with each kind "
        f"of data, {layers}: in order for {format_duration(p.sequential_time)}, and at random for "
        f"{format_duration(p.random_time)}. Then, in {counted(p.wear_rounds, 'round')} of wear, "
        f"{p.random_passes} random passes run back to back and {p.sequential_passes} sequential "
        f"ones follow, all with {worn}."
    )


def _workload(pattern: str) -> str:
    block, depth = WORKLOADS[pattern]
    return f"{format_size(block)} {pattern} writes, depth {depth}"


def _group(trial: Trial, pattern: str) -> Group:
    names = {PLAIN: PLAIN, ENCRYPTED: ENCRYPTED, STAND_IN: "a stand-in"}
    bars = {
        f"{describe_data(share)}, {names[layer]}": speed
        for layer, share, speed, _ in found.comparison(trial, pattern)
    }
    return bars_of(trial, bars)


def _bars_remark(trial: Trial, pattern: str) -> str:
    if not found.is_encrypted(trial):
        gain = amount(found.advantage(trial, pattern, PLAIN), "times")
        return f"nothing was encrypted. Repeating data ran at {gain} the speed of the stand-in."
    repeating, cipher = (
        amount(found.kept(trial, pattern, each), "times") for each in (REPEATING, INCOMPRESSIBLE)
    )
    text = (
        f"under {trial.protocol.facts.encryption}, repeating data ran at {repeating} its "
        f"unencrypted speed, and incompressible data at {cipher}."
    )
    if found.became_buffered(trial):
        return f"{text} Encrypted writes passed through the cache, so this is not the cipher alone."
    return text


def _bars(pattern: str, trials: list[Trial]) -> Content:
    views = []
    for start in range(0, len(trials), _DRIVES_A_VIEW):
        groups = [_group(trial, pattern) for trial in trials[start : start + _DRIVES_A_VIEW]]
        last = start + len(groups)
        tab = f"Drives {start + 1} to {last}" if len(groups) > 1 else f"Drive {last}"
        views.append(View(bar_chart(groups, f"{_workload(pattern)} (MB/s)"), tab))
    data = pd.DataFrame(
        {**trial.subject.keys, "layer": layer, "compressible_percent": share}
        | {"throughput_mb_s": speed.value, "low_mb_s": speed.low, "high_mb_s": speed.high}
        | {"rounds": speed.n, "flags": ";".join(sorted(flags))}
        for trial in trials
        for layer, share, speed, flags in found.comparison(trial, pattern)
    )
    article = {
        "random": "FileVault slowed the SandForce drive, for which small writes had been easy to "
        "compress.",
        "sequential": "Under FileVault all data looked incompressible to the SandForce drive. The "
        "advice was to avoid that drive if you encrypt.",
    }
    remarks = [f"{trial.subject.title}: {_bars_remark(trial, pattern)}" for trial in trials]
    return Content(views, data, remarks, article[pattern])


def _whose(trial: Trial) -> str:
    layer = trial.protocol.facts.encryption if found.is_encrypted(trial) else STAND_IN
    return f"{trial.subject.title}, {layer}"


def _passes_chart(trials: list[Trial], pattern: str) -> tuple[Figure, Axes]:
    figure, axes = new_axes(f"Pass of {_workload(pattern)}", "Speed (MB/s)", height_in=2.5)
    numbers: set[int] = set()
    for trial in trials:
        speeds, colour = found.passes(trial, pattern), colour_of(trial.subject)
        shape = "o-" if found.is_encrypted(trial) else "s--"
        axes.plot(speeds.columns, speeds.mean(), shape, color=colour, label=_whose(trial))
        each = speeds.melt()
        axes.plot(each["pass_number"], each["value"], ".", color=colour, alpha=0.4, markersize=4)
        numbers.update(speeds.columns)
    ticks = sorted(numbers)[:: -(-len(numbers) // 12)]
    axes.set_xticks(ticks, [str(number or "before wear") for number in ticks])
    return figure, axes


def _finish(figure: Figure, axes: Axes) -> View:
    lowest, highest = axes.dataLim.intervaly
    if 0 < lowest < highest / _WIDEST_LINEAR_RANGE:
        logarithmic(axes, "y")
        axes.set_ylabel("Speed (MB/s, log scale)")
    else:
        axes.set_ylim(0, 1.15 * highest or 1)
    legend_below(figure)
    return View(figure)


def _passes_data(trials: list[Trial], pattern: str) -> pd.DataFrame:
    columns = ["layer", "round", "pass_number", "throughput_mb_s", "flags"]
    return stacked(
        labelled(
            trial.measurements(stage="wear", pattern=pattern).assign(
                throughput_mb_s=lambda rows: rows["net_mb_s"],
                flags=";".join(sorted(found.wear_flags(trial, pattern=pattern))),
            )[columns],
            trial.subject,
        )
        for trial in trials
    )


def _means(trial: Trial, pattern: str) -> list[str]:
    return [format_number(speed) for speed in found.passes(trial, pattern).mean()]


def _repeated_random(trials: list[Trial]) -> Content:
    remarks = []
    for trial in trials:
        first, *_, last = _means(trial, "random")
        remarks.append(f"{_whose(trial)}: {first} MB/s in the first pass, and {last} in the last.")
    return Content(
        [_finish(*_passes_chart(trials, "random"))],
        _passes_data(trials, "random"),
        remarks,
        "Under FileVault the SandForce drive slowed as the test was repeated, and was expected to "
        "keep slowing.",
    )


def _recovery(trials: list[Trial]) -> Content:
    remarks = []
    for trial in trials:
        before, first, *_, last = _means(trial, "sequential")
        remarks.append(
            f"{_whose(trial)}: {before} MB/s before wear, {first} in the first pass after it, and "
            f"{last} in the last."
        )
    figure, axes = _passes_chart(trials, "sequential")
    theirs = published.rows("air-recovered").rename(columns={"value": "throughput_mb_s"})
    level = published.value("air-recovered")
    # Far above every drive, the line would only squash them.
    in_sight = level < 3 * axes.dataLim.ymax
    if in_sight:
        label = f"{theirs['drive'].iloc[0]}, recovered (published)"
        axes.plot(axes.dataLim.intervalx.copy(), [level] * 2, ":", color=MUTED, label=label)
    published_row = theirs[["drive", "basis", "throughput_mb_s", "source"]]
    return Content(
        [_finish(figure, axes)],
        stacked([_passes_data(trials, "sequential"), published_row]),
        remarks,
        f"The SandForce drive needed several passes to get back to about {level:.0f} MB/s.",
        ["published"] if in_sight else [],
    )


_BARS = (
    "Longer is better; the thin line is the 95% interval over rounds. What incompressible data "
    "loses under encryption is the cipher's cost; what repeating data loses beyond that is the "
    "compression. A stand-in is not encrypted."
)
_PASSES = "Lines join the means, and faint dots are single rounds. A dashed line is a stand-in."
EXHIBITS = [
    Exhibit("air-encrypted-random", "Random write and encryption", _BARS, partial(_bars, "random")),
    Exhibit(
        "air-encrypted-sequential",
        "Sequential write and encryption",
        _BARS,
        partial(_bars, "sequential"),
    ),
    Exhibit("air-repeated-random", "Random writes, back to back", _PASSES, _repeated_random),
    Exhibit("air-recovery", "Sequential writes after wear", _PASSES, _recovery),
]
