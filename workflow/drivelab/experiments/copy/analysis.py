"""A copy's time and rate, whether its source was fast enough, and their table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivelab.analysis import published
from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Table
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import mean_speed, speed_ratio
from drivelab.analysis.phrases import decimal_size, figure_of, percent
from drivelab.experiments.copy.plan import Parameters
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats.intervals import mean_of_runs
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_number
from drivelab.values.words import counted

COPY_TIME = replace(TIME, words="Transfer time")
COPY_RATE = replace(THROUGHPUT, words="Average rate")
SYNTHETIC_RATE = replace(THROUGHPUT, words="Synthetic write")
SOURCE_RATE = replace(THROUGHPUT, words="Source alone")
OVER_SYNTHETIC = Metric("over-synthetic", "ratio", words="Times the synthetic")
COMPRESSED_SHARE = Metric("compressed-share", "ratio")
_SHORTEST_COPY_S = 0.15
_LONGEST_WAIT_SHARE = 0.2
_SOURCE_HEADROOM = 1.2
_INCOMPRESSIBLE_SHARE = 0.9


def from_memory(result: ExperimentResult) -> bool:
    return not result.measurements(measurement="copy", origin="memory").empty


def is_compressible(result: ExperimentResult) -> bool:
    return findings(result).of(COMPRESSED_SHARE).value < _INCOMPRESSIBLE_SHARE


def source_limit(result: ExperimentResult) -> str | None:
    """How the source may have held the copy back."""
    if not result.measurements(measurement="copy", same_drive=True).empty:
        return "The source is on the same drive, which had to read as it wrote."
    source, *writes = (
        mean_speed(result.measurements(measurement=name)).value
        for name in ("source", "copy", "synthetic")
    )
    if source < _SOURCE_HEADROOM * max(writes):
        return "The source is too slow to be sure of keeping the drive busy."
    return None


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    copies, writes, reads = (
        result.measurements(measurement=name) for name in ("copy", "synthetic", "source")
    )
    flags = flags_of_rows(copies) | ({Flag.SOURCE_LIMITED} if source_limit(result) else set())
    size_mb = copies["moved_bytes"].iloc[0] / MB
    time = mean_of_runs(copies["seconds"]).on_log_scale()
    yield result.finding("copy", COPY_TIME, time, flags, size_mb=size_mb)
    yield result.finding("copy", COPY_RATE, mean_speed(copies), flags).from_rows(copies.index)
    both = flags | flags_of_rows(writes)
    yield result.finding("copy", OVER_SYNTHETIC, speed_ratio(copies, writes), both)
    # Below the article's scale, `patterns` gives the one figure for this workload.
    if not (result.parameters(Parameters).time and "patterns" in result.drive_run.results):
        speed, own = mean_speed(writes), flags_of_rows(writes)
        yield result.finding("synthetic", SYNTHETIC_RATE, speed, own).from_rows(writes.index)
    # The other flags describe the drive under test, which the source need not be on.
    busy = flags_of_rows(reads) & {Flag.BUSY_MACHINE}
    yield result.finding("source", SOURCE_RATE, mean_speed(reads), busy).from_rows(reads.index)
    yield result.finding("source", COMPRESSED_SHARE, copies["compressed_share"].mean())


def _stalled(result: ExperimentResult) -> bool:
    """Whether one wait, other than the final flush, was much of any write's time."""
    synthetic = result.measurements(measurement="synthetic")
    shares = list(synthetic["clat_max_us"] / 1e6 / synthetic["seconds"])
    for copy in result.measurements(measurement="copy").to_dict("records"):
        time_s = result.table("progress", condition=copy["condition"], measurement="copy")["time_s"]
        shares.append(np.diff(time_s, prepend=0).max(initial=0) / copy["seconds"])
    return any(share > _LONGEST_WAIT_SHARE for share in shares)


def _matches_synthetic(result: ExperimentResult) -> Effect | str:
    if limit := source_limit(result):
        return f"{limit} Set `source` to a file on another, faster drive."
    if is_compressible(result):
        return "The source is compressible. Set `source` to a film or an archive."
    too_small = None
    if _stalled(result):
        # In a few rounds, the stalls may all fall on one side.
        too_small = Reason("The drive stalled for much of a write this short.", "Raise `size`.")
    if result.measurements(measurement="copy")["seconds"].mean() < _SHORTEST_COPY_S:
        too_small = Reason("A copy this brief is ruled by fixed costs.", "Use `scale: thorough`.")
    if Flag.CPU_BOUND in result.flags(measurement="synthetic"):
        too_small = Reason(
            "The processor limited the synthetic write, so the two cannot be compared."
        )
    note = "The source was memory." if from_memory(result) else ""
    return Effect.of(findings(result).of(OVER_SYNTHETIC), note, too_small)


CLAIMS = [Claim("copy-matches-synthetic", "air-copy", _matches_synthetic, 0.8, 1.25)]


def _method(result: ExperimentResult) -> str:
    copies = result.measurements(measurement="copy")
    rounds, size = counted(len(copies), "round"), decimal_size(copies["moved_bytes"].iloc[0])
    what = "incompressible data held in memory" if from_memory(result) else "the chosen file"
    written = decimal_size(result.measurements(measurement="synthetic")["moved_bytes"].iloc[0])
    return (
        f"In each of {rounds}, {size} of {what} is read by itself, and then copied to a new file, "
        "past the cache and with the final flush timed. For comparison fio writes "
        f"{'as much' if written == size else written} to another, in incompressible blocks of "
        "128 KiB. The two take turns to go first."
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
