"""Awkward input gives an answer, or says unknown, without a crash or a warning."""

from dataclasses import is_dataclass

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from drivelab.stats import histogram, intervals, series, snia, theil_sen, transfers

NUMBERS = st.sampled_from([0, 0, 0.1, 1, 1, 2, 7, 1e9, -1, np.nan, np.inf])


def estimates(result):
    if isinstance(result, intervals.Estimate):
        yield result
    elif is_dataclass(result):
        yield from estimates(list(vars(result).values()))
    elif isinstance(result, list):
        for item in result:
            yield from estimates(item)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(st.lists(st.tuples(NUMBERS, NUMBERS), max_size=40))
@example([])
@example([(1, 1)])
@example([(0, 0)] * 40)
@example([(1, 0.1)] * 40)
@example([(i, 0) for i in range(40)])
@example([(i, 0.1) for i in range(40)])
@example([(i, 2 * i) for i in range(40)])
@example([(i, i < 20) for i in range(40)])
@example([(i, i % 2) for i in range(40)])
def test_every_interval_is_unknown_or_holds_its_value(points):
    x, y = [point[0] for point in points], [point[1] for point in points]
    a, b = intervals.mean_of_runs(x), intervals.mean_of_series(y)
    results = [
        *(a, b, a.reciprocal(), intervals.ratio(a, b), intervals.difference(a, b)),
        *(intervals.paired_ratio(x, y), theil_sen.theil_sen(x, y), theil_sen.trend(x, y)),
        *transfers.rival_rates(x, y).values(),
        *(transfers.curvature(x, y), transfers.fall_off(x, y, range(len(x)))),
        *(series.steps(x, y), series.stages(x, y), series.steady_state(x, y)),
        *(series.Shape(x, y).lasting_drops, series.Shape(x, y).cycles),
        *(series.consistency(x, y), snia.judge_window(y), snia.first_steady_window(y)),
        *(histogram.percentiles(x, y, [50]), histogram.exceedance(x, y)),
    ]
    for estimate in estimates(results):
        assert not estimate.has_interval or estimate.low <= estimate.value <= estimate.high
    assert len(transfers.outliers(x, y)) == len(transfers.too_fast(x, y)) == len(points)


def test_a_constant_series_is_steady_and_has_no_score():
    time, values = np.arange(1, 51), np.full(50, 0.1)
    assert series.steps(time, values) == []
    assert series.steady_state(time, values).from_s == 0
    assert np.isnan(series.consistency(time, values).score)


def test_exact_times_have_no_outliers():
    sizes = np.geomspace(2e6, 2e9, 32)
    assert not transfers.outliers(sizes, 0.001 + sizes / 3e9).any()
