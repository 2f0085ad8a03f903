"""drivelab as an installed package, far from the checkout."""

import os
import shutil
import subprocess
import sys

from project import ROOT


def without_checkout(environment):
    return {name: value for name, value in environment.items() if name != "PYTHONPATH"}


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_elsewhere(folder):
    """The working tree as it stands."""
    listing = ["git", "-c", "safe.directory=*", "ls-files", "-z", "-co", "--exclude-standard"]
    for name in call(*listing, cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        call("git", *command, cwd=folder)
    return folder


def build_wheel(repository, folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=repository)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(package, home):
    """The environment lends its dependencies, fio and Quarto. Gives the installed command."""
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", home)
    python = home / "bin" / "python"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *offline, package)
    code = "from drivelab.system import shipped; print(shipped.ROOT)"
    assert call(python, "-c", code, cwd=home, env=without_checkout(os.environ)).startswith(
        str(home)
    )
    return home / "bin" / "drivelab"
