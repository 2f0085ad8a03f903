"""docs/export.md: a study that a colleague can reproduce."""

import gzip
import shutil
import signal
import socket
import subprocess
import zipfile

import pytest
import yaml

from identified import HOSTS, SERIALS, identity, store
from installing import build_wheel, call, commit_elsewhere, install, without_checkout
from journeys.user import User, simulated
from project import Project, wait_for

pytestmark = pytest.mark.slow

PERSON, HOST = "wendeline", socket.gethostname()


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        files = {name: opened.read(name) for name in opened.namelist()}
    return {
        name: gzip.decompress(data) if name.endswith(".gz") else data
        for name, data in files.items()
    }


def holders(archive, *words):
    return {
        name
        for name, data in contents(archive).items()
        if any(word.encode() in name.encode() + data.lower() for word in map(str.lower, words))
    }


def reproduced(archive, folder, *tables, command):
    """Unpacks it elsewhere and runs it, which must measure nothing and give the same tables."""
    other = Project(folder)
    shutil.unpack_archive(archive, other.folder)
    shutil.rmtree(other.folder / "results")
    raw = other.raw()
    run = [command, "run", "--until", "assemble"]
    call(*run, cwd=other.folder, env=without_checkout(other.environment))
    assert other.fio_launches() == 0
    assert (other.raw(), (other.folder / "scratch").exists()) == (raw, False)
    for name in (f"results/{table}.csv" for table in ("findings", "verdicts", *tables)):
        assert (other.folder / name).read_bytes() == contents(archive)[name]
    return other


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return install(build_wheel(commit_elsewhere(folder / "clone"), folder), folder / "venv")


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Real fio, with a job, a film and old results that lie outside the project."""
    home = tmp_path_factory.mktemp(PERSON)
    user, outside = User(home), home / f"{PERSON}'s files"
    user.add_old_results()
    (outside / "disk").mkdir(parents=True)
    old = (user.folder / "old-results").rename(outside / "old")
    (old / "diskmark.txt").rename(old / f"diskmark-{SERIALS[1]}.txt")
    (old / "smart.txt").write_text(f"Serial Number: {SERIALS[1]}\n")
    (outside / "film.mkv").write_bytes(bytes(range(256)) * 20_000)
    (outside / "mine.fio").write_text(
        f"; From {HOST}:/home/{PERSON}/jobs, for serial: {SERIALS[0]}\n"
        f"[reads]\ndescription=on {HOST}\nrw=read\nsize=1M\n"
    )
    copy, mine = {"source": str(outside / "film.mkv")}, {"job": str(outside / "mine.fio")}
    experiments = ["rated", "road", "apps", {"copy": copy}, {"mine": mine}]
    drives = [
        {"name": "here", "folder": str(outside / "disk")},
        {"name": "old", "imported": str(old)},
        simulated("tlc", "model", experiments=["sync"]),
    ]
    user.configure(scale="smoke", drives=drives, experiments=experiments, report={"title": "Mine"})
    user.write("rules/mine.smk", f"# Written in {user.folder}\n")
    user.write("report/chapters/95-mine.qmd", "# My chapter\n")
    user.type("drivelab run")
    user.said = user.type(user.command("docs/export.md", "drivelab export"))
    return user


@pytest.mark.git
def test_a_real_run_is_reproduced_from_the_wheel(measured, installed, tmp_path):
    other = reproduced(measured.folder / "study.zip", tmp_path, command=installed)
    assert set(other.table("findings")["drive"]) == {"here", "old", "model"}
    assert "My chapter" in (other.folder / "results/work/report/chapters.qmd").read_text()
    assert "Mine" in (other.folder / "results/work/report/generated/title.json").read_text()
    assert "has changed" not in "".join(
        path.read_text() for path in other.folder.glob("results/work/tidy/here/*/run.json")
    )


@pytest.mark.poppler
def test_it_holds_no_identifier(measured):
    archive, words = (
        measured.folder / "study.zip",
        (*SERIALS, PERSON, f"From {HOST}:", f"description=on {HOST}"),
    )
    assert holders(archive, *words, "/tmp/", f'"{HOST}"', f'"on {HOST}"') == set()
    assert not any(word in measured.pdf_text() for word in words)
    assert "the copy of rules/mine.smk" in measured.said
    stored = "".join(path.read_text() for path in measured.folder.glob("data/raw/**/*.json"))
    assert all(word in stored for word in (SERIALS[0], f'"{HOST}"', PERSON))


def test_it_holds_the_project_and_exact_versions(measured):
    files = contents(measured.folder / "study.zip")
    wanted = {"results/report.html", "results/report.pdf", "notebooks/road.ipynb", "rules/mine.smk"}
    assert wanted | {"config/jobs/mine.fio"} <= files.keys()
    *conda, pip = yaml.safe_load(files["environment.yml"])["dependencies"]
    pinned = dict(each.lower().split("==") for each in [*conda, *pip["pip"]])
    assert {"python", "fio", "quarto", "pandas", "scipy", "statsmodels", "snakemake"} <= set(pinned)
    assert pinned["quarto"] == measured.type("quarto --version").strip()
    assert b"://" not in files["environment.yml"]


def test_it_overwrites_nothing_and_leaves_no_partial_file(measured, tmp_path):
    (tmp_path / "taken.zip").write_text("mine")
    assert "exists, and is kept" in measured.type(f"drivelab export {tmp_path}/taken.zip", status=1)

    command = ["drivelab", "export", tmp_path / "stopped.zip"]
    with subprocess.Popen(command, cwd=measured.folder, env=measured.environment) as export:
        wait_for(lambda: list(tmp_path.glob(".*/stopped.zip")))
        export.send_signal(signal.SIGTERM)
    assert export.returncode == 130
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.zip": "mine"}


@pytest.mark.git
def test_a_comparison_is_reproduced_from_the_wheel(installed, tmp_path):
    device = {"device": f"/dev/disk/by-id/absent_{SERIALS[1]}", "destroy": identity(SERIALS[1])}
    drives = [{"name": "d", "host": HOSTS[1], **device}]
    user = User(tmp_path / "here", drives=drives)
    runs = zip(("before", "after", "other"), (*SERIALS, "x"), (*HOSTS, "y"), strict=True)
    for run, serial, host in runs:
        store(user.folder / "data/raw/d" / run, serial, host)
    assert "no report" in user.type("drivelab export study.zip", status=1)

    compare = "drivelab run results/report.html --config 'compare=[before,after]'"
    user.type(f"{compare}; drivelab export study.zip")
    assert holders(user.folder / "study.zip", *SERIALS, *HOSTS, "/d/other/") == set()
    other = reproduced(user.folder / "study.zip", tmp_path / "there", "changes", command=installed)
    sources = "".join(
        path.read_text() for path in other.folder.glob("results/work/report/**/*.qmd")
    )
    assert "serial-1, then serial-2" in sources.replace("\\", "")

    user.configure(drives=drives, report={"show_identifiers": True})
    user.type(compare.replace("results/report.html", "--until assemble"))
    assert "no report of the latest" in user.type("drivelab export shown.zip", status=1)
    user.type(f"{compare}; drivelab export shown.zip")
    plan = "data/raw/d/after/road/plan.json"
    assert contents(user.folder / "shown.zip")[plan] == (user.folder / plan).read_bytes()

    next(user.folder.glob("data/raw/d/after/road/*/*.log.gz")).write_text("damaged")
    assert "has changed since" in user.type("drivelab export damaged.zip", status=1)
    assert sorted(path.name for path in user.folder.glob("**/*.zip")) == ["shown.zip", "study.zip"]
