"""Speed with each kind of data: the article's four bar charts, and a sweep between the kinds."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars, Curves
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.analysis.passes import first_level, mean_speed, speed_ratio
from drivelab.analysis.phrases import faster, figure_of, is_change
from drivelab.experiments.patterns.plan import Parameters
from drivelab.plans.articles import WORKLOADS, describe
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Finding, Findings, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats.intervals import Estimate, mean_of_runs, ratio
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted

_WORKLOAD_NAMES = ("sequential-read", "sequential-write", "random-read", "random-write")
ADVANTAGE = Metric("repeating-advantage", "ratio")
"""Speed with repeating data over speed with incompressible data."""
_MARGIN = 1.1
_UNKNOWN_DATA = -1
"""Marks imported reads, and writes of fio's default data, which is neither kind."""


def _advantage(result: ExperimentResult, by_data: dict[int, pd.DataFrame]) -> Estimate:
    if not {REPEATING, INCOMPRESSIBLE} <= by_data.keys():
        return Estimate.unknown()
    kinds = by_data[REPEATING], by_data[INCOMPRESSIBLE]
    return ratio(*map(mean_speed, kinds)) if result.setup.is_imported else speed_ratio(*kinds)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for workload in _WORKLOAD_NAMES:
        every = result.measurements(workload=workload)
        by_data = dict(list(every.groupby(every["compressible_percent"].fillna(_UNKNOWN_DATA))))
        for percent, rows in reversed(by_data.items()):
            data = "unknown" if percent == _UNKNOWN_DATA else describe_data(int(percent))
            tags = {"workload": workload, "data": data}
            known = {} if percent == _UNKNOWN_DATA else {"compressible_percent": int(percent)}
            condition, flags = f"{workload}, {data}", flags_of_rows(rows)
            for metric, estimate in [
                (THROUGHPUT, mean_speed(rows)),
                (IOPS, mean_speed(rows, "iops")),
                (LATENCY, mean_of_runs(rows["latency_mean_us"]).on_log_scale()),
            ]:
                found = result.finding(condition, metric, estimate, flags, **tags, **known)
                yield found.from_rows(rows.index)
            yield from first_level(result, condition, rows, **tags)
        flags = result.flags(workload=workload)
        yield result.finding(workload, ADVANTAGE, _advantage(result, by_data), flags)


def _incompressible_slower(result: ExperimentResult) -> Effect | str:
    if Flag.COMPRESSING_FILESYSTEM in result.setup.facts.flags:
        return "The filesystem compresses the data first. Use a folder without compression."
    if Flag.ENCRYPTED_VOLUME in result.setup.facts.flags:
        return "The volume is encrypted, so all data reaches the drive incompressible."
    gain = findings(result).get(ADVANTAGE, condition="sequential-write")
    if not gain:
        return "It needs sequential writes with both kinds of data. Run `patterns`."
    slower = findings(result).of(THROUGHPUT, workload="sequential-write", data="incompressible")
    if Flag.CPU_BOUND in slower.flags and gain.estimate.high > _MARGIN:
        reason = "The processor limited the incompressible writes, which may be all of the gap."
        advice = "If an earlier drivelab measured this, use `redo`."
        return Effect.of(gain, too_small=Reason(reason, advice))
    return Effect.of(gain)


CLAIMS = [Claim("incompressible-slower", "air-sequential-write", _incompressible_slower, _MARGIN)]


_KINDS = ("incompressible", "repeating", "unknown")


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), format_size(result.span_bytes)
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
    for workload in _WORKLOAD_NAMES:
        pattern, direction = workload.split("-")
        block, depth = WORKLOADS[pattern]
        title = f"{pattern.capitalize()} {direction}, {format_size(block)}, depth {depth}"
        speeds = found.where(THROUGHPUT, workload=workload, data="incompressible")
        yield Headline(title, speeds, gives_way_to="rated")


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    ways: dict[int | None, str] = {100: "read", 0: "write"}
    named = {
        place: (f"{each.pattern}-{ways[each.read_percent]}", each.compressible_percent)
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in ways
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
    [*map(_bars, sorted(_WORKLOAD_NAMES)), _SWEEP],
    claims=CLAIMS,
    headlines=_headlines,
    imports=Imports(_NOTE, jobs=_accepted),
)
