"""`drivelab drives`: this machine's drives, whether each is in use, and its identity."""

import argparse
import json
import sys
from typing import Any

from drivelab.drives import macos
from drivelab.drives.device.release import list_disks
from drivelab.values.units import format_size
from drivelab.values.words import aligned


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def main(arguments: argparse.Namespace) -> int:
    disks = macos.list_disks() if sys.platform == "darwin" else list_disks()
    if arguments.json:
        print(json.dumps(disks, indent=2))
    else:
        print("\n\n".join(map(describe, disks)) or "No drives were found.")
    return 0


def describe(disk: dict[str, Any]) -> str:
    if disk["in_use"]:
        state = "IN USE: " + "; ".join(disk["reasons"])
    elif disk.get("unread"):
        state = f"not mounted, but its contents are unknown: {disk['unread']}"
    else:
        state = "free"
    rows = {
        "state": state,
        "serial": disk["serial"],
        "firmware": disk["firmware"],
        "link": disk["link"],
        "TRIM": {True: "yes", False: "no", None: "unknown"}[disk["trim"]],
        "lasting name": disk.get("lasting_name"),
        "identity": disk["identity"],
    }
    size = format_size(disk["size_bytes"]) if disk["size_bytes"] else None
    heading = "  ".join(filter(None, (disk["device"], size, disk["model"])))
    return "\n".join([heading, *aligned((row for row in rows.items() if row[1]), 12)])
