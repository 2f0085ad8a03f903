"""The capacity test of one folder, from its guards to its verdict, with no project."""

import shutil
from pathlib import Path

from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.folder.filling import require_fillable
from drivelab.drives.settings import DriveSettings
from drivelab.measure.capacity.filling import fill_and_verify
from drivelab.measure.capacity.verdict import CapacityResult, judge
from drivelab.measure.this_machine import machine_of
from drivelab.runtime.errors import DrivelabError
from drivelab.runtime.stopping import postponed


def check_capacity(folder: Path, *, expendable: bool = False) -> CapacityResult:
    drive, evidence, notes = FolderDrive(DriveSettings(name="capacity", folder=folder)), None, []
    with machine_of(drive, with_fio=False):
        # Checked only now, since the drive could have been unmounted while we awaited the lock.
        volume = require_fillable(folder, expendable=expendable)
        try:
            try:
                drive.attach()
                usage = shutil.disk_usage(folder)
                evidence = fill_and_verify(drive, volume, usage.total, usage.free)
            finally:
                with postponed():
                    drive.detach()
        except DrivelabError as error:
            # A fake may wreck its filesystem, and so the clean-up. The verdict still stands.
            if not evidence:
                raise
            notes.append(f"The test files could not be removed. {error}")
    reserved_bytes = usage.total - usage.used - usage.free
    verdict = judge(evidence, usage.total, reserved_bytes, volume.drive_bytes)
    return verdict.model_copy(update={"notes": verdict.notes + notes})
