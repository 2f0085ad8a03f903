"""The minute's test, from its guards to its raw data, with no project."""

from drivelab.drives.folder.files_at_risk import EXPENDABLE_OPTION, refusal
from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure_checked
from drivelab.measure.this_machine import machine_of
from drivelab.settings.model import Settings

# The card shows only etcd's test, so Ceph's is as brief as it can be.
_SYNC = {"etcd_time": 4, "span": "4MiB", "workers": [1], "rounds": 1, "pass_time": "200ms"}
_OVERRIDES = {"rated": {}, "sync": _SYNC}


def measure_briefly(settings: Settings, *, expendable: bool = False) -> Agenda:
    """Stores `rated` and `sync` of the only drive."""
    (listed,) = settings.drives
    agenda = Agenda(settings, listed, [settings.request(*each) for each in _OVERRIDES.items()])
    with machine_of(agenda.drive) as machine:
        agenda.check_drive()
        if listed.folder and not expendable and agenda.files_at_risk:
            raise refusal(listed.folder, agenda.files_at_risk, EXPENDABLE_OPTION)
        measure_checked(agenda, machine)
    return agenda
