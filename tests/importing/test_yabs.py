"""yabs's layouts, as its source prints them. The figures are made up."""

import json
import math
import re

import pytest

from drivelab.tidy.imported import tidy_imported

KIB_PER_S = {"4k": (81_234, 81_450), "64k": (906_120, 911_003)}
KIB_PER_S |= {"512k": (1_507_900, 1_588_012), "1m": (1_700_456, 1_813_700)}
BLOCKS_KIB = {"4k": 4, "64k": 64, "512k": 512, "1m": 1024}


def cut(value, decimals):
    return f"{math.floor(value * 10**decimals) / 10**decimals:.{decimals}f}"


def cell(kib_per_s, block, true_units):
    kb, iops = kib_per_s * (1.024 if true_units else 1), kib_per_s // BLOCKS_KIB[block]
    speed = f"{cut(kb / 1e6, 2)} GB/s" if kb >= 1e6 else f"{cut(kb / 1e3, 2)} MB/s"
    return f"{speed:<11} {f'({cut(iops / 1000, 1)}k)' if iops >= 1000 else f'({iops})':>8}"


def post(version="v2023-04-23", true_units=False, suffix=""):
    lines = [f"#     {version}     #", "fio Disk Speed Tests (Mixed R/W 50/50):", "-" * 33]
    for pair in (("4k", "64k"), ("512k", "1m")):
        lines.append(" | ".join(["Block Size", *(f"{b + suffix:<11}   (IOPS)" for b in pair)]))
        lines.append("  ------   | ---            ----  | ----           ---- ")
        for name, pick in (("Read", min), ("Write", max), ("Total", sum)):
            cells = (cell(pick(KIB_PER_S[block]), block, true_units) for block in pair)
            lines.append(" | ".join([f"{name:<10}", *cells]))
    return "\n".join([*lines, ""])


def as_json():
    entries = [
        {"bs": block, "speed_r": r, "iops_r": r // BLOCKS_KIB[block]}
        | {"speed_w": w, "iops_w": w // BLOCKS_KIB[block], "speed_units": "KBps"}
        for block, (r, w) in KIB_PER_S.items()
    ]
    return json.dumps({"version": "v2026-07-24", "time": "20260801-101112", "fio": entries})


def assert_true(rows, count=8):
    assert len(rows) == count
    for row in rows:
        block = row["name"].removeprefix("rand_rw_")
        kib_per_s = KIB_PER_S[block][row["direction"] == "write"]
        assert int(row["bs"]) == BLOCKS_KIB[block] * 1024
        assert float(row["bandwidth_bytes_per_s"]) == pytest.approx(kib_per_s * 1024, rel=0.007)
        assert float(row["iops"]) == pytest.approx(kib_per_s / BLOCKS_KIB[block], rel=0.007)


FORMS = {
    "usual": post(),
    "2020": post("v2020-02-04", suffix="b"),
    "true units": post("v2026-07-03", true_units=True),
    "no heading": post(""),
    "true units, no heading": post("", true_units=True),
    "quoted": "> " + post().replace("\n", "\n> ").replace("Read", "**Read**"),
    "markdown table": "| " + post().replace("\n", " |\n| "),
    "table headings lost": re.sub("Block Size.*", "", post()),
    "one line": " ".join(post().split()),
    "tabs": post().replace(" | ", "\t"),
    "web page": post().replace(" ", "\xa0").replace("\n", "<br>\n"),
    "json": as_json(),
    "json, invalid elsewhere": as_json().replace('"time": "20260801-101112"', '"uptime":'),
    "json, indented": json.dumps(json.loads(as_json()), indent=1, sort_keys=True),
    "text and json of one run": post("v2026-07-24", true_units=True) + as_json(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_true_figures(write, tidy, form):
    status, rows, messages = tidy(write("post", FORMS[form]))
    assert (status, messages) == (0, "")
    assert_true(rows)


def test_each_post_of_a_thread_has_its_own_units(write, tidy):
    thread = post("v2026-08-01", true_units=True) + "Mine:\n" + post("") + post()
    assert_true(tidy(write("thread", thread))[1], 24)


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("81.23 MB/s", "8.23 MB/s", 7),
        ("81.23 MB/s", "81.23", 7),
        ("81.23 MB/s   (20.3k)", "()", 7),
        ("Read       | 81", "Rd | 81", 6),
        ("64k   ", "sixty-four", 6),
    ],
)
def test_a_changed_cell_costs_only_itself(write, tidy, old, new, count):
    assert old in post()
    status, rows, messages = tidy(write("post", post().replace(old, new)))
    assert (status, "left out" in messages) == (0, True)
    assert_true(rows, count)


def test_an_empty_figure_in_json_costs_only_its_entry(write, tidy):
    _, rows, messages = tidy(write("post", as_json().replace("81234", "")))
    assert "left out" in messages
    assert_true(rows, 6)


@pytest.mark.parametrize(("title", "direct"), [("dd Sequential Disk", "0"), ("Disk", "")])
def test_the_sequential_tests_are_not_taken_for_fios(write, tidy, title, direct):
    text = f"""{title} Speed Tests:
       | Test 1      | Test 2      | Test 3      | Avg
Write  | 200 MB/s    | 210 MB/s    | 250 MB/s    | 220.00 MB/s
Read   | 900 MB/s    | 1.2 GB/s    | 1.5 GB/s    | 1.20   GB/s
"""
    _, rows, messages = tidy(write("post", text))
    assert [(r["rw"], r["direct"], r["bandwidth_bytes_per_s"]) for r in rows] == [
        ("write", "1", "220000000"),
        ("read", direct, "1200000000"),
    ]
    assert "fio did not run" in messages


def test_as_an_imported_drive(write):
    rows = tidy_imported("vps", write("post", post())).tables["other-jobs"]["measurements"]
    assert set(zip(rows["read_percent"], rows["depth"], rows["workers"], strict=True)) == {
        (50, 64, 2)
    }
    assert rows["throughput_mb_s"][0] == pytest.approx(83.18, abs=0.01)
