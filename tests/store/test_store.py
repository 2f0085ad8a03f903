"""What is stored is never measured again, and never shown under the wrong name."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from drivelab.experiments.road.plan import Parameters
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from rig import findings_table, study_of, table_of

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
    assert manifest["format_version"] == 4
    assert set(manifest["checksums"]) | {"manifest.json"} == {p.name for p in folder.iterdir()}
    assert (folder / "files.fio").read_text() == (shipped.JOBS / "files.fio").read_text()
    seeds = [step["launch"]["variables"]["SEED"] for step in manifest["steps"] if step["launch"]]
    assert len(set(seeds)) == 2
    assert manifest["host"]["versions"]["fio"].startswith("3.")


def test_raw_data_alone_is_enough(stored):
    assert len(table_of(road(stored), "files")) == 32
    assert not (stored / "scratch").exists()


def test_changed_parameters_are_named(stored):
    with pytest.raises(DrivelabError, match=r"road\.repeats was 1, and is now 2.*redo"):
        road(stored, ROAD | {"repeats": 2})
    with pytest.raises(DrivelabError, match="scale was smoke, and is now quick"):
        study_of(stored, scale="quick", run="smoke", experiments={"road": ROAD})


def test_a_changed_default_of_ours_does_not_count(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan["parameters"].update(seed=7))
    assert road(stored).results("road")[0].setup.parameters["seed"] == 7


def test_redo_keeps_the_old_attempt_and_reports_the_new(stored):
    before = (stored / HOME / "road/files/manifest.json").read_bytes()
    (result,) = road(stored, ROAD | {"repeats": 2}, redo="road").results()
    assert (result.setup.attempt, len(result.table("files"))) == (2, 64)
    assert (stored / HOME / "road/files/manifest.json").read_bytes() == before
    assert road(stored).results()[0].setup.attempt == 2


def test_another_drive_cannot_join_a_run(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan["facts"].update(identity="other"))
    with pytest.raises(DrivelabError, match="its identity was other, and is now"):
        study_of(stored, scale="smoke", experiments=["patterns"])
    assert not (stored / HOME / "patterns").exists()


@pytest.mark.parametrize("name", ["files/read.json.gz", "files/manifest.json", "plan.json"])
@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b"{"), Path.unlink])
def test_damage_costs_one_experiment_and_its_remedy_works(stored, name, harm):
    harm(stored / HOME / "road" / name)
    (run,) = road(stored).drive_runs
    assert (run.results, run.record.damaged) == ({}, ["road"])
    assert name in run.why_missing("road")
    assert "`redo: {road: 2}`" in run.why_missing("road")


def test_the_remedy_is_an_attempt_that_is_not_stored_yet(stored):
    road(stored, redo="road")
    (stored / HOME / "road@2/files/read.json.gz").unlink()
    assert "`redo: {road: 3}`" in road(stored, redo="road").drive_runs[0].why_missing("road")
    (run,) = road(stored, redo={"road": 3}).drive_runs
    assert (run.results["road"].setup.attempt, run.record.damaged) == (3, [])


def test_stray_copies_are_not_read(tmp_path, capsys):
    def steady_iops():
        study = study_of(tmp_path, stored="raw", drives=[{"name": "plain", "emulated": "plain"}])
        return findings_table(study).query("metric == 'steady-iops'")["value"].tolist()

    home = tmp_path / "raw/plain/quick/consistency"
    shutil.copytree(shipped.ROOT / "data/example/plain/quick/consistency", home)
    before = steady_iops()
    shutil.copy(home / "default/random_bw.1.log.gz", home / "default/random_bw.1 copy.log.gz")
    shutil.copytree(home, home.with_name("consistency copy"))
    assert steady_iops() == before != []
    assert "copy.log.gz is not in its manifest" in capsys.readouterr().err


def test_line_ends_that_git_changed_are_no_damage(stored):
    for path in [*stored.rglob("*.fio"), *stored.rglob("*.json")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert road(stored).results("road")[0].setup.notes == []


def test_stored_parameters_are_not_held_to_todays_limits(stored):
    rewrite(stored / HOME / "road/plan.json", lambda p: p["parameters"].update(seed="x", old=1))
    assert road(stored).results()[0].parameters(Parameters).seed == "x"


def test_a_misspelt_table_or_column_is_an_error(stored):
    (result,) = road(stored).results()
    assert result.table("series", direction="read").empty
    for misspelt in (lambda: result.table("file"), lambda: result.measurements(directon="read")):
        with pytest.raises(KeyError):
            misspelt()


def test_compared_runs_are_never_measured(stored):
    (stored / HOME / "road/files").rename(stored / "elsewhere")
    assert road(stored, compare=["smoke"]).results() == []


def test_nothing_is_written_without_room_for_the_results(tmp_path, monkeypatch):
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(total=10**10, used=0, free=10**7)
    )
    with pytest.raises(DrivelabError, match="holds data/raw has 10 MB free"):
        road(tmp_path)
    assert not (tmp_path / "data").exists()


def test_a_later_format_is_refused(stored):
    rewrite(stored / HOME / "road/plan.json", lambda plan: plan.update(format_version=99))
    with pytest.raises(DrivelabError, match="Update drivelab"):
        road(stored)


def test_a_changed_job_file_is_noted(stored, monkeypatch):
    shutil.copytree(shipped.JOBS, stored / "jobs")
    (stored / "jobs" / "files.fio").write_text("; newer")
    monkeypatch.setattr(shipped, "JOBS", stored / "jobs")
    assert "files.fio has changed" in road(stored).results()[0].setup.notes[0]


def test_runs_stand_side_by_side(stored):
    study = road(stored, run="after", compare=["smoke"])
    assert [each.title for each in study.drive_runs] == ["this-disk (smoke)", "this-disk (after)"]
