"""Made-up measurements whose truth is known."""

import numpy as np

SIZES = np.array([2, 4, 6, 8, 10, 20, 40, 60, 80, 100, 200, 400, 600, 800, 1000, 2000]) * 1e6
RATE = 2e9


def ar1(random, n, phi):
    """Stationary noise of unit variance."""
    shocks = random.normal(size=n).tolist()
    for i in range(1, n):
        shocks[i] = phi * shocks[i - 1] + (1 - phi**2) ** 0.5 * shocks[i]
    return np.array(shocks)


def road_test(random, repeats, scatter=0.02, phi=0.0, fixed_cost_s=0.002):
    sizes = np.concatenate([random.permutation(SIZES) for _ in range(repeats)])
    return sizes, (fixed_cost_s + sizes / RATE) * np.exp(scatter * ar1(random, len(sizes), phi))


def stop_and_go(random, n, dwell):
    going = np.cumsum(random.random(n) < 1 / dwell) % 2
    return 0.1 + 1.8 * going + 0.02 * random.normal(size=n)


# Stationary, with a mean near 1.
NOISES = {
    "quiet": lambda r, n: 1 + 0.01 * r.normal(size=n),
    "noisy": lambda r, n: 1 + 0.15 * r.normal(size=n),
    "correlated": lambda r, n: 1 + 0.1 * ar1(r, n, 0.8),
    "very correlated": lambda r, n: 1 + 0.1 * ar1(r, n, 0.95),
    "heavy tails": lambda r, n: np.maximum(1 + 0.05 * r.standard_t(2, n), 0),
    "skewed": lambda r, n: r.lognormal(-0.125, 0.5, n),
    "stalls": lambda r, n: (1.1 + 0.03 * r.normal(size=n)) * (r.random(n) > 0.1),
    "stop and go": lambda r, n: stop_and_go(r, n, 3),
    "slow stop and go": lambda r, n: stop_and_go(r, n, max(n / 100, 2)),
    "periodic dips": lambda r, n: np.where(
        (np.arange(n) + r.integers(n)) % (n // 6) < max(n // 60, 1),
        0.3,
        1 + 0.02 * r.normal(size=n),
    ),
}


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])
