"""Measures all that remains on one drive, and leaves it clean whatever happens."""

from collections.abc import Callable

from drivelab.drives.folder.files_at_risk import EXPENDABLE_OPTION, refusal
from drivelab.drives.machine import Machine
from drivelab.measure.agenda import Agenda, Task
from drivelab.measure.executor import Execution
from drivelab.measure.progress import Progress
from drivelab.measure.this_machine import machine_of
from drivelab.measure.transfers import Session
from drivelab.plans.cost import assumed_speed, cost
from drivelab.settings.model import Settings
from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import postponed
from drivelab.system.versions import require

type Remark = Callable[[str], str]
"""What to print once the named experiment is stored. Nothing is measured while it runs."""


def measure(agenda: Agenda, remark: Remark = lambda _: "") -> bool:
    """True when all is stored; False when it has paused for a restart."""
    if not agenda.has_work:
        return True
    if not agenda.listed.simulated:
        require("fio")
    with machine_of(agenda.drive) as machine:
        agenda.check()
        return _measure_checked(agenda, machine, remark)


def _measure_checked(agenda: Agenda, machine: Machine, remark: Remark = lambda _: "") -> bool:
    """Measure an agenda that has already passed the safety guards."""

    def is_paused() -> bool:
        return any(t.attempt.is_paused(each.name) for t in agenda.tasks for each in t.conditions)

    if not agenda.conditions:
        _store_plans(agenda.tasks)
        return True
    promised_bytes = cost(agenda.with_trial(agenda.tasks)).most_bytes
    session = Session(agenda.drive, agenda.facts, machine, promised_bytes)
    try:
        agenda.drive.attach(keep_files=is_paused())
        tasks = agenda.tasks
        # The trial would clear away the files that wait for a restart.
        if agenda.trial and not is_paused():
            session.find_rough_speed(agenda.trial)
            tasks = agenda.tasks_at(session.rough_bytes_per_s)
        _store_plans(tasks)
        return _run_tasks(tasks, session, remark)
    finally:
        with postponed():
            agenda.drive.detach(keep_files=is_paused())


def _store_plans(tasks: list[Task]) -> None:
    for task in tasks:
        if task.is_new:
            task.attempt.store_plan(task.stored)


def _run_tasks(tasks: list[Task], session: Session, remark: Remark) -> bool:
    queue = [(task.attempt, each) for task in tasks for each in task.conditions]
    # One that waits for a restart goes first: any other would clear its files away.
    queue.sort(key=lambda entry: not entry[0].is_paused(entry[1].name))
    listed, last = session.drive.settings, dict(queue)
    expected_s = cost((each for _, each in queue), assumed_speed(listed)).seconds
    # A simulation takes seconds, whatever its plan would take.
    with Progress(listed.name, expected_s, quiet=bool(listed.simulated)) as progress:
        for attempt, condition in queue:
            where = f"{attempt.name}/{condition.name}"
            progress.begin_condition(where)
            try:
                if not Execution(session, attempt, condition, progress).run():
                    return False
            except (DrivelabError, OSError) as error:
                raise DrivelabError(f"{where}: {error}") from None
            if condition is last[attempt] and (text := remark(attempt.name)):
                progress.show(text)
    return True


# The card shows only etcd's test, so Ceph's is as brief as it can be.
_BRIEF_SYNC = {"etcd_time": 4, "span": "4MiB", "workers": [1], "rounds": 1, "pass_time": "200ms"}
BRIEF_TESTS = {"rated": {}, "sync": _BRIEF_SYNC}


def measure_briefly(settings: Settings, *, expendable: bool = False) -> Agenda:
    """Store `rated` and `sync` of the only drive, for `drivelab speed`."""
    (listed,) = settings.drives
    agenda = Agenda(settings, listed, [settings.request(*each) for each in BRIEF_TESTS.items()])
    with machine_of(agenda.drive) as machine:
        agenda.check_drive()
        if listed.folder and not expendable and agenda.files_at_risk:
            raise refusal(listed.folder, agenda.files_at_risk, EXPENDABLE_OPTION)
        _measure_checked(agenda, machine)
    return agenda
