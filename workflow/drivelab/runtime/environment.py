"""The exact versions of the packages and programs that are running."""

import platform
import sys
from contextlib import suppress
from importlib.metadata import distributions, version
from pathlib import Path

import yaml

from drivelab.runtime.errors import DrivelabError
from drivelab.runtime.versions import installed_version

_ANALYSING = ("drivelab", "pandas", "scipy", "statsmodels", "matplotlib", "Snakemake")


def _quarto() -> dict[str, str]:
    with suppress(DrivelabError):
        return {"quarto": installed_version("quarto")}
    return {}


def main_versions() -> dict[str, str]:
    """Of what analyses the data and makes the report. The raw data has fio's."""
    quarto = {name.capitalize(): number for name, number in _quarto().items()}
    return {name: version(name) for name in _ANALYSING} | quarto


def environment_file() -> str:
    """A conda environment file. It gives names and versions, and no package's address."""
    # Each file is named NAME-VERSION-BUILD.json.
    records = [path.stem.rsplit("-", 2) for path in Path(sys.prefix).glob("conda-meta/*.json")]
    installed = {name: number for name, number, _ in records}
    conda = {"python": platform.python_version(), "pip": ""} | _quarto() | installed
    from_pip = {
        each.name: each.version
        # The first on the path is the one in use.
        for each in reversed(list(distributions()))
        if not (installed and (each.read_text("INSTALLER") or "conda").strip() == "conda")
    }
    pip = sorted(f"{name}=={from_pip[name]}" for name in from_pip.keys() - {"drivelab", *conda})
    pinned = sorted(f"{name}=={number}" if number else name for name, number in conda.items())
    content = {
        "name": "drivelab-study",
        "channels": ["conda-forge", "nodefaults"],
        "dependencies": [*pinned, {"pip": pip}],
    }
    heading = (
        f"# The packages that made this report, on {platform.system()} {platform.machine()}.\n"
        f"# drivelab is in no registry: add drivelab {version('drivelab')} from its wheel or a "
        "clone, with `pip install --no-deps`.\n"
    )
    return heading + str(yaml.safe_dump(content, sort_keys=False))
