"""A log's stalls show, and it adds up to fio's own total."""

import gzip
from types import SimpleNamespace

import pytest

from drivelab.fio.results.model import Direction
from drivelab.plans.steps import Fio
from drivelab.tidy.logs import series, workload_progress

SHAPE = {"pattern": "random", "read_percent": 0, "block_bytes": 4096, "span_bytes": 4096}


def tidied(tmp_path, times_s, runtime_s, busy_s, table=series):
    """Of a step that does 100 IOPS while it is busy."""
    path = tmp_path / "a_bw.1.log.gz"
    path.write_bytes(
        gzip.compress("".join(f"{t * 1000}, 400, 1, 0, 0\n" for t in times_s).encode())
    )
    moved = Direction(409_600 * busy_s, 1, runtime_s, 1, 409_600 * busy_s / runtime_s)
    job = SimpleNamespace(directions={"write": moved})
    return table({path.name: path}, Fio(name="a", **SHAPE), job)


@pytest.mark.parametrize(
    ("busy_s", "stalled"), [(10, [3, 6, 9, 10, 11, 12]), (12, [9, 10, 11, 12])]
)
def test_short_gaps_are_filled_only_where_bytes_are_missing(tmp_path, busy_s, stalled):
    found = tidied(tmp_path, [1, 2, 4, 5, 7, 8, 13, 14, 15, 16], 16, busy_s)
    assert found.query("iops == 0")["time_s"].tolist() == stalled
    assert set(found["iops"]) == {0, 100}


def test_a_stall_at_the_end_shows(tmp_path):
    assert tidied(tmp_path, [1, 2, 3], 4.9, 3)["iops"].tolist() == [100, 100, 100, 0, 0]
    progress = tidied(tmp_path, [1, 2, 3], 4.9, 3, workload_progress)
    assert progress.iloc[-1].tolist() == pytest.approx([4.9, 3 * 409_600, 0])


def test_a_stall_through_the_whole_step_is_no_error(tmp_path):
    assert tidied(tmp_path, [], 3, 0.01)["iops"].tolist() == pytest.approx([0, 0, 1])


def test_the_mean_never_stands_above_the_peak(tmp_path):
    found = tidied(tmp_path, [1, 2], 3, 4.5)["iops"]
    assert found.mean() == pytest.approx(150)
