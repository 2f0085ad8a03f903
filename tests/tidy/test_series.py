"""A log's stalls show, and it adds up to fio's own total."""

import gzip
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from drivelab.fio.logs.series import Series
from drivelab.fio.results.model import Direction
from drivelab.plans.steps import Fio
from drivelab.plans.workload import Extent
from drivelab.results.job_rows import log_rows
from drivelab.tidy.logs import _before_flush, copy_progress, series, workload_progress

SHAPE = {"pattern": "random", "read_percent": 0, "block_bytes": 4096, "span_bytes": 4096}


def tidied(tmp_path, times_s, runtime_s, busy_s, table=series, slowest_s=None, **step):
    """Of a step that does 100 IOPS while it is busy."""
    path = tmp_path / "a_bw.1.log.gz"
    path.write_bytes(
        gzip.compress("".join(f"{t * 1000}, 400, 1, 0, 0\n" for t in times_s).encode())
    )
    moved = Direction(409_600 * busy_s, 1, runtime_s, 1, 409_600 * busy_s / runtime_s)
    moved = replace(moved, clat_max_ns=slowest_s and slowest_s * 1e9)
    job = SimpleNamespace(directions={"write": moved})
    return table({path.name: path}, Fio(name="a", **SHAPE, **step), job)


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


@pytest.mark.parametrize("table", [series, workload_progress])
@pytest.mark.parametrize("flush_s", [0.4, 1, 30])
def test_the_final_flush_is_no_stall(tmp_path, table, flush_s):
    found = tidied(tmp_path, range(1, 9), 8.7 + flush_s, 8.7, table, 0.006, flush=True)
    assert found["throughput_mb_s"].tolist() == pytest.approx([0.4096] * 9)
    assert found["time_s"].iloc[-1] == pytest.approx(8.7)


@pytest.mark.parametrize("flush_s", [1.3, 6.3])
def test_a_row_that_fio_logged_after_the_flush_is_no_stall(tmp_path, flush_s):
    end_s = 8.2 + flush_s
    rows = [(t, 400) for t in range(1, 9)] + [(end_s, 400 * 0.2 / (end_s - 8))]
    path = tmp_path / "a_bw.1.log.gz"
    text = "".join(f"{t * 1000:.0f}, {rate:.0f}, 1, 0, 0\n" for t, rate in rows)
    path.write_bytes(gzip.compress(text.encode()))
    moved = Direction(409_600 * 8.2, 1, end_s, 1, 409_600 * 8.2 / end_s, clat_max_ns=6e6)
    job = SimpleNamespace(directions={"write": moved})
    found = series({path.name: path}, Fio(name="a", **SHAPE, flush=True), job)
    assert found["iops"].tolist() == pytest.approx([100] * 8, rel=0.01)


def test_a_stall_just_before_the_flush_shows(tmp_path):
    found = tidied(tmp_path, [1, 2, 3], 20, 3, slowest_s=4, flush=True)
    assert found["iops"].tolist() == [100] * 3 + [0] * 4


def test_a_stall_at_the_end_shows_after_a_longer_one(tmp_path):
    found = tidied(tmp_path, [1, 7, 8], 20, 3, slowest_s=5, flush=True, seconds=11)
    assert found["iops"].tolist() == [100, 0, 0, 0, 0, 0, 100, 100, 0, 0, 0]


def test_a_flush_after_a_stall_is_not_a_second_one(tmp_path):
    found = tidied(tmp_path, [1, 7, 8], 20, 3, slowest_s=5, flush=True)
    assert found["iops"].tolist() == [100, 0, 0, 0, 0, 0, 100, 100]


def test_a_log_of_single_transfers_ends_with_the_last(tmp_path):
    rows = "".join(f"{n}, 1000000, 1, 4096, {4096 * n}, 0, {n * 10**6}\n" for n in range(1, 51))
    path = tmp_path / "a_clat.1.log.gz"
    path.write_bytes(gzip.compress(rows.encode()))
    job = SimpleNamespace(directions={"write": Direction(50 * 4096, 50, 2, 25, 102_400)})
    found = workload_progress({path.name: path}, Fio(name="a", flush=True, **SHAPE), job)
    assert np.allclose(found["throughput_mb_s"], 4.096)


def test_a_copy_ends_before_its_flush():
    copied = pd.DataFrame({"time_s": [1, 2, 3, 9], "done_bytes": [1e6, 2e6, 3e6, 4e6]})
    found = copy_progress(copied, SimpleNamespace(target="copy"))
    assert found["throughput_mb_s"].tolist() == [1, 1, 1, 1]


def test_an_own_jobs_log_ends_before_its_flush():
    rates = np.array([409_600.0] * 3 + [0] * 5)
    logged = [Series("write", "bandwidth", "B/s", 1, np.arange(1.0, 9), rates, None)]
    moved = Direction(409_600 * 3.4, 340, 8, 42, 174_080, clat_max_ns=6e6)
    job, extent = SimpleNamespace(directions={"write": moved}), Extent({"end_fsync": "1"})
    assert _before_flush(log_rows("a", logged), logged, job, extent)["time_s"].tolist() == [1, 2, 3]


def test_a_gap_that_was_filled_still_accounts_for_the_slowest_write(tmp_path):
    found = tidied(tmp_path, [1, 2, 5, 6], 20, 6, slowest_s=2.5, flush=True)
    assert found["iops"].tolist() == [100] * 6
