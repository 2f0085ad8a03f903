"""Other people's files, against values computed straight from them."""

import csv
import json
import runpy
from collections import defaultdict
from pathlib import Path

import pytest

from drivelab.commands.main import main
from drivelab.fio.logs.reading import read_rows
from drivelab.importing.recognise import read_any

AWKWARD = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/awkward.py"))["CHECKS"]


@pytest.fixture(scope="module")
def expected(samples):
    files = defaultdict(lambda: defaultdict(dict))
    with (samples / "expected.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            files[row["file"]][row["job"], row["direction"]][row["metric"]] = float(row["value"])
    return files


def test_results(samples, expected, tidy):
    for name in (name for name in expected if not name.startswith("logs/")):
        status, rows, _ = tidy(samples / name)
        found = {
            (row["job"], row["direction"]): {
                metric: float(row[metric])
                for metric in ("iops", "bandwidth_bytes_per_s", "clat_mean_ns", "clat_p99_ns")
                if row[metric]
            }
            for row in rows
        }
        assert status == 0
        assert found == {key: pytest.approx(one, rel=1e-9) for key, one in expected[name].items()}


def test_statuses_and_marks(samples, tidy):
    _, rows, _ = tidy(samples / "json", samples / "text")

    def marked(column, *usual):
        return {(r["file"].split("/")[-1], r[column]) for r in rows if r[column] not in usual}

    assert marked("status", "ok") == {
        ("v3.13_windows_error.json", "failed"),
        ("v3.32_error_no_io.json", "failed"),
        ("v3.41_seqwrite_100g.json", "interrupted"),  # time_based, yet 302 s of 600
    }
    assert marked("aggregate", "False") == {("v3.7_client_server.json", "True")}
    assert {name for name, _ in marked("at_ceiling", "")} >= {"v3.35_patched_zone_reset.json"}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_files(samples, kind):
    if not (folder := samples.parent / "awkward" / kind).is_dir():
        pytest.skip("no folder `awkward` lies beside DRIVELAB_SAMPLES")
    assert AWKWARD[kind](folder)


def test_logs(samples, expected):
    for name in (name for name in expected if name.startswith("logs/")):
        series = {one.direction: one for one in read_any(samples / name).series}
        for (_, direction), known in expected[name].items():
            one = series[direction]
            if name.endswith(".csv"):
                time_ms, values, scale = one.time_s * 1000, one.values / 2**20, 2**20
            else:
                rows = read_rows(samples / name).query("direction == @direction")
                time_ms, values = rows.time_ms.to_numpy(), rows.value.to_numpy()
                scale = 1024 if one.metric == "bandwidth" else 1
            assert known == pytest.approx(
                {
                    "rows": len(values),
                    "mean_value": values.mean(),
                    "first_timestamp_ms": time_ms[0],
                    "last_timestamp_ms": time_ms[-1],
                }
            )
            mean = one.histogram.mean_ns if one.histogram else one.values.mean()
            assert mean == pytest.approx(known["mean_value"] * scale)


def test_four_writers_add_up_to_their_groups_result(samples, expected, capsys):
    logs = sorted(samples.glob("logs/nvme_gc_sawtooth_bw.*.log"))
    assert main(["analyse", "--json", *map(str, logs)]) == 0
    _, writes = json.loads(capsys.readouterr().out)["series"]
    known = expected["json/v3.32_spdk_two_groups.json"]["0", "write"]
    assert writes["mean"] == pytest.approx(known["bandwidth_bytes_per_s"], rel=0.002)
    assert writes["steady_from_s"] is None
