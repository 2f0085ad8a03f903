import json
from itertools import pairwise

import pytest

from drivelab.analysis.metrics import LATENCY, THROUGHPUT
from drivelab.drives.base import Facts
from drivelab.experiments import catalogue
from drivelab.experiments.rated.findings import BEST, findings
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.plan import Target
from drivelab.plans.steps import Rounds
from drivelab.settings.model import Settings
from drivelab.values.units import GB, GIB, MB, MIB, TB
from made_up import result_with
from rig import exhibits_of, findings_table, plan_of, study_of

USUAL = {"SEQ1M Q8T1", "SEQ1M Q1T1", "RND4K Q32T1", "RND4K Q1T1"}


def rated_plan(link, cores=8, capacity=TB, bytes_per_s=GB, **overrides):
    facts = Facts(kind="folder", basis="measured", identity="x", capacity_bytes=capacity, link=link)
    parameters = Settings().request("rated", overrides).parameters
    return catalogue()["rated"].plan_for(parameters, Target(facts, cores, bytes_per_s=bytes_per_s))


def rounds_of(plan):
    return [step for step in plan.conditions[0].steps if isinstance(step, Rounds)]


@pytest.mark.parametrize(
    ("link", "cores", "overrides", "more"),
    [
        ("SATA", 16, {}, set()),
        ("NVMe", 8, {}, {"SEQ128K Q32T1", "RND4K Q32T16"}),
        ("Apple Fabric", 4, {}, {"SEQ128K Q32T1"}),
        ("NVMe", 8, {"nvme_rows": False}, set()),
        (None, 2, {"nvme_rows": True}, {"SEQ128K Q32T1", "RND4K Q32T16"}),
    ],
)
def test_the_nvme_rows_need_the_drive_and_the_cores(link, cores, overrides, more):
    steps = [step for own in rounds_of(rated_plan(link, cores, **overrides)) for step in own.steps]
    for read_percent in (0, 100):
        assert {
            each.tags["test"] for each in steps if each.read_percent == read_percent
        } == USUAL | more


def test_both_experiments_need_1_gib_and_write_10_gb_at_most():
    conditions = [*rated_plan("NVMe").conditions, *plan_of("sync", "quick", TB).conditions]
    assert cost(conditions, 14 * GB).most_bytes <= 10 * GB
    assert space_bytes(conditions) == GIB


def test_a_stick_gets_a_smaller_span_and_says_so():
    plan = rated_plan("USB", capacity=64 * GB, bytes_per_s=60 * MB)
    assert space_bytes(plan.conditions) == 192 * MIB
    assert "not 1 GiB" in plan.departures[0]
    assert space_bytes(rated_plan("USB").conditions) == GIB


def test_sequential_passes_do_not_read_what_a_disk_still_has_in_its_buffer():
    reads = rounds_of(rated_plan("SATA"))[0]
    passes = [step for n in (1, 2, 3) for step in reads.round(n) if step != reads.lead_in]
    starts = sorted(step.offset_bytes for step in passes if step.read_percent)
    assert min(later - earlier for earlier, later in pairwise(starts)) > 0.25 * 280 * MB
    assert {step.offset_bytes + step.span_bytes for step in passes} == {GIB}


def test_a_speed_is_bytes_over_time_and_a_passing_flag_is_not_kept():
    passes = {"test": "SEQ1M Q8T1", "direction": "write", "seconds": [1, 1, 8]}
    passes |= {"throughput_mb_s": [800, 800, 100], "iops": [8, 8, 1], "latency_mean_us": [1, 1, 10]}
    passes |= {"flags": ["cpu-bound;busy-machine", "cpu-bound", "throttled"]}
    found = findings(result_with("rated", {"measurements": passes}))
    speed = found.of(THROUGHPUT, condition="SEQ1M Q8T1 write")
    assert (speed.estimate.value, speed.flags) == (240, {"cpu-bound", "throttled"})
    assert found.of(BEST[THROUGHPUT]).value == 800
    assert found.of(LATENCY).value == 4


def test_real_fio_gives_every_figure_and_exhibit(tmp_path):
    spec = {"rated_read_mb_s": 1e6, "drive_class": "sata-ssd"}
    drives = [{"name": "d", "folder": str(tmp_path), "spec": spec}]
    small = {"span": "8MiB", "pass_time": "20ms", "rounds": 1, "lead_in": "20ms"}
    study = study_of(tmp_path, drives=drives, experiments={"rated": small})
    table = findings_table(study).set_index(["condition", "metric"])["value"]
    for condition in (f"{row} {way}" for row in USUAL for way in ("read", "write")):
        block = MIB if condition.startswith("SEQ") else 4096
        in_mb = table[condition, "iops"] * block / 1e6
        assert table[condition, "throughput"] == pytest.approx(in_mb, rel=0.01)
        assert table[condition, "latency"] > 0
    drawn = exhibits_of(study, "rated", tmp_path)
    assert all(drawn[f"rated-{name}"].views for name in ("speeds", "against-rating", "context"))
    assert "Published on GitHub by " in drawn["rated-context"].credit


def test_an_imported_job_counts_only_with_the_same_workload(tmp_path):
    def job(depth):
        options = {"rw": "randread", "bs": "4k", "iodepth": str(depth), "direct": "1"}
        read = {"io_bytes": 4096 * 10**5, "bw_bytes": 4096 * 10**4, "iops": 10**4, "runtime": 10**4}
        return {"jobname": "j", "error": 0, "read": read} | {
            "job options": options | {"ioengine": "libaio"}
        }

    (tmp_path / "old").mkdir()
    for depth in (1, 3):
        report = {"fio version": "fio-3.41", "jobs": [job(depth)]}
        (tmp_path / "old" / f"{depth}.json").write_text(json.dumps(report))
    drives = [{"name": "old", "imported": "old", "spec": {"drive_class": "hdd"}}]
    study = study_of(tmp_path, drives=drives)
    table = findings_table(study).query("experiment == 'rated' and metric == 'iops'")
    assert table[["condition", "value", "n"]].values.tolist() == [["RND4K Q1T1 read", 10**4, 1]]
    assert [view.tab for view in exhibits_of(study, "rated", tmp_path)["rated-context"].views] == [
        "Hard disks: random, 4 KiB, depth 1, averages",
        "Hard disks: random, 4 KiB, depth 1, best passes",
    ]
