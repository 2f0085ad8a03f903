"""A finding: one figure, with all that is needed to show it, compare it or doubt it."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum

from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.schema import Basis

type Tag = str | int | float
type Wanted = Tag | tuple[Tag, ...]
"""A value of a tag, or several in the order wanted."""
type Key = tuple[str, str, str]
"""Experiment, condition and metric: the same figure on any drive and in any run."""

_PLAIN_NUMBERS = ("ratio", "share")
_UNSETTLED = {Flag.SCALED_DOWN, Flag.NOT_STEADY}
_UNITS_IN_COLUMNS = {"µs": "us", "°C": "c", "%": "percent"}


class Better(IntEnum):
    LOWER = -1
    NEITHER = 0
    HIGHER = 1


@dataclass(frozen=True)
class Metric:
    name: str
    """As in findings.csv."""
    unit: str
    better: Better = Better.NEITHER
    words: str = ""
    """For an axis or a column, where the name will not do."""

    @property
    def label(self) -> str:
        return self.words or self.name.replace("-", " ").capitalize()

    @property
    def shown_unit(self) -> str:
        return "" if self.unit in _PLAIN_NUMBERS else self.unit

    @property
    def heading(self) -> str:
        """The metric as a heading, such as `Speed (MB/s)`."""
        has_unit = self.shown_unit.lower() in self.label.lower().split() or not self.shown_unit
        return self.label if has_unit else f"{self.label} ({self.unit})"

    @property
    def column(self) -> str:
        """The metric as a column name, such as `throughput_mb_s`."""
        unit = _UNITS_IN_COLUMNS.get(self.unit, self.shown_unit.lower())
        name = self.name if self.name.endswith(unit) else f"{self.name}_{unit}"
        return re.sub(r"[-/]", "_", name).replace(".", "")


@dataclass(frozen=True)
class Finding:
    drive: str
    run: str
    basis: Basis
    experiment: str
    condition: str
    metric: Metric
    estimate: Estimate
    flags: frozenset[Flag] = frozenset()
    tags: dict[str, Tag] = field(default_factory=dict, hash=False)
    """What the condition is made of, such as a depth. Charts and tables are laid out by these."""
    rows: tuple[int, ...] = field(default=(), compare=False, repr=False)
    """For a speed: the rows of its experiment's `measurements` that it comes from, by position."""

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def key(self) -> Key:
        return self.experiment, self.condition, self.metric.name

    def from_rows(self, positions: Iterable[int]) -> "Finding":
        return replace(self, rows=tuple(map(int, positions)))

    def tagged(self, **tags: Tag) -> "Finding":
        return replace(self, tags=self.tags | tags)

    def tag(self, name: str) -> Tag:
        """`condition` and `metric` count as tags. One that it lacks is empty."""
        return {"condition": self.condition, "metric": self.metric.label, **self.tags}.get(name, "")


class Findings(list[Finding]):
    def where(self, *metrics: Metric, **tags: Wanted) -> "Findings":
        """The known ones with these tags and, if any are given, these metrics in their order."""
        found = [each for each in self if each.is_known]
        if metrics:
            found = [each for metric in metrics for each in found if each.metric == metric]
        for name, wanted in tags.items():
            values = wanted if isinstance(wanted, tuple) else (wanted,)
            found = [each for value in values for each in found if each.tag(name) == value]
        return Findings(found)

    def having(self, tag: str) -> "Findings":
        return Findings(each for each in self.where() if tag in each.tags)

    def get(self, metric: Metric, **tags: Tag) -> Finding | None:
        return next(iter(self.where(metric, **tags)), None)

    def of(self, metric: Metric, **tags: Tag) -> Finding:
        """The finding with this metric and tags, even if its value is unknown. Raises KeyError."""
        for each in self:
            if each.metric == metric and all(each.tag(name) == tags[name] for name in tags):
                return each
        raise KeyError(metric.name, tags)


def flags_of(findings: Iterable[Finding]) -> frozenset[Flag]:
    return frozenset(flag for each in findings for flag in each.flags)


def is_unsettled(findings: Iterable[Finding]) -> bool:
    """Whether any of these findings has no right to be called sustained or steady."""
    return bool(flags_of(findings) & _UNSETTLED)
