from math import isnan

import numpy as np
import pytest

from drivelab.stats.amplification import agarwal_marrow, desnoyers_greedy, lambert
from drivelab.stats.histogram import exceedance, merge, percentiles
from drivelab.stats.snia import first_steady_window, judge_window

MODELS = (agarwal_marrow, lambert, desnoyers_greedy)


@pytest.mark.parametrize(
    ("spare_factor", "expected"),
    [
        (0.07, (7.143, 7.318, 6.600)),
        (0.1, (5.000, 5.179, 4.816)),
        (0.117, (4.274, 4.454, 4.186)),
        (0.2, (2.500, 2.693, 2.598)),
        (0.25, (2.000, 2.201, 2.140)),
        (0.3, (1.667, 1.876, 1.833)),
        (0.4, (1.250, 1.480, 1.455)),
        (0.5, (1.000, 1.255, 1.239)),
    ],
)
def test_amplification(spare_factor, expected):
    assert [model(spare_factor) for model in MODELS] == pytest.approx(expected, abs=0.0006)


def test_amplification_outside_the_models_is_unknown():
    assert all(isnan(model(spare)) for model in MODELS for spare in (-1, 0, 1, np.nan))
    assert isnan(agarwal_marrow(0.6))


@pytest.mark.parametrize(
    ("rounds", "excursion", "slope_excursion", "steady"),
    [
        ([96, 96, 116, 96, 96], 0.2, 0, True),
        ([95.8, 95.8, 116.8, 95.8, 95.8], 0.21, 0, False),
        ([95, 97.5, 100, 102.5, 105], 0.1, 0.1, True),
        ([94.8, 97.4, 100, 102.6, 105.2], 0.104, 0.104, False),
        ([105.2, 102.6, 100, 97.4, 94.8], 0.104, 0.104, False),
    ],
)
def test_pts_rule_either_side_of_both_thresholds(rounds, excursion, slope_excursion, steady):
    window = judge_window(rounds)
    assert (window.mean, window.excursion, window.slope_excursion) == pytest.approx(
        (100, excursion, slope_excursion)
    )
    assert window.steady is steady


def test_first_steady_window():
    assert first_steady_window([300, 200, 101, 99, 100, 102, 98, 100]) == 2
    assert first_steady_window(0.95 ** np.arange(25)) is None
    assert first_steady_window([100] * 4) is None
    assert first_steady_window([0] * 5) is None


def test_merged_percentiles_are_those_of_the_pooled_events():
    events = np.random.default_rng(0).lognormal(5, 1, (2, 500)).round()
    merged = merge(np.unique_counts(worker) for worker in events)
    expected = np.sort(events.ravel())[[0, 499, 989, 998, 999]]
    assert percentiles(*merged, [0, 50, 99, 99.9, 100]).tolist() == expected.tolist()
    assert np.isnan(percentiles(*merged, [99, 99.9], fewest_beyond=10)).tolist() == [False, True]


def test_exceedance_stops_where_the_sample_does():
    curve = exceedance([4, 1, 2, 3], [9, 900, 90, 1])
    assert (curve.values.tolist(), curve.shares.tolist()) == ([1, 2], [0.1, 0.01])
