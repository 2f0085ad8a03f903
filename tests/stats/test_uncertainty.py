"""No figure is shown as surer than its evidence, and no interval that says nothing is shown."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from drivelab.analysis.phrases import amount, ratio_amount
from drivelab.charts.bars import BarChart, BarPanel, Group
from drivelab.fio.results.model import Direction, Sync
from drivelab.results.findings import Finding, Metric
from drivelab.results.job_rows import job_figures
from drivelab.results.public_tables import findings_table
from drivelab.stats.histogram import merge, percentile_of_rounds
from drivelab.stats.intervals import Estimate, paired_ratio
from printed_intervals import impossible_in_text

VAGUE = [Estimate(524, -288, 1335, 2), Estimate(0.793, 1.51e-6, 415_889, 2)]
VAGUE += [Estimate(5, 1, np.inf, 2)]


def test_the_scan_finds_what_must_not_be_printed():
    bad = ["524 (-288 to 1,335)", "<td>7,285 to 697,669†</td>", "(ratio 0.01 to 3.00)"]
    assert len(impossible_in_text(" ".join([*bad, "312 MB/s (298 to 327)"]))) == len(bad)


@pytest.mark.parametrize("estimate", VAGUE)
def test_a_vague_interval_is_neither_printed_nor_drawn(estimate):
    assert amount(estimate).endswith("(too few rounds to tell)")
    (axes,) = (
        BarChart([BarPanel([Group("Drive", "#336699", {"": estimate})], "MB/s")]).figure().axes
    )
    assert not axes.lines
    assert axes.texts[0].get_text().startswith("roughly")
    about = ("d", "quick", "measured", "copy", "copy", Metric("time", "s"))
    shown = findings_table(
        Finding(*about, each, {"raid"}) for each in (estimate, Estimate(2, 1, 10, 2))
    )
    assert shown["flags"].tolist() == ["raid;vague", "raid"]
    assert shown["high"].isna().tolist() == [True, False]


def test_a_vague_ratio_keeps_the_end_that_decides():
    assert ratio_amount(Estimate(50, 8, 300, 3)) == "50.0 (at least 8.00)"
    assert ratio_amount(Estimate(0.01, -0.02, 0.04, 3)) == "0.0100 (at most 0.0400)"


def test_two_rounds_that_agree_by_luck_prove_no_modest_difference():
    assert paired_ratio([133.3, 134.7], [100, 100]).low < 1
    assert paired_ratio([300, 303], [100, 100]).low > 1.5
    assert paired_ratio([133.3, 134.7, 134], [100] * 3).low > 1.25


@pytest.mark.parametrize(("rounds", "between"), [(1, 0), (3, 0), (3, 0.3)])
def test_a_percentiles_interval_covers_the_truth(rounds, between):
    chance, covered = np.random.default_rng(1), 0
    truth = np.exp(norm.ppf(0.99) * np.hypot(0.5, between))
    for _ in range(200):
        noise = lfilter([0.6], [1, -0.8], chance.normal(size=(rounds, 3000)))
        latencies = np.exp(0.5 * noise + chance.normal(0, between, (rounds, 1)))
        found = percentile_of_rounds([merge([(e, np.ones(3000))]) for e in latencies], 99, 1)
        covered += found.low <= truth <= found.high
        assert between or found.high < 3 * found.low
    assert covered >= 180


@pytest.mark.parametrize(("syncs", "ends"), [(400, (4, np.inf)), (10_000, (4, 14))])
def test_fios_own_percentiles_bound_its_99th(syncs, ends):
    reported = {90: 3e3, 95: 4e3, 99: 9e3, 99.5: 14e3, 99.9: 20e3}
    found = job_figures(Direction(1, syncs, 1, 1, 1, sync=Sync(syncs, 2e3, 50e3, reported)))
    assert (found["sync_p99_low_us"], found["sync_p99_high_us"]) == ends
