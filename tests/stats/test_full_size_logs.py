"""Steps, lasting drops, cycles and steady state in logs as long and as noisy as real drives'."""

from dataclasses import astuple

import numpy as np
import pytest

from drivelab.stats.series import LASTING_DROP, Shape, steady_state, steps
from stats.log_shapes import (
    CONDITIONS,
    HOUR,
    SHAPES,
    are_right,
    cliff_then,
    dip_and_overshoot,
    levels,
    measured,
    throttling,
)
from stats.simulated import NOISES


def logs(shape, seeds=2, conditions=CONDITIONS):
    return [
        measured(shape, condition, seed) for seed, condition in enumerate([*conditions] * seeds)
    ]


def times(found):
    return [step.time_s for step in found]


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_has_its_steps_and_no_cycles(name):
    shape, truth = SHAPES[name]
    noisy = logs(shape, seeds=4)
    assert are_right(times(steps(HOUR, shape)), truth)
    wrong = sum(not are_right(times(steps(HOUR, values)), truth) for values in noisy)
    assert wrong <= (1 if truth else 0)
    assert [Shape(HOUR, values).cycles for values in (shape, noisy[0], noisy[-1])] == [None] * 3


def test_the_interval_that_holds_a_cliff_belongs_to_neither_level():
    (step,) = steps(HOUR, measured(levels([3000, 1400, 100], [3, 4]), "3%", 1))
    assert (step.before, step.after) == pytest.approx((3000, 100), rel=0.05)


@pytest.mark.parametrize(
    "opening", [[3000, 3000, 0, 1400], [3000, 0, 3000, 3000], [3000] * 3 + [0]]
)
def test_a_stall_does_not_hide_an_early_cliff(opening):
    values = np.append(opening, measured(np.full(3596, 100), "3%", 0))
    assert times(Shape(HOUR, values).lasting_drops) == pytest.approx([3.5], abs=0.5)


def test_stalls_lower_the_levels_of_a_step():
    values = np.where(HOUR % 25 == 12, 0, levels([1000, 500], [1000]))
    (step,) = steps(HOUR, values)
    assert astuple(step) == pytest.approx((1000, 960, 480))


def test_neither_a_last_stall_nor_one_dip_among_others_is_a_late_cliff():
    assert steps(HOUR, measured(levels([3000, 0], [3575]), "3%", 1)) == []
    dips = levels([3000, 500, 3000, 500], [1000, 1025, 3575])
    assert steps(HOUR, measured(dips, "3%", 1)) == []


def read_ssspt(samples, name):
    path = samples / "logs" / f"ssspt_{name}.csv"
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1)).T


@pytest.mark.parametrize(
    ("name", "time_s", "before", "after"),
    [
        ("opening_burst", 33, 258, 183),
        ("mid_run_fall", 940, 226, 182),
        ("slow_swing", 255, 257, 165),
    ],
)
def test_real_falls_that_are_partly_regained(samples, name, time_s, before, after):
    step, *later = steps(*read_ssspt(samples, name))
    # These drives climb back, and fall again after a quarter of an hour.
    assert all(each.time_s > 800 and each.after < each.before for each in later)
    assert step.time_s == pytest.approx(time_s, abs=6)
    assert step.before / 1000 == pytest.approx(before, rel=0.03)
    # The level is that just after the fall, where speed is lowest.
    assert step.after / 1000 == pytest.approx(after, rel=0.12)


def test_a_real_slow_swing_is_not_steady_while_it_swings(samples):
    steady = steady_state(*read_ssspt(samples, "slow_swing"))
    assert steady is None or steady.from_s >= 1300


@pytest.mark.parametrize(
    ("speeds", "ends", "drops"),
    [
        pytest.param([3000, 100], [4], [4], id="a small cache"),
        pytest.param([4500, 2000, 500], [62, 172], [62, 172], id="three stages"),
        pytest.param([5000, 830, 1700], [15, 60], [15], id="a slow middle stage"),
        pytest.param([1000, 1000 * (0.95 - LASTING_DROP)], [1800], [1800], id="just enough"),
        pytest.param([1000, 1000 * (1.05 - LASTING_DROP)], [1800], [], id="too little"),
        pytest.param([500, 1000], [1800], [], id="a rise"),
        pytest.param([1000, 2000, 1000], [2000, 2300], [], id="the end of a surge"),
        pytest.param([1000, 100, 1000], [600, 1600], [], id="speed comes back"),
    ],
)
def test_lasting_drops(speeds, ends, drops):
    for values in logs(levels(speeds, ends), conditions=["3%", "3%, stalls"]):
        found = Shape(HOUR, values).lasting_drops
        assert are_right(times(found), drops)
        assert set(found) <= set(steps(HOUR, values))


@pytest.mark.parametrize(
    ("shape", "truth"),
    [
        pytest.param(throttling(20), (20, 3500, 800, 40, 90), id="throughout"),
        pytest.param(throttling(3300), (3300, 3500, 800, 40, 8), id="after a long fast stretch"),
        pytest.param(throttling(100, 12), (100, 3500, 800, 12, 292), id="quick"),
        pytest.param(throttling(300, 60, 0.15), (300, 3500, 800, 60, 55), id="seldom slow"),
        pytest.param(throttling(300, 60, 0.85), (300, 3500, 800, 60, 55), id="seldom fast"),
        pytest.param(throttling(200, 60, low=2400), (200, 3500, 2400, 60, 57), id="shallow"),
        pytest.param(
            np.where(HOUR <= 900, 7000, throttling(930, high=1800)),
            (930, 1800, 800, 40, 67),
            id="after a cliff",
        ),
        pytest.param(
            np.where(HOUR <= 600, throttling(100), 300), (100, 3500, 800, 40, 13), id="before one"
        ),
    ],
)
def test_cycles(shape, truth):
    for values in logs(shape, seeds=1):
        assert astuple(Shape(HOUR, values).cycles) == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("noise", [name for name in NOISES if name != "periodic dips"])
def test_noise_has_no_cycles(noise):
    random = np.random.default_rng(0)
    assert not any(Shape(HOUR[:n], NOISES[noise](random, n)).cycles for n in [100, 1000] * 4)


@pytest.mark.parametrize("stall_s", [1, 3, 8])
def test_punctual_stalls_are_not_cycles(stall_s):
    assert Shape(HOUR, measured(throttling(50, 100, stall_s / 100, low=0), "3%", 1)).cycles is None


RECOVERIES = {
    "overshoot": dip_and_overshoot(),
    "slight overshoot": dip_and_overshoot(dip=0.9, overshoot=1.06),
    "slow climb": cliff_then(415e3, 204, 70e3, 121e3, 500),
    "long dip": np.where(HOUR <= 204, 415e3, np.interp(HOUR, [1200, 1500], [72e3, 121e3])),
}


@pytest.mark.parametrize("name", RECOVERIES)
def test_steady_state_is_the_level_after_the_dip(name):
    for values in logs(RECOVERIES[name], seeds=3, conditions=["3%", "10%"]):
        assert steady_state(HOUR, values).level.value == pytest.approx(121e3, rel=0.03)


@pytest.mark.parametrize(
    ("name", "end_s"),
    [
        *(("overshoot", end_s) for end_s in (600, 800, 1000, 1200)),
        *(("slow climb", end_s) for end_s in (600, 900, 1200)),
        *(("long dip", end_s) for end_s in (1300, 1500, 1700)),
    ],
)
def test_a_log_that_is_still_climbing_is_not_steady(name, end_s):
    for values in logs(RECOVERIES[name][:end_s], conditions=["3%", "3%, stalls"]):
        assert steady_state(HOUR[:end_s], values) is None


def test_steady_state_begins_within_the_slow_end_of_an_overshoot():
    shape = np.where(HOUR <= 100, 60e3, np.interp(HOUR, [100, 1400, 2650], [7e3, 13e3, 11.4e3]))
    assert 2000 < steady_state(HOUR, measured(shape, "3%", 0)).from_s < 2700
