import numpy as np
import pytest

from drivelab.experiments.sustained import findings
from drivelab.plans.cost import cost, space_bytes
from drivelab.units import GB, GIB, MB, MIB, TB
from made_up import study_with, trial_with
from rig import exhibits_of, plan_of, study_of

PARAMETERS = {"log_interval": 1}
CLIFF = [2000] * 20 + [500] * 40


@pytest.mark.parametrize("capacity", [32 * MIB, 240 * GB, 4 * TB])
def test_review_goes_well_past_a_third_of_a_drive(capacity):
    plan = plan_of("sustained", "review", capacity)
    assert 0.55 * capacity < space_bytes(plan.conditions) <= 0.6 * capacity
    assert not plan.scaled_down


def test_a_folder_is_never_filled():
    assert space_bytes(plan_of("sustained", "review", 4 * TB, "folder").conditions) == 64 * GIB
    assert space_bytes(plan_of("sustained", "review", 50 * GB, "folder").conditions) <= 15 * GB
    quick = plan_of("sustained", "quick", 4 * TB, "folder")
    assert quick.scaled_down
    assert cost(quick.conditions).bounded
    assert cost(quick.conditions).written_bytes < 5.5 * GB
    assert space_bytes(quick.conditions) <= 1.5 * GIB


def tables(speeds, heat=(), flags="", probes=()):
    """A write at these MB/s and °C, second by second, then others after rests of 10 s, 20 s..."""
    rows, progress, now = [], [], 0
    for number, own in enumerate([speeds, *probes]):
        name, done = f"probe-{number}" if number else "write", np.cumsum(own) * MB
        now += 10 * number
        rows.append(
            {"measurement": name, "started_s": now, "seconds": len(own), "flags": flags}
            | {"throughput_mb_s": np.mean(own), "moved_bytes": done[-1]}
            | {"rest_s": 10 * number or np.nan}
        )
        now += len(own)
        progress += [
            {"measurement": name, "time_s": t, "done_bytes": n} for t, n in enumerate(done, 1)
        ]
    samples = [
        {"measurement": "write", "time_s": t, "temperature_c": c} for t, c in enumerate(heat)
    ]
    return {"measurements": rows, "progress": progress, "samples": samples}


def trial(*arguments, **named):
    return trial_with("sustained", tables(*arguments, **named), PARAMETERS)


def values(found):
    return {(f.condition, f.metric): f.estimate.value for f in findings.findings(found)}


@pytest.mark.parametrize(
    ("heat", "flags", "cause"),
    [
        (np.linspace(35, 50, 60), "", "cache"),
        (np.linspace(35, 85, 60), "throttled", "cache"),
        (np.minimum(35 + 2 * np.arange(60), 75), "throttled", "heat"),
        (np.minimum(35 + 2 * np.arange(60), 75), "", "unknown"),
        (np.linspace(65, 85, 60), "throttled", "unknown"),
        (np.linspace(35, 55, 60), "throttled", "unknown"),
        ((), "", "unknown"),
        ((), "throttled", "unknown"),
    ],
)
def test_a_cause_is_named_only_on_evidence(heat, flags, cause):
    found = trial(CLIFF, heat, flags)
    assert [(fall.time_s, fall.cause) for fall in findings.falls(found)] == [(20, cause)]
    assert values(found).get(("whole write", "cache-size")) == (40 if cause == "cache" else None)


def test_a_cache_and_then_heat_are_told_apart():
    heat = np.minimum(35 + 0.7 * np.arange(90), 76)
    found = trial(CLIFF + [200] * 30, heat, "throttled")
    assert [fall.cause for fall in findings.falls(found)] == ["cache", "heat"]


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_a_passing_dip_are_no_fall(seed):
    speeds = np.random.default_rng(seed).normal(1000, 150, 120)
    speeds[40:50] = 300
    assert findings.falls(trial(speeds, [40] * 120)) == []


def test_recovery_is_what_went_fast_after_each_rest(tmp_path):
    probes = [[500] * 30, [2000] * 5 + [500] * 25, [2000] * 11]
    study = study_with("sustained", tables(CLIFF, [40] * 60, probes=probes), PARAMETERS)
    rows = findings.recovery(study.trials()[0])
    assert rows["share"].tolist() == pytest.approx([0, 0.25, 0.5])
    assert rows["at_least"].tolist() == [False, False, True]
    assert (
        "at least 20 GB"
        in exhibits_of(study, "sustained", tmp_path)["sustained-recovery"].remarks[0]
    )


def test_a_write_without_a_log_gives_reasons(tmp_path):
    study = study_with("sustained", tables(CLIFF) | {"progress": []}, PARAMETERS)
    for drawn in exhibits_of(study, "sustained", tmp_path).values():
        assert "too brief" in drawn.outcomes[0].reason
    assert values(study.trials()[0])["whole write", "throughput"] == 1000


def test_the_three_stages_of_the_biwin_log(samples):
    (path,) = (samples / "logs").glob("biwin*")
    found = trial(np.loadtxt(path, delimiter=",", skiprows=1)[:, 1] * MIB / MB)
    stages = findings.stages(found)
    assert [stage.end for stage in stages[:2]] == pytest.approx([15, 34], abs=1)
    speeds_mib_s = [stage.level.value * MB / MIB for stage in stages]
    assert speeds_mib_s == pytest.approx([5070, 830, 1700], rel=0.03)
    assert [(fall.time_s, fall.cause) for fall in findings.falls(found)] == [(15, "unknown")]


@pytest.mark.fuse
def test_an_emulated_cache_is_measured_and_not_called_throttling(tmp_path):
    chosen = {"sustained": {"size": "36MiB", "time": "20s", "rests": [], "log_interval": "100ms"}}
    drive = {"name": "drive", "emulated": "slc-cache", "experiments": chosen}
    (found,) = study_of(tmp_path, scale="quick", drives=[drive]).trials()
    assert values(found)["whole write", "cache-size"] * GB == pytest.approx(24 * MIB, rel=0.1)


def test_the_end_of_a_passing_surge_is_no_fall():
    found = trial([650] * 25 + [875] * 20 + [670] * 40)
    assert len(findings.stages(found)) == 3
    assert findings.falls(found) == []
