"""Compares each rating with the matching test, and with the link's limit."""

from dataclasses import dataclass
from enum import StrEnum

from drivelab.analysis.metrics import is_best_pass
from drivelab.analysis.phrases import percent
from drivelab.drives.base import Facts
from drivelab.drives.link import Link
from drivelab.experiments.rated import rows
from drivelab.experiments.rated.findings import speed_at_first
from drivelab.experiments.rated.rows import Row
from drivelab.results.findings import Finding, Findings
from drivelab.results.flagging import has_one_real_link, may_be_cached
from drivelab.results.study import DriveRun
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_number

AS_RATED_SHARE = 0.9
"""A rating is the best that its maker saw: "up to"."""
_LOWEST_SHARE = 0.8
AT_LINK_SHARE = 0.85
# SATA drives stay below this, and are rated with one worker.
_ONE_WORKER_IOPS = 110_000
# Data sheets quote a deep queue, and do not agree on which. The faster of these rows counts.
_DEEP_ROWS = {
    "mb_s": (rows.SEQ1M_Q8, rows.SEQ128K_Q32),
    "iops": (rows.RND4K_Q32_T16, rows.RND4K_Q32),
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
        flags = self.finding.flags
        if (
            self.link
            and self.value * self._unit_bytes > 1.02 * self.link.narrowest.line_bytes_per_s
        ):
            return True
        return Flag.CACHE_SUSPECTED in flags or Flag.MEMORY_BACKED in flags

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
        """Such as `sequential reads (1 MiB, depth 8) reach 3,500 MB/s, 50% of the rated 7,000`."""
        text = f"{self.row.described(self.direction)} reach {self.amount(self.value)}"
        if is_best_pass(self.finding):
            text += " in the best pass"
        if self.rating:
            text += f", {percent(self.value / self.rating)} of the rated {self.amount(self.rating)}"
        return text

    def amount(self, value: float) -> str:
        return f"{format_number(value)} {self.row.unit}"


def rated_figures(drive_run: DriveRun, found: Findings) -> list[RatedFigure]:
    """A figure for each kind of rating that was measured, whether or not `spec` gives it."""
    facts = drive_run.results["rated"].setup.facts
    spec, compared = dict(drive_run.listed.spec), []
    for unit, deep_rows in _DEEP_ROWS.items():
        for direction in rows.DIRECTIONS:
            measured = {row: f for row in deep_rows if (f := speed_at_first(found, row, direction))}
            if measured:
                row = max(measured, key=lambda row: measured[row].value)
                rating = spec[f"rated_{direction}_{unit}"]
                needs_workers = unit == "iops" and (rating or 0) > _ONE_WORKER_IOPS
                lacks = needs_workers and rows.RND4K_Q32_T16 not in measured
                compared.append(RatedFigure(row, direction, measured[row], rating, facts, lacks))
    return compared
