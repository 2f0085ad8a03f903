"""Speed with each kind of data. The round is the unit: its spread gives the intervals."""

from collections.abc import Iterator

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, Headline
from drivelab.flags import Flag
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.stats.intervals import Estimate, mean_of_runs, paired_ratio, ratio
from drivelab.study.model import Trial

WORKLOADS = ("sequential-read", "sequential-write", "random-read", "random-write")
_METRICS = {
    "throughput": ("throughput_mb_s", "MB/s"),
    "iops": ("iops", "IOPS"),
    "latency": ("latency_mean_us", "µs"),
}


def levels(trial: Trial, workload: str) -> list[int]:
    """The kinds of data that were measured, most compressible first."""
    found = trial.measurements(workload=workload).get("compressible_percent", [])
    return sorted({int(percent) for percent in found}, reverse=True)


def speed(trial: Trial, workload: str, percent: int, column: str = "net_mb_s") -> Estimate:
    return mean_of_runs(trial.measurements(workload=workload, compressible_percent=percent)[column])


def advantage(trial: Trial, workload: str) -> Estimate:
    """Speed with repeating data over speed with incompressible data."""
    if not {REPEATING, INCOMPRESSIBLE} <= set(levels(trial, workload)):
        return Estimate.unknown()
    rows = trial.measurements(workload=workload)
    if "round" not in rows:
        return ratio(speed(trial, workload, REPEATING), speed(trial, workload, INCOMPRESSIBLE))
    rounds = rows.pivot(index="round", columns="compressible_percent", values="net_mb_s")
    return paired_ratio(rounds[REPEATING], rounds[INCOMPRESSIBLE])


def findings(trial: Trial) -> Iterator[Finding]:
    for workload in WORKLOADS:
        for percent in levels(trial, workload):
            condition = f"{workload}, {describe_data(percent)}"
            flags = trial.flags(workload=workload, compressible_percent=percent)
            for metric, (column, unit) in _METRICS.items():
                yield Finding(
                    condition, metric, speed(trial, workload, percent, column), unit, flags
                )
            if workload == "sequential-write":
                net = speed(trial, workload, percent)
                yield Finding(condition, "net-throughput", net, "MB/s", flags)
        flags = trial.flags(workload=workload)
        yield Finding(workload, "repeating-advantage", advantage(trial, workload), "ratio", flags)


def _incompressible_slower(trial: Trial) -> Effect | str:
    if Flag.COMPRESSING_FILESYSTEM in trial.protocol.facts.flags:
        return "The filesystem compresses the data first. Use a folder without compression."
    if Flag.ENCRYPTED_VOLUME in trial.protocol.facts.flags:
        return "The volume is encrypted, so all data reaches the drive incompressible."
    if not {REPEATING, INCOMPRESSIBLE} <= set(levels(trial, "sequential-write")):
        return "It needs sequential writes with both kinds of data. Run `patterns`."
    return Effect(advantage(trial, "sequential-write"))


EFFECTS = {"incompressible-slower": _incompressible_slower}
HEADLINES = [
    Headline("Sequential read", "sequential-read, incompressible", "throughput"),
    Headline("Sequential write", "sequential-write, incompressible", "net-throughput"),
    Headline("4 KiB random read", "random-read, incompressible", "throughput"),
    Headline("4 KiB random write", "random-write, incompressible", "throughput"),
]
