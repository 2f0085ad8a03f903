"""Reports in each version's layout. Their figures are made up."""

import re

import pytest

from drivelab.importing.recognise import read_any
from drivelab.system.errors import DrivelabError

CRYSTAL_8 = """CrystalDiskMark 8.0.4 x64 (C) 2007-2021 hiyohiyo
* MB/s = 1,000,000 bytes/s [SATA/600 = 600,000,000 bytes/s]

[Read]
  SEQ    1MiB (Q=  8, T= 1):  3145.728 MB/s [   3000.0 IOPS] <  2660.00 us>
  RND    4KiB (Q= 32, T=16):  2048.000 MB/s [ 500000.0 IOPS] <  1020.00 us>

[Write]
  SEQ    1MiB (Q=  8, T= 1):  2097.152 MB/s [   2000.0 IOPS] <  3990.00 us>
  RND    4KiB (Q= 32, T=16):     0.000 MB/s [      0.0 IOPS] <     0.00 us>

[Mix] Read 70%/Write 30%
  SEQ  128KiB (Q= 32, T= 1):  1310.720 MB/s [  10000.0 IOPS] <  3190.00 us>

Profile: Default
   Test: 1 GiB (x5) [C: 20% (186/931GiB)]
Comment: 新しいドライブ
"""
RESULTS = [
    ("SEQ1M Q8T1", "read", 3145.728),
    ("RND4K Q32T16", "read", 2048),
    ("SEQ1M Q8T1", "write", 2097.152),
    ("SEQ128K Q32T1", "mixed", 1310.72),
]


def results(path):
    return [
        (job.name, direction, pytest.approx(moved.bandwidth_bytes_per_s / 1e6))
        for job in read_any(path).jobs
        for direction, moved in job.directions.items()
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CRYSTAL_8,
        CRYSTAL_8.replace("\n", "\r\n").encode("utf-16"),
        CRYSTAL_8.encode("utf-16-le"),
        CRYSTAL_8.encode("shift_jis"),
        CRYSTAL_8.encode("gbk"),
        CRYSTAL_8.replace("SEQ   ", "Sequential").replace("RND   ", "    Random"),
        CRYSTAL_8.replace(".", ","),
        CRYSTAL_8.replace("\n", "\n\n").replace(" ", "\xa0"),
        "> " + CRYSTAL_8.replace("\n", "\n> ").replace("2048.000", "**2048.000**"),
        CRYSTAL_8.replace("\n", "<br>\n").replace(" <  ", " &lt; ").replace("[", "\\["),
        CRYSTAL_8[CRYSTAL_8.index("[Read]") : CRYSTAL_8.index("Profile")],
    ],
    ids=range(11),
)
def test_ways_of_saving_a_report(write, saved):
    assert results(write("report", saved)) == RESULTS


@pytest.mark.parametrize(
    ("line", "name", "direction"),
    [
        ("Sequential Write :   400.000 MB/s", "SEQ1M Q1T1", "write"),
        ("Random Read 512KB :   400.000 MB/s", "RND512K Q1T1", "read"),
        ("Random Read 4KB (QD=32) :   400.000 MB/s [ 97656.3 IOPS]", "RND4K Q32T1", "read"),
        ("Sequential Read (Q= 32,T= 1) :   400.000 MB/s", "SEQ128K Q32T1", "read"),
        ("Sequential Read (T= 1) :   400.000 MB/s", "SEQ1M Q1T1", "read"),
        ("Random Write 4KiB (Q=  8,T= 8) : 400.000 MB/s [ 97656.3 IOPS]", "RND4K Q8T8", "write"),
    ],
)
def test_versions_before_7(write, line, name, direction):
    path = write(
        "report", f"CrystalDiskMark 5.2\n   {line}\n\n  Test : 1000 MB (x3) <All 0x00, 0Fill>\n"
    )
    assert results(path) == [(name, direction, 400)]
    (job,) = read_any(path).jobs
    assert (job.reported_pass, job.options["zero_buffers"]) == ("best", "1")


def test_kdiskmark_gives_the_mean_and_understates_its_speeds(write, tidy):
    text = "KDiskMark (3.1.4)\n[Read]\nSequential 1 MiB (Q= 8, T= 1): 512.000 MB/s [ 500.0 IOPS]"
    _, (row,), messages = tidy(write("report", text + " < 15990.00 us>\n"))
    assert (row["tool"], row["pass"], row["rw"]) == ("KDiskMark 3.1.4", "mean", "read")
    assert (row["bandwidth_bytes_per_s"], row["lat_mean_ns"]) == ("512000000", "15990000")
    assert "2.3% below" in messages


@pytest.mark.parametrize(
    ("old", "new", "message", "kept"),
    [
        ("[Write]", "", "line 9: .* under no", [0, 1, 3]),
        ("[Read]", "", "line 5: .* under no", [2, 3]),
        ("2097.152", "297.152", "line 9: .* disagree", [0, 1, 3]),
        ("2097.152 MB/s", "2097", "line 9: .* cut off", [0, 1, 3]),
        ("SEQ  128", "SQ  128", "line 13: .* no known test", [0, 1, 2]),
    ],
)
def test_a_damaged_line_costs_only_its_own_result(write, old, new, message, kept):
    path = write("report", CRYSTAL_8.replace(old, new))
    assert results(path) == [RESULTS[place] for place in kept]
    assert re.match(message, read_any(path).warnings[0])


def test_a_report_without_one_sound_line_is_refused(write):
    with pytest.raises(DrivelabError, match=r"line 2: .* disagree"):
        read_any(write("report", "[Read]\nRND 4KiB (Q= 1, T= 1): 4.096 MB/s [ 9000.0 IOPS]\n"))


@pytest.mark.parametrize("footer", ["   Mode: [Admin] <0Fill>", "   Mode: &lt;1Fill&gt;"])
def test_zeros_named_on_the_mode_line_mark_only_that_report(write, tidy, footer):
    headless = CRYSTAL_8[CRYSTAL_8.index("[Read]") :]
    _, rows, _ = tidy(write("report", f"{CRYSTAL_8}{headless}{footer}\n{headless}"))
    assert [row["zero_buffers"] for row in rows] == [""] * 4 + ["1"] * 4 + [""] * 4


def test_amorphousdiskmark_gives_medians(write, tidy):
    line = "Sequantial Write 1MiB (QD=   8) :   1048.58 MB/s [   1000.0 IOPS]"
    _, (row,), _ = tidy(write("report", f"AmorphousDiskMark 3.1 (C)\n{line}\n"))
    assert (row["tool"], row["pass"]) == ("AmorphousDiskMark 3.1", "median")
    assert (row["name"], row["iops"]) == ("SEQ1M Q8T1", "1000")


@pytest.mark.parametrize(("profile", "printed"), [("Default [+Mix]", "mean"), ("Peak", "best")])
def test_kdiskmarks_profile_decides_which_pass_it_prints(write, tidy, profile, printed):
    line = "Random 4 KiB (Q= 1, T= 1): 40.000 MB/s [ 10000.0 IOPS] < 99.00 us>"
    text = f"KDiskMark (3.1.4)\n[Mix] Read 70%/Write 30%\n{line}\nProfile: {profile}\n"
    _, (row,), messages = tidy(write("report", text))
    assert (row["pass"], row["rwmixread"]) == (printed, "70")
    assert "not their sum" in messages
