import json
import shutil

import numpy as np
import pandas as pd
import pytest

from drivelab.commands.main import main
from drivelab.results.csv_file import write_csv


@pytest.fixture
def cliff(write):
    levels = np.repeat([50_000, 10_000], [60, 140]) * np.random.default_rng(1).normal(1, 0.02, 200)
    text = "".join(f"{1000 * n}, {iops:.0f}, 1, 0, 0\n" for n, iops in enumerate(levels, 1))
    return write("cliff_iops.1.log", text)


def test_one_bad_file_does_not_sink_a_folder(made, tmp_path, write, tidy):
    shutil.copy(made / "normal.out", tmp_path)
    write("bad.json", "")
    write(".DS_Store", b"\0")
    status, rows, messages = tidy(tmp_path)
    assert (status, [row["direction"] for row in rows]) == (1, ["read", "write"])
    assert "bad.json, line 1: is empty" in messages
    assert "DS_Store" not in messages


def test_a_failed_job_has_a_row_without_figures(made, tidy):
    _, (row,), _ = tidy(made / "failed.out")
    assert (row["status"], row["direction"], row["iops"]) == ("failed", "", "")


def test_a_log_has_a_row_for_each_interval(cliff, tidy):
    _, rows, _ = tidy(cliff, "--interval", "100s")
    assert [(row["time_s"], row["metric"], row["unit"]) for row in rows] == [
        ("100", "iops", "IOPS"),
        ("200", "iops", "IOPS"),
    ]
    assert float(rows[1]["value"]) == pytest.approx(10_000, rel=0.01)


def test_an_interval_finer_than_the_logs_invents_no_stalls(cliff, tidy):
    _, rows, messages = tidy(cliff, "--interval", "100ms")
    assert len(rows) == 200
    assert "is logged every 1 s" in messages


def test_a_jobs_name_does_not_become_a_formula(made, write, tidy):
    text = (made / "normal.out").read_text().replace('"jobname" : "job"', '"jobname" : "=1+1"')
    assert tidy(write("a.json", text))[1][0]["name"] == "'=1+1"


def test_csv_conventions(tmp_path):
    frame = pd.DataFrame(
        {"a": [0.1 + 0.2, -2.0, np.nan], "b": [2**60, 1, 2], "c": ["@x", "é\r", None]}
    )
    write_csv(frame, tmp_path / "a.csv")
    assert (
        tmp_path / "a.csv"
    ).read_bytes().decode() == f'a,b,c\n0.3,{2**60},\'@x\n-2,1,"é\n"\n,2,\n'


def test_analyse_finds_and_draws_a_cliff(cliff, tmp_path, capsys):
    assert main(["analyse", str(cliff), "--json", "--plot", str(tmp_path / "plot.svg")]) == 0
    (series,) = json.loads(capsys.readouterr().out)["series"]
    assert series["steps"] == [
        pytest.approx({"time_s": 60, "before": 50_000, "after": 10_000}, rel=0.01)
    ]
    assert series["steady_level"] == pytest.approx(10_000, rel=0.01)
    assert "steady at" in (tmp_path / "plot.svg").read_text()


def test_percentiles_come_only_from_per_io_logs(made, capsys):
    assert main(["analyse", str(made / "each_clat.1.log")]) == 0
    assert "p99.99" in capsys.readouterr().out
    assert main(["analyse", str(made / "averaged_clat.1.log")]) == 0
    assert "p99" not in capsys.readouterr().out


@pytest.mark.filterwarnings("error")
def test_analyse_copes_with_one_row(write, tmp_path, capsys):
    path = write("a_bw.log", "1000, 0, 1, 0\n")
    assert main(["analyse", str(path), "--json", "--plot", str(tmp_path / "plot.png")]) == 0
    assert json.loads(capsys.readouterr().out)["series"][0]["steady_level"] is None


def test_analyse_sends_results_to_tidy(made, capsys):
    assert main(["analyse", str(made / "normal.out")]) == 1
    assert "drivelab tidy" in capsys.readouterr().err


def analysed(capsys, *paths):
    status = main(["analyse", *map(str, paths), "--json"])
    return status, json.loads(capsys.readouterr().out or "{}")


@pytest.mark.parametrize("name", ["staged", "staged-shared"])
def test_jobs_that_ran_one_after_another_are_not_added(made, capsys, name):
    status, found = analysed(capsys, *made.glob(f"{name}_iops*"))
    assert (status, found["warnings"]) == (0, [])
    quick, slow = (one["mean"] for one in found["series"])
    assert 0 < slow < 70 < quick  # paced at 50 and 200 IOPS, which a busy machine may miss


def test_tidy_parts_a_file_that_such_jobs_shared(made, tidy):
    assert {row["job"] for row in tidy(made / "staged-shared_iops.log")[1]} == {"0", "1"}


def test_without_their_results_logs_are_added_with_a_warning(made, tmp_path, capsys):
    for path in made.glob("staged_iops*"):
        shutil.copy(path, tmp_path)
    _, found = analysed(capsys, tmp_path)
    assert len(found["series"]) == 1
    assert "--separate" in found["warnings"][0]


def test_only_the_slat_log_may_be_empty(cliff, write, tmp_path, capsys, tidy):
    write("cliff_slat.1.log", "")
    assert analysed(capsys, tmp_path)[0] == tidy(tmp_path)[0] == 0
    write("cliff_iops.2.log", "")
    status, _, messages = tidy(tmp_path)
    assert (status, "ends within its first window" in messages) == (1, True)


def test_results_and_logs_share_one_header(made, cliff, tidy):
    _, rows, _ = tidy(cliff, made / "normal.out")
    assert (rows[0]["iops"], rows[0]["time_s"], rows[-1]["time_s"]) == ("", "1", "")
    assert float(rows[-1]["iops"]) > 0
