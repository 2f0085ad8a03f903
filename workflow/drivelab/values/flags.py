"""Reasons to doubt a number, and what each means in plain words."""

from collections.abc import Iterable
from enum import StrEnum

BRIEF_S = 10


class Flag(StrEnum):
    CACHE_SUSPECTED = "cache-suspected"
    BUFFERED = "buffered-io"
    HIDDEN_CACHE = "hidden-cache"
    DEPTH_NOT_REACHED = "depth-not-reached"
    CPU_BOUND = "cpu-bound"
    BUSY_MACHINE = "busy-machine"
    NOT_STEADY = "not-steady"
    THROTTLED = "throttled"
    BURST = "burst"
    CACHE_USED_UP = "cache-used-up"
    TWO_SPEEDS = "two-speeds"
    NO_WARM_UP = "no-warm-up"
    COMPRESSING_FILESYSTEM = "compressing-filesystem"
    MEMORY_BACKED = "memory-backed"
    NETWORK = "network-storage"
    ENCRYPTED_VOLUME = "encrypted-volume"
    RAID = "raid"
    VIRTUAL_DISK = "virtual-disk"
    DISCARD_ONLY = "erase-was-discard"
    NOT_ERASED = "not-erased"
    SCALED_DOWN = "scaled-down"
    SOURCE_LIMITED = "source-limited"
    STAND_IN = "stand-in"
    WITHIN_RUN = "within-run"
    ONE_BRIEF_ROUND = "one-brief-round"
    VAGUE = "vague"


MEANINGS = {
    Flag.CACHE_SUSPECTED: "Some transfers were too fast to have reached the drive: a cache "
    "probably served them.",
    Flag.BUFFERED: "Direct I/O was off, refused or had no effect (as for writes under 16 KiB on "
    "macOS), so data passed through memory. "
    "Reads may be too fast; so may imported writes, while ours include a flush.",
    Flag.HIDDEN_CACHE: "The filesystem, or a layer beneath it, keeps a cache that cannot be "
    "bypassed, as ZFS does. Reads may have come from it; writes include a flush.",
    Flag.DEPTH_NOT_REACHED: "The drive saw fewer requests at once than the test asked for, so it "
    "may be able to go faster.",
    Flag.CPU_BOUND: "fio used nearly all of a processor core: the computer set the limit, not "
    "the drive.",
    Flag.BUSY_MACHINE: "Other programs, or other virtual machines, kept the processor or the "
    "drive busy. Close them and measure again.",
    Flag.NOT_STEADY: "The test ended before a steady state was shown: speed was still changing, or "
    "too little had been written.",
    Flag.THROTTLED: "The drive slowed down as it got hot.",
    Flag.BURST: "The speed rested on burst credits, a cache or a cool drive, or may have. Do not "
    "count on it to last.",
    Flag.TWO_SPEEDS: "Speed fell during this test, as when burst credits run out. A figure would "
    "mix two speeds, so none is given.",
    Flag.CACHE_USED_UP: "An earlier test had used up the drive's write cache, and it had not come "
    "back. Measure this experiment by itself, or give it a longer rest.",
    Flag.NO_WARM_UP: "An earlier drivelab measured this in short passes with no warm-up. Those "
    "read too fast on a capped volume, and too slow on a drive that sleeps. Measure again.",
    Flag.COMPRESSING_FILESYSTEM: "The filesystem compresses data before the drive sees it, which "
    "flatters compressible data.",
    Flag.MEMORY_BACKED: "The folder lives in memory: no drive was measured.",
    Flag.NETWORK: "The folder is on a network: the link and the server were measured too.",
    Flag.ENCRYPTED_VOLUME: "The volume is encrypted, so the drive saw only incompressible data.",
    Flag.RAID: "The volume spans several drives: the figures describe the set.",
    Flag.VIRTUAL_DISK: "The disk is virtual: its host's caches and other guests shape the figures.",
    Flag.DISCARD_ONLY: "The drive was erased with a discard, which is only a hint: it may not "
    "have been as good as new.",
    Flag.NOT_ERASED: "The drive could not be erased, so its earlier use shapes the figures.",
    Flag.SCALED_DOWN: "The test was smaller or shorter than the article's, and may miss effects "
    "that need a full drive or a long run.",
    Flag.SOURCE_LIMITED: "The copy's source was too slow, or on the same drive, so the drive may "
    "be able to go faster.",
    Flag.STAND_IN: "No encryption was available. Incompressible data stands in for it, without "
    "the cipher's cost.",
    Flag.WITHIN_RUN: "The interval comes from a single run: the spread between runs is unknown.",
    Flag.ONE_BRIEF_ROUND: f"The figure rests on one round of under {BRIEF_S} s, which can differ "
    "severalfold by chance. Add rounds or runs, or measure for longer.",
    Flag.VAGUE: "The interval spans over tenfold, so it is left out: too few rounds to tell.",
}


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
"""The flags that concern a whole drive or run, the gravest first."""


def flags_in(cells: Iterable[str]) -> set[Flag]:
    return {Flag(name) for cell in cells for name in cell.split(";") if name}


def if_brief(seconds: Iterable[float]) -> set[Flag]:
    """Flag passes that are all too brief. A finding drops the flag if it has other evidence."""
    known = [each for each in seconds if each > 0]
    return {Flag.ONE_BRIEF_ROUND} if known and max(known) < BRIEF_S else set()


def joined(flags: Iterable[Flag]) -> str:
    return ";".join(sorted(flags))
