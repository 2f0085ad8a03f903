"""A result is made again when any code that it depends on changes."""

import ast
import tomllib

import yaml

from drivelab.experiments import catalogue
from drivelab.system import shipped


def test_an_analysis_imports_only_those_that_it_builds_on():
    """Or a change to the other would not redo it."""
    for name, experiment in catalogue().items():
        folder = shipped.LIBRARY / "experiments" / name.replace("-", "_")
        imported = {
            f"{node.module}.{each.name}".split(".", 2)[2]
            for path in folder.glob("*.py")
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("drivelab.experiments.")
            for each in node.names
        }
        analyses = {each.split(".")[0] for each in imported if each.split(".")[1] != "plan"}
        assert analyses - {folder.name} == {each.replace("-", "_") for each in experiment.builds_on}


def test_the_package_allows_only_the_snakemake_that_is_tested():
    """The Snakefile uses attributes that Snakemake does not document."""
    packages = yaml.safe_load((shipped.ROOT / "environment.yml").read_text())["dependencies"]
    (tested,) = [each for each in packages[-1]["pip"] if each.startswith("snakemake==")]
    major, minor, _ = tested.removeprefix("snakemake==").split(".")
    project = tomllib.loads((shipped.ROOT / "pyproject.toml").read_text())["project"]
    assert f"snakemake>={major}.{minor},<{major}.{int(minor) + 1}" in project["dependencies"]
