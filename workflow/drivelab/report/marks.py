"""How a figure's flags are named and marked."""

from collections.abc import Collection, Iterable

from drivelab.results.findings import Finding
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag

CAUTIONS = (
    Flag.CACHE_SUSPECTED,
    Flag.HIDDEN_CACHE,
    Flag.BUFFERED,
    Flag.DEPTH_NOT_REACHED,
    Flag.CPU_BOUND,
    Flag.BUSY_MACHINE,
    Flag.NOT_STEADY,
    Flag.THROTTLED,
    Flag.BURST,
    Flag.CACHE_USED_UP,
    Flag.NO_WARM_UP,
)
"""Flags that concern one figure. The others concern a whole drive or run."""
STAR, DAGGER = "\N{NO-BREAK SPACE}*", "\N{NO-BREAK SPACE}†"
WITHIN_RUN = "† A within-run interval: the spread between runs is unknown."


def flag_name(flag: Flag) -> str:
    return (
        flag.replace("-", " ")
        .replace("cpu ", "CPU-")
        .replace(" io", " I/O")
        .replace("m up", "m-up")
    )


def cautions(flags: Iterable[Flag]) -> str:
    raised = set(flags)
    return ", ".join(flag_name(flag) for flag in CAUTIONS if flag in raised)


def is_within_run(flags: Collection[Flag], figure: Estimate) -> bool:
    return figure.has_interval and Flag.WITHIN_RUN in flags


def marks_of(finding: Finding) -> str:
    star = STAR if cautions(finding.flags) else ""
    return star + (DAGGER if is_within_run(finding.flags, finding.estimate) else "")
