"""What `drivelab plan` says of time and wear."""

import re

import pytest

from drivelab.commands.main import main
from rehearsal.running import rehearse
from rig import study_of


@pytest.fixture
def plan(tmp_path, monkeypatch, capsys):
    def planned(*settings, drive="folder: ."):
        capsys.readouterr()
        assert main(["plan", "--config", f"drives=[{{name: a, {drive}}}]", *settings]) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return planned


def test_wear_is_given_in_drive_writes_and_as_a_share_of_endurance(plan):
    text = plan(
        "experiments=[sustained]", "scale=review", drive="simulated: tlc, spec: {endurance: 10TB}"
    )
    writes, percent = re.search(r"about ([\d.]+) drive writes, or ([\d.]+)% of its", text).groups()
    assert float(percent) == pytest.approx(100 * float(writes) * 2 / 10, rel=0.05)
    assert "endurance" not in plan()


def test_a_folder_s_plan_does_not_speak_of_erasing_or_formatting(plan):
    steps = plan("experiments=[sync,sustained]")
    assert steps.count("start with an empty subfolder") == 2
    assert not re.search("erase|make a filesystem", steps)


def test_one_speed_is_assumed_from_a_run_or_else_a_rating(plan, tmp_path):
    rated = "folder: ., spec: {rated_write_mb_s: 1}"
    assert "writes of 400 MB/s: a guess" in plan()
    assert re.search(r"writes of 1(\.0)? MB/s: its rating", plan(drive=rated))
    study_of(tmp_path, drives=[{"name": "a", "folder": "."}], scale="smoke", experiments=["rated"])
    assert "MB/s: as in an earlier run" in plan(drive=rated)


@pytest.mark.parametrize("model", ["hard-disk-folder", "sata-8tb-folder"])
def test_a_simulated_drive_has_an_estimate_that_its_run_meets(plan, model):
    text = plan("scale=thorough", drive=f"simulated: {model}")
    minutes = float(re.search(r"In all +about ([\d.]+) min", text)[1])
    assert rehearse(model, "thorough").outcomes[model].seconds / 60 == pytest.approx(
        minutes, rel=0.2
    )


def planned_in(text):
    return re.findall(r"(?m)^  ([a-z-]+) +about", text)


FOLDER = ["rated", "sync", "depth", "patterns", "copy", "road"]


@pytest.mark.parametrize(
    ("model", "scale", "more"),
    [
        ("tlc-folder", "quick", ""),
        ("tlc-folder", "thorough", "sustained consistency"),
        ("tlc-folder", "review", "sustained consistency"),
        ("tlc", "thorough", "sustained consistency encryption trim-scan trim-filesystem"),
        ("fusion", "quick", "consistency encryption trim-scan trim-filesystem hybrid"),
    ],
)
def test_an_experiment_joins_where_the_drive_and_the_scale_allow(plan, model, scale, more):
    text = plan(f"scale={scale}", drive=f"simulated: {model}")
    assert set(planned_in(text)) == {*FOLDER, *more.split()}
    assert "Too small" not in text


def test_one_that_is_named_runs_though_it_was_skipped_and_is_called_small(plan, tmp_path):
    drive = "simulated: tlc-folder"
    study_of(tmp_path, drives=[{"name": "a", "simulated": "tlc-folder"}])
    assert "nothing to measure" in plan(drive=drive)
    text = plan("experiments=[default,sustained]", drive=drive)
    assert planned_in(text) == ["sustained"]
    assert re.search(r"Too small to tell much\. .*`scale: thorough`", text)
