"""The verdict on steady state, its two plots, and each test's results."""

from collections.abc import Callable
from functools import partial

from drivelab.analysis.exhibit import Content, Exhibit, Results, tabs
from drivelab.analysis.forms import Bars, OverTime, Table, Timeline, XScale
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import figure_of
from drivelab.charts.chart import Chart
from drivelab.experiments.pts import charts
from drivelab.experiments.pts.findings import (
    FIRST_IOPS,
    LAST_IOPS,
    LONGEST_LATENCY,
    ROUNDS,
    WINDOW_RANGE,
    WINDOW_SLOPE,
    findings,
    loops,
    saturation,
)
from drivelab.experiments.pts.plan import PROFILES, Parameters
from drivelab.results.findings import Metric
from drivelab.results.study import ExperimentResult, labelled, stacked
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import listed


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    profile = PROFILES[p.profile]
    span = format_size(result.measurements()["span_bytes"].max())
    text = (
        f"This follows the method of SNIA's Performance Test Specification, with its {p.profile} "
        f"settings and an active range of {span}. It is not a certified result. The IOPS and "
        f"saturation tests use {profile.workers} workers at depth {profile.depth}. All but "
        "saturation first write twice the capacity in order, then repeat rounds of "
        f"{format_duration(p.step_time)} steps until steady, at most {p.most_rounds}."
    )
    if Flag.DISCARD_ONLY in result.flags():
        return f"{text} Each test starts with a discard, which falls short of the purge required."
    if Flag.NOT_ERASED in result.flags() or result.setup.facts.kind == "folder":
        return f"{text} The purge that should start each test was not possible."
    return f"{text} Each test starts with a purge."


def _lacks(test: str | None, result: ExperimentResult) -> str | None:
    if loops(result, test):
        return None
    if len(result.measurements(test=test or "iops")):
        return "Its steps were too brief to be timed. Use a larger `scale`."
    return f"It needs the `{test or 'iops'}` test. Add that to the `tests` of `pts`."


def _unsteady(test: str | None, result: ExperimentResult) -> str | None:
    if titles := [loop.title for loop in loops(result, test) if not loop.window.steady]:
        return (
            f"{result.title} did not reach steady state ({listed(titles)}), so the figures "
            "describe only the last five rounds."
        )
    return None


def _of_test(test: str | None, id: str, draw: Callable[[Results], Content]) -> Exhibit:
    return Exhibit(id, draw, partial(_lacks, test), story=partial(_unsteady, test))


def _plots(draw: Callable[[ExperimentResult], Chart], results: Results) -> Content:
    data = stacked(
        labelled(loop.steps[loop.steps["read_percent"] == 0], result.drive_run, test=loop.title)
        for result in results
        for loop in loops(result)
    )
    return Content(tabs(results, draw), data)


def _grid(*metrics: Metric) -> Table:
    rows = {"Block": "block"} | ({"Figure": "metric"} if metrics[1:] else {})
    return Table(findings.where(*metrics), rows=rows, columns="mix", for_each_drive=True)


def _saturation(result: ExperimentResult) -> list[Timeline]:
    rows, span = saturation(result), result.measurements(test="saturation")["span_bytes"].max()
    return [Timeline(IOPS, rows["written_bytes"].to_numpy() / span, rows["iops"].to_numpy())]


def _saturated(result: ExperimentResult) -> str:
    first, last = map(figure_of, findings(result).where(FIRST_IOPS, LAST_IOPS))
    fills = format_number(_saturation(result)[0].x[-1], 2)
    return f"{result.title} begins at {first}, and gives {last} after {fills} fills."


def _lacks_saturation(result: ExperimentResult) -> str | None:
    if result.measurements(test="saturation").empty:
        return "It needs the `saturation` test. Add that to the `tests` of `pts`."
    if (saturation(result)["iops"] > 0).sum() < 2:
        return "The test was too brief to chart. Give `pts` a shorter `step_time`."
    return None


_EXHIBITS = [
    _of_test(
        None,
        "pts-steady",
        Table(
            findings.where(ROUNDS, WINDOW_RANGE, WINDOW_SLOPE),
            rows={"Test": "condition"},
            more={
                "Steady state": lambda row: (
                    "Not reached" if Flag.NOT_STEADY in row[0].flags else "Reached"
                )
            },
        ),
    ),
    _of_test(None, "pts-convergence", partial(_plots, charts.convergence)),
    _of_test(None, "pts-window", partial(_plots, charts.window)),
    _of_test("iops", "pts-iops", _grid(IOPS)),
    _of_test(
        "throughput",
        "pts-throughput",
        Bars(
            findings.where(THROUGHPUT, mix=("100% reads", "0% reads")), rows="block", panels="mix"
        ),
    ),
    _of_test("latency", "pts-latency", _grid(LATENCY, LONGEST_LATENCY)),
    Exhibit(
        "pts-saturation",
        OverTime(
            _saturation,
            XScale("Data written", "fills", {"fills of the active range": 1}),
            subtitle="4 KiB random writes",
            together=True,
        ),
        _lacks_saturation,
        story=_saturated,
        ranked_by=("at the end", findings.where(LAST_IOPS)),
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS)
