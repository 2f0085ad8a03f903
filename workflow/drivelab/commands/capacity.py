"""`drivelab capacity`: whether a drive holds as much as it claims."""

import argparse
import textwrap
from pathlib import Path

from drivelab.measure.capacity.filling import check_capacity
from drivelab.system.stopping import stop_on_signals
from drivelab.values.units import format_number

_STATUS = {"genuine": 0, "fake": 1, "faulty": 1, "incomplete": 3}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a folder on the drive, best freshly formatted")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    parser.add_argument(
        "--files-are-expendable",
        action="store_true",
        help="go ahead though the drive holds files, which a fake will destroy",
    )
    parser.epilog = (
        "Exit status: 0 if it is genuine, 1 if it is fake or faulty, 3 if the test was "
        "incomplete, 2 after a refusal or an error, 130 if it was stopped."
    )


def main(arguments: argparse.Namespace) -> int:
    stop_on_signals()
    verdict = check_capacity(arguments.folder.absolute(), expendable=arguments.files_are_expendable)
    if arguments.json:
        print(verdict.model_dump_json(indent=2))
    else:
        written, read = map(format_number, (verdict.write_mb_s, verdict.read_mb_s))
        speeds = f"It wrote at {written} MB/s, and read at {read} MB/s."
        for text in (f"{verdict.answer.capitalize()}. {verdict.reason}", *verdict.notes, speeds):
            print(textwrap.fill(text, 80))
    return _STATUS[verdict.answer]
