"""A gap in a log is a stall only if fio's own total says so."""

import gzip
from types import SimpleNamespace

import pytest

from drivelab.plans.steps import Fio
from drivelab.tidy.logs import series

SHAPE = {"pattern": "random", "read_percent": 0, "block_bytes": 4096, "span_bytes": 4096}
TIMES_S = [1, 2, 4, 5, 7, 8, 13, 14, 15, 16]


@pytest.mark.parametrize(
    ("busy_seconds", "stalled"), [(10, [3, 6, 9, 10, 11, 12]), (12, [9, 10, 11, 12])]
)
def test_short_gaps_are_filled_only_where_bytes_are_missing(tmp_path, busy_seconds, stalled):
    rows = "".join(f"{time * 1000}, 400, 1, 0, 0\n" for time in TIMES_S)
    (tmp_path / "a_bw.1.log.gz").write_bytes(gzip.compress(rows.encode()))
    moved = SimpleNamespace(runtime_s=16, bandwidth_bytes_per_s=409_600 * busy_seconds / 16)
    found = series(tmp_path, Fio(name="a", **SHAPE), SimpleNamespace(directions={"write": moved}))
    assert found.query("iops == 0")["time_s"].tolist() == stalled
    assert set(found["iops"]) == {0, 100}
