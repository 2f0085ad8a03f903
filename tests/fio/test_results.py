import json
import subprocess
import sys

import pytest

from drivelab.importing.jobs import imported_jobs
from drivelab.importing.recognise import read_any
from drivelab.system.errors import DrivelabError


def split_formats(path):
    """The last JSON document of a combined output, and the text without any."""
    text, document = path.read_text(), None
    while (start := text.find('{\n  "fio version"')) >= 0:
        document, end = json.JSONDecoder().raw_decode(text, start)
        text = text[:start] + text[end:]
    return document, text


@pytest.mark.parametrize(
    "name",
    ["terse2", "terse3", "terse4", "terse5", "normal", "decimal", "unified", "grouped", "dumps"],
)
def test_every_format_agrees_with_the_json_of_the_same_run(made, write, name):
    document, text = split_formats(made / f"{name}.out")
    for path in (made / f"{name}.out", write("text", text)):
        jobs = read_any(path).jobs
        for job, truth in zip(jobs, document["jobs"], strict=True):
            assert (job.name, job.status, list(job.directions)) == ("job", "ok", ["read", "write"])
            assert job.cpu_percent == pytest.approx(truth["usr_cpu"] + truth["sys_cpu"], abs=0.02)
            for direction, read in job.directions.items():
                known = truth[direction]
                assert read.iops == pytest.approx(known["iops"], abs=1)
                assert read.bandwidth_bytes_per_s == pytest.approx(known["bw_bytes"], rel=0.005)
                assert read.io_bytes == pytest.approx(known["io_bytes"], rel=0.005)
                assert read.clat_mean_ns == pytest.approx(
                    known["clat_ns"]["mean"], rel=0.005, abs=10
                )
                p99_ns = (read.clat_percentiles_ns or {}).get(99, 0)
                assert p99_ns == pytest.approx(
                    known["clat_ns"]["percentile"]["99.000000"], abs=1000
                )


def test_json_plus_gives_bins_options_and_the_start(made):
    (job,) = read_any(made / "each.out").jobs
    assert sum(job.directions["read"].clat_bins.values()) == job.directions["read"].ios
    assert job.options["rw"] == "randrw"
    assert job.started == pytest.approx((made / "each.out").stat().st_mtime, abs=120)


def test_human_output_gives_the_announced_options(made, write):
    (job,) = read_any(write("text", split_formats(made / "grouped.out")[1])).jobs
    assert [job.options[key] for key in ("rw", "bs", "iodepth", "numjobs")] == [
        "rw",
        "4096",
        "1",
        "2",
    ]


def test_trims_in_terse_output(made):
    assert list(read_any(made / "trim5.out").jobs[0].directions) == ["trim"]
    results = read_any(made / "trim3.out")
    assert results.jobs[0].status == "ok"
    assert "leaves out trims" in results.warnings[0]


def test_an_interrupted_run_is_marked_in_every_format(made, write):
    document, text = split_formats(made / "interrupted.out")
    terse = "\n".join(line for line in text.split("\n") if line.startswith(("3;", "fio:")))
    without_notice = write("json", json.dumps(document))
    for path in (
        made / "interrupted.out",
        write("text", text),
        write("terse", terse),
        without_notice,
    ):
        assert read_any(path).jobs[-1].status == "interrupted"


def test_jobs_that_ended_before_the_signal_are_complete(write):
    read = {"io_bytes": 8, "bw": 4, "iops": 1, "runtime": 2000}
    jobs = [
        {
            "jobname": name,
            "job options": {"stonewall": ""},
            "read": read | {"io_bytes": n, "iops": n},
        }
        for name, n in (("done", 1), ("running", 1), ("running", 1), ("waiting", 0))
    ]
    path = write("a", "fio: terminating on signal 2\n" + json.dumps({"jobs": jobs}))
    assert [job.status for job in read_any(path).jobs] == ["ok", *["interrupted"] * 3]


def test_a_job_that_did_nothing_has_failed(made):
    (job,) = read_any(made / "failed.out").jobs
    assert (job.status, job.directions) == ("failed", {})


def test_a_cut_off_dump_falls_back_on_the_one_before(made, write):
    text = (made / "dumps.out").read_text()
    results = read_any(write("cut", text[: text.rindex('"fio version"') + 900]))
    assert any("the JSON is cut off" in warning for warning in results.warnings)
    assert len(results.jobs) == 2


def test_terse_dumps_are_told_from_repeated_runs(made, write):
    fields = split_formats(made / "terse3.out")[1].strip().split(";")

    def lines(*runtimes_ms):
        rows = [[*fields[:5], str(ms), "1", "1", str(ms), *fields[9:]] for ms in runtimes_ms]
        return write("terse", "".join(";".join(row) + "\n" for row in rows))

    assert [job.runtime_s for job in read_any(lines(9000, 19000, 29000, 30000)).jobs] == [30]
    assert len(read_any(lines(30000, 30001, 30002, 30003)).jobs) == 4


def test_fio_2_json_is_in_kib_and_microseconds(write):
    clat = {"mean": 2.5, "max": 9, "percentile": {"99.000000": 8, "0.00": 0}}
    clat["bins"] = {"5": 3, "6": 0, "130": 1, "FIO_IO_U_PLAT_BITS": 6}
    job = {
        "jobname": "old",
        "read": {"io_bytes": 8, "bw": 4, "iops": 1, "runtime": 2000, "clat": clat},
    }
    path = write("old", json.dumps({"fio version": "fio-2.14", "jobs": [job]}))
    read = read_any(path).jobs[0].directions["read"]
    assert (read.io_bytes, read.bandwidth_bytes_per_s, read.clat_mean_ns) == (8192, 4096, 2500)
    assert (read.clat_percentiles_ns, read.clat_bins) == ({99: 8000}, {5000: 3, 133_000: 1})
    assert read.slat_mean_ns is None


@pytest.mark.parametrize(
    ("totals", "iops", "bandwidth"),
    [
        ("read : io=80.5MB, bw=139478 B/s, iops=9 , runt=  142msec", 9, 139_478),
        ("read : io=80KB, bw=1200.5MB/s, iops=1200K, runt=142msec", 1_228_800, 1200.5 * 2**20),
        ("read: IOPS=30.5k, BW=3808Mi (3993M)(112GiB/30001msec)", 30_500, 3808 * 2**20),
        ("read: IOPS=1.5M, BW=800Mibit/s (839Mbit/s)(1GiB/30001msec)", 1.5e6, 100 * 2**20),
        ("read: IOPS=2811, BW=10.0MiB/s (11.5MB/s)(659MiB/60015msec)", 2811, 11 * 2**20),
        ("read: IOPS=2560, BW=10.0MiB/s (10.5MB/s)(600MiB/60000msec)", 2560, 10 * 2**20),
    ],
)
def test_spellings_of_the_totals(write, totals, iops, bandwidth):
    text = f"a: (groupid=0, jobs=1): err= 0: pid=1\r\n {totals}\r\n cpu : usr=1%, sys=2%\r\n"
    read = read_any(write("text", text.encode("utf-16"))).jobs[0].directions["read"]
    assert read.iops == pytest.approx(iops, rel=0.025)
    assert read.bandwidth_bytes_per_s == bandwidth


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: is empty"),
        (b"PK\x03\x04\0\0\0\x01", "is binary"),
        ('note\n{\n  "fio version" : "fio-3.41",\n  "jobs" : [', "line 4: the JSON is cut off"),
        ('{"jobs": ' + "[" * 200_000, "nesting"),
        ('{"jobs": [{"jobname": "a", "read": {}}]}', "job 0 is not as fio writes it"),
        ("fio: unrecognized option\n", "unrecognized option"),
    ],
    ids=["empty", "binary", "cut", "deep", "foreign", "refused"],
)
def test_bad_files_are_refused_with_the_cause(write, content, message):
    with pytest.raises(DrivelabError, match=message):
        read_any(write("bad", content))


def test_the_measuring_process_is_spared_heavy_imports():
    code = "import sys, drivelab.fio.results.json; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize(("how", "names"), [("mixed", ["mixed"]), ("both", ["read", "write"])])
def test_unified_terse_output_counts_nothing_twice(made, write, version, how, names):
    document, text = split_formats(made / f"terse{version}-{how}.out")
    (job,) = read_any(write("terse", text)).jobs
    truth = document["jobs"][0]
    assert list(job.directions) == names
    assert job.cpu_percent == pytest.approx(truth["usr_cpu"] + truth["sys_cpu"], abs=0.01)
    for name in names:
        assert job.directions[name].io_bytes == truth[name]["io_bytes"]


def test_a_terse_line_cut_after_its_reads_is_not_taken_for_a_unified_one(made, write):
    fields = split_formats(made / "terse3.out")[1].strip().split(";")
    with pytest.raises(DrivelabError, match="cut off"):
        read_any(write("terse", ";".join(fields[:58])))


def test_sync_latency_belongs_to_the_writes(made, write, tidy):
    document, text = split_formats(made / "synced.out")
    truth = document["jobs"][0]["sync"]["lat_ns"]
    for path in (made / "synced.out", write("text", text)):
        read, written = tidy(path)[1][:2]
        assert (read["sync_mean_ns"], read["sync_p99_ns"]) == ("", "")
        assert float(written["sync_mean_ns"]) == pytest.approx(truth["mean"], rel=0.01)
        assert float(written["sync_p99_ns"]) == pytest.approx(
            truth["percentile"]["99.000000"], rel=0.1
        )


def test_the_syncs_of_workers_are_combined(made):
    results = read_any(made / "synced.out")
    each = [job.directions["write"].sync for job in results.jobs]
    (imported,) = imported_jobs(made, results)
    sync = imported.job.directions["write"].sync
    assert sync.count == sum(sync.bins.values()) == sum(one.count for one in each) > 0
    assert sync.mean_ns * sync.count == pytest.approx(sum(one.mean_ns * one.count for one in each))
    assert sync.percentiles_ns[99] <= max(one.max_ns for one in each) * 1.02
