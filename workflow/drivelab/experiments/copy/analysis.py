"""The table of copy times."""

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Table
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import decimal_size, figure_of, percent
from drivelab.experiments.copy.findings import (
    CLAIMS,
    COMPRESSED_SHARE,
    COPY_RATE,
    COPY_TIME,
    OVER_SYNTHETIC,
    SOURCE_RATE,
    SYNTHETIC_RATE,
    findings,
    from_memory,
    is_compressible,
    source_limit,
)
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_number
from drivelab.values.words import counted


def _method(result: ExperimentResult) -> str:
    copies = result.measurements(measurement="copy")
    rounds, size = counted(len(copies), "round"), decimal_size(copies["moved_bytes"].iloc[0])
    what = "incompressible data held in memory" if from_memory(result) else "the chosen file"
    return (
        f"In each of {rounds}, {size} of {what} is read by itself, and then copied to a new file, "
        "past the cache and with the final flush timed. For comparison fio writes as much to "
        "another, in incompressible blocks of 128 KiB. The two take turns to go first."
    )


def _story(result: ExperimentResult) -> str:
    found = findings(result)
    size = decimal_size(result.measurements(measurement="copy")["moved_bytes"].iloc[0])
    sentences = [
        f"{result.title} copies a file of {size} in {figure_of(found.of(COPY_TIME))}.",
        source_limit(result),
    ]
    if is_compressible(result):
        packed = percent(found.of(COMPRESSED_SHARE).value)
        sentences.append(
            f"The source compresses to {packed} of its size, which flatters some drives."
        )
    return " ".join(filter(None, sentences))


_TABLE = Exhibit(
    "air-copy",
    Table(
        findings.where(COPY_TIME, COPY_RATE, SYNTHETIC_RATE, OVER_SYNTHETIC, SOURCE_RATE),
        more={"Size (MB)": lambda row: format_number(float(row[0].tag("size_mb")), 4)},
        published=[
            published.finding(f"air-copy-{drive}-{what}", metric, size_mb=size_mb)
            for size_mb in [published.value("air-copy-size")]
            for drive in ("toshiba", "samsung")
            for what, metric in (("time", COPY_TIME), ("rate", COPY_RATE))
        ],
    ),
    story=_story,
    ranked_by=("", findings.where(COPY_RATE)),
)

ANALYSIS = Analysis(findings, _method, [_TABLE], claims=CLAIMS)
