"""How a figure's flags and a verdict are named and marked."""

from collections.abc import Collection

from drivelab.report.markdown import Marked
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.words import listed

CAUTIONS = {
    Flag.CACHE_SUSPECTED: "a cache seems to have answered",
    Flag.HIDDEN_CACHE: "a cache may have answered",
    Flag.BUFFERED: "data passed through memory",
    Flag.CPU_BOUND: "the processor set the limit",
    Flag.DEPTH_NOT_REACHED: "the queue did not fill",
    Flag.BUSY_MACHINE: "the machine was busy",
    Flag.NOT_STEADY: "speed had not settled",
    Flag.THROTTLED: "the drive was too hot",
    Flag.BURST: "the speed may not last",
    Flag.CACHE_USED_UP: "an earlier test had used up the cache",
    Flag.NO_WARM_UP: "there was no warm-up",
}
"""Flags that concern one figure, each as a clause."""
DOUBTS = {
    Flag.MEMORY_BACKED: "the folder lives in memory",
    Flag.VIRTUAL_DISK: "the disk is virtual",
    Flag.NETWORK: "the folder is on a network",
    Flag.RAID: "the volume spans several drives",
    Flag.COMPRESSING_FILESYSTEM: "the filesystem compresses",
    Flag.SCALED_DOWN: "the tests were short",
}
"""Those that concern a whole drive or run, the gravest first."""
_LIKE_VERDICTS = {"better": "holds", "worse": "does not hold", "undecided": "inconclusive"}
_LIKE_VERDICTS |= {"same": "not testable", "met": "holds", "missed": "does not hold"}
STAR, DAGGER = "\N{NO-BREAK SPACE}*", "\N{NO-BREAK SPACE}†"
WITHIN_RUN = "† This interval comes from within one run, and another run may differ more."


def cautions(flags: Collection[Flag]) -> str:
    return listed(clause for flag, clause in CAUTIONS.items() if flag in flags)


def is_within_run(flags: Collection[Flag], figure: Estimate) -> bool:
    return figure.has_interval and Flag.WITHIN_RUN in flags


def badge(verdict: str) -> Marked:
    """For a claim's verdict, or the outcome of a change."""
    look = _LIKE_VERDICTS.get(verdict, verdict).replace(" ", "-")
    return Marked(f"[{verdict}]{{.verdict .{look}}}")
