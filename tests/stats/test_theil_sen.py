import numpy as np
import pytest
from scipy.stats import kendalltau, theilslopes

from drivelab.stats.theil_sen import theil_sen, trend
from stats.simulated import ar1, coverage


@pytest.mark.parametrize("n", [4, 5, 30, 401])
@pytest.mark.parametrize("decimals", [0, 9])
def test_agrees_with_scipy(n, decimals):
    random = np.random.default_rng(n)
    x = random.uniform(0, 20, n).round(decimals)
    y = (3 * x + random.standard_t(2, n)).round(decimals)
    line, expected = theil_sen(x, y), theilslopes(y, x, method="joint")
    assert (line.slope.value, line.intercept, line.slope.low, line.slope.high) == pytest.approx(
        tuple(expected)
    )


def test_sampled_pairs_find_the_median_pair_and_its_interval():
    n = 100_000
    x = np.arange(n)
    y = 0.001 * x + 50 * np.random.default_rng(0).standard_t(2, n)
    slope = theil_sen(x, y).slope
    assert abs(kendalltau(x, y - slope.value * x).statistic) / 2 < 0.001
    for end in (slope.low, slope.high):
        assert 0.02 < kendalltau(x, y - end * x).pvalue < 0.1


@pytest.mark.parametrize("n", [12, 40, 200])
def test_trend_covers_where_sens_interval_does_not(n):
    random = np.random.default_rng(n)
    time = np.arange(n)
    runs = [0.1 * time + ar1(random, n, 0.8) for _ in range(150)]
    assert coverage([trend(time, run).slope for run in runs], 0.1) >= 0.9
    assert coverage([theil_sen(time, run).slope for run in runs], 0.1) < 0.7


def test_trend_sees_a_slope_through_spikes():
    time = np.arange(300)
    values = 0.02 * time + np.random.default_rng(0).normal(size=300) + 500 * (time % 37 == 0)
    slope = trend(time, values).slope
    assert 0.015 < slope.low < slope.high < 0.025
