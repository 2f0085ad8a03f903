"""A run under sudo leaves the working folder to its owner."""

import os
import shutil
import subprocess

import pytest

from drivelab.pipeline.outputs import hand_back
from project import RECEIPT, ROOT, Project

pytestmark = pytest.mark.root
USER = 54321


def owners(folder):
    return {path.lstat().st_uid for path in [folder, *folder.rglob("*")]}


def test_all_that_a_run_made_is_the_users(tmp_path):
    project = Project(tmp_path, experiments=[{"road": {"largest": "1MB", "repeats": 1}}])
    subprocess.run(["chown", "-R", str(USER), project.folder], check=True)
    project.environment["SUDO_UID"] = str(USER)
    project.run(RECEIPT)
    assert project.manifests()
    assert owners(project.folder) == {USER}


def test_nothing_else_changes_hands(tmp_path, monkeypatch):
    work, beyond = tmp_path / "work", tmp_path / "beyond"
    for name in ("work/results/a", "work/results/theirs", "work/scratch/a", "beyond/raw/a"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("data", ".snakemake", "results/link"):
        (work / name).symlink_to(beyond)
    os.chown(work, USER, USER)
    os.chown(work / "results/theirs", USER + 1, USER + 1)

    monkeypatch.setenv("SUDO_UID", str(USER + 1))
    hand_back(work)
    assert owners(work / "results/a") == {0}

    monkeypatch.setenv("SUDO_UID", str(USER))
    hand_back(work)
    assert owners(work / "results/a") == {USER}
    assert owners(work / "results/theirs") == {USER + 1}
    assert owners(beyond) == owners(work / "scratch/a") == {0}


def test_root_does_not_set_up_a_users_clone(tmp_path):
    for name in ("run", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path)
    os.chown(tmp_path, USER, USER)
    environment = os.environ | {"SUDO_UID": str(USER)}
    ran = subprocess.run([tmp_path / "run"], env=environment, capture_output=True, text=True)
    assert (ran.returncode, "without sudo" in ran.stderr) == (1, True)
    assert not (tmp_path / ".environment").exists()
