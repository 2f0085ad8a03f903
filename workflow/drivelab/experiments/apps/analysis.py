"""Each trace's data rate, mean latency and 99th percentile. Rounds give the intervals."""

from collections.abc import Iterator

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars
from drivelab.analysis.metrics import LATENCY, THROUGHPUT, latency_percentile
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import (
    both_directions,
    histograms,
    mean_latency,
    mean_speed,
    usual_flags,
)
from drivelab.analysis.phrases import decimal_size
from drivelab.experiments.apps.plan import SHIPPED, Parameters
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.stats.histogram import percentile_of_rounds
from drivelab.values.flags import Flag
from drivelab.values.words import counted, listed

P99 = latency_percentile(99)
_WORKLOAD = "recorded sizes, depth 1"


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for trace, rows in result.measurements(kind="replay").groupby("trace", sort=False):
        rounds, flags = both_directions(rows), usual_flags(rows)
        tags = {"program": SHIPPED.get(trace, trace)}
        speed = result.finding(trace, THROUGHPUT, mean_speed(rounds), flags, **tags)
        yield speed.from_rows(rows.index)
        yield result.finding(trace, LATENCY, mean_latency(rounds), flags, **tags)
        p99 = percentile_of_rounds(histograms(result, rows), 99, in_flight=1)
        within = flags | {Flag.WITHIN_RUN} if len(rounds) == 1 else flags
        yield result.finding(trace, P99, p99, within, **tags)


def _method(result: ExperimentResult) -> str:
    first = result.measurements(kind="replay", round=1)
    moved = first.groupby("trace", sort=False)["moved_bytes"].sum()
    traces = listed(f"{trace} ({decimal_size(size)})" for trace, size in moved.items())
    text = (
        f"In {counted(result.parameters(Parameters).rounds, 'round')}, the requests of "
        f"{traces} are replayed on a filled span: in their order, one at a time, with their "
        "flushes and without their pauses."
    )
    timed = {each.condition for each in findings(result).where(THROUGHPUT)}
    if brief := [trace for trace in moved.index if trace not in timed]:
        text += f" There is no speed for {listed(brief)}, which ended too soon to be timed."
    return text


_EXHIBITS = [
    Exhibit("apps-speed", Bars(findings.where(THROUGHPUT), rows="program", subtitle=_WORKLOAD)),
    Exhibit(
        "apps-latency",
        Bars(findings.where(LATENCY, P99), rows="program", tabs="metric", subtitle=_WORKLOAD),
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS)
