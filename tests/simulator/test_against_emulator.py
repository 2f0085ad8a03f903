"""Holds the simulator against real fio on two emulated drives, step by step."""

import json
from dataclasses import replace

import numpy as np
import pytest

from drivelab.results.study import Study
from drivelab.settings.reading import read_settings
from drivelab.simulator.models import MODELS
from drivelab.simulator.spec import Spec
from drivelab.system import shipped
from drivelab.tidy.runs import tidy_drive
from drivelab.values.units import GB, MB, MIB
from rehearsal.running import rehearse
from rig import study_of, table_of

EXAMPLE = shipped.ROOT / "data" / "example"
STEP = ["experiment", "condition", "measurement", "direction"]

# Twins of two emulated drives, from their parameters. A 4 KiB request keeps one of four dies busy.
PLAIN = Spec(
    label="Like the emulated plain",
    capacity=32 * MIB,
    flash=38_010_880,
    link="FUSE",
    link_speed=GB,
    read_speed=20 * MB,
    write_speed=16 * MB,
    read_latency_s=4 * 4096 / (20 * MB),
    write_latency_s=4 * 4096 / (16 * MB),
    buffer=0,
    mixing=0,
    noise=0.002,
    dip=0.3,
    reports=frozenset({"flash-size", "flash-writes", "temperature"}),
)
SLC_CACHE = replace(
    PLAIN,
    label="Like the emulated slc-cache",
    capacity=64 * MIB,
    flash=76_021_760,
    write_speed=6 * MB,
    write_latency_s=4 * 4096 / (18 * MB),
    cache=((24 * MIB, 18 * MB),),
    fold_speed=6 * MB,
    cache_shrinks=False,
    rests_after_s=0.25,
)


@pytest.fixture(autouse=True)
def _twins(monkeypatch):
    monkeypatch.setitem(MODELS, "plain", PLAIN)
    monkeypatch.setitem(MODELS, "slc-cache", SLC_CACHE)


def speed_ratios(simulated, real):
    speeds = [
        table_of(study, "measurements").dropna(subset="throughput_mb_s").set_index(STEP)
        for study in (simulated, real)
    ]
    assert sorted(speeds[0].index) == sorted(speeds[1].index)
    return speeds[0]["throughput_mb_s"] / speeds[1]["throughput_mb_s"]


def written_by(study, measurement, times_s):
    log = table_of(study, "progress").query("measurement == @measurement")
    return np.interp(times_s, log["time_s"], log["done_bytes"])


def recorded(name, experiment):
    """The example's recording, and the simulator's run of the same parameters."""
    plan = json.loads((EXAMPLE / name / "quick" / experiment / "plan.json").read_text())
    drive = {"name": name, "emulated": name, "experiments": [experiment]}
    settings = read_settings([], {"stored": EXAMPLE, "run": "quick", "drives": [drive]})
    real = Study(settings, {name: tidy_drive(settings, settings.drives[0])})
    return rehearse(name, "quick", experiments={experiment: plan["parameters"]}).study, real


@pytest.mark.parametrize(
    ("name", "experiment"),
    [("plain", "consistency"), ("plain", "trim-scan"), ("slc-cache", "sustained")],
)
def test_every_step_is_near_the_recording(name, experiment):
    ratios = speed_ratios(*recorded(name, experiment))
    assert ratios.between(0.85, 1.15).all(), ratios.to_string()
    assert ratios.median() == pytest.approx(1, abs=0.05)


def test_the_cache_fills_when_the_recorded_one_did():
    times_s = [0.5, 1, 1.5, 2, 3, 4]
    simulated, real = (written_by(s, "write", times_s) for s in recorded("slc-cache", "sustained"))
    assert simulated == pytest.approx(real, rel=0.05)


# With no further runs, whose number would depend on when each log happens to settle.
ONE_RUN = {"time": 6, "steady_limit": 0, "spare_percents": [], "amplification_time": 2}


@pytest.mark.fuse
@pytest.mark.parametrize(
    ("name", "experiments"),
    [
        ("plain", {"consistency": ONE_RUN}),
        ("slc-cache", {"sustained": {"size": "40MiB", "time": 10, "rests": [3], "probe_time": 2}}),
    ],
)
@pytest.mark.slow
def test_every_step_is_near_a_live_run(tmp_path, name, experiments):
    drives = [{"name": name, "emulated": name}]
    real = study_of(tmp_path, scale="quick", drives=drives, experiments=experiments)
    ratios = speed_ratios(rehearse(name, "quick", experiments=experiments).study, real)
    assert ratios.between(0.85, 1.15).all(), ratios.to_string()
