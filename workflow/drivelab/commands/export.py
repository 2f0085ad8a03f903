"""`drivelab export`: one archive, from which anyone can make the last report again."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from drivelab.export import RAW, entries
from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import postponed, stop_on_signals
from drivelab.values.units import format_size


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.zip", help="it must not exist yet")
    parser.add_argument("--directory", type=Path, default=Path(), help="the project's folder")


def _write(draft: Path) -> None:
    with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        # The settings name this folder, even where every drive is imported.
        archive.mkdir(str(RAW), mode=0o755)
        for name, content in entries():
            if isinstance(content, bytes):
                archive.writestr(str(name), content)
            else:
                with (
                    content.open("rb") as old,
                    archive.open(str(name), "w", force_zip64=True) as new,
                ):
                    shutil.copyfileobj(old, new)


def main(arguments: argparse.Namespace) -> int:
    target: Path = arguments.file.absolute()
    if os.path.lexists(target):
        raise DrivelabError(f"{arguments.file} exists, and is kept. Choose another name.")
    if not target.parent.is_dir():
        raise DrivelabError(f"The folder {arguments.file.parent} does not exist. Correct the path.")
    os.chdir(arguments.directory)
    stop_on_signals()
    with tempfile.TemporaryDirectory(prefix=".drivelab-", dir=target.parent) as folder:
        _write(draft := Path(folder, target.name))
        with postponed():
            # This fails if a file of that name has appeared meanwhile.
            target.touch(exist_ok=False)
            draft.replace(target)
    size = format_size(target.stat().st_size)
    print(f"Wrote {arguments.file} ({size}). Unpacked, `drivelab run` makes the report again.")
    return 0
