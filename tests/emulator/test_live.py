"""Real fio on a running emulator. Speeds have wide margins below, where a busy machine bites."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from drivelab.drives.opening import open_drive
from drivelab.drives.settings import DriveSettings
from drivelab.emulator.site import SITES
from drivelab.system.errors import DrivelabError
from drivelab.values.units import MB, MIB

pytestmark = pytest.mark.fuse

OWNER = """
import sys
from drivelab.drives.opening import open_drive
from drivelab.drives.settings import DriveSettings
drive = open_drive(DriveSettings(name="victim", emulated="plain"))
drive.attach()
drive.make_filesystem(discard=False, encrypted=False)
with drive.files(["a"], 1) as folder:
    print(folder, flush=True)
sys.stdin.read()
"""


@contextmanager
def running(model, **parameters):
    drive = open_drive(DriveSettings(name="demo", emulated=model, parameters=parameters))
    drive.attach()
    try:
        yield drive
    finally:
        drive.detach()


def fio(drive, options):
    with drive.span(MIB) as loop:
        fixed = "--name=x --allow_file_create=0 --direct=1 --ioengine=libaio --output-format=json"
        command = ["fio", *fixed.split(), f"--filename={loop}", *options.split()]
        output = subprocess.check_output(command, text=True)
    return json.loads(output[output.index("{") :])["jobs"][0]


def traces(site, server):
    """What is left of an emulator. By its unique name, since others may take its loop device."""
    found = [site] if site.exists() else []
    found += [line for line in Path("/proc/mounts").read_text().splitlines() if site.name in line]
    for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
        with suppress(OSError):
            found += [backing] if site.name in backing.read_text() else []
    with suppress(psutil.NoSuchProcess):
        found += [server] if server.status() != psutil.STATUS_ZOMBIE else []
    return found


def lasting_traces(site, server):
    deadline = time.monotonic() + 30
    while traces(site, server) and time.monotonic() < deadline:
        time.sleep(0.05)
    return traces(site, server)


def server_of(owner):
    (server,) = (child for child in owner.children() if str(SITES) in " ".join(child.cmdline()))
    return Path(next(word for word in server.cmdline() if word.startswith(str(SITES)))), server


def test_fio_verifies_data_that_collection_has_moved():
    with running("plain", capacity="4MiB", write_speed="64MB", read_speed="64MB") as drive:
        verified = "--verify=crc32c --verify_state_save=0 --rw=randwrite --iodepth=8"
        fio(drive, "--rw=write --bs=128k")
        job = fio(drive, f"{verified} --bs=8k")
        health = drive.health()
        site, server = server_of(psutil.Process())
    assert (job["error"], job["read"]["io_bytes"]) == (0, 4 * MIB)
    assert health.flash_written_bytes > health.host_written_bytes == 8 * MIB
    assert lasting_traces(site, server) == []


def test_ideal_runs_at_its_set_speed():
    with running("ideal") as drive:
        job = fio(drive, "--rw=write --bs=128k --size=12m")
    assert 0.6 * 12 * MB < job["write"]["bw_bytes"] < 1.05 * 12 * MB


def test_a_hybrid_holds_a_filesystem_and_counts_its_members():
    content = os.urandom(5 * MIB)
    with running("hybrid", capacity="16MiB", fast_capacity="4MiB", write_buffer="1MiB") as drive:
        drive.make_filesystem(discard=True, encrypted=False)
        with drive.files(["a"], len(content)) as folder, (folder / "a").open("w+b", 0) as file:
            file.write(content)
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            assert (folder / "a").read_bytes() == content
        sample = drive.sample()
    assert sample["fast_read_bytes"] + sample["slow_read_bytes"] >= len(content)
    assert min(sample[key] for key in ("slow_writes", "written_bytes", "temperature_c")) > 0


def test_a_purge_empties_a_drive_that_ignores_trim():
    with running("no-trim", capacity="4MiB") as drive:
        with pytest.raises(DrivelabError, match="Raise `capacity`"):
            drive.check(5 * MIB)
        with drive.span(MIB) as loop:
            loop.write_bytes(b"\xab" * MIB)
        assert drive.erase() == "emulated-purge"
        with drive.span(MIB) as loop:
            assert loop.read_bytes() == bytes(4 * MIB)


@pytest.mark.parametrize("server_fate", [None, signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_run_is_cleared_and_a_live_one_spared(server_fate):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        running("ideal") as bystander,
        subprocess.Popen([sys.executable, "-c", OWNER], **pipes) as owner,
    ):
        folder = Path(owner.stdout.readline().decode().strip())
        marker = folder / f"victim-{owner.pid}"
        marker.touch()
        site, server = server_of(psutil.Process(owner.pid))
        assert len(traces(site, server)) == 4
        if server_fate:
            server.send_signal(server_fate)
        owner.kill()
        owner.wait()
        if server_fate:
            with running("ideal"):
                pass
        assert lasting_traces(site, server) == []
        assert not marker.exists()
        assert bystander.erase() == "emulated-purge"
