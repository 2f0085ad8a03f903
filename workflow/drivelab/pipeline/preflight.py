"""Everything that can be refused before anything runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drivelab.measure.agenda import Agenda
from drivelab.measure.preview import preview
from drivelab.measure.this_machine import is_this_machine
from drivelab.pipeline.outputs import RESULTS
from drivelab.settings.model import ListedDrive, Settings
from drivelab.store.attempt import attempts_in
from drivelab.system.errors import DrivelabError, say
from drivelab.system.versions import require


@contextmanager
def errors_named_for(drive: ListedDrive) -> Iterator[None]:
    try:
        yield
    except DrivelabError as error:
        raise DrivelabError(f"{drive.name}: {error}") from None


def check_runs_exist(settings: Settings, *, measuring: bool) -> None:
    for run in settings.reported_runs if settings.compare or settings.stored else []:
        stored = any(
            (settings.store_of(drive) / drive.name / run).is_dir() for drive in settings.drives
        )
        if not stored and not (measuring and run == settings.run_name):
            stores = {settings.store_of(drive) for drive in settings.drives}
            known = sorted({path.name for store in stores for path in store.glob("*/*/")})
            raise DrivelabError(
                f"{'compare' if settings.compare else 'run'}: no listed drive has a stored run "
                f"named {run!r}. Stored runs: {', '.join(known) or 'none'}."
            )


def _notice_another_drive(agenda: Agenda) -> None:
    """Warn or stop if a finished run's folder now lies on a different drive."""
    listed, run = agenda.listed, agenda.run_folder.name
    if not (listed.folder and listed.folder.is_dir() and is_this_machine(listed.host)):
        return
    try:
        stored = next(
            attempt.manifest(condition)
            for attempt in attempts_in(agenda.run_folder)
            for condition in attempt.finished()
        )
        if stored.identity == agenda.drive.facts().identity:
            return
    except (DrivelabError, StopIteration):
        return  # The report needs no drive, and tidying names any damage.
    cause = f"Run {run} was measured on another drive than the one now under {listed.folder}."
    remedy = "To measure this one, give it another `name`, or choose a new `run`."
    # Here no drive was swapped: the project was moved or copied, or the mount point is empty.
    is_fixed_disk = listed.folder.stat().st_dev in (Path().stat().st_dev, Path("/").stat().st_dev)
    if is_fixed_disk or not is_this_machine(stored.host.name):
        say(f"{listed.name}: {cause} The results are of that other drive. {remedy}")
    else:
        raise DrivelabError(
            f"{cause} {remedy} To report on the earlier one, add `--config stored=data/raw`."
        )


def check_stored(settings: Settings) -> None:
    """Stop where the settings disagree with what is stored, or name something that is not there."""
    check_runs_exist(settings, measuring=any(map(settings.requests, settings.drives)))
    for drive in settings.drives:
        with errors_named_for(drive):
            if drive.imported and not drive.imported.exists():
                raise DrivelabError(f"`imported` names {drive.imported}, which does not exist.")
            if drive.imported and drive.imported.resolve() == RESULTS.resolve():
                raise DrivelabError(
                    f"`imported` names {RESULTS}/, where drivelab writes its own files. Rename "
                    "your folder, or work in another with `--directory`."
                )
            agenda = Agenda(settings, drive)
            if not agenda.has_work and settings.requests(drive):
                _notice_another_drive(agenda)


def require_quarto() -> None:
    try:
        require("quarto")
    except DrivelabError as error:
        raise DrivelabError(
            f"{error} Only the report needs it: `--until measure` measures without it, and "
            "`--until collect` makes the tables and charts too."
        ) from None


def preflight(settings: Settings, *, is_local: bool) -> list[str]:
    """The preview of each drive that has work. `is_local` is False when Slurm runs the jobs."""
    agendas = [Agenda(settings, drive) for drive in settings.drives]
    for agenda in agendas:
        with errors_named_for(agenda.listed):
            if agenda.is_renamed and is_this_machine(agenda.listed.host):
                agenda.facts  # noqa: B018
    agendas = [agenda for agenda in agendas if agenda.has_work]
    if any(agenda.listed.device for agenda in agendas):
        from drivelab.drives.device.guards import refuse_shared_disks

        refuse_shared_disks([drive for drive in settings.drives if is_this_machine(drive.host)])
    previews = []
    for agenda in agendas:
        drive = agenda.listed
        with errors_named_for(drive):
            if drive.host and not is_local:
                agenda.require_confirmation(is_new=agenda.starts_anew)
                previews.append(f"{drive.name}: to be checked and measured on {drive.host}")
                continue
            if not is_this_machine(drive.host):
                continue
            if not drive.simulated:
                require("fio")
            try:
                agenda.check()
                text = preview(agenda)
                previews.append(
                    f"{text.splitlines()[0]}, which takes seconds" if drive.simulated else text
                )
            except DrivelabError:
                # A drive that broke off earlier must not hold up the others; its own job says why.
                if agenda.starts_anew or len(settings.drives) == 1:
                    raise
    return previews
