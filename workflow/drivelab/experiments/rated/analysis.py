"""CrystalDiskMark's rows, set against the drive's rating and among published drives."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

from drivelab.analysis.exhibit import Background, Exhibit
from drivelab.analysis.forms import Bars, Table
from drivelab.analysis.metrics import (
    FIRST_LASTED,
    FIRST_LEVEL,
    IOPS,
    LATENCY,
    THROUGHPUT,
    is_best_pass,
)
from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.analysis.peers import AmongPeers
from drivelab.analysis.phrases import figure_of, percent
from drivelab.analysis.remarks import faster
from drivelab.experiments.rated.answers import AS_RATED, GENUINE
from drivelab.experiments.rated.causes import link_in_words, why_short
from drivelab.experiments.rated.findings import BEST, findings, quoted_metric, speed
from drivelab.experiments.rated.health import HEALTH, HEALTHY
from drivelab.experiments.rated.plan import Parameters
from drivelab.experiments.rated.rating import (
    RatingOutcome,
    rated_figures,
)
from drivelab.experiments.rated.rows import DIRECTIONS, RND4K_Q1, RND4K_Q32, ROWS, SEQ1M_Q8
from drivelab.experiments.rated.specifications import SPECIFICATIONS
from drivelab.plans.steps import INCOMPRESSIBLE
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import counted


def _method(result: ExperimentResult) -> str:
    p, rows = result.parameters(Parameters), result.measurements()
    span = format_size(rows["span_bytes"].max())
    text = (
        f"A span of {span} is filled with incompressible data. The tests take turns for up to "
        f"{counted(p.rounds, 'round')}, in passes of up to {format_duration(p.pass_time)}."
    )
    is_settled = rows["ahead_s"].notna().any()
    return f"{text} A pass's speed is taken once it has settled." if is_settled else text


def _has_rivals(result: ExperimentResult) -> bool:
    return len(result.drive_run.study.results(result.name)) > 1


def _story(result: ExperimentResult) -> str | None:
    found = findings(result)
    for lasted in found.where(FIRST_LASTED)[:1]:
        first, lasting = (
            figure_of(found.of(metric, condition=lasted.condition))
            for metric in (FIRST_LEVEL[THROUGHPUT], THROUGHPUT)
        )
        return (
            f"On {result.title}, {lasted.condition} fell from {first} to {lasting} after "
            f"{format_duration(lasted.value)} of work. The bars are the speeds that lasted."
        )
    if _has_rivals(result):
        return None
    large, small = (speed(found, row, "read", THROUGHPUT) for row in (SEQ1M_Q8, RND4K_Q1))
    if not (large and small):
        return None
    return (
        f"{result.title} reads {faster(large.value / small.value)} in the test that boxes quote "
        "than in small requests, one at a time, which are nearer to everyday work."
    )


def _speeds(result: ExperimentResult) -> list[Finding]:
    """In MB/s. A best pass is marked, since it flatters a drive beside a mean."""
    return [
        replace(each, metric=THROUGHPUT).tagged(
            tab=row.pattern if _has_rivals(result) else "",
            test=row.shape if _has_rivals(result) else f"{row.pattern}, {row.shape}",
            note="best pass" if is_best_pass(each) else "",
        )
        for row in ROWS
        for way in DIRECTIONS
        if (each := speed(findings(result), row, way, THROUGHPUT))
    ]


def _against_ratings(result: ExperimentResult) -> list[Finding]:
    return [
        replace(each.finding, metric=Metric("measured", "", Better.HIGHER)).tagged(
            unit=each.row.unit,
            rated=each.rating or nan,
            share=each.share or nan,
            link_limit=each.link_limit or nan,
            outcome=str(each.outcome),
        )
        for each in rated_figures(result.drive_run, findings(result))
    ]


def _shortfalls(result: ExperimentResult) -> str:
    figures, sentences = rated_figures(result.drive_run, findings(result)), []
    if met := [each for each in figures if each.outcome == RatingOutcome.AS_RATED]:
        ratings = sum(bool(each.rating) for each in figures)
        which = "every rating" if len(met) == ratings else f"{len(met)} of the {ratings} ratings"
        sentences.append(f"{result.title} meets {which} that it was given.")
    if link := figures[0].link:
        sentences.append(f"The link of {result.title} ran at {link_in_words(link)}.")
    for each in [each for each in figures if each.outcome == RatingOutcome.SHORT][:1]:
        sentences.append(f"On {result.title}, {each}; {why_short(each, findings(result))}.")
    if any(each.outcome == RatingOutcome.TOO_FEW_WORKERS for each in figures):
        sentences.append("So many IOPS take several workers to reach, and only one ran.")
    return " ".join(sentences)


def _lacks_rating(result: ExperimentResult) -> str | None:
    compared = rated_figures(result.drive_run, findings(result))
    if not compared:
        return "Ratings are for a deep queue, and no imported job has one. Run `rated`."
    if result.setup.scale == "smoke":
        return "A smoke run is too small to set against a rating. Use a larger `scale`."
    if any(each.rating or each.link for each in compared):
        return None
    return (
        "Neither a rating nor the link's speed is known. Copy the data sheet's figures into the "
        "drive's `spec`, starting with `rated_read_mb_s`."
    )


_PEERS = AmongPeers(findings)
_EXHIBITS: list[Exhibit | Background] = [
    Exhibit(
        "rated-speeds",
        Bars(_speeds, tabs="tab", rows="test", panels="direction", notes="note"),
        story=_story,
    ),
    Exhibit(
        "rated-figures",
        Table(
            findings.where(THROUGHPUT, FIRST_LEVEL[THROUGHPUT], BEST[THROUGHPUT], IOPS, LATENCY),
            rows={"Test": "condition"},
            with_intervals=[THROUGHPUT],
            for_each_drive=True,
        ),
    ),
    Exhibit(
        "rated-against-rating",
        Table(
            _against_ratings,
            rows={"Test": "condition", "Unit": "unit"},
            more={
                "Rated": lambda row: format_number(float(row[0].tag("rated"))),
                "Share": lambda row: percent(float(row[0].tag("share"))),
                "Link limit": lambda row: format_number(float(row[0].tag("link_limit"))),
                "Outcome": lambda row: str(row[0].tag("outcome")),
            },
            for_each_drive=True,
        ),
        _lacks_rating,
        story=_shortfalls,
    ),
    HEALTH,
    Exhibit("rated-context", _PEERS, _PEERS.why_not),
    SPECIFICATIONS,
]


def _headlines(found: Findings) -> Iterator[Headline]:
    for row in (SEQ1M_Q8, RND4K_Q1, RND4K_Q32):
        for way in DIRECTIONS:
            figures = found.where(quoted_metric(row), condition=row.condition(way))
            title = f"{row.pattern.capitalize()} {way}, {row.shape}"
            yield Headline(title, figures, leads=row != RND4K_Q32)


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    names = {(row.pattern, row.block_bytes, row.depth, row.workers): row.name for row in ROWS}
    return {
        place: Match({"test": name}, in_full=False)
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in (0, 100) and each.compressible_percent in (None, INCOMPRESSIBLE)
        for shape, name in names.items()
        if shape == (each.pattern, each.block_bytes, each.depth, workers)
    }


ANALYSIS = Analysis(
    findings,
    _method,
    _EXHIBITS,
    headlines=_headlines,
    questions=[AS_RATED, HEALTHY, GENUINE],
    imports=Imports(
        "Jobs with the same workload count as passes, whatever their spans and times.",
        jobs=_accepted,
        diskmarks=True,
    ),
)
