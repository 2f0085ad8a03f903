"""The copy's time and rate, and whether its source let the drive show its speed."""

from collections.abc import Iterator

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, exact
from drivelab.flags import Flag
from drivelab.stats.intervals import Estimate, mean_of_runs, paired_ratio
from drivelab.study.model import Trial

_SOURCE_HEADROOM = 1.2
_INCOMPRESSIBLE_SHARE = 0.9


def size_bytes(trial: Trial) -> int:
    return int(trial.measurements(measurement="copy")["moved_bytes"].iloc[0])


def from_memory(trial: Trial) -> bool:
    return not trial.measurements(measurement="copy", origin="memory").empty


def seconds(trial: Trial) -> Estimate:
    return mean_of_runs(trial.measurements(measurement="copy")["seconds"])


def rate(trial: Trial, measurement: str) -> Estimate:
    """In MB/s: the size over the mean time, so that the table's columns agree."""
    return mean_of_runs(1 / trial.measurements(measurement=measurement)["net_mb_s"]).reciprocal()


def over_synthetic(trial: Trial) -> Estimate:
    rounds = trial.measurements().pivot(index="round", columns="measurement", values="net_mb_s")
    return paired_ratio(rounds["copy"], rounds["synthetic"])


def compressed_share(trial: Trial) -> float:
    return float(trial.measurements(measurement="copy")["compressed_share"].mean())


def is_compressible(trial: Trial) -> bool:
    return compressed_share(trial) < _INCOMPRESSIBLE_SHARE


def source_limit(trial: Trial) -> str | None:
    """How the source may have held the copy back."""
    if not trial.measurements(measurement="copy", same_drive=True).empty:
        return "The source is on the same drive, which had to read as it wrote."
    fastest_write = max(rate(trial, "copy").value, rate(trial, "synthetic").value)
    if rate(trial, "source").value < _SOURCE_HEADROOM * fastest_write:
        return "The source is too slow to be sure of keeping the drive busy."
    return None


def copy_flags(trial: Trial) -> set[Flag]:
    limited = {Flag.SOURCE_LIMITED} if source_limit(trial) else set()
    return trial.flags(measurement="copy") | limited


def findings(trial: Trial) -> Iterator[Finding]:
    flags, synthetic_flags = copy_flags(trial), trial.flags(measurement="synthetic")
    yield Finding("copy", "time", seconds(trial), "s", flags)
    yield Finding("copy", "throughput", rate(trial, "copy"), "MB/s", flags)
    yield Finding("copy", "over-synthetic", over_synthetic(trial), "ratio", flags | synthetic_flags)
    yield Finding("synthetic", "net-throughput", rate(trial, "synthetic"), "MB/s", synthetic_flags)
    # The other flags describe the drive under test, which the source need not be on.
    source_flags = trial.flags(measurement="source") & {Flag.BUSY_MACHINE}
    yield Finding("source", "throughput", rate(trial, "source"), "MB/s", source_flags)
    yield Finding("source", "compressed-share", exact(compressed_share(trial)), "ratio")


def _matches_synthetic(trial: Trial) -> Effect | str:
    if limit := source_limit(trial):
        return f"{limit} Set `source` to a file on another, faster drive."
    if is_compressible(trial):
        return "The source is compressible. Set `source` to a film or an archive."
    return Effect(over_synthetic(trial), "The source was memory." * from_memory(trial))


EFFECTS = {"copy-matches-synthetic": _matches_synthetic}
