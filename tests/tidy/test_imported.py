"""Imported drives, from real fio output: paced, so that every job yields logs."""

import json
import shutil
import subprocess
from argparse import Namespace

import pandas as pd
import pytest

import rig
from drivelab.experiments.own_job.analysis import EXHIBITS
from drivelab.pipeline.stages import background
from drivelab.plans.workload import workload_of
from drivelab.results.conclusions import read_conclusions
from drivelab.results.tables import load_runs, save_runs
from drivelab.tidy.imported import tidy_imported
from rig import findings_table, said, verdicts_table

JOBS = {
    "workers": "--name=w --rw=randread --numjobs=3 --output-format=json+",
    "human": "--name=w --rw=randread --numjobs=2",
    "phases": "--output-format=json --write_iops_log=phases --log_avg_msec=100 "
    "--name=misleading-read --rw=write --bs=128k "
    "--name=also-misleading --stonewall --rw=randwrite --iodepth=16 --numjobs=2",
    "together": "--output-format=json --name=a --rw=randread --name=b --rw=randwrite",
    "synced": "--name=s --rw=write --ioengine=sync --direct=0 --filename=s --size=1m --bs=2300 "
    "--fdatasync=1 --output-format=json",
    "tail": "--name=t --rw=randread --numjobs=2 --write_hist_log=tail --log_hist_msec=100",
    "queued": "--name=q --rw=randread --iodepth=3 --output-format=json",
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    paced = "--ioengine=null --thread --direct=1 --size=1g --time_based --runtime=1 --rate_iops=500"
    running = [
        subprocess.Popen(["fio", *f"{paced} --output={name}.out {job}".split()], cwd=folder)
        for name, job in JOBS.items()
    ]
    assert not any(each.wait() for each in running)
    return folder


def as_from_a_drive(made, name, target, change=lambda job: None):
    """The null engine and the pace would, rightly, keep a job out of every exhibit."""
    text = (made / f"{name}.out").read_text()
    document = json.loads(text[text.index("{") :])
    document["global options"]["ioengine"] = "libaio"
    del document["global options"]["rate_iops"]
    for job in document["jobs"]:
        change(job)
    target.parent.mkdir(exist_ok=True, parents=True)
    target.write_text(json.dumps(document, indent=1))
    return document["jobs"]


def study_of(folder):
    return rig.study_of(folder, drives=[{"name": "old", "imported": str(folder / "in")}])


def exhibit(study, name):
    (found,) = (each for each in EXHIBITS if each.id == name)
    return found.draw(study.results("own-job"))


def drawn_ids(study, folder):
    findings_table(study), verdicts_table(study)
    experiments = {result.setup.experiment for result in study.results()}
    drawn = [each for name in experiments for each in rig.exhibits_of(study, name, folder).values()]
    return {each.id: each for each in drawn if each.views}


def test_ungrouped_workers_are_added_and_their_histograms_merged(made, tmp_path):
    workers = [job["read"] for job in as_from_a_drive(made, "workers", tmp_path / "a.json")]
    tables = tidy_imported("old", tmp_path / "a.json").tables["depth"]
    (row,) = tables["measurements"].itertuples()
    assert (row.workers, row.depth, row.block_bytes, row.read_percent) == (3, 1, 4096, 100)
    assert row.iops == pytest.approx(sum(each["iops"] for each in workers), rel=0.05)
    assert tables["latencies"]["count"].sum() == sum(each["total_ios"] for each in workers)
    medians_us = [each["clat_ns"]["percentile"]["50.000000"] / 1000 for each in workers]
    assert min(medians_us) <= row.clat_p50_us <= max(medians_us)


def test_runs_in_one_file_are_not_taken_for_workers(made, tmp_path):
    (tmp_path / "twice.txt").write_text((made / "human.out").read_text() * 2)
    rows = tidy_imported("old", tmp_path).tables["other-jobs"]["measurements"]
    assert list(rows["workers"]) == [2, 2]
    assert rows["clat_p99_us"].isna().all()


def test_jobs_and_logs_go_where_their_options_say(made, tmp_path):
    jobs = as_from_a_drive(made, "phases", tmp_path / "in/deep/er/phases.json")
    for log in made.glob("phases_iops.*.log"):
        shutil.copy(log, tmp_path / "in/deep/er")
    study = study_of(tmp_path)
    results = study.drive_runs[0].results
    assert list(results["patterns"].measurements()["workload"]) == ["sequential-write"]
    steady = results["consistency"].table("series", workload="steady-random")
    both = sum(job["write"]["iops"] for job in jobs[1:])
    assert steady["iops"].mean() == pytest.approx(both, rel=0.15)
    assert set(results["other-jobs"].table("logs")["log"]) == {"deep/er/phases_iops.1.log"}
    drawn = drawn_ids(study, tmp_path)
    assert "with unknown data" in said(drawn["air-sequential-write"])
    assert "patterns-sweep" not in drawn
    assert not findings_table(study)["condition"].str.contains("incompressible|repeating").any()


def test_a_log_that_lacks_a_worker_is_no_consistency_test(made, tmp_path):
    as_from_a_drive(made, "phases", tmp_path / "phases.json")
    shutil.copy(made / "phases_iops.2.log", tmp_path)
    assert "consistency" not in tidy_imported("old", tmp_path).tables


@pytest.mark.parametrize(
    ("options", "homes"),
    [
        ({}, {"patterns", "depth"}),
        ({"blocksize": "4K"}, {"patterns", "depth"}),
        ({"ioengine": "psync"}, {"rated", "depth", "other-jobs"}),
        ({"direct": "0"}, {"other-jobs"}),
        ({"rate": "1m"}, {"other-jobs"}),
        ({"random_distribution": "zipf:1.2"}, {"other-jobs"}),
        ({"bs": "64k"}, {"other-jobs"}),
        ({"rw": "randwrite"}, {"other-jobs"}),
    ],
)
def test_only_a_plain_job_whose_results_fit_its_options_matches(made, tmp_path, options, homes):
    as_from_a_drive(made, "queued", tmp_path / "a.json", lambda j: j["job options"].update(options))
    assert set(tidy_imported("old", tmp_path).tables) == homes


def test_jobs_that_ran_together_match_nothing(made, tmp_path):
    as_from_a_drive(made, "together", tmp_path / "a.json")
    assert set(tidy_imported("old", tmp_path).tables) == {"other-jobs"}


@pytest.mark.parametrize(
    ("options", "percent"),
    [
        ({}, None),
        ({"refill_buffers": ""}, 0),
        ({"zero_buffers": "1"}, 100),
        ({"buffer_pattern": "0xdeadbeef"}, 100),
        ({"buffer_pattern": "'random.bin'"}, None),
        ({"buffer_compress_percentage": "50"}, 50),
        ({"buffer_compress_percentage": "0"}, None),
        ({"refill_buffers": "1", "dedupe_percentage": "50"}, None),
        ({"refill_buffers": "1", "rw": "read"}, None),
    ],
)
def test_data_is_named_only_where_the_options_settle_it(options, percent):
    assert workload_of({"rw": "write", "size": "1g"} | options).compressible_percent == percent


def test_failures_and_bad_files_are_reported_and_sink_nothing(made, tmp_path, capsys):
    home = tmp_path / "in"
    as_from_a_drive(made, "queued", home / "good.json")
    shutil.copy(home / "good.json", home / "good.json.bak")
    as_from_a_drive(made, "queued", home / "failed.json", lambda job: job.update(error=5))
    as_from_a_drive(made, "queued", home / "short.json", lambda j: j["read"].update(runtime=100))
    (home / "cut.json").write_text((home / "good.json").read_text()[:900])
    (home / "empty.log").touch()
    (home / "picture.png").write_bytes(b"\x89PNG\0\0\0")
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in home.iterdir()}
    study = study_of(tmp_path)
    (drive_run,) = study.drive_runs
    assert (drive_run.basis, drive_run.record.run) == ("imported", "imported")
    assert len(drive_run.results["patterns"].measurements()) == 1
    others = drive_run.results["other-jobs"].measurements()
    assert list(others["status"]) == ["failed", "interrupted"]
    assert others["iops"].isna().all()
    for told in (" ".join(drive_run.record.notes), capsys.readouterr().err):
        assert all(f"Not imported: {n}, line" in told for n in ("cut.json", "empty.log"))
        assert str(tmp_path) not in told
    assert drive_run.record.refused_files == 2
    assert "1 job failed" in said(drawn_ids(study, tmp_path)["general-results"])
    assert before == {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in home.iterdir()}


def test_a_folder_with_nothing_usable_says_so(tmp_path):
    (tmp_path / "in").mkdir()
    (drive_run,) = study_of(tmp_path).drive_runs
    assert "could be imported" in drive_run.why_missing("own-job")


@pytest.mark.parametrize(("name", "direction"), [("times", "unknown"), ("write", "write")])
def test_file_times_reach_the_road_test(tmp_path, name, direction):
    (tmp_path / "in").mkdir()
    sizes_mb = [0, *range(10, 400, 10)]
    times_s = [size / 200 + 0.001 * (size % 7) for size in sizes_mb]
    table = pd.DataFrame({"size (MB)": sizes_mb, "time (s)": times_s})
    table.to_csv(tmp_path / "in" / f"{name}.csv", index=False)
    study = study_of(tmp_path)
    (rate,) = findings_table(study).query("metric == 'rate'").itertuples()
    assert (rate.condition, rate.value) == (direction, pytest.approx(200, rel=0.01))
    drawn = drawn_ids(study, tmp_path)
    assert {"road-rates", "road-speed-by-size"} <= drawn.keys()
    assert "road-speed-by-time" not in drawn
    assert ("road-write-fit" in drawn) == (direction == "write")


def test_a_large_sweep_is_charted_within_bounds(made, tmp_path):
    for number in range(60):
        options = {"rate": f"{number % 12 + 1}m", "iodepth": str(2 ** (number // 12))}
        path = tmp_path / "in" / f"{number}.json"
        as_from_a_drive(made, "queued", path, lambda j, o=options: j["job options"].update(o))
    drawn = drawn_ids(study_of(tmp_path), tmp_path)
    assert [view.tab for view in drawn["general-options"].views] == [
        "rate",
        "iodepth, Part 1",
        "iodepth, Part 2",
    ]
    assert "20 more rows are left to the CSV" in said(drawn["general-results"])
    assert len(pd.read_csv(tmp_path / "exhibits/general-results.csv")) == 60


def test_a_cap_on_rows_hides_no_direction(made, tmp_path):
    for number in range(45):
        path, rate = tmp_path / "in" / f"a{number}.json", {"rate": f"{number + 1}m"}
        as_from_a_drive(made, "queued", path, lambda job, o=rate: job["job options"].update(o))
    shutil.copy(made / "synced.out", tmp_path / "in/z.json")
    study = study_of(tmp_path)
    (view,) = exhibit(study, "general-results").views
    assert list(view.body["Result"].str[:4]) == ["read"] * 39 + ["writ"]
    text = (made / "synced.out").read_text()
    truth = json.loads(text[text.index("{") :])["jobs"][0]["sync"]["lat_ns"]
    p99_us = truth["percentile"]["99.000000"] / 1000
    assert float(view.body["Sync 99% (ms)"].iloc[-1]) == pytest.approx(p99_us / 1000, rel=0.01)
    assert list(findings_table(study).query("metric == 'sync-p99'")["value"]) == [p99_us]


def test_only_the_logs_that_are_drawn_are_analysed(made, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(12):
        shutil.copy(made / "phases_iops.1.log", tmp_path / f"in/run{number}_iops.1.log")
    for log in made.glob("tail_clat_hist.*.log"):
        shutil.copy(log, tmp_path / "in")
    content = exhibit(study_of(tmp_path), "general-logs")
    assert (len(content.data), content.data["analysed"].sum(), len(content.views)) == (16, 10, 10)
    assert content.data.query("metric == 'clat_p99'")["analysed"].all()


def test_diskmark_reports_and_like_jobs_become_rated_rows(made, tmp_path):
    def at_depth_32(job):
        job["job options"].update(iodepth="32")

    as_from_a_drive(made, "queued", tmp_path / "fio.json", at_depth_32)
    row = "CrystalDiskMark 8.0\n[Read]\n{} (Q= {}, T= 1): 409.6 MB/s [ 100000.0 IOPS] < 319 us>\n"
    (tmp_path / "crystal.txt").write_text(row.format("RND 4KiB", 32) + row.format("RND 4KiB", 8))
    (tmp_path / "k.txt").write_text(row.format("Random 4 KiB", 32).replace("Crystal", "K"))
    (tmp_path / "zeros.txt").write_text(row.format("RND 4KiB", 32) + "Test: 1 GiB (x5) <0Fill>")
    tables = tidy_imported("old", tmp_path).tables
    rated = tables["rated"]["measurements"]
    assert set(rated["test"]) == {"RND4K Q32T1"}
    passes = dict(zip(rated["condition"], rated["reported_pass"].fillna(""), strict=True))
    assert passes == {"fio.json": "", "crystal.txt": "best", "k.txt": "mean"}
    assert list(rated.query("condition != 'fio.json'")["latency_mean_us"]) == [319, 319]
    assert list(tables["depth"]["measurements"]["condition"]) == ["fio.json"]
    others = tables["other-jobs"]["measurements"].query("condition != 'fio.json'")
    assert list(others["job"]) == ["RND4K Q8T1, best pass", "RND4K Q32T1, best pass"]


def test_totals_without_iops_and_every_column_of_a_table_are_imported(tmp_path):
    totals = "READ: bw=2MiB/s (2.1MB/s), 2MiB/s-2MiB/s (2MB/s-2MB/s), io=8MiB (8MB), run=1-4000msec"
    (tmp_path / "totals.txt").write_text(totals)
    (tmp_path / "two.csv").write_text("time (s),a MB/s,b MB/s\n1,5,7\n2,5,7\n")
    tables = tidy_imported("old", tmp_path).tables["other-jobs"]
    assert tables["measurements"]["throughput_mb_s"].tolist() == [2.097152]
    means = tables["logs"].groupby("log")["value"].mean().to_dict()
    assert means == {"two.csv, a MB/s": 5e6, "two.csv, b MB/s": 7e6}


def test_the_shared_job_analyses_what_was_imported(made, tmp_path, monkeypatch):
    as_from_a_drive(made, "queued", tmp_path / "in/a.json")
    save_runs([tidy_imported("old", tmp_path / "in")], tmp_path / "old")
    monkeypatch.setattr("drivelab.report.background.BACKGROUND", [])
    settings = json.dumps({"drives": [{"name": "old", "imported": "in"}]})
    output = Namespace(conclusions=tmp_path / "conclusions.json", exhibits=tmp_path / "exhibits")
    job = Namespace(settings=settings, tidy=[tmp_path / "old"], names=["depth"], output=output)
    background(job)
    _, depth = read_conclusions([output.conclusions])
    assert depth.findings
    assert not depth.faults


def test_a_saturated_drive_has_reached_its_depth(made, tmp_path):
    def saturate(job):
        job["job options"].update(iodepth="64", numjobs="64", group_reporting="")
        job["read"].update(iops=100_000, bw_bytes=4096 * 100_000)
        # Requests wait to be submitted, since the drive's own queue is full.
        for name, mean_ns in {"slat": 630_000, "clat": 40_230_000, "lat": 40_860_000}.items():
            job["read"][f"{name}_ns"]["mean"] = mean_ns

    as_from_a_drive(made, "queued", tmp_path / "a.json", saturate)
    (row,) = tidy_imported("old", tmp_path).tables["depth"]["measurements"].itertuples()
    assert (row.workers, row.depth) == (64, 64)
    assert "depth-not-reached" not in row.flags


def test_other_peoples_files(samples, tmp_path):
    save_runs([tidy_imported("old", samples)], tmp_path)
    (run,) = load_runs(tmp_path)
    rows = run.tables["other-jobs"]["measurements"]
    (clients,) = rows[rows["condition"] == "json/v3.7_client_server.json"].itertuples()
    text = (samples / clients.condition).read_text()
    total = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["client_stats"][-1]
    assert (clients.workers, clients.iops) == (10, pytest.approx(total["read"]["iops"], rel=0.01))
    assert rows[rows["status"] != "ok"]["throughput_mb_s"].isna().all()
    logs = set(run.tables["other-jobs"]["logs"]["log"])
    assert {"logs/nvme_gc_sawtooth_bw.1.log and 3 more", "logs/nvme_gc_sawtooth_bw.5.log"} <= logs
