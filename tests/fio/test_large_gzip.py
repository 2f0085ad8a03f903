"""A small gzip file that unpacks to more than memory can hold."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

from drivelab.values.units import GB, MB

HISTOGRAM_ROW = b"1000, 0, 4096" + b", 1" * 1856 + b"\n"


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (GB, GB))


@pytest.mark.parametrize(
    ("command", "name", "start", "filler", "words"),
    [
        ("health", "report.json.gz", b"[", b'{"a":1},', "with 1 GB of memory; split it"),
        ("health", "report.json.gz", "{\N{FLOPPY DISK}".encode(), b" ", "with 1 GB of memory"),
        ("tidy", "fio.json.gz", b'{"fio version": "fio-3.41", "jobs": [', b"{},", "1 GB of memory"),
        ("tidy", "a_clat_hist.1.log.gz", HISTOGRAM_ROW * 40, b"1, ", "has a line of megabytes"),
    ],
    ids=["health", "wide", "results", "histogram"],
)
def test_500_mb_under_a_cap_of_1_gb_gets_a_plain_message(
    tmp_path, command, name, start, filler, words
):
    megabyte = filler * (MB // len(filler))
    (tmp_path / name).write_bytes(gzip.compress(start + megabyte) + gzip.compress(megabyte) * 499)
    ran = subprocess.run(
        [sys.executable, "-m", "drivelab", command, tmp_path / name],
        capture_output=True,
        text=True,
        preexec_fn=limit_memory,
        # Each of its threads takes memory.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    (message,) = ran.stderr.splitlines()
    assert (ran.returncode, name in message, words in message) == (1, True, True), message
