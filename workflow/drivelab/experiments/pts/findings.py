"""Whether each test became steady, and its figures over the measurement window."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import pandas as pd

from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.experiments.pts.plan import TRACKED_BYTES
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.stats.snia import WINDOW_ROUNDS, Window, judge_window
from drivelab.values.flags import Flag, flags_in, joined
from drivelab.values.units import MB, format_size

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
        """For each workload, the window's mean, and its longest latency."""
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
