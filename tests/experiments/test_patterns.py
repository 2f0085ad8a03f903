from itertools import pairwise

import pytest

from drivelab.plans.steps import Fio
from drivelab.values.units import GB, GIB, KIB
from rig import plan_of, study_of, table_of, values


def workloads(condition):
    return [step for step in condition.steps if isinstance(step, Fio) and step.tags]


def test_the_review_follows_the_article():
    plan = plan_of("patterns", "review", 240 * GB)
    shapes = {
        (step.pattern, step.block_bytes, step.depth, step.seconds, step.span_bytes)
        for step in workloads(plan.conditions[0])
    }
    assert shapes == {
        ("random", 4 * KIB, 3, 180, 8 * GIB),
        ("sequential", 128 * KIB, 1, 60, 8 * GIB),
    }
    assert plan.departures == ["A write test ends early once it has moved 8 GiB."]


def test_the_kinds_of_data_take_turns_to_go_first():
    rounds = plan_of("patterns", "review", 240 * GB, rounds=4).conditions
    assert [workloads(each)[0].compressible_percent for each in rounds] == [0, 100, 0, 100]
    assert {step.compressible_percent for step in workloads(rounds[0])} == {0, 25, 50, 75, 100}


def test_every_compared_write_follows_a_rest_and_is_flushed():
    steps = plan_of("patterns", "review", 240 * GB).conditions[0].steps
    pairs = [
        (a, b) for a, b in pairwise(steps) if b.kind == "fio" and b.tags and not b.read_percent
    ]
    assert [(a.kind, a.seconds, b.flush) for a, b in pairs] == [("idle", 60, True)] * 7


@pytest.mark.slow
@pytest.mark.fuse
def test_compression_is_found_where_it_is_and_nowhere_else(tmp_path):
    drives = [{"name": model, "emulated": model} for model in ("compressing", "plain")]
    parameters = {"rounds": 2, "span": "2MiB", "sequential_time": "400ms", "write_limit": None}
    study = study_of(tmp_path, scale="smoke", drives=drives, experiments={"patterns": parameters})
    compressing, plain = study.results()
    assert values(compressing)["sequential-write", "repeating-advantage"] > 2
    assert 0.6 < values(plain)["sequential-write", "repeating-advantage"] < 1.6
    assert 8 < values(plain)["sequential-write, incompressible", "throughput"] < 18
    assert set(table_of(study, "measurements")["basis"]) == {"emulated"}
