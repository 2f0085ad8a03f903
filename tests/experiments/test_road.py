from collections import Counter

import pytest

from drivelab.experiments.road.analysis import ANALYSIS
from drivelab.experiments.road.findings import files
from drivelab.plans.steps import Files
from drivelab.values.units import GB, MB, MIB
from made_up import result_with
from rig import exhibits_of, plan_of, study_of, values


def file_steps(plan):
    return [step for step in plan.conditions[0].steps if isinstance(step, Files)]


def test_the_review_follows_the_article():
    write, read = file_steps(plan_of("road", "review", 500 * GB))
    sizes = Counter(size for name, size in write.sizes_bytes.items() if name != "lead-in")
    assert (len(sizes), set(sizes.values())) == (16, {25})
    assert (min(sizes), max(sizes)) == pytest.approx((2 * MB, 2 * GB), rel=0.001)
    assert sum(sizes.elements()) == pytest.approx(133.25 * GB, rel=0.001)
    assert read.sizes_bytes == write.sizes_bytes
    assert list(read.sizes_bytes) != list(write.sizes_bytes)


def test_a_small_drive_gets_small_files_and_says_so():
    plan = plan_of("road", "review", 32 * MIB)
    assert sum(file_steps(plan)[0].sizes_bytes.values()) < 24 * MIB
    assert "not 133 GB" in plan.departures[0]


@pytest.mark.parametrize(("scale", "has_batches"), [("quick", True), ("thorough", False)])
def test_the_method_names_batches_only_if_there_were_any(tmp_path, scale, has_batches):
    drives = [{"name": "d", "simulated": "tlc-folder"}]
    (result,) = study_of(tmp_path, drives=drives, scale=scale, experiments=["road"]).results()
    assert ("in 2 batches" in ANALYSIS.method(result)) == has_batches


def test_a_pause_keeps_the_files_and_the_next_run_only_reads(tmp_path):
    settings = {"scale": "smoke", "experiments": {"road": {"restart": True}}}
    paused = study_of(tmp_path, **settings)
    assert "unfinished" in paused.drive_runs[0].why_missing("road")
    assert len(list(tmp_path.glob("scratch/*/file-*"))) == 32
    (written,) = tmp_path.glob("data/raw/*/*/road/.files.partial/write.json.gz")
    before = written.read_bytes()

    study = study_of(tmp_path, **settings)
    assert next(tmp_path.glob("data/raw/*/*/road/files/write.json.gz")).read_bytes() == before
    (result,) = study.results()
    assert len(files(result, "read")) == len(files(result, "write")) == 32
    assert result.measurements(direction="read")["restarted"].tolist() == [False]
    assert not list(tmp_path.glob("scratch/*"))
    assert all(each.views for each in exhibits_of(study, "road", tmp_path).values())


@pytest.mark.fuse
def test_a_known_speed_is_recovered(tmp_path):
    drives = [{"name": "ideal", "emulated": "ideal"}]
    (result,) = study_of(tmp_path, drives=drives, experiments=["road"]).results()
    assert values(result)["write", "rate"] == pytest.approx(12, rel=0.3)
    assert values(result)["read", "rate"] == pytest.approx(16, rel=0.3)


@pytest.mark.parametrize(
    ("passes", "words"),
    [([700, 3100, 800], "from 700 to 3,100"), ([700, 720], "cache beneath"), ([2400, 2600], None)],
)
def test_it_says_why_one_file_gave_another_speed(tmp_path, passes, words):
    timed = [
        {"direction": "read", "file": f"{size}", "size_bytes": size * MB, "seconds": size / 2500}
        | {"throughput_mb_s": 2500}
        for size in range(1, 21)
    ]
    rows = [
        {"test": "SEQ1M Q1T1", "direction": "read", "throughput_mb_s": speed, "seconds": 1}
        for speed in passes
    ]
    result = result_with("road", {"files": timed})
    result.drive_run.results["rated"] = result_with("rated", {"measurements": rows})
    remark = ANALYSIS.exhibits[0].story(result)
    assert words in remark if words else "SEQ1M" not in remark
