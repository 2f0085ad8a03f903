"""A user's files that a test could destroy: a fake drive overwrites them once it is really full."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from drivelab.drives.folder.layers import inspect_folder, others_on_the_drive
from drivelab.drives.folder.subfolder import MARKER
from drivelab.drives.health.query import read_health
from drivelab.drives.volume import FolderVolume
from drivelab.system.errors import DrivelabError

EXPENDABLE_OPTION = "--files-are-expendable"
# What Linux, macOS and Windows put on an empty volume by themselves.
_HOUSEKEEPING = re.compile(
    r"System Volume Information|desktop\.ini|aquota\.(user|group)"
    r"|\.(DS_Store|Spotlight-V100|fseventsd|TemporaryItems|metadata_never_index.*|_.*)"
    r"|\.(DocumentRevisions-V100|VolumeIcon\.icns|journal(_info_block)?)",
    re.IGNORECASE,
)
# Ten, and a file of orphans since e2fsprogs 1.47.
_EXT4_OWN_INODES = 11


def may_be_fake(volume: FolderVolume) -> bool:
    """Whether it lies on a stick or card: a drive on USB or in a slot, with no health data."""
    return not all(map(read_health, volume.portable_disks))


def files_held(volume: FolderVolume) -> str | None:
    """The first sign that the volume's drive holds a user's files, as a clause."""
    if volume.top is None:
        return "only a part of its volume is mounted here, so it may hold files that are not seen"
    if path := next(_files(volume.top), None):
        return f"its volume holds files, such as {str(path)!r}"
    if others := others_on_the_drive(volume):
        return f"its drive also holds {others[0]}"
    if set(volume.portable_disks) & set(volume.backing_disks):
        return "it is a disk image, on a drive that may hold other files"
    return None


def refusal(folder: Path, held: str, agreement: str) -> DrivelabError:
    """`held` is from `files_held`, and `agreement` is the option that accepts the risk."""
    return DrivelabError(
        f"Refusing {folder}: {held}. If the drive is a fake, with less room than it claims, this "
        "test can destroy what it holds. Copy off what you need, then format the drive or add "
        f"`{agreement}`."
    )


def _files(folder: Path) -> Iterator[Path]:
    """Every file that is neither ours nor the system's. An unreadable folder counts as one."""
    try:
        entries = list(os.scandir(folder))
    except PermissionError:
        if not _is_unused_system_folder(folder):
            yield folder
        return
    for entry in entries:
        path = Path(entry.path)
        is_ours = entry.name.startswith("drivelab-") and os.path.lexists(path / MARKER)
        if is_ours or _HOUSEKEEPING.fullmatch(entry.name):
            continue
        yield from _files(path) if entry.is_dir(follow_symlinks=False) else [path]


def _is_unused_system_folder(folder: Path) -> bool:
    """A new volume has folders that only root can list, so counts must show that they are empty."""
    if folder.name == "lost+found":
        counts = os.statvfs(folder)
        seen = sum(len(folders) + len(files) for _, folders, files in folder.parent.walk())
        return counts.f_files - counts.f_ffree <= seen + _EXT4_OWN_INODES
    # Each user's trash is a subfolder, which adds a link.
    return folder.name == ".Trashes" and folder.stat().st_nlink <= 2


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
