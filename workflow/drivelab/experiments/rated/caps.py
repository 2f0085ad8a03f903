"""The limits that a host sets on the volume, as findings."""

from collections.abc import Iterator

from drivelab.results.caps import figures
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.values.flags import Flag

_METRICS = {
    "MB/s": Metric("throughput", "MB/s", Better.HIGHER, "Cap"),
    "IOPS": Metric("iops", "IOPS", Better.HIGHER, "Cap"),
}


def cap_findings(result: ExperimentResult) -> Iterator[Finding]:
    """Under the conditions `cap` and `burst cap`, with `read` or `write` where they differ."""
    caps = result.drive_run.record.caps
    doubted = {each.unit for each in figures(caps.unproven)}
    for name, own in {"cap": caps.lasting, "burst cap": caps.burst}.items():
        for each in figures(own):
            flags = {Flag.BURST} if name == "burst cap" or each.unit in doubted else set()
            condition = f"{name} {each.direction}".strip()
            yield result.finding(condition, _METRICS[each.unit], each.value, flags)
