"""Models of write amplification under uniform random writes.

The spare factor is (raw − user) / raw. Outside 0 < spare factor < 1 every model gives NaN.
"""

import math


def agarwal_marrow(spare_factor: float) -> float:
    """NaN above one half, where the formula would fall below 1."""
    return 1 / (2 * spare_factor) if 0 < spare_factor <= 0.5 else math.nan


def lambert(spare_factor: float) -> float:
    """Xiang and Kurkoski's model, which is also Desnoyers' for oldest-first cleaning."""
    return _oldest_first(1 / (1 - spare_factor)) if 0 < spare_factor < 1 else math.nan


def desnoyers_greedy(spare_factor: float, pages_per_block: int = 64) -> float:
    """Cleaning that always takes the emptiest block."""
    if not 0 < spare_factor < 1 or pages_per_block < 1:
        return math.nan
    gain = 1 + 1 / (2 * pages_per_block)
    return max(1.0, _oldest_first(gain / (1 - spare_factor)) / gain)


def _oldest_first(raw_over_user: float) -> float:
    from scipy.special import lambertw

    branch = float(lambertw(-raw_over_user * math.exp(-raw_over_user)).real)
    return raw_over_user / (raw_over_user + branch)
