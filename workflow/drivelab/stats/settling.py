"""Whether, and from which point, the last stage of a series is steady."""

import math

import numpy as np

from drivelab.stats.arrays import Floats, batch_means, moving_means, robust_deviation
from drivelab.stats.autocorrelation import margin_of_slope
from drivelab.stats.intervals import Estimate
from drivelab.stats.stalls import bridged

FEWEST_POINTS = 8
# Shares of the level, after SNIA's rule.
LARGEST_DRIFT = 0.1
LARGEST_EXCURSION = 0.2
# A log that has changed level may be changing still, so it is held to these instead.
LARGEST_DRIFT_AFTER_CHANGE = 0.05
LARGEST_DRIFT_AFTER_DIP = 0.03
STANDARD_ERRORS = 3


def settles_at(stage: Floats, *, after_step: bool) -> int | None:
    """The first steady index. The last half, third or quarter must show what steady is."""
    if len(stage) < FEWEST_POINTS:
        return None
    if np.ptp(stage) == 0:
        return 0
    overall = _drift(stage, confidence=0.98)
    drifts = _drifts(stage, overall)
    for parts in (2, 3, 4):
        tail = stage[-max(len(stage) // parts, FEWEST_POINTS) :]
        if _has_levelled(tail, overall if drifts else None) and not _wanders(tail):
            onset = _onset(stage, tail)
            return _at_final_level(stage, onset) if after_step or onset else onset
    return None


def _at_final_level(stage: Floats, onset: int) -> int | None:
    """Leaves out what remains of a dip or an overshoot. None if the log has not left them."""
    running = bridged(stage)
    while (length := len(stage) - onset) >= max(len(stage) // 4, FEWEST_POINTS):
        approach, rest = running[max(onset - length // 2, 0) : onset], running[onset:]
        climbed = onset > 0 and approach.mean() < (1 - LARGEST_DRIFT_AFTER_DIP) * rest.mean()
        if _moves(rest, LARGEST_DRIFT_AFTER_DIP if climbed else LARGEST_DRIFT_AFTER_CHANGE):
            onset += max(length // 16, 1)
        elif not climbed:
            return onset
        else:
            # The top of an overshoot is level too, but brief beside the climb to it. And noise
            # hides the last of a climb, which would lower the level.
            return onset + length // 4 if length >= onset * 2 / 3 else None
    return None


def _moves(values: Floats, share: float) -> bool:
    """Whether the line through the values, or either end of them, clearly leaves their level."""
    means = batch_means(values, min(max(len(values) // 12, FEWEST_POINTS), 24))
    n = len(means)
    # Second differences hold the noise and almost nothing of a slow curve.
    scatter = math.sqrt(np.mean(np.diff(means, 2) ** 2) / 6)
    x = np.arange(n) - (n - 1) / 2
    contrasts = [x * n / (x * x).sum()]
    for count in {max(n // 12, 2), max(n // 6, 2), n // 3}:
        opening = np.where(np.arange(n) < count, 1 / count, -1 / (n - count))
        contrasts += [opening, opening[::-1]]
    allowed = share * abs(means.mean())
    return any(
        abs(weights @ means) > max(allowed, STANDARD_ERRORS * scatter * np.linalg.norm(weights))
        for weights in contrasts
    )


def _drift(values: Floats, confidence: float) -> Estimate:
    """The least-squares change from one point to the next."""
    x: Floats = np.arange(len(values), dtype=np.float64)
    x -= x.mean()
    slope = float((x * values).sum() / (x * x).sum())
    margin = margin_of_slope(x, values - values.mean() - slope * x, confidence)
    return Estimate.around(slope, margin, len(values))


def _drifts(stage: Floats, drift: Estimate) -> bool:
    """Significantly, or by too much to call steady even though the noise might explain it."""
    change = abs(drift.value) * len(stage)
    level = abs(float(stage[len(stage) // 2 :].mean()))
    scatter = float((stage - drift.value * np.arange(len(stage))).std())
    if change > max(LARGEST_EXCURSION * level, 2.5 * scatter):
        return True
    return change > LARGEST_DRIFT * level and not drift.low <= 0 <= drift.high


def _has_levelled(tail: Floats, overall: Estimate | None) -> bool:
    """A short piece of any ramp looks flat, so the tail must be flatter than any overall drift."""
    allowed = LARGEST_DRIFT * abs(tail.mean())
    drift = _drift(tail, confidence=0.95)
    if abs(drift.value) * len(tail) > allowed and not drift.low <= 0 <= drift.high:
        return False
    if overall is None:
        return True
    if abs(drift.value) * overall.n <= allowed / 2 and drift.high - drift.low <= allowed / len(
        tail
    ):
        return True
    flatter = abs(drift.value) < abs(overall.value) / 2
    return flatter and not drift.low <= overall.value <= drift.high


def _wanders(tail: Floats) -> bool:
    """Wide swings that are slow. Quick ones, such as stop-and-go, are a steady state."""
    if np.ptp(batch_means(tail, 5)) <= LARGEST_EXCURSION * abs(tail.mean()):
        return False
    means = batch_means(tail, 16)
    von_neumann_ratio = np.mean(np.diff(means) ** 2) / means.var(ddof=1)
    return bool(von_neumann_ratio < 0.8)


def _onset(stage: Floats, tail: Floats) -> int:
    """The end of the opening stretch that keeps leaving the tail's band, at any smoothing."""
    level = float(tail.mean())
    latest = len(stage) - len(tail)
    onset = 0
    width = 1
    while width <= max(len(tail) // 8, 1):
        away = moving_means(stage, width) - level
        noise = math.sqrt(np.mean(away[latest:] ** 2))
        distance = np.abs(away[: latest + 1])
        outside = distance > max(LARGEST_DRIFT * abs(level), 3 * noise)
        # A lone dip later on does not outweigh the steady stretch before it.
        end = int(np.argmax(np.append(0, np.cumsum(outside - 0.25))))
        if end:
            close = max(LARGEST_DRIFT / 4 * abs(level), robust_deviation(away[latest:]))
            arrived = np.flatnonzero(distance[end:] <= close)
            onset = max(onset, end + int(arrived[0]) if len(arrived) else latest)
        width *= 3
    return onset
