"""The minute's test, from its guards to its raw data, with no project."""

from drivelab.drives.folder.files_at_risk import EXPENDABLE_OPTION, refusal
from drivelab.measure.agenda import Agenda
from drivelab.measure.executor import Execution
from drivelab.measure.progress import Progress
from drivelab.measure.repeats import Passes
from drivelab.measure.session import Session
from drivelab.measure.this_machine import machine_of
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.plan import Target
from drivelab.plans.steps import Rounds
from drivelab.runtime.stopping import postponed
from drivelab.settings.model import Settings
from drivelab.speed.fitting import FIXED, Overrides, fitted
from drivelab.stats.intervals import mean_of_speeds
from drivelab.store.attempt import Attempt
from drivelab.store.records import StoredPlan
from drivelab.values.units import MB, format_number

_EXPECTED_S, _MOST_PROBING_S = 50, 18


class _RowByRow(Progress):
    def end_rounds(self, rounds: Rounds, passes: Passes) -> None:
        for step in (step for step in rounds.steps if "test" in step.tags):
            own = passes[step.name]
            speeds, seconds = [p.bandwidth_bytes_per_s for p in own], [p.runtime_s for p in own]
            speed = mean_of_speeds(speeds, seconds).value
            mb_s, iops = format_number(speed / MB), format_number(speed / step.block_bytes)
            way = "read" if step.read_percent else "write"
            self.show(f"{step.tags['test']:<14}{way:<6}{mb_s:>7} MB/s{iops:>11} IOPS")


def measure_briefly(settings: Settings, spent_s: float = 0, *, expendable: bool = False) -> Agenda:
    """Stores `rated` and `sync` of the only drive. `spent_s` of the minute are gone already."""
    agenda = Agenda(settings, settings.drives[0])
    drive = agenda.drive

    def plans(overrides: Overrides) -> dict[str, StoredPlan]:
        requests = (settings.request(name, own) for name, own in overrides.items())
        return {each.name: agenda.planned(each, agenda.facts) for each in requests}

    with machine_of(drive) as machine:
        began_s = machine.now_s() - spent_s
        largest = [each for stored in plans(FIXED).values() for each in stored.plan.conditions]
        drive.check(space_bytes(largest))
        if drive.settings.folder and not expendable and (held := drive.files_at_risk()):
            raise refusal(drive.settings.folder, held, EXPENDABLE_OPTION)
        session = Session(drive, agenda.facts, machine, largest)
        try:
            drive.attach()
            with _RowByRow("speed", _EXPECTED_S) as progress:
                progress.begin_condition("looking at the drive")
                bytes_per_s = session.write_speed(progress)
                session.look_for_caps(progress, _MOST_PROBING_S)
                target = Target(agenda.facts, machine.host().cores)
                chosen = plans(fitted(session, target, bytes_per_s, machine.now_s() - began_s))
                _run(agenda, session, chosen, progress)
        finally:
            with postponed():
                drive.detach()
    return agenda


def _run(
    agenda: Agenda, session: Session, plans: dict[str, StoredPlan], progress: Progress
) -> None:
    progress.expect_further(sum(cost(each.plan.conditions).seconds for each in plans.values()))
    for name, stored in plans.items():
        attempt = Attempt(agenda.run_folder, name)
        attempt.store_plan(stored)
        progress.begin_condition(name)
        for condition in stored.plan.conditions:
            Execution(session, attempt, condition, progress).run()
