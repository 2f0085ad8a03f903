"""Each workload's speed and latency, the four sweeps, latency against load, and the tails."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Curves, OverTime, Timeline, XScale, with_workers
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT, latency_percentile
from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.analysis.passes import (
    both_directions,
    histograms,
    mean_latency,
    mean_speed,
    usual_flags,
)
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.experiments.depth.plan import BLOCK_BYTES, Parameters
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.results.tables import KEYS
from drivelab.stats.histogram import Histogram, exceedance, merge, percentile_of_rounds
from drivelab.values.flags import Flag
from drivelab.values.units import KIB, format_duration, format_number, format_size
from drivelab.values.words import counted, listed

PERCENTS = (50, 99, 99.9, 99.99, 99.999)
_DIRECTIONS = {100: "read", 0: "write"}
"""By the percentage of reads."""


class SweepPoint(NamedTuple):
    pattern: str
    read_percent: int
    block_bytes: int
    depth: int
    workers: int

    def described(self, without: str = "") -> str:
        """The workload in words, such as `4 KiB random read, depth 32`, less the swept field."""
        verb = _DIRECTIONS.get(self.read_percent, f"mix of {self.read_percent}% reads")
        words = [] if without == "block_bytes" else [format_size(self.block_bytes)]
        words += [self.pattern, "transfers" if without == "read_percent" else verb]
        parts = [" ".join(words)] + ([] if without == "depth" else [f"depth {self.depth}"])
        if self.workers > 1 and without != "workers":
            parts.append(f"{self.workers} workers")
        return ", ".join(parts)


_FIELDS = list(SweepPoint._fields)


@cache
def workloads(result: ExperimentResult) -> dict[SweepPoint, pd.DataFrame]:
    """The measurements by workload. Imported jobs have no tags, so their columns are used."""
    rows = result.measurements().dropna(subset=_FIELDS)
    rows = rows[(rows["measurement"] != "fill") & rows["direction"].isin(["read", "write"])]
    numbers = dict.fromkeys(["iops", "throughput_mb_s", "latency_mean_us"], float)
    rows = rows.astype(numbers | dict.fromkeys(_FIELDS[1:], int))
    return {SweepPoint(*key): own for key, own in rows[rows["iops"] > 0].groupby(_FIELDS)}


@cache
def latencies(result: ExperimentResult, workload: SweepPoint) -> list[Histogram]:
    """A workload's latency histogram for each round, in µs."""
    return histograms(result, workloads(result)[workload])


def _passes_of_rated(result: ExperimentResult, workload: SweepPoint, span: float) -> pd.DataFrame:
    """The passes of `rated` for the same workload, so that both experiments give one figure."""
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
        is_one_pass = len(rows.drop_duplicates(KEYS)) == 1
        within = flags_of_rows(rows) | ({Flag.WITHIN_RUN} if is_one_pass else set())
        for percent in PERCENTS:
            in_flight = workload.depth * workload.workers
            found = percentile_of_rounds(latencies(result, workload), percent, in_flight)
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
    return [[each for each in workloads(result) if each.read_percent == mix] for mix in _DIRECTIONS]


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


_NEARLY_ALL, _ALL_BUT_STRAYS = 0.9, 0.99
_SLOWER = Metric("slower", "%", Better.LOWER, "Slower requests")


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), format_size(result.span_bytes)
    count = counted(len(workloads(result)), "random workload")
    queued = result.measurements().query("depth > 1")
    engines = listed(f"`{name}`" for name in queued["engine"].dropna().unique())
    text = (
        f"A span of {span} is filled, then given {count} for "
        f"{format_duration(p.time)} each. From {format_size(BLOCK_BYTES)} at depth "
        f"{p.base_depth} with one worker, one thing varies at a time."
    )
    if engines:
        text += f" Requests are queued with fio's {engines} engine."
    if p.rounds == 1:
        return f"{text} Each runs once, so only those among CrystalDiskMark's tests have intervals."
    return f"{text} Of the {p.rounds} rounds, every other one runs backwards."


def _against_load(result: ExperimentResult) -> list[Finding]:
    return [
        each.tagged(iops=findings(result).of(IOPS, condition=each.condition).value)
        for each in swept("depth", LATENCY, result)
    ]


def _knee(result: ExperimentResult) -> str:
    clauses = []
    for held, points in grouped((each.tag("held"), each) for each in _against_load(result)).items():
        enough = _NEARLY_ALL * max(float(each.tag("iops")) for each in points)
        knee = next(each for each in points if float(each.tag("iops")) >= enough)
        if knee is points[-1]:
            clause = f"still gain at depth {knee.tag('depth')}, the deepest tried"
        else:
            clause = f"gain little from a queue deeper than {knee.tag('depth')}"
        clauses.append((clause, f"{held}s"))
    said = "; ".join(f"{listed(names)} {clause}" for clause, names in grouped(clauses).items())
    return f"On {result.title}, {said}."


def _with_tails(result: ExperimentResult) -> list[SweepPoint]:
    """The shallowest and the deepest of the reads and of the writes or, failing those, of mixes."""

    def ends(among: list[SweepPoint]) -> list[SweepPoint]:
        timed = [w for w in among if len(exceedance(*merge(latencies(result, w))).values) > 1]
        sweep = longest_sweep(timed, "depth")
        return [*sweep[:1], *sweep[1:][-1:]]

    pure = [each for among in by_direction(result) for each in ends(among)]
    return pure or ends(list(workloads(result)))


def _tails(result: ExperimentResult) -> Iterator[Timeline]:
    is_alone = len(result.drive_run.study.results(result.name)) == 1
    for each in _with_tails(result):
        latency_us, shares = exceedance(*merge(latencies(result, each)))
        # A few stray quick requests would stretch the axis.
        first = max(int((shares > _ALL_BUT_STRAYS).sum()) - 1, 0)
        latency_us, shares = latency_us[first:], shares[first:]
        depth, panel = f"depth {each.depth}", each.described(without="depth")
        name, tab = (depth, "") if is_alone else ("", depth)
        is_told = each.read_percent == _with_tails(result)[0].read_percent
        story = _tail_story(result, each) if is_told else ""
        yield Timeline(_SLOWER, latency_us, 100 * shares, name, tab=tab, panel=panel, story=story)


def _tail_story(result: ExperimentResult, workload: SweepPoint) -> str:
    metrics = {latency_percentile(each): each for each in PERCENTS}
    known = findings(result).where(*metrics, condition=workload.described())
    tail = [each for each in known if not each.estimate.is_vague]
    if len(tail) < 2:
        return f"Too few requests were timed on {result.title} to show much of the tail."
    rarity = round(100 / (100 - metrics[tail[-1].metric]))
    return (
        f"{capitalised(workload.described())}: on {result.title}, one request in {rarity:,} takes "
        f"{format_number(tail[-1].value / tail[0].value, 2)} times as long as a typical one, or "
        "longer."
    )


def _lacks_tail(result: ExperimentResult) -> str | None:
    if _with_tails(result):
        return None
    if result.setup.is_imported:
        return "It needs latency histograms. Run fio with `--output-format=json+`."
    return "Too few requests were timed. Give `depth` a longer `time`."


_VARIED = {
    "depth": ("depth", "depths"),
    "block_bytes": ("block size", "blocks"),
    "workers": ("number of workers", "workers"),
    "read_percent": ("mix of reads and writes", "mixes"),
}
"""Each field that is swept: its name in words, and the setting that lists its values."""


def _sweep(id: str, varied: str, x_label: str, point: str | Callable[[str], str]) -> Exhibit:
    curves = Curves(
        partial(swept, varied, THROUGHPUT if varied == "block_bytes" else IOPS),
        x=varied,
        x_label=x_label,
        point=point,
        x_text=format_size if varied == "block_bytes" else str,
        spacing="linear" if varied == "read_percent" else "log",
        panels="held",
    )
    needs = "It needs workloads that differ only in their {}. Run `depth` with more `{}`."
    return Exhibit(id, curves, needs.format(*_VARIED[varied]))


_EXHIBITS = [
    _sweep("depth-queue", "depth", "Queue depth (requests)", "at depth {}"),
    _sweep("depth-blocks", "block_bytes", "Block size", "in blocks of {}"),
    _sweep("depth-workers", "workers", "Workers (threads)", with_workers),
    _sweep("depth-mix", "read_percent", "Reads (%)", "with {}% reads"),
    Exhibit(
        "depth-load",
        Curves(
            _against_load,
            x="iops",
            fewest_points=1,
            x_label="IOPS",
            spacing="log",
            ticks_at_points=False,
            panels="held",
        ),
        "It needs mean latencies at two depths or more. Run `depth` with more `depths`.",
        story=_knee,
        ranked_by=("in the shallowest queue", _against_load),
    ),
    Exhibit(
        "depth-tail",
        OverTime(
            _tails,
            XScale("Completion latency", "clat_us", {"µs": 1}, log=True),
            together=True,
            log_y=True,
        ),
        _lacks_tail,
    ),
]


def _headlines(found: Findings) -> Iterator[Headline]:
    """The workload that most drives have: 4 KiB random if possible, else the fastest."""
    for words, metric, depth in [("", IOPS, 32), (" latency", LATENCY, 1)]:
        for mix, way in _DIRECTIONS.items():
            among = found.where(metric, read_percent=mix)
            among = among.where(depth=depth) if metric == LATENCY else among
            merits = {
                tuple(own): (
                    len({each.drive for each in own}),
                    name == f"4 KiB random {way}, depth {depth}",
                    metric.better * np.median([each.value for each in own]),
                )
                for name, own in sorted(grouped((each.condition, each) for each in among).items())
            }
            if best := max(merits, key=merits.__getitem__, default=()):
                size = format_size(int(best[0].tag("block_bytes")))
                queue = best[0].condition.partition(", ")[2]
                title = f"{best[0].tag('pattern')} {way}{words}, {size}, {queue}"
                yield Headline(capitalised(title), best, gives_way_to="rated")


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    """Random jobs, and sweeps of depth. The charts hold one line of reads, and one of writes."""
    shapes = {
        place: (each.read_percent, each.pattern, each.block_bytes, workers, each.depth)
        for place, (each, workers) in enumerate(jobs)
        if not each.compressible_percent
    }
    depths = Counter(shape[:-1] for shape in set(shapes.values()))
    chosen = [
        place for place, shape in shapes.items() if "random" in shape or depths[shape[:-1]] > 1
    ]
    lines = {shapes[place][:-1] for place in chosen}
    mixes = [line[0] for line in lines]
    simple = set(mixes) <= {0, 100} and len(set(mixes)) == len(mixes)
    return dict.fromkeys(chosen, Match(in_full=simple and all(depths[line] > 1 for line in lines)))


_NOTE = "Jobs with the same workload count as rounds, whatever their spans, times and data."

ANALYSIS = Analysis(
    findings, _method, _EXHIBITS, headlines=_headlines, imports=Imports(_NOTE, jobs=_accepted)
)
