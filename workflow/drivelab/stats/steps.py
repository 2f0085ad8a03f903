"""Reads a fit's pieces: which breaks are steps, which points are outliers, where it settles."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from drivelab.stats.arrays import Floats, robust_deviation
from drivelab.stats.pieces import Fit, Piece, least_level_of

SMALLEST_STEP = 0.15
CLIFF = 0.5
STANDARD_ERRORS = 4
# The share of a log within which a change is abrupt, and a dip is no stage.
BRIEF = 0.05
# The share of a log, on each side of a break, that gives the levels close to it.
NEAR = 0.15
SHORTEST_STAGE = 3
FEW_POINTS = 10


@dataclass(frozen=True)
class Jump:
    """`index` is the first point of the new level, and the levels are those close to it.

    The stages on its sides leave out the points that belong to neither level.
    """

    index: int
    before: float
    after: float
    earlier: slice
    later: slice


def change(before: float, after: float) -> float:
    """The change as a signed share of the larger value."""
    return (after - before) / max(abs(before), abs(after)) if after != before else 0.0


def differ(a: float, b: float) -> bool:
    return abs(change(a, b)) > SMALLEST_STEP


def find_steps(values: Floats, fit: Fit) -> list[Jump]:
    pieces = _lasting_pieces(values, fit)
    near = max(int(NEAR * len(values)), SHORTEST_STAGE)
    jumps: list[Jump] = []
    opening = (pieces or fit.pieces)[0]
    for earlier, later in pairwise(pieces):
        # A long piece misses a bend at its end, and its nearest points alone are noisy.
        before = (earlier.last + _line_ends(values[earlier.span][-near:])[1]) / 2
        after = (later.first + _line_ends(values[later.span][:near])[0]) / 2
        if not (differ(before, after) and _stands_out(fit, earlier, later)):
            continue
        ends_longer_slope = change(opening.first, before) / change(before, after) >= 1
        if ends_longer_slope or _is_stair(values, fit, earlier, later):
            continue
        stage = slice(opening.start, earlier.stop)
        if jumps:
            jumps[-1] = replace(jumps[-1], later=stage)
        index, rest = _crossing(values, earlier, later), slice(later.start, pieces[-1].stop)
        jumps.append(Jump(index, max(before, 0), max(after, 0), stage, rest))
        opening = later
    return jumps


def _stands_out(fit: Fit, earlier: Piece, later: Piece) -> bool:
    margin = STANDARD_ERRORS * math.hypot(fit.error(earlier), fit.error(later))
    return abs(later.first - earlier.last) > margin


def _is_stair(values: Floats, fit: Fit, earlier: Piece, later: Piece) -> bool:
    """Whether a line through the break fits nearly as well: a slope can be fitted as stairs."""
    # Only small rises, and small falls that go on falling, are doubted: drives recover slowly.
    if abs(change(earlier.last, later.first)) >= CLIFF or earlier.last > later.first <= later.last:
        return False
    reach = min(len(earlier), len(later), max(int(BRIEF * len(values)), 2 * FEW_POINTS))
    around = slice(earlier.stop - reach, later.start + reach)
    own = values[around]
    line = np.linspace(*_line_ends(own), len(own))
    gain = np.sum((own - line) ** 2) - np.sum((own - fit.curve[around]) ** 2)
    return bool(gain < STANDARD_ERRORS**2 * fit.noise * own.mean() ** 2)


def _lasting_pieces(values: Floats, fit: Fit) -> list[Piece]:
    """The fit's pieces, without brief dips, surges and transitions between levels."""
    brief = BRIEF * len(values)
    pieces = [piece for piece in fit.pieces if len(piece) >= SHORTEST_STAGE - (piece.start == 0)]
    dips: list[Piece] = []
    for i, earlier in enumerate(pieces):
        for j in range(len(pieces) - 1, i + 1, -1):
            if pieces[j].start - earlier.stop <= brief and _is_dip(fit, pieces[i : j + 1]):
                dips += pieces[i + 1 : j]
                del pieces[i + 1 : j]
                break
    while passing := [
        piece
        for earlier, piece, later in zip(pieces, pieces[1:], pieces[2:], strict=False)
        if _is_passing(values, earlier, piece, later)
    ]:
        pieces.remove(min(passing, key=len))
    for end, beside in ((0, 1), (-1, -2)):
        is_brief = len(pieces) > 1 and len(pieces[end]) <= brief
        if is_brief and _is_cut_dip(values, pieces[end], pieces[beside], dips):
            del pieces[end]
    return pieces


def _is_dip(fit: Fit, pieces: list[Piece]) -> bool:
    """Whether the inner pieces leave a level, down or up, to which the last comes back."""
    earlier, *inner, later = pieces
    depth = max(abs(end - earlier.last) for piece in inner for end in (piece.first, piece.last))
    return (
        abs(later.first - earlier.last) < depth / 2
        and not (differ(earlier.last, later.first) and _stands_out(fit, earlier, later))
        and sum(map(len, inner)) <= max(len(earlier), len(later))
    )


def _is_passing(values: Floats, earlier: Piece, piece: Piece, later: Piece) -> bool:
    """Whether a piece is only a transition: very short, or sloping between its neighbours."""
    # The deeper a change, the longer it may take and still be abrupt.
    longest = BRIEF * len(values) * (1 + abs(change(earlier.last, later.first)))
    if later.start - earlier.stop > longest:
        return False
    if len(piece) <= min(FEW_POINTS, len(earlier) / 3, len(later) / 3):
        return True
    if (piece.mean - earlier.last) * (later.first - piece.mean) <= 0:
        return False
    first, last = _line_ends(values[piece.span])
    return (last - first) / (later.first - earlier.last) > 1 / 4


def _line_ends(values: Floats) -> tuple[float, float]:
    rise, first = np.polyfit(np.linspace(0, 1, len(values)), values, 1)
    return float(first), float(first + rise)


def _is_cut_dip(values: Floats, piece: Piece, beside: Piece, dips: list[Piece]) -> bool:
    """Whether a piece at an end of the log is a stall, an outlier, or like a dip elsewhere."""
    return bool(
        np.median(values[piece.span]) == 0
        or (len(piece) <= SHORTEST_STAGE and abs(change(piece.mean, beside.mean)) < CLIFF)
        or any(2 * len(dip) >= len(piece) and not differ(dip.mean, piece.mean) for dip in dips)
    )


def _crossing(values: Floats, earlier: Piece, later: Piece) -> int:
    """The step's index: just after the last point between the pieces nearer the old level."""
    between = values[earlier.stop : later.start]
    old = np.flatnonzero(np.abs(between - earlier.last) < np.abs(between - later.first))
    return earlier.stop + int(old.max(initial=-1)) + 1


LONGEST_OUTLIER = 5
DEVIATIONS = 5
# If outliers exceed this share of the log, or twice this nearby, they are part of its shape.
LARGEST_SHARE = 0.125


def without_outliers(values: Floats) -> Floats:
    """The values with each outlier replaced by the median around it, as in Hampel's filter."""
    longest = min(LONGEST_OUTLIER, len(values) // 100)
    if longest == 0:
        return values
    from scipy.ndimage import median_filter, uniform_filter1d

    around = median_filter(values, 2 * longest + 1, mode="nearest")
    away = np.abs(values - around) / np.hypot(around, least_level_of(values))
    outlying = away > max(SMALLEST_STEP, DEVIATIONS * robust_deviation(away))
    if outlying.mean() > LARGEST_SHARE:
        return values
    nearby = uniform_filter1d(outlying.astype(float), 10 * LONGEST_OUTLIER)
    return np.where(outlying & (nearby < 2 * LARGEST_SHARE), around, values)


FEWEST_POINTS = 8
# SNIA's rule allows a drift of 10% of the level, and excursions of 10% to either side.
TOLERANCE = 0.1
# Shares of the log that must be steady: straight after a step, and after a long approach.
SHORTEST_SHARE, CONVINCING_SHARE = 0.1, 1 / 3


def settles_at(fit: Fit, last_step: int) -> int | None:
    """The index from which the fit is steady, or None if it never is."""
    curve = fit.curve
    points = len(curve)
    level = float(np.median(curve[max(last_step, int((1 - CONVINCING_SHARE) * points)) :]))
    allowed = TOLERANCE * max(abs(level), fit.least_level)
    onset, lead = last_step, 0.0
    for piece in fit.pieces:
        if piece.stop <= last_step:
            continue
        away = max(abs(piece.first - level), abs(piece.last - level)) - fit.error(piece)
        # A lone dip does not outweigh a steady stretch before it that is twice as long.
        lead += len(piece) if away > allowed / 2 else -len(piece) / 2
        if lead > 0 or (away > allowed and len(piece) > BRIEF * points):
            onset, lead = piece.stop, 0.0
            # A slope arrives before its end, unless it is still drifting as the log ends.
            if piece.stop < points or abs(piece.last - piece.first) <= allowed:
                outside = np.abs(piece.line - level) > allowed / 2
                arrival = int(np.flatnonzero(outside).max(initial=-1)) + 1
                onset = max(last_step, piece.start + arrival)
    # A level that the log has held before, and left, must last long too.
    was_left = np.sum(np.abs(curve[:last_step] - level) < allowed) > BRIEF * points
    approach = onset if was_left else onset - last_step
    needed = np.clip(2 * approach, SHORTEST_SHARE * points, CONVINCING_SHARE * points)
    return onset if points - onset >= max(needed, FEWEST_POINTS) else None
