"""Bars for the four states, and the count of what was trimmed."""

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, Table
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import decimal_size, times
from drivelab.analysis.remarks import effects
from drivelab.experiments.trim_filesystem.findings import (
    CLAIMS,
    DISCARDED,
    TRIM_GAIN,
    findings,
    judged,
    settings,
)
from drivelab.experiments.trim_filesystem.plan import Parameters
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import listed


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    size = format_size(result.measurements(workload="large")["span_bytes"].max())
    blocks = listed(map(format_size, sorted(set(p.blocks))))
    text = (
        f"A file of {size} is written and read in large blocks, then in blocks of {blocks}, in "
        "order and at random."
    )
    if len(result.measurements(state="new")):
        rest = f" and left for {format_duration(p.rest)}," if p.rest else ""
        text += (
            f" The filesystem is filled and emptied {times(p.fills)},{rest} and the "
            "tests are repeated."
        )
    if len(settings(result)) > 1:
        text += " All this is done on an erased drive with TRIM off, and again with it on."
    return f"{text} There are {p.rounds} rounds." if p.rounds > 1 else text


def _story(result: ExperimentResult, *tests: str) -> str:
    found = findings(result)
    # A test that was too brief to be timed has no finding.
    gains = {t: g for t in tests for g in found.where(TRIM_GAIN, condition=f"{t}, used")}
    if gains:
        ratios = {f"{test}s": gain.estimate for test, gain in gains.items()}
        return f"Once {result.title} has been used, TRIM {effects(ratios)}."
    return f"{result.title} was not measured both with TRIM and without it."


def _small_blocks(result: ExperimentResult) -> list[Finding]:
    return [
        each for each in findings(result).where(THROUGHPUT) if each.tag("shape") != "large-file"
    ]


_EXHIBITS = [
    Exhibit(
        "trim-evidence",
        Table(
            findings.where(DISCARDED),
            rows={"TRIM": "trim"},
            more={"Files deleted": lambda row: decimal_size(float(row[0].tag("deleted_bytes")))},
        ),
        "It needs the count of discards that Linux keeps for a local drive.",
    ),
    Exhibit(
        "trim-large-file",
        Bars(
            findings.where(THROUGHPUT, shape="large-file", direction=("read", "write")),
            variants="state",
            panels="direction",
            published=[
                published.finding(key, THROUGHPUT, direction="read", state=f"TRIM {trim}, used")
                for trim in ("off", "on")
                for key in [f"trim-large-read-{trim}-used"]
            ],
        ),
        story=lambda result: _story(result, "large-file read", "large-file write"),
    ),
    Exhibit(
        "trim-small-blocks",
        Bars(
            _small_blocks, variants="state", rows="shape", panels="direction", for_each_drive=True
        ),
        story=lambda result: _story(result, judged(result).name),
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS, claims=CLAIMS)
