"""The workflow as a Snakemake user meets it, on one recorded drive and a copy of the library."""

import fcntl
import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from project import ROOT, Project

DRIVES = [{"name": "throttling", "emulated": "throttling"}]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = tmp_path_factory.mktemp("workflow")
    project = Project(home, scale="quick", compare=["quick"], drives=DRIVES)
    for name in ("workflow", "report", "profiles", "data/published"):
        shutil.copytree(ROOT / name, project.folder / name)
    shutil.copy(ROOT / "Snakefile", project.folder)
    shutil.copytree(ROOT / "data/example/throttling", project.folder / "data/raw/throttling")
    project.environment["PYTHONPATH"] = str(project.folder / "workflow")
    (project.folder / "rules").mkdir()
    (project.folder / "rules/mine.smk").write_text(
        'rule mine:\n    input: "results/tables/files.parquet"\n    output: "count.txt"\n'
        '    log: "results/logs/mine.log"\n'
        "    run:\n        import pandas\n"
        "        print(len(pandas.read_parquet(str(input))), file=open(str(output), 'w'))\n"
    )
    (project.folder / "report/chapters/95-mine.qmd").write_text(
        "# Mine\n\n```{python}\nimport drivelab\n"
        'print("Loaded:", *set(drivelab.load().measurements["drive"]))\n```\n'
    )
    snakemake(project, "results/findings.csv")
    notebook = nbformat.read(ROOT / "notebooks/own-figure.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": str(project.folder)}}).execute()
    snakemake(project)
    return project


@pytest.fixture
def edit(built):
    """Changes a file of the project for one test."""
    originals = {}

    def change(name, old, new):
        path = built.folder / name
        originals.setdefault(path, (path.read_bytes(), path.stat().st_mtime_ns))
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))

    yield change
    for path, (content, time_ns) in originals.items():
        path.write_bytes(content)
        os.utime(path, ns=(time_ns, time_ns))


def snakemake(project, *options, status=0):
    """Bare, without our launcher."""
    command = [os.path.join(sys.prefix, "bin", "snakemake"), *options]  # noqa: PTH118
    done = subprocess.run(
        command, cwd=project.folder, env=project.environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def redone(project):
    rows = snakemake(project, "--summary").splitlines()
    logs = [row.split("\t")[3] for row in rows if row.endswith("\tupdate pending")]
    return {log.removeprefix("results/logs/").removesuffix(".log") for log in logs if "/" in log}


REPORT = {"assemble", "render/html", "render/pdf"}


@pytest.mark.slow
def test_a_cell_of_a_chapter_sees_the_users_results(built):
    page = (built.folder / "results/report.html").read_text()
    assert "Loaded: throttling<" in page


@pytest.mark.slow
def test_a_notebooks_figure_reaches_the_report(built):
    assert ">What we need</text>" in (built.folder / "report/own-figure.svg").read_text()
    page = (built.folder / "results/report.html").read_text()
    chapter = page[page.index("<h1>Is it fast enough for us?") :]
    assert re.search(r'<img [^>]*src="data:image/svg[^>]*the speed that we need', chapter)


def test_a_title_or_a_chapter_redoes_only_the_report(built, edit):
    assert redone(built) == set()
    chapter = built.folder / "report/chapters/40-road.qmd"
    renamed = chapter.rename(chapter.with_name("41-road.qmd"))
    assert redone(built) == REPORT
    renamed.rename(chapter)
    texts = b"{title: New, chapters: [road], exhibits: {road-rates: {caption: Mine}}}"
    edit("config/config.yaml", b"scale:", b"report: " + texts + b"\nscale:")
    assert redone(built) == REPORT


def test_a_style_redraws_but_tidies_nothing(built, edit):
    drawing = {"analyse/road", "analyse/sustained", "background", "collect", *REPORT}
    style = built.folder / "report/charts.mplstyle"
    style.write_text("font.size: 10\n")
    found = redone(built)
    style.unlink()
    assert found == drawing
    edit("config/config.yaml", b"scale:", b"report: {figures: [svg, png]}\nscale:")
    assert redone(built) == drawing


def test_an_edited_analysis_redoes_only_its_experiment(built, edit):
    edit("workflow/drivelab/experiments/road/findings.py", b"ruled by", b"set by")
    assert redone(built) == {"analyse/road", "collect", *REPORT}


def test_an_edited_analysis_redoes_those_that_build_on_it(built, edit):
    edit("workflow/drivelab/experiments/sustained/findings.py", b"too small", b"too short")
    assert redone(built) == {"analyse/sustained", "analyse/road", "collect", *REPORT}


@pytest.mark.parametrize("name", ["stats/intervals.py", "experiments/rated/plan.py"])
def test_edited_shared_code_redoes_all_but_measuring(built, edit, name):
    edit(f"workflow/drivelab/{name}", b"\nfrom ", b"\n\nfrom ")
    analyses = {"analyse/road", "analyse/sustained", "background", "collect"}
    assert redone(built) == {"tidy/throttling", *analyses, *REPORT}


@pytest.mark.parametrize(
    ("name", "job"), [("report.pdf", "render"), ("exhibits", "collect"), ("tidy", "tidy")]
)
def test_what_was_deleted_is_made_again(built, name, job):
    path = built.folder / "results" / name
    moved = path.rename(built.folder / name)
    try:
        assert re.search(rf"^{job} +1$", snakemake(built, "-n"), re.MULTILINE)
    finally:
        moved.rename(path)


def test_a_run_prints_its_jobs_and_only_what_it_made(built):
    output = snakemake(built, "results/tables/measurements.parquet")
    assert "[1/1] Running rule table" in output
    assert not re.search("Building DAG|Select jobs|Complete log|Report:", output)
    assert "Building DAG" in max(built.folder.glob(".snakemake/log/*")).read_text()


def test_a_users_failing_rule_gets_snakemakes_account(built, edit):
    edit("rules/mine.smk", b"rule mine:", b'rule bad:\n    shell: "exit 7"\nrule mine:')
    assert "Error in rule bad" in snakemake(built, "bad", status=1)


@pytest.mark.slow
def test_a_clock_that_was_set_back_stops_nothing(built):
    for path in (built.folder / "results").rglob("*"):
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**15))
    snakemake(built, "results/tables/samples.parquet")
    assert redone(built) == set()


def test_lint_only_advises_conda_environments(built):
    advice = re.findall(r"^ +\* (.*):$", snakemake(built, "--lint", status=1), re.MULTILINE)
    assert set(advice) == {"Specify a conda environment or container for each rule."}


def test_snakemakes_own_report_has_the_figures(built):
    snakemake(built, "--report", "snakemake.html")
    assert "road-write-fit.svg" in (built.folder / "snakemake.html").read_text()


@pytest.mark.slow
def test_a_users_rule_reads_a_tidy_table(built):
    snakemake(built, "count.txt")
    assert (built.folder / "count.txt").read_text() == "224\n"


@pytest.mark.slow
def test_a_dry_or_refused_run_changes_nothing(tmp_path):
    def state():
        found = (path for path in project.folder.rglob("*") if ".snakemake" not in path.parts)
        return {path: path.stat().st_mtime_ns for path in found}

    project = Project(tmp_path, experiments=[{"road": {"largest": "1MB", "repeats": 1}}])
    project.run("results/receipts/this-disk.json")
    before, more = state(), ("--config", "experiments=[depth]")
    assert "Measuring this-disk" in project.run("-n", *more)
    with (project.folder / ".snakemake/drivelab.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another pipeline" in project.run(*more, status=1)
    assert state() == before


@pytest.mark.slow
def test_a_bad_chapter_ends_with_one_message(built, edit):
    edit("report/chapters/40-road.qmd", b"road-rates", b"road-rate")
    output = snakemake(built, status=1)
    assert "40-road.qmd in report/ includes" in output.splitlines()[-1]
    assert (output.count("40-road"), "Error" in output, "Traceback" in output) == (1, False, False)


@pytest.mark.slow
def test_faults_stay_local_and_are_said_until_mended(built, edit):
    edit("data/raw/throttling/quick/sustained/writes/sequential.fio", b"thread", b"threat")
    edit("workflow/drivelab/experiments/road/analysis.py", b"len(_SIZE_COLOURS)", b"1 / 0")
    for _ in range(2):
        output = snakemake(built, status=1)
        assert "redo: {sustained: 2}" in output
        assert "`road-speed-by-time` could not be drawn" in output
        assert ("Error in rule" in output, "Traceback" in output) == (False, False)
    status = built.table("exhibits").set_index("exhibit")["status"]
    assert (status["road-speed-by-time"], status["road-rates"]) == ("unavailable", "shown")
    assert set(built.table("findings")["experiment"]) == {"road"}
    page = (built.folder / "results/report.html").read_text()
    assert ("sequential.fio is missing" in page, "could not be drawn" in page) == (True, True)
    assert "ZeroDivisionError" in (built.folder / "results/logs/analyse/road.log").read_text()


@pytest.mark.slow
@pytest.mark.root
def test_a_full_volume_ends_with_one_message(tmp_path, request):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4M", "none", tmp_path], check=True)
    request.addfinalizer(lambda: subprocess.run(["umount", tmp_path], check=True))
    project = Project(tmp_path, scale="quick", stored=str(ROOT / "data/example"), drives=DRIVES)
    (tmp_path / "ballast").write_bytes(bytes(shutil.disk_usage(tmp_path).free - 1_100_000))
    for _ in range(2):
        output = project.run(status=1)
        assert output.splitlines()[-1].startswith("drivelab: The volume is full"), output
        assert "Error" not in output
