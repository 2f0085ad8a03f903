"""Bars with and without encryption, and the speed of each pass of wear and recovery."""

from functools import partial

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, Curves
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import percent
from drivelab.analysis.remarks import effects, faster, is_change
from drivelab.experiments.encryption.findings import (
    CLAIMS,
    KEPT,
    became_buffered,
    findings,
    is_encrypted,
)
from drivelab.experiments.encryption.plan import Parameters
from drivelab.plans.air import describe
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import ratio
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    span = format_size(result.measurements(stage="comparison")["span_bytes"].max())
    if is_encrypted(result):
        layers = f"once under {result.setup.facts.encryption} and once without it"
        worn = "repeating data under encryption"
    else:
        layers, worn = "without encryption", "incompressible data as a stand-in"
    return (
        f"In each of {counted(p.rounds, 'round')}, a file of {span} is overwritten with each kind "
        f"of data, {layers}: in order for up to {format_duration(p.sequential_time)}, and at "
        f"random for up to {format_duration(p.random_time)}. Then, in "
        f"{counted(p.wear_rounds, 'round')} of wear, "
        f"{p.random_passes} random passes run back to back and {p.sequential_passes} sequential "
        f"ones follow, all with {worn}."
    )


def _untimed(result: ExperimentResult) -> str:
    return f"Some passes on {result.title} were too brief to be timed."


def _cost(pattern: str, result: ExperimentResult) -> str:
    if not is_encrypted(result):
        return f"Nothing was encrypted on {result.title}, so incompressible data stands in."
    kept = findings(result).where(KEPT, pattern=pattern)
    if len(kept) < 2:
        return _untimed(result)
    ratios = dict(
        zip(("repeating data", "incompressible data"), (f.estimate for f in kept), strict=True)
    )
    text = f"On {result.title}, encryption {effects(ratios)}."
    if became_buffered(result):
        return f"{text} Encrypted writes passed through the cache, so this is not the cipher alone."
    return text


def _bars(pattern: str) -> Exhibit:
    speeds = findings.where(THROUGHPUT, pattern=pattern)
    return Exhibit(
        f"air-encrypted-{pattern}",
        Bars(speeds, variants="kind", subtitle=describe(pattern, "writes")),
        story=partial(_cost, pattern),
    )


def _passes(pattern: str, quoted: list[Finding]) -> Curves:
    return Curves(
        findings.where(THROUGHPUT, wear=pattern),
        x="pass_number",
        x_label="Pass",
        x_text=lambda number: f"pass {number}" if number else "before wear",
        point=lambda text: f"in {text}" if text.startswith("pass") else text,
        hollow=(lambda each: Flag.STAND_IN in each.flags, "Incompressible data as a stand-in"),
        subtitle=describe(pattern, "writes"),
        published=quoted,
    )


def _recovery(result: ExperimentResult) -> str:
    speeds = findings(result).where(THROUGHPUT, wear="sequential")
    if len(speeds) <= result.parameters(Parameters).sequential_passes:
        return _untimed(result)
    before, first, *_, last = speeds
    if not is_change(wear := ratio(first.estimate, before.estimate)):
        return f"Wear makes no clear difference to {result.title}."
    return (
        f"Wear makes {result.title} {faster(wear.value)}. After {len(speeds) - 1} passes it has "
        f"{percent(last.value / before.value)} of its former speed."
    )


_EXHIBITS = [
    _bars("random"),
    _bars("sequential"),
    Exhibit("air-repeated-random", _passes("random", [])),
    Exhibit(
        "air-recovery",
        _passes("sequential", [published.finding("air-recovered", THROUGHPUT)]),
        story=_recovery,
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS, claims=CLAIMS)
