"""Builds of fio that lack what ours has, and stopping fio."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from drivelab.fio import run
from drivelab.fio.run import accepted_results, run_fio
from drivelab.system import versions
from drivelab.system.errors import DrivelabError
from drives.folder_rigs import mounted
from platforms.programs import install_portable_fio
from rig import study_of


@pytest.fixture
def portable_fio(tmp_path, monkeypatch):
    install_portable_fio(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    trials = (run.common_options, run.queueing_engine)
    for trial in trials:
        trial.cache_clear()
    yield
    for trial in trials:
        trial.cache_clear()


def test_what_fio_is_given_follows_from_trials_not_from_the_system(portable_fio):
    assert (run.common_options(), run.queueing_engine()) == ((), "posixaio")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's fio has the option")
def test_linux_fio_omits_disk_statistics():
    assert run.common_options() == ("--disk_util=0",)


def test_a_users_engine_that_fio_lacks_is_named(tmp_path, portable_fio):
    (tmp_path / "a.fio").write_text("[a]\nioengine=libaio\nrw=write\nsize=1m\n")
    with pytest.raises(DrivelabError, match=r"engine libaio not loadable.*no fault.*posixaio"):
        study_of(tmp_path, scale="smoke", experiments=[{"mine": {"job": "a.fio"}}])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--ioengine=absent"], "fio refused the job: .*absent.*no fault of the drive"),
        (["--rw=sideways"], "fio refused the job: .*sideways.*no fault of the drive"),
        (["--direct=1", "--bs=100"], "fio refused the job: .*(Invalid argument|O_DIRECT)"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs O_DIRECT")
def test_a_refusal_gives_fios_reason_and_does_not_blame_the_drive(tmp_path, options, words):
    assert_fails(tmp_path, options, words)


@pytest.mark.root
def test_a_full_drive_is_no_refusal(tmp_path):
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=4k", "tmpfs") as small:
        assert_fails(tmp_path, [f"--directory={small}"], "does not count: .*No space left")


def assert_fails(tmp_path, options, words):
    common = ["--output-format=json", "--output=o", "--name=a", "--thread", "--rw=write"]
    ran = run_fio([*common, "--size=8k", *options], tmp_path)
    with pytest.raises(DrivelabError, match=words):
        accepted_results(ran, tmp_path / "o", lambda _: None)


def test_on_macos_fio_gets_to_clean_up(tmp_path, monkeypatch):
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    def interrupt_once_it_writes():
        while not (tmp_path / "a.0.0").exists():
            threading.Event().wait(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    monkeypatch.setattr(run.sys, "platform", "darwin")
    monkeypatch.setattr(run.subprocess, "Popen", Recorded)
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_writes, daemon=True).start()
    job = ["--name=a", "--thread", "--rw=write", "--size=8k", "--create_on_open=1"]
    try:
        with pytest.raises(KeyboardInterrupt):
            run_fio([*job, "--time_based", "--runtime=60", "--rate_iops=10"], tmp_path)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    # It left through exit(), whose handlers free its shared memory; a signal's status is negative.
    assert started[0].returncode == 128


def test_arm_linux_is_told_where_to_get_fio(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(versions.sys, "platform", "linux")
    monkeypatch.setattr(versions.platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(versions, "installed_version", versions.installed_version.__wrapped__)
    with pytest.raises(DrivelabError, match=r"apt install fio.*Without root, build"):
        versions.require("fio")
