import numpy as np
import pytest

from drivelab.analysis.claims import judge
from drivelab.experiments.trim_scan.analysis import share_of_fresh
from drivelab.plans.cost import cost
from drivelab.stats.intervals import aligned_ratio
from drivelab.values.units import GB, KIB, MIB, TB
from made_up import results_of, run_of
from rig import CLAIMS, EFFECTS, exhibits_of, plan_of

CLAIM = "trim-restores"


@pytest.mark.parametrize("capacity", [32 * MIB, 240 * GB, 4 * TB])
def test_review_wears_twice_and_never_reads_trimmed_space(capacity):
    plan = plan_of("trim-scan", "review", capacity)
    _, _, *steps = (step for step in plan.conditions[0].steps if step.kind != "idle")
    assert [step.name for step in steps] == [
        *("fresh-write", "fresh-read", "wear", "worn-read", "worn-write"),
        *("wear-again", "trim", "trimmed-write", "trimmed-read"),
    ]
    assert {step.span_bytes for step in steps} == {capacity // MIB * MIB}
    assert steps[0].block_bytes == 128 * KIB
    assert (steps[5].block_bytes, steps[5].depth, steps[5].seconds) == (4 * KIB, 32, 1800)
    assert not plan.departures


def test_a_folder_is_never_trimmed_and_keeps_its_budget():
    plan = plan_of("trim-scan", "quick", TB, "folder", {"cannot": {"trim": "No."}})
    assert "trim" not in [step.kind for step in plan.conditions[0].steps]
    assert cost(plan.conditions).bounded
    assert cost(plan.conditions).written_bytes <= 1.5 * GB


def made_up(worn, trimmed, rounds=1, logged=True, capacity=300 * GB):
    """A drive whose cache makes the first third of every scan twice as fast."""
    chance, rows, progress = np.random.default_rng(0), [], []
    for number in range(1, rounds + 1):
        for state, share in {"fresh": 1, "worn": worn, "trimmed": trimmed}.items():
            for way in ("write", "read"):
                speeds = share * np.repeat([800, 400, 400], 100) * chance.normal(1, 0.02, 300)
                times = np.cumsum(1000 / speeds)
                keys = {"condition": f"round-{number}", "measurement": f"{state}-{way}"}
                rows.append(
                    keys
                    | {"round": number, "state": state, "direction": way, "flags": ""}
                    | {"span_bytes": 300 * GB // MIB * MIB, "throughput_mb_s": 300_000 / times[-1]}
                )
                progress += [
                    keys | {"time_s": time, "done_bytes": n * GB} for n, time in enumerate(times, 1)
                ]
    tables = {"measurements": rows, "progress": progress * logged}
    return results_of(run_of("trim-scan", tables, {"capacity_bytes": capacity}))[0]


@pytest.mark.parametrize("rounds", [1, 3])
@pytest.mark.parametrize(("trimmed", "verdict"), [(1, "holds"), (0.5, "does not hold")])
def test_verdicts(rounds, trimmed, verdict):
    effect = EFFECTS[CLAIM](made_up(0.5, trimmed, rounds))
    assert effect.estimate.value == pytest.approx(trimmed, rel=0.01)
    assert judge(CLAIMS[CLAIM], effect)[0] == verdict


def test_a_drive_that_wear_does_not_slow_is_not_testable():
    assert "nothing to restore" in EFFECTS[CLAIM](made_up(0.97, 1))


def test_drift_on_part_of_a_drive_gives_no_verdict():
    assert "Only part" in EFFECTS[CLAIM](made_up(0.5, 1, capacity=TB))


def test_scans_without_logs_give_figures_but_no_chart(tmp_path):
    result = made_up(0.5, 1, logged=False)
    assert share_of_fresh(result, "worn").value == pytest.approx(0.5, rel=0.01)
    (outcome,) = exhibits_of(result.drive_run.study, "trim-scan", tmp_path)[
        "neutron-trim"
    ].availability
    assert "`span`" in outcome.reason


@pytest.mark.parametrize("sloping", [False, True])
def test_aligned_ratios_cover_the_truth_under_correlated_noise(sloping):
    chance, shape = np.random.default_rng(1), np.linspace(3, 1, 64)

    def run():
        return shape * (1 + np.convolve(chance.normal(0, 0.03, 67), np.ones(4), "valid"))

    ratios = [aligned_ratio([2 * run()], [run()], sloping=sloping) for _ in range(200)]
    assert np.mean([each.low < 2 < each.high for each in ratios]) > 0.9
    assert np.median([each.high for each in ratios]) < 2.3
