"""Falls that only show once the slopes on both sides are allowed for.

A drive that loses a fifth of its speed and then creeps back has no two levels to compare. So a
line is fitted on each side of every point, and the fall is the gap between their ends.
"""

import math

import numpy as np

from drivelab.stats.arrays import Floats, batch_means, best_split, robust_deviation
from drivelab.stats.edges import SMALLEST_STEP, Edge

SHORTEST_SIDE = 30
# Each side is reduced to this many means, which calms quick scatter and bounds the work.
BATCHES = 10
STANDARD_ERRORS = 6


def find_sloping_falls(values: Floats, start: int, stop: int) -> list[Edge]:
    """Within one stage. Each side of a fall covers at least a twentieth of the whole log."""
    stage = values[start:stop]
    side = len(stage) // 3
    while side >= max(SHORTEST_SIDE, len(values) // 20):
        if fall := _greatest_fall(stage, side):
            index = start + fall.index
            return [
                *find_sloping_falls(values, start, index),
                Edge(index, fall.before, fall.after),
                *find_sloping_falls(values, index, stop),
            ]
        side = side * 2 // 3
    return []


def _greatest_fall(stage: Floats, side: int) -> Edge | None:
    batch = side // BATCHES
    side = batch * BATCHES
    means = batch_means(stage[: len(stage) // batch * batch], len(stage) // batch)
    # A line's value at its end is a weighted sum of its points.
    x: Floats = np.arange(BATCHES, dtype=np.float64) - (BATCHES - 1) / 2
    end = 1 / BATCHES + x * (BATCHES / 2) / (x * x).sum()
    falls = np.correlate(means, np.concatenate([end, -end[::-1]]))
    rough = (int(np.argmax(falls)) + BATCHES) * batch
    index = rough - 2 * batch + best_split(stage[rough - 2 * batch : rough + 2 * batch], batch)
    if not side <= index <= len(stage) - side:
        return None
    near = batch_means(stage[index - side : index + side], 2 * BATCHES)
    before, after = float(near[:BATCHES] @ end), float(near[BATCHES:] @ end[::-1])
    if not 0 < after <= (1 - SMALLEST_STEP) * before:
        return None
    if np.median(near[:BATCHES]) - np.median(near[BATCHES:]) < (before - after) / 3:
        return None  # A passing dip or surge.

    x = np.arange(-BATCHES, BATCHES, dtype=np.float64) + 0.5
    misfit = _misfit(near, x, np.abs(x), np.sign(x))
    # Twenty means may be quiet by luck, so the rest of the stage has a say.
    usual = robust_deviation(np.diff(means)) / math.sqrt(2)
    scatter = max(math.sqrt(misfit / (len(near) - 4)), usual)
    if before - after <= STANDARD_ERRORS * scatter * math.sqrt(2 * end @ end):
        return None
    ramps = [np.clip(x, -reach, reach) for reach in (2, 3, 5)]
    if min(_misfit(near, x, np.abs(x), ramp) for ramp in ramps) - misfit <= 4 * scatter**2:
        return None
    return Edge(index, before, after)


def _misfit(values: Floats, *shapes: Floats) -> float:
    """The squared residuals that a constant and these shapes leave."""
    design = np.column_stack([np.ones(len(values)), *shapes])
    return float(((values - design @ np.linalg.lstsq(design, values)[0]) ** 2).sum())
