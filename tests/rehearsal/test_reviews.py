"""config/reviews.yaml, against the articles that its models are fitted to."""

import pytest

from rehearsal.published import TOLERANCE, side_by_side
from rehearsal.running import rehearse, rehearse_reviews
from rig import findings_table, table_of


@pytest.fixture(scope="module")
def study():
    return rehearse_reviews().study


def throughputs(study):
    found = findings_table(study).query("metric == 'throughput'")
    return found.set_index(["drive", "condition"])["value"]


@pytest.mark.slow
def test_only_the_documented_values_are_over_a_tenth_off(study):
    missed = [pair.key for pair in side_by_side(study) if not abs(pair.off_by) <= TOLERANCE]
    assert missed == ["air-keep-free", "road-outlier", "fusion-launch-gain"]


@pytest.mark.slow
def test_sandforce_takes_several_passes_to_recover(study):
    rows = table_of(study, "measurements").query("drive == 'air-sandforce' and stage == 'wear'")
    passes = rows.query("pattern == 'sequential'").groupby("pass_number")["throughput_mb_s"].mean()
    assert (passes[[1, 2]] < 0.8 * passes[0]).all()
    assert passes.iloc[-1] == pytest.approx(passes[0], rel=0.05)


@pytest.mark.slow
def test_the_fusion_drive_promotes_no_writes_when_full(study):
    speeds = throughputs(study)["fusion"]
    assert speeds["hot-3, 80% full"] == pytest.approx(speeds["hot-1, 80% full"], rel=0.1)
    assert speeds["hot-3, 80% full"] < speeds["hot-1, after the fill"]


def test_the_fill_does_not_use_up_the_cache_of_the_writes_after_it():
    hybrid = {"parts": ["random", "full"], "write_limit": "16GB"}
    speeds = throughputs(rehearse("qlc", experiments={"hybrid": hybrid}).study)["qlc"]
    assert speeds["full-span, after the fill"] == pytest.approx(
        speeds["full-span, 80% full"], rel=0.1
    )
