"""Theil-Sen on 100,000 points: at most 5 s and 400 MB, and within 0.1% of the median pair.

Run with `./run python benchmarks/theil_sen.py`. Exits with 1 if a target is missed.
"""

import resource
import sys
import time

import numpy as np

from drivelab.stats.theil_sen import theil_sen

POINTS = 100_000


def main() -> int:
    x = np.arange(POINTS, dtype=np.float64)
    y = 50_000 - 0.01 * x + 2_000 * np.random.default_rng(1).standard_t(2, POINTS)
    started = time.perf_counter()
    line = theil_sen(x, y)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak * (1 if sys.platform == "darwin" else 1024) / 1e6

    from scipy.stats import kendalltau

    # Kendall's tau of the residuals is the share of all pairs above the slope less that below.
    rank_error = abs(kendalltau(x, y - line.at(x)).statistic) / 2
    print(f"{seconds:.2f} s, {peak_mb:.0f} MB for the whole process, rank error {rank_error:.4%}")
    return 0 if seconds <= 5 and peak_mb <= 400 and rank_error <= 0.001 else 1


if __name__ == "__main__":
    sys.exit(main())
