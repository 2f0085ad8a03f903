import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from drivelab.plans import replay
from drivelab.plans.replay import read_trace
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB

# blktrace 1.2 on an NVMe drive under QEMU, while dd read and wrote and blkdiscard trimmed.
BLKTRACE = Path(__file__).with_name("dd.blktrace.0")
V2 = "fio version 2 iolog\n/a b add\n/a b open\n/a b read 512 4096\n/a b wait 9 0\nc datasync 0 0\n"


def requests(path):
    return [each[1:] for each in read_trace(path)]


def test_blktrace_gives_each_request_once():
    reads = [(0, "read", MIB + n * 4 * KIB, 4 * KIB) for n in range(3)]
    writes = [(0, "write", 4 * MIB + n * 64 * KIB, 64 * KIB) for n in range(2)]
    assert requests(BLKTRACE) == [*reads, *writes, (0, "sync", 0, 0), (0, "trim", 8 * MIB, MIB)]


def test_the_files_of_all_processors_are_merged_in_order_of_time(tmp_path):
    for number in (0, 1):
        shutil.copy(BLKTRACE, tmp_path / f"x[1].blktrace.{number}")
    (tmp_path / "x[1].blktrace.2").touch()
    for given in (0, 2):
        merged = read_trace(tmp_path / f"x[1].blktrace.{given}")
        assert merged[::2] == merged[1::2] == read_trace(BLKTRACE)


def test_what_fio_logs_is_read(tmp_path):
    job = ["--name=a", "--size=64k", "--bs=16k", "--rw=write", "--fsync=2", "--write_iolog=log"]
    subprocess.run(["fio", *job], cwd=tmp_path, check=True, capture_output=True)
    found = requests(tmp_path / "log")
    assert [e for e in found if e[1] == "write"] == [
        (0, "write", n << 14, 1 << 14) for n in range(4)
    ]
    assert found[2][1] == "sync"


@pytest.mark.parametrize(
    "content",
    [
        V2.encode(),
        gzip.compress(V2.encode(), mtime=0),
        V2.replace("\n", " \r\n\r\n").encode("utf-16"),
        V2.replace(" read ", "\tread\t").rstrip().encode("utf-8-sig"),
    ],
)
def test_an_iolog_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    assert requests(tmp_path / "t") == [(0, "read", 512, 4096), (1, "sync", 0, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is no trace"),
        (b"  8,0  1  1  0.000000000  697  Q  W 223490 + 8 [kjournald]", "not blkparse's text"),
        (b"\x7fELF\0\0\0\0" * 9, "is no trace"),
        (b"fio version 2 iolog\na add\na open\n", "no reads or writes"),
        (b"fio version 2 iolog\na read 0 512\na unlink\n", "line 3: cannot read 'a unlink'"),
        (b"fio version 2 iolog\na read -1 512\n", "line 2: cannot read"),
        (b"fio version 3 iolog\na read 0 512\n", "a request is `TIME FILE"),
        (b"fio version 2 iolog\na write 0 99999999999\n", "keep each within 64 MiB"),
        (gzip.compress(V2.encode(), mtime=0)[:-12], "cut off"),
        (BLKTRACE.read_bytes()[:-7], "damaged or cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(DrivelabError, match=message):
        read_trace(tmp_path / "t")


def test_an_oversized_trace_is_refused(tmp_path, monkeypatch):
    (tmp_path / "t").write_text(V2)
    monkeypatch.setattr(replay, "MOST_REQUESTS", 1)
    for path in (tmp_path / "t", BLKTRACE):
        with pytest.raises(DrivelabError, match="over the limit of 1 requests"):
            read_trace(path)
    with (tmp_path / "t").open("ab") as file:
        file.truncate(257 * MIB)
    with pytest.raises(DrivelabError, match="over the limit of 256 MiB"):
        read_trace(tmp_path / "t")
