import threading
from pathlib import Path

import pytest

from drivelab.drives.folder.layers import stack_layers
from drivelab.drives.health import counters
from drivelab.drives.health.counters import Counters, Thermometer, parse_stat
from drivelab.drives.linux import blocktree, tiers
from drivelab.drives.settings import MemberNames
from drivelab.system.errors import DrivelabError
from drives.folder_rigs import FakeSysfs

FAST = {"stat": "1 0 2 0 3 0 4 0 0 0 0 0 0 5 0", "queue/rotational": 0}
SLOW = {"stat": "10 0 20 0 30 0 40 0 0 0 0 0 0 0 0", "queue/rotational": 1}
MEMBERS = {
    **{"fast_reads": 1, "fast_read_bytes": 1024, "fast_writes": 3, "fast_written_bytes": 2048},
    **{"slow_reads": 10, "slow_read_bytes": 10240, "slow_writes": 30, "slow_written_bytes": 20480},
}
TOP = Path("/dev/test-top")


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setattr(blocktree, "SYSFS", tmp_path)
    monkeypatch.setattr(counters.sys, "platform", "linux")
    monkeypatch.setattr(counters, "read_temperature", lambda _: None)
    monkeypatch.setattr(counters, "_PATIENCE_S", 10)
    monkeypatch.setattr(tiers, "mapper_target", lambda _: [])
    return FakeSysfs(tmp_path)


def assert_found(tiering):
    found = Counters(TOP, None)
    assert (found.tiering, found.sample()) == (tiering, MEMBERS)


@pytest.mark.parametrize("sensor", ["device/hwmon2", "device/hwmon/hwmon2"])
def test_a_plain_disk_and_one_that_vanishes(sysfs, sensor):
    node = sysfs.add(TOP.name, files=FAST | {f"{sensor}/temp1_input": 41850})
    found = Counters(TOP, None)
    totals = {"read_bytes": 1024, "written_bytes": 2048, "discarded_bytes": 2560}
    assert (found.tiering, found.sample()) == (None, totals | {"temperature_c": 41.85})
    (node / "stat").unlink()
    assert not found.sample().keys() & totals.keys()


def test_an_old_kernel_counts_no_discards():
    assert "discarded_bytes" not in parse_stat("1 0 2 0 3 0 4 0 0 0 0")


@pytest.mark.parametrize(
    ("tiering", "fast", "slow"),
    [
        ("dm-cache", "vg-pool_cpool_cdata", "vg-lv_corig"),
        ("dm-cache", "vg-ssd_cvol-cdata", "vg-lv_corig"),
        ("dm-writecache", "vg-ssd_cvol", "vg-lv_wcorig"),
    ],
)
def test_lvm_caches_beneath_another_layer(sysfs, tiering, fast, slow):
    members = [
        sysfs.add("dm-0", files=SLOW | {"dm/name": slow, "dm/uuid": "LVM-a"}),
        sysfs.add("dm-1", files=FAST | {"dm/name": fast, "dm/uuid": "LVM-b"}),
    ]
    cache = sysfs.add("dm-2", members, {"dm/uuid": "LVM-c"})
    top = sysfs.add(TOP.name, [cache], {"dm/uuid": "CRYPT-LUKS2-a"})
    assert_found(tiering)
    assert stack_layers([top]) == ["dm-crypt", "lvm", tiering]


@pytest.mark.parametrize(
    "table", ["cache 8:3 8:1 8:2 256 1 writeback", "writecache s 8:2 8:1 4096"]
)
def test_device_mapper_tables(sysfs, monkeypatch, table):
    sysfs.add(TOP.name, [sysfs.add("a", files=FAST), sysfs.add("b", files=SLOW), sysfs.add("c")])
    monkeypatch.setattr(tiers, "mapper_target", lambda _: table.split())
    assert_found(f"dm-{table.split()[0]}")


def test_bcache(sysfs, tmp_path):
    fast = sysfs.add("a", files=FAST | {"bcache/written": 0})
    slow = sysfs.add("b", files=SLOW | {"bcache/state": "clean"})
    sysfs.link(sysfs.add(TOP.name, [fast, slow]) / "bcache", slow / "bcache")
    sysfs.link(slow / "bcache/cache", tmp_path / "fs/bcache/set")
    sysfs.link(tmp_path / "fs/bcache/set/cache0", fast / "bcache")
    assert_found("bcache")


@pytest.mark.parametrize(
    ("rotational", "state", "tiered"),
    [(1, "in_sync", True), (0, "in_sync,write_mostly", True), (0, "in_sync", False)],
)
def test_md(sysfs, rotational, state, tiered):
    members = [
        sysfs.add("a", files=FAST),
        sysfs.add("b", files=SLOW | {"queue/rotational": rotational}),
    ]
    top = sysfs.add(TOP.name, members, {"md/dev-a/state": "in_sync", "md/dev-b/state": state})
    for member in members:
        sysfs.link(top / f"md/dev-{member.name}/block", member)
    assert Counters(TOP, None).sample() == (MEMBERS if tiered else {})


def test_named_members(sysfs):
    sysfs.add("a", files=FAST)
    sysfs.add("b", files=SLOW)
    assert Counters(None, MemberNames(fast="a", slow="/dev/b")).sample() == MEMBERS
    with pytest.raises(DrivelabError, match=r"`members\.slow`: typo"):
        Counters(None, MemberNames(fast="a", slow="typo"))
    with pytest.raises(DrivelabError, match="one device twice"):
        Counters(None, MemberNames(fast="a", slow="/dev/a"))


def test_a_slow_drive_does_not_hold_up_sampling():
    answer = threading.Event()
    thermometer = Thermometer(lambda: answer.wait(30) and 40.0, 60)
    assert thermometer.read() is None
    answer.set()
    thermometer._asking.join()
    assert thermometer.read() == 40


def test_temperature_is_asked_sparingly_and_never_stale(sysfs, monkeypatch):
    answers = [40, 45, None]
    thermometer = Thermometer(lambda: answers.pop(0), 10)
    seen = []
    for now_s in (0, 9, 10, 19, 31):
        monkeypatch.setattr(counters.time, "monotonic", lambda now_s=now_s: now_s)
        seen.append(thermometer.read())
    assert (seen, answers) == ([40, 40, 45, 45, None], [])
