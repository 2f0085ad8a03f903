"""`drivelab check` is never surer than the raw data, and keeps 1 for "worse"."""

import os
import shutil
import subprocess
import sys

import pytest

from drivelab.commands import check, main
from drivelab.pipeline.dependencies import all_but_text
from drivelab.results.study import LAST_SETTINGS, last_study
from drivelab.results.tables import save_runs
from drivelab.settings.reading import read_settings
from drivelab.tidy.runs import tidy_drive
from project import ROOT

RUNS = {"a": "ideal", "again": "ideal", "worse": "compressing"}


@pytest.fixture(autouse=True)
def reported(tmp_path, monkeypatch):
    """What a report on two equal runs of two drives leaves, its raw data kept in `kept`."""
    monkeypatch.chdir(tmp_path)
    for name in "de":
        for run, drive in RUNS.items():
            recorded = ROOT / "data/example" / drive / "quick/patterns"
            shutil.copytree(recorded, tmp_path / "kept" / name / run / "patterns")
    drives = [{"name": name, "emulated": "ideal"} for name in "de"]
    settings = read_settings([], {"drives": drives, "compare": "a,again", "stored": "kept"})
    for drive in settings.drives:
        save_runs(tidy_drive(settings, drive), tmp_path / "results/work/tidy" / drive.name)
    LAST_SETTINGS.write_text(all_but_text(settings))


def test_the_last_reports_comparison_is_read_from_the_raw_data(tmp_path, capsys):
    assert main.main(["check"]) == 0
    assert len(last_study(tmp_path).drive_runs) == 4
    next(tmp_path.glob("kept/d/again/patterns/*/fill.json.gz")).write_text("x")
    assert main.main(["check"]) == 3
    assert "fill.json.gz" in capsys.readouterr().err
    shutil.rmtree("kept/d/again")
    assert main.main(["check"]) == 3
    assert "d: the run again has no results" in capsys.readouterr().err
    shutil.rmtree("kept/e/again")
    assert main.main(["check"]) == 2


def test_a_fault_in_the_code_is_not_called_worse(monkeypatch):
    monkeypatch.setattr(check, "tidy_study", lambda *_: 1 / 0)
    assert main.main(["check"]) == 2


def status_of(compare, stdout):
    settings = ["drives=[{name: d, emulated: ideal}]", "stored=kept", f"compare={compare}"]
    command = [sys.executable, "-m", "drivelab", "check", "--config", *settings]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert "Error" not in done.stderr
    return done.returncode


def test_a_reader_that_has_left_does_not_hide_a_worse_figure():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert status_of("a,worse", pipe) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_not_called_worse():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert status_of("a,again", full) == 2
