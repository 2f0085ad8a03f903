"""Tables, look-alikes and excerpts: what the file does not show is not made up."""

import csv
import io
import json
import subprocess

import pytest

from drivelab.commands.main import main
from drivelab.values.units import KIB, MB, MIB

CELLS = "| 40.00 MB/s (10.0k) | 64.00 MB/s (1.0k)"
SPEEDS = [800] * 30 + [100] * 50


@pytest.fixture
def run(tmp_path, capsys):
    def command(name, text, *options):
        (tmp_path / "given.txt").write_text(text)
        status = main([name, str(tmp_path / "given.txt"), *options])
        out, err = capsys.readouterr()
        if status:
            return err
        return (
            json.loads(out)["series"]
            if "--json" in options
            else list(csv.DictReader(io.StringIO(out)))
        )

    return command


def table(heading, row):
    return "\n".join([heading, *(row(n, speed) for n, speed in enumerate(SPEEDS)), ""])


def clock(seconds, hours=24):
    hour, minute, second = seconds // 3600 % 24, seconds // 60 % 60, seconds % 60
    half = "" if hours == 24 else " PM" if hour >= 12 else " AM"
    return f"{hour if hours == 24 else hour % 12 or 12:02}:{minute:02}:{second:02}{half}"


@pytest.mark.parametrize("start", [86_400 - 100, 43_200 - 50, 2])
@pytest.mark.parametrize("hours", [24, 12])
def test_times_of_day_count_from_the_first_row(run, start, hours):
    text = table("time;write MB/s", lambda n, speed: f"{clock(start + 2 * n, hours)};{speed}")
    (series,) = run("analyse", text, "--json")
    assert series["steps"] == [{"time_s": 60, "before": 800 * MB, "after": 100 * MB}]


@pytest.mark.parametrize("time", [lambda n: 80 - n, lambda n: (n + 40) % 80 + 1])
def test_rows_are_not_sorted(run, time):
    text = table("time (s),MB/s", lambda n, speed: f"{time(n)},{speed}")
    assert "goes back in time" in run("analyse", text, "--json")


def test_dates_may_come_newest_first(run):
    text = table("time,MB/s", lambda n, speed: f"2026-03-01 {clock(5000 - n)},{speed}")
    assert run("analyse", text, "--json")[0]["steps"][0]["after"] == 800 * MB


@pytest.mark.parametrize(
    ("headings", "unit"),
    [
        ("wkB/s,%util", KIB),
        ("kB_wrtn/s,tps", KIB),
        ("MB_wrtn/s,tps", MIB),
        ("WMB/S,TPS", MIB),
        ("kB_wr/s,iodelay", KIB),
        ("MB/s,KB/t", MIB),
        ("write MB/s,%util", MB),
    ],
)
def test_iostat_counts_in_binary_units(run, headings, unit):
    rows = run("tidy", table(f"time (s),{headings}", lambda n, speed: f"{n + 1},{speed},9"))
    assert float(rows[0]["value"]) == 800 * unit


@pytest.mark.parametrize("heading", ["fan speed (rpm)", "speed_RPM", "CPU speed MHz", "hit rate %"])
def test_other_speeds_are_not_the_drives(run, heading):
    text = table(f"time (s),{heading},speed", lambda n, speed: f"{n + 1},1200,{speed}")
    (series,) = run("analyse", text, "--json", "--unit", "MB/s")
    assert series["steady_level"] == 100 * MB


@pytest.mark.parametrize(
    "text",
    [
        table("time write MB/s fan rpm", lambda n, speed: f"{n + 1} {speed} 1200"),
        table("time(s) device MB/s rpm", lambda n, speed: f"{n + 1} {'7 ' * (n != 9)}{speed} 12"),
        table("time (s),speed,MB/s,rpm", lambda n, speed: f"{n + 1},{speed},1200"),
    ],
    ids=["spaces in headings", "a blank cell", "a comma in a heading"],
)
def test_headings_must_line_up_with_cells(run, text):
    assert "do not line up" in run("analyse", text, "--json")


def test_the_mark_of_a_comment_is_no_heading(run):
    text = table("# time(s) MB/s rpm", lambda n, speed: f"{n + 1} {speed} 1200")
    assert run("analyse", text, "--json")[0]["steady_level"] == 100 * MB


@pytest.mark.parametrize(
    ("headings", "names"),
    [("sda MB/s,sdb MB/s", ["sda MB/s", "sdb MB/s"]), ("MB/s,MB/s", ["MB/s, 1", "MB/s, 2"])],
)
def test_every_speed_column_is_a_series(run, headings, names):
    text = table(f"time (s),{headings}", lambda n, speed: f"{n + 1},{speed},55")
    levels = {each["column"]: each["steady_level"] for each in run("analyse", text, "--json")}
    assert levels == dict(zip(names, [100 * MB, 55 * MB], strict=True))
    assert [row["column"] for row in run("tidy", text)[:2]] == names


@pytest.mark.parametrize(
    "rows",
    [
        f"Read {CELLS}\nWrite {CELLS}",
        f"Read {CELLS}\nWrite | 8.00 MB/s (2.0k) | 12.80 MB/s (200)\nTotal {CELLS}",
        f"Read {CELLS}\nTotal {CELLS}\nRand Write {CELLS}",
    ],
    ids=["no sign of a mix", "not half and half", "other tests"],
)
def test_a_table_like_yabs_is_not_taken_for_its_mix(run, rows):
    assert "layout of yabs" in run("tidy", f"Block Size | 4k (IOPS) | 64k (IOPS)\n{rows}\n")


@pytest.mark.parametrize("block", ["1MiB", "1 MiB"])
def test_a_report_without_its_heading_names_no_tool(run, block):
    (row,) = run("tidy", f"[Write]\nSequential {block} (Q= 8, T= 1): 500.000 MB/s [ 476.8 IOPS]\n")
    assert (row["tool"], row["pass"]) == ("unnamed", "")


def fio(*options):
    job = ["fio", "--name=a", "--ioengine=null", "--size=64M", "--rate=256m", *options]
    return subprocess.run(job, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def test_fios_totals_count_only_without_their_reports(run):
    whole = fio("--rw=rw", "--name=b", "--ioengine=null", "--size=8M", "--rate=64m", "--stonewall")
    totals = whole[whole.index("Run status group") :]
    grepped = "\n".join(line for line in totals.split("\n") if "bw=" in line)
    jobs = run("tidy", whole)
    assert [row["name"] for row in jobs] == ["a", "a", "b"]
    for text, rows in [(totals, jobs), (grepped, jobs), (f"{whole}\nAnd:\n{totals}", jobs)]:
        figures = [
            [(row["direction"], row["bandwidth_bytes_per_s"], row["runtime_s"]) for row in each]
            for each in (run("tidy", text), rows)
        ]
        assert figures[0] == figures[1]


def test_totals_of_fio_2(run):
    line = (
        "  WRITE: io=2048.0MB, aggrb=51200KB/s, minb=1KB/s, maxb=2KB/s, mint=9msec, maxt=40960msec"
    )
    (row,) = run("tidy", f"Run status group 3 (all jobs):\n{line}\n")
    assert (row["name"], float(row["bandwidth_bytes_per_s"])) == ("group 3", 50 * MIB)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--filename=/proc/none/a", "--ioengine=sync"], "/proc/none"),
        (["--rw=sideways"], "rw=sideways"),
        (["--ioengine=imagined"], "imagined"),
    ],
)
def test_a_run_without_results_has_fios_error_quoted(run, options, words):
    assert words in run("tidy", fio(*options)).partition("it says")[2]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("scale: quick\ndrives:\n\xa0\xa0- {name: a, simulated: tlc}\n", 3),
        ("drives:\n  -\xa0{name: a, simulated: tlc}\n", 2),
        ("drives:\n  - {name: a,\u202fsimulated: tlc}\n", 2),
        ("# a\xa0comment\nscale\xa0: quick\n", 2),
        ("scale: quick\xa0\n", 1),
        ("scale: quick\xa0# the default\n", 1),
        ("scale: quick\n\xa0\nreport: {}\n", 2),
    ],
)
def test_a_no_break_space_in_the_settings_is_named_at_its_line(tmp_path, capsys, text, line):
    (tmp_path / "s.yaml").write_text(text)
    assert main(["plan", "--configfile", str(tmp_path / "s.yaml")]) == 1
    said = capsys.readouterr().err
    assert f"line {line}:" in said
    assert "no-break space" in said


def test_a_no_break_space_within_text_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.yaml").write_text("report:\n  title: My 2\xa0TB drive\xa0\n")
    assert main(["plan", "--brief", "--configfile", "s.yaml"]) == 0
