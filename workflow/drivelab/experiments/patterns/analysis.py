"""The article's four bar charts, and a sweep from incompressible to repeating data."""

from collections.abc import Iterator
from functools import partial

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, Curves
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.analysis.phrases import (
    figure_of,
)
from drivelab.analysis.remarks import faster, is_change
from drivelab.experiments.patterns.findings import (
    ADVANTAGE,
    INCOMPRESSIBLE_SLOWER,
    findings,
)
from drivelab.experiments.patterns.plan import Parameters
from drivelab.plans.air import WORKLOADS, describe
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Finding, Findings
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted

_KINDS = ("incompressible", "repeating", "unknown")
_SHOWN = ("random-read", "random-write", "sequential-read", "sequential-write")


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    span = format_size(result.measurements()["span_bytes"].max())
    pairs = len(result.measurements(workload="sequential-write", compressible_percent=REPEATING))
    more = f" The sequential writes have {pairs} rounds." if pairs != p.rounds else ""
    return (
        f"In each of {counted(p.rounds, 'round')}, a filled span of {span} is read and written "
        f"with each kind of data: at random for up to {format_duration(p.random_time)}, and in "
        f"order for up to {format_duration(p.sequential_time)}.{more} The kinds take turns to go "
        "first, so that drift cannot pass for an effect."
    )


def _story(workload: str, result: ExperimentResult) -> str:
    hardest = findings(result).where(THROUGHPUT, workload=workload, data=_KINDS)[0]
    gain = findings(result).of(ADVANTAGE, condition=workload)
    if not gain.is_known:
        return f"{result.title} reaches {figure_of(hardest)} with {hardest.tag('data')} data."
    if not is_change(gain.estimate):
        return f"The kind of data makes no clear difference to {result.title}."
    return f"Incompressible data makes {result.title} {faster(1 / gain.value)}."


def _bars(workload: str) -> Exhibit:
    pattern, direction = workload.split("-")
    bars = Bars(
        findings.where(THROUGHPUT, workload=workload, data=_KINDS),
        variants="data",
        subtitle=describe(pattern, direction),
        neighbours=findings.where(
            THROUGHPUT, workload=(f"{pattern}-write", f"{pattern}-read"), data=_KINDS
        ),
    )
    needs = "No imported job has this workload. Measure the drive with `patterns`."
    return Exhibit(f"air-{workload}", bars, needs, story=partial(_story, workload))


def _swept(result: ExperimentResult) -> list[Finding]:
    speeds = findings(result).where(THROUGHPUT, workload="sequential-write")
    return speeds.having("compressible_percent")[::-1]


_SWEEP = Exhibit(
    "patterns-sweep",
    Curves(
        _swept,
        x="compressible_percent",
        x_label="Compressible share of the data (%)",
        point="with {}% compressible data",
        fewest_points=3,
        subtitle=describe("sequential", "write"),
    ),
    "It needs kinds of data between the two extremes. Give `patterns` a `sweep`.",
)


def _headlines(found: Findings) -> Iterator[Headline]:
    for title, workload in [
        ("Sequential read, 128 KiB, depth 1", "sequential-read"),
        ("Sequential write, 128 KiB, depth 1", "sequential-write"),
        ("Random read, 4 KiB, depth 3", "random-read"),
        ("Random write, 4 KiB, depth 3", "random-write"),
    ]:
        speeds = found.where(THROUGHPUT, workload=workload, data="incompressible")
        yield Headline(title, speeds, gives_way_to="rated")


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    named = {
        place: (
            f"{each.pattern}-{'read' if each.read_percent else 'write'}",
            each.compressible_percent,
        )
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in (0, 100)
        and workers == 1
        and WORKLOADS[str(each.pattern)] == (each.block_bytes, each.depth)
    }
    ends = {REPEATING, INCOMPRESSIBLE}
    has_sweep = ends <= {data for name, data in named.values() if name == "sequential-write"}
    return {
        place: Match({"workload": name})
        for place, (name, data) in named.items()
        if data in {None, *ends} or (has_sweep and name == "sequential-write")
    }


_NOTE = (
    "Jobs with the same workload count as rounds, whatever their spans and times. The time that "
    "fio spent making data stays in."
)

ANALYSIS = Analysis(
    findings,
    _method,
    [*map(_bars, _SHOWN), _SWEEP],
    claims=[INCOMPRESSIBLE_SLOWER],
    headlines=_headlines,
    imports=Imports(_NOTE, jobs=_accepted),
)
