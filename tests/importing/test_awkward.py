"""Ordinary files that are easy to misread, a few of each kind."""

import json
import re
from itertools import permutations

import pytest

from drivelab.importing.recognise import read_any
from drivelab.tidy.imported import tidy_imported

DISKMARK = "CrystalDiskMark 8.0\n[Read]\nRND 4KiB (Q= 1, T= 1): 40.960 MB/s [ 10000.0 IOPS]\n"
YABS = '{"bs":"4k","speed_r":400,"iops_r":100,"speed_w":800,"iops_w":200}\n'


def human(name, totals="IOPS=250, BW=1000KiB/s (1024kB/s)(9.77MiB/10000msec)", more=""):
    start = f"{name}: (groupid=0, jobs=1): err= 0: pid=1"
    return f"{start}\n write: {totals}\n cpu : usr=1%, sys=2%\n{more}"


def document(*names, timestamp=1000, elapsed=11):
    write = {"io_bytes": 8000, "bw": 800, "iops": 200, "runtime": 10_000}
    jobs = [{"jobname": name, "elapsed": elapsed, "write": write} for name in names]
    return json.dumps({"fio version": "fio-2.18", "timestamp": timestamp, "jobs": jobs}) + "\n"


def names(path):
    return [job.name for job in read_any(path).jobs]


@pytest.fixture(scope="module")
def kinds(made):
    terse = re.search("^3;.*\n", (made / "terse3.out").read_text(), re.MULTILINE)[0]
    texts = {"a": human("a"), "b": document("b"), "job": terse}
    return texts | {"RND4K Q1T1": DISKMARK, "rand_rw_4k": YABS}


def test_any_two_kinds_of_result_in_one_file(kinds, write):
    for first, second in permutations(kinds, 2):
        path = write("post", f"{kinds[first]}\nAnd a day later:\n{kinds[second]}")
        assert (names(path), read_any(path).warnings) == ([first, second], [])


def test_json_documents_of_separate_runs_all_count(write):
    assert names(write("runs", document("a") + document("a", timestamp=1060))) == ["a", "a"]
    assert names(write("dumps", document("a") + document("a", timestamp=1060, elapsed=71))) == ["a"]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("a", "BW=", "BW"),
        ("a", "(groupid", "(group"),
        ("b", '"bw": 800', '"bw": 800 <--'),
        ("b", '"bw": 800', '"bw": "fast"'),
        ("job", "%=", "%"),
        ("job", "3;fio-", "3fio-"),
        ("RND4K Q1T1", "40.960", "4.960"),
        ("rand_rw_4k", "400", ""),
    ],
)
def test_one_mangled_line_costs_only_its_own_result(kinds, write, kind, old, new):
    sound = "".join(kinds.values())
    mangled = kinds[kind].replace(old, new).replace('"b"', '"no dump of b"')
    results = read_any(write("post", f"{human('first')}{mangled}fio-3.41\n{sound}"))
    assert [job.name for job in results.jobs] == ["first", *kinds]
    assert [job.position for job in results.jobs][:2] == [0, 2]
    (warning,) = results.warnings
    assert re.match(r"line \d+: .* that result is left out", warning)


@pytest.mark.parametrize("name", "abc")
def test_broken_json_costs_only_the_job_that_it_is_in(write, name):
    start, rest = document("a", "b", "c").split(f'"{name}"')
    results = read_any(write("post", f'{start}"{name}"{rest.replace("800,", "800 <-- slow", 1)}'))
    assert [job.name for job in results.jobs] == [each for each in "abc" if each != name]
    assert len(results.warnings) == 1


def test_workers_are_not_added_up_without_one_of_them(write):
    workers = human("w") + human("w").replace("BW=", "") + "fio-3.41\n" + human("next")
    rows = tidy_imported("old", write("post", workers)).tables["other-jobs"]["measurements"]
    assert list(rows["job"]) == ["next"]


def test_workers_are_not_added_up_when_json_is_cut_off_between_them(write):
    text = document("a", "w", "w")
    path = write("cut", text[: text.rindex('{"jobname"')])
    assert names(path) == ["a", "w"]
    assert list(tidy_imported("old", path).tables["other-jobs"]["measurements"]["job"]) == ["a"]


@pytest.mark.parametrize(
    ("start", "issued", "iops"),
    [
        ("", "issued rwts: total=0,25,0,0", "2.5"),
        ("a: (g=0): rw=write, bs=4M-4M/4M-4M, ioengine=sync, iodepth=1\n", "", "2.5"),
        ("", "issued rwts: total=0,50,0,0", "2"),  # half of them were in a ramp time
    ],
)
def test_a_slow_drives_iops_keep_their_fraction(write, tidy, start, issued, iops):
    text = start + human("a", "IOPS=2, BW=10.0MiB/s (10.5MB/s)(100MiB/10000msec)", issued)
    assert tidy(write("stick", text))[1][0]["iops"] == iops


def test_zero_iops_beside_a_speed_is_unknown(write, tidy):
    text = human("a", "IOPS=0, BW=10.0MiB/s (10.5MB/s)(100MiB/10000msec)")
    assert tidy(write("stick", text))[1][0]["iops"] == ""


@pytest.mark.parametrize("name", ["out.log", "results", "run.stdout"])
@pytest.mark.parametrize(
    "report", ["a: (g=0): rw=read\nfio 2.0.8\n", " read : io=80KB, bw=8KB/s, iops=2, runt=9msec\n"]
)
def test_results_of_any_name_give_a_logs_unit(write, name, report):
    write(name, report)
    write("install.sh", "git checkout fio-3.41\n")
    (series,) = read_any(write("a_lat.log", "1000, 900, 0, 0\n2000, 900, 0, 0\n")).series
    assert series.values.tolist() == [900_000, 900_000]


@pytest.mark.parametrize(
    ("headings", "metric", "scale"),
    [
        ("r_MB/s,w_MB/s", "bandwidth", 1e6),
        ("rkB/s,wkB/s", "bandwidth", 1024),
        ("Rd (MiB/s),Wr (MiB/s)", "bandwidth", 2**20),
        ("MB/s R,MB/s W", "bandwidth", 1e6),
        ("kB_read/s,kB_wrtn/s", "bandwidth", 1024),
        ("r/s,w/s", "iops", 1),
        ("riops,wiops", "iops", 1),
        ("r_await,w_await", "lat", 1e6),
    ],
)
def test_short_headings_name_the_direction(write, headings, metric, scale):
    log = read_any(write("a.csv", f"time (s),{headings},rrqm/s,power (W)\n1,2,3,4,5\n2,2,3,4,5\n"))
    assert [(s.direction, s.metric, s.values[0]) for s in log.series] == [
        ("read", metric, 2 * scale),
        ("write", metric, 3 * scale),
    ]


def test_megabits_are_pointed_out(write):
    log = read_any(write("a.csv", "time (s),W Mb/s\n1,8\n2,8\n"))
    assert log.series[0].values[0] == 1e6
    assert "is read as bits" in log.warnings[0]


@pytest.mark.parametrize("rows", ["{}000, 500, 1, 0\n", "{}00, 1, 1, 4096\n"])
@pytest.mark.parametrize("place", [0, 10, 30])
def test_rows_of_zeros_are_dropped_wherever_they_stand(write, rows, place):
    lines = [rows.format(n) for n in range(1, 31)]
    (true,) = read_any(write("a_iops.log", "".join(lines))).series
    lines[place:place] = ["0, 0, 0, 0\n"] * 100
    log = read_any(write("a_iops.log", "".join(lines)))
    assert [one.values.tolist() for one in log.series] == [true.values.tolist()]
    assert log.warnings == ["100 rows of zeros, which hold no measurement, are dropped"]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("run", "#!/bin/bash\nhostname=a\ncat <<END\n[a]\nrw=read\nEND\n", "a script"),
        ("plot.py", "import json\n", "a script"),
        ("chart.png", b"\x89PNG\0\0", "a picture"),
        ("chart.svg", "", "a picture"),
        ("job.txt", "[a]\nrw=read\n", "a job file"),
        ("README.md", "My results\n", "a document"),
    ],
)
def test_other_files_in_a_folder_are_passed_over(write, tidy, tmp_path, name, content, kind):
    path = write(name, content)
    assert tidy(path)[0] == 1
    write("notes.md", human("a"))
    status, rows, messages = tidy(tmp_path)
    assert (status, len(rows)) == (0, 1)
    assert f"{name}: is {kind}" in messages
