"""The hybrid experiment: its plan, its findings on made-up drives, and one live volume."""

import numpy as np
import pandas as pd
import pytest

from drivelab.analysis.claims import judge
from drivelab.analysis.speed_curve import SpeedCurve
from drivelab.drives.base import Facts
from drivelab.experiments.hybrid import speeds
from drivelab.experiments.hybrid.findings import findings
from drivelab.experiments.hybrid.plan import EXPERIMENT
from drivelab.experiments.hybrid.speeds import hand_over, steepest_fall
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import Copy, Erase, Files, Fio, Idle
from drivelab.results.study import Study
from drivelab.results.tables import RunRecord, Setup, TidyRun
from drivelab.settings.model import Settings
from drivelab.values.units import GB, GIB, KIB, MB, MIB, TB
from rig import CLAIMS, EFFECTS, exhibits_of, plan_of, study_of

FUSION_BYTES = 1121 * GB


def named(condition):
    return {step.name: step for step in condition.steps if hasattr(step, "name")}


def every_step(plan):
    return [step for condition in plan.conditions for step in condition.steps]


def test_the_review_follows_the_article():
    plan = plan_of("hybrid", "review", FUSION_BYTES)
    first, full, tasks = map(named, plan.conditions)
    assert (plan.departures, plan.scaled_down) == ([], False)
    assert (first["fill"].block_bytes, first["fill"].depth) == (128 * KIB, 1)
    assert (
        first["fill"].span_bytes
        == first["full-span"].span_bytes
        == pytest.approx(FUSION_BYTES, 1e-5)
    )
    assert full["ballast"].span_bytes == pytest.approx(0.8 * FUSION_BYTES, 1e-5)
    for steps in (first, full):
        hot = [step for name, step in steps.items() if name.startswith("hot")]
        assert [(s.block_bytes, s.depth, s.seconds) for s in hot] == [(4 * KIB, 16, 180)] * 3
        assert hot[0].span_bytes == pytest.approx(8 * GB, 1e-4)
    held = tasks["ballast"].span_bytes + sum(tasks["videos"].sizes_bytes.values())
    assert 0.7 < held / FUSION_BYTES < 0.72
    assert tasks["copy-unread"].size_bytes == pytest.approx(10 * GB, 1e-4)
    assert len(tasks["export-1"].sizes_bytes) == 703


def test_each_launch_reads_an_application_installed_just_before():
    names = list(named(plan_of("hybrid", "review", FUSION_BYTES).conditions[-1]))
    for repeat in range(1, 6):
        at = names.index(f"launch-{repeat}")
        assert names[at - 2 : at] == [f"rest-launch-{repeat}", f"install-{repeat}"]


@pytest.mark.parametrize("scale", ["smoke", "quick", "review"])
@pytest.mark.parametrize("capacity", [4 * MIB, 32 * MIB, 240 * GB, 4 * TB])
def test_the_plan_fits_any_drive(scale, capacity):
    plan = plan_of("hybrid", scale, capacity)
    assert all(condition.steps[0] == Erase() for condition in plan.conditions)
    assert space_bytes(plan.conditions) <= capacity
    assert space_bytes(plan.conditions[-1:]) <= min(0.96 * capacity, capacity - MIB)


def test_a_folder_is_filled_only_when_asked_and_never_to_the_brim():
    unasked = plan_of("hybrid", "review", TB, "folder")
    assert unasked.scaled_down
    assert space_bytes(unasked.conditions) < 40 * GB
    for asked, most in (("700GB", 700 * GB), ("5TB", 900 * GB)):
        plan = plan_of("hybrid", "review", TB, "folder", fill_volume=asked)
        assert 0.99 * most < space_bytes(plan.conditions) <= most
    assert "fill_volume" in plan_of("hybrid", "review", TB, "folder", parts=["full"]).unavailable


def test_the_small_scales_keep_to_their_budgets():
    quick = plan_of("hybrid", "quick", 4 * TB, "folder").conditions
    assert cost(quick).bounded
    assert cost(quick).written_bytes < 4 * GB
    assert cost(quick).seconds < 28
    assert space_bytes(quick) < 1.5 * GIB
    smoke = every_step(plan_of("hybrid", "smoke", TB, "folder"))
    assert sum(isinstance(step, Fio | Files) for step in smoke) <= 14
    assert sum(step.seconds for step in smoke if isinstance(step, Idle)) <= 1
    assert any(isinstance(step, Copy) for step in smoke)


def transfer(speed_at, size_mb=1_121_000, seed=0, noise=0.05):
    done_mb = np.linspace(0, size_mb, 1001)
    speed = speed_at(done_mb[1:] - done_mb[1] / 2) * np.random.default_rng(seed).normal(
        1, noise, 1000
    )
    return SpeedCurve(done_mb, np.append(0, np.cumsum(done_mb[1] / speed)))


def hard_disk(done_mb):
    return 160 * np.sqrt(1 - 0.75 * done_mb / 1_121_000)


def fusion(at_mb):
    return lambda done_mb: np.where(done_mb < at_mb, 322, hard_disk(done_mb - at_mb))


def test_the_articles_hand_over_is_recovered_before_a_disk_that_keeps_slowing():
    found = hand_over([transfer(fusion(117_000))])
    assert found.at_mb.value == pytest.approx(117_000, rel=0.01)
    assert found.fast_mb_s.low < 322 < found.fast_mb_s.high
    assert found.slow_mb_s.value == pytest.approx(160, rel=0.06)


@pytest.mark.parametrize(
    "speed_at",
    [hard_disk, lambda mb: 400 + 0 * mb, lambda mb: np.where(abs(mb - 4e5) < 1e5, 100, 400)],
    ids=["hard-disk", "level", "passing-dip"],
)
def test_one_tier_has_no_hand_over(speed_at):
    for seed in range(5):
        runs = [transfer(speed_at, seed=seed)]
        assert hand_over(runs) is None
        assert steepest_fall(runs).low <= 1


def test_the_final_flush_is_no_fall():
    level = transfer(lambda mb: 400 + 0 * mb, size_mb=200, noise=0)
    flushed = SpeedCurve(level.done_mb, np.append(level.time_s[:-1], level.seconds + 0.25))
    assert steepest_fall([flushed]).value == pytest.approx(1)


def test_drops_that_move_between_rounds_are_no_tier():
    assert hand_over([transfer(fusion(at_mb)) for at_mb in (200_000, 600_000)]) is None
    assert hand_over([transfer(fusion(200_000)), transfer(hard_disk)]) is None
    assert hand_over([transfer(fusion(200_000), seed=seed) for seed in (1, 2)]).drop.low > 1.2


def test_a_drop_in_one_brief_run_is_no_tier():
    assert hand_over([transfer(lambda mb: np.where(mb < 4, 400, 100), size_mb=8)]) is None


def test_a_write_that_starts_slowly_took_nothing_fast():
    assert transfer(hard_disk).taken_fast(322, 160) == 0


def made_up(scaled_down=False, **rows_by_drive):
    """The first drive's result, with `fast` and `slow` as its members where they are given."""
    drives = [{"name": name, "folder": "unused"} for name in rows_by_drive]
    if "fast" in rows_by_drive:
        drives[0]["members_alone"] = {"fast": "fast", "slow": "slow"}
    facts = Facts(kind="device", basis="measured", identity="x", capacity_bytes=TB)
    setup = Setup(experiment="hybrid", facts=facts, scaled_down=scaled_down, tags=EXPERIMENT.tags)
    runs = {
        name: [
            TidyRun(
                RunRecord(drive=name, run="quick", setups={"hybrid": setup}),
                {"hybrid": {"measurements": pd.DataFrame(rows).assign(flags="")}},
            )
        ]
        for name, rows in rows_by_drive.items()
    }
    return Study(Settings(drives=drives), runs).results()[0]


def verdict(result, claim):
    effect = EFFECTS[claim](result)
    return "not testable" if isinstance(effect, str) else judge(CLAIMS[claim], effect)[0]


def times(export_s, launch_s, moved_bytes=GB):
    return [
        {"task": task, "seconds": seconds * noise, "moved_bytes": moved_bytes}
        for task, seconds in (("export", export_s), ("launch", launch_s))
        for noise in (0.99, 1, 1.01)
    ]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (times(20, 6), "holds"),
        (times(20, 2.2), "does not hold"),
        (times(11, 9.8), "does not hold"),
        (times(20, 6, moved_bytes=MB), "not testable"),
    ],
)
def test_both_tasks_must_land_half_way_on_the_same_work(own, expected):
    result = made_up(own=own, fast=times(10, 2), slow=times(30, 10))
    assert verdict(result, "hybrid-half-way") == expected


def test_half_way_needs_members_that_differ():
    assert verdict(made_up(own=times(20, 6)), "hybrid-half-way") == "not testable"
    swapped = made_up(own=times(20, 6), fast=times(30, 10), slow=times(10, 2))
    assert verdict(swapped, "hybrid-half-way") == "not testable"


@pytest.mark.parametrize(
    ("gains", "scaled_down", "expected"),
    [
        ((2, 2.1, 1.9), False, "holds"),
        ((1, 1.01, 0.99), False, "does not hold"),
        ((1, 1.01, 0.99), True, "inconclusive"),
        ((1, 3, 0.9), False, "inconclusive"),
    ],
)
def test_promotion_is_judged_over_rounds(gains, scaled_down, expected):
    rows = [
        {"condition": f"first-{number}", "round": number, "state": "empty"}
        | {"measurement": name, "hot_pass": hot_pass, "throughput_mb_s": 10 * number * factor}
        for number, gain in enumerate(gains, 1)
        for name, hot_pass, factor in (
            ("full-span", None, 0.1),
            ("hot-1", 1, 1),
            ("hot-2", 2, gain),
        )
    ]
    assert verdict(made_up(scaled_down, own=rows), "hot-data-promoted") == expected


def test_a_gain_in_one_round_without_counters_may_be_drift():
    keys = {"condition": "first-1", "round": 1, "state": "empty"}
    passes = (("full-span", None, 1), ("hot-1", 1, 10), ("hot-2", 2, 20))
    rows = [keys | {"measurement": n, "hot_pass": p, "throughput_mb_s": s} for n, p, s in passes]
    result = made_up(own=rows)
    noise = np.random.default_rng(0).normal(1, 0.02, 60)
    result.tables["series"] = pd.DataFrame(
        row | {"throughput_mb_s": row["throughput_mb_s"] * each} for row in rows for each in noise
    )
    assert speeds.hot_gain(result, "empty").low > 1.5
    assert verdict(result, "hot-data-promoted") == "inconclusive"


def test_only_traffic_that_reaches_the_other_member_is_migration():
    quiet = {
        f"drive_{member}_{counter}": 0
        for member in speeds.MEMBERS
        for counter in ("reads", "writes", "read_bytes", "written_bytes")
    } | {"kind": "idle"}
    promotion = {"drive_slow_reads": 8, "drive_slow_read_bytes": MIB}
    journal = {"drive_slow_writes": 9, "drive_slow_written_bytes": 36 * KIB}
    rows = [quiet | promotion | {"drive_fast_written_bytes": MIB}, quiet | journal, quiet]
    sizes = speeds.migration_sizes(made_up(own=rows))
    assert {name: size.value for name, size in sizes.items()} == {"promotion": 128}


@pytest.mark.slow
@pytest.mark.fuse
def test_a_live_hybrid_gives_up_its_tiers(tmp_path):
    model = {"capacity": "24MiB", "fast_capacity": "8MiB", "write_buffer": "2MiB"}
    model |= {"write_speed": "12MB", "slow_write_speed": "4MB"}
    test = {"parts": ["random"], "rounds": 1, "passes": 2, "pass_time": "400ms", "settle": "600ms"}
    study = study_of(
        tmp_path,
        drives=[{"name": "h", "emulated": "hybrid", "parameters": model}],
        experiments={"hybrid": test},
    )
    (result,) = study.results()
    found = {each.metric.name: each.value for each in findings(result).where()}
    assert found["fast-tier-size"] == pytest.approx(8 * MIB / MB, rel=0.25)
    assert found["migration-size"] == pytest.approx(128, rel=0.1)
    assert speeds.logged(result, "after the fill", "full-span").iloc[0] > 0
    shown = {name for name, each in exhibits_of(study, "hybrid", tmp_path).items() if each.views}
    assert {"fusion-fill", "fusion-members", "fusion-granularity"} <= shown
    assert "fusion-export" not in shown
