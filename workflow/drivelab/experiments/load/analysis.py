"""Latency at each rate of requests, and the highest rate that the drive kept up."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars, Curves, Table
from drivelab.analysis.metrics import IOPS, latency_percentile
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import both_directions, histograms, mean_speed, usual_flags
from drivelab.analysis.phrases import figure_of, percent
from drivelab.experiments.load.plan import DEPTH, MIXED, READS, WORKERS, Parameters
from drivelab.plans.steps import Tags
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats import histogram
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import counted

SUSTAINABLE = Metric("sustainable-iops", "IOPS", Better.HIGHER, "Sustainable IOPS")
PEAK = Metric("peak-iops", "IOPS", Better.HIGHER, "Peak IOPS")
OFFERED = Metric("offered-iops", "IOPS", words="Offered IOPS")
PERCENTILES = {percent: latency_percentile(percent) for percent in (50, 99, 99.9)}
MET, TOO_SLOW, NOT_REACHED, TOO_FEW = "met", "too slow", "fell behind", "too few requests"

_SHORTFALL = 0.05
_BACKED_UP_SHARE = 0.9
# With no slow request among this many, under 1% are slow, with 95% confidence.
_FEWEST_REQUESTS, _FEWEST_SLOW = 300, 3
_OF_THE_HOST = {Flag.BUSY_MACHINE, Flag.CPU_BOUND}


class _LoadStep(NamedTuple):
    iops: float
    outcome: str
    flags: set[Flag]


def _is_reached(rows: pd.DataFrame) -> bool:
    """Whether every round kept up with its rate. fio does not time waits for a full queue."""
    passes = both_directions(rows).join(
        rows.groupby("condition")[["offered_iops", "workers"]].max()
    )
    chance = 2.5 / (passes["offered_iops"] * passes["seconds"]) ** 0.5
    kept_up = passes["iops"] >= (1 - _SHORTFALL - chance) * passes["offered_iops"]
    return bool(
        (kept_up & (passes["in_flight"] < _BACKED_UP_SHARE * DEPTH * passes["workers"])).all()
    )


def _against_limit(rounds: list[histogram.Histogram], limit_s: float) -> str:
    times_us, counts = histogram.merge(rounds)
    slow = counts[times_us >= limit_s * 1e6].sum()
    if slow >= _FEWEST_SLOW and slow > 0.01 * counts.sum():
        return TOO_SLOW
    return MET if counts.sum() >= _FEWEST_REQUESTS else TOO_FEW


def _sustainable(points: list[_LoadStep], rounds: int) -> tuple[Estimate, set[Flag]]:
    """The highest rate that met the limit. Its interval spans the rates tried on either side."""
    met = [place for place, point in enumerate(points) if point.outcome == MET]
    # The computer, and not the drive, may have made the higher rates fail.
    doubts = _OF_THE_HOST & {flag for p in points[max(met, default=0) :] for flag in p.flags}
    if not met:
        is_known = points[0].outcome != TOO_FEW
        return Estimate.exact(0 if is_known else math.nan, rounds), points[0].flags | doubts
    best = points[met[-1]]
    near = [point.iops for point in points[max(met[-1] - 1, 0) : met[-1] + 2]]
    return Estimate(best.iops, min(near), max(near), rounds), best.flags | doubts


def _of_mix(result: ExperimentResult, mix: str) -> Iterator[Finding]:
    every, points = result.measurements(mix=mix), []
    at_peak = every[every["load_percent"].isna()]
    peak = mean_speed(both_directions(at_peak), "iops")
    for load_percent, rows in every.groupby("load_percent"):
        flags = usual_flags(rows) | ({Flag.WITHIN_RUN} if peak.n == 1 else set())
        offered, served = rows["offered_iops"].mean(), mean_speed(both_directions(rows), "iops")
        reads = histograms(result, rows[rows["direction"] == "read"])
        limit_s = result.parameters(Parameters).p99_limit
        outcome = _against_limit(reads, limit_s) if _is_reached(rows) else NOT_REACHED
        points.append(_LoadStep(min(offered, served.value), outcome, flags))
        figures = {OFFERED: Estimate.exact(offered, peak.n), IOPS: served}
        if outcome != NOT_REACHED:
            in_flight = math.ceil(both_directions(rows)["in_flight"].mean())
            figures |= {
                metric: histogram.percentile_of_rounds(reads, each, in_flight)
                for each, metric in PERCENTILES.items()
            }
        load, thousands = f"{load_percent:g}%", float(f"{served.value / 1000:.3g}")
        tags: Tags = {"mix": mix, "load": load, "kiops": thousands, "outcome": outcome}
        for metric, estimate in figures.items():
            found = result.finding(f"{mix}, {load} of peak", metric, estimate, flags, **tags)
            yield found.from_rows(rows.index)
    yield result.finding(mix, SUSTAINABLE, *_sustainable(points, peak.n), mix=mix)
    yield result.finding(mix, PEAK, peak, usual_flags(at_peak), mix=mix).from_rows(at_peak.index)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for mix in (READS, MIXED):
        yield from _of_mix(result, mix)


_WORKLOAD = "4 KiB at random"


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), result.span_bytes
    return (
        f"In {counted(p.rounds, 'round')}, {WORKERS} workers at depth {DEPTH} find the "
        f"peak rate on a filled span of {format_size(span)}. Requests then arrive at random "
        f"moments, at {min(p.percents)}% to {max(p.percents)}% of that rate, for up to "
        f"{format_duration(p.time)} each. Among writes, {p.read_percent}% of them are reads. The "
        f"limit for the 99th percentile of reads is {format_duration(p.p99_limit)}."
    )


def _story(result: ExperimentResult) -> str:
    limit, clauses = format_duration(result.parameters(Parameters).p99_limit), []
    for best in findings(result).where(SUSTAINABLE):
        peak = findings(result).of(PEAK, condition=best.condition)
        rate = f"up to {figure_of(best)}, {percent(best.value / peak.value)} of its peak,"
        clauses.append(
            f"{rate if best.value else 'at none of the rates tried'} for {best.condition}"
        )
    return f"{result.title} keeps 99% of reads under {limit} {', and '.join(clauses)}."


_EXHIBITS = [
    Exhibit(
        "load-sustainable",
        Bars(
            findings.where(SUSTAINABLE),
            variants="mix",
            subtitle=_WORKLOAD,
            lines_mean="Thin lines reach the rates tried on either side.",
        ),
        "Too few requests were made to tell. Raise `load.time`, or use a larger `scale`.",
        story=_story,
    ),
    Exhibit(
        "load-latency",
        Curves(
            findings.where(*PERCENTILES.values()),
            x="kiops",
            x_label="Thousands of IOPS",
            x_text=lambda thousands: format_number(1000 * thousands),
            point="at {} IOPS",
            ticks_at_points=False,
            tabs="mix",
            subtitle=_WORKLOAD,
        ),
        "Fewer than two rates were reached. Add lower ones to `load.percents`.",
    ),
    Exhibit(
        "load-rates",
        Table(
            lambda result: findings(result).where(OFFERED, IOPS, PERCENTILES[99]),
            rows={"Share of peak": "load"},
            more={"Limit": lambda row: str(row[0].tag("outcome"))},
            tabs="mix",
            for_each_drive=True,
        ),
    ),
]

ANALYSIS = Analysis(
    findings,
    _method,
    _EXHIBITS,
    headlines=lambda found: [
        Headline(
            "Random read, 4 KiB, sustainable rate",
            found.where(SUSTAINABLE, mix=READS),
            range_is="the next rates tried",
        )
    ],
)
