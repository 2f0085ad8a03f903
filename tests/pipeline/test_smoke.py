"""The whole pipeline at smoke scale, with real fio and real Quarto."""

import os
import shutil

import pytest

from drivelab.settings.model import default_experiments
from notebooks import NAMES, run_notebook
from printed_intervals import impossible_in_text, impossible_intervals
from project import RECEIPT, Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("smoke"))
    project.output = project.run()
    return project


def test_it_says_what_it_will_do_and_what_it_found(project):
    for words in (
        "destroys nothing",
        "writes at most",
        " left ",
        "Sequential read",
        "mean nothing",
    ):
        assert words in project.output
    assert "report.html" in project.output
    assert "Warning" not in project.output


def test_it_makes_both_reports_and_leaves_no_file_behind(project):
    results = project.folder / "results"
    assert (results / "report.pdf").read_bytes().startswith(b"%PDF")
    assert "Headline figures" in (results / "report.html").read_text()
    assert not list((project.folder / "scratch").iterdir())


def test_every_exhibit_is_shown_or_says_why_not(project):
    exhibits = project.table("exhibits")
    classic = exhibits["exhibit"].str.match("air|neutron|trim|road|fusion")
    assert exhibits[classic]["exhibit"].nunique() >= 39
    for row in exhibits.itertuples():
        if row.status == "shown":
            assert (project.folder / "results" / row.file).stat().st_size
            assert (project.folder / "results" / row.data).stat().st_size
        else:
            assert (row.status, len(row.reason) > 20) == ("unavailable", True)


def test_findings_and_verdicts(project):
    findings, verdicts = project.table("findings"), project.table("verdicts")
    assert (
        {"patterns", "road", "depth"} <= set(findings["experiment"]) <= set(default_experiments())
    )
    assert not findings.duplicated(["drive", "run", "experiment", "condition", "metric"]).any()
    assert len(verdicts) == 13
    assert "does not hold" not in set(verdicts["verdict"])


def test_no_interval_is_negative_or_spans_tenfold(project):
    assert impossible_intervals(project.folder / "results") == []
    assert impossible_in_text(project.output) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_runs_on_what_was_measured(name, project):
    printed = run_notebook(name, project.folder)
    needed = {"road": "curvature", "consistency": "steady-iops", "explore": "throughput"}
    if needed.get(name) in set(project.table("findings")["metric"]):
        assert "this-disk (measured)" in printed
    if name in ("trim", "consistency"):
        assert "so these are the example's" in printed


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.run()


def test_no_use_of_snakemake_harms_raw_data_or_measures_again(project, tmp_path):
    raw, launches = project.raw(), project.fio_launches()
    findings = (project.folder / "results" / "findings.csv").read_bytes()
    project.run(RECEIPT, "--forceall")
    for path in project.folder.rglob("*"):
        os.utime(path)
    project.run(RECEIPT)
    project.run("--delete-all-output")
    assert not (project.folder / "results" / "report.html").exists()
    project.run(RECEIPT)
    assert (project.raw(), project.fio_launches()) == (raw, launches)

    clone = Project(tmp_path)
    shutil.copytree(project.folder / "data", clone.folder / "data")
    clone.run("results/findings.csv")
    assert (clone.raw(), clone.fio_launches()) == (raw, 0)
    assert (clone.folder / "results" / "findings.csv").read_bytes() == findings
