"""The checks that every step which can destroy data on a device must pass."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from drivelab.drives.device import encryption, own_filesystem
from drivelab.drives.device.exclusive import RunLock, exclusively, is_administrator
from drivelab.drives.device.own_filesystem import OwnFilesystem
from drivelab.drives.device.signatures import (
    UNKNOWN_DATA,
    find_signatures,
    is_blank,
    signature_within,
    starts_with_noise,
)
from drivelab.drives.linux.inventory import (
    BlockDevice,
    attribute,
    inspect_device,
    list_devices,
    name_of_node,
    node,
    partition_extents,
    partitions,
)
from drivelab.drives.linux.usage import Use, disks_beneath, disks_holding, uses
from drivelab.drives.settings import DriveSettings
from drivelab.system.errors import DrivelabError


@dataclass(frozen=True)
class Clearance:
    """Proof that the guards passed a moment ago."""

    device: BlockDevice
    descriptor: int | None
    """Open exclusively; None while our own mount or LUKS volume holds the device instead."""
    has_our_filesystem: bool


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turns the system's errors into ones that a user can act on."""
    try:
        yield
    except PermissionError as error:
        raise DrivelabError(
            f"{path}: permission denied. Run as root, or let this user read and write the "
            f"device: `sudo setfacl -m u:$USER:rw {path}`."
        ) from error
    except OSError as error:
        raise DrivelabError(
            f"{path} gave an error: {error.strerror or error}. It may be failing, locked or "
            "unplugged: check its cable, its power and `dmesg`, then run again. Finished "
            "conditions are kept."
        ) from error


@contextmanager
def gate(
    path: Path,
    destroy: str | None,
    *,
    lock: RunLock | None = None,
    writing: bool = True,
    releasing: bool = False,
) -> Iterator[Clearance]:
    """Check the device and hold it exclusively for one step, or refuse.

    `lock` is the caller's own, if it has one. `releasing` waives only the guard on contents.
    """
    with plain_errors(path), ExitStack() as held:
        device = inspect_device(path)
        _refuse_project_disk(device)
        if found := uses(device.name) if releasing else foreign_uses(device):
            raise _refusal(
                device,
                "; ".join(use.what for use in found),
                f"If this is the right drive, {found[0].remedy} first",
            )
        _refuse_wrong_identity(device, destroy)
        _refuse_unwritable(device)
        if (lock or held.enter_context(closing(RunLock(device)))).held_by_another():
            raise _refusal(device, "another drivelab is using it", "Let that run finish first")
        descriptor = None
        if not OwnFilesystem(device).holds_device:
            access = os.O_RDWR if writing else os.O_RDONLY
            descriptor = held.enter_context(exclusively(device, access))
        # While it is open, no other drive can take its name. Check that none did so before.
        _refuse_wrong_identity(inspect_device(device.path), destroy)
        foreign, ours = ([], False) if releasing else contents(device, mid_run=lock is not None)
        if foreign:
            raise _contents_refusal(device, foreign)
        yield Clearance(device, descriptor, ours)


def _refusal(device: BlockDevice, reason: str, remedy: str) -> DrivelabError:
    return DrivelabError(f"Refusing {device.path}: {reason}. {remedy}.")


def _contents_refusal(device: BlockDevice, foreign: list[str]) -> DrivelabError:
    remedy = f"Copy off what you need, then clear it with `drivelab release {device.path}`"
    return _refusal(device, "; ".join(foreign), remedy)


def contents_at_rest(device: BlockDevice) -> list[str]:
    """What is not ours on a device that no run is in the middle of. A run leaves it blank."""
    foreign, ours = contents(device)
    return foreign if foreign or ours or is_blank(device.path) else [f"it holds {UNKNOWN_DATA}"]


def refuse_unknown_data(path: Path) -> None:
    """Refuse a device that holds data. Only before a run starts: our own looks like ciphertext."""
    with plain_errors(path):
        device = inspect_device(path)
        if foreign := contents_at_rest(device):
            raise _contents_refusal(device, foreign)


def foreign_uses(device: BlockDevice) -> list[Use]:
    """Everything that uses the device, except our own mount and LUKS volume."""
    root, found = OwnFilesystem(device).root, uses(device.name)
    if mapping := encryption.our_mapping(device):
        ours = encryption.mapping_name(device)
        found = [use for use in found if use.mapping != ours] + uses(mapping)
    return [use for use in found if use.mount_point != root]


def contents(device: BlockDevice, *, mid_run: bool = False) -> tuple[list[str], bool]:
    """What the device holds that is not ours, and whether it holds our filesystem."""
    filesystem = OwnFilesystem(device)
    if filesystem.holds_device and not is_administrator():
        raise _refusal(device, "a run as root left it mounted", "Run as root to clear that away")
    if filesystem.mounted:
        # Not probed: that would empty the filesystem's caches in the middle of an experiment.
        return _describe_foreign_files(
            str(filesystem.root), own_filesystem.foreign_files_in(filesystem.root)
        ), True
    volume = node(filesystem.volume)
    signatures = find_signatures(volume)
    ours = any(own_filesystem.is_ours(signature) for signature in signatures)
    foreign = []
    if others := [str(other) for other in signatures if not own_filesystem.is_ours(other)]:
        foreign.append(f"it holds data that drivelab did not make ({', '.join(others)})")
    if (parts := partitions(device.name)) and (
        others or not _partitions_are_noise(device, mid_run)
    ):
        foreign.append(f"it has partitions ({', '.join(parts)})")
    if ours:
        foreign += _describe_foreign_files(
            "its filesystem", own_filesystem.foreign_files_on(volume)
        )
    return foreign, ours


def _describe_foreign_files(place: str, names: list[str]) -> list[str]:
    shown = ", ".join(map(repr, names[:3])) + (", …" if names[3:] else "")
    return [f"{place} has files that drivelab did not write ({shown})"] if names else []


def _partitions_are_noise(device: BlockDevice, mid_run: bool) -> bool:
    """On a large drive, the kernel often reads fio's noise as an Atari partition table.

    Mid-run, such partitions can outlast the noise: our hold keeps udev from reading it again.
    """
    if not mid_run and not starts_with_noise(device.path):
        return False
    extents = partition_extents(device.name)
    return not any(signature_within(device.path, *extent) for extent in extents)


def _refuse_project_disk(device: BlockDevice) -> None:
    places = {
        "the working directory": Path.cwd(),
        "the measurements in data/raw": Path.cwd() / "data" / "raw",
        "drivelab itself": Path(__file__),
    }
    disks = disks_beneath(device.name)
    for what, place in places.items():
        if disks & disks_holding(place):
            raise _refusal(
                device,
                f"its disk holds {what}",
                "Give a spare drive, or test this one harmlessly with `folder:`",
            )


def _refuse_wrong_identity(device: BlockDevice, destroy: str | None) -> None:
    # The right identity is not quoted: it would be pasted in without a look at the drive.
    remedy = "Find the drive in `drivelab drives`, and copy its device and identity from there"
    if not destroy:
        raise _refusal(device, "testing destroys all on it, and `destroy` is not set", remedy)
    if destroy != device.identity:
        reason = f"its identity is not {destroy!r}, which `destroy` names"
        if not device.serial:
            reason += " (with no serial number, it gets a new one whenever it is attached)"
        raise _refusal(device, reason, remedy)
    if device.serial:
        for other in list_devices():
            if other.identity == device.identity and other.name != device.name:
                reason = f"{other.path} has the same identity, so they cannot be told apart"
                raise _refusal(device, reason, "Disconnect one of them")


def _refuse_unwritable(device: BlockDevice) -> None:
    if device.read_only:
        raise _refusal(device, "it is read-only", "Check its write protection")
    if attribute(device.name, "queue/zoned") == "host-managed":
        raise _refusal(
            device,
            "it is a host-managed zoned drive (SMR or ZNS), which rejects random writes",
            "Give it a filesystem for zoned drives, such as btrfs or F2FS, and use `folder:`",
        )
    if name_of_node(device.path) != device.name:
        raise _refusal(device, "that name is missing or is another device's", "Repair /dev")
    if not os.access(device.path, os.R_OK | os.W_OK, effective_ids=True):
        raise PermissionError


def refuse_shared_disks(drives: Sequence[DriveSettings]) -> None:
    """Refuse a device that another entry names too, or that holds another entry's files."""
    for drive, other in permutations(drives, 2):
        name = name_of_node(drive.device) if drive.device else None
        if not name or (drive.host and other.host and drive.host != other.host):
            continue
        disks = disks_beneath(name)
        twin = name_of_node(other.device) if other.device else None
        if twin and disks & disks_beneath(twin):
            raise DrivelabError(
                f"Drives {drive.name!r} and {other.name!r} are on the same disk ({node(name)}), so "
                "each would overwrite the other. Keep one; to test it twice, use two `run` names."
            )
        for place in (other.folder, other.encrypted_folder, other.imported):
            if place and os.access(place, os.F_OK) and disks & disks_holding(place):
                raise DrivelabError(
                    f"Drive {drive.name!r} would erase {node(name)}, which holds {place} of drive "
                    f"{other.name!r}. Move that folder to another disk, or remove one entry."
                )
