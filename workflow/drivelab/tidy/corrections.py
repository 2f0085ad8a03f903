"""What a run's passes show only together: a volume's caps, a fall, and which can be pooled."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

import numpy as np
import pandas as pd

from drivelab.results.caps import SMALL_BLOCK_BYTES, Caps
from drivelab.results.tables import EARLIER_METHOD, FIRST_LEVEL, KEYS, LEFT_OUT, TWO_SPEEDS, Tables
from drivelab.stats.passes import lasting_fall
from drivelab.store.records import VolumeCap
from drivelab.values.flags import Flag, flags_in, joined
from drivelab.values.units import MB, MIB
from drivelab.values.words import counted

_WAYS: tuple[Literal["read", "write"], ...] = ("read", "write")
_BLOCKS: dict[Literal["bytes", "requests"], int] = {"bytes": MIB, "requests": SMALL_BLOCK_BYTES}
_NEAR_SHARE, _LEAST_HELD_SHARE = 0.8, 0.6
_AHEAD_S = 0.04
_AGREEMENT, _FEWEST_AGREEING = 0.025, 4


def _level(passes: pd.DataFrame, direction: str) -> float:
    """The speed at which most of the fastest passes were held back; NaN if there is none."""
    own = passes[passes["direction"] == direction]
    # A shallow queue may not reach the cap, or may still be spending burst credits.
    deep_mb_s = own.loc[own["depth"] > 1, "throughput_mb_s"].max()
    own = own[~(own["throughput_mb_s"] > (1 + _AGREEMENT) * deep_mb_s)]
    fastest = own[own["throughput_mb_s"] > _NEAR_SHARE * own["throughput_mb_s"].quantile(0.75)]
    speeds = fastest.loc[fastest["ahead_s"] >= _AHEAD_S, "throughput_mb_s"]
    level = speeds.median() if len(speeds) else np.nan
    agreeing = np.isclose(speeds, level, rtol=_AGREEMENT).sum()
    return level if 2 * agreeing >= len(fastest) and agreeing >= min(len(own), 2) else np.nan


def _reads_are_held(passes: pd.DataFrame) -> bool:
    """Whether reads are throttled. Writes cannot show a cap, since a write buffer mimics one."""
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

    If little faster than the cap, they take longer than a pass to spend the burst credits.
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


def mark_fall(lead_in: dict[str, Any], passes: Sequence[dict[str, Any]]) -> None:
    """Flags the rows of one set of rounds that came before a lasting fall, or met it."""
    # A stall is not a level, and counts in full.
    even = [row for row in passes if row["ahead_s"] >= 0 and row["throughput_mb_s"] > 0]
    steps = [list(rows) for _, rows in groupby(even, key=lambda row: row["measurement"])]
    tests = [rows[0]["measurement"].rpartition(".")[0] for rows in steps]
    if not steps or not (fall := lasting_fall(tests, [r[0]["throughput_mb_s"] for r in steps])):
        return
    earlier = steps[: fall.moment + (fall.moment in fall.before)]
    lasted_s = lead_in["seconds"] + sum(rows[0]["seconds"] for rows in earlier)
    for place, rows in enumerate(steps):
        for row in rows:
            if place < len(earlier):
                row["fell_after_s"] = lasted_s
            if place in fall.before:
                row["flags"].add(Flag.BURST)
            elif place == fall.moment and fall.is_mixed:
                row["flags"] |= {Flag.BURST, Flag.TWO_SPEEDS}
                row[LEFT_OUT] = TWO_SPEEDS


def _outranked(passes: pd.DataFrame, tags: Sequence[str], rank: pd.Series) -> pd.Series:
    """Marks the passes for which the same test has another pass of a higher rank."""
    test = passes.reindex(columns=[tag for tag in tags if tag != "round"])
    test["step"] = passes["measurement"].str.replace(r"\.\d+$", "", regex=True)
    highest = rank.groupby([test[name] for name in test], dropna=False).transform("max")
    return rank < highest


def _without(table: pd.DataFrame, passes: pd.DataFrame) -> pd.DataFrame:
    is_unwanted = pd.MultiIndex.from_frame(table[KEYS]).isin(pd.MultiIndex.from_frame(passes[KEYS]))
    return table[~is_unwanted].reset_index(drop=True)


def poolable(
    tables: Tables, tags: Sequence[str], methods: Mapping[str, int]
) -> tuple[Tables, list[str]]:
    """Marks passes by an older method or before a fall as left out, where their test has others.

    Also returns sentences that say so. `methods` is by condition.
    """
    notes = []
    if len(set(methods.values())) > 1:
        notes.append(
            "An earlier drivelab began this, and one that measures in another way finished it. "
            "Where a test has rounds of both, only the later ones are used."
        )
    rows = tables.get("measurements", pd.DataFrame()).copy()
    if "round" not in rows:
        return tables, notes
    passes = rows[rows["round"].notna() & rows[LEFT_OUT].isin(["", TWO_SPEEDS])]
    is_earlier = _outranked(passes, tags, passes["condition"].map(methods))
    rows.loc[passes.index[is_earlier], LEFT_OUT] = EARLIER_METHOD
    passes = passes[~is_earlier]
    # Rounds at the lasting level are best, then those wholly at the first.
    doubts = passes["flags"].map(lambda cell: len({Flag.BURST, Flag.TWO_SPEEDS} & flags_in([cell])))
    is_left = _outranked(passes, tags, -doubts)
    rows.loc[passes.index, LEFT_OUT] = doubts.map({1: FIRST_LEVEL, 2: TWO_SPEEDS}).where(
        is_left, ""
    )
    if is_left.any():
        notes.append(
            f"Left out: {counted(is_left.sum(), 'measurement')} at a speed that did not last, "
            "where other rounds of the same test gave the lasting one."
        )
    left_out = rows[rows["round"].notna() & (rows[LEFT_OUT] != "")]
    kept = {name: _without(own, left_out) if len(left_out) else own for name, own in tables.items()}
    return kept | {"measurements": rows}, notes
