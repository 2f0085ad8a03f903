"""The checks before filling a volume completely, which destroys the files on a fake drive."""

import shutil
from pathlib import Path

from drivelab.drives.folder.files_at_risk import EXPENDABLE_OPTION, files_held, refusal
from drivelab.drives.folder.layers import inspect_folder
from drivelab.drives.volume import FolderVolume
from drivelab.runtime.errors import DrivelabError

SYSTEM_FOLDERS = tuple(map(Path, ["/", "/boot", "/boot/efi", "/usr", "/var", "/home"]))


def require_fillable(folder: Path, *, expendable: bool) -> FolderVolume:
    """The folder's volume, or a refusal. `expendable` waives only the guard on other files."""
    if not folder.is_dir():
        raise DrivelabError(f"{folder} is not a folder. Mount the drive, and name a folder on it.")
    volume = inspect_folder(folder, nocow=True)
    if reason := _why_never(folder, volume):
        raise DrivelabError(f"Refusing {folder}: {reason}.")
    if not expendable and (held := files_held(volume)):
        raise refusal(folder, held, EXPENDABLE_OPTION)
    return volume


def _why_never(folder: Path, volume: FolderVolume) -> str | None:
    if _holds_the_system(folder, volume):
        return (
            "it is on the drive that holds the operating system, which must not run out of "
            "space. Name a folder on the stick, card or drive to be tested"
        )
    if not volume.disks or volume.filesystem == "zfs" or volume.layers[:1] == ["zram"]:
        return (
            f"its filesystem ({volume.filesystem or 'unknown'}) does not lead straight to a "
            "drive. Attach the drive to this computer, and give it a filesystem such as exFAT"
        )
    if volume.thin and shutil.disk_usage(folder).total > volume.thin.safe_bytes():
        return (
            "it is on a virtual disk that grows as it is written, and could fill its host. Test "
            "the real drive from the host instead"
        )
    return None


def _holds_the_system(folder: Path, volume: FolderVolume) -> bool:
    # One folder for each filesystem, since looking at one takes seconds on macOS.
    systems = {each.stat().st_dev: each for each in SYSTEM_FOLDERS if each.is_dir()}
    return folder.stat().st_dev in systems or any(
        set(volume.disks) & set(inspect_folder(each).disks) for each in systems.values()
    )
