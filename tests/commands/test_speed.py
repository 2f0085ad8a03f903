"""`drivelab speed`: its limits on simulated drives, its card, and the command with real fio."""

import csv
import functools
import gzip
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

from drivelab.card import as_json, as_markdown, as_text, card_of
from drivelab.commands.main import main
from drivelab.experiments.rated import findings as rated
from drivelab.importing.reports import read_report
from drivelab.measure.campaign import measure_briefly
from drivelab.settings.model import ListedDrive, Settings
from drivelab.simulator.models import MODELS
from drivelab.stats.intervals import Estimate
from drivelab.system.errors import DrivelabError
from drivelab.values.units import GB, MB
from project import Project

# What a simulation leaves out: starting Python before it, and the analysis after.
START_S = END_S = 3
COMMAND = [sys.executable, "-m", "drivelab", "speed"]


@functools.cache
def simulated(model):
    drive = ListedDrive(name="d", simulated=model)
    with tempfile.TemporaryDirectory() as raw:
        settings = Settings(drives=[drive], stored=Path(raw))
        device = measure_briefly(settings).drive.device
        return card_of(settings, drive), START_S + device.now_s + END_S, device


@pytest.mark.parametrize(
    ("model", "most_s"),
    [("gen5-folder", 60), ("hard-disk-folder", 80), ("usb-stick-folder", 75), ("capped", 75)],
)
def test_it_keeps_to_its_time_and_bytes(model, most_s):
    _, seconds, device = simulated(model)
    assert seconds <= most_s
    assert device.counters["written_bytes"] <= 10 * GB


def test_a_very_slow_stick_gets_a_smaller_test(monkeypatch):
    stick = replace(MODELS["usb-stick-folder"], write_speed=5 * MB, write_iops=100)
    monkeypatch.setitem(MODELS, "worst-stick", stick)
    card, seconds, _ = simulated("worst-stick")
    assert seconds <= 75
    assert "12 MiB" in card.method


def test_a_capped_volume_shows_its_caps():
    card, *_ = simulated("capped")
    for test, own in card.rows.items():
        for speed, iops in own:
            figure, cap = (speed, 60) if test.startswith("SEQ") else (iops, 1500)
            assert figure.value == pytest.approx(cap, rel=0.02)
    assert "capped at about" in as_text(card)


def test_a_fall_is_told_with_its_first_speed_and_how_long_that_lasted():
    card, *_ = simulated("capped-burst")
    for own in card.rows["SEQ1M Q8T1"], card.rows["SEQ1M Q1T1"]:
        assert [speed.value for speed, _ in own] == pytest.approx([60, 60], rel=0.02)
    assert re.search(r"ran at 180 MB/s for 1\d s, then fell", " ".join(card.cautions))


def test_the_sync_time_has_a_bound_on_one_side():
    card, *_ = simulated("capped")
    time_ms, most_ms = re.search(r"within (\S+) ms \(at most (\S+)\)", as_text(card)).groups()
    assert float(time_ms) < float(most_ms) < 1.3 * float(time_ms)


def test_the_wordiest_card_fits():
    card, *_ = simulated("gen5-folder")
    long = "\x1b[2J" + "word " * 200
    texts = dict.fromkeys(["drive", "machine", "database", "health"], long)
    lines = as_text(replace(card, **texts, cautions=["Busy."] * 90)).split("\n")
    assert (len(lines), max(map(len, lines)) <= 80) == (25, True)
    assert all(map(str.isprintable, lines))
    assert lines[-5].startswith("Caution")


def quoted(text):
    return "Here is mine:\r\n\r\n" + "".join(f"> {line}\r\n" for line in text.split("\n"))


@pytest.mark.parametrize("pasted", [str, quoted, lambda text: f"```\n{text}\n```\nIs that good?"])
@pytest.mark.parametrize("layout", [as_text, as_markdown, as_json])
@pytest.mark.parametrize("model", ["gen5-folder", "usb-stick-folder"])
def test_tidy_reads_a_card_back(tmp_path, capsys, model, layout, pasted):
    card, *_ = simulated(model)
    # Cards of earlier releases gave ranks.
    card = replace(card, health="Ahead: " + "RND4K Q1T1 1st of 7 in reads; " * 5)
    (tmp_path / "card").write_text(pasted(layout(card)), "utf-8")
    capsys.readouterr()
    assert main(["tidy", str(tmp_path / "card")]) == 0
    out, err = capsys.readouterr()
    *rows, etcd = csv.DictReader(io.StringIO(out))
    figures = [pair for own in card.rows.values() for pair in own]
    for row, (speed, iops) in zip(rows, figures, strict=True):
        assert f"{row['name']} {row['direction']}" == speed.condition
        assert float(row["bandwidth_bytes_per_s"]) == pytest.approx(speed.value * MB, rel=0.006)
        assert float(row["iops"]) == pytest.approx(iops.value, rel=0.006)
    assert float(etcd["sync_p99_ns"]) == pytest.approx(card.sync[0].value * 1e6, rel=0.006)
    assert (etcd["fio_version"][:8], etcd["pass"], err) == ("fio-3.41", "mean", "")


def test_a_cut_row_costs_only_itself_and_cut_json_is_refused(tmp_path):
    card, *_ = simulated("usb-stick-folder")
    lines = [x[:50] if x.startswith("SEQ1M Q1T1") else x for x in as_text(card).split("\n")]
    (path := tmp_path / "card").write_text("\n".join(lines), "utf-8")
    results = read_report(path)
    assert (len(results.jobs), "cut off" in results.warnings[0]) == (7, True)
    path.write_text(as_json(card)[:2000])
    with pytest.raises(DrivelabError, match="cut off"):
        read_report(path)


def test_without_fio_it_says_how_to_get_it(tmp_path):
    done = subprocess.run(COMMAND, env=os.environ | {"PATH": ""}, cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"apt install fio" in done.stderr) == (1, True)


def test_kept_data_is_never_replaced(tmp_path):
    (tmp_path / "this-disk").mkdir()
    done = subprocess.run([*COMMAND, tmp_path, "--keep", tmp_path], capture_output=True)
    assert (done.returncode, b"already holds" in done.stderr) == (1, True)


@pytest.fixture
def place(tmp_path):
    """An empty folder, and an environment whose home and temporary files are in it too."""
    (folder := tmp_path / "my disk #1").mkdir()
    own = {"TMPDIR": str(folder), "HOME": str(folder), "DRIVELAB_LOCK": str(tmp_path / "lock")}
    return folder, os.environ | own


def test_ctrl_c_leaves_nothing(place):
    folder, environment = place
    with subprocess.Popen([*COMMAND, "--keep", "kept"], cwd=folder, env=environment) as process:
        while not any(folder.glob("*/span")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, list(folder.iterdir())) == (130, [])


@pytest.mark.debian_fio
def test_debians_fio_writes_data_that_does_not_compress(tmp_path):
    script = """
from pathlib import Path
from drivelab.fio.run import run_fio
from drivelab.measure import launch, this_machine
from drivelab.plans.plan import fill
from drivelab.system import shipped
context = launch.Context(this_machine.ThisMachine(), Path("out"), direct=False)
how = launch.workload(fill(2**22), "file", context)
run_fio([*how.options, str(shipped.JOBS / how.job)], Path(), how.variables).check_returncode()
"""
    (tmp_path / "file").write_bytes(bytes(2**22))
    path = os.pathsep.join([os.environ["DRIVELAB_DEBIAN_FIO"], os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert len(gzip.compress((tmp_path / "file").read_bytes(), 1)) > 0.75 * 2**22


@pytest.mark.slow
@pytest.mark.debian_fio
def test_the_whole_command_with_debians_fio_and_no_quarto(place, tmp_path):
    folder, environment = place
    environment["PATH"] = os.pathsep.join([os.environ["DRIVELAB_DEBIAN_FIO"], os.defpath])
    command = [*COMMAND, folder, "--json", "--keep", tmp_path / "kept"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    card = json.loads(done.stdout)
    assert card["versions"]["fio"] == "3.33"
    assert str(tmp_path) not in done.stdout
    assert list(folder.iterdir()) == []
    project = Project(tmp_path / "report", scale="quick")
    project.run("--until", "assemble", "--config", f"stored={tmp_path / 'kept'}")
    table = project.table("findings")
    assert list(card["findings"][0]) == list(table)
    assert [each["value"] for each in card["findings"]] == pytest.approx(list(table["value"]))


def test_an_unknown_figure_is_a_dash(monkeypatch):
    known = rated.findings._compute
    blank = {"SEQ1M Q8T1 read": {"estimate": Estimate.unknown()}}
    monkeypatch.setattr(
        rated.findings,
        "_compute",
        lambda result: [replace(each, **blank.get(each.condition, {})) for each in known(result)],
    )
    card, *_ = simulated.__wrapped__("capped")
    assert "| SEQ1M Q8T1 | – ±? | – ±? | 60.0" in as_markdown(card)
