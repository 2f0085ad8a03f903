"""In results/, only what drivelab made may be overwritten or deleted."""

import base64
import fcntl
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

import drivelab
from drivelab.pipeline import outputs
from drivelab.pipeline.preflight import check_stored
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from project import Project

TABLES = "results/findings.csv"
MINE = '<svg xmlns="http://www.w3.org/2000/svg"><text>My own edit</text></svg>'


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(results, *names):
    paths = [results / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(MINE)
    return paths


def are_kept(paths):
    return all(path.exists() and path.read_text() == MINE for path in paths)


def settings(label, **more):
    drive = {"name": "d", "simulated": "neutron-xt", "label": label}
    return {"experiments": ["depth"], "drives": [drive], **more}


def figure_of(project):
    listing = project.table("exhibits").dropna(subset="file")
    own = listing[listing["exhibit"].str.startswith("depth") & listing["file"].str.endswith(".svg")]
    return project.folder / "results" / own["file"].iloc[0]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("finished"), **settings("Old name", report={"figures": ["pdf"]})
    )
    project.run(TABLES)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A finished run, whose next one has another run name and label, and no PDF figures."""
    project = Project(tmp_path)
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    project.configure(**settings("New name", run="next"))
    return project


@pytest.mark.slow
def test_users_files_stay_and_the_report_has_todays_figures(project):
    results, usual = project.folder / "results", figure_of(project)
    edited = put(results, usual, usual.with_suffix(".pdf"))
    added = put(results, "exhibits/mine.png", "tidy/d/notes.txt", "tidy/d/smoke/run-copy.json")
    added += put(results, "exhibits/.ipynb_checkpoints/a.csv", "tidy/d/copy/run.json")
    assert usual.name in project.run("results/report.html")
    assert are_kept(edited + added)
    assert figure_of(project) == usual.with_suffix(".new.svg")
    assert "New name" in figure_of(project).read_text()
    # Ours are gone once they are out of date.
    assert list(results.glob("exhibits/*.pdf")) == edited[1:]
    assert [p for p in results.glob("exhibits/[!.]*") if b"Old name" in p.read_bytes()] == []
    assert {path.parts[-3] for path in results.glob("tidy/d/*/*/*.parquet")} == {"next"}
    page = (results / "report.html").read_text()
    pictures = re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", page)
    shown = page + "".join(base64.b64decode(each).decode() for each in pictures)
    assert (">New name. Higher is better.</text>" in shown, "My own edit" in shown) == (True, False)
    assert set(drivelab.load(folder=project.folder).findings["run"]) == {"next"}
    project.run("--delete-all-output")
    assert are_kept(edited + added)


@pytest.mark.slow
def test_files_saved_during_a_run_and_after_a_kill_stay(project):
    results = project.folder / "results"
    # While we hold the machine's lock, the run cannot get past its first job.
    with Path(project.environment["DRIVELAB_LOCK"]).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with project.start(TABLES) as process:
            assert any("Waiting for it" in line for line in process.stdout)
            saved = put(results, "exhibits/during.png", "tidy/d/during.txt")
            os.killpg(process.pid, signal.SIGKILL)
    saved += put(results, "exhibits/after.png", "tidy/d/after.txt")
    project.run(TABLES)
    assert are_kept(saved)
    assert "New name" in figure_of(project).read_text()


@pytest.mark.slow
def test_without_the_record_as_after_an_upgrade_ours_are_still_told_from_theirs(project):
    results, usual = project.folder / "results", figure_of(project)
    for path in [*results.glob(".*"), *results.glob("exhibits/.*"), *results.glob("tidy/d/.*")]:
        path.unlink()
    saved = put(results, "exhibits/mine.png", "tidy/d/mine.txt")
    project.run(TABLES)
    assert are_kept(saved)
    assert (figure_of(project), "New name" in usual.read_text()) == (usual, True)
    assert list(results.glob("exhibits/*.pdf")) == []


@pytest.mark.slow
def test_a_clone_with_committed_results_runs(tmp_path):
    project = Project(tmp_path, **settings("New name"))
    results = project.folder / "results"
    put(results, "findings.csv", "tidy/d/smoke/run.json")
    saved = put(results, "exhibits/mine.png", ".ipynb_checkpoints/findings-checkpoint.csv")
    project.run(TABLES)
    assert set(project.table("findings")["experiment"]) == {"depth"}
    assert '"setups"' in (results / "tidy/d/smoke/run.json").read_text()
    assert are_kept(saved)


@pytest.fixture
def published():
    """Publishes these texts by name, and gives the text of all that is then in the folder."""
    from drivelab.pipeline.publishing import publish

    def after(**texts):
        shutil.rmtree("made", ignore_errors=True)
        Path("made").mkdir()
        for name, text in texts.items():
            Path("made", f"{name}.svg").write_text(text)
        publish(Path("made"), Path("public"))
        return {path.stem: path.read_text() for path in Path("public").glob("*.svg")}

    return after


def test_our_name_is_taken_back_once_the_users_file_is_gone(published):
    published(a="1")
    Path("public/a.svg").write_text("edited")
    assert published(a="2") == {"a": "edited", "a.new": "2"}
    assert published(a="3") == {"a": "edited", "a.new": "3"}
    Path("public/a.new.svg").write_text("edited too")
    assert published(a="4") == {"a": "edited", "a.new": "edited too", "a.new.new": "4"}
    Path("public/a.svg").unlink()
    assert published(a="5") == {"a": "5", "a.new": "edited too"}


def test_a_link_is_a_users_file(published):
    published(a="1")
    Path("public/a.svg").rename("moved.svg")
    Path("public/a.svg").symlink_to("../moved.svg")
    assert published(a="2") == {"a": "1", "a.new": "2"}


def test_publishing_that_broke_off_leaves_only_files_known_as_ours(published, monkeypatch):
    published(a="1", b="1")
    copies = [shutil.copyfile]
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "copyfile", lambda *paths: copies.pop()(*paths))
        with pytest.raises(IndexError):
            published(a="2", b="2")
    assert published(a="3", b="3") == {"a": "3", "b": "3"}


def test_a_file_in_place_of_a_folder_is_named(tmp_path):
    project = Project(tmp_path, **settings("Any"))
    saved = put(project.folder / "results", "exhibits")
    assert "`results/exhibits` is a file" in project.run(status=1)
    assert are_kept(saved)


def test_results_cannot_be_imported():
    put(Path("results"), "mine.json")
    given = read_settings([], {"drives": [{"name": "old", "imported": "results"}]})
    with pytest.raises(DrivelabError, match="`imported` names results/"):
        check_stored(given)


def test_times_from_the_future_come_back_in_their_order():
    paths = put(Path("results"), "work/first", "work/second", "findings.csv")
    for days, path in enumerate(paths, 1):
        os.utime(path, (0, time.time() + days * 86400))
    outputs.begin_writing()
    first, second, third = (path.stat().st_mtime for path in paths)
    assert first < second < third < time.time()
