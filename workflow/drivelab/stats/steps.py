"""Which edges of a series are steps, seen against the stages that they divide."""

import math
from itertools import pairwise, product

import numpy as np

from drivelab.stats.arrays import Floats, best_split
from drivelab.stats.autocorrelation import margin_of_slope
from drivelab.stats.edges import SMALLEST_STEP, Edge, find_edges

SAME_LEVEL = 0.1
LONGEST_DIP_SHARE = 0.05
# A jump of this share of the level is a cliff, whatever slope leads to it.
CLIFF = 1 / 3
STANDARD_ERRORS = 4
SHORTEST_BURIED_STAGE = 8


def find_steps(values: Floats) -> list[Edge]:
    """Levels are the stages' means or, where a stage slopes, those of its nearer end."""
    steps = _pruned(values, find_edges(values))
    bounds = [0, *(step.index for step in steps), len(values)]
    buried = [edge for start, stop in pairwise(bounds) for edge in _buried(values, start, stop)]
    if not buried:
        return steps
    return _pruned(values, sorted(steps + buried, key=lambda edge: edge.index))


def _buried(values: Floats, start: int, stop: int) -> list[Edge]:
    """Changes in so much scatter that only whole stages show them."""
    stage = values[start:stop]
    shortest = max(SHORTEST_BURIED_STAGE, len(values) // 100)
    if len(stage) <= 2 * shortest:
        return []
    split = best_split(stage, shortest)
    before, after = float(stage[:split].mean()), float(stage[split:].mean())
    if _share(before, after) < SMALLEST_STEP:
        return []
    late = np.arange(len(stage)) >= split
    margin = margin_of_slope(late.astype(np.float64), stage - np.where(late, after, before), 0.999)
    if not abs(after - before) > margin:
        return []
    index = start + split
    edge = Edge(index, before, after)
    return [*_buried(values, start, index), edge, *_buried(values, index, stop)]


def _pruned(values: Floats, candidates: list[Edge]) -> list[Edge]:
    """Drop the worst edge, or dip, until all that remain are steps between their neighbours."""
    edges = list(candidates)
    while edges:
        stages = np.split(values, [edge.index for edge in edges])
        sides = list(pairwise(stages))
        steps = [
            Edge(edge.index, _level(earlier, near=edge.before), _level(later, near=edge.after))
            for edge, (earlier, later) in zip(edges, sides, strict=True)
        ]
        dips = [i for i in range(len(steps) - 1) if _is_dip(steps[i], steps[i + 1], len(values))]
        if dips:
            first = min(dips, key=lambda i: len(stages[i + 1]))
            del edges[first : first + 2]
        elif weak := [i for i, s in enumerate(steps) if not _is_step(s, *sides[i], len(values))]:
            del edges[min(weak, key=lambda i: _weight(steps[i], *sides[i]))]
        else:
            return steps
    return []


def _share(a: float, b: float) -> float:
    return abs(a - b) / max(abs(a), abs(b)) if a != b else 0.0


def _weight(step: Edge, earlier: Floats, later: Floats) -> float:
    return step.jump**2 / (1 / len(earlier) + 1 / len(later))


def _level(stage: Floats, near: float) -> float:
    mean = float(stage.mean())
    return mean if _share(mean, near) <= SAME_LEVEL else near


def _is_dip(first: Edge, second: Edge, points: int) -> bool:
    """A brief departure, down or up, that ends where it began."""
    return (
        first.jump * second.jump < 0
        and second.index - first.index < LONGEST_DIP_SHARE * points
        and _share(first.before, second.after) < SMALLEST_STEP
    )


def _is_step(step: Edge, earlier: Floats, later: Floats, points: int) -> bool:
    share = _share(step.before, step.after)
    if share < SMALLEST_STEP or min(len(earlier), len(later)) < 2:
        return False
    if share < CLIFF and (_rise(earlier) + _rise(later)) / step.jump > 1:
        return False  # Only the steepest part of a ramp that goes further.
    # Noise is judged from as much as possible; a cliff between slopes shows only from close by.
    reach = max(3 * min(len(earlier), len(later)), 30)
    return any(
        _stands_out(earlier[-span:], later[:span], step.jump)
        and _is_abrupt(earlier[-min(span, reach) :], later[: min(span, reach)], step.jump)
        for span in (points, max(points // 10, 8))
    )


def _rise(stage: Floats) -> float:
    end = max(len(stage) // 6, 1)
    return float(stage[-end:].mean() - stage[:end].mean())


def _long_run_variance(values: Floats) -> float:
    """n times the variance of the mean of n such values, taking them as AR(1)."""
    variance = float(values.var(ddof=1))
    if variance == 0:
        return 0.0
    phi = min(max(1 - float(np.mean(np.diff(values) ** 2)) / (2 * variance), 0), 0.9)
    return variance * (1 + phi) / (1 - phi)


def _stands_out(earlier: Floats, later: Floats, jump: float) -> bool:
    """A short stage may be quiet by luck, so it is taken to vary as much as the long one."""
    short, long = sorted([earlier, later], key=len)
    variance = _long_run_variance(long)
    borrowed = min(variance / len(short), float(long.var(ddof=1)))
    error = math.sqrt(variance / len(long) + max(_long_run_variance(short) / len(short), borrowed))
    return bool((later.mean() - earlier.mean()) * np.sign(jump) > STANDARD_ERRORS * error)


def _is_abrupt(earlier: Floats, later: Floats, jump: float) -> bool:
    """Whether a step fits better than any ramp across a good part of both stages."""
    values = np.concatenate([earlier, later]) * np.sign(jump)
    values -= values.mean()
    x = np.arange(-len(earlier), len(later)) + 0.5

    def explained(shape: Floats) -> float:
        centred = shape - shape.mean()
        return max(float((centred * values).sum()), 0) ** 2 / float((centred**2).sum())

    short = min(len(earlier), len(later))
    starts = {len(earlier), len(earlier) / 2, short, short / 2}
    ends = {len(later), len(later) / 2, short, short / 2}
    ramp = max(
        explained(np.clip(x, -start, end))
        for start, end in product(starts, ends)
        if start + end > 3
    )
    step = explained(np.sign(x))
    return step - ramp > 2 * (float((values**2).sum()) - step) / len(values)
