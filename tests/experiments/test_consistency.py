import math

import numpy as np
import pytest

from drivelab.analysis.claims import judge
from drivelab.drives.base import Health
from drivelab.experiments.consistency.findings import runs
from drivelab.plans.cost import cost, space_bytes
from drivelab.stats.amplification import desnoyers_greedy
from drivelab.values.flags import Flag
from drivelab.values.units import GB, GIB, KIB, MIB, TB
from made_up import results_of, run_of
from rig import CLAIMS, EFFECTS, exhibits_of, plan_of, study_of, values

CLAIM = "spare-area-helps"
NEUTRON = {"capacity_bytes": 240 * GB, "flash_bytes": 256 * GIB}


def test_review_follows_the_article():
    plan = plan_of("consistency", "review", 240 * GB, facts=NEUTRON)
    assert [each.name for each in plan.conditions] == ["default", "spare-25", "spare-50"]
    assert not plan.scaled_down
    erase, fill, worn, _ = plan.conditions[1].steps
    run = worn.first
    assert (worn.least_bytes, worn.most_s) == (64 * GIB + 96 * GIB, 24 * 3600)
    assert erase.kind == "erase"
    assert fill.span_bytes == run.span_bytes == 192 * GIB
    assert (run.block_bytes, run.depth, run.compressible_percent) == (4 * KIB, 32, 0)
    assert (run.seconds, run.log_interval_s, run.limit_bytes) == (2000, 1, None)
    assert run.tags == {"workload": "steady-random", "spare_factor": 0.25}
    assert plan.departures == ["12% spare is left out: the drive has 12.7%."]


@pytest.mark.parametrize("capacity", [32 * MIB, 4 * TB])
def test_spare_area_is_against_capacity_where_flash_is_unknown(capacity):
    plan = plan_of("consistency", "review", capacity)
    shares = [each.steps[1].span_bytes / capacity for each in plan.conditions]
    assert shares == pytest.approx([1, 0.88, 0.75, 0.5], abs=0.004)


@pytest.mark.parametrize(
    ("scale", "kind", "facts"),
    [("review", "folder", {}), ("quick", "device", {}), ("review", "device", {"erase": "No."})],
)
def test_no_sweep_where_a_shorter_range_adds_no_spare_area(scale, kind, facts):
    assert len(plan_of("consistency", scale, TB, kind, {"cannot": facts}).conditions) == 1


def test_quick_on_a_folder_is_bounded():
    plan = plan_of("consistency", "quick", TB, "folder")
    assert cost(plan.conditions).bounded
    assert cost(plan.conditions).written_bytes <= 2.5 * GB
    assert space_bytes(plan.conditions) <= 1.5 * GIB
    assert plan.scaled_down


def made_up(logs, flash_bytes=100 * GIB, **setup):
    rows, series = [], []
    for (condition, spare), iops in zip(
        [("default", 0.127), ("spare-25", 0.25)], logs, strict=True
    ):
        keys = {"condition": condition, "measurement": "random", "workload": "steady-random"}
        keys |= {"direction": "write", "flags": "", "spare_factor": spare}
        rows.append(keys | {"span_bytes": (1 - spare) * 256 * GIB, "moved_bytes": sum(iops) * 4096})
        rows.append(
            keys
            | {"measurement": "amplification", "workload": "amplification"}
            | {"moved_bytes": flash_bytes / 4, "drive_flash_written_bytes": flash_bytes}
        )
        series += [keys | {"time_s": n, "iops": value} for n, value in enumerate(iops, 1)]
    tables, health = {"measurements": rows, "series": series}, Health(flash_resolution_bytes=GIB)
    return results_of(run_of("consistency", tables, NEUTRON, health=health, **setup))[0]


def cliff(level, seed=0):
    noise = np.random.default_rng(seed).normal(1, 0.05, 4000)
    return np.where(np.arange(4000) < 200, 80_000, level) * noise


def test_findings_leave_out_the_fresh_start():
    found = values(made_up([cliff(10_000), cliff(20_000, 1)]))
    assert found["default", "steady-iops"] == pytest.approx(10_000, rel=0.01)
    assert found["default", "steady-from"] == pytest.approx(200, abs=5)
    assert found["default", "consistency-score"] == pytest.approx(20, rel=0.1)
    assert found["default", "write-amplification"] == 4
    assert found["25% spare", "unused-capacity"] == pytest.approx(0.141, abs=0.001)
    assert found["25% spare", "gain-over-default"] == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize(("level", "verdict"), [(20_000, "holds"), (10_000, "does not hold")])
def test_verdicts(level, verdict):
    result = made_up([cliff(10_000), cliff(level, 1)])
    assert judge(CLAIMS[CLAIM], EFFECTS[CLAIM](result))[0] == verdict


def test_a_level_run_that_never_used_its_spare_area_is_not_steady():
    result = made_up([cliff(10_000), cliff(20_000)[:150]])
    assert Flag.NOT_STEADY in runs(result)[1].flags
    assert "half a drive more" in EFFECTS[CLAIM](result)


def test_a_level_log_is_not_steady_before_half_a_drive_write():
    (default, _) = runs(made_up([cliff(10_000)[:1000]] * 2))
    assert default.written_bytes > 2 * (256 * GIB - 240 * GB)
    assert Flag.NOT_STEADY in default.flags


def test_a_coarse_counter_gives_no_amplification():
    result = made_up([cliff(10_000)] * 2, flash_bytes=3 * GIB)
    assert all(math.isnan(run.amplification) for run in runs(result))


@pytest.mark.parametrize(("iops", "stalled"), [([0, 900, 900, 900] * 50, 0.25), ([0] * 40, 1)])
def test_imported_logs_with_stalls_are_drawn(iops, stalled, tmp_path):
    keys = {"condition": "a", "measurement": "a", "workload": "steady-random", "direction": "write"}
    series = [keys | {"time_s": n, "iops": value} for n, value in enumerate(iops, 1)]
    tables = {"measurements": [keys], "series": series}
    (result,) = results_of(run_of("consistency", tables, {"capacity_bytes": 0}, scale=None))
    assert values(result)["a", "stalled-share"] == stalled
    assert "Imported" in EFFECTS[CLAIM](result)
    drawn = exhibits_of(result.drive_run.study, "consistency", tmp_path)
    assert [bool(each.views) for each in drawn.values()] == [False, *[True] * 4, False, False, True]
    assert "Nothing finished" in (tmp_path / "exhibits/neutron-full-log.svg").read_text()


@pytest.mark.fuse
@pytest.mark.slow
def test_amplification_on_an_emulated_drive_follows_the_model(tmp_path):
    short = {"time": "2s", "amplification_time": "1s", "spare_percents": [50]}
    drive = {"name": "plain", "emulated": "plain", "parameters": {"capacity": "8MiB"}}
    study = study_of(tmp_path, drives=[drive], experiments={"consistency": short})
    default, roomy = runs(study.results()[0])
    assert default.amplification == pytest.approx(desnoyers_greedy(default.spare_factor), rel=0.35)
    assert roomy.amplification < default.amplification / 2
