"""`drivelab speed`: a minute's test, as a card to paste."""

import argparse
import shlex
import shutil
import tempfile
from pathlib import Path

from drivelab.system import shipped
from drivelab.system.errors import DrivelabError, say
from drivelab.system.stopping import stop_on_signals
from drivelab.system.versions import require

_OLDEST_FIO = 3, 28
# The default drive's name, so that what is kept renders with no settings of its own.
_NAME = "this-disk"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        default=Path(),
        help="a folder on the drive; by default this one. The test uses a subfolder of its own",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="print the card as Markdown")
    form.add_argument("--json", action="store_true", help="print the card as JSON")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="store the raw data here")
    parser.add_argument(
        "--files-are-expendable",
        action="store_true",
        help="go ahead though a stick or card holds files, which a fake one may destroy",
    )
    parser.epilog = "It needs up to 1 GiB of space, writes at most 10 GB, and removes its files."


def _require_place(keep: Path) -> None:
    """Check that `--keep` is free and writable before measuring."""
    if (keep / _NAME).exists():
        raise DrivelabError(f"{keep} already holds a test. Give --keep another folder.")
    existing = next(path for path in (keep, *keep.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise DrivelabError(
            f"{keep} cannot be written: {error.strerror}. Give --keep another folder."
        ) from None


def main(arguments: argparse.Namespace) -> int:
    stop_on_signals()
    require("fio", _OLDEST_FIO)
    keep = arguments.keep and arguments.keep.absolute()
    if keep:
        _require_place(keep)
    # Late, so that a refusal above comes at once.
    from drivelab.card import as_json, as_markdown, as_text, card_of
    from drivelab.measure.campaign import measure_briefly
    from drivelab.settings.model import ListedDrive, Settings

    drive = ListedDrive(name=_NAME, folder=arguments.folder.absolute())
    with tempfile.TemporaryDirectory(prefix="drivelab-") as raw:
        settings = Settings(drives=[drive], stored=Path(raw))
        measure_briefly(settings, expendable=arguments.files_are_expendable)
        card = card_of(settings, drive)
        if arguments.json:
            print(as_json(card))
        else:
            print(as_markdown(card) if arguments.markdown else f"\n{as_text(card)}")
        if keep:
            shutil.copytree(Path(raw, _NAME), keep / _NAME)
            stored = shlex.quote(f"stored={keep}")
            say(f"For the full report: {shipped.run_command()} --config {stored}")
    return 0
