"""Real fio on real filesystems, each on a loop device of our own."""

import mmap
import os
import shutil
import threading

import pytest

from drivelab.drives.volume import FolderVolume
from drivelab.plans.steps import Fio
from drivelab.system.tools import run_tool
from drivelab.values.flags import Flag
from drivelab.values.units import GIB, KIB, MIB, TB
from drives.folder_rigs import folder_drive, mounted
from loop_devices import Loops, kernel_count, write
from project import Project
from rig import CLAIMS, plan_of, study_of, table_of, transfers_on

BRIEF = {"road": {"largest": "1MB", "repeats": 1}, "patterns": {"rounds": 1}}
SHAPE = {"pattern": "sequential", "block_bytes": 128 * KIB, "span_bytes": 32 * MIB}


@pytest.fixture
def make(tmp_path):
    with Loops(tmp_path) as loops:

        def make(kind, options="defaults", direct="on"):
            device = loops.new(512 * MIB, f"--direct-io={direct}")
            run_tool(f"mkfs.{kind}", "-q", device)
            return device, loops.mount(device, "-o", options)

        yield make


@pytest.fixture
def attach(make, tmp_path):
    drives = []

    def attach(folder, **settings):
        drives.append(drive := folder_drive(folder, **settings))
        drive.attach()
        return drive, transfers_on(drive, tmp_path)

    yield attach
    for drive in drives:
        drive.detach()


def study_on(folder, project):
    drives = [{"name": "disk", "folder": str(folder)}]
    study = study_of(project, scale="smoke", experiments=BRIEF, drives=drives)
    assert (table_of(study, "measurements").query("seconds >= 0.005")["throughput_mb_s"] > 0).all()
    assert not list(folder.glob("drivelab-*"))
    return study


def share_of_buffered_zeros(drive, device):
    """That reaches the device. Some kernels turn btrfs's direct writes into such writes."""
    before = kernel_count(device)[0]
    with drive.files(["zeros"], 32 * MIB) as folder:
        write(folder / "zeros", bytes(32 * MIB))
    return (kernel_count(device)[0] - before) / (32 * MIB)


@pytest.mark.root
@pytest.mark.parametrize("how", ["compress=zstd", "compress-force=zstd", "chattr +c"])
def test_on_btrfs_every_byte_reaches_the_device(make, attach, how):
    device, point = make("btrfs", how if "=" in how else "defaults")
    if how == "chattr +c":
        run_tool("chattr", "+c", point)
    drive, transfers = attach(point)
    facts = drive.facts()
    assert (facts.flags, facts.hidden_cache) == ([Flag.VIRTUAL_DISK], False)
    assert "NOCOW" in facts.notes[-1]
    before = kernel_count(device)[0]
    step = Fio(name="w", read_percent=0, compressible_percent=100, flush=True, **SHAPE)
    assert transfers.workload(step).direct
    assert kernel_count(device)[0] - before == pytest.approx(step.span_bytes, rel=0.03)
    assert share_of_buffered_zeros(drive, device) == pytest.approx(1, rel=0.03)


@pytest.mark.root
def test_btrfs_keeps_its_own_behaviour_if_asked(make, attach):
    device, point = make("btrfs", "compress=zstd")
    drive, transfers = attach(point, nocow=False)
    facts = drive.facts()
    assert Flag.COMPRESSING_FILESYSTEM in facts.flags
    assert "nocow: false" in facts.notes[-1]
    assert facts.identity != folder_drive(point).facts().identity
    assert share_of_buffered_zeros(drive, device) < 0.1
    assert transfers.workload(Fio(name="w", read_percent=0, **SHAPE)).step.flush


@pytest.mark.root
@pytest.mark.slow
def test_the_card_says_when_btrfs_was_measured_without_copy_on_write(make, tmp_path):
    folder = str(make("btrfs")[1])
    drives = [{"name": f"d{n}", "folder": folder, "nocow": bool(n)} for n in (0, 1)]
    rated = {"span": "4MiB", "rounds": 1, "pass_time": "20ms"}
    project = Project(tmp_path, scale="quick", drives=drives, experiments=[{"rated": rated}])
    output = " ".join(project.run("--until", "measure").split())
    assert output.count("volume, btrfs, ") == 1
    assert output.count("volume, btrfs without copy-on-write, ") == 1


@pytest.mark.root
def test_compression_can_be_tested_on_a_compressing_btrfs(make, tmp_path):
    study = study_on(make("btrfs", "compress=zstd")[1], tmp_path)
    (result,) = study.results("patterns")
    assert not result.flags() & {Flag.COMPRESSING_FILESYSTEM, Flag.BUFFERED, Flag.HIDDEN_CACHE}
    assert CLAIMS["incompressible-slower"].estimate(result).estimate.value > 0


@pytest.mark.root
def test_overlay_on_xfs(make, tmp_path):
    _, xfs = make("xfs")
    folders = {key: xfs / key for key in ("lowerdir", "upperdir", "workdir")}
    for folder in folders.values():
        folder.mkdir()
    options = ",".join(f"{key}={folder}" for key, folder in folders.items())
    with mounted(tmp_path / "top", "-t", "overlay", "-o", options, "overlay") as top:
        (result,) = study_on(top, tmp_path).results("patterns")
    assert (result.setup.facts.filesystem, result.setup.facts.layers[0]) == ("xfs", "overlay")
    assert not result.flags() & {Flag.BUFFERED, Flag.HIDDEN_CACHE}


@pytest.mark.root
def test_beneath_a_hidden_cache_writes_are_flushed_and_reads_flagged(make, tmp_path):
    rows = table_of(study_on(make("xfs", direct="off")[1], tmp_path), "measurements")
    flagged = rows["flags"].str.contains(Flag.HIDDEN_CACHE)
    assert (flagged == (rows["direction"] == "read")).all()
    manifest = next(tmp_path.glob("data/raw/*/*/patterns/*/manifest.json")).read_text()
    assert manifest.count('"FLUSH": "1"') == manifest.count('"READ_PERCENT": "0"') > 0


@pytest.mark.parametrize(
    ("filesystem", "layers", "hidden"),
    [("zfs", [], True), ("fuseblk", ["fuse"], True), ("nfs4", ["network"], True), ("xfs", [], 0)],
)
def test_which_volumes_hide_a_cache(filesystem, layers, hidden):
    assert FolderVolume("x", filesystem, layers=layers).hidden_cache == hidden


@pytest.mark.root
def test_another_programs_reads_are_counted(make, attach):
    _, point = make("ext4")
    (point / "theirs").write_bytes(os.urandom(8 * MIB))
    _, transfers = attach(point)
    os.sync()
    step = Fio(name="w", read_percent=0, **SHAPE)
    assert transfers.workload(step).other_io_share == 0
    done = threading.Event()

    def read_on():
        theirs = os.open(point / "theirs", os.O_RDONLY | os.O_DIRECT)
        while not done.is_set():
            os.preadv(theirs, [mmap.mmap(-1, 8 * MIB)], 0)
        os.close(theirs)

    (other := threading.Thread(target=read_on)).start()
    try:
        assert transfers.workload(step).other_io_share > 0.1
    finally:
        done.set()
        other.join()


@pytest.mark.root
def test_facts_give_the_free_space_and_a_file_size_that_ext4_accepts(make):
    _, point = make("ext4")
    facts = folder_drive(point).facts()
    assert (facts.used_bytes, facts.free_bytes) == shutil.disk_usage(point)[1:]
    assert "virtual device" in facts.why_no_health
    with (point / "large").open("wb") as file:
        file.truncate(facts.largest_file_bytes)
        with pytest.raises(OSError, match="too large"):
            file.truncate(facts.largest_file_bytes + GIB)


@pytest.mark.parametrize("experiment", ["consistency", "sustained", "pts", "patterns"])
def test_no_plan_exceeds_the_largest_file(experiment):
    largest = 4 * GIB - 1
    plan = plan_of(experiment, "review", 31 * TB, "folder", {"largest_file_bytes": largest})
    steps = [step for each in plan.conditions for step in each.steps if isinstance(step, Fio)]
    assert max(step.offset_bytes + step.span_bytes for step in steps) <= largest
