"""The executor with real fio, on folders."""

import fcntl
import os
import subprocess
import threading
import zlib

import pytest

from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.settings import DriveSettings
from drivelab.fio.results.json import read_results
from drivelab.fio.run import why_rejected
from drivelab.measure.this_machine import ThisMachine
from drivelab.plans.plan import fill
from drivelab.plans.steps import Files, Fio
from drivelab.system import versions
from drivelab.system.errors import DrivelabError
from drivelab.system.locks import hold_machine
from drivelab.values.flags import Flag
from drivelab.values.units import KIB, MIB
from rig import study_of, table_of, transfers_on

ROAD = {"road": {"largest": "1MB", "repeats": 1}}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRIVELAB_LOCK", str(tmp_path / "lock"))
    (tmp_path / "raw").mkdir()
    drive, lock = FolderDrive(DriveSettings(name="a", folder=tmp_path)), hold_machine(alone=True)
    drive.attach()
    yield drive, transfers_on(drive, tmp_path / "raw", ThisMachine([lock]))
    drive.detach()
    os.close(lock)


def written(bench, **values):
    drive, transfers = bench
    shape = {"pattern": "sequential", "block_bytes": 128 * KIB, "span_bytes": 4 * MIB}
    transfers.workload(Fio(name="w", read_percent=0, **shape | values))
    with drive.span(4 * MIB) as path:
        return path.read_bytes()


@pytest.mark.parametrize("percent", [0, 25, 50, 75, 100])
@pytest.mark.parametrize("block", [4 * KIB, 128 * KIB])
def test_what_was_written_compresses_as_its_name_says(bench, percent, block):
    shape = {"pattern": "random", "depth": 3, "limit_bytes": 48 * MIB} if block == 4 * KIB else {}
    data = written(bench, compressible_percent=percent, block_bytes=block, **shape)
    pages = [data[start : start + 4096] for start in range(0, len(data), 4096)]
    # The stamps in a large block compress a little, and those in zeros do not.
    left = 1 - percent / 100
    share = left if block == 4 * KIB and left else 0.04 + 0.88 * left
    assert len(zlib.compress(data)) / len(data) == pytest.approx(share, abs=0.03)
    # Compressed alone, each page pays for its own header and code table, some 60 bytes.
    by_page = sum(len(zlib.compress(page)) for page in pages) / len(data)
    assert by_page == pytest.approx(min(1, share + 0.015), abs=0.03)
    assert len(set(pages)) == len(pages)


@pytest.mark.parametrize("seed", [1, 38])
def test_stamped_data_compresses_alike_whatever_the_seed(bench, monkeypatch, seed):
    # From seed 38, fio 3.41's own buffer compresses to 0.86 or less.
    monkeypatch.setattr(ThisMachine, "seed", lambda _: seed)
    drive, transfers = bench
    transfers.files(Files(name="f", direction="write", sizes_bytes={"a": 32 * MIB}))
    with drive.files(["a"], 32 * MIB) as folder:
        end_of_file = (folder / "a").read_bytes()[-4 * MIB :]
    for data in (written(bench), end_of_file):
        assert len(zlib.compress(data)) / len(data) == pytest.approx(0.92, abs=0.03)
        sectors = [data[start : start + 512] for start in range(0, len(data), 512)]
        assert len(set(sectors)) == len(sectors)


def test_rounds_share_a_launch_and_each_keeps_its_own_workload(bench):
    drive, transfers = bench
    shape = {
        "pattern": "sequential",
        "read_percent": 0,
        "block_bytes": 128 * KIB,
        "span_bytes": MIB,
    }
    steps = [
        Fio(name="a", compressible_percent=100, **shape),
        Fio(name="b", offset_bytes=MIB, workers=2, sync_each=True, **shape),
    ]
    passes = transfers.workloads(steps)
    assert [(each.record.launched_with, each.moved.io_bytes) for each in passes] == [("a", MIB)] * 2
    with drive.span(2 * MIB) as path:
        data = path.read_bytes()
    halves = [data[start : start + MIB // 2] for start in range(0, 2 * MIB, MIB // 2)]
    assert [round(len(zlib.compress(half)) / len(half)) for half in halves] == [0, 0, 1, 1]


def test_a_drive_too_slow_to_feel_the_cost_gets_fresh_data(bench, tmp_path, monkeypatch):
    drive, host = bench[0], ThisMachine().host().replace(generating_bytes_per_s=1e15)
    monkeypatch.setattr(ThisMachine, "host", lambda _: host)
    bench = drive, transfers_on(drive, tmp_path / "raw")
    written(bench, depth=8, flush=True)
    data = written(bench)
    # Fresh data shrinks by up to 1%, depending on the seed; stamped data by 8%.
    assert len(zlib.compress(data)) / len(data) > 0.97


def test_no_two_runs_write_the_same_bytes(bench):
    assert written(bench)[:4096] != written(bench)[:4096]


def test_unwritten_space_is_never_read(bench):
    step = Fio(name="r", pattern="random", read_percent=100, block_bytes=4096, span_bytes=MIB)
    with pytest.raises(DrivelabError, match="too short"):
        bench[1].workload(step)


def test_a_run_counts_only_if_it_agrees_with_the_plan(tmp_path):
    options = ["--name=a", "--ioengine=null", "--size=1m", "--output-format=json", "--output=o"]
    subprocess.run(["fio", *options], cwd=tmp_path, check=True)
    results = read_results(tmp_path / "o")
    assert why_rejected(results, most_bytes=MIB, seconds=None) is None
    assert why_rejected(results, most_bytes=MIB, seconds=60) is None
    assert "of the planned 2,097,152" in why_rejected(results, most_bytes=2 * MIB, seconds=None)
    assert "of the planned 60" in why_rejected(results, most_bytes=2 * MIB, seconds=60)
    assert "of the planned 60" in why_rejected(results, most_bytes=None, seconds=60)
    assert "more than" in why_rejected(results, most_bytes=KIB, seconds=None)


def test_awkward_paths_work_and_nothing_of_the_users_is_touched(tmp_path):
    project, folder = tmp_path / "my #1; $HOME: é", tmp_path / "a:b #c;d $HOME ${X} é "
    project.mkdir()
    folder.mkdir()
    (folder / "span").write_text("mine")
    experiments = ROAD | {"patterns": {"rounds": 1}}
    drives = [{"name": "odd", "folder": str(folder)}]
    study = study_of(project, scale="smoke", experiments=experiments, drives=drives)
    assert (table_of(study, "measurements").query("seconds >= 0.005")["throughput_mb_s"] > 0).all()
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("span", "mine")]
    assert set(tmp_path.iterdir()) == {project, folder}


@pytest.fixture
def memory(tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.mark.root
def test_ineffective_direct_io_is_measured_and_flagged(tmp_path, memory):
    drives = [{"name": "ram", "folder": str(memory)}]
    experiments = ROAD | {"patterns": {"rounds": 1}}
    study = study_of(tmp_path, scale="smoke", experiments=experiments, drives=drives)
    for result in study.results():
        assert {Flag.BUFFERED, Flag.MEMORY_BACKED} <= result.flags()
    assert Flag.DEPTH_NOT_REACHED in study.results("patterns")[0].flags(workload="random-read")


@pytest.mark.root
def test_a_disk_that_fills_up_stores_nothing_false_and_is_left_clean(tmp_path, memory, monkeypatch):
    prepare = FolderDrive.make_filesystem

    def then_somebody_fills_it(self, **options):
        prepare(self, **options)
        monkeypatch.setattr(FolderDrive, "check", lambda *_: None)
        (memory / "theirs").write_bytes(bytes(62 * MIB))

    monkeypatch.setattr(FolderDrive, "make_filesystem", then_somebody_fills_it)
    drives = [{"name": "ram", "folder": str(memory)}]
    with pytest.raises(DrivelabError, match=r"road/files.*(full|free|space)"):
        study_of(tmp_path, scale="smoke", experiments=["road"], drives=drives)
    assert [path.name for path in memory.iterdir()] == ["theirs"]
    assert not list(tmp_path.glob("data/raw/*/*/road/[!.]*/"))


def test_measuring_waits_for_any_other_pipeline(tmp_path, capsys):
    with (tmp_path / "lock").open("w") as other:
        fcntl.flock(other, fcntl.LOCK_SH)
        seen = []

        def leave():
            seen.extend(tmp_path.glob("data/raw/*"))
            fcntl.flock(other, fcntl.LOCK_UN)

        threading.Timer(1.5, leave).start()
        study = study_of(tmp_path, scale="smoke", experiments=ROAD)
    assert seen == []
    assert study.results("road")
    assert "Waiting for it" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "not on the PATH.*conda-forge fio"),
        ("echo fio-3.33", "3.33 is too old.*fio 3.38 or later"),
    ],
)
def test_a_missing_or_old_fio_is_named(tmp_path, monkeypatch, script, words):
    if script:
        (tmp_path / "fio").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "fio").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(versions, "installed_version", versions.installed_version.__wrapped__)
    with pytest.raises(DrivelabError, match=words):
        versions.require("fio")


@pytest.mark.parametrize(("read_percent", "workers"), [(100, 1), (0, 1), (50, 2)])
def test_a_pass_is_read_from_real_fios_log_and_uses_no_ramp(
    bench, monkeypatch, read_percent, workers
):
    """fio paces the requests, at a rate that no busy machine fails to reach."""
    run_fio, given = ThisMachine.run_fio, []

    def paced(self, arguments, *rest):
        given.extend(arguments)
        return run_fio(self, ["--rate_iops=200,200", *arguments], *rest)

    _, transfers = bench
    transfers.workload(fill(MIB))
    monkeypatch.setattr(ThisMachine, "run_fio", paced)
    shape = {"pattern": "random", "block_bytes": 4 * KIB, "span_bytes": MIB, "workers": workers}
    (done,) = transfers.workloads([Fio(name="p", read_percent=read_percent, seconds=2, **shape)])
    assert done.moved.iops == pytest.approx(200 * workers, rel=0.25)
    assert done.moved.iops != pytest.approx(done.moved.ios / done.moved.runtime_s, rel=1e-6)
    assert not any("ramp" in each for each in given)
