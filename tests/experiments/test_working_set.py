"""tests/rehearsal checks where the knee lies."""

import pytest

from drivelab.drives.base import Facts
from drivelab.experiments.working_set.analysis import about_dram
from drivelab.experiments.working_set.plan import EXPERIMENT, Parameters
from drivelab.plans.cost import safe_plan, space_bytes
from drivelab.plans.plan import Target
from drivelab.values.flags import Flag
from drivelab.values.units import GB, GIB, TB
from rehearsal.running import rehearse
from rig import exhibits_of, study_of, values


def simulated(name, scale, **overrides):
    return rehearse(name, scale, experiments={"working-set": overrides}).study.results()[0]


@pytest.mark.parametrize(
    ("name", "scale", "overrides", "said"),
    [
        ("dram-less", "thorough", {}, "suggests a drive with no DRAM"),
        ("tlc", "thorough", {}, "suggests a drive with DRAM"),
        ("dram-less", "quick", {}, "It takes a span of 128 GiB"),
        ("dram-less", "thorough", {"span": "32GiB"}, "It takes a span of 128 GiB"),
        ("dram-less", "thorough", {"rounds": 1}, "rounds are too few"),
        ("hard-disk", "thorough", {}, "nothing about DRAM, since reads are as slow as a hard disk"),
        ("fusion", "thorough", {}, "nothing about DRAM, since the volume has a fast and a slow"),
        ("capped", "quick", {}, "nothing about DRAM, since the volume is capped"),
    ],
)
def test_dram_is_named_only_where_the_test_can_tell(name, scale, overrides, said):
    assert said in about_dram(simulated(name, scale, **overrides))


@pytest.mark.parametrize("flag", [Flag.VIRTUAL_DISK, Flag.HIDDEN_CACHE, Flag.RAID])
def test_a_knee_that_another_cache_could_cause_says_nothing_of_dram(flag):
    result = simulated("dram-less", "thorough")
    result.tables["measurements"]["flags"] = str(flag)
    assert values(result)["reads", "knee"] == 32 * GIB
    assert "nothing about DRAM" in about_dram(result)


@pytest.mark.parametrize(
    ("facts", "most"), [({"free_bytes": 50 * GB}, 30 * GB), ({"safe_bytes": 8 * GIB}, 8 * GIB)]
)
def test_a_folder_lends_only_what_is_free_and_safe(facts, most):

    known = Facts(kind="folder", basis="measured", identity="x", capacity_bytes=TB, **facts)
    plan = safe_plan(EXPERIMENT, Parameters(), Target(known), [])
    assert most / 1.4 <= space_bytes(plan.conditions) <= most
    assert plan.scaled_down


def test_real_fio_reads_each_span(tmp_path):
    study = study_of(tmp_path, scale="smoke", experiments=["working-set"])
    found = values(study.results()[0])
    assert min(found["4 MiB", "iops"], found["8 MiB", "iops"]) > 0
    assert "suggests" not in about_dram(study.results()[0])
    assert exhibits_of(study, "working-set", tmp_path)["working-set-speed"].views
