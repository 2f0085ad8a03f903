"""Bars with and without encryption, and the speed of each pass of wear and recovery."""

from functools import partial

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, Curves
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import amount, capitalised, figure_of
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
    repeating, cipher = (amount(each.estimate, "times") for each in kept)
    text = (
        f"Under {result.setup.facts.encryption}, {result.title} writes repeating data at "
        f"{repeating} its unencrypted speed, and incompressible data at {cipher}."
    )
    if became_buffered(result):
        return f"{text} Encrypted writes passed through the cache, so this is not the cipher alone."
    return text


def _bars(pattern: str, article: str) -> Exhibit:
    speeds = findings.where(THROUGHPUT, pattern=pattern)
    return Exhibit(
        f"air-encrypted-{pattern}",
        f"{capitalised(pattern)} write and encryption",
        "What incompressible data loses under encryption is the cipher's cost; what repeating data "
        "loses beyond that is the compression. The thin line is the 95% interval over rounds.",
        Bars(speeds, variants="kind", subtitle=describe(pattern, "writes")),
        story=partial(_cost, pattern),
        article=article,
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
    before, first, *_, last = map(figure_of, speeds)
    return (
        f"{result.title} writes at {before} before wear, {first} in the first pass after it, and "
        f"{last} in the last."
    )


_PASSES = "Points are means over the rounds, and bands their 95% intervals."
_EXHIBITS = [
    _bars(
        "random",
        "FileVault slowed the SandForce drive, for which small writes had been easy to compress.",
    ),
    _bars(
        "sequential",
        "Under FileVault all data looked incompressible to the SandForce drive. The advice was to "
        "avoid that drive if you encrypt.",
    ),
    Exhibit(
        "air-repeated-random",
        "Random writes, back to back",
        _PASSES,
        _passes("random", []),
        article="Under FileVault the SandForce drive slowed as the test was repeated, and was "
        "expected to keep slowing.",
    ),
    Exhibit(
        "air-recovery",
        "Sequential writes after wear",
        _PASSES,
        _passes("sequential", [published.finding("air-recovered", THROUGHPUT)]),
        story=_recovery,
        article="The SandForce drive needed several passes to get back to about {air-recovered} "
        "MB/s.",
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS, claims=CLAIMS)
