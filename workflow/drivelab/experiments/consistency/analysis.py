"""The article's three scatter charts, a table of evenness, and the sweep of spare area."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Background, Content, Exhibit, View, why_alone
from drivelab.analysis.forms import Curves, OverTime, Table, Timeline
from drivelab.analysis.looks import MARKERS, colour_of
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.model import Analysis, Imports, Match
from drivelab.analysis.phrases import effects, faster, percent
from drivelab.charts.lines import Level, LineChart, Look, Panel, XAxis, line
from drivelab.charts.style import INK, MUTED
from drivelab.emulator.simulation import simulate_amplification
from drivelab.experiments.consistency.findings import (
    AMPLIFICATION,
    CLAIMS,
    EVENNESS,
    GAIN,
    STEADY_IOPS,
    TOO_SHORT,
    Run,
    findings,
    knows_flash,
    nearest_to_article,
    runs,
    sweep,
    why_no_sweep,
)
from drivelab.experiments.consistency.plan import DEFAULT, STEADY, Parameters
from drivelab.plans.workload import Workload
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Findings, Metric, is_unsettled
from drivelab.results.public_tables import findings_data
from drivelab.results.study import ExperimentResult, Study, stacked
from drivelab.stats.amplification import desnoyers_greedy, lambert
from drivelab.stats.arrays import Floats, Mask
from drivelab.values.flags import Flag
from drivelab.values.units import KIB, format_duration, format_number, format_size
from drivelab.values.words import listed

_PAGES_PER_BLOCK = 64
_SIMULATED = (0.07, 0.15, 0.3, 0.5)
_simulated = cache(simulate_amplification)


def _curve(study: Study) -> Content:
    reported = {
        result: own
        for result in study.results("consistency")
        if (own := findings(result).where(AMPLIFICATION).having("spare_percent"))
    }
    points = [each for own in reported.values() for each in own]
    widest = max([0.5, *(float(each.tag("spare_percent")) / 100 for each in points)])
    spares = np.arange(0.05, min(widest + 0.03, 0.995), 0.005).round(3).tolist()
    greedy = {spare: desnoyers_greedy(spare, _PAGES_PER_BLOCK) for spare in spares}
    oldest = {spare: lambert(spare) for spare in spares}
    simulated = {spare: _simulated(spare, _PAGES_PER_BLOCK) for spare in _SIMULATED}
    lines, curves = [], []
    for series, curve, look in [
        ("Formula: emptiest block first", greedy, Look(INK)),
        ("Formula: oldest block first", oldest, Look(MUTED, ":")),
        ("Simulation", simulated, Look(INK, "", is_ring=True)),
    ]:
        x, y = [100 * spare for spare in curve], list(curve.values())
        lines.append(line(series, look, x, y))
        whose = {"drive": "", "run": "", "basis": "modelled", "condition": series}
        curves.append(pd.DataFrame(whose | {"spare_percent": x, AMPLIFICATION.column: y}))
    for (result, own), marker in zip(reported.items(), cycle(MARKERS)):
        x, y = [float(each.tag("spare_percent")) for each in own], [each.value for each in own]
        lines.append(line(result.title, Look(colour_of(result.drive_run), " ", marker), x, y))
    panel = Panel("Flash writes ÷ host writes", lines, levels=[Level("No extra writes", 1)])
    chart = LineChart([panel], XAxis("Spare area (% of all flash)"), subtitle="Lower is better.")
    view = View(chart, extra_bases=["modelled", *(each.drive_run.basis for each in reported)])
    return Content([view], stacked([*curves, findings_data(points)]))


CURVE = Background("air-amplification-curve", _curve)


_FEWEST_DOTS, _MOST_DOTS, _EVEN_SHARE = 10, 6000, 0.8
_WORKLOAD = "4 KiB random writes, depth 32"


def _method(result: ExperimentResult) -> str:
    p, rows = result.parameters(Parameters), result.measurements(workload=STEADY)
    lasted = rows["seconds"].iloc[0]
    length = format_duration(p.time)
    if rows["round"].notna().any():
        length += ", and then until its speed is level and half a drive write has passed"
    elif lasted < 0.95 * p.time:
        length = f"{format_duration(lasted)}, when they reach their limit of bytes"
    text = (
        f"A span of {format_size(rows['span_bytes'].max())} is filled in order, then takes "
        f"incompressible 4 KiB random writes at depth 32 for {length}."
    )
    if others := [f"{run.condition.removeprefix('spare-')}%" for run in sweep(result)[1:]]:
        basis = "raw flash" if knows_flash(result) else "capacity (the raw flash's size is unknown)"
        text += f" After an erase, that is repeated with {listed(others)} of the {basis} spare."
    return text


def _sampled(run: Run) -> Mask:
    """Which intervals to plot. A run of many hours is sampled, but keeps every stall."""
    every_nth = np.arange(len(run.iops)) % -(-len(run.iops) // _MOST_DOTS) == 0
    return np.asarray(every_nth | (run.iops == 0))


def _dots(story: Callable[[Run], str], *, zoomed: bool, log: bool) -> OverTime:
    def traces(result: ExperimentResult) -> Iterator[Timeline]:
        for run in runs(result):
            kept, levels = run.in_zoom if zoomed else _sampled(run), []
            time_s = run.time_s[kept]
            if run.steady and run.steady.from_s < time_s[-1]:
                label = f"Steady mean, {format_number(run.level.value)} IOPS"
                ends = max(run.steady.from_s, time_s[0]), time_s[-1]
                levels.append(Level(label, run.level.value, ends))
            name = f"each {format_duration(run.interval_s)}"
            tab = run.name if result.setup.is_imported or sweep(result) else ""
            told = f"{result.title} {story(run)}."
            yield Timeline(IOPS, time_s, run.iops[kept], name, tab=tab, levels=levels, story=told)

    return OverTime(traces, subtitle=_WORKLOAD, dots=True, log_y=log)


def _settling(run: Run) -> str:
    level = f"{format_number(run.level.value)} IOPS"
    if run.worn_from_s is None:
        return f"ends at {level}, with too little written to show a steady state"
    if not run.steady:
        return f"never settles, and ends at {level}"
    if run.steady.from_s <= run.time_s[0]:
        return f"holds {level} from the start"
    share = percent(run.level.value / run.iops[run.time_s < run.steady.from_s][:10].mean())
    after = format_duration(run.steady.from_s)
    return f"settles after {after} at {level}, which is {share} of the speed that it began with"


def _dips(run: Run) -> str:
    iops = run.iops[run.in_zoom]
    if iops.min() > _EVEN_SHARE * iops.mean():
        return f"is even: its slowest interval has {percent(iops.min() / iops.mean())} of the mean"
    slowest, fastest = format_number(iops.min()), format_number(iops.max())
    return f"is uneven: its intervals range from {slowest} IOPS to {fastest}"


def _spread(run: Run) -> str:
    iops = run.iops[run.in_zoom]
    tolerance = 1 - _EVEN_SHARE
    near = np.isclose(iops, iops.mean(), rtol=tolerance).mean()
    return f"spends {percent(near)} of this time within {percent(tolerance)} of its mean speed"


def _lacks_log(result: ExperimentResult) -> str | None:
    if runs(result):
        return None
    if result.setup.is_imported:
        return "It needs a log of 4 KiB random writes over time. Import one with the results."
    return TOO_SHORT


def _lacks_window(result: ExperimentResult) -> str | None:
    if runs(result) and runs(result)[0].in_zoom.sum() < _FEWEST_DOTS:
        return "The run was too short for a closer look. Use a larger `scale`."
    return _lacks_log(result)


def _against_spare(metric: Metric) -> Curves:
    def model(result: ExperimentResult) -> tuple[Floats, Floats] | None:
        if not knows_flash(result):
            return None
        first, last = sweep(result)[0], sweep(result)[-1]
        spare = np.linspace(first.spare_factor, last.spare_factor, 30)
        amplified = np.array([desnoyers_greedy(each) for each in spare])
        speeds = first.level.value * amplified[0] / amplified
        return 100 * spare, amplified if metric == AMPLIFICATION else speeds

    return Curves(
        lambda result: findings(result).where(metric).having("spare_percent"),
        x="spare_percent",
        x_label="Spare area (% of raw flash, or of capacity where that is unknown)",
        point="with {}% spare",
        ticks_at_points=False,
        fewest_points=1,
        model=model,
        hollow=(lambda each: Flag.NOT_STEADY in each.flags, "Not steady"),
        subtitle=_WORKLOAD,
    )


def _gain(result: ExperimentResult) -> str:
    default, run = sweep(result)[0], nearest_to_article(result)
    spare = f"Leaving {percent(run.unused_share)} of its capacity unused"
    model = ""
    if knows_flash(result):
        spare += f" ({percent(run.spare_factor)} of the raw flash spare)"
        predicted = desnoyers_greedy(default.spare_factor) / desnoyers_greedy(run.spare_factor)
        model = f" By the formula it would be {faster(predicted)}."
    gain = findings(result).of(GAIN, condition=run.name).estimate
    return f"{spare} {effects({result.title: gain})}.{model}"


def _saving(result: ExperimentResult) -> str:
    first, *others = findings(result).where(AMPLIFICATION)
    text = f"{result.title} writes each byte to its flash {format_number(first.value, 2)} times"
    if not others:
        return f"{text}."
    return f"{text}, and {format_number(others[-1].value, 2)} times with {others[-1].condition}."


def _lacks_amplification(result: ExperimentResult) -> str | None:
    if findings(result).where(AMPLIFICATION):
        return None
    if not sweep(result):
        return why_no_sweep(result)
    if result.measurements()["drive_flash_written_bytes"].isna().all():
        return "It needs a drive that reports its flash writes, which few do."
    return "The drive's count of flash writes moved too little. Raise `amplification_time`."


_EXHIBITS: list[Exhibit | Background] = [
    Exhibit(
        "consistency-together",
        OverTime(
            lambda result: [Timeline(IOPS, run.time_s, run.iops) for run in runs(result)[:1]],
            subtitle=_WORKLOAD,
            together=True,
        ),
        lambda result: _lacks_log(result) or why_alone(result, runs),
        ranked_by=("at the end", findings.where(STEADY_IOPS)),
    ),
    Exhibit("neutron-full-log", _dots(_settling, zoomed=False, log=True), _lacks_log),
    Exhibit("neutron-steady-log", _dots(_dips, zoomed=True, log=True), _lacks_window),
    Exhibit("neutron-steady-linear", _dots(_spread, zoomed=True, log=False), _lacks_window),
    Exhibit(
        "consistency-table",
        Table(
            findings.where(*EVENNESS),
            rows={"Run": "condition"},
            more={
                "Window": lambda row: format_duration(float(row[0].tag("window_s"))),
                "Interval": lambda row: format_duration(float(row[0].tag("interval_s"))),
            },
        ),
        _lacks_log,
        ranked_by=("in steadiness", findings.where(EVENNESS[-1])),
    ),
    Exhibit("consistency-spare-speed", _against_spare(STEADY_IOPS), why_no_sweep, story=_gain),
    Exhibit(
        "consistency-spare-amplification",
        _against_spare(AMPLIFICATION),
        _lacks_amplification,
        story=_saving,
    ),
    CURVE,
]


def _headlines(found: Findings) -> list[Headline]:
    speeds = found.where(STEADY_IOPS, condition=DEFAULT)
    title = "Random write at the end of the test" if is_unsettled(speeds) else "Steady random write"
    return [Headline(f"{title}, 4 KiB, depth 32", speeds)]


def _accepted(workload: Workload, workers: int) -> Match | None:
    depth = (workload.depth or 0) * workers
    shape = (workload.pattern, workload.read_percent, workload.block_bytes, depth)
    return Match({"workload": STEADY}) if shape == ("random", 0, 4 * KIB, 32) else None


_NOTE = "The log does not say whether the drive was new, full or erased."

ANALYSIS = Analysis(
    findings,
    _method,
    _EXHIBITS,
    claims=CLAIMS,
    headlines=_headlines,
    imports=Imports(_NOTE, log=_accepted),
)
