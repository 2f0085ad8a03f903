"""The best erase that a device offers, and TRIM. The caller passes the guards first."""

import fcntl
import json
import os
import re
import struct
import sys
from contextlib import suppress
from typing import Any

from drivelab.drives.base import Erasure
from drivelab.drives.device.exclusive import is_administrator
from drivelab.drives.linux.inventory import BlockDevice, attribute
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import ToolFailedError, find_tool, run_tool

PASSWORD = "drivelab"


def _states(device: BlockDevice) -> set[str]:
    """Which of ATA security's supported, enabled, locked, frozen and expired hold."""
    identification = run_tool("hdparm", "-I", device.path)
    section = re.search(r"^Security:.*\n((?:[ \t].*\n?)*)", identification, re.MULTILINE)
    pattern = r"^\s*(supported|enabled|locked|frozen|expired)(?:: security count)?\s*$"
    return set(re.findall(pattern, section[1], re.MULTILINE)) if section else set()


def _unlocking(device: BlockDevice) -> str:
    commands = (
        f"`hdparm --user-master u --security-{action} {PASSWORD} {device.path}`"
        for action in ("unlock", "disable")
    )
    return " and then ".join(commands)


def _why_not_erasable(device: BlockDevice) -> str | None:
    if device.link != "SATA":
        return (
            f"it is connected by {device.link or 'an unknown link'}, and a USB bridge or a RAID "
            "controller can leave a drive locked for good. Use a SATA port"
        )
    if not is_administrator():
        return "that needs root. Run as root"
    states = _states(device)
    if "supported" not in states:
        return "the drive does not offer it. Try another drive"
    if "expired" in states:
        return "it has had too many wrong passwords. Switch its power off and on"
    if states & {"enabled", "locked"}:
        return f"it has a password. If an interrupted erase set that, run {_unlocking(device)}"
    if "frozen" in states:
        return (
            "it is frozen, as most firmware leaves drives at start-up. Suspend and wake the "
            "machine, or replug the drive's power"
        )
    return None


def secure_erase(device: BlockDevice) -> None:
    def security(action: str) -> None:
        command = ("hdparm", "--user-master", "u", f"--security-{action}", PASSWORD, device.path)
        run_tool(*command, timeout_s=None)

    # Print the password before erasing, in case the power fails during the erase.
    rescue = f"The temporary password is {PASSWORD!r}: if it stays set, run {_unlocking(device)}."
    print(f"Erasing {device.path}; keep it powered. {rescue}", file=sys.stderr, flush=True)
    try:
        # hdparm can exit with 0 when the drive rejects a command, so ask the drive after each.
        security("set-pass")
        if "enabled" not in _states(device):
            raise DrivelabError(
                "The drive did not take the password, so it was not erased. Set `erase: discard`."
            )
        security("erase")
        if "enabled" in _states(device):
            raise DrivelabError("The drive kept its password, so the erase did not finish.")
    except BaseException as error:
        for action in ("unlock", "disable"):
            with suppress(DrivelabError):
                security(action)
        if isinstance(error, DrivelabError):
            raise DrivelabError(f"Erasing {device.path} failed. {rescue} {error}") from error
        raise


# Bits of the controller's OACS and FNA fields.
_HAS_FORMAT, _MANAGES_NAMESPACES = 0b10, 0b1000
_REACHES_ALL_NAMESPACES = 0b11
_TIMEOUT_MS = 3_600_000


def _ask(command: str, device: BlockDevice, *options: str) -> Any:
    # Always through the namespace's own node: nvme0 need not be the controller of nvme0n1.
    return json.loads(run_tool("nvme", command, device.path, "--output-format=json", *options))


def _namespace(device: BlockDevice) -> int:
    return int(attribute(device.name, "nsid") or device.name.rpartition("n")[2])


def _can_format(device: BlockDevice) -> bool:
    """Whether the drive has the Format command. Raises if it would erase other namespaces."""
    controller = _ask("id-ctrl", device)
    if not controller["oacs"] & _HAS_FORMAT:
        return False
    if controller["fna"] & _REACHES_ALL_NAMESPACES and controller["nn"] != 1:
        # A namespace that is not attached holds data too.
        scope = ["--all"] if controller["oacs"] & _MANAGES_NAMESPACES else []
        # As text, since list-ns has no JSON up to nvme-cli 1.14.
        listing = run_tool("nvme", "list-ns", device.path, *scope)
        listed = {int(nsid, 16) for nsid in re.findall(r"^\[ *\d+\]:(\w+)", listing, re.MULTILINE)}
        if listed != {_namespace(device)}:
            raise DrivelabError(
                f"Refusing {device.path}: an NVMe format of this drive would erase its other "
                "namespaces too. Set `erase: discard`, which stays within this one."
            )
    return True


def _force() -> list[str]:
    """`--force`, since nvme-cli would see our own hold as a use. Before 1.10 it has no check."""
    # Only the first line counts: the second gives libnvme's version.
    is_old = re.match(r"nvme version (0\.|1\.\d\b)", run_tool("nvme", "version"))
    return [] if is_old else ["--force"]


def format_namespace(device: BlockDevice) -> None:
    # Repeat the current layout: the defaults would change the block size or drop the metadata.
    current = _ask("id-ns", device)
    layout, protection = current["flbas"], current["dps"]
    try:
        run_tool(
            *("nvme", "format", device.path, f"--namespace-id={_namespace(device)}", "--ses=1"),
            *(f"--lbaf={layout & 0xF | layout >> 1 & 0x30}", f"--ms={layout >> 4 & 1}"),
            *(f"--pi={protection & 7}", f"--pil={protection >> 3 & 1}"),
            *_force(),
            f"--timeout={_TIMEOUT_MS}",
            timeout_s=None,
        )
    except ToolFailedError as error:
        # Before 2.5, nvme-cli can fail to reset the block size after a format that succeeded.
        # We keep the block size, so that step has nothing to do.
        if "Success formatting namespace" in error.output:
            return
        raise DrivelabError(
            f"{device.path} did not accept an NVMe format. Some firmware blocks it until the "
            f"machine has been suspended and woken; or set `erase: discard`. {error}"
        ) from error


NO_TRIM = "The drive does not accept TRIM over this link. A direct SATA or NVMe port may allow it."
_BLKDISCARD = 0x1277


def why_no_format(device: BlockDevice) -> str | None:
    """Why this machine cannot send an NVMe format command, if it cannot."""
    if device.link != "NVMe" or (is_administrator() and find_tool("nvme")):
        return None
    return "An NVMe format, which erases more surely than a discard, needs root and nvme-cli."


def choose_erasure(device: BlockDevice, wanted: str) -> Erasure:
    """Refuses a method that would be unsafe, rather than quietly using a weaker one."""
    if wanted == "ata-secure-erase":
        if reason := _why_not_erasable(device):
            raise DrivelabError(
                f"Refusing an ATA secure erase of {device.path}: {reason}, or set `erase: discard`."
            )
        return "ata-secure-erase"
    may_format = wanted == "auto" and device.link == "NVMe" and not why_no_format(device)
    if may_format and _can_format(device):
        return "nvme-format"
    return "discard" if device.supports_trim else "none"


def erase(device: BlockDevice, descriptor: int, wanted: str) -> Erasure:
    method = choose_erasure(device, wanted)
    if method == "nvme-format":
        format_namespace(device)
    elif method == "ata-secure-erase":
        secure_erase(device)
    elif method == "discard":
        trim(device, descriptor, 0, device.size_bytes)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    return method


def require_trimmable(device: BlockDevice, offset_bytes: int, length_bytes: int) -> None:
    if not device.supports_trim:
        raise DrivelabError(f"{device.path}: {NO_TRIM}")
    inside = 0 <= offset_bytes <= offset_bytes + length_bytes <= device.size_bytes
    if not inside or offset_bytes % device.block_bytes or length_bytes % device.block_bytes:
        raise DrivelabError(
            f"Cannot TRIM {length_bytes} bytes at {offset_bytes} of {device.path}: give whole "
            f"blocks of {device.block_bytes} bytes, within its {device.size_bytes}."
        )


def trim(device: BlockDevice, descriptor: int, offset_bytes: int, length_bytes: int) -> None:
    require_trimmable(device, offset_bytes, length_bytes)
    if length_bytes:
        fcntl.ioctl(descriptor, _BLKDISCARD, struct.pack("=QQ", offset_bytes, length_bytes))
