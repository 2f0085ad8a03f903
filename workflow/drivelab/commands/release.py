"""`drivelab release`: show what a used drive holds and, once its identity is typed, clear it."""

import argparse
import sys
from pathlib import Path

from drivelab.drives.device.release import release, survey
from drivelab.system.errors import DrivelabError
from drivelab.values.units import format_size


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("device", type=Path, help="a whole drive, as `drivelab drives` lists it")


def main(arguments: argparse.Namespace) -> int:
    device, contents = survey(arguments.device)
    facts = (device.model, format_size(device.size_bytes), device.serial)
    print(f"{device.path}: {', '.join(filter(None, facts))}")
    if not contents:
        print("It is blank: there is nothing to clear.")
        return 0
    print("It holds:", *contents, sep="\n  ")
    print(f"All of this will be LOST. The drive's identity is {device.identity}")
    print("Type the identity to clear the drive, or press Enter to leave it: ", end="", flush=True)
    if sys.stdin.readline().strip() != device.identity:
        raise DrivelabError(f"That is not the identity of {device.path}. Nothing was changed.")
    release(device, contents)
    print(f"\nCleared. In your settings:\n  device: {arguments.device}")
    print(f"  destroy: {device.identity}")
    return 0
