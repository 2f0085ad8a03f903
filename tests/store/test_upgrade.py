"""Runs that an earlier release stored or began."""

import json
import shutil

import pytest

from drivelab.experiments.copy.plan import EXPERIMENT
from drivelab.store.attempt import Attempt
from drivelab.tidy.condition import condition_tables
from rig import study_of

HOME = "data/raw/this-disk/smoke"
SETTINGS = {"scale": "smoke", "experiments": {"copy": {"rounds": 2}}}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    study_of(folder, **SETTINGS)
    return folder


@pytest.fixture
def project(original, tmp_path):
    shutil.copytree(original / "data", tmp_path / "data")
    return tmp_path


def as_format(version, project, **facts):
    for path in project.glob(f"{HOME}/copy/**/*.json"):
        values = json.loads(path.read_text()) | {"format_version": version}
        for name in ("method", "caps"):
            values.pop(name, None)
        values.get("facts", {}).update(facts)
        path.write_text(json.dumps(values))


def rows_of(project):
    (result,) = study_of(project, **SETTINGS).results()
    return result, result.measurements(measurement="synthetic")


@pytest.mark.parametrize(
    ("facts", "is_flagged"),
    [
        ({"flags": ["virtual-disk"]}, True),
        ({"flags": [], "link": "NVMe"}, True),
        ({"flags": [], "link": "SATA"}, False),
    ],
)
def test_old_short_passes_are_flagged_where_they_may_be_wrong(project, facts, is_flagged):
    assert not rows_of(project)[1]["flags"].str.contains("no-warm-up").any()
    as_format(2, project, **facts)
    rows = rows_of(project)[1]
    brief = rows[rows["seconds"] < 0.3]
    assert brief["flags"].str.contains("no-warm-up").tolist() == [is_flagged] * len(brief)


def test_changed_defaults_neither_refuse_nor_repeat_a_stored_run(project, monkeypatch):
    as_format(2, project)
    before = {path: path.read_bytes() for path in project.glob("data/**/*.json")}
    monkeypatch.setitem(EXPERIMENT.scales["smoke"], "size", "2MiB")
    assert len(rows_of(project)[1]) == 2
    assert {path: path.read_bytes() for path in project.glob("data/**/*.json")} == before


def test_a_run_resumed_after_an_upgrade_does_not_pool_two_methods(project):
    as_format(2, project)
    shutil.rmtree(project / HOME / "copy/round-2")
    result, rows = rows_of(project)
    assert rows["round"].tolist() == [2]
    assert set(result.table("progress")["round"]) == {2}
    assert "only the later ones are used" in " ".join(result.setup.notes)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_only_format_1_is_cpu_bound_for_making_its_data(project, version):
    as_format(version, project)
    attempt = Attempt(project / HOME, "copy")
    manifest, files = attempt.open("round-1")
    host = manifest.host.model_copy(update={"generating_bytes_per_s": 1})
    for record in manifest.steps:
        if record.launch:
            record.launch.variables["REFILL"] = "1"
    tables = condition_tables(
        files, manifest.model_copy(update={"host": host}), attempt.stored_plan()
    )
    (row,) = tables["measurements"].query("measurement == 'synthetic'").itertuples()
    assert ("cpu-bound" in row.flags) == (version == 1 or row.cpu_percent > 90)
