"""Counts the kinds of awkward file that are read rightly.

    ./run python benchmarks/awkward.py FOLDER

FOLDER has a subfolder for each kind, and `expected.tsv`, which says in words what is checked here.
Exits 1 if any is wrong.
"""

import contextlib
import csv
import io
import json
import math
import sys
from pathlib import Path

from drivelab.commands.main import main as drivelab
from drivelab.tidy.imported import tidy_imported


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = drivelab(list(map(str, arguments)))
    return status, out.getvalue(), err.getvalue()


def rows(path, *columns):
    found = csv.DictReader(io.StringIO(run("tidy", path)[1]))
    return [tuple(row[column] for column in columns) for row in found]


def series(path):
    return json.loads(run("analyse", "--json", path)[1])["series"]


def near(value, right, within=0.03):
    return value is not None and math.isclose(value, right, rel_tol=within)


def has_step(one, time_s, before, after):
    return any(
        near(step["time_s"], time_s, 0.1)
        and near(step["before"], before, 0.1)
        and near(step["after"], after, 0.1)
        for step in one["steps"] or []
    )


def latency_level(folder):
    (one,) = series(folder)
    return near(one["steady_level"], 17.6e6)


def zero_fill(folder):
    places = set(tidy_imported("drive", folder).tables)
    return rows(folder, "zero_buffers") == [("1",)] * 8 and places == {"other-jobs"}


def amorphous(folder):
    found = rows(folder, "tool", "pass", "bandwidth_bytes_per_s")
    labels = {row[:2] for row in found}
    return labels == {("AmorphousDiskMark 4.0.1", "median")} and found[0][2] == "2790840000"


def two_kinds(folder):
    first, second = rows(folder, "name", "direction", "iops")
    return first == ("monday-reads", "read", "1997") and second[0] == "tuesday-writes"


def fio2_unit(folder):
    (one,) = series(folder / "disk_clat.log")
    return near(one["mean"], 9.01e6, 0.005)


def short_headings(folder):
    read, write = series(folder)
    directions = (read["direction"], write["direction"]) == ("read", "write")
    return directions and near(read["mean"], 0.41e6) and has_step(write, 25, 1900e6, 420e6)


def zero_rows(folder):
    read, write = series(folder)
    is_told = "25 rows of zeros" in run("analyse", folder)[2]
    return near(read["mean"], 2100) and near(write["mean"], 900) and is_told


def late_steady(folder):
    (one,) = series(folder)
    return near(one["steady_level"], 10_000) and 50 <= one["steady_from_s"] <= 100


def two_levels(folder):
    swings = series(folder)[0].get("swings") or {}
    levels = near(swings.get("high"), 450e6, 0.05) and near(swings.get("low"), 92e6, 0.05)
    return levels and swings["count"] == 10


def missed_trough(folder):
    (one,) = series(folder)
    return has_step(one, 150, 900e6, 470e6) and any(near(s["time_s"], 604) for s in one["steps"])


def short_log(folder):
    (one,) = series(folder)
    return one["steps"] is None or has_step(one, 5, 15_000, 1200)


def wrong_cause(folder):
    status, _, said = run("tidy", folder)
    are_named = "run.sh: is a script" in said and "chart.svg: is a picture" in said
    return status == 0 and are_named and rows(folder, "name") == [("base",)]


def whole_iops(folder):
    return rows(folder, "iops") == [("0.75",)]


def negative_bound(folder):
    (one,) = series(folder)
    return one["steady_low"] is None or one["steady_low"] >= 0


def yabs(folder):
    columns = ("direction", "bandwidth_bytes_per_s", "iops")
    text, document = rows(folder / "post.txt", *columns), rows(folder / "result.json", *columns)
    counts = (len(text), len(document)) == (8, 2)
    return counts and text[0] == document[0] == ("read", "122880000", "30000")


_IN_ORDER = [latency_level, zero_fill, amorphous, two_kinds, fio2_unit, short_headings, zero_rows]
_IN_ORDER += [late_steady, two_levels, missed_trough, short_log, wrong_cause, whole_iops]
_IN_ORDER += [negative_bound, yabs]
CHECKS = {f"{n}-{check.__name__.replace('_', '-')}": check for n, check in enumerate(_IN_ORDER, 1)}

if __name__ == "__main__":
    wrong = [kind for kind, check in CHECKS.items() if not check(Path(sys.argv[1], kind))]
    print(f"{len(CHECKS) - len(wrong)} of {len(CHECKS)} kinds are right", *wrong, sep="\nwrong: ")
    sys.exit(bool(wrong))
