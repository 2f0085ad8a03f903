"""What docs/architecture.md says of the library."""

import ast
import re

import pytest

from drivelab import experiments
from drivelab.system import shipped
from reporting import Report
from rig import study_of, values

FILE_AND_TEXT = re.compile(r"^`(\S+/\S+)` [^\n]*\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def documented_experiment(tmp_path, monkeypatch):
    files = dict(FILE_AND_TEXT.findall((shipped.ROOT / "docs/architecture.md").read_text()))
    assert len(files) == 4
    for name, text in (
        files | {"workflow/drivelab/experiments/block_size/__init__.py": ""}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    added = str(tmp_path / "workflow/drivelab/experiments")
    monkeypatch.setattr(experiments, "__path__", [*experiments.__path__, added])
    experiments.catalogue.cache_clear()
    yield
    experiments.catalogue.cache_clear()


@pytest.mark.usefixtures("documented_experiment")
def test_the_small_experiment_is_measured_and_reported(tmp_path):
    study = study_of(tmp_path, scale="smoke", experiments=["block-size"])
    speeds = values(study.results()[0])
    assert [condition for condition, _ in speeds] == ["16 KiB", "128 KiB", "1 MiB"]
    assert min(speeds.values()) > 0
    report = Report(study, tmp_path)
    assert "# Block size" in report.text
    assert "exhibits/block-size-reads.svg" in report.text
    assert "Higher is better" in (report.exhibits / "block-size-reads.svg").read_text()


@pytest.mark.parametrize("layer", ["report", "analysis", "store"])
def test_no_experiment_is_named_outside_its_folder(layer):
    """import-linter holds the imports, and this the names in text."""
    # `depth` and `copy` are also a column and a step. An old format's defaults are history.
    names = {*experiments.catalogue(), "OWN_JOB"} - {"depth", "copy"}
    paths = [path for path in (shipped.LIBRARY / layer).rglob("*.py") if path.name != "upgrade.py"]
    named = [
        (path.name, word)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text()))
        if (word := getattr(node, "id", None) or getattr(node, "value", None))
        and isinstance(word, str)
        if word in names
    ]
    assert paths
    assert named == []
