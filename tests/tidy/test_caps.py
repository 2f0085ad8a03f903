"""Caps, as they are concluded from a run's passes."""

import pandas as pd
import pytest

from drivelab.results.caps import Caps
from drivelab.tidy.corrections import caps_shown, flagged


def small_requests(iops_by_depth):
    """A deep queue spends its savings at once, and is then held back. A shallow one never is."""
    return pd.DataFrame(
        {"condition": "rows", "measurement": f"{way}-{depth}.{number}", "round": number}
        | {"direction": way, "read_percent": 100 * (way == "read"), "pattern": "random"}
        | {"depth": depth, "block_bytes": 4096, "iops": iops, "throughput_mb_s": iops * 4096e-6}
        | {"latency_mean_us": 1e6 * depth / iops, "ahead_s": 0.3 if depth > 1 else 0.01}
        | {"left_out": "", "fell_after_s": None, "flags": ""}
        for number in (1, 2, 3)
        for way in ("read", "write")
        for depth, iops in iops_by_depth.items()
    )


@pytest.mark.parametrize(("shallow_iops", "lasting"), [(3275, 2500), (2200, 2200)])
def test_a_shallow_queue_that_is_still_spending_its_savings_gives_the_cap(shallow_iops, lasting):
    rows = small_requests({32: 2500, 1: shallow_iops})
    caps = Caps.among(list(caps_shown(rows)))
    assert [each.per_s for each in caps.lasting] == pytest.approx([2500, 2500])
    shallow = flagged(rows, caps).query("depth == 1")
    assert shallow["iops"].tolist() == pytest.approx([lasting] * 6)
    assert shallow["latency_mean_us"].tolist() == pytest.approx([1e6 / lasting] * 6)
