"""Changes between runs, in seeded simulation: 5% between runs, and ±4.5% within each."""

import numpy as np
import pytest

from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Outcome, change, outcomes

BETWEEN, WITHIN, MARGIN, WATCHED, TRIALS = 0.05, 0.045 / 1.96, 0.1, 4, 1500


def side(rng, level, runs):
    values = level * np.exp(rng.normal(0, np.hypot(BETWEEN, WITHIN), runs))
    return [Estimate(v, v * np.exp(-1.96 * WITHIN), v * np.exp(1.96 * WITHIN), 20) for v in values]


def simulated(runs, first_ratio, trials=TRIALS):
    """The outcomes of each trial. Only the first watched figure may truly change."""
    rng = np.random.default_rng(17)
    truths = [first_ratio] + [1] * (WATCHED - 1)
    return [
        outcomes(
            [change(side(rng, t, runs[1]), side(rng, 1, runs[0]), BETWEEN) for t in truths],
            MARGIN,
        )
        for _ in range(trials)
    ]


@pytest.mark.parametrize("runs", [(1, 1), (3, 3), (3, 1)])
def test_an_unchanged_drive_is_seldom_worse_and_a_fall_of_a_quarter_is_caught(runs):
    assert np.mean([Outcome.WORSE in trial for trial in simulated(runs, 1)]) <= 0.05
    fallen = [trial[0] for trial in simulated(runs, 0.75)]
    assert fallen.count(Outcome.WORSE) >= 0.9 * TRIALS
    assert fallen.count(Outcome.SAME) <= 0.01 * TRIALS


def exact(*values):
    return [Estimate(value, np.nan, np.nan, 1) for value in values]


def test_several_runs_use_their_own_spread():
    found = change(exact(90, 100, 110), exact(180, 200, 220), spread=0)
    # Student's t for 4 degrees of freedom, on the logarithms.
    reach = 2.776445 * np.std(np.log([90, 100, 110]), ddof=1) * np.sqrt(2 / 3)
    assert vars(found.ratio) == pytest.approx(
        {"value": 0.5, "low": 0.5 / np.exp(reach), "high": 0.5 * np.exp(reach), "n": 6}
    )


@pytest.mark.parametrize(
    ("after", "spread", "expected"),
    [(100, 0.05, "same"), (100, 0.2, "undecided"), (88, 0.05, "undecided"), (88, 0.01, "worse"),
     (93, 0.01, "same"), (140, 0.05, "better")],
)  # fmt: skip
def test_one_run_a_side(after, spread, expected):
    assert outcomes([change(exact(after), exact(100), spread)], MARGIN) == [expected]


def test_a_change_that_is_clear_alone_may_be_noise_among_many():
    fall, level = (change(exact(after), exact(100), 0.05) for after in (84, 100))
    assert outcomes([fall], MARGIN) == ["worse"]
    assert outcomes([fall, *[level] * 50], MARGIN)[0] == "undecided"
