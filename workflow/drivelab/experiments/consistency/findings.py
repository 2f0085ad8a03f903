"""Steady speed, its evenness and its cost in flash writes, for each amount of spare area."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import STEADY_FROM
from drivelab.analysis.phrases import percent
from drivelab.experiments.consistency.plan import DEFAULT, GAUGE, STEADY
from drivelab.plans.articles import spare_bytes, steady_bytes
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats import series
from drivelab.stats.arrays import Floats, Mask, batch_means
from drivelab.stats.intervals import Estimate, mean_of_series, ratio
from drivelab.values.flags import Flag
from drivelab.values.units import GIB

STEADY_IOPS = Metric("steady-iops", "IOPS", Better.HIGHER, "IOPS at the end")
EVENNESS = (
    Metric("mean-iops", "IOPS", Better.HIGHER, "Mean"),
    Metric("first-percentile-iops", "IOPS", Better.HIGHER, "1st percentile"),
    Metric("worst-iops", "IOPS", Better.HIGHER, "Worst"),
    Metric("stalled-share", "share", Better.LOWER, "Stalled"),
    Metric("consistency-score", "ratio", Better.HIGHER, "Score"),
)
SPARE_FACTOR = Metric("spare-factor", "share")
UNUSED_CAPACITY = Metric("unused-capacity", "share")
AMPLIFICATION = Metric("write-amplification", "ratio", Better.LOWER)
GAIN = Metric("gain-over-default", "ratio")
_ZOOM_SHARE = 1400 / 2000
_ARTICLE_S, _SCORED_S = 2000, 400
_SETTLING_SHARE = 0.3
_FEWEST_SWINGING, _LEVEL_THIRDS = 600, 0.95
_ARTICLE_SPARE = 0.25
_FEWEST_INTERVALS = 4
_FEWEST_COUNTER_STEPS = 20
TOO_SHORT = (
    "The run left too short a log of random writes. Use a larger `scale`, or a shorter "
    "`log_interval`."
)


@dataclass(frozen=True, eq=False)
class Run:
    """One log of random writes. What is unknown is NaN."""

    result: ExperimentResult
    condition: str
    measurement: str
    time_s: Floats
    iops: Floats

    @property
    def name(self) -> str:
        condition, log = self.condition, self.measurement
        if self.result.setup.is_imported:
            return log if log.startswith(condition) else f"{condition}, {log}"
        return DEFAULT if condition == DEFAULT else f"{condition.removeprefix('spare-')}% spare"

    @cached_property
    def rows(self) -> pd.DataFrame:
        own = {"measurement": self.measurement} if self.result.setup.is_imported else {}
        return self.result.measurements(condition=self.condition, workload=STEADY, **own)

    def _figure(self, column: str) -> float:
        return float(self.rows[column].astype(float).max())

    @property
    def written_bytes(self) -> float:
        return float(self.rows["moved_bytes"].sum())

    @cached_property
    def spare_factor(self) -> float:
        """The spare area as a share of raw flash if its size is known, else of capacity."""
        return self._figure("spare_factor")

    @property
    def unused_share(self) -> float:
        """The share of capacity left unwritten, which some call over-provisioning."""
        if math.isnan(self.spare_factor):
            return math.nan
        return 1 - self._figure("span_bytes") / self.result.setup.facts.capacity_bytes

    @cached_property
    def worn_from_s(self) -> float | None:
        """When enough had been written for a level log to count as steady; None if never."""
        facts, span = self.result.setup.facts, self._figure("span_bytes")
        if self.result.setup.is_imported:
            # The drive's size is unknown, so only the fall shows that garbage collection began.
            drops = series.Shape(self.time_s, self.iops).lasting_drops
            return drops[0].time_s if drops else None
        if math.isnan(self.spare_factor) or self.written_bytes < 0.999 * steady_bytes(facts, span):
            return None
        done = np.cumsum(self.iops) / self.iops.sum() * self.written_bytes
        worn_bytes = spare_bytes(facts, span) + _SETTLING_SHARE * span
        return float(np.interp(worn_bytes, done, self.time_s))

    @cached_property
    def interval_s(self) -> float:
        return float(pd.Series(self.time_s).diff().median())

    @property
    def in_zoom(self) -> Mask:
        """Which intervals lie in the article's window, or in the same share of a shorter run."""
        end_s = min(float(self.time_s[-1]), _ARTICLE_S)
        return (self.time_s >= float(f"{_ZOOM_SHARE * end_s:.2g}")) & (self.time_s <= end_s)

    @cached_property
    def steady(self) -> series.Steady | None:
        if self.worn_from_s is None:
            return None
        late = self.time_s > self.worn_from_s
        if found := series.steady_state(self.time_s, self.iops):
            late &= self.time_s > found.from_s
            return series.Steady(found.from_s, mean_of_series(self.iops[late]).on_log_scale())
        # A worn drive that swings slowly, as with heat, is steady if its thirds agree.
        thirds = batch_means(self.iops[late], 3) if late.sum() >= _FEWEST_SWINGING else [0, 1]
        if min(thirds) < _LEVEL_THIRDS * max(thirds) or self.result.setup.is_imported:
            return None
        return series.Steady(self.worn_from_s, mean_of_series(self.iops[late]).on_log_scale())

    @cached_property
    def level(self) -> Estimate:
        """IOPS in steady state or, if that was not reached, at the end."""
        if self.steady:
            return self.steady.level
        return mean_of_series(self.iops[self.time_s > _ZOOM_SHARE * self.time_s[-1]]).on_log_scale()

    @cached_property
    def amplification(self) -> float:
        """Write amplification in the writes after the run; NaN if the counter is too coarse."""
        rows = self.result.measurements(condition=self.condition, workload=GAUGE)
        health = self.result.drive_run.record.health_after
        step_bytes = health.flash_resolution_bytes if health else GIB
        flash_bytes = rows["drive_flash_written_bytes"].sum()
        if flash_bytes < _FEWEST_COUNTER_STEPS * step_bytes:
            return math.nan
        return float(flash_bytes / rows["moved_bytes"].sum())

    @property
    def flags(self) -> set[Flag]:
        own = flags_of_rows(self.rows)
        return own | {Flag.WITHIN_RUN} | (set() if self.steady else {Flag.NOT_STEADY})


def knows_flash(result: ExperimentResult) -> bool:
    facts = result.setup.facts
    return (facts.flash_bytes or 0) > facts.capacity_bytes


@cache
def runs(result: ExperimentResult) -> list[Run]:
    """The runs in the order measured: the default, then more and more spare area."""
    table = result.table("series", workload=STEADY, direction="write").dropna(subset="iops")
    found = []
    for condition, rows in table.groupby("condition", sort=False):
        logs = [(str(name), own) for name, own in rows.groupby("measurement", sort=False)]
        # Our own further runs follow the first without a break.
        for parts in [[log] for log in logs] if result.setup.is_imported else [logs]:
            starts = np.cumsum([0, *(own["time_s"].max() for _, own in parts)])
            time_s = np.concatenate(
                [own["time_s"] + at for (_, own), at in zip(parts, starts, strict=False)]
            )
            iops = np.concatenate([own["iops"].to_numpy(float) for _, own in parts])
            if len(iops) >= _FEWEST_INTERVALS:
                found.append(Run(result, str(condition), parts[0][0], time_s, iops))
    return found


def sweep(result: ExperimentResult) -> list[Run]:
    """The runs whose spare area is known, if the default is among them."""
    known = [run for run in runs(result) if not math.isnan(run.spare_factor)]
    return known if known and known[0].condition == DEFAULT else []


def why_no_sweep(result: ExperimentResult) -> str | None:
    if len(sweep(result)) > 1:
        return None
    facts = result.setup.facts
    if result.setup.is_imported:
        return "Imported results do not give their spare area. Measure with `consistency`."
    if facts.kind == "folder":
        return "A smaller file gives a drive no more spare area. Test it as a `device`."
    if "erase" in facts.cannot:
        return f"Unused space is spare only once it is erased. {facts.cannot['erase']}"
    if not runs(result):
        return TOO_SHORT
    if not sweep(result):
        return "Only part of the drive was written. Use `scale: thorough`, or `span: null`."
    return "Only one amount of spare area was measured. Add a larger one to `spare_percents`."


def nearest_to_article(result: ExperimentResult) -> Run:
    """The run whose spare area is nearest to the article's. Its result plays no part."""
    return min(sweep(result)[1:], key=lambda run: abs(run.spare_factor - _ARTICLE_SPARE))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    for run in runs(result):
        window_s = min(_SCORED_S, float(f"{run.time_s[-1] / 2:.2g}"))
        even = series.consistency(run.time_s, run.iops, window_s)
        scored = round(window_s / run.interval_s)
        evenness = (even.mean, even.first_percentile, even.worst, even.stalled_share, even.score)
        steady_from_s = run.steady.from_s if run.steady else math.nan
        tags = {"window_s": window_s, "interval_s": run.interval_s}
        tags |= {"spare_percent": 100 * run.spare_factor} if run in sweep(result) else {}
        for metric, figure in [
            (STEADY_IOPS, run.level),
            (STEADY_FROM, Estimate.exact(steady_from_s, len(run.iops))),
            *zip(EVENNESS, (Estimate.exact(each, scored) for each in evenness), strict=True),
            (SPARE_FACTOR, Estimate.exact(run.spare_factor)),
            (UNUSED_CAPACITY, Estimate.exact(run.unused_share)),
            (AMPLIFICATION, Estimate.exact(run.amplification)),
        ]:
            found = result.finding(run.name, metric, figure, run.flags, **tags)
            yield found.from_rows(run.rows.index)
    for run in sweep(result)[1:]:
        default = sweep(result)[0]
        gain = ratio(run.level, default.level)
        yield result.finding(run.name, GAIN, gain, run.flags | default.flags)


def _spare_area_helps(result: ExperimentResult) -> Effect | str:
    if reason := why_no_sweep(result):
        return reason
    default, roomy = sweep(result)[0], nearest_to_article(result)
    if default.worn_from_s is None or roomy.worn_from_s is None:
        return (
            "A run ended before it had written through its spare area and half a drive more. "
            "Raise `steady_limit`."
        )
    note = f"One run at {percent(roomy.spare_factor)} spare against one at the default."
    is_steady = default.steady and roomy.steady
    unsettled = None if is_steady else Reason("Speed had not settled.", "Raise `time`.")
    return Effect.of(findings(result).of(GAIN, condition=roomy.name), note, unsettled)


CLAIMS = [Claim("spare-area-helps", "consistency-spare-speed", _spare_area_helps, 1.1)]
