"""What `drivelab run` and `drivelab check` decide from one run a side, on simulated drives."""

from dataclasses import replace

import pytest

from drivelab.commands import main as cli
from drivelab.simulator.models import MODELS
from drivelab.values.units import MB
from project import Project
from rig import study_of

DRIVES = [{"name": "d", "simulated": "tlc-folder"}]
SECTIONS = """
[global]
rw=randread
direct=1
time_based
stonewall
[long]
runtime=12s
[brief]
runtime=50ms
"""


def check(folder, *settings):
    drives = "drives=[{name: d, simulated: tlc-folder}]"
    return cli.main(["check", "--directory", str(folder), "--config", drives, *settings])


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_one_run_a_side_is_compared_and_a_chapter_sees_anothers_tables(tmp_path):
    # These passes outrun the cache, which the road test's files do not.
    rated = {"pass_time": "60s", "write_limit": "3TB", "time": "20min"}
    project = Project(
        tmp_path,
        scale="quick",
        drives=DRIVES,
        experiments={"rated": rated, "sync": {}, "road": {"rest": "2h"}},
    )
    for run in ("before", "after"):
        project.run("--until", "measure", "--config", f"run={run}")
    project.run("results/report.html", "--config", "compare=[before,after]")
    changes = project.table("changes").set_index(["condition", "metric"])
    assert changes.loc[("SEQ1M Q8T1 read", "throughput"), "outcome"] == "same"
    page = (project.folder / "results/report.html").read_text()
    assert "The same requests in one large file" in page


@pytest.mark.parametrize(("flush_s", "status"), [(0.0005, 0), (0.002, 1), (0.012, 1), (0.05, 1)])
def test_sync_p99_is_decided_on_a_fast_drive(tmp_path, monkeypatch, flush_s, status):
    study_of(tmp_path, drives=DRIVES, experiments=["sync"], run="before")
    monkeypatch.setitem(MODELS, "tlc-folder", replace(MODELS["tlc-folder"], flush_s=flush_s))
    study_of(tmp_path, drives=DRIVES, experiments=["sync"], run="after")
    watch = "changes={watch: [{experiment: sync, metric: sync-p99}]}"
    assert check(tmp_path, "compare=[before,after]", watch) == status


@pytest.mark.parametrize("metric", ["iops", "clat-p99"])
def test_a_brief_section_is_not_decided_by_the_long_one_beside_it(tmp_path, capsys, metric):
    (tmp_path / "own.fio").write_text(SECTIONS)
    for run in "ab":
        study_of(tmp_path, drives=DRIVES, experiments={"own": {"job": "own.fio"}}, run=run)
    watch = "changes={{watch: [{{condition: '{}*', metric: {}}}]}}".format
    assert check(tmp_path, "compare=[a,b]", watch("long", "iops")) == 0
    assert check(tmp_path, "compare=[a,b]", watch("brief", metric)) == 3
    assert "one round of under 10 s" in capsys.readouterr().out


@pytest.mark.parametrize("limit", ["min: 1 MB/s", "max: 1 MB/s"])
def test_a_smoke_run_decides_no_limit(tmp_path, capsys, limit):
    study_of(tmp_path, drives=DRIVES, experiments=["rated"], scale="smoke")
    limits = f"limits=[{{condition: SEQ1M Q8T1 read, metric: throughput, {limit}}}]"
    assert check(tmp_path, "scale=smoke", limits) == 3
    assert "A smoke run is too small" in capsys.readouterr().out


@pytest.mark.slow
def test_a_transfer_too_brief_for_the_clock_gives_no_speed(tmp_path):
    drives = [{"name": "d", "simulated": "qlc"}]
    project = Project(tmp_path, drives=drives, experiments=["pts", "hybrid", "trim-scan"])
    project.run("results/findings.csv")
    rows, findings = project.table("measurements"), project.table("findings")
    brief = rows[(rows["kind"] == "fio") & (rows["seconds"] < 0.005)]
    assert len(brief)
    assert brief[["throughput_mb_s", "iops"]].isna().all(axis=None)
    speeds = findings.loc[findings["unit"] == "MB/s", "value"]
    assert speeds.between(0, MODELS["qlc"].link_speed / MB, inclusive="right").all()
