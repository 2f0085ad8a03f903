import random

import pandas as pd
import pytest

from drivelab.analysis.claims import judge
from drivelab.experiments.analyses import conclude
from drivelab.experiments.copy.analysis import ANALYSIS, findings
from drivelab.measure import page_cache
from drivelab.measure.this_machine import ThisMachine
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import Copy, Fio
from drivelab.report.appendices import settings_section
from drivelab.report.first_page import first_page
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.flags import Flag
from drivelab.values.units import GB, KIB, MB, MIB, TB
from loop_devices import Loops, write
from made_up import planned_study
from rehearsal.running import rehearse
from rig import CLAIMS, EFFECTS, exhibits_of, plan_of, said, study_of

CLAIM = "copy-matches-synthetic"


def transfers(condition):
    return {step.name: step for step in condition.steps if isinstance(step, Copy | Fio)}


def made_up(copy=200, synthetic=200, source=2000, **columns):
    def figures(row):
        speed = {"copy": copy, "synthetic": synthetic, "source": source}.get(row["measurement"], 1)
        usual = {"same_drive": False, "compressed_share": 1.0}
        return {"throughput_mb_s": speed * (1 + row["round"] % 2 / 1000)} | usual | columns

    return planned_study("copy", figures).results()[0]


def test_the_review_copies_the_articles_size_and_alternates():
    first, second, *_ = map(transfers, plan_of("copy", "review", 128 * GB).conditions)
    assert list(first) == ["source", "copy", "first", "synthetic"]
    assert list(second) == ["first", "synthetic", "source", "copy"]
    assert first["copy"].size_bytes - first["copy"].lead_in_bytes == 13_870 * MB
    assert first["source"].target is None
    assert first["synthetic"].flush
    assert (first["synthetic"].block_bytes, first["synthetic"].depth) == (128 * KIB, 1)


@pytest.mark.parametrize("capacity_bytes", [4 * MIB, 32 * MIB, 4 * TB])
def test_the_plan_fits_any_drive(capacity_bytes):
    assert space_bytes(plan_of("copy", "review", capacity_bytes).conditions) < 0.7 * capacity_bytes


def test_quick_keeps_to_its_budget():
    spent = cost(plan_of("copy", "quick", TB, kind="folder").conditions)
    assert spent.bounded
    assert spent.written_bytes <= 7 * GB


def test_an_unusable_source_is_refused_with_a_remedy(tmp_path):
    with pytest.raises(DrivelabError, match=r"copy\.source: .* is not a file\. Name a large"):
        read_settings([], {"experiments": {"copy": {"source": str(tmp_path)}}})
    (tmp_path / "small").write_bytes(b"x")
    for name, reason in [("gone", "No such file"), ("small", "under 1 MiB")]:
        with pytest.raises(DrivelabError, match=f"{reason}.*Name a large"):
            plan_of("copy", "quick", TB, source=str(tmp_path / name))


def test_the_articles_rates_follow_from_its_size_and_times():
    table = ANALYSIS.exhibits[0].draw([made_up()]).views[0].body
    assert table["Average rate (MB/s)"].tolist() == ["200", "231.3", "439.1"]
    assert table["Transfer time"].tolist() == ["69.3 s", "59.97 s", "31.59 s"]


@pytest.mark.parametrize(("copy", "verdict"), [(190, "holds"), (100, "does not hold")])
def test_the_copy_is_judged_against_the_synthetic_write(copy, verdict):
    effect = EFFECTS[CLAIM](made_up(copy=copy))
    assert effect.estimate.value == pytest.approx(copy / 200)
    assert judge(CLAIMS[CLAIM], effect)[0] == verdict


def test_a_stall_in_the_synthetic_write_leaves_no_verdict():
    effect = EFFECTS[CLAIM](made_up(copy=400, clat_max_us=30e6))
    assert judge(CLAIMS[CLAIM], effect)[0] == "inconclusive"
    assert "stalled" in effect.too_small.cause


def test_stalls_that_fall_on_every_copy_leave_no_verdict():
    copy = {"copy": {"size": "96MiB"}}
    studies = (rehearse("usb-stick", "quick", seed, copy).study for seed in range(200))
    effects = (EFFECTS[CLAIM](study.results("copy")[0]) for study in studies)
    assert "stalled" in next(each for each in effects if each.estimate.high < 0.8).too_small.cause


@pytest.mark.parametrize(
    ("given", "reason", "flagged"),
    [
        ({"copy": 90, "source": 150}, "too slow", True),
        ({"same_drive": True}, "same drive", True),
        ({"compressed_share": 0.3}, "compressible", False),
    ],
)
def test_a_poor_source_leaves_the_claim_untested(given, reason, flagged):
    result = made_up(**given)
    assert reason in EFFECTS[CLAIM](result)
    assert (Flag.SOURCE_LIMITED in findings(result)[0].flags) == flagged


@pytest.mark.parametrize("size_bytes", [1, 4095, 4097, 128 * KIB, 128 * KIB + 1, MIB + 12_345])
@pytest.mark.parametrize("unread_bytes", [0, 5000])
def test_a_copy_is_exact_and_leaves_its_source_alone(tmp_path, size_bytes, unread_bytes):
    source, target = tmp_path / "source", tmp_path / "target"
    content = random.Random(size_bytes).randbytes(size_bytes + unread_bytes)
    source.write_bytes(content)
    source.chmod(0o400)
    target.write_bytes(bytes(2 * MIB))
    changed_ns = source.stat().st_ctime_ns
    with page_cache.file_reader(source) as read:
        progress = page_cache.timed_copy(read, target, size_bytes)
    assert target.read_bytes() == content[:size_bytes]
    assert progress[-1][1] == size_bytes
    assert (source.read_bytes(), source.stat().st_ctime_ns) == (content, changed_ns)


def test_a_source_that_shrank_is_an_error(tmp_path):
    (tmp_path / "source").write_bytes(bytes(MIB))
    with page_cache.file_reader(tmp_path / "source") as read:
        assert page_cache.compressed_share(read, MIB) < 0.05
        with pytest.raises(DrivelabError, match="got shorter"):
            page_cache.timed_copy(read, tmp_path / "target", MIB + 1)


def test_data_from_memory_neither_compresses_nor_repeats(tmp_path):
    with page_cache.memory_reader(MIB) as read:
        page_cache.timed_copy(read, tmp_path / "laps", 4 * MIB)
        assert page_cache.compressed_share(read, MIB) > 0.99
    content = (tmp_path / "laps").read_bytes()
    assert len({content[at : at + 4096] for at in range(0, len(content), 4096)}) == 1024


def test_stored_results_outlive_their_source_and_never_name_it(tmp_path):
    source = tmp_path / "wedding.mov"
    source.write_bytes(bytes(MIB + 123))
    values = {"scale": "smoke", "experiments": {"copy": {"source": str(source)}}}
    values["drives"] = [{"name": "disk", "folder": str(tmp_path)}]
    study_of(tmp_path, **values)
    source.unlink()
    study = study_of(tmp_path, **values)
    drawn = exhibits_of(study, "copy", tmp_path)["air-copy"]
    assert "same drive" in said(drawn)
    assert "compresses to" in said(drawn)
    data = pd.read_csv(tmp_path / "exhibits/air-copy.csv")
    assert data["size_mb"][0] * MB == pytest.approx(MIB + 123, rel=1e-5)
    told = [
        repr(drawn),
        ANALYSIS.method(study.results()[0]),
        settings_section(first_page(study, []), [conclude(study, "copy")]),
    ]
    assert "wedding" not in "".join([*told, data.to_csv()])


@pytest.mark.root
def test_two_partitions_of_a_disk_share_a_drive(tmp_path):
    def entry(first_mib):
        sectors = (first_mib * 2048).to_bytes(4, "little") + (6 * 2048).to_bytes(4, "little")
        return bytes([0, 0, 0, 0, 0x83, 0, 0, 0]) + sectors

    def filesystem(device):
        run_tool("mkfs.ext4", "-q", "-O", "^has_journal", device)
        return loops.mount(device)

    with Loops(tmp_path) as loops:
        # Images in memory, so that these disks have no drive in common beneath them.
        run_tool("mount", "-t", "tmpfs", "-o", "size=64m", "none", tmp_path)
        loops.callback(run_tool, "umount", "--lazy", tmp_path)
        disk = loops.new(16 * MIB, "--partscan")
        write(disk, (entry(1) + entry(8)).ljust(64, b"\0") + b"\x55\xaa", 446)
        run_tool("partx", "--update", disk)
        first, second = (filesystem(disk.with_name(f"{disk.name}p{n}")) for n in (1, 2))
        (first / "film").touch()
        assert first.stat().st_dev != second.stat().st_dev
        assert ThisMachine().share_a_drive(first / "film", second)
        assert not ThisMachine().share_a_drive(first / "film", filesystem(loops.new()))
