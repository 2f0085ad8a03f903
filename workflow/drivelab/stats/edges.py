"""Where a series changes level abruptly, and for good.

Two windows slide along the series, at every width from two points to an eighth of the run.
An edge is a jump between their means that is large, has level ground on both sides, stands out
from the jumps that the series makes anyway, and is not part of a passing dip.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from drivelab.stats.arrays import Floats, Mask, best_split, moving_means

SMALLEST_STEP = 0.15
# A jump of this share of the level is a cliff, whatever slope leads to it.
CLIFF = 1 / 3
# As a share of the jump. On a ramp, the halves of a window differ by 0.4 of it.
STEEPEST_FLANK = 0.22
# A jump that is undone this often belongs to a pattern.
RECURRENCES = 3
SHORTEST_PLATEAU = 5
SHORTEST_LAST_STAGE = 15


@dataclass(frozen=True)
class Edge:
    """`index` is the first point of the new level. The levels are those close to the edge."""

    index: int
    before: float
    after: float

    @property
    def jump(self) -> float:
        return self.after - self.before


def find_edges(values: Floats) -> list[Edge]:
    """Narrow windows separate close edges; wider ones add faint edges and refine the rest."""
    edges: list[Edge] = []
    width = 2
    while width <= max(len(values) // 8, min(len(values) // 4, 4)):
        for edge in _edges_at(values, width):
            seen = [other for other in edges if abs(other.index - edge.index) <= width]
            if any(other.jump * edge.jump < 0 for other in seen):
                continue
            # A cliff between other levels is another step, however close.
            seen = [other for other in seen if not _is_another_cliff(other, edge)]
            if any(_is_plateau(values, *pair) for pair in pairwise(seen)):
                continue
            kept = [other for other in edges if other not in seen]
            edges = sorted([*kept, edge], key=lambda other: other.index)
        width = max(width + 1, int(width * 1.4))
    return edges


def _edges_at(values: Floats, width: int) -> list[Edge]:
    # The gap between the windows holds the points that belong to neither level.
    reach = width + max(1, width // 4)
    half = width // 2
    if len(values) < reach + width:
        return []
    means, halves = moving_means(values, width), moving_means(values, half)
    tilts = np.abs(halves[width - half :] - halves[: half - width])
    before, after = means[:-reach], means[reach:]
    jumps = after - before
    sizes = np.abs(jumps)
    usual = np.where(jumps > 0, _recurring(-jumps, reach), _recurring(jumps, reach))
    possible = (
        (sizes >= SMALLEST_STEP * np.maximum(np.abs(before), np.abs(after)))
        & (sizes > 1e-9 * np.abs(means).max())
        & (np.maximum(tilts[:-reach], tilts[reach:]) <= STEEPEST_FLANK * sizes)
        & (sizes > 1.8 * usual)
    )
    peaks = _peaks(sizes, possible, reach)
    if not peaks:
        return []
    threshold = _noise_threshold(sizes, peaks, width, reach)
    edges = [
        Edge(
            peak + best_split(values[peak : peak + reach + width], half),
            float(before[peak]),
            float(after[peak]),
        )
        for peak in peaks
        if sizes[peak] > threshold
        # A dip can level the means of a window on a ramp, but not its medians.
        and max(_tilt(values[start : start + width]) for start in (peak, peak + reach))
        <= STEEPEST_FLANK * sizes[peak]
    ]
    return [edge for edge in edges if _lasts(values, edge, width)]


def _recurring(jumps: Floats, reach: int) -> float:
    """The size that separate upward jumps reach RECURRENCES times."""
    left = jumps.copy()
    for _ in range(RECURRENCES - 1):
        top = int(np.argmax(left))
        left[max(top - reach, 0) : top + reach + 1] = 0
    return max(float(left.max()), 0)


def _peaks(sizes: Floats, possible: Mask, reach: int) -> list[int]:
    places = np.flatnonzero(possible)
    peaks = []
    while len(places):
        peaks.append(int(places[np.argmax(sizes[places])]))
        places = places[np.abs(places - peaks[-1]) > reach]
    return peaks


def _noise_threshold(sizes: Floats, peaks: list[int], width: int, reach: int) -> float:
    """A multiple of the jumps away from any peak, higher where there are few to judge by."""
    quiet = np.ones(len(sizes), dtype=bool)
    for peak in peaks:
        quiet[max(peak - width, 0) : peak + reach] = False
    if quiet.sum() < width:
        return np.inf
    deviation = float(np.quantile(sizes[quiet], 0.68))
    return deviation * (4.5 + 15 * width / int(quiet.sum()))


def _lasts(values: Floats, edge: Edge, width: int) -> bool:
    """Whether the change still shows in the medians of a twentieth of the run on each side."""
    if len(values) - edge.index < max(3, len(values) // 100) and not _is_late_cliff(values, edge):
        return False
    horizon = max(len(values) // 20, width, 2 * SHORTEST_PLATEAU)
    earlier = np.median(values[max(edge.index - horizon, 0) : edge.index])
    later = np.median(values[edge.index : edge.index + horizon])
    return bool(abs(later - earlier) > abs(edge.jump) / 2)


def _is_late_cliff(values: Floats, edge: Edge) -> bool:
    """A deep fall just before the end, unless it is a stall or the log has had such dips before."""
    later = values[edge.index :]
    if len(later) < SHORTEST_LAST_STAGE or not 0 < np.median(later) < (1 - CLIFF) * edge.before:
        return False
    slowest = moving_means(values[: edge.index], len(later)).min()
    return bool(slowest > (edge.before + edge.after) / 2)


def _is_another_cliff(other: Edge, edge: Edge) -> bool:
    """Whether `other` is deep, and neither edge passes the half-way level of the other."""
    apart = abs(other.before + other.after - edge.before - edge.after) / 2
    deep = abs(other.jump) >= CLIFF * max(abs(other.before), abs(other.after))
    return deep and apart > max(abs(other.jump), abs(edge.jump)) / 2


def _is_plateau(values: Floats, first: Edge, second: Edge) -> bool:
    """Whether a stage lies between two edges, or only the slope of one cliff."""
    between = values[first.index : second.index]
    if len(between) < SHORTEST_PLATEAU:
        return False
    return _tilt(between) <= STEEPEST_FLANK * min(abs(first.jump), abs(second.jump))


def _tilt(values: Floats) -> float:
    half = len(values) // 2
    return float(abs(np.median(values[:half]) - np.median(values[-half:])))
