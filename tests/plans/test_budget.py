"""What plans are expected to take, and the default run's promise on any drive."""

import pytest

from drivelab.drives.settings import DriveSettings
from drivelab.measure.agenda import Agenda
from drivelab.plans.cost import assumed_speed, cost, space_bytes
from drivelab.plans.plan import Condition
from drivelab.plans.steps import Fio
from drivelab.settings.model import Settings, default_experiments
from drivelab.values.units import GB, GIB, MB, MIB, TB
from rig import plan_of

FOLDER = {"cannot": dict.fromkeys(["erase", "trim", "switch-discard", "encrypt"], "No.")}


def agenda_in_folder(model, scale):
    settings = Settings(scale=scale, drives=[{"name": "d", "simulated": model}])
    return Agenda(settings, settings.drives[0])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("model", ["gen5-folder", "sata-8tb-folder", "usb-stick-folder"])
def test_the_default_run_needs_2_gib_30_gb_and_5_minutes_at_most(model):
    agenda, reporting_s = agenda_in_folder(model, "quick"), 45
    assert 10 * GB < cost(agenda.with_trial(agenda.tasks)).most_bytes <= 30 * GB
    assert space_bytes(agenda.conditions) <= 2 * GIB
    for speed in (10 * MB, 100 * MB, 400 * MB, GB):
        assert cost(agenda.with_trial(agenda.tasks_at(speed)), speed).seconds + reporting_s < 300


@pytest.mark.parametrize(
    ("drive", "mb_s"),
    [
        ({"folder": "a"}, 400),
        ({"folder": "a", "spec": {"rated_write_mb_s": 5000}}, 5000),
        ({"emulated": "hybrid-slow"}, 6),
        ({"emulated": "plain", "parameters": {"write_speed": "9 MB"}}, 9),
    ],
)
def test_time_and_wear_follow_the_speed_that_the_settings_give(drive, mb_s):
    def spent(**limit):
        shape = {"pattern": "sequential", "block_bytes": MIB, "span_bytes": 8000 * MIB}
        steps = [Fio(name="w", read_percent=0, **shape, **limit)]
        speed = assumed_speed(DriveSettings(name="a", **drive))
        return cost([Condition(name="c", steps=steps)], speed)

    assert spent(seconds=10).written_bytes == 10 * mb_s * MB
    assert spent().seconds == pytest.approx(8000 * MIB / (mb_s * MB), abs=0.5)


@pytest.mark.parametrize("scale", ["smoke", "quick", "thorough", "review"])
def test_in_a_folder_no_speed_can_exceed_the_limit(scale):
    for name in [*default_experiments(), "pts", "load", "working-set", "apps"]:
        assert cost(plan_of(name, scale, 8 * TB, "folder", FOLDER).conditions).bounded, name


def test_thorough_keeps_to_its_bytes_and_the_free_space():
    agenda = agenda_in_folder("30tb-folder", "thorough")
    assert cost(agenda.with_trial(agenda.tasks)).most_bytes <= 800 * GB
    small = plan_of("sustained", "thorough", 8 * TB, "folder", FOLDER | {"free_bytes": 50 * GB})
    assert space_bytes(small.conditions) <= 30 * GB


@pytest.mark.parametrize("kind", ["folder", "device"])
def test_load_working_set_and_apps_write_5_gb_at_most(kind):
    plans = [plan_of(name, "quick", 8 * TB, kind) for name in ("load", "working-set", "apps")]
    total = cost([each for plan in plans for each in plan.conditions])
    assert total.most_bytes <= 5 * GB
