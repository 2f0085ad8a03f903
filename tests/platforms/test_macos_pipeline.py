"""The smoke pipeline, with every experiment, as near to a Mac as Linux can come.

One run has both a fio without Linux's options and engines, and a Python that says macOS. Only
trials of fio decide what it is given, so the first does not lean on the second.
"""

import sys
from pathlib import Path

import pytest

from drivelab.experiments import catalogue
from platforms.programs import install_macos_tools, install_portable_fio
from project import ROOT, Project

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="it imitates macOS on Linux"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("macos")
    job = (ROOT / "config/own-job.fio").read_text().replace("=libaio", "=posixaio")
    (folder / "mine.fio").write_text(job.replace("runtime=2s", "runtime=300ms"))
    experiments = [name for name in catalogue() if name != "own-job"]
    project = Project(folder, experiments=[*experiments, {"mine": {"job": f"{folder}/mine.fio"}}])
    project.refusals = install_portable_fio(folder / "macos")
    project.tools = install_macos_tools(folder / "macos")
    project.environment |= {
        "PATH": f"{folder / 'macos'}:{project.environment['PATH']}",
        "PYTHONPATH": str(Path(__file__).with_name("as_macos")),
        "MACOS_LOG": str(folder / "log"),
    }
    project.run()
    project.log = set((folder / "log").read_text().splitlines())
    return project


def test_every_experiment_is_measured_and_reported(project):
    measured = set(project.table("measurements")["experiment"])
    assert measured == {*catalogue(), "mine"} - {"own-job"}
    assert "APPLE SSD AP0512Z" in (project.folder / "results/report.html").read_text()
    assert (project.folder / "results/report.pdf").read_bytes().startswith(b"%PDF")


def test_fio_refused_only_the_trials(project):
    assert sorted(project.refusals.read_text().splitlines()) == [
        "Bad option <disk_util=0>",
        "fio: engine io_uring not loadable",
        "fio: engine libaio not loadable",
    ]
    assert set(project.table("measurements")["engine"].dropna()) == {"psync", "posixaio"}


def test_only_what_macos_has_was_used(project):
    assert {each["host"]["system"] for each in project.manifests()} == {"macOS 15.1"}
    assert {"call F_NOCACHE", "call F_FULLFSYNC", "start caffeinate"} <= project.log
    programs = {*project.tools, "fio", "quarto", "snakemake", Path(sys.executable).name}
    others = {line for line in project.log if not line.startswith("call ")}
    assert others <= {f"start {name}" for name in programs}


def test_small_writes_are_flushed_and_flagged(project):
    rows = project.table("measurements").query("direction == 'write' and block_bytes > 0")
    # etcd's test goes through the cache by design, and syncs each write.
    rows = rows.query("measurement != 'etcd'")
    buffered = rows["flags"].str.contains("buffered-io")
    assert set(buffered) == {True, False}
    assert (buffered == (rows["block_bytes"] < 2**14)).all()
    steps = [record["step"] for each in project.manifests() for record in each["steps"]]
    small = [s for s in steps if s["kind"] == "fio" and s["block_bytes"] < 2**14]
    writes = [step for step in small if step["read_percent"] < 100]
    assert {step["flush"] or step["sync_each"] for step in writes} == {True}
