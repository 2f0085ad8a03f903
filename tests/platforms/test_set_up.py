"""./run on other systems, with stand-ins for `uname` and micromamba."""

import os
import shutil
import subprocess

import pytest
import yaml

from platforms.programs import install
from project import ROOT


def set_up(folder, system, machine, status=0):
    for name in ("run", "environment.yml"):
        shutil.copy(ROOT / name, folder)
    tools = folder / "bin"
    install(tools, "uname", f"[ $1 = -s ] && echo {system} || echo {system} {machine}")
    install(tools, "micromamba", f'cp "$8" asked.yml; mkdir "$6"; echo Its reason; exit {status}')
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    environment["BASH_COMPAT"] = "32"  # macOS has bash 3.2
    command = [folder / "run", "echo", "ready"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("system", "machine", "wanted"),
    [
        ("Linux", "x86_64", {"fio", "libfuse3", "smartmontools"}),
        ("Linux", "aarch64", {"libfuse3"}),
        ("Darwin", "arm64", {"fio"}),
        ("Darwin", "x86_64", {"fio"}),
    ],
)
def test_each_system_asks_for_what_conda_forge_has_for_it(tmp_path, system, machine, wanted):
    assert set_up(tmp_path, system, machine).stdout == "ready\n"
    packages = yaml.safe_load((tmp_path / "asked.yml").read_text())["dependencies"]
    names = {each.split("=")[0].rstrip(">") for each in packages if isinstance(each, str)}
    assert names & {"fio", "libfuse3", "smartmontools", "quarto"} == {*wanted, "quarto"}


def test_a_failed_set_up_gives_cause_and_remedy_and_is_tried_again(tmp_path):
    failed = set_up(tmp_path, "Darwin", "arm64", status=1)
    assert (failed.returncode, failed.stdout) == (1, "")
    for words in ("Its reason", "Set-up failed on Darwin arm64", "check the network"):
        assert words in failed.stderr
    assert "Setting up" in set_up(tmp_path, "Darwin", "arm64").stderr
