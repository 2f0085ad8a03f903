"""The `drivelab` command."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from drivelab.system import errors
from drivelab.system.home import replace_unusable_home

COMMANDS = {
    "speed": "test a drive for a minute, and print a card to paste",
    "drives": "list this machine's drives, and the identity that `destroy` needs",
    "health": "say whether drives are healthy, with their hours, bytes written and life left",
    "release": "show what a used drive holds, and clear it for testing",
    "plan": "show what would run, for how long, writing how much and destroying what",
    "capacity": "fill a drive and read it back, to tell whether it is genuine",
    "tidy": "print any fio output as CSV",
    "analyse": "find the steady state, steps and consistency of a log",
    "check": "compare runs with a baseline or fixed limits, and exit with 1 if one fails",
    "validate": "check the emulated drives' verdicts against their known behaviour",
    "init": "start a project folder",
    "run": "run the pipeline here; takes Snakemake's options",
    "export": "pack the last report and all that made it, for a colleague to reproduce",
}
# The exit status of a command that could not do its work, where 1 is one of its answers.
_FAILURE_STATUS = {"capacity": 2, "check": 2}
# These store no path, so they read files of any name.
_READERS = ("tidy", "analyse", "health")


def _require_utf8(options: argparse.Namespace) -> None:
    for given in vars(options).values():
        for each in given if isinstance(given, list) else [given]:
            errors.require_utf8(each.absolute() if isinstance(each, Path) else each)


def _run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="drivelab", description="Turns a drive into a reproducible review."
    )
    parser.add_argument("--version", action="version", version=f"drivelab {version('drivelab')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    # Only the chosen command is imported, which keeps --help quick.
    name = parser.parse_args(arguments[:1]).command
    replace_unusable_home()
    command = import_module(f"drivelab.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"drivelab {name}", description=COMMANDS[name])
    command.configure(parser)
    options = parser.parse_args(arguments[1:])
    if name not in _READERS:
        _require_utf8(options)
    return int(command.main(options))


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    failure = _FAILURE_STATUS.get(arguments[0], 1) if arguments else 1
    errors.guard_streams()
    try:
        return _run(arguments)
    except Exception as error:
        if isinstance(error, errors.DrivelabError | OSError) or errors.is_out_of_memory(error):
            print(f"drivelab: {errors.described(error)}", file=sys.stderr)
        else:
            # A bug. Python would exit with 1, which some commands use for an answer.
            traceback.print_exc()
        return failure
    except KeyboardInterrupt:
        return 130
    finally:
        if reason := errors.why_output_was_lost():
            errors.say(f"The output could not be written: {reason}. Send it elsewhere.")
            sys.exit(failure)
