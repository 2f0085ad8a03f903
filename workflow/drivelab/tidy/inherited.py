"""Finds the conditions that began on a cache that an earlier one had used up."""

from collections.abc import Mapping

import pandas as pd

from drivelab.values.flags import Flag, flags_in, joined
from drivelab.values.units import MB

_SLOWED_SHARE = 0.6
_LEAST_BYTES = 200 * MB


def _opening_speeds(rows: pd.DataFrame) -> pd.Series:
    """By condition: the speed of the deep write that prepares it, where that can be timed."""
    opening = rows[rows["measurement"].isin(["fill", "first"]) & (rows["kind"] == "fio")]
    opening = opening.reindex(columns=["condition", "moved_bytes", "throughput_mb_s"])
    # A fill of a whole drive outruns the cache by itself.
    is_telling = opening["moved_bytes"].between(_LEAST_BYTES, 50 * _LEAST_BYTES)
    return opening[is_telling].groupby("condition", sort=False)["throughput_mb_s"].first()


def with_inherited_caches(measurements: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Flags the writes of conditions that opened far slower than the first experiment's did."""
    speeds = {name: _opening_speeds(rows) for name, rows in measurements.items()}
    rested_mb_s = next((own.iloc[0] for own in speeds.values() if len(own)), 0)
    found = {}
    for name, rows in measurements.items():
        slowed = speeds[name].index[speeds[name] < _SLOWED_SHARE * rested_mb_s]
        is_hit = rows["condition"].isin(slowed) & (rows.get("direction") == "write")
        flags = rows["flags"].map(lambda cell: joined(flags_in([cell]) | {Flag.CACHE_USED_UP}))
        found[name] = rows.assign(flags=flags.where(is_hit, rows["flags"])) if len(slowed) else rows
    return found
