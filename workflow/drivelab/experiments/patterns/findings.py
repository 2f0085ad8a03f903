"""Speed with each kind of data. The round is the unit: its spread gives the intervals."""

from collections.abc import Iterator

import pandas as pd

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, Headline
from drivelab.flags import Flag
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.stats.intervals import Estimate, mean_of_runs, paired_ratio, ratio
from drivelab.study.model import Trial, flags_in

WORKLOADS = ("sequential-read", "sequential-write", "random-read", "random-write")
_METRICS = {
    "throughput": ("throughput_mb_s", "MB/s"),
    "iops": ("iops", "IOPS"),
    "latency": ("latency_mean_us", "µs"),
}
UNKNOWN_DATA = -1
"""Of imported jobs: reads, and writes of fio's default data, which is neither kind."""


def data_name(percent: int) -> str:
    return "unknown" if percent == UNKNOWN_DATA else describe_data(percent)


def _rows(trial: Trial, workload: str) -> pd.DataFrame:
    rows = trial.measurements(workload=workload)
    stated = rows.reindex(columns=["compressible_percent"])["compressible_percent"]
    return rows.assign(compressible_percent=stated.fillna(UNKNOWN_DATA))


def _with_data(trial: Trial, workload: str, percent: int) -> pd.DataFrame:
    rows = _rows(trial, workload)
    return rows[rows["compressible_percent"] == percent]


def levels(trial: Trial, workload: str) -> list[int]:
    """The kinds of data that were measured, most compressible first."""
    found = _rows(trial, workload)["compressible_percent"]
    return sorted({int(percent) for percent in found}, reverse=True)


def speed(trial: Trial, workload: str, percent: int, column: str = "net_mb_s") -> Estimate:
    return mean_of_runs(_with_data(trial, workload, percent)[column])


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
            condition = f"{workload}, {data_name(percent)}"
            flags = flags_in(_with_data(trial, workload, percent)["flags"])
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
