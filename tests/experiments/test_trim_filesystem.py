import numpy as np
import pytest

from drivelab.analysis.claims import judge
from drivelab.plans.cost import cost, space_bytes
from drivelab.values.units import GB, KIB, MIB, TB
from made_up import results_of, run_of
from rig import CLAIMS, EFFECTS, exhibits_of, plan_of, said

NAME, CLAIM = "trim-filesystem", "trim-helps-when-used"
TESTS = [("large", "read", MIB), ("large", "write", MIB)]
TESTS += [("random", "read", 4 * KIB), ("random", "write", 4 * KIB)]


def fills(condition):
    return [step for step in condition.steps if getattr(step, "until_full", False)]


def test_review_follows_the_article():
    plan = plan_of(NAME, "review", 240 * GB)
    assert [each.steps[1].discard for each in plan.conditions] == [False, True]
    assert not plan.departures
    assert not plan.scaled_down
    tests = ["fio"] * 10 + ["delete"]
    for each in plan.conditions:
        wear = [*["fio", "delete"] * 4, "idle"]
        assert [step.kind for step in each.steps] == [
            "erase",
            "filesystem",
            "fio",
            "delete",
            *tests,
            *wear,
            *tests,
        ]
        assert each.steps[4].span_bytes == pytest.approx(16 * GB, abs=MIB)
        assert {step.block_bytes for step in each.steps[6:14]} == {4 * KIB, 8 * KIB}
        assert fills(each)[0].span_bytes == pytest.approx(240 * GB, abs=MIB)
        assert each.steps[23].seconds == 1800


def test_the_file_takes_half_of_a_tiny_drive():
    assert space_bytes(plan_of(NAME, "review", 32 * MIB).conditions) == 16 * MIB


@pytest.mark.parametrize("scale", ["smoke", "quick", "review"])
@pytest.mark.parametrize(("discard", "trim"), [(True, "on"), (False, "off"), (None, "unknown")])
def test_a_folder_is_filled_only_when_asked(scale, discard, trim):
    facts = {"mounted_with_discard": discard}
    (condition,) = plan_of(NAME, scale, 4 * TB, "folder", facts).conditions
    assert condition.tags["trim"] == trim
    assert not fills(condition)
    assert fills(plan_of(NAME, scale, 4 * TB, "folder", facts, fill_volume=True).conditions[0])


def test_quick_on_a_folder_is_bounded():
    total = cost(plan_of(NAME, "quick", TB, "folder").conditions)
    assert total.bounded
    assert total.written_bytes <= 1.2 * GB


def made_up(speeds, run="review", kind="device", sent=None, filled=230 * GB, seconds=60):
    chance, rows, series = np.random.default_rng(0), [], []
    for (trim, state), speed in speeds.items():
        shared = {"condition": trim, "trim": trim, "round": 1, "kind": "fio", "flags": ""}
        for workload, direction, block in TESTS:
            log = speed * chance.normal(1, 0.01, 60)
            keys = shared | {"measurement": f"{state}-{workload}-{direction}"}
            series += [keys | {"throughput_mb_s": value} for value in log]
            rows.append(
                keys
                | {"state": state, "workload": workload, "direction": direction}
                | {"block_bytes": block, "throughput_mb_s": log.mean(), "seconds": seconds}
                | {
                    "moved_bytes": seconds * GB,
                    "drive_discarded_bytes": (sent or {"on": GB}).get(trim, 0),
                }
            )
        rows.append(shared | {"workload": "fill", "direction": "write", "moved_bytes": filled})
    facts = {"capacity_bytes": 240 * GB, "kind": kind}
    return run_of(NAME, {"measurements": rows, "series": series}, facts, run)


def four(off_new=100, on_new=100, off_used=50, on_used=100):
    return {
        **{("off", "new"): off_new, ("on", "new"): on_new},
        **{("off", "used"): off_used, ("on", "used"): on_used},
    }


@pytest.mark.parametrize(
    ("speeds", "seconds", "verdict"),
    [
        (four(), 60, "holds"),
        (four(off_used=100), 60, "does not hold"),
        (four(off_used=100), 1, "inconclusive"),
        (four(off_new=110, off_used=95), 60, "inconclusive"),
    ],
    ids=["gap", "no gap", "too brief", "drift"],
)
def test_verdicts(speeds, seconds, verdict):
    (result,) = results_of(made_up(speeds, seconds=seconds))
    assert judge(CLAIMS[CLAIM], EFFECTS[CLAIM](result))[0] == verdict


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"sent": {"on": 0}}, "No TRIM reached"),
        ({"sent": {"on": GB, "off": 100 * GB}}, "switched off"),
        ({"filled": GB}, "fill_volume"),
    ],
)
def test_no_verdict_where_the_states_are_not_what_they_claim(fault, reason):
    assert reason in EFFECTS[CLAIM](results_of(made_up(four(), **fault))[0])


def two_runs(speeds):
    return results_of(
        *(
            made_up({key: n for key, n in speeds.items() if key[0] == trim}, trim, "folder")
            for trim in ("off", "on")
        )
    )


def test_a_second_run_supplies_the_other_setting():
    for result in two_runs(four()):
        effect = EFFECTS[CLAIM](result)
        assert effect.estimate.value == pytest.approx(2, rel=0.01)
        assert judge(CLAIMS[CLAIM], effect)[0] == "holds"


def test_two_used_runs_give_the_gain_but_no_verdict(tmp_path):
    result, _ = two_runs({("off", "used"): 50, ("on", "used"): 100})
    assert "2.00 times" in EFFECTS[CLAIM](result)
    drawn = exhibits_of(result.drive_run.study, NAME, tmp_path)
    assert "2.0 times faster" in said(drawn["trim-small-blocks"])


def test_one_run_on_a_folder_asks_for_another():
    (result,) = results_of(made_up({("off", "used"): 50}, kind="folder"))
    assert "`compare`" in EFFECTS[CLAIM](result)
