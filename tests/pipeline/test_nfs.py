"""A project on NFS, whose locks are imitated in every process of the run."""

import os
from pathlib import Path

from project import Project

# Linux's rule, from nfs4_proc_lock in fs/nfs/nfs4proc.c.
NFS = """
import errno, fcntl, os
local = fcntl.flock
def flock(file, mode):
    access = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
    if access == (os.O_RDONLY if mode & fcntl.LOCK_EX else os.O_WRONLY):
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    local(file, mode)
fcntl.flock = flock
"""
NO_LOCK_SERVER = """
import errno, fcntl, os
def flock(file, mode):
    raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))
fcntl.flock = flock
"""


def project_with(locks, folder):
    project = Project(folder, experiments=[{"road": {"largest": "1MB", "repeats": 1}}])
    (folder / "sitecustomize.py").write_text(locks)
    paths = [str(folder), os.environ.get("PYTHONPATH")]
    project.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return project


def test_it_is_measured_with_a_new_lock_file_and_an_existing_one(tmp_path):
    project = project_with(NFS, tmp_path)
    Path(project.environment["DRIVELAB_LOCK"]).touch()
    project.run("--until", "measure")
    assert project.manifests()


def test_without_locks_the_file_and_the_remedy_are_named(tmp_path):
    said = project_with(NO_LOCK_SERVER, tmp_path).run(status=1)
    assert "Cannot lock .snakemake/drivelab.lock: No locks available" in said
    assert "`--directory`" in said
