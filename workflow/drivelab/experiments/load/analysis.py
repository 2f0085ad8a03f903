"""The sustainable rate, latency against the rate, and what became of each rate."""

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, Curves, Table
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import figure_of, percent
from drivelab.experiments.load.findings import OFFERED, PEAK, PERCENTILES, SUSTAINABLE, findings
from drivelab.experiments.load.plan import DEPTH, READS, WORKERS, Parameters
from drivelab.results.conclusions import Headline
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import counted

_WORKLOAD = "4 KiB at random"


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), result.measurements()["span_bytes"].max()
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
