"""Runs the library's own plans, executor, store and tidying on simulated drives."""

import contextlib
import io
import tempfile
import time
from dataclasses import dataclass, field

from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.measure.preview import expectation
from drivelab.plans.cost import cost, space_bytes
from drivelab.results.study import Study
from drivelab.settings.reading import read_settings
from drivelab.simulator.models import FOLDERS, MEMBERS, MODELS, REVIEWS, TODAY, VOLUMES
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.tidy.runs import tidy_drive

DRIVES = REVIEWS | TODAY | FOLDERS | VOLUMES


@dataclass
class Outcome:
    """What one drive's run took, beside its plan's estimate and its limit."""

    planned_s: float = 0
    planned_bytes: float = 0
    seconds: float = 0
    written_bytes: float = 0
    credits_lasted: tuple = ()
    """Of a capped volume: whether its burst credits for bytes, and for requests, never ran out."""
    errors: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    """Experiments that need more space than a folder has free."""


@dataclass
class Rehearsal:
    scale: str
    study: Study
    outcomes: dict
    cpu_s: dict


def planned(agenda):
    """The seconds that `drivelab plan` expects, and the bytes that it promises not to exceed."""
    speed, _ = expectation(agenda.listed, agenda.facts, agenda.run_folder.parent)
    expected = cost(agenda.with_trial(agenda.tasks_at(speed)), speed)
    return expected.seconds, cost(agenda.with_trial(agenda.tasks)).most_bytes


def _values(name, scale, seed, experiments):
    drive = {"name": name, "simulated": name, "parameters": {"seed": seed}}
    members = []
    if MODELS[name].members and (experiments is None or "hybrid" in experiments):
        members = [drive | {"name": m, "simulated": m, "experiments": ["hybrid"]} for m in MEMBERS]
        drive["members_alone"] = dict(zip(("fast", "slow"), MEMBERS, strict=True))
    values = {"scale": scale, "drives": [drive, *members]}
    return values | ({"experiments": experiments} if experiments else {})


def _measure(settings, listed):
    """Experiments for which a folder has no room are left out."""
    whole, outcome = Agenda(settings, listed), Outcome()
    room = whole.drive.free_bytes() if whole.drive.is_folder else whole.facts.capacity_bytes
    needs = {task.attempt.name: space_bytes(task.conditions) for task in whole.tasks}
    outcome.refused = [name for name, size in needs.items() if size > room]
    fitting = [each for each in settings.requests(listed) if each.name not in outcome.refused]
    agenda = Agenda(settings, listed, fitting)
    outcome.planned_s, outcome.planned_bytes = planned(agenda)
    try:
        measure(agenda)
    except DrivelabError as error:
        outcome.errors.append(str(error))
    outcome.seconds = agenda.drive.device.now_s
    outcome.written_bytes = agenda.drive.device.counters["written_bytes"]
    if (spec := agenda.drive.device.spec).speed_cap:
        was_full = {each.rate: each.was_full for each in agenda.drive.device.throttle.buckets}
        outcome.credits_lasted = not was_full[spec.speed_cap.rate], not was_full[spec.iops_cap.rate]
    return outcome


def _rehearse(files, values):
    """Simulate, store and tidy, in a temporary folder."""
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        settings = read_settings(files, values)
        began_s = time.process_time()
        with contextlib.redirect_stderr(io.StringIO()):
            outcomes = {listed.name: _measure(settings, listed) for listed in settings.drives}
        measured_s = time.process_time()
        study = Study(settings, {each.name: tidy_drive(settings, each) for each in settings.drives})
    cpu_s = {"measuring": measured_s - began_s, "tidying": time.process_time() - measured_s}
    return Rehearsal(settings.scale, study, outcomes, cpu_s)


def rehearse(name, scale="review", seed=1, experiments=None):
    """`experiments` is as in a settings file: names, or overrides by name."""
    return _rehearse([], _values(name, scale, seed, experiments))


def rehearse_reviews():
    return _rehearse([shipped.ROOT / "config" / "reviews.yaml"], {})
