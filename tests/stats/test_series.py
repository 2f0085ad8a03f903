from dataclasses import astuple

import numpy as np
import pytest

from drivelab.stats.series import consistency, stages, steady_state, steps
from stats.simulated import NOISES

TIME = np.arange(1.0, 1001)
MODERATE = ["quiet", "noisy", "correlated", "heavy tails", "stalls"]


def runs(shape, noise, count=10):
    random = np.random.default_rng(0)
    return [shape * NOISES[noise](random, len(shape)) for _ in range(count)]


def step_times(values, time=TIME):
    return [step.time_s for step in steps(time, values)]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("n", [100, 1000])
def test_stationary_noise_has_no_step_and_is_steady(noise, n):
    series = runs(np.ones(n), noise, 20)
    assert sum(bool(steps(TIME[:n], values)) for values in series) <= 1
    # A hundred points of the slowest noise are one or two swings, which cannot be told from drift.
    if (noise, n) != ("very correlated", 100):
        assert sum(steady_state(TIME[:n], values) is not None for values in series) >= 16


@pytest.mark.parametrize("noise", MODERATE)
def test_three_stages(noise):
    shape = np.select([TIME <= 150, TIME <= 350], [6, 1], 2)
    found = [step_times(values) for values in runs(shape, noise)]
    assert sum(times == pytest.approx([150, 350], abs=10) for times in found) >= 9


@pytest.mark.parametrize("noise", MODERATE)
def test_a_ramp_has_no_step_and_is_never_steady(noise):
    series = runs(3 - TIME / 500, noise)
    assert sum(bool(step_times(values)) for values in series) <= 1
    assert all(steady_state(TIME, values) is None for values in series)


def test_slow_drift_is_not_steady_but_a_decay_settles():
    assert steady_state(TIME, runs(1 - 0.0002 * TIME, "quiet")[0]) is None
    decay = runs(1 + 3 * np.exp(-TIME / 80), "quiet")[0]
    assert step_times(decay) == []
    steady = steady_state(TIME, decay)
    assert 270 < steady.from_s < 450
    assert steady.level.value == pytest.approx(1, rel=0.02)


def test_small_steps_and_lone_dips_do_not_count():
    assert step_times(runs(np.where(TIME < 500, 1, 0.92), "quiet")[0]) == []
    for start in (20, 500, 960):
        dip = runs(np.where((start < TIME) & (start + 20 >= TIME), 0, 1), "quiet")[0]
        assert step_times(dip) == []


def test_the_onset_of_stop_and_go_is_a_step():
    values = np.where((TIME > 300) & (TIME % 10 < 4), 0, runs(np.ones(1000), "quiet")[0])
    assert step_times(values) == pytest.approx([300], abs=10)
    assert steady_state(TIME, values).level.value == pytest.approx(0.6, rel=0.03)


def test_a_short_first_stage_of_a_long_log_by_bytes_written():
    speeds = runs(np.where(np.arange(100_000) < 15, 5e9, 1e9), "quiet", 1)[0]
    fast, slow = stages(np.cumsum(speeds), speeds)
    assert (fast.start, fast.end) == (0, slow.start)
    assert (fast.end, fast.level.value, slow.level.value) == pytest.approx(
        (75e9, 5e9, 1e9), rel=0.02
    )


def test_consistency_describes_the_last_400_s():
    values = np.where(TIME <= 600, 1000, np.where(TIME % 4 == 0, 0, 100))
    assert astuple(consistency(TIME, values)) == pytest.approx((75, 0, 0, 0.25, 1.73), abs=0.01)


def read_log(samples, pattern, direction, every=1):
    (path,) = (samples / "logs").glob(pattern)
    rows = np.loadtxt(path, delimiter=",")
    rows = rows[rows[:, 2] == direction][::every]
    return rows[:, 0] / 1000, rows[:, 1]


@pytest.mark.parametrize("every", [1, 3, 10])
@pytest.mark.parametrize("job", [1, 2, 3, 4])
def test_real_sawtooth(samples, job, every):
    time, values = read_log(samples, f"nvme_gc_sawtooth_bw.{job}.log", 1, every)
    assert step_times(values, time) == pytest.approx([105, 715], abs=10)
    assert steady_state(time, values) is None


@pytest.mark.parametrize("direction", [0, 1])
def test_real_flat_log_and_single_step(samples, direction):
    flat = read_log(samples, "samsung860pro*", direction)
    assert steps(*flat) == []
    assert steady_state(*flat).from_s == 0
    stepped = read_log(samples, "crucial_mx200*", direction)
    (step,) = steps(*stepped)
    assert astuple(step) == pytest.approx((83, 4500, 2750), rel=0.1)
    assert steady_state(*stepped).from_s == pytest.approx(83, abs=5)


def test_real_settling(samples):
    steady = steady_state(*read_log(samples, "samsung980pro*", 1))
    assert 60 <= steady.from_s <= 75
    assert steady.level.value == pytest.approx(65_000, rel=0.02)


def test_real_three_stages(samples):
    (path,) = (samples / "logs").glob("biwin*")
    found = stages(*np.loadtxt(path, delimiter=",", skiprows=1).T)
    assert [stage.end for stage in found[:2]] == pytest.approx([15, 34], abs=1)
    assert [stage.level.value for stage in found] == pytest.approx([5070, 830, 1700], rel=0.03)
