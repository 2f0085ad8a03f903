"""Keeps passes that measured different things out of one figure."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from drivelab.results.tables import EARLIER_METHOD, FIRST_LEVEL, KEYS, LEFT_OUT, TWO_SPEEDS, Tables
from drivelab.stats.passes import lasting_fall
from drivelab.values.flags import Flag, flags_in
from drivelab.values.words import counted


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
