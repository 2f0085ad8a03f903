"""The commands in a new project, and where the output, home or project cannot be written."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from drivelab.commands.main import main
from drivelab.system import shipped
from project import Project

SIMULATED = {"experiments": ["sync"], "drives": [{"name": "d", "simulated": "neutron-xt"}]}
LATIN_1 = os.fsdecode(b"caf\xe9")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS has only UTF-8 names")


def drivelab(line, folder, **environment):
    command = ["sh", "-c", f'"$0" -m drivelab {line}', sys.executable]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "MPL"))}
    done = subprocess.run(
        command, cwd=folder, env=inherited | environment, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("line", ["--help", "init new", "run --help"])
def test_a_full_output_gets_one_message_and_a_closed_one_none(tmp_path, line):
    status, said = drivelab(f"{line} >/dev/full", tmp_path)
    assert (status, said.count("\n"), "No space left" in said) == (1, 1, True)
    assert drivelab(f"{line} >&- 2>&-", tmp_path) == (0, "")


def test_tidy_with_a_closed_output(tmp_path):
    (tmp_path / "a_bw.1.log").write_text("1000, 5, 0, 4096, 0\n2000, 6, 0, 4096, 0\n")
    assert drivelab("tidy a_bw.1.log >&-", tmp_path)[0] == 0


def test_a_dry_run_needs_no_home(tmp_path):
    # Not even root can make a folder beneath a file.
    (tmp_path / "file").touch()
    assert drivelab("run -n", tmp_path, HOME=str(tmp_path / "file/home"))[0] == 0


@pytest.mark.root
@pytest.mark.parametrize("line", ["run", "plan", "init ."])
def test_a_read_only_project_gets_one_message(tmp_path, request, line):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "ro", "none", tmp_path], check=True)
    request.addfinalizer(lambda: subprocess.run(["umount", tmp_path], check=True))
    status, said = drivelab(line, tmp_path)
    assert (status, said.count("\n")) == (1, 1)


@pytest.mark.git
def test_a_new_project_keeps_raw_data_out_of_git(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    paths = ["data/raw/a/plan.json", "results/report.html", "config/config.yaml"]
    ignored = subprocess.check_output(["git", "check-ignore", *paths], cwd=tmp_path, text=True)
    assert ignored.split() == paths[:2]


def test_a_new_project_is_never_told_to_use_the_checkouts_script(tmp_path, monkeypatch):
    main(["init", str(tmp_path)])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"./run" in path.read_bytes()] == []
    manual = (tmp_path / "docs/comparing.md").read_text()
    assert "\ndrivelab run --config run=before\n" in manual
    assert "\ndrivelab check\n" in manual
    library = shipped.LIBRARY.rglob("*.py")
    assert {path.name for path in library if "./run" in path.read_text()} == {
        "init.py",
        "shipped.py",
    }
    monkeypatch.chdir(tmp_path)
    assert shipped.run_command() == "drivelab run"
    monkeypatch.chdir(shipped.ROOT)
    assert shipped.run_command() == "./run"


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    project = tomllib.loads((shipped.ROOT / "pyproject.toml").read_text())["project"]
    assert capsys.readouterr().out == f"drivelab {project['version']}\n"


def test_a_missing_quarto_stops_a_report_at_the_start_and_no_measuring(tmp_path):
    project = Project(tmp_path, **SIMULATED)
    folders = os.get_exec_path(project.environment)
    without = [folder for folder in folders if not Path(folder, "quarto").exists()]
    project.environment["PATH"] = os.pathsep.join(without)
    said = project.run(status=1)
    assert "[1/" not in said
    assert "quarto 1.9 or later" in said
    assert "Quarto 1.9" in (shipped.ROOT / "README.md").read_text()
    assert "quarto" not in project.run("--until", "measure")
    assert list(project.folder.glob("results/simulated/d/smoke/sync/*/manifest.json"))


@pytest.mark.parametrize("line", ["speed", "run --until measure --config scale=smoke"])
def test_a_user_without_root_is_told_how_to_get_fio(tmp_path, line):
    for program in ("sh", "bash", "which"):
        (tmp_path / program).symlink_to(shutil.which(program))
    status, said = drivelab(line, tmp_path, PATH=str(tmp_path))
    assert (status, "Without root" in said, "--prefix=$HOME/.local" in said) == (1, True, True)


@linux_only
@pytest.mark.parametrize(
    ("line", "inside"),
    [
        ("run -n", LATIN_1),
        ("speed", LATIN_1),
        ("plan", LATIN_1),
        (f"init {LATIN_1}", "."),
        (f"run -n --directory {LATIN_1}", "."),
        (f"speed . --keep {LATIN_1}", "."),
        ("run -n --configfile drive.yaml", "."),
    ],
    ids=ascii,
)
def test_a_folder_name_that_is_not_utf_8_gets_one_message(tmp_path, line, inside):
    (tmp_path / LATIN_1).mkdir()
    (tmp_path / "drive.yaml").write_text('drives: [{name: d, folder: "caf\\udce9"}]')
    status, said = drivelab(line, tmp_path / inside)
    assert status == 1
    assert "caf? has a name that is not UTF-8" in said.splitlines()[-1]


@linux_only
@pytest.mark.parametrize(
    "line", ["tidy {}_bw.1.log", "analyse --json {}_bw.1.log", "health {}.txt"]
)
def test_a_file_is_read_whatever_its_name(tmp_path, line):
    log = "".join(f"{n}000, {500 + n % 7}, 0, 4096, 0\n" for n in range(1, 40))
    (tmp_path / f"{LATIN_1}_bw.1.log").write_text(log)
    smart = '{"smart_status": {"passed": true}, "power_on_time": {"hours": 9}, "smartctl": {}}'
    (tmp_path / f"{LATIN_1}.txt").write_text(smart)
    assert drivelab(line.format(LATIN_1), tmp_path)[0] == 0
