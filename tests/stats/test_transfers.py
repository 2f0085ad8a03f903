import numpy as np
import pytest

from drivelab.stats.transfers import (
    curvature,
    fall_off,
    outliers,
    overall_rate,
    rate,
    rival_rates,
    robust_residuals,
    too_fast,
)
from stats.simulated import RATE, coverage, road_test


def plant(random, times, factors):
    wild = random.permutation(len(times)) < 0.2 * len(times)
    return np.where(wild, times * random.choice(factors, len(times)), times), wild


@pytest.mark.parametrize("factors", [[2, 5, 10], [0.1, 0.3], [0.2, 5]])
def test_wild_points_mislead_least_squares_but_not_theil_sen(factors):
    random = np.random.default_rng(0)
    rates = []
    for _ in range(10):
        sizes, times = road_test(random, 25)
        times, wild = plant(random, times, factors)
        rates.append(rival_rates(sizes, times))
        marked = outliers(sizes, times)
        assert marked[wild].all()
        assert marked[~wild].mean() < 0.02
    assert [r["Theil-Sen"].value for r in rates] == pytest.approx([RATE] * 10, rel=0.02)
    assert coverage([r["Theil-Sen"] for r in rates], RATE) >= 0.9
    assert np.median([abs(r["Least squares"].value / RATE - 1) for r in rates]) > 0.1


@pytest.mark.parametrize(("repeats", "phi"), [(2, 0), (2, 0.8), (6, 0.8)])
def test_intervals_cover(repeats, phi):
    random = np.random.default_rng(repeats)
    runs = [road_test(random, repeats, 0.05, phi) for _ in range(80)]
    assert coverage([rate(*run) for run in runs], RATE) >= 0.9
    assert coverage([curvature(*run) for run in runs[:30]], 1) >= 0.9
    falls = [fall_off(*run, np.arange(16 * repeats)) for run in runs]
    assert coverage([fall.ratio for fall in falls], 1) >= 0.9
    assert np.mean([fall.time_s is not None for fall in falls]) <= 0.05


def test_rivals_cover_where_there_is_no_fixed_cost():
    random = np.random.default_rng(0)
    runs = [road_test(random, 5, 0.03, 0.8, fixed_cost_s=0) for _ in range(60)]
    rates = [rival_rates(*run) for run in runs]
    for name in rates[0]:
        assert coverage([r[name] for r in rates], RATE) >= 0.9, name


def test_residuals_have_one_spread_at_every_size():
    sizes, times = road_test(np.random.default_rng(0), 25, 0.05)
    scores = robust_residuals(sizes, times)
    assert scores[sizes <= 1e7].std() == pytest.approx(1, abs=0.3)
    assert scores[sizes >= 4e8].std() == pytest.approx(1, abs=0.3)


def test_too_fast_marks_cached_files_only():
    sizes, times = road_test(np.random.default_rng(0), 5)
    times[[3, 40]] /= 8
    times[10] *= 8
    times[20] /= 1.5
    assert np.flatnonzero(too_fast(sizes, times)).tolist() == [3, 40]
    assert too_fast(sizes, sizes / RATE, ceiling=RATE / 2).all()


def test_drift_that_all_sizes_share_does_not_widen_curvature():
    random = np.random.default_rng(1)
    bends = [curvature(*road_test(random, 14, 0.15, 0.97)) for _ in range(60)]
    assert coverage(bends, 1) >= 0.9
    assert np.median([each.high / each.low for each in bends]) < 1.12


def test_curvature_of_a_table_that_is_sorted_by_size():
    sizes, times = road_test(np.random.default_rng(0), 14)
    order = np.argsort(sizes)
    assert curvature(sizes[order], times[order]).value == pytest.approx(1, abs=0.05)


def test_curvature_sees_large_files_slow_down():
    sizes, times = road_test(np.random.default_rng(0), 10)
    bend = curvature(sizes, times + np.maximum(sizes - 7e7, 0) / RATE)
    assert 0.45 < bend.low < 0.5 < bend.high < 0.55


@pytest.mark.parametrize(("repeats", "share"), [(2, 0.5), (25, 0.1), (25, 0.8)])
def test_fall_off_is_timed_and_sized(repeats, share):
    sizes, times = road_test(np.random.default_rng(0), repeats)
    first_slow = int(share * len(sizes))
    times[first_slow:] /= 0.6
    started = np.cumsum(times) - times
    fall = fall_off(sizes[::-1], times[::-1], started[::-1])
    assert started[first_slow - 2] <= fall.time_s <= started[first_slow + 2]
    assert 0.54 < fall.ratio.low < 0.6 < fall.ratio.high < 0.66


def test_files_that_share_a_bucket_steepen_a_slope_but_not_the_overall_rate():
    cap, disk, opening_s = 40, 1000, 0.02
    sizes = np.random.default_rng(1).permutation(np.tile(np.geomspace(0.04, 40, 16), 7))
    saved, times = 0, []
    for size in sizes:
        times.append(max(opening_s + size / disk, (size - saved) / cap))
        saved += cap * times[-1] - size
    assert rival_rates(sizes, times)["Robust fit (Huber)"].value > 1.05 * cap
    found = overall_rate(sizes, times)
    assert 0.99 * cap < found.value < 1.001 * cap
    assert found.low < cap < found.high
    assert found.n == len(sizes)


def test_a_small_change_of_pace_half_way_leaves_a_useful_interval():
    chance = np.random.default_rng(1)
    sizes = np.concatenate([chance.permutation(np.geomspace(0.1, 100, 16)) for _ in range(14)])
    times = sizes / np.repeat([3700, 3300], 112) * chance.normal(1, 0.01, 224)
    found = rate(sizes, times)
    assert 2900 < found.low < 3400 < 3600 < found.high < 4200
