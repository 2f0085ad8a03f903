"""A condition may pause for a restart more than once."""

from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.plans import steps as s
from drivelab.plans.plan import Condition
from drivelab.settings.reading import read_settings


def test_each_restart_is_passed_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRIVELAB_LOCK", str(tmp_path / "lock"))
    settings = read_settings([], {"scale": "smoke", "experiments": ["road"]})
    (task,) = Agenda(settings, settings.drives[0]).tasks
    idle = [s.Idle(name=name, seconds=0.01) for name in "abc"]
    steps = [idle[0], s.Restart(), idle[1], s.Restart(), idle[2]]
    plan = task.stored.plan.model_copy(update={"conditions": [Condition(name="c", steps=steps)]})
    task.attempt.store_plan(task.stored.model_copy(update={"plan": plan}))
    ended = [measure(Agenda(settings, settings.drives[0])) for _ in range(3)]
    assert ended == [False, False, True]
    assert [record.step for record in task.attempt.manifest("c").steps] == steps
