"""Real encryption under a throwaway key, which only the kernel ever keeps."""

import fcntl
import os
import secrets
import struct
import tempfile
from pathlib import Path
from typing import Literal

from drivelab.drives.linux.inventory import SYS_BLOCK, BlockDevice, attribute, related
from drivelab.system.tools import find_tool, run_tool

type Method = Literal["LUKS", "fscrypt"]

NO_ENCRYPTION = "Encryption needs cryptsetup and device-mapper, or fscrypt."
_KEY_BYTES = 64
# From linux/fscrypt.h.
_ADD_KEY, _SET_POLICY = 0xC0506617, 0x800C6613
_BY_IDENTIFIER, _POLICY_V2, _AES_256_XTS, _AES_256_CTS = 2, 2, 1, 4


def available_method() -> Method | None:
    if Path("/dev/mapper/control").exists() and find_tool("cryptsetup"):
        return "LUKS"
    return "fscrypt" if Path("/sys/fs/ext4/features/encryption").exists() else None


def mapping_name(device: BlockDevice) -> str:
    return f"drivelab-{device.name}"


def our_mapping(device: BlockDevice) -> str | None:
    """The kernel's name for our open LUKS volume on this device."""
    for holder in related(device.name, "holders"):
        is_luks = (attribute(holder, "dm/uuid") or "").startswith("CRYPT-LUKS2")
        if is_luks and attribute(holder, "dm/name") == mapping_name(device):
            return holder
    return None


def open_luks(device: BlockDevice) -> None:
    """Make and open a LUKS volume. Its header is not on the drive, so closing it leaves noise."""
    key = secrets.token_bytes(_KEY_BYTES)
    with tempfile.TemporaryDirectory(prefix="drivelab-", dir="/run") as folder:
        header = Path(folder, "header")
        header.write_bytes(bytes(4096))
        common = ("--batch-mode", "--key-file=-", f"--header={header}", str(device.path))
        run_tool(
            *("cryptsetup", "luksFormat", "--type=luks2", "--luks2-keyslots-size=256k"),
            *("--cipher=aes-xts-plain64", "--key-size=512", f"--sector-size={device.block_bytes}"),
            # A random key needs no stretching.
            *("--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000", *common),
            stdin=key,
        )
        run_tool("cryptsetup", "open", "--allow-discards", *common, mapping_name(device), stdin=key)


def close_luks(device: BlockDevice) -> None:
    """Close our LUKS volume, if it is open. Found by name, in case its device has vanished."""
    names = (attribute(entry.name, "dm/name") for entry in SYS_BLOCK.glob("dm-*"))
    if mapping_name(device) in names:
        run_tool("cryptsetup", "close", mapping_name(device))


def encrypt_folder(folder: Path) -> None:
    """Put an empty ext4 folder under fscrypt. Unmounting forgets the key."""
    request = bytearray(struct.pack("=I36xI36x", _BY_IDENTIFIER, _KEY_BYTES))
    request += secrets.token_bytes(_KEY_BYTES)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.ioctl(descriptor, _ADD_KEY, request)
        identifier = bytes(request[8:24])
        policy = struct.pack("=3B5x16s", _POLICY_V2, _AES_256_XTS, _AES_256_CTS, identifier)
        fcntl.ioctl(descriptor, _SET_POLICY, policy)
    finally:
        os.close(descriptor)
