"""Speed with each kind of data. The spread between rounds gives the intervals."""

from collections.abc import Iterator

import pandas as pd

from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import IOPS, LATENCY, THROUGHPUT
from drivelab.analysis.passes import first_level, mean_speed, speed_ratio
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats.intervals import Estimate, mean_of_runs, ratio
from drivelab.values.flags import Flag

WORKLOADS = ("sequential-read", "sequential-write", "random-read", "random-write")
ADVANTAGE = Metric("repeating-advantage", "ratio")
"""Speed with repeating data over speed with incompressible data."""
NEEDS_BOTH_KINDS = "It needs sequential writes with both kinds of data. Run `patterns`."
_MARGIN = 1.1
_UNKNOWN_DATA = -1
"""Marks imported reads, and writes of fio's default data, which is neither kind."""


def _advantage(result: ExperimentResult, by_data: dict[int, pd.DataFrame]) -> Estimate:
    if not {REPEATING, INCOMPRESSIBLE} <= by_data.keys():
        return Estimate.unknown()
    kinds = by_data[REPEATING], by_data[INCOMPRESSIBLE]
    return ratio(*map(mean_speed, kinds)) if result.setup.is_imported else speed_ratio(*kinds)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for workload in WORKLOADS:
        every = result.measurements(workload=workload)
        by_data = dict(list(every.groupby(every["compressible_percent"].fillna(_UNKNOWN_DATA))))
        for percent, rows in reversed(by_data.items()):
            data = "unknown" if percent == _UNKNOWN_DATA else describe_data(int(percent))
            tags = {"workload": workload, "data": data}
            known = {} if percent == _UNKNOWN_DATA else {"compressible_percent": int(percent)}
            for metric, estimate in [
                (THROUGHPUT, mean_speed(rows)),
                (IOPS, mean_speed(rows, "iops")),
                (LATENCY, mean_of_runs(rows["latency_mean_us"]).on_log_scale()),
            ]:
                flags = flags_of_rows(rows)
                yield result.finding(
                    f"{workload}, {data}", metric, estimate, flags, **tags, **known
                ).from_rows(rows.index)
            yield from first_level(result, f"{workload}, {data}", rows, **tags)
        flags = result.flags(workload=workload)
        yield result.finding(workload, ADVANTAGE, _advantage(result, by_data), flags)


def _incompressible_slower(result: ExperimentResult) -> Effect | str:
    if Flag.COMPRESSING_FILESYSTEM in result.setup.facts.flags:
        return "The filesystem compresses the data first. Use a folder without compression."
    if Flag.ENCRYPTED_VOLUME in result.setup.facts.flags:
        return "The volume is encrypted, so all data reaches the drive incompressible."
    gain = findings(result).get(ADVANTAGE, condition="sequential-write")
    if not gain:
        return NEEDS_BOTH_KINDS
    slower = findings(result).of(THROUGHPUT, workload="sequential-write", data="incompressible")
    if Flag.CPU_BOUND in slower.flags and gain.estimate.high > _MARGIN:
        reason = "The processor limited the incompressible writes, which may be all of the gap."
        advice = "If an earlier drivelab measured this, use `redo`."
        return Effect.of(gain, too_small=Reason(reason, advice))
    return Effect.of(gain)


INCOMPRESSIBLE_SLOWER = Claim(
    "incompressible-slower", "air-sequential-write", _incompressible_slower, _MARGIN
)
