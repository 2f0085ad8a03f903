"""Which edges of a series are steps, seen against the stages that they divide."""

import math
from itertools import pairwise, product

import numpy as np

from drivelab.stats.arrays import Floats, best_split
from drivelab.stats.autocorrelation import margin_of_slope
from drivelab.stats.edges import CLIFF, SMALLEST_STEP, Edge, find_edges
from drivelab.stats.sloping_falls import find_sloping_falls
from drivelab.stats.stalls import bridged

SAME_LEVEL = 0.1
LONGEST_DIP_SHARE = 0.05
STANDARD_ERRORS = 4
SHORTEST_BURIED_STAGE = 8


def find_steps(values: Floats) -> list[Edge]:
    """Levels are the stages' means or, where a stage slopes, those of its nearer end."""
    running = bridged(values)
    steps = _pruned(running, find_edges(running))
    if buried := [edge for span in _spans(steps, values) for edge in _buried(running, *span)]:
        steps = _pruned(running, sorted(steps + buried, key=lambda edge: edge.index))
    falls = [edge for span in _spans(steps, values) for edge in find_sloping_falls(running, *span)]
    steps = sorted(steps + falls, key=lambda edge: edge.index)
    # Stalls do not place a step, but they do lower the levels on its sides.
    # Those that open the log are only a load that had not begun.
    begun = np.where(np.logical_or.accumulate(values == running), values, running)
    kept = [_kept(begun[a:b], running[a:b]) for a, b in _spans(steps, values)]
    return [
        Edge(step.index, step.before * earlier, step.after * later)
        for step, (earlier, later) in zip(steps, pairwise(kept), strict=True)
    ]


def _spans(steps: list[Edge], values: Floats) -> list[tuple[int, int]]:
    return list(pairwise([0, *(step.index for step in steps), len(values)]))


def _kept(stage: Floats, running: Floats) -> float:
    """The share of a stage's speed that its stalls leave."""
    return float(stage.sum() / running.sum()) if running.sum() > 0 else 1.0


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
    # Windows of two widths can find edges that end up on one point, or out of order.
    edges = sorted({edge.index: edge for edge in candidates}.values(), key=lambda edge: edge.index)
    while edges:
        stages = np.split(values, [edge.index for edge in edges])
        sides = [_sides(edge, *pair) for edge, pair in zip(edges, pairwise(stages), strict=True)]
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


def _sides(edge: Edge, earlier: Floats, later: Floats) -> tuple[Floats, Floats]:
    """Without the interval in which a cliff came, which lies partly at each level."""
    if _share(edge.before, edge.after) < CLIFF or min(len(earlier), len(later)) < 2:
        return earlier, later
    last, first = abs(earlier[-1] - edge.before), abs(later[0] - edge.after)
    if max(last, first) < abs(edge.jump) / 10:
        return earlier, later
    if last > first:
        return (earlier[:-1] if len(earlier) > 2 else earlier), later
    return earlier, (later[1:] if len(later) > 2 else later)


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
    # Drives fall suddenly and recover gradually, so a rise must also beat a steep ramp.
    near = {short, short / 2, short / 4} if jump > 0 else {short, short / 2}
    starts = {len(earlier), len(earlier) / 2, *near}
    ends = {len(later), len(later) / 2, *near}
    ramp = max(
        explained(np.clip(x, -start, end))
        for start, end in product(starts, ends)
        if start + end > 3
    )
    step = explained(np.sign(x))
    return step - ramp > 2 * (float((values**2).sum()) - step) / len(values)
