"""The versions of the programs and packages in use, and what to say of a missing or old one."""

import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Literal

import yaml

from drivelab.system.errors import DrivelabError

type Program = Literal["fio", "quarto"]

# fio's log_issue_time times files and transfers, and Quarto's Typst makes the PDF.
_FOR_THE_PIPELINE: dict[Program, tuple[int, int]] = {"fio": (3, 38), "quarto": (1, 9)}


def _remedy(program: Program, oldest: tuple[int, int]) -> str:
    wanted = f"{program} {oldest[0]}.{oldest[1]} or later"
    conda = f"`micromamba install -c conda-forge {program}`, and activate that environment"
    if program == "quarto":
        return f"Install {wanted} from https://quarto.org, or with {conda}."
    system = (
        "`brew install fio`"
        if sys.platform == "darwin"
        else "`sudo apt install fio` or `sudo dnf install fio`"
    )
    # conda-forge has no fio for Linux on other processors.
    has_build = sys.platform != "linux" or platform.machine() == "x86_64"
    return (
        f"Install {wanted}: with {system}, if your system's is new enough. Without root, "
        + (f"use {conda}; or " if has_build else "")
        + "build https://github.com/axboe/fio with `./configure --prefix=$HOME/.local && make "
        "install`, and put ~/.local/bin on the PATH."
    )


@cache
def installed_version(program: Program) -> str:
    """A program's version. Raises if it is missing, and `require` adds the remedy."""
    if not shutil.which(program):
        raise DrivelabError(f"{program} is not on the PATH.")
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    found = re.search(r"\d+\.\d+\S*", answer.stdout)
    if answer.returncode or not found:
        raise DrivelabError(f"{program} does not start: {answer.stderr.strip()}")
    return found[0]


def is_at_least(program: Program, oldest: tuple[int, int]) -> bool:
    return tuple(map(int, re.findall(r"\d+", installed_version(program))[:2])) >= oldest


def require(program: Program, oldest: tuple[int, int] | None = None) -> None:
    """Raise unless the program is new enough: by default, for the whole pipeline."""
    oldest = oldest or _FOR_THE_PIPELINE[program]
    try:
        if is_at_least(program, oldest):
            return
        fault = f"{program} {installed_version(program)} is too old."
    except DrivelabError as error:
        fault = str(error)
    raise DrivelabError(f"{fault} {_remedy(program, oldest)}")


_ANALYSING = ("drivelab", "pandas", "scipy", "statsmodels", "matplotlib", "Snakemake")


def _quarto() -> dict[str, str]:
    with suppress(DrivelabError):
        return {"quarto": installed_version("quarto")}
    return {}


def main_versions() -> dict[str, str]:
    """The versions of the analysis and report tools. fio's version is with the raw data."""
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
