from pathlib import Path

import pytest
import yaml

from drivelab.settings.model import default_experiments
from drivelab.settings.reading import read_settings
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError

PLAIN = "scale: smoke\ndrives:\n  - name: a\n    label: Café\n    folder: here\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8", **overrides):
        Path("mine.yaml").write_bytes(text.encode(encoding))
        return read_settings([Path("mine.yaml")], overrides)

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("scael: quick", ["scael", "did you mean `scale`"]),
        ("scale: huge", ["scale", "'review'", "huge"]),
        ("drives: [{name: a, foldr: x}]", ["drives[0].foldr", "did you mean `folder`"]),
        ("drives: [{name: a}]", ["drives[0]", "exactly one of"]),
        ("drives: [{name: a, folder: x, device: y}]", ["folder and device"]),
        ("drives: [{name: a, folder: x, destroy: y}]", ["`destroy` belongs"]),
        ("drives: [{name: a, folder: x}, {name: A, folder: y}]", ["two have the `name`"]),
        ("drives: [{name: ../up, folder: x}]", ["drives[0].name", "`label`"]),
        ("drives: [{name: a, emulated: quantum}]", ["drives[0].emulated", "compressing"]),
        ("drives: [{name: a, emulated: plain, parameters: {capacty: 1}}]", ["`capacity`"]),
        ("drives: [{name: a, folder: x, spec: {flash: lots}}]", ["spec.flash", "4KiB"]),
        ("drives: {name: a, folder: x}", ["drives", "should be a list"]),
        ("drives: []", ["drives", "at least 1"]),
        ("run: a/b", ["run", "folder name"]),
        ("experiments: [raod]", ["`raod`", "did you mean `road`"]),
        ("experiments: [{patterns: {span: 3 potatoes}}]", ["experiments.patterns.span", "4KiB"]),
        ("experiments: [{road: {repaets: 3}}]", ["road.repaets", "`repeats`"]),
        ("redo: raod", ["redo", "`road`"]),
        ("scale: quick\nscale: smoke", ["line 2", "`scale` is set twice"]),
        ("drives:\n\t- name: a", ["line 2", "Indent with spaces"]),
        ("- scale", ["`key: value`"]),
        ("confirm: quick", ["--config confirm=RUN"]),
        ("stored: nowhere", ["stored", "does not exist"]),
    ],
)
def test_a_mistake_names_the_key_and_the_remedy(read, text, expected):
    with pytest.raises(DrivelabError) as caught:
        read(text)
    for words in expected:
        assert words in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    assert read(PLAIN.replace("\n", "\r\n"), encoding) == read(PLAIN)


def test_a_given_file_replaces_the_default_one(read):
    Path("config").mkdir()
    Path("config/config.yaml").write_text("run: old\nscale: review")
    settings = read("drives: [{name: 860, folder: x}]")
    assert (settings.run_name, [drive.name for drive in settings.drives]) == ("quick", ["860"])
    assert read_settings([], {}).run_name == "old"


def test_a_drive_chooses_its_experiments_and_inherits_overrides(read):
    settings = read(
        "experiments: [default, {road: {repeats: 3, seed: 9}}]\n"
        "drives: [{name: a, folder: x}, {name: b, folder: y, experiments: [{road: {seed: 2}}]}]"
    )
    first, second = (
        {request.name: request.parameters for request in settings.requests(drive)}
        for drive in settings.drives
    )
    assert "patterns" in first
    assert "pts" not in first
    assert (first["road"].repeats, first["road"].seed) == (3, 9)
    assert [(name, p.repeats, p.seed) for name, p in second.items()] == [("road", 3, 2)]


def test_comparing_measures_only_a_run_that_is_named(read):
    settings = read("compare: [before, after]")
    assert settings.reported_runs == ["before", "after"]
    assert settings.requests(settings.drives[0]) == []
    settings = read("compare: [before]", run="after")
    assert settings.reported_runs == ["before", "after"]
    assert settings.requests(settings.drives[0])


@pytest.mark.parametrize("path", sorted((shipped.ROOT / "config").glob("*.yaml")), ids=str)
def test_shipped_settings_are_valid(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_settings([path], {}).drives


@pytest.mark.parametrize("name", ["1.10", "007", "2026-01-31", "1_000"])
def test_a_name_that_looks_like_a_number_stays_as_written(read, name):
    text = f"run: {name}\nanalysis: {{outlier_threshold: 2.50}}"
    for handed_over in ({}, yaml.safe_load(text)):
        settings = read(text, **handed_over)
        assert (settings.run, settings.analysis.outlier_threshold) == (name, 2.5)


def test_a_name_that_snakemake_has_rounded_is_refused(read):
    with pytest.raises(DrivelabError, match=r"run=v1\.10"):
        read("", run=1.1)


def test_the_reviewers_preset_names_todays_tests_and_none_joins_the_default_run():
    settings = read_settings([shipped.ROOT / "config" / "modern.yaml"], {})
    added = {"load", "working-set", "apps"}
    asked = {request.name for request in settings.requests(settings.drives[0])}
    assert asked == {"rated", "sustained", "depth", "sync", *added}
    assert not added & set(default_experiments())


def test_parameters_of_an_earlier_release_still_open(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = {"precision": 0.01, "interleave": False, "rounds_at_once": 2, "rounds": 4}
    settings = read_settings([], {"experiments": {"rated": old}})
    assert settings.requests(settings.drives[0])[0].overrides == {"rounds": 4}
