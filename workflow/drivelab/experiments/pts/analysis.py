"""Whether each test became steady, its figures over the last five rounds, and their exhibits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Content, Exhibit, ExperimentResults, OwnChart
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars, OverTime, Table, Timeline, XScale
from drivelab.analysis.looks import colour_of
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import figure_of
from drivelab.charts.lines import Line, LineChart, Look, Panel, XAxis, line
from drivelab.charts.style import INK, MUTED
from drivelab.experiments.pts.plan import PROFILES, TRACKED_BYTES, Parameters
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult, labelled, stacked
from drivelab.stats.intervals import Estimate
from drivelab.stats.snia import LARGEST_EXCURSION, WINDOW_ROUNDS, Window, judge_window
from drivelab.values.flags import Flag, flags_in, joined
from drivelab.values.units import MB, format_duration, format_number, format_size
from drivelab.values.words import listed

METRICS = {
    "iops": ("iops", IOPS),
    "throughput": ("throughput_mb_s", THROUGHPUT),
    "latency": ("latency_mean_us", LATENCY),
}
"""What each test of rounds tracks and reports."""
ROUNDS = Metric("rounds", "rounds")
WINDOW_RANGE = Metric("window-range", "%", words="Range")
WINDOW_SLOPE = Metric("window-slope", "%", words="Slope")
LONGEST_LATENCY = Metric("latency-max", "µs", Better.LOWER, "Longest latency")
FIRST_IOPS = Metric("first-iops", "IOPS", Better.HIGHER)
LAST_IOPS = Metric("last-iops", "IOPS", Better.HIGHER)
_LAST_SHARE = 0.1


@dataclass(frozen=True)
class Loop:
    """One test's rounds, with a row for each step. The last five are the measurement window."""

    test: str
    tracked_bytes: int
    steps: pd.DataFrame

    @property
    def title(self) -> str:
        titles = {"iops": "IOPS", "latency": "Latency"}
        return titles.get(self.test, f"{format_size(self.tracked_bytes)} throughput")

    def by_round(self, read_percent: int, block_bytes: int) -> pd.Series:
        steps = self.steps
        own = steps[(steps["read_percent"] == read_percent) & (steps["block_bytes"] == block_bytes)]
        return own.set_index("round")[METRICS[self.test][0]]

    @property
    def tracked(self) -> pd.Series:
        return self.by_round(0, self.tracked_bytes)

    @property
    def window(self) -> Window:
        return judge_window(self.tracked)

    @property
    def results(self) -> pd.DataFrame:
        """Each workload's mean and longest latency within the steady-state window."""
        last = self.steps[self.steps["round"] > self.steps["round"].max() - WINDOW_ROUNDS]
        unsteady = set() if self.window.steady else {Flag.NOT_STEADY}
        how = {column: "mean" for column, _ in METRICS.values()} | {"clat_max_us": "max"}
        workloads = last.groupby(["read_percent", "block_bytes"])
        flags = workloads["flags"].agg(lambda cells: joined(flags_in(cells) | unsteady))
        return workloads.agg(how).assign(flags=flags).reset_index()


@cache
def loops(result: ExperimentResult, test: str | None = None) -> list[Loop]:
    """The tests whose tracked writes all lasted long enough to be timed."""
    rows = result.measurements(test=test) if test else result.measurements()
    keys = ["round", "read_percent", "block_bytes"]
    rows = rows.dropna(subset="round").astype(dict.fromkeys(keys, int))
    rows = rows.assign(in_flight=rows["iops"] * rows["latency_mean_us"])
    found = []
    for _, own in rows.groupby("condition", sort=False):
        by_step = own.groupby(keys)
        totals = by_step[["iops", "throughput_mb_s", "in_flight"]].sum(skipna=False)
        steps = totals.join(by_step.agg({"clat_max_us": "max", "flags": ";".join})).reset_index()
        steps["latency_mean_us"] = steps.pop("in_flight") / steps["iops"]
        name = own["test"].iloc[0]
        tracked = int(steps["block_bytes"].iloc[0]) if name == "throughput" else TRACKED_BYTES
        found.append(Loop(name, tracked, steps))
    return [loop for loop in found if loop.tracked.notna().all()]


def saturation(result: ExperimentResult) -> pd.DataFrame:
    """IOPS in each interval, with the bytes written by its end."""
    rows = result.table("series", test="saturation")[["time_s", "iops", "throughput_mb_s"]]
    lengths_s = rows["time_s"].diff().fillna(rows["time_s"])
    return rows.assign(written_bytes=(rows["throughput_mb_s"] * lengths_s).cumsum() * MB)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for loop in loops(result):
        (column, metric), results = METRICS[loop.test], loop.results
        flags, window = flags_in(results["flags"]), loop.window
        yield result.finding(loop.title, ROUNDS, len(loop.tracked), flags)
        yield result.finding(loop.title, WINDOW_RANGE, round(100 * window.excursion, 6), flags)
        yield result.finding(
            loop.title, WINDOW_SLOPE, round(100 * window.slope_excursion, 6), flags
        )
        longest = {LONGEST_LATENCY: "clat_max_us"} if loop.test == "latency" else {}
        for row in results.to_dict("records"):
            block, mix = format_size(row["block_bytes"]), f"{row['read_percent']}% reads"
            condition, flags = f"{loop.test}, {block}, {mix}", flags_in([row["flags"]])
            workload = {key: row[key] for key in ("read_percent", "block_bytes")}
            steps = result.measurements(test=loop.test, **workload)
            counted = steps[steps["round"] > steps["round"].max() - WINDOW_ROUNDS].index
            for each, name in ({metric: column} | longest).items():
                mean = Estimate.exact(row[name], WINDOW_ROUNDS)
                found = result.finding(condition, each, mean, flags, block=block, mix=mix)
                yield found.from_rows(counted)
    if len(iops := saturation(result)["iops"]) > 1:
        flags, last = result.flags(test="saturation"), max(1, round(_LAST_SHARE * len(iops)))
        yield result.finding("saturation", FIRST_IOPS, iops.iloc[0], flags)
        yield result.finding("saturation", LAST_IOPS, iops.tail(last).mean(), flags)


def _chart(result: ExperimentResult, panels: list[Panel], x_label: str, rounds: int) -> LineChart:
    x = XAxis(x_label, ticks={number: str(number) for number in range(1, rounds + 1)})
    return LineChart(
        panels, x, subtitle=f"{result.title}.", shade_means="Steady window", band_means=""
    )


def _convergence_chart(result: ExperimentResult) -> LineChart:
    panels, own = [], Look(colour_of(result.drive_run), marker="o")
    for loop in loops(result):
        lines = [line("Tracked writes", own, loop.tracked.index, loop.tracked)]
        for block in sorted(set(loop.steps["block_bytes"]) - {loop.tracked_bytes}):
            other = loop.by_round(0, block)
            lines.append(line("Other sizes", Look(MUTED, is_thin=True), other.index, other))
        end = len(loop.tracked) + 0.3
        window = [(end - WINDOW_ROUNDS + 0.4, end)] if loop.window.steady else []
        heading = METRICS[loop.test][1].heading
        panels.append(Panel(heading, lines, loop.title, shaded=window, log_y=len(lines) > 1))
    return _chart(result, panels, "Round", max(len(each.tracked) for each in loops(result)))


def _window_chart(result: ExperimentResult) -> LineChart:
    panels, own = [], Look(colour_of(result.drive_run), "")
    for loop in loops(result):
        last = loop.tracked.tail(WINDOW_ROUNDS).to_numpy()
        rounds, mean = np.arange(1.0, len(last) + 1), np.full(len(last), loop.window.mean)
        band = mean * (1 - LARGEST_EXCURSION / 2), mean * (1 + LARGEST_EXCURSION / 2)
        fitted = np.polyval(np.polyfit(rounds, last, 1), rounds)
        lines = [
            Line("Mean ± 10%", Look(MUTED, is_thin=True), rounds, mean, band),
            Line("Least squares", Look(INK, "--", is_thin=True), rounds, fitted),
            Line("Tracked writes", own, rounds, last),
        ]
        title = loop.title if loop.window.steady else f"{loop.title}\n(not steady)"
        panels.append(Panel(METRICS[loop.test][1].heading, lines, title))
    return _chart(result, panels, "Round of the five", WINDOW_ROUNDS)


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), format_size(result.span_bytes)
    profile = PROFILES[p.profile]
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


def _of_test(test: str | None, id: str, draw: Callable[[ExperimentResults], Content]) -> Exhibit:
    return Exhibit(id, draw, partial(_lacks, test), story=partial(_unsteady, test))


def _writes(result: ExperimentResult) -> pd.DataFrame:
    return stacked(
        labelled(loop.steps[loop.steps["read_percent"] == 0], result.drive_run, test=loop.title)
        for loop in loops(result)
    )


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
    _of_test(None, "pts-convergence", OwnChart(_convergence_chart, _writes)),
    _of_test(None, "pts-window", OwnChart(_window_chart, _writes)),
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
