"""What `drivelab analyse` finds in one series, as JSON and as text."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from drivelab.fio.logs.series import PERCENTILES, UNKNOWN, Series
from drivelab.stats.series import Consistency, LevelStep, Shape, Steady, Swings, consistency
from drivelab.values.units import MB, format_duration, format_number
from drivelab.values.words import aligned

PERCENTS = (50, 90, 95, 99, 99.9, 99.99)
METRIC_NAMES = {
    "bandwidth": "bandwidth",
    "iops": "IOPS",
    "lat": "total latency",
    "clat": "completion latency",
    "slat": "submission latency",
    **{name: f"p{percent:g} completion latency" for name, percent in PERCENTILES.items()},
    UNKNOWN: "value",
}
_CONSISTENCY_S = 400.0
_TOO_SHORT = "the log is too short to tell"


def display_unit(unit: str, typical: float) -> tuple[str, float]:
    """A unit that suits values of this size, and how many of `unit` it holds."""
    if unit == "B/s":
        return ("MB/s", MB) if typical >= MB else ("kB/s", 1000)
    if unit == "ns":
        fitting = (pair for pair in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)) if typical >= pair[1])
        return next(fitting, ("ns", 1))
    return ("" if unit == UNKNOWN else unit), 1


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    return value


@dataclass(frozen=True)
class Summary:
    """The analysis of one series. Only rates have a `consistency`, since it treats low as bad."""

    name: str
    paths: Sequence[Path]
    series: Series
    steps: list[LevelStep]
    steady: Steady | None
    swings: Swings | None
    is_too_short: bool
    consistency: Consistency | None

    @property
    def mean(self) -> float:
        return float(np.average(self.series.values, weights=self.series.ios))

    @property
    def label(self) -> str:
        direction = "" if self.series.direction == UNKNOWN else self.series.direction
        label = f"{direction} {METRIC_NAMES[self.series.metric]}".strip()
        column = f" ({self.series.column})" if self.series.column else ""
        return label[0].upper() + label[1:] + column

    def amount(self, value: float) -> str:
        unit, size = display_unit(self.series.unit, value or self.mean)
        return f"{format_number(value / size)} {unit}".strip()

    def as_json(self) -> object:
        series, steady, histogram = self.series, self.steady, self.series.histogram
        latency = histogram and {
            "ios": histogram.count,
            "mean_ns": histogram.mean_ns,
            "min_ns": histogram.min_ns,
            "max_ns": histogram.max_ns,
            "percentiles_ns": {f"{p:g}": histogram.percentile_ns(p) for p in PERCENTS},
        }
        return _rounded(
            {
                "files": [str(path) for path in self.paths],
                "direction": series.direction,
                "metric": series.metric,
                "unit": series.unit,
                "column": series.column or None,
                "interval_s": series.interval_s,
                "intervals": len(series.values),
                "mean": self.mean,
                "steady_from_s": steady and steady.from_s,
                "steady_level": steady and steady.level.value,
                "steady_low": steady and steady.level.low,
                "steady_high": steady and steady.level.high,
                "steps": None if self.is_too_short else [asdict(step) for step in self.steps],
                "swings": self.swings and asdict(self.swings),
                "consistency": self.consistency and asdict(self.consistency),
                "latency": latency,
            }
        )

    @property
    def why_not_steady(self) -> str:
        return _TOO_SHORT if self.is_too_short else "not reached"

    def _steady_text(self) -> str:
        if not self.steady:
            return self.why_not_steady
        level = self.steady.level
        text = f"{self.amount(level.value)} from {self.steady.from_s:g} s"
        if level.is_vague:
            return f"{text} (too uneven for an interval)"
        if not level.has_interval:
            return text
        return f"{text} (within-run 95%: {self.amount(level.low)} to {self.amount(level.high)})"

    def as_text(self) -> str:
        series, amount = self.series, self.amount
        count = f"{len(series.values):,} intervals of {format_duration(series.interval_s)}"
        rows = [
            ("mean", f"{amount(self.mean)} over {count}"),
            ("steady state", self._steady_text()),
        ]
        rows += [
            ("step", f"at {step.time_s:g} s, from {amount(step.before)} to {amount(step.after)}")
            for step in self.steps
        ] or [("steps", _TOO_SHORT if self.is_too_short else "none")]
        if swings := self.swings:
            levels = f"{amount(swings.high)} and {amount(swings.low)}"
            rows.append(("swings", f"alternates between {levels}, {swings.count:,} times"))
        if recent := self.consistency:
            span_s = min(_CONSISTENCY_S, len(series.values) * series.interval_s)
            rows += [
                (f"last {span_s:g} s", f"mean {amount(recent.mean)}"),
                ("", f"1st percentile {amount(recent.first_percentile)}"),
                ("", f"worst {amount(recent.worst)}; stalled {recent.stalled_share:.1%}"),
                ("", f"consistency score {format_number(recent.score)} (mean / deviation)"),
            ]
        if histogram := series.histogram:
            rows.append(("I/Os", f"{histogram.count:,}"))
            rows += [(f"p{p:g}", amount(histogram.percentile_ns(p))) for p in PERCENTS]
            rows.append(("slowest", amount(histogram.max_ns)))
        jobs = f" ({len(self.paths)} jobs together)" if len(self.paths) > 1 else ""
        name = self.name.encode(errors="backslashreplace").decode()
        return "\n".join([f"{self.label}: {name}{jobs}", *aligned(rows, 12)])


def summarise(name: str, paths: Sequence[Path], series: Series) -> Summary:
    time_s, values = series.time_s, series.values
    recent = consistency(time_s, values, _CONSISTENCY_S) if series.is_rate else None
    shape = Shape(time_s, values, series.ios)
    steady = None if shape.is_steady_only_on_average else shape.steady
    if steady:
        steady = Steady(steady.from_s, steady.level.on_log_scale())
    return Summary(
        name, paths, series, shape.steps, steady, shape.swings, shape.is_too_short, recent
    )
