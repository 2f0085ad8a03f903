"""A pass's speed from its log, and falls among passes, on logs whose answers are known."""

import numpy as np
import pytest

from drivelab.stats.passes import lasting_fall, settled

TIME_S = np.arange(0.005, 1.2001, 0.005)


def rate_of(done, runtime_s=1.2, time_s=TIME_S):
    return settled(time_s, done, done[-1], runtime_s, 1.2, runtime_s > time_s[-1]).rate


@pytest.mark.parametrize(
    "done",
    [
        2000 * TIME_S + 2500,
        np.minimum(4000 * TIME_S, 2000 * TIME_S + 500),
        200 * np.ceil(TIME_S * 10 - 0.37),
        2000 * np.maximum(TIME_S - 0.015, 0),
    ],
    ids=["a bucket", "credits", "slices", "asleep"],
)
def test_how_a_pass_starts_does_not_change_its_speed(done):
    assert rate_of(done) == pytest.approx(2000, rel=0.005)


def test_a_write_that_a_cache_held_keeps_its_flush():
    assert rate_of(5000 * TIME_S, runtime_s=3) == pytest.approx(2000, rel=0.005)


def test_a_stall_counts_in_full_wherever_it_falls():
    for stall_at_s in (0.2, 1):
        time_s = TIME_S + 2 * (stall_at_s < TIME_S)
        assert rate_of(2000 * TIME_S, 3.2, time_s) == pytest.approx(2400 / 3.2)


@pytest.mark.parametrize("moment", range(12))
@pytest.mark.parametrize("between", [100, 90, 75])
def test_the_pass_in_which_speed_fell_is_at_neither_level(moment, between):
    speeds = np.array([120] * moment + [between] + [60] * (11 - moment), float)
    speeds *= np.random.default_rng(moment).normal(1, 0.004, 12)
    fall = lasting_fall("abcd" * 3, speeds)
    assert (fall.moment, fall.is_mixed, fall.before) == (moment, True, list(range(moment)))


def test_a_fall_in_a_tests_last_pass_is_not_its_lasting_level():
    """As QEMU's burst credits gave them. Depth 1 was a little over the burst rate."""
    speeds = [2396, 2500, 2402, 2516, 2399, 2667, 2400, 2729, 2402, 2165, 1202, 1200]
    fall = lasting_fall("abcd" * 3, speeds)
    assert (fall.moment, fall.is_mixed) == (9, True)


def test_where_only_writes_fall_the_reads_are_left_alone():
    speeds = [500, 400, 501, 402, 499, 100, 500, 101]
    assert lasting_fall("rw" * 4, speeds).before == [1, 3]


@pytest.mark.parametrize("noise", [0.01, 0.05, 0.15])
def test_noise_is_seldom_taken_for_a_fall(noise):
    chance = np.random.default_rng(1)
    falls = [lasting_fall("abcd" * 3, np.exp(chance.normal(0, noise, 12))) for _ in range(300)]
    assert sum(map(bool, falls)) <= 3


def test_one_slow_pass_at_the_end_is_no_fall():
    """As a virtual disk gave them."""
    speeds = [200, 192, 208, 191, 200, 188, 193, 212, 214, 194, 212, 163]
    assert lasting_fall("abcddcbaabcd", speeds) is None
