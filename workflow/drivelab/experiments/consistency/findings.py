"""Steady speed, its evenness and its cost in flash writes, for each amount of spare area."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd

from drivelab.analysis.claims import Effect
from drivelab.analysis.findings import Finding, Headline, exact
from drivelab.analysis.phrases import percent
from drivelab.experiments.consistency.plan import DEFAULT, GAUGE, STEADY
from drivelab.flags import Flag
from drivelab.stats import series
from drivelab.stats.amplification import desnoyers_greedy
from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import Estimate, mean_of_series, ratio
from drivelab.study.model import Trial
from drivelab.units import GIB

_ZOOM_SHARE = 1400 / 2000
_SCORED_S = 400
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

    trial: Trial
    condition: str
    measurement: str
    name: str
    time_s: Floats
    iops: Floats

    def _figure(self, column: str) -> float:
        rows = self.trial.measurements(condition=self.condition, measurement=self.measurement)
        return float(rows[column].astype(float).max()) if column in rows else math.nan

    @cached_property
    def spare_factor(self) -> float:
        """Against raw flash where its size is known, else against capacity."""
        return self._figure("spare_factor")

    @property
    def unused_share(self) -> float:
        """Of the capacity: the other meaning of over-provisioning."""
        if math.isnan(self.spare_factor):
            return math.nan
        return 1 - self._figure("span_bytes") / self.trial.protocol.facts.capacity_bytes

    @property
    def used_up_spare(self) -> bool:
        """Until then a drive has no need to collect garbage, however level its log."""
        spare_bytes = self._figure("span_bytes") * self.spare_factor / (1 - self.spare_factor)
        return not self._figure("moved_bytes") < 2 * spare_bytes

    @property
    def interval_s(self) -> float:
        return float(pd.Series(self.time_s).diff().median())

    @property
    def zoom_from_s(self) -> float:
        return float(f"{_ZOOM_SHARE * self.time_s[-1]:.2g}")

    @property
    def scored_s(self) -> float:
        return min(_SCORED_S, float(f"{self.time_s[-1] / 2:.2g}"))

    @cached_property
    def steady(self) -> series.Steady | None:
        return series.steady_state(self.time_s, self.iops) if self.used_up_spare else None

    @cached_property
    def level(self) -> Estimate:
        """In steady state or, failing that, at the end."""
        if self.steady:
            return self.steady.level
        return mean_of_series(self.iops[self.time_s > self.zoom_from_s])

    @cached_property
    def evenness(self) -> series.Consistency:
        return series.consistency(self.time_s, self.iops, self.scored_s)

    @cached_property
    def amplification(self) -> float:
        """From the writes that follow the run, where the counter is fine enough for them."""
        rows = self.trial.measurements(condition=self.condition, workload=GAUGE)
        if rows.empty or "drive_flash_written_bytes" not in rows:
            return math.nan
        health = self.trial.subject.record.health_after
        step_bytes = health.flash_resolution_bytes if health else GIB
        flash_bytes = rows["drive_flash_written_bytes"].sum()
        if flash_bytes < _FEWEST_COUNTER_STEPS * step_bytes:
            return math.nan
        return float(flash_bytes / rows["moved_bytes"].sum())

    @property
    def modelled_amplification(self) -> float:
        return desnoyers_greedy(self.spare_factor) if knows_flash(self.trial) else math.nan

    @property
    def flags(self) -> set[Flag]:
        own = self.trial.flags(condition=self.condition, measurement=self.measurement)
        return own | {Flag.WITHIN_RUN} | (set() if self.steady else {Flag.NOT_STEADY})


def knows_flash(trial: Trial) -> bool:
    facts = trial.protocol.facts
    return (facts.flash_bytes or 0) > facts.capacity_bytes


def _name(trial: Trial, condition: str, measurement: str) -> str:
    if trial.protocol.scale is None:
        return measurement if measurement.startswith(condition) else f"{condition}, {measurement}"
    return DEFAULT if condition == DEFAULT else f"{condition.removeprefix('spare-')}% spare"


@cache
def runs(trial: Trial) -> list[Run]:
    """In the order measured: the default, then more and more spare area."""
    table = trial.table("series", workload=STEADY, direction="write")
    if table.empty or "iops" not in table:
        return []
    found = []
    logs = table.dropna(subset="iops").groupby(["condition", "measurement"], sort=False)
    for keys, rows in logs:
        condition, measurement = map(str, keys)
        if len(rows) >= _FEWEST_INTERVALS:
            time_s, iops = rows.sort_values("time_s")[["time_s", "iops"]].to_numpy(float).T
            name = _name(trial, condition, measurement)
            found.append(Run(trial, condition, measurement, name, time_s, iops))
    return found


def sweep(trial: Trial) -> list[Run]:
    """The runs whose spare area is known, if the default is among them."""
    known = [run for run in runs(trial) if not math.isnan(run.spare_factor)]
    return known if known and known[0].condition == DEFAULT else []


def why_no_sweep(trial: Trial) -> str | None:
    if len(sweep(trial)) > 1:
        return None
    facts = trial.protocol.facts
    if trial.protocol.scale is None:
        return "Imported results do not give their spare area. Measure with `consistency`."
    if facts.kind == "folder":
        return "A smaller file gives a drive no more spare area. Test it as a `device`."
    if "erase" in facts.cannot:
        return f"Unused space is spare only once it is erased. {facts.cannot['erase']}"
    if not runs(trial):
        return TOO_SHORT
    if not sweep(trial):
        return "Only part of the drive was written. Use `scale: review`, or `span: null`."
    return "Only one amount of spare area was measured. Add a larger one to `spare_percents`."


def nearest_to_article(trial: Trial) -> Run:
    """Chosen by its spare area, never by its result."""
    return min(sweep(trial)[1:], key=lambda run: abs(run.spare_factor - _ARTICLE_SPARE))


def gain(run: Run) -> Estimate:
    return ratio(run.level, sweep(run.trial)[0].level)


def modelled_gain(run: Run) -> float:
    return sweep(run.trial)[0].modelled_amplification / run.modelled_amplification


def findings(trial: Trial) -> Iterator[Finding]:
    for run in runs(trial):
        yield Finding(run.name, "steady-iops", run.level, "IOPS", run.flags)
        even, scored = run.evenness, round(run.scored_s / run.interval_s)
        for metric, value, unit, n in [
            ("steady-from", run.steady.from_s if run.steady else math.nan, "s", len(run.iops)),
            ("mean-iops", even.mean, "IOPS", scored),
            ("first-percentile-iops", even.first_percentile, "IOPS", scored),
            ("worst-iops", even.worst, "IOPS", scored),
            ("stalled-share", even.stalled_share, "share", scored),
            ("consistency-score", even.score, "ratio", scored),
            ("spare-factor", run.spare_factor, "share", 1),
            ("unused-capacity", run.unused_share, "share", 1),
            ("write-amplification", run.amplification, "ratio", 1),
        ]:
            if not math.isnan(value):
                yield Finding(run.name, metric, exact(value, n), unit, run.flags)
    for run in sweep(trial)[1:]:
        flags = run.flags | sweep(trial)[0].flags
        yield Finding(run.name, "gain-over-default", gain(run), "ratio", flags)


def _spare_area_helps(trial: Trial) -> Effect | str:
    if reason := why_no_sweep(trial):
        return reason
    default, roomy = sweep(trial)[0], nearest_to_article(trial)
    if not (default.used_up_spare and roomy.used_up_spare):
        return "A run ended before it had worked through its spare area. Raise `time`."
    note = f"One run at {percent(roomy.spare_factor)} spare against one at the default."
    if default.steady and roomy.steady:
        short = "The runs were short for a drive of this size. Use `scale: review`."
        return Effect(gain(roomy), note, short if trial.protocol.scaled_down else None)
    note += " Speed had not settled, so their ends are compared."
    return Effect(gain(roomy), note, "A longer `time` may show a gain.")


EFFECTS = {"spare-area-helps": _spare_area_helps}
HEADLINES = [Headline("Sustained random write", DEFAULT, "steady-iops")]
