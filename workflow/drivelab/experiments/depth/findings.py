"""Each workload's speed and latency, and the sweeps that the workloads form."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import pandas as pd

from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT, latency_percentile
from drivelab.analysis.passes import (
    both_directions,
    histograms,
    mean_latency,
    mean_speed,
    usual_flags,
)
from drivelab.analysis.phrases import grouped
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats import histogram
from drivelab.values.flags import Flag
from drivelab.values.units import KIB, format_size

PERCENTS = (50, 99, 99.9, 99.99, 99.999)


class SweepPoint(NamedTuple):
    pattern: str
    read_percent: int
    block_bytes: int
    depth: int
    workers: int

    def described(self, without: str = "") -> str:
        """Such as `4 KiB random read, depth 32`, leaving out the field that varies."""
        verb = {100: "read", 0: "write"}.get(
            self.read_percent, f"mix of {self.read_percent}% reads"
        )
        words = [] if without == "block_bytes" else [format_size(self.block_bytes)]
        words += [self.pattern, "transfers" if without == "read_percent" else verb]
        parts = [" ".join(words)] + ([] if without == "depth" else [f"depth {self.depth}"])
        if self.workers > 1 and without != "workers":
            parts.append(f"{self.workers} workers")
        return ", ".join(parts)


_FIELDS = list(SweepPoint._fields)


@cache
def workloads(result: ExperimentResult) -> dict[SweepPoint, pd.DataFrame]:
    """Each workload's measurements. Tags are not used, because imported jobs have none."""
    rows = result.measurements().dropna(subset=_FIELDS)
    rows = rows[(rows["measurement"] != "fill") & rows["direction"].isin(["read", "write"])]
    numbers = dict.fromkeys(["iops", "throughput_mb_s", "latency_mean_us"], float)
    rows = rows.astype(numbers | dict.fromkeys(_FIELDS[1:], int))
    return {SweepPoint(*key): own for key, own in rows[rows["iops"] > 0].groupby(_FIELDS)}


@cache
def latencies(result: ExperimentResult, workload: SweepPoint) -> list[histogram.Histogram]:
    """A workload's latency histogram for each round, in µs."""
    return histograms(result, workloads(result)[workload])


def _passes_of_rated(result: ExperimentResult, workload: SweepPoint, span: float) -> pd.DataFrame:
    """Where `rated` ran the same workload, in more rounds. One workload has one figure."""
    rated = result.drive_run.results.get("rated")
    if rated is None or rated.setup.is_imported:
        return pd.DataFrame()
    return rated.measurements(**workload._asdict(), span_bytes=span)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for workload, rows in workloads(result).items():
        shared = _passes_of_rated(result, workload, rows["span_bytes"].max())
        rounds = both_directions(shared if len(shared) else rows)
        flags = usual_flags(shared) if len(shared) else flags_of_rows(rows)
        name, tags, latency = workload.described(), workload._asdict(), mean_latency(rounds)
        speed = result.finding(name, IOPS, mean_speed(rounds, "iops"), flags, **tags)
        yield speed.from_rows(rows.index)
        yield result.finding(name, THROUGHPUT, mean_speed(rounds), flags, **tags)
        yield result.finding(name, LATENCY, latency, flags, **tags)
        within = flags_of_rows(rows) | (
            {Flag.WITHIN_RUN} if len(both_directions(rows)) == 1 else set()
        )
        for percent in PERCENTS:
            in_flight = workload.depth * workload.workers
            found = histogram.percentile_of_rounds(latencies(result, workload), percent, in_flight)
            if found.value > 0:
                yield result.finding(name, latency_percentile(percent), found, within, **tags)


def longest_sweep(among: list[SweepPoint], varied: str) -> list[SweepPoint]:
    """The longest run of workloads that differ only in `varied`. Ties go to 4 KiB random."""

    def merit(sweep: list[SweepPoint]) -> tuple[int, bool, bool]:
        return -len(sweep), sweep[0].pattern != "random", sweep[0].block_bytes != 4 * KIB

    sweeps = grouped((each.described(without=varied), each) for each in sorted(among))
    return min(sweeps.values(), key=merit, default=[])


def by_direction(result: ExperimentResult) -> list[list[SweepPoint]]:
    """The workloads that only read, and those that only write."""
    return [[each for each in workloads(result) if each.read_percent == mix] for mix in (100, 0)]


def swept(varied: str, metric: Metric, result: ExperimentResult) -> list[Finding]:
    """Findings along the longest read and write sweeps. The tag `held` names what is fixed."""
    groups = by_direction(result)
    if varied == "read_percent":
        mixes = {w.described(varied) for w in workloads(result) if 0 < w.read_percent < 100}
        groups = [[each for each in workloads(result) if each.described(varied) in mixes]]
    return [
        finding.tagged(held=workload.described(without=varied))
        for among in groups
        if len(sweep := longest_sweep(among, varied)) > 1
        for workload in sweep
        for finding in findings(result).where(metric, condition=workload.described())
    ]
