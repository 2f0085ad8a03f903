"""Concludes from a run's passes that its volume is capped, and flags the speeds beyond the caps."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from drivelab.results.caps import SMALL_BLOCK_BYTES, Caps
from drivelab.results.tables import KEYS, LEFT_OUT, TWO_SPEEDS
from drivelab.store.records import VolumeCap
from drivelab.values.flags import flags_in, joined
from drivelab.values.units import MB, MIB

_WAYS: tuple[Literal["read", "write"], ...] = ("read", "write")
_BLOCKS: dict[Literal["bytes", "requests"], int] = {"bytes": MIB, "requests": SMALL_BLOCK_BYTES}
_NEAR_SHARE, _LEAST_HELD_SHARE = 0.8, 0.6
_AHEAD_S = 0.04
_AGREEMENT, _FEWEST_AGREEING = 0.025, 4


def _level(passes: pd.DataFrame, direction: str) -> float:
    """The speed at which most of the fastest passes were held back; NaN if there is none."""
    own = passes[passes["direction"] == direction]
    # A shallow queue may not reach the cap, or may still be spending what it saved up.
    deep_mb_s = own.loc[own["depth"] > 1, "throughput_mb_s"].max()
    own = own[~(own["throughput_mb_s"] > (1 + _AGREEMENT) * deep_mb_s)]
    fastest = own[own["throughput_mb_s"] > _NEAR_SHARE * own["throughput_mb_s"].quantile(0.75)]
    speeds = fastest.loc[fastest["ahead_s"] >= _AHEAD_S, "throughput_mb_s"]
    level = speeds.median() if len(speeds) else np.nan
    agreeing = np.isclose(speeds, level, rtol=_AGREEMENT).sum()
    return level if 2 * agreeing >= len(fastest) and agreeing >= min(len(own), 2) else np.nan


def _reads_are_held(passes: pd.DataFrame) -> bool:
    """A write buffer also runs ahead and is then held back, so only reads can show a cap."""
    speeds = passes.loc[passes["ahead_s"] >= _AHEAD_S, "throughput_mb_s"]
    agreeing = np.isclose(speeds, _level(passes, "read"), rtol=_AGREEMENT)
    return bool(agreeing.sum() >= _FEWEST_AGREEING)


def caps_shown(rows: pd.DataFrame) -> Iterator[VolumeCap]:
    """Each level at which passes that could go faster, for a moment, were all held."""
    if not {"ahead_s", "round"} <= set(rows):
        return
    passes = rows[rows["read_percent"].isin([0, 100]) & rows["round"].notna()]
    passes = passes[passes[LEFT_OUT] != TWO_SPEEDS]
    for unit, block_bytes in _BLOCKS.items():
        own = passes[passes["block_bytes"] == block_bytes]
        sides = [side for _, side in own.groupby(own["fell_after_s"].isna())]
        for side in sides if any(map(_reads_are_held, sides)) else []:
            levels = {way: _level(side, way) for way in _WAYS}
            for way, other in zip(_WAYS, reversed(_WAYS), strict=True):
                # A fall may come too early or too late for both directions to have met each level.
                level = levels[way if (side["direction"] == way).any() else other]
                if level > 0:
                    per_s = level * MB / (block_bytes if unit == "requests" else 1)
                    yield VolumeCap(direction=way, unit=unit, per_s=per_s)


def _held_to(caps: Caps, rows: pd.DataFrame) -> pd.DataFrame:
    """Passes at depth 1 that beat the highest cap are given its speed.

    If little faster than the cap, they take longer than a pass to spend what a rest saved up.
    """
    if not {"ahead_s", "round"} <= set(rows):
        return rows
    allowed = list(map(caps.highest_mb_s, rows["direction"], rows["block_bytes"]))
    is_shallow = rows["ahead_s"].notna() & rows["round"].notna() & (rows["depth"] == 1)
    share = allowed / rows["throughput_mb_s"]
    share = share.where(is_shallow & share.between(_LEAST_HELD_SHARE, 1 - _AGREEMENT), 1)
    return rows.assign(
        throughput_mb_s=rows["throughput_mb_s"] * share,
        iops=rows["iops"] * share,
        latency_mean_us=rows["latency_mean_us"] / share,
    )


def flagged(rows: pd.DataFrame, caps: Caps) -> pd.DataFrame:
    """The measurements, with the flags of those that beat a cap."""
    if not caps or "throughput_mb_s" not in rows:
        return rows
    rows = _held_to(caps, rows)
    every = rows.reindex(columns=[*KEYS, "direction", "origin", "pattern", "depth", "block_bytes"])
    # Reads and writes may draw on the same credits.
    speeds = rows.groupby(KEYS)["throughput_mb_s"].transform("sum")
    every["speed"] = speeds if caps.burst else rows["throughput_mb_s"]
    cells = []
    for row, cell in zip(every.to_dict("records"), rows["flags"], strict=True):
        is_source_alone = row["direction"] == "read" and row["origin"] in ("memory", "outside")
        is_merged = row["pattern"] != "random" and row["depth"] != 1
        block_bytes = np.inf if is_merged else row["block_bytes"]
        more = set() if is_source_alone else caps.flags(row["direction"], row["speed"], block_bytes)
        cells.append(joined(flags_in([cell]) | more))
    return rows.assign(flags=cells)
