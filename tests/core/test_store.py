"""What is stored is never measured again, and never shown under the wrong name."""

import json
import shutil

import pytest

from drivelab import shipped
from drivelab.errors import DrivelabError
from rig import study_of

ROAD = {"largest": "1MB", "repeats": 1}
HOME = "data/raw/this-disk/smoke"


def road(folder, parameters=ROAD, **settings):
    return study_of(folder, scale="smoke", experiments={"road": parameters}, **settings)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    road(folder)
    return folder


@pytest.fixture
def stored(original, tmp_path):
    shutil.copytree(original / "data", tmp_path / "data")
    return tmp_path


def rewrite(path, change):
    values = json.loads(path.read_text())
    change(values)
    path.write_text(json.dumps(values))


def test_a_condition_holds_all_that_is_needed_to_repeat_it(stored):
    folder = stored / HOME / "road" / "files"
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["format_version"] == 1
    assert set(manifest["checksums"]) | {"manifest.json"} == {p.name for p in folder.iterdir()}
    assert (folder / "files.fio").read_text() == (shipped.JOBS / "files.fio").read_text()
    seeds = [step["launch"]["variables"]["SEED"] for step in manifest["steps"] if step["launch"]]
    assert len(set(seeds)) == 2
    assert manifest["host"]["versions"]["fio"].startswith("3.")


def test_raw_data_alone_is_enough(stored):
    assert len(road(stored).table("files")) == 32
    assert not (stored / "scratch").exists()


def test_changed_parameters_are_named(stored):
    with pytest.raises(DrivelabError, match=r"road\.repeats was 1, and is now 2.*redo"):
        road(stored, ROAD | {"repeats": 2})
    with pytest.raises(DrivelabError, match="scale was smoke, and is now quick"):
        study_of(stored, scale="quick", run="smoke", experiments={"road": ROAD})


def test_a_changed_default_of_ours_does_not_count(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan["parameters"].update(seed=7))
    assert road(stored).trials("road")[0].protocol.parameters["seed"] == 7


def test_redo_keeps_the_old_attempt_and_reports_the_new(stored):
    before = (stored / HOME / "road/files/manifest.json").read_bytes()
    (trial,) = road(stored, ROAD | {"repeats": 2}, redo="road").trials()
    assert (trial.protocol.attempt, len(trial.table("files"))) == (2, 64)
    assert (stored / HOME / "road/files/manifest.json").read_bytes() == before
    assert road(stored).trials()[0].protocol.attempt == 2


def test_another_drive_cannot_join_a_run(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan["facts"].update(identity="other"))
    with pytest.raises(DrivelabError, match="its identity was other, and is now"):
        study_of(stored, scale="smoke", experiments=["patterns"])
    assert not (stored / HOME / "patterns").exists()


def test_altered_data_is_refused(stored):
    (stored / HOME / "road/files/read.json.gz").write_bytes(b"")
    with pytest.raises(DrivelabError, match=r"read\.json\.gz is missing, or has changed"):
        road(stored)


def test_a_later_format_is_refused(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan.update(format_version=99))
    with pytest.raises(DrivelabError, match="Update drivelab"):
        road(stored)


def test_a_changed_job_file_is_noted(stored, monkeypatch):
    shutil.copytree(shipped.JOBS, stored / "jobs")
    (stored / "jobs" / "files.fio").write_text("; newer")
    monkeypatch.setattr(shipped, "JOBS", stored / "jobs")
    assert "files.fio has changed" in road(stored).trials()[0].protocol.notes[0]


def test_runs_stand_side_by_side(stored):
    study = road(stored, run="after", compare=["smoke"])
    assert [each.title for each in study.subjects] == ["this-disk (smoke)", "this-disk (after)"]
