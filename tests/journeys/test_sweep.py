"""Seeded combinations of settings: no crash, no failed exhibit and no speed above the link.

DRIVELAB_SEEDS names other seeds, as `7` or `1-60`.
"""

import os
import random
import re

import pytest
import yaml

from drivelab.experiments import catalogue
from drivelab.simulator.models import MODELS
from journeys.user import User, simulated
from printed_intervals import impossible_in_text

# What each link's signalling allows, in MB/s. The models' own speeds are a little lower.
LINKS = {"SATA 6 Gb/s": 600, "USB 5 Gb/s": 500, "PCIe 4.0 x4": 7877, "PCIe 5.0 x4": 15754}
OWN_JOB = {"mine": {"job": "config/own-job.fio", "sweep": {"bs": ["4k", "64k"]}}}
LIMITS = [
    {"experiment": "sync", "metric": "sync-p99", "max": "10ms"},
    {"experiment": "rated", "condition": "SEQ1M Q8T1 *", "metric": "throughput", "min": "500 MB/s"},
    {"metric": "iops", "min": 1000, "max": 1e7},
    {"metric": "throughput", "min": "1 MB/s"},
]
SIDES = [["before", "after"], ["a", "b", "c"], {"before": ["b1", "b2"], "after": ["a1", "a2"]}]
RENDER_EVERY = 5


def seeds():
    first, _, last = os.environ.get("DRIVELAB_SEEDS", "1-2").partition("-")
    return range(int(first), int(last or first) + 1)


def some_experiments(rng):
    names = [name for name in catalogue() if name != "own-job"]
    # Half of the other settings concern `rated` and `sync`.
    return rng.sample(names, rng.randint(1, 3)) + rng.choice([[], [], ["rated"], ["rated", "sync"]])


def settings_for(seed):
    rng = random.Random(seed)
    scale = rng.choice(["smoke", "smoke", "quick", "quick", "thorough", "review"])
    drives = [
        simulated(model, model, parameters={"seed": seed})
        for model in rng.sample(sorted(MODELS), rng.randint(1, 2))
    ]
    if rng.random() < 0.25:
        drives[-1]["experiments"] = some_experiments(rng)
    if scale == "smoke" and rng.random() < 0.6:
        drives.append({"name": "this-disk", "folder": "scratch"})
    if rng.random() < 0.3:
        drives.append({"name": "old", "imported": "old-results"})
    rng.shuffle(drives)
    settings = {"scale": scale, "drives": drives, "experiments": some_experiments(rng)}
    if rng.random() < 0.3:
        settings["redo"] = [rng.choice(settings["experiments"])]
    if rng.random() < 0.15:
        settings["experiments"].append(OWN_JOB)
    if rng.random() < 0.5:
        (settings["compare"],) = rng.choices(SIDES, weights=[4, 1, 1])
    if rng.random() < 0.5:
        settings["limits"] = rng.sample(LIMITS, rng.randint(1, 2))
    if rng.random() < 0.4:
        settings["report"] = {"subject": rng.choice(drives)["name"]}
    return settings


def runs_of(settings):
    sides = settings.get("compare", [settings["scale"]])
    return sides if isinstance(sides, list) else [run for side in sides.values() for run in side]


def measure_earlier(user, settings):
    """Stores what must be there already: the compared runs, and the attempt before a `redo`."""
    if "compare" in settings or "redo" in settings:
        user.configure(**{key: settings[key] for key in ("scale", "drives", "experiments")})
        for run in runs_of(settings):
            user.type(f"drivelab run --until measure --config run={run}")


def too_fast(user, drive):
    model = MODELS[drive["simulated"]]
    link = LINKS.get(model.link, model.link_speed / 1e6)
    findings = user.table("findings").query("unit == 'MB/s'")
    passes = user.table("measurements").rename(columns={"throughput_mb_s": "value"})
    return [
        (row.drive, row.experiment, row.condition, row.value)
        for table in (findings, passes)
        for row in table[table["drive"] == drive["name"]].itertuples()
        # A copy's source is read from memory, and not over the link.
        if row.value > link and "source" not in (row.condition, getattr(row, "measurement", ""))
    ]


def assert_exhibits_are_whole(user):
    for row in user.table("exhibits").itertuples():
        if row.status == "shown":
            assert (user.results / row.file).stat().st_size, row
            assert (user.results / row.data).stat().st_size, row
        else:
            assert "could not be" not in row.reason, row


def assert_check_agrees(user, settings):
    done = user.shell("drivelab check")
    assert done.returncode in (0, 1, 3), done.stdout
    is_worse = "compare" in settings and any(
        user.table("changes").query("watched")["outcome"] == "worse"
    )
    is_missed = bool(re.search(r"\bmissed\b", done.stdout))
    assert (done.returncode == 1) == (is_worse or is_missed), done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds())
def test_a_combination_of_settings(seed, tmp_path):
    settings = settings_for(seed)
    print(yaml.safe_dump(settings, default_flow_style=None))
    user = User(tmp_path)
    user.add_old_results()
    measure_earlier(user, settings)
    user.configure(**settings)
    # With `compare`, only a named run is measured again.
    again = f"--config run={runs_of(settings)[-1]}" if "redo" in settings else ""
    renders = seed % RENDER_EVERY == 1
    user.type(f"drivelab run {'' if renders else '--until assemble'} {again}")

    assert_exhibits_are_whole(user)
    models = [drive for drive in settings["drives"] if "simulated" in drive]
    assert [speed for drive in models for speed in too_fast(user, drive)] == []
    text = user.html_text() if renders else user.report_source()
    assert re.findall(r".{0,60}\b(?:nan|inf)\b.{0,20}", text) == []
    assert impossible_in_text(text) == []
    if "compare" in settings or "limits" in settings:
        assert_check_agrees(user, settings)
