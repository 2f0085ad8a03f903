"""Projects as each release's `drivelab init` wrote them, with the raw data of that release's run.

c926f0d's run is in data/example. The others have a smoke run in their archives, with the host name,
serial number, identity and paths replaced. d7e3cb5's also has a run of the model `capped-burst`.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from drivelab.analysis.changes import compare_runs
from drivelab.experiments.analyses import conclude
from drivelab.pipeline.preflight import preflight
from drivelab.settings.model import default_experiments
from drivelab.settings.reading import read_settings
from drivelab.tidy.runs import tidy_drive
from project import ROOT, Project
from rig import findings_table, study_of

SCALES = {"c926f0d": "quick", "de49218": "smoke", "d7e3cb5": "smoke"}
RELEASED = (
    "patterns copy encryption consistency trim-scan trim-filesystem road hybrid depth sustained"
)


def copy_run(folder):
    run = Path("this-disk/quick")
    for name in RELEASED.split():
        shutil.copytree(ROOT / "data/example" / run / name, folder / "data/raw" / run / name)


def unpack(release, folder):
    with tarfile.open(Path(__file__).with_name(f"init-{release}.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    if release == "c926f0d":
        copy_run(folder)


@pytest.mark.slow
@pytest.mark.parametrize("release", SCALES)
def test_it_renders_and_measures_nothing(tmp_path, release):
    project = Project(tmp_path)
    unpack(release, project.folder)
    raw = project.raw()
    project.run("--config", f"scale={SCALES[release]}")
    assert (project.fio_launches(), project.raw()) == (0, raw)
    stored = {path.name for path in project.folder.glob("data/raw/*/*/*")}
    assert set(project.table("findings")["experiment"]) == stored
    assert 'id="road-write-fit"' in (project.folder / "results/report.html").read_text()
    assert (project.folder / "results/report.pdf").read_bytes().startswith(b"%PDF")


def test_a_run_that_probed_for_caps_keeps_them_and_is_not_compared_with_todays(tmp_path):
    unpack("d7e3cb5", tmp_path)
    given = {"drives": [{"name": "vps", "simulated": "capped-burst"}]}
    stored = study_of(tmp_path, experiments=["rated", "copy", "road"], **given)
    found = findings_table(stored).set_index(["condition", "metric"])
    assert found.loc[("cap", "throughput"), "value"] == pytest.approx(60, rel=0.02)
    fast = found[(found["unit"] == "MB/s") & (found["value"] > 63)].drop("source", level=0)
    assert len(fast)
    assert fast["flags"].str.contains("burst").all()
    study = study_of(tmp_path, experiments=["rated"], run="new", compare=["quick", "new"], **given)
    changes = compare_runs(study, [conclude(study, "rated")])
    assert {each.outcome for each in changes} == {"undecided"}


def test_a_run_that_d7e3cb5_left_unfinished_is_finished(tmp_path):
    unpack("d7e3cb5", tmp_path)
    run = tmp_path / "results/simulated/vps/quick"
    for condition in ("rated/rows", "copy/round-3"):
        shutil.rmtree(run / condition)
    drives = [{"name": "vps", "simulated": "capped-burst"}]
    study = study_of(tmp_path, drives=drives, experiments=["rated", "copy"])
    assert study.results("rated")[0].setup.parameters["pass_time"] > 1
    assert study.results("copy")[0].measurements(measurement="copy")["round"].tolist() == [3]


@pytest.mark.parametrize("release", ["de49218", "d7e3cb5"])
def test_every_experiment_opens_and_none_is_added(tmp_path, monkeypatch, release):
    monkeypatch.chdir(tmp_path)
    unpack(release, tmp_path)
    settings = read_settings([], {"scale": "smoke"})
    assert preflight(settings, is_local=True) == []
    (run,) = tidy_drive(settings, settings.drives[0])
    assert set(run.tables) == {"rated", "sync", *RELEASED.split()}


@pytest.mark.parametrize(
    ("more", "measured"),
    [
        ({}, []),
        ({"experiments": ["default"]}, []),
        ({"experiments": ["default", "sync"]}, ["sync"]),
        ({"redo": "rated"}, ["rated"]),
        ({"run": "new", "experiments": ["default"]}, default_experiments()),
    ],
)
@pytest.mark.parametrize("where", [{"folder": "scratch"}, {"device": "absent", "destroy": "x"}])
def test_its_run_gains_only_the_experiments_that_are_named(
    tmp_path, monkeypatch, where, more, measured
):
    monkeypatch.chdir(tmp_path)
    copy_run(tmp_path)
    for path in tmp_path.glob("data/raw/*/*/*/plan.json") if "device" in where else []:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"location": {"destroy": "x"}}))
    settings = read_settings([], {"drives": [{"name": "this-disk", **where}], **more})
    (drive,) = settings.drives
    kept = [] if "run" in more else RELEASED.split()
    assert {each.name for each in settings.requests(drive)} - set(kept) == set(measured)
    if not measured:
        # It would look for the device, and ask for `confirm`, if there were work.
        assert preflight(settings, is_local=True) == []
        assert tidy_drive(settings, drive)[0].record.unfinished == []


def test_a_run_of_today_can_grow_into_the_whole_default_set(tmp_path, monkeypatch):
    study_of(tmp_path, scale="smoke", experiments=["road"])
    monkeypatch.chdir(tmp_path)
    settings = read_settings([], {"scale": "smoke"})
    assert {each.name for each in settings.requests(settings.drives[0])} == set(
        default_experiments()
    )
