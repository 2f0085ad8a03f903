"""A project as `drivelab init` of c926f0d wrote it, with the raw data of that release's run."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from drivelab.pipeline.preflight import preflight
from drivelab.settings.model import default_experiments
from drivelab.settings.reading import read_settings
from drivelab.tidy.runs import tidy_drive
from project import ROOT, Project
from rig import study_of

RELEASED = (
    "patterns copy encryption consistency trim-scan trim-filesystem road hybrid depth sustained"
)


def copy_run(folder):
    run = Path("this-disk/quick")
    for name in RELEASED.split():
        shutil.copytree(ROOT / "data/example" / run / name, folder / "data/raw" / run / name)


def test_it_renders_and_measures_nothing(tmp_path):
    project = Project(tmp_path)
    with tarfile.open(Path(__file__).with_name("init-c926f0d.tar.gz")) as archive:
        archive.extractall(project.folder, filter="data")
    copy_run(project.folder)
    raw = project.raw()
    project.run()
    assert (project.fio_launches(), project.raw()) == (0, raw)
    assert set(project.table("findings")["experiment"]) == set(RELEASED.split())
    assert 'id="road-write-fit"' in (project.folder / "results/report.html").read_text()
    assert (project.folder / "results/report.pdf").read_bytes().startswith(b"%PDF")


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
    assert [each.name for each in settings.requests(drive) if each.name not in kept] == measured
    if not measured:
        # It would look for the device, and ask for `confirm`, if there were work.
        assert preflight(settings, is_local=True) == []
        assert tidy_drive(settings, drive)[0].record.unfinished == []


def test_a_run_of_today_can_grow_into_the_whole_default_set(tmp_path, monkeypatch):
    study_of(tmp_path, scale="smoke", experiments=["road"])
    monkeypatch.chdir(tmp_path)
    settings = read_settings([], {"scale": "smoke"})
    assert [each.name for each in settings.requests(settings.drives[0])] == default_experiments()
