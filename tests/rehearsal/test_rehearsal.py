"""A sample of the rehearsal: benchmarks/rehearsal.py runs every drive with many seeds."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from drivelab.analysis.changes import check_limits
from drivelab.experiments.analyses import conclude
from drivelab.results.settings import Limit
from drivelab.simulator.models import MODELS, REVIEWS, TODAY
from drivelab.simulator.spec import Cap
from rehearsal.judge import judge, too_few_decided
from rehearsal.running import DRIVES, rehearse
from rig import findings_table, table_of, values, verdicts_table

FULL_SIZE = [*REVIEWS, *TODAY, "tlc-folder", "qlc-folder", "throttling-folder"]
QUICK = ["air-sandforce", "m1-macbook-pro", "gen5", "qlc-folder", "hard-disk-folder", "usb-stick"]
SEEDS = {name: 1 + n % 3 for n, name in enumerate(FULL_SIZE)}


@cache
def judged(name, scale, seed):
    return judge(rehearse(name, scale, seed))


def assert_nothing_is_wrong(found):
    assert found.tally["verdicts"]
    assert found.failures == []


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.slow
def test_no_answer_is_wrong_by_default(name):
    assert_nothing_is_wrong(judged(name, "quick", 1))


@pytest.mark.parametrize("name", ["capped", "capped-burst", "sleeping"])
def test_short_passes_measure_neither_rest_nor_credits(name):
    found = judged(name, "quick", 1)
    assert found.tally["figures"] > 15
    assert_nothing_is_wrong(found)


@pytest.mark.parametrize("name", ["capped", "usb-stick-folder"])
def test_a_slow_drive_leaves_45_s_of_five_minutes_for_the_report(name):
    assert rehearse(name, "quick").outcomes[name].seconds < 300 - 45


@pytest.mark.parametrize("name", ["tlc", "sata-8tb", "hard-disk", "usb-stick", "capped"])
def test_a_virtual_disk_without_a_cap_is_not_called_capped(monkeypatch, name):
    changes = {"link": "virtio", "speed_cap": None, "iops_cap": None, "buffer": 64e6}
    monkeypatch.setitem(MODELS, name, replace(MODELS[name], **changes))
    for seed in (1, 2):
        study = rehearse(name, "quick", seed, experiments=["rated", "road"]).study
        assert not study.drive_runs[0].record.caps
        assert ("write", "rate-least-squares") in values(study.results("road")[0])


def test_a_limit_is_not_met_on_credits():
    study = rehearse("capped-burst", "quick", experiments=["rated"]).study
    limit = Limit(condition="SEQ*", metric="throughput", min="100 MB/s")
    study.settings = study.settings.model_copy(update={"limits": [limit]})
    checks = check_limits(study, [conclude(study, "rated")])
    assert [each.outcome for each in checks] == ["missed"] * 4


@pytest.mark.parametrize("name", ["gen5-folder", "tlc-folder", "sata-8tb-folder"])
def test_each_default_pass_lasts_a_second_or_moves_200_mb_and_workloads_agree(name):
    study = rehearse(name, "quick").study
    rows = table_of(study, "measurements").dropna(subset="throughput_mb_s")
    passes = rows.groupby(["experiment", "condition", "measurement"])
    assert ((passes["seconds"].max() >= 1) | (passes["moved_bytes"].sum() >= 200e6)).all()
    written = table_of(study, "files").query("direction == 'write'")["size_bytes"]
    assert (len(written) >= 200, written.sum() >= 4e9) == (True, True)
    rated, depth, copy = (values(study.results(each)[0]) for each in ("rated", "depth", "copy"))
    assert rated["RND4K Q32T1 read", "iops"] == depth["4 KiB random read, depth 32", "iops"]
    assert ("synthetic", "throughput") not in copy


@pytest.mark.parametrize(("times", "seconds"), [(3, 1), (3, 3), (3, 8), (2, 5), (10, 6)])
def test_burst_credits_of_any_size_are_never_averaged(monkeypatch, times, seconds):
    caps = {"speed_cap": 60e6, "iops_cap": 1500}
    caps = {name: Cap(rate, times * rate, seconds) for name, rate in caps.items()}
    for known in (MODELS, DRIVES):
        monkeypatch.setitem(known, "capped-burst", replace(MODELS["capped"], **caps))
    rehearsal = rehearse("capped-burst", "quick")
    assert rehearsal.outcomes["capped-burst"].credits_lasted == (False, False)
    found = judge(rehearsal)
    assert found.tally["figures"] > 60
    assert_nothing_is_wrong(found)


@pytest.mark.slow
@pytest.mark.parametrize("name", FULL_SIZE)
def test_no_answer_is_wrong_at_full_size(name):
    assert_nothing_is_wrong(judged(name, "review", SEEDS[name]))


@pytest.mark.parametrize("name", ["tlc-folder", "qlc-folder", "gen5-folder"])
def test_thorough_finds_the_cache(name):
    found = judged(name, "thorough", 2)
    assert found.tally["caches"]
    assert found.failures == []


def test_thorough_decides_four_in_five_of_the_claims_that_it_tests():
    names = ["tlc-folder", "qlc-folder", "sata-8tb-folder", "hard-disk-folder"]
    found = [judged(name, "thorough", 2) for name in names]
    assert [each.failures for each in found] == [[]] * 4
    tally = sum((each.tally for each in found), Counter())
    assert tally["concluded"] >= 0.8 * tally["tested"] > 10


def test_a_road_test_that_outruns_the_cache_has_a_rate_on_each_side():
    (result,) = rehearse(
        "qlc-folder", "thorough", experiments={"road": {"repeats": 32}}
    ).study.results()
    found = values(result)
    assert [found["write", "first-rate"], found["write", "rate"]] == pytest.approx(
        [3500, 250], rel=0.05
    )
    assert found["write", "outliers"] < 0.05 * 32 * 16


@pytest.mark.parametrize(("rest_s", "fold_speed"), [(0, 0), (480, 30e6)])
def test_a_cache_that_another_test_used_up_is_flagged(monkeypatch, rest_s, fold_speed):
    slow = replace(MODELS["qlc-folder"], fold_speed=fold_speed, cache_shrinks=False)
    monkeypatch.setitem(MODELS, "qlc-folder", replace(slow, cache=((100e9, 3500e6),)))
    experiments = {"rated": {}, "sustained": {}, "road": {"rest": rest_s}}
    study = rehearse("qlc-folder", "thorough", experiments=experiments).study
    found = findings_table(study).set_index(["experiment", "condition", "metric"])["flags"]
    assert "cache-used-up" in found["road", "write", "rate"]
    assert "cache-used-up" not in found["road", "read", "rate"]


@pytest.mark.slow
def test_nine_in_ten_testable_claims_are_decided():
    found = [judged(name, "review", seed) for name, seed in SEEDS.items()]
    tally = sum((each.tally for each in found), Counter())
    assert tally["testable"]
    assert not too_few_decided(tally), [case for each in found for case in each.undecided]


@pytest.mark.parametrize("scale", ["thorough", "review"])
@pytest.mark.parametrize("name", ["dram-less", "dram-less-folder", "tlc", "qlc", "sleeping"])
def test_only_a_drive_without_dram_has_a_knee(name, scale):
    found = judge(rehearse(name, scale, experiments=["working-set"]))
    assert found.tally["knees"]
    assert found.failures == []


@pytest.mark.slow
def test_thorough_decides_the_claims_that_need_a_whole_drive():
    rehearsal = rehearse("neutron-xt", "thorough")
    assert judge(rehearsal).failures == []
    verdicts = verdicts_table(rehearsal.study).set_index("claim")["verdict"]
    assert set(verdicts[["spare-area-helps", "trim-restores", "trim-helps-when-used"]]) == {"holds"}
    assert verdicts["encryption-defeats-compression"] == "does not hold"
