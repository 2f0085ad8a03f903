import pytest

from drivelab.experiments.pts import analysis
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import Erase
from drivelab.stats.snia import first_steady_window
from drivelab.values.flags import Flag
from drivelab.values.units import GB, GIB, KIB, MIB, TB
from made_up import result_with, study_with
from rig import exhibits_of, plan_of, said, study_of


def conditions(*arguments, **named):
    return {each.name: each.steps for each in plan_of("pts", *arguments, **named).conditions}


def grid(rounds):
    return [(step.read_percent, step.block_bytes / KIB) for step in rounds.steps]


@pytest.mark.parametrize(("profile", "share"), [("client", 0.75), ("enterprise", 1)])
@pytest.mark.parametrize("capacity", [32 * MIB, 240 * GB, 4 * TB])
def test_review_follows_the_specification(profile, share, capacity):
    tests = conditions("review", capacity, profile=profile)
    erase, saturate = tests.pop("saturation")
    assert (erase, saturate.block_bytes, saturate.read_percent) == (Erase(), 4 * KIB, 0)
    assert list(tests) == ["iops", "throughput-128k", "throughput-1024k", "latency"]
    for erase, precondition, rounds in tests.values():
        assert (erase, precondition.block_bytes, rounds.most_rounds) == (Erase(), 128 * KIB, 25)
        assert precondition.most_bytes == pytest.approx(2 * capacity, rel=1e-4)
        for step in rounds.steps:
            assert step.span_bytes == pytest.approx(share * capacity, rel=1e-4)
            assert (step.seconds, step.limit_bytes) == (60, None)
        assert [step.read_percent for step in rounds.steps if step.name == rounds.tracked] == [0]
    sizes = (1024, 128, 64, 32, 16, 8, 4, 0.5)
    assert grid(tests["iops"][2]) == [(m, s) for m in (100, 95, 65, 50, 35, 5, 0) for s in sizes]
    assert grid(tests["latency"][2]) == [(m, s) for m in (100, 65, 0) for s in (8, 4, 0.5)]
    assert {step.depth * step.workers for step in tests["latency"][2].steps} == {1}


def test_large_sectors_and_the_write_cache_are_departures():
    facts = {"block_bytes": 4096, "write_cache": True}
    assert min(size for _, size in grid(conditions("review", TB, facts=facts)["iops"][2])) == 4
    for profile, differs in (("client", False), ("enterprise", True)):
        said = " ".join(plan_of("pts", "review", TB, facts=facts, profile=profile).departures)
        assert "512 B are left out" in said
        assert ("write cache" in said) == differs


def test_a_folder_is_never_filled():
    assert space_bytes(plan_of("pts", "review", 4 * TB, "folder").conditions) == 6 * GIB
    assert cost(plan_of("pts", "quick", 4 * TB, "folder").conditions).bounded


def rounds_of(iops):
    step = {"condition": "iops", "test": "iops", "read_percent": 0, "block_bytes": 4096}
    step |= {"throughput_mb_s": 1, "latency_mean_us": 1, "clat_max_us": 1, "flags": ""}
    return {"measurements": [step | {"round": n, "iops": x} for n, x in enumerate(iops, 1)]}


@pytest.mark.parametrize(
    ("iops", "steady"),
    [
        ([100, 110, 90, 110, 100], True),  # a range of 19.6%, and level
        ([100, 111, 90, 111, 100], False),  # a range of 20.5%, and level
        ([104.8, 102.4, 100, 97.6, 95.2], True),  # the line moves by 9.6%
        ([105.2, 102.6, 100, 97.4, 94.8], False),  # by 10.4%
    ],
)
def test_the_rule_either_side_of_both_thresholds(iops, steady):
    found = list(analysis.findings(result_with("pts", rounds_of([500, *iops]))))
    assert found[-1].estimate.value == pytest.approx(sum(iops) / 5)
    assert all((Flag.NOT_STEADY not in each.flags) == steady for each in found)


def test_a_drifting_series_is_reported_as_not_reached(tmp_path):
    study = study_with("pts", rounds_of([1000 * 0.96**n for n in range(25)]))
    drawn = exhibits_of(study, "pts", tmp_path)
    _, row = drawn["pts-steady"].views[0].cells
    assert (row[2], row[-1]) == ("25", "Not reached")
    assert "did not reach steady state" in said(drawn["pts-iops"])
    assert "`latency` test" in drawn["pts-latency"].availability[0].reason


def test_real_rounds_stop_at_the_first_steady_window_or_the_last_round(tmp_path):
    (tmp_path / "drive").mkdir()
    chosen = {"pts": {"tests": ["latency"], "most_rounds": 7}}
    drive = {"name": "drive", "folder": "drive", "experiments": chosen}
    (result,) = study_of(tmp_path, scale="smoke", drives=[drive]).results()
    (loop,) = analysis.loops(result)
    start = first_steady_window(loop.tracked)
    assert loop.tracked.index.tolist() == list(range(1, 8 if start is None else start + 6))
    assert loop.window.steady == (start is not None)
