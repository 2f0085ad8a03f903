"""One long transfer's speed over time, and where that speed drops for good."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import Estimate, mean_of_series
from drivelab.stats.series import Cycles, LevelStep, Shape
from drivelab.values.units import MB

FEWEST_INTERVALS = 8
_MOST_DRAWN = 1500
_LARGEST_BUFFER_MB, _BUFFER_SHARE = 1000, 0.05


@dataclass(frozen=True)
class Drop:
    time_s: float
    at_mb: float
    before_mb_s: float
    after_mb_s: float


@dataclass(frozen=True, eq=False)
class SpeedCurve:
    """Running totals, from zero: `done_mb[i]` had been moved at `time_s[i]`."""

    done_mb: Floats
    time_s: Floats

    @classmethod
    def of(cls, progress: pd.DataFrame) -> Self:
        done_mb, time_s = progress["done_bytes"].to_numpy(float) / MB, progress["time_s"]
        return cls(np.append(0, done_mb), np.append(0, time_s.to_numpy(float)))

    @property
    def size_mb(self) -> float:
        return float(self.done_mb[-1])

    @property
    def seconds(self) -> float:
        return float(self.time_s[-1])

    def done_by(self, time_s: float) -> float:
        return float(np.interp(time_s, self.time_s, self.done_mb))

    def time_of(self, done_mb: float) -> float:
        """When this much had been moved. The time of the whole includes any final stall."""
        at_end = done_mb >= self.size_mb
        return self.seconds if at_end else float(np.interp(done_mb, self.done_mb, self.time_s))

    def speed(self, start_s: float, end_s: float) -> float:
        return (self.done_by(end_s) - self.done_by(start_s)) / max(end_s - start_s, 1e-9)

    @cached_property
    def intervals(self) -> tuple[Floats, Floats]:
        """End times and speeds of equal intervals. An uneven log is resampled."""
        gaps = np.diff(self.time_s)
        if len(gaps) > 1 and np.ptp(gaps[:-1]) < 1e-6:
            return self.time_s[1:], np.diff(self.done_mb) / np.maximum(gaps, 1e-9)
        count = min(max(len(gaps) // 3, min(len(gaps), 32)), max(100, int(self.seconds)))
        edges = np.linspace(0, self.seconds, count + 1)
        return edges[1:], np.diff(np.interp(edges, self.time_s, self.done_mb)) / np.diff(edges)

    def thinned(self) -> tuple[Floats, Floats, Floats]:
        """The intervals to be drawn: their ends, the MB done by then, and their speeds."""
        ends, speeds = self.intervals
        done = np.interp(ends, self.time_s, self.done_mb)
        if len(ends) <= _MOST_DRAWN:
            return ends, done, speeds
        # The start keeps more detail, since a cache may be small.
        places = np.linspace(0, 1, _MOST_DRAWN) ** 1.5 * (len(ends) - 1)
        kept = np.unique(places.round().astype(int))
        ends, done = ends[kept], done[kept]
        return ends, done, np.diff(done, prepend=0) / np.diff(ends, prepend=0)

    def between(self, start_s: float, end_s: float) -> Floats:
        ends, speeds = self.intervals
        return np.asarray(speeds[(start_s + ends[0] / 2 < ends) & (ends < end_s + ends[0] / 2)])

    def level(self, start_s: float, end_s: float) -> Estimate:
        """Bytes over elapsed time, with an interval from within the run."""
        # The interval at either end may lie partly in the next stage.
        scatter = mean_of_series(self.between(start_s, end_s)[1:-1])
        margin = scatter.high - scatter.value
        speed = self.moved_mb(start_s, end_s) / max(end_s - start_s, 1e-9)
        return Estimate.around(speed, margin, scatter.n).on_log_scale()

    def moved_mb(self, start_s: float, end_s: float) -> float:
        """MB moved between two times. At a drop, its exact position is used."""
        at_mb = {drop.time_s: drop.at_mb for drop in self.drops}
        return at_mb.get(end_s, self.done_by(end_s)) - at_mb.get(start_s, self.done_by(start_s))

    def taken_fast(self, fast_mb_s: float, slow_mb_s: float) -> float:
        """MB written at the fast speed: up to its greatest lead over the mean of the two."""
        lead_mb = self.done_mb - self.time_s * (fast_mb_s + slow_mb_s) / 2
        return float(self.done_mb[np.argmax(lead_mb)])

    @cached_property
    def shape(self) -> Shape:
        return Shape(*self.intervals)

    @property
    def cycles(self) -> Cycles | None:
        return self.shape.cycles

    @cached_property
    def drops(self) -> list[Drop]:
        if len(self.intervals[0]) < FEWEST_INTERVALS:
            return []
        # A burst this small is the drive's memory filling, which a hard disk has too.
        buffer_mb = min(_LARGEST_BUFFER_MB, _BUFFER_SHARE * self.size_mb)
        found = map(self._placed, self.shape.lasting_drops)
        # A drop at the very end is too brief to be called lasting.
        return [drop for drop in found if buffer_mb < drop.at_mb < 0.99 * self.size_mb]

    def _placed(self, step: LevelStep) -> Drop:
        """Locates a drop inside its interval, where the lines of the two speeds meet."""
        reach_s = 1.01 * float(self.intervals[0][0])
        start_s, end_s = max(step.time_s - reach_s, 0), min(step.time_s + reach_s, self.seconds)
        share = (self.speed(start_s, end_s) - step.after) / (step.before - step.after)
        fast_s = float(np.clip(share, 0, 1)) * (end_s - start_s)
        at_mb = min(self.done_by(start_s) + step.before * fast_s, self.done_by(end_s))
        return Drop(start_s + fast_s, at_mb, step.before, step.after)
