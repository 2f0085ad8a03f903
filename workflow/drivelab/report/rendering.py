"""Runs Quarto."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from drivelab.errors import DrivelabError

_FORMATS = {".html": "html", ".pdf": "typst"}


def render(sources: Path, exhibits: Path, target: Path) -> None:
    # Quarto writes beside its source, so each format gets a copy of its own.
    with tempfile.TemporaryDirectory(prefix="drivelab-") as temporary:
        folder = Path(temporary, "report")
        shutil.copytree(sources, folder)
        shutil.copytree(exhibits, folder / exhibits.name, ignore=shutil.ignore_patterns("*.csv"))
        fonts = [str(Path(sys.prefix, "fonts")), os.environ.get("TYPST_FONT_PATHS")]
        done = subprocess.run(
            ["quarto", "render", "report.qmd", "--to", _FORMATS[target.suffix]],
            cwd=folder,
            env=os.environ
            | {"SOURCE_DATE_EPOCH": "0", "TYPST_FONT_PATHS": os.pathsep.join(filter(None, fonts))}
            # Its caches too, or two renders at once could fight over them.
            | {"XDG_CACHE_HOME": str(Path(temporary, "cache"))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if done.returncode:
            raise DrivelabError(
                f"Quarto could not make {target.name}. If you edited report/, look there first. "
                f"It said:\n{done.stdout[-3000:]}"
            )
        shutil.copyfile(folder / f"report{target.suffix}", target)
