"""`drivelab capacity`, on sticks that lie and on honest ones."""

import errno
import itertools
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

from drivelab.commands.main import main
from drivelab.drives.folder import files_at_risk
from drivelab.drives.folder.files_at_risk import require_fillable
from drivelab.drives.volume import Thin
from drivelab.measure.capacity import files
from drivelab.measure.capacity.filling import check_capacity
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import KIB, MIB
from drives.folder_rigs import mounted, volume, write
from fake_stick import mounted_stick
from loop_devices import as_ordinary_user

pytestmark = pytest.mark.root
COMMAND = [sys.executable, "-m", "drivelab", "capacity"]


@pytest.fixture(autouse=True)
def _own_lock(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIVELAB_LOCK", str(tmp_path / "lock"))


@pytest.fixture
def empty(tmp_path):
    with volume(tmp_path / "stick") as point:
        yield point


def command(*arguments):
    """With no fio to be found."""
    environment = os.environ | {"PATH": "/nonexistent"}
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, env=environment)


def left_on(point):
    return [path.name for path in point.iterdir() if path.name != "lost+found"]


@pytest.mark.fuse
@pytest.mark.parametrize(
    "behaviour",
    [
        {"kind": "drop"},
        {"kind": "drop", "direct": False},
        {"kind": "drop", "cache": 8 * MIB},
        {"kind": "wrap"},
        {"kind": "wrap", "cache": 8 * MIB},
    ],
    ids=str,
)
def test_a_gross_fake_is_caught_early_with_its_real_size(tmp_path, behaviour):
    with mounted_stick(tmp_path, size=1024 * MIB, real=40 * MIB, **behaviour) as point:
        verdict = check_capacity(point)
        assert left_on(point) == []
    assert (verdict.answer, verdict.stopped_early) == ("fake", True)
    assert verdict.real_bytes == pytest.approx(40 * MIB, rel=0.05)
    assert verdict.tested_bytes < 160 * MIB
    assert ("overwrites" in verdict.reason) == (behaviour["kind"] == "wrap")


@pytest.mark.fuse
@pytest.mark.parametrize(
    "behaviour", [{"kind": "drop"}, {"kind": "wrap"}, {"kind": "wrap", "cache": 24 * MIB}], ids=str
)
def test_a_slight_fake_is_caught_by_reading_everything(tmp_path, behaviour):
    with mounted_stick(tmp_path, size=64 * MIB, real=48 * MIB, **behaviour) as point:
        verdict = check_capacity(point)
    assert (verdict.answer, verdict.stopped_early) == ("fake", False)
    assert verdict.real_bytes == pytest.approx(48 * MIB, rel=0.05)


@pytest.mark.fuse
def test_a_few_flipped_bits_are_faults_and_are_counted(tmp_path):
    # The first two are in a sector's record of its own place.
    flips = [20 * MIB + 2, 30 * MIB - 6, 50 * MIB + 100]
    with mounted_stick(tmp_path, size=64 * MIB, flips=flips) as point:
        ran = command(point, "--json")
    verdict = json.loads(ran.stdout)
    assert (ran.returncode, verdict["answer"], verdict["damaged_bytes"]) == (1, "faulty", 3 * 512)
    assert verdict["good_bytes"] == verdict["tested_bytes"] - 3 * 512


@pytest.mark.fuse
@pytest.mark.parametrize(
    ("behaviour", "fault"),
    [
        ({"dead": [30 * MIB, 30 * MIB + 4 * KIB]}, "262 kB could not be read"),
        ({"kind": "refuse", "real": 40 * MIB}, "refused to take more"),
    ],
)
def test_errors_of_a_drive_that_still_answers_are_faults(tmp_path, behaviour, fault):
    with mounted_stick(tmp_path, size=64 * MIB, **behaviour) as point:
        verdict = check_capacity(point)
    assert verdict.answer == "faulty"
    assert fault in verdict.reason


def test_a_drive_that_stops_answering_gets_no_verdict(empty, monkeypatch):
    def unplugged(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "preadv", unplugged)
    with pytest.raises(DrivelabError, match="stopped answering"):
        check_capacity(empty)


@pytest.fixture
def in_process(monkeypatch, capsys):
    """The command's status, stdout and stderr, where a test must step in while it runs."""
    monkeypatch.setattr("drivelab.commands.capacity.stop_on_signals", lambda: None)
    return lambda *arguments: (main(["capacity", *map(str, arguments)]), *capsys.readouterr())


def before_call(monkeypatch, name, number, action):
    real, calls = getattr(os, name), itertools.count(1)

    def call(descriptor, data, offset):
        file = Path(f"/proc/self/fd/{descriptor}").readlink().name
        if file.startswith("fill-0" if name == "pwrite" else "fill-") and next(calls) == number:
            action()
        return real(descriptor, data, offset)

    monkeypatch.setattr(os, name, call)


def overwrite(path):
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))


@pytest.mark.parametrize("by_address", [True, False])
@pytest.mark.parametrize(
    ("call", "number", "name", "change"),
    [
        ("pwrite", 2, "fill-0", Path.unlink),
        ("pwrite", 2, "fill-0", lambda path: os.truncate(path, 0)),
        ("preadv", 1, "fill-1", Path.unlink),
        ("preadv", 1, "fill-1", lambda path: os.truncate(path, MIB)),
        ("preadv", 1, "fill-1", overwrite),
    ],
    ids=["deleted-open", "cut-open", "deleted", "cut", "overwritten"],
)
def test_a_file_that_another_program_changes_is_not_the_drives_fault(
    empty, monkeypatch, in_process, by_address, call, number, name, change
):
    monkeypatch.setattr("drivelab.measure.capacity.filling._FILE_BYTES", 40 * MIB)
    if not by_address:
        monkeypatch.setattr(files, "FILESYSTEMS_WITH_ADDRESSES", ())
    before_call(monkeypatch, call, number, lambda: change(*empty.glob(f"*/{name}")))
    status, out, err = in_process(empty)
    assert (status, out) == (2, "")
    assert f"{name} was deleted or changed" in err
    assert left_on(empty) == []


@pytest.mark.parametrize("number", [errno.ENOBUFS, errno.EAGAIN, errno.ENOMEM])
def test_an_error_of_the_system_is_not_the_drives_fault(empty, monkeypatch, in_process, number):
    def fail():
        raise OSError(number, os.strerror(number))

    before_call(monkeypatch, "pwrite", 2, fail)
    status, out, err = in_process(empty)
    assert (status, out) == (2, "")
    assert ("Memory ran out" if number == errno.ENOMEM else os.strerror(number)) in err


@pytest.mark.parametrize("megabytes", [50, 100, 130, 200])
def test_too_little_memory_is_never_taken_for_a_fake(empty, megabytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * MIB, megabytes * MIB))

    ran = subprocess.run([*COMMAND, empty], capture_output=True, text=True, preexec_fn=limit)
    assert (ran.returncode, ran.stdout[:8]) in [(0, "Genuine."), (2, "")]
    assert "Traceback" not in ran.stderr
    assert left_on(empty) == []


@pytest.mark.parametrize(("size", "answer"), [(256 * MIB, "genuine"), (128 * MIB, "incomplete")])
def test_empty_btrfs_is_genuine_unless_it_keeps_half_for_itself(loops, size, answer):
    device = loops.new(size, "--direct-io=on")
    run_tool("mkfs.btrfs", "-q", device)
    verdict = json.loads(command(loops.mount(device), "--json").stdout)
    assert verdict["answer"] == answer
    assert "as exFAT" in " ".join([verdict["reason"], *verdict["notes"]])


def test_blocks_reserved_for_root_do_not_make_it_incomplete(loops, monkeypatch, in_process):
    device = loops.new(64 * MIB, "--direct-io=on")
    run_tool("mkfs.ext4", "-q", "-b4096", "-m15", "-Eroot_owner=65534:65534", device)
    point = Path(loops.enter_context(tempfile.TemporaryDirectory()))
    loops.enter_context(mounted(point, device))
    in_process(point)  # So that all that it imports is there for a user who cannot read it.
    monkeypatch.setenv("DRIVELAB_LOCK", str(point / ".DS_Store"))
    with as_ordinary_user():
        status, out, _ = in_process(point)
    assert (status, out.split()[0]) == (0, "Genuine.")
    assert "for itself" in out


@pytest.mark.fuse
def test_an_honest_stick(tmp_path):
    with mounted_stick(tmp_path, size=96 * MIB) as point:
        free_bytes = os.statvfs(point).f_bavail * 4096
        ran = command(point, "--json")
        assert left_on(point) == []
    verdict = json.loads(ran.stdout)
    assert (ran.returncode, verdict["answer"], verdict["notes"]) == (0, "genuine", [])
    assert verdict["good_bytes"] == verdict["tested_bytes"] >= free_bytes
    assert "left" in ran.stderr


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
@pytest.mark.parametrize("by_address", [True, False])
def test_every_byte_is_read_from_the_device(tmp_path, monkeypatch, kind, by_address):
    if not by_address:
        monkeypatch.setattr(files, "FILESYSTEMS_WITH_ADDRESSES", ())
    monkeypatch.setattr("drivelab.measure.capacity.filling._FILE_BYTES", 32 * MIB)
    with volume(tmp_path / "stick", kind) as point:
        free_bytes = os.statvfs(point).f_bavail * 4096
        (device,) = require_fillable(point, expendable=False).disks
        before = sectors_read(device)
        verdict = check_capacity(point)
        assert 512 * (sectors_read(device) - before) >= verdict.tested_bytes
        assert left_on(point) == []
    assert verdict.good_bytes == verdict.tested_bytes > 0.97 * free_bytes


def sectors_read(device):
    return int(Path("/sys/block", device.name, "stat").read_text().split()[2])


def test_files_are_refused_unless_expendable_and_then_the_test_is_incomplete(empty):
    (empty / "DCIM").mkdir()
    write(empty / "DCIM/photo", 20 * MIB)
    photo = (empty / "DCIM/photo").read_bytes()
    (empty / "test").mkdir()
    refused = command(empty / "test", "--json")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "DCIM/photo" in refused.stderr
    ran = command(empty / "test", "--files-are-expendable")
    assert (ran.returncode, ran.stdout.split()[0]) == (3, "Incomplete.")
    assert (empty / "DCIM/photo").read_bytes() == photo


def test_what_systems_leave_on_an_empty_volume_is_no_reason_to_refuse(empty):
    for name in ("System Volume Information/WPSettings.dat", ".fseventsd/0", "a/.DS_Store"):
        (empty / name).parent.mkdir()
        (empty / name).write_text("x")
    assert require_fillable(empty, expendable=False).top == empty


@pytest.mark.parametrize("folder", ["LOST.DIR", "lost+found", ".Trashes/501"])
def test_recovered_and_discarded_files_are_a_users_too(empty, folder):
    (empty / folder).mkdir(parents=True, exist_ok=True)
    assert require_fillable(empty, expendable=False).top == empty
    (empty / folder / "photo").write_text("mine")
    refused = command(empty)
    assert (refused.returncode, f"{folder}/photo" in refused.stderr) == (2, True)


@pytest.mark.parametrize("folder", ["lost+found", ".Trashes/501"])
def test_so_are_those_that_only_root_can_list(loops, folder):
    device = loops.new(64 * MIB)
    run_tool("mkfs.ext4", "-q", "-Oorphan_file", device)
    point = Path(loops.enter_context(tempfile.TemporaryDirectory()))
    loops.enter_context(mounted(point, device))
    (point / ".Trashes").mkdir(0o333)
    with as_ordinary_user():
        assert require_fillable(point, expendable=False).top == point
    (point / folder).mkdir(exist_ok=True)
    (point / folder / "photo").write_text("mine")
    with as_ordinary_user(), pytest.raises(DrivelabError, match="holds files"):
        require_fillable(point, expendable=False)


def test_files_that_a_bind_mount_hides_are_not_forgotten(empty, tmp_path):
    (empty / "part").mkdir()
    with (
        mounted(tmp_path / "bound", "--bind", empty / "part") as bound,
        pytest.raises(DrivelabError, match="files that are not seen"),
    ):
        require_fillable(bound, expendable=False)


def test_other_partitions_are_refused_and_a_small_volume_is_mentioned(loops):
    device = loops.new(64 * MIB, "--partscan", "--direct-io=on")
    run_tool("sfdisk", "--no-reread", device, stdin=b",16M\n,16M\n")
    run_tool("partx", "--update", device)
    run_tool("mkfs.ext4", "-q", f"{device}p2")
    point = loops.mount(device.with_name(f"{device.name}p2"))
    with pytest.raises(DrivelabError, match=f"also holds {device}p1"):
        check_capacity(point)
    assert "a drive that claims 67.1 MB" in check_capacity(point, expendable=True).notes[0]


def test_the_systems_volume_is_always_refused(empty, monkeypatch):
    monkeypatch.setattr(files_at_risk, "SYSTEM_FOLDERS", [empty])
    with pytest.raises(DrivelabError, match="holds the operating system"):
        require_fillable(empty, expendable=True)


def test_a_disk_that_could_fill_its_host_is_always_refused(empty, monkeypatch):
    thin = replace(files_at_risk.inspect_folder(empty), thin=Thin())
    monkeypatch.setattr(files_at_risk, "inspect_folder", lambda *_, **__: thin)
    monkeypatch.setattr(files_at_risk, "SYSTEM_FOLDERS", [])
    monkeypatch.setattr("drivelab.drives.volume.MOST_THIN_BYTES", MIB)
    with pytest.raises(DrivelabError, match="could fill its host"):
        require_fillable(empty, expendable=True)


def test_memory_and_missing_folders_are_refused(tmp_path):
    with mounted(tmp_path / "memory", "-t", "tmpfs", "-osize=1m", "none") as point:
        with pytest.raises(DrivelabError, match="does not lead straight to a drive"):
            require_fillable(point, expendable=True)
        with pytest.raises(DrivelabError, match="is not a folder"):
            require_fillable(point / "absent", expendable=True)


@pytest.mark.parametrize(("direct", "answer"), [("on", "genuine"), ("off", "incomplete")])
def test_without_root_and_with_a_cache_that_only_root_can_empty(loops, monkeypatch, direct, answer):
    device = loops.new(64 * MIB, f"--direct-io={direct}")
    loops.images[device].chmod(0o600)
    run_tool("mkfs.ext4", "-q", "-b4096", "-m1", "-Eroot_owner=65534:65534", device)
    point = Path(loops.enter_context(tempfile.TemporaryDirectory()))
    loops.enter_context(mounted(point, device))
    check_capacity(point)  # So that all that it imports is there for a user who cannot read it.
    monkeypatch.setenv("DRIVELAB_LOCK", str(point / ".DS_Store"))
    with as_ordinary_user():
        assert check_capacity(point).answer == answer


@pytest.mark.fuse
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_leaves_nothing_and_a_kill_nothing_that_the_next_run_minds(tmp_path, stop):
    with mounted_stick(tmp_path, size=128 * MIB) as point:
        with subprocess.Popen([*COMMAND, point], stdout=subprocess.PIPE, cwd="/") as process:
            while not list(point.glob("*/fill-0")):
                assert process.poll() is None
                time.sleep(0.005)
            process.send_signal(stop)
            assert process.stdout.read() == b""
        if stop == signal.SIGKILL:
            assert check_capacity(point).answer == "genuine"
        else:
            assert process.returncode == 130
        assert left_on(point) == []
