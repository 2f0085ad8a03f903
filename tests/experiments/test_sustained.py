import numpy as np
import pandas as pd
import pytest

from drivelab.analysis.metrics import THROUGHPUT
from drivelab.experiments.sustained import findings
from drivelab.plans.cost import cost, space_bytes
from drivelab.values.units import GB, GIB, MB, MIB, TB
from made_up import result_with, study_with
from rig import exhibits_of, plan_of, said, study_of, values

PARAMETERS = {"log_interval": 1}
CLIFF = [2000] * 20 + [500] * 40


@pytest.mark.parametrize("capacity", [32 * MIB, 240 * GB, 4 * TB])
def test_review_goes_well_past_a_third_of_a_drive(capacity):
    plan = plan_of("sustained", "review", capacity)
    assert 0.55 * capacity < space_bytes(plan.conditions) <= 0.6 * capacity
    assert not plan.scaled_down


def test_a_folder_is_never_filled():
    assert space_bytes(plan_of("sustained", "review", 4 * TB, "folder").conditions) <= TB
    assert space_bytes(plan_of("sustained", "review", 50 * GB, "folder").conditions) <= 30 * GB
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
        {"measurement": "write" if t <= len(speeds) else "later", "time_s": t, "temperature_c": c}
        for t, c in enumerate(heat)
    ]
    return {"measurements": rows, "progress": progress, "samples": samples}


def result(*arguments, **named):
    return result_with("sustained", tables(*arguments, **named), PARAMETERS)


@pytest.mark.parametrize(
    ("heat", "flags", "cause"),
    [
        (np.linspace(35, 50, 60), "", "cache"),
        (np.linspace(35, 85, 60), "throttled", "cache"),
        (np.minimum(35 + 2 * np.arange(60), 75), "throttled", "unknown"),
        (np.minimum(35 + 1.2 * np.arange(60), 58), "", "unknown"),
        (np.minimum(35 + 2 * np.arange(60), 75), "", "unknown"),
        (np.linspace(65, 85, 60), "throttled", "unknown"),
        (np.linspace(35, 55, 60), "throttled", "unknown"),
        ((), "", "unknown"),
        ((), "throttled", "unknown"),
    ],
)
def test_a_cause_is_named_only_on_evidence(heat, flags, cause):
    found = result(CLIFF, heat, flags)
    assert [(round(fall.drop.time_s), fall.cause) for fall in findings.falls(found)] == [
        (20, cause)
    ]
    assert values(found).get(("whole write", "cache-size")) == (
        pytest.approx(40) if cause == "cache" else None
    )


@pytest.mark.parametrize(("fast_s", "probe_c", "cause"), [(9, 70, "heat"), (2, 55, "cache")])
def test_a_write_after_a_rest_tells_heat_from_a_cache_that_fills_when_hot(fast_s, probe_c, cause):
    heat = [*np.minimum(40 + 1.5 * np.arange(61), 70), *[50] * 9, *[probe_c] * 30]
    found = result(CLIFF, heat, "throttled", probes=[[2000] * fast_s + [500] * 20])
    assert [fall.cause for fall in findings.falls(found)] == [cause]
    first_stage = findings.findings(found).where(stage=1)[0]
    assert first_stage.tag("cause_of_fall") == {"heat": "Heat", "cache": "Full cache"}[cause]


def test_a_small_cache_is_found_in_a_long_log():
    speeds = np.array([3000] * 4 + [100] * 3596) * np.random.default_rng(0).normal(1, 0.02, 3600)
    found = values(result(speeds, [40] * 3600))
    assert found["whole write", "cache-size"] == pytest.approx(12, rel=0.03)
    assert found["whole write", "speed-after-cache"] == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize(("last_s", "flagged"), [(5, True), (20, False)])
def test_a_stage_that_the_end_cuts_short_is_not_steady(last_s, flagged):
    found = findings.findings(result([2000] * 40 + [500] * last_s, [40] * 60))
    assert "not-steady" not in found.of(THROUGHPUT, stage=1).flags
    for late in (found.of(THROUGHPUT, stage=2), found.of(findings.SPEED_AFTER_CACHE)):
        assert ("not-steady" in late.flags) == flagged


def test_swings_are_two_speeds_and_no_averaged_stage():
    speeds = [3500] * 40 + ([800] * 20 + [3500] * 12) * 8
    heat = [*np.linspace(35, 58, 40), *[*np.linspace(58, 52, 20), *np.linspace(52, 58, 12)] * 8]
    found = values(result(speeds, heat))
    assert [found["cycles", each] for each in ("high-speed", "low-speed")] == [3500, 800]
    assert [value for (name, metric), value in found.items() if metric == "throughput"][1:] == [
        3500
    ]
    assert found["fall 1", "throttling-temperature"] == 58
    assert ("whole write", "cache-size") not in found


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_a_passing_dip_are_no_fall(seed):
    speeds = np.random.default_rng(seed).normal(1000, 150, 120)
    speeds[40:50] = 300
    assert findings.falls(result(speeds, [40] * 120)) == []


def test_recovery_is_what_went_fast_after_each_rest(tmp_path):
    probes = [[500] * 30, [2000] * 5 + [500] * 25, [2000] * 11]
    study = study_with("sustained", tables(CLIFF, [40] * 60, probes=probes), PARAMETERS)
    rests = findings.findings(study.results()[0]).having("rest_s")
    assert [each.tag("share") for each in rests] == pytest.approx([0, 0.25, 0.55])
    assert [each.metric.name for each in rests] == ["recovered", "recovered", "recovered-at-least"]
    assert "at least 22 GB" in said(exhibits_of(study, "sustained", tmp_path)["sustained-recovery"])


def test_the_table_of_stages_gives_a_cache_that_fills_within_an_interval_its_size(tmp_path):
    speeds = [7000] * 20 + [(7000 + 1500) / 2] + [1500] * 40
    study = study_with("sustained", tables(speeds, [40] * 61), PARAMETERS)
    exhibits_of(study, "sustained", tmp_path)
    written = pd.read_csv(tmp_path / "exhibits/sustained-stages.csv")["written_gb"]
    assert written.tolist() == pytest.approx([20.5 * 7, 40.5 * 1.5], rel=1e-4)


def test_a_write_without_a_log_gives_reasons(tmp_path):
    study = study_with("sustained", tables(CLIFF) | {"progress": []}, PARAMETERS)
    for drawn in exhibits_of(study, "sustained", tmp_path).values():
        assert "too brief" in drawn.availability[0].reason
    assert values(study.results()[0])["whole write", "throughput"] == 1000


def test_the_three_stages_of_the_biwin_log(samples):
    (path,) = (samples / "logs").glob("biwin*")
    found = result(np.loadtxt(path, delimiter=",", skiprows=1)[:, 1] * MIB / MB)
    stages = findings.stages(found)
    assert [stage.end for stage in stages[:2]] == pytest.approx([15, 34], abs=1)
    speeds_mib_s = [stage.level.value * MB / MIB for stage in stages]
    assert speeds_mib_s == pytest.approx([5070, 830, 1700], rel=0.03)
    assert [(round(fall.drop.time_s), fall.cause) for fall in findings.falls(found)] == [
        (15, "unknown")
    ]


@pytest.mark.fuse
def test_an_emulated_cache_is_measured_and_not_called_throttling(tmp_path):
    chosen = {"sustained": {"size": "36MiB", "time": "20s", "rests": [], "log_interval": "100ms"}}
    drive = {"name": "drive", "emulated": "slc-cache", "experiments": chosen}
    (found,) = study_of(tmp_path, scale="quick", drives=[drive]).results()
    assert values(found)["whole write", "cache-size"] * GB == pytest.approx(24 * MIB, rel=0.1)


def test_the_end_of_a_passing_surge_is_no_fall():
    found = result([650] * 25 + [875] * 20 + [670] * 40)
    assert len(findings.stages(found)) == 3
    assert findings.falls(found) == []
