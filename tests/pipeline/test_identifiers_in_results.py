"""Nothing in results/ names a drive or a host, unless the user asks for that."""

import json
import shutil
import socket

import pandas as pd
import pytest

from identified import HOSTS, SERIALS, identity, store
from project import Project

pytestmark = pytest.mark.slow
TABLES = "results/findings.csv"


def holders(project, *words):
    def text(path):
        is_table = path.suffix == ".parquet"
        return pd.read_parquet(path).to_csv() if is_table else path.read_text("latin-1")

    files = [path for path in (project.folder / "results").rglob("*") if path.is_file()]
    return {path.name for path in files if any(word in text(path) for word in words)}


def test_a_comparison_notices_another_drive_and_host_without_naming_them(tmp_path):
    device = f"/dev/disk/by-id/absent_{SERIALS[1]}"
    drive = {"name": "d", "device": device, "destroy": identity(SERIALS[1]), "host": HOSTS[1]}
    settings = {"scale": "quick", "compare": ["before", "after"], "drives": [drive]}
    project = Project(tmp_path, **settings)
    for run, serial, host in zip(settings["compare"], SERIALS, HOSTS, strict=True):
        store(project.folder / "data/raw/d" / run, serial, host)
    project.run("results/report.html")
    assert holders(project, *SERIALS, *HOSTS) == set()
    page = " ".join((project.folder / "results/report.html").read_text().split())
    assert "serial number (serial-1, then serial-2) and host (host-1, then host-2)" in page

    project.configure(**settings, report={"show_identifiers": True})
    project.run("--until", "tidy")
    assert holders(project, SERIALS[0]) == holders(project, HOSTS[0]) == {"run.json"}


def test_messages_jobs_and_imports_name_them_only_in_the_terminal(tmp_path):
    drives = [
        {
            "name": "here",
            "folder": ".",
            "host": HOSTS[0],
            "experiments": [{"mine": {"job": "a.fio"}}],
        },
        {"name": "away", "folder": ".", "host": HOSTS[1], "experiments": ["road"]},
        {"name": "old", "imported": "old"},
    ]
    project = Project(tmp_path, drives=drives)
    project.environment["SLURMD_NODENAME"] = HOSTS[0]
    (project.folder / "a.fio").write_text(
        f"; Written on {socket.gethostname()}, for /dev/disk/by-id/{SERIALS[0]}\n"
        f"[reads]\ndescription=serial: {SERIALS[0]}\nrw=read\nsize=1M\n"
    )
    (project.folder / "old").mkdir()
    (project.folder / f"old/a-{SERIALS[1]}.txt").write_text(f"fio: cannot open {SERIALS[1]}\n")
    (project.folder / "old/smart.txt").write_text(f"Serial Number: {SERIALS[1]}\n")
    said = project.run(TABLES)
    assert (HOSTS[1] in said, SERIALS[1] in said) == (True, True)
    assert set(project.table("findings")["drive"]) == {"here"}
    assert holders(project, *SERIALS, *HOSTS, f"on {socket.gethostname()},") == set()


def test_a_refusal_is_logged_without_them(tmp_path):
    """The run is half stored, and its folder now lies on another drive."""
    drives = [{"name": "d", "folder": "."}, {"name": "model", "simulated": "neutron-xt"}]
    project = Project(tmp_path, experiments=["sync"], drives=drives)
    project.run("--until", "measure")
    (plan,) = project.folder.glob("data/raw/d/smoke/sync/plan.json")
    stored = json.loads(plan.read_text())
    stored["facts"]["identity"] = identity(SERIALS[0])
    plan.write_text(json.dumps(stored))
    shutil.rmtree(max(plan.parent.glob("*/")))
    said = project.run("--until", "measure", status=1)
    assert identity(SERIALS[0]) in said
    assert "another drive" in (project.folder / "results/logs/measure/d.log").read_text()
    assert holders(project, SERIALS[0]) == set()
