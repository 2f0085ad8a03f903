"""Each row's speed and latency, whether it meets the drive's rating and, if not, why."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product
from math import inf

import pandas as pd

from drivelab.analysis.claims import NO_RATING, NOT_TESTED, UNCLEAR, DriveQuestion, Question, Reply
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import (
    FIRST_LEVEL,
    HARD_DISK_IOPS,
    IOPS,
    LATENCY,
    PEAK_TEMPERATURE,
    THROUGHPUT,
    is_best_pass,
)
from drivelab.analysis.passes import first_level, mean_latency, mean_speed, usual_flags
from drivelab.analysis.phrases import percent, sentence
from drivelab.drives.base import Facts
from drivelab.drives.link import Link
from drivelab.experiments.rated import plan
from drivelab.experiments.rated.plan import DIRECTIONS, RND4K_Q1, ROWS, Row
from drivelab.results.caps import figures
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.flagging import has_one_real_link, is_hosted, may_be_cached
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_number
from drivelab.values.words import listed

_CAPS = {metric.unit: replace(metric, words="Cap") for metric in (THROUGHPUT, IOPS)}


def cap_findings(result: ExperimentResult) -> Iterator[Finding]:
    """Under the conditions `cap` and `burst cap`, with `read` or `write` where they differ."""
    caps = result.drive_run.record.caps
    doubted = {each.unit for each in figures(caps.unproven)}
    for name, own in {"cap": caps.lasting, "burst cap": caps.burst}.items():
        for each in figures(own):
            flags = {Flag.BURST} if name == "burst cap" or each.unit in doubted else set()
            condition = f"{name} {each.direction}".strip()
            yield result.finding(condition, _CAPS[each.unit], each.value, flags)


BEST = {
    THROUGHPUT: Metric("best-throughput", "MB/s", Better.HIGHER, "Best pass"),
    IOPS: Metric("best-iops", "IOPS", Better.HIGHER, "Best pass"),
}


def _of_row(passes: pd.DataFrame) -> Iterator[tuple[Metric, Estimate]]:
    # Another tool's report may give only its best pass, or only a mean or median.
    for_mean = passes[passes["reported_pass"] != "best"]
    for_best = passes[passes["reported_pass"].fillna("best") == "best"]
    if len(for_mean):
        yield THROUGHPUT, mean_speed(for_mean)
        yield IOPS, mean_speed(for_mean, "iops")
        yield LATENCY, mean_latency(for_mean)
    if len(for_best):
        for metric, best in BEST.items():
            yield best, Estimate.exact(for_best[metric.column].max(), len(for_best))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for row, direction in product(ROWS, DIRECTIONS):
        passes = result.measurements(test=row.name, direction=direction)
        condition, flags = row.condition(direction), usual_flags(passes)
        tags = {"test": row.name, "direction": direction}
        for metric, figure in _of_row(passes):
            yield result.finding(condition, metric, figure, flags, **tags).from_rows(passes.index)
        yield from first_level(result, condition, passes, **tags)
    yield from cap_findings(result)
    hottest_c = result.table("samples")["temperature_c"].max()
    yield result.finding("whole test", PEAK_TEMPERATURE, hottest_c)


def quoted_metric(row: Row) -> Metric:
    """The metric in which data sheets give this row."""
    return THROUGHPUT if row.pattern == "sequential" else IOPS


def speed(
    found: Findings, row: Row, direction: str, metric: Metric | None = None
) -> Finding | None:
    """A row's speed, by default in a data sheet's unit. With no mean, it is the best pass."""
    metric = metric or quoted_metric(row)
    return next(iter(found.where(metric, BEST[metric], condition=row.condition(direction))), None)


def _speed_at_first(found: Findings, row: Row, direction: str) -> Finding | None:
    """A row's speed before any fall, which is what a maker's rating means."""
    first = found.get(FIRST_LEVEL[quoted_metric(row)], condition=row.condition(direction))
    return replace(first, metric=quoted_metric(row)) if first else speed(found, row, direction)


AS_RATED_SHARE = 0.9
"""A rating is the best that its maker saw: "up to"."""
_LOWEST_SHARE = 0.8
AT_LINK_SHARE = 0.85
# SATA drives stay below this, and are rated with one worker.
_ONE_WORKER_IOPS = 110_000
# Data sheets quote a deep queue, and do not agree on which. The faster of these rows counts.
_DEEP_ROWS = {
    "mb_s": (plan.SEQ1M_Q8, plan.SEQ128K_Q32),
    "iops": (plan.RND4K_Q32_T16, plan.RND4K_Q32),
}


class RatingOutcome(StrEnum):
    AS_RATED = "as rated"
    SHORT = "falls short"
    UNDECIDED = "too close to call"
    CACHED = "may be cached"
    TOO_FEW_WORKERS = "needs more workers"
    NO_RATING = "no rating"


@dataclass(frozen=True)
class RatedFigure:
    row: Row
    direction: str
    finding: Finding
    rating: float | None
    facts: Facts
    lacks_workers: bool = False
    """The rating takes several workers to reach, and only one was measured."""

    @property
    def value(self) -> float:
        return self.finding.value

    @property
    def share(self) -> float | None:
        return self.value / self.rating if self.rating else None

    @property
    def link(self) -> Link | None:
        """The drive's link; None if the data did not pass over one real link, as on a guest."""
        return self.facts.link_speed if has_one_real_link(self.facts) else None

    @property
    def link_limit(self) -> float | None:
        """The link's limit, in the row's unit."""
        return self.link.narrowest.payload_bytes_per_s / self._unit_bytes if self.link else None

    @property
    def fills_link(self) -> bool:
        return self.link_limit is not None and self.value >= AT_LINK_SHARE * self.link_limit

    @property
    def _unit_bytes(self) -> int:
        return MB if self.row.pattern == "sequential" else self.row.block_bytes

    @property
    def is_cached(self) -> bool:
        line_rate = self.link.narrowest.line_bytes_per_s if self.link else inf
        is_flagged = bool(self.finding.flags & {Flag.CACHE_SUSPECTED, Flag.MEMORY_BACKED})
        return is_flagged or self.value * self._unit_bytes > 1.02 * line_rate

    @property
    def outcome(self) -> RatingOutcome:
        if self.is_cached:
            return RatingOutcome.CACHED
        if not self.rating:
            return RatingOutcome.NO_RATING
        estimate, needed = self.finding.estimate, AS_RATED_SHARE * self.rating
        low, high = (estimate.low, estimate.high) if estimate.has_interval else (self.value,) * 2
        if self.value >= needed and low >= _LOWEST_SHARE * self.rating:
            in_doubt = self.direction == "read" and may_be_cached(self.finding.flags)
            return RatingOutcome.CACHED if in_doubt else RatingOutcome.AS_RATED
        if self.lacks_workers:
            return RatingOutcome.TOO_FEW_WORKERS
        return RatingOutcome.SHORT if high < needed else RatingOutcome.UNDECIDED

    def __str__(self) -> str:
        """The speed in words, with its share of the rating if there is one."""
        text = f"{self.row.described(self.direction)} reach {self.amount(self.value)}"
        if is_best_pass(self.finding):
            text += " in the best pass"
        if self.rating:
            text += f", {percent(self.value / self.rating)} of the rated {self.amount(self.rating)}"
        return text

    def amount(self, value: float) -> str:
        return f"{format_number(value)} {self.row.unit}"


def rated_figures(result: ExperimentResult) -> list[RatedFigure]:
    """A figure for each kind of rating that was measured, whether or not `spec` gives it."""
    found, facts = findings(result), result.setup.facts
    spec, compared = dict(result.drive_run.listed.spec), []
    for (unit, deep_rows), direction in product(_DEEP_ROWS.items(), DIRECTIONS):
        measured = {row: f for row in deep_rows if (f := _speed_at_first(found, row, direction))}
        if measured:
            row = max(measured, key=lambda row: measured[row].value)
            rating = spec[f"rated_{direction}_{unit}"]
            needs_workers = unit == "iops" and (rating or 0) > _ONE_WORKER_IOPS
            lacks = needs_workers and plan.RND4K_Q32_T16 not in measured
            compared.append(RatedFigure(row, direction, measured[row], rating, facts, lacks))
    return compared


_HOT_C = 70
_NEARLY_FULL_SHARE = 0.85
_FLUSH_EXPLAINS_FROM_SHARE = 0.75
_SEEN = {
    Flag.THROTTLED: "the drive throttled itself for heat",
    Flag.CPU_BOUND: "the processor was at its limit",
    Flag.DEPTH_NOT_REACHED: "the system did not keep that many requests in flight",
    Flag.BUSY_MACHINE: "other programs kept the machine busy",
    Flag.BUFFERED: "the filesystem passed the data through memory",
}
_PRESENT = {
    Flag.ENCRYPTED_VOLUME: "the volume is encrypted",
    Flag.COMPRESSING_FILESYSTEM: "the filesystem compresses",
    Flag.NETWORK: "the volume is on a network",
    Flag.VIRTUAL_DISK: "the disk is virtual",
}
_COPYING_FILESYSTEMS = ("btrfs", "zfs", "bcachefs")


def is_held_back(link: Link) -> bool:
    most = link.drive_most or link.now
    return most.line_bytes_per_s > link.narrowest.line_bytes_per_s


def link_in_words(link: Link) -> str:
    """The link in words, with the reason if it is slower than the drive supports."""
    if link.upstream:
        return f"{link.now}, behind a link of {link.upstream} nearer the processor"
    if not is_held_back(link):
        return str(link.now)
    if link.port_most is None:
        return f"{link.now}, though the drive supports {link.drive_most}"
    if link.port_is_the_limit:
        return f"{link.now}, all that its port offers, though the drive supports {link.drive_most}"
    return f"{link.now}, though the drive supports {link.drive_most} and its port {link.port_most}"


def _link(short: RatedFigure) -> str | None:
    link, limit = short.link, short.link_limit
    if link and limit and short.rating and limit < AS_RATED_SHARE * short.rating:
        return f"its link carries only about {short.amount(limit)} ({link_in_words(link)})"
    return None


def _circumstances(short: RatedFigure, found: Findings) -> Iterator[str]:
    """What can slow a drive and was present, though nothing shows that it did."""
    facts = short.facts
    yield from (text for flag, text in _PRESENT.items() if flag in facts.flags)
    if short.link and short.link.tunnelled:
        yield "the drive is behind Thunderbolt or USB4"
    if "fuse" in facts.layers:
        yield "the filesystem runs through FUSE"
    elif facts.kind == "folder" and facts.filesystem in _COPYING_FILESYSTEMS:
        yield f"the data passes through {facts.filesystem}"
    hottest = found.get(PEAK_TEMPERATURE)
    if hottest and hottest.value >= _HOT_C:
        yield f"the drive reached {hottest.value:.0f} °C"
    seeks = speed(found, RND4K_Q1, "read")
    in_order = facts.kind == "folder" and short.row.pattern == "sequential"
    if in_order and seeks and seeks.value < HARD_DISK_IOPS:
        yield "it seeks like a hard disk, whose inner tracks are slower than rated"
    is_ours = short.direction == "write" and facts.kind != "imported"
    if is_ours and (short.share or 0) >= _FLUSH_EXPLAINS_FROM_SHARE:
        yield "each pass here includes a flush"
    if short.direction == "write" and facts.used_bytes and facts.free_bytes is not None:
        full = facts.used_bytes / (facts.used_bytes + facts.free_bytes)
        if full >= _NEARLY_FULL_SHARE:
            yield f"the volume is {percent(full)} full"


def why_short(short: RatedFigure, found: Findings) -> str:
    """The causes of a shortfall, as a clause that follows the sentence about it."""
    link = _link(short)
    if link and short.fills_link:
        return link
    seen = [text for flag, text in _SEEN.items() if flag in short.finding.flags]
    if Flag.BUFFERED in short.finding.flags or Flag.CPU_BOUND in short.finding.flags:
        # Either one keeps the queue from filling, so that is not listed as a further cause.
        seen = [text for text in seen if text != _SEEN[Flag.DEPTH_NOT_REACHED]]
    possible = listed(_circumstances(short, found))
    clauses = [listed(filter(None, [link, *seen]))]
    if link and not seen:
        clauses.append("that explains only part of it")
    if possible:
        clauses.append(f"it may be because {possible}")
    return "; ".join(filter(None, clauses)) or "no cause was found"


_CACHED = "but a cache may have served them"


def _without_rating(read: RatedFigure) -> Reply:
    link, limit, advice = read.link, read.link_limit, "Give `spec.rated_read_mb_s` to compare."
    if not link or not limit:
        return Reply(NO_RATING, f"{sentence(str(read))} {advice}", [read.finding])
    text = sentence(
        f"{read}, {percent(read.value / limit)} of what its link carries ({link_in_words(link)})"
    )
    if read.fills_link:
        verdict = "Held back by its link" if is_held_back(link) else "As fast as its link"
        return Reply(verdict, text, [read.finding])
    return Reply(NO_RATING, f"{text} {advice}", [read.finding])


def _as_rated(result: ExperimentResult) -> Reply:
    compared = rated_figures(result)
    if not compared:
        return Reply(NOT_TESTED, "Ratings are for a deep queue, and no imported job has one.")
    rated = [each for each in compared if each.rating]
    rests_on = [each.finding for each in rated or compared[:1]]

    def having(outcome: RatingOutcome) -> list[RatedFigure]:
        return [each for each in rated or compared[:1] if each.outcome == outcome]

    if short := having(RatingOutcome.SHORT):
        text = sentence(f"{short[0]}; {why_short(short[0], findings(result))}")
        more = f" It misses {len(short)} of {len(rated)} ratings." if len(rated) > 1 else ""
        return Reply("No", text + more, rests_on)
    if cached := having(RatingOutcome.CACHED):
        return Reply(UNCLEAR, sentence(f"{cached[0]}, {_CACHED}"), rests_on)
    met = having(RatingOutcome.AS_RATED)
    tally = f" It meets {len(met)} of {len(rated)} ratings" if len(rated) > 1 else ""
    if close := having(RatingOutcome.UNDECIDED):
        text = sentence(f"{close[0]}, but they vary too much to tell")
        if met:
            return Reply("In part", f"{text}{tally} for certain.", rests_on)
        return Reply(UNCLEAR, text, rests_on)
    if met:
        rest = "." if met == rated else "; the rest take more workers than ran here."
        return Reply("Yes", sentence(str(met[0])) + (tally + rest if tally else ""), rests_on)
    if rated:
        clause = f"{rated[0]}, but that rating takes several workers to reach"
        return Reply(UNCLEAR, sentence(clause), rests_on)
    first = compared[0]
    if first.direction == "read" and may_be_cached(first.finding.flags):
        return Reply(UNCLEAR, sentence(f"{first}, {_CACHED}"), rests_on)
    return _without_rating(first)


def _genuine(drive_run: DriveRun) -> Reply:
    if drive_run.kind_of_rival != "real" or is_hosted(drive_run.facts):
        advice = "On a physical drive, `drivelab capacity FOLDER` does."
    else:
        advice = "`drivelab capacity FOLDER` does, on an empty drive."
    return Reply(NOT_TESTED, f"A speed test does not check that it holds what it claims. {advice}")


AS_RATED = Question(
    10,
    "Is it as fast as the box says?",
    "its speed against the box's",
    _as_rated,
    {
        "Yes": "It is as fast as the box says.",
        "No": "It is slower than the box says.",
        "As fast as its link": "It reads as fast as its link allows.",
        "Held back by its link": "Its link holds it back.",
    },
)
GENUINE = DriveQuestion(25, "Is its capacity genuine?", "its true capacity", _genuine, {})
