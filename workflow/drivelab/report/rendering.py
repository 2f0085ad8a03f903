"""Runs Quarto."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from drivelab.report.page import FONTS, embed_fonts, finished
from drivelab.runtime.errors import DrivelabError
from drivelab.runtime.home import has_home
from drivelab.runtime.versions import require

# Not named in _quarto.yml, of which a project has its own copy.
_PAPER = str(Path(__file__).with_name("paper.lua"))
_FORMATS = {".html": ["html"], ".pdf": ["typst", "--lua-filter", _PAPER]}


def render(sources: Path, exhibits: Path, target: Path) -> None:
    require("quarto")
    # Quarto writes beside its source, so each format gets a copy of its own.
    with tempfile.TemporaryDirectory(prefix="drivelab-") as temporary:
        folder = Path(temporary, "report")
        shutil.copytree(sources, folder)
        shutil.copytree(exhibits, folder / exhibits.name)
        if target.suffix == ".html":
            embed_fonts((folder / exhibits.name).glob("*.svg"))
        # matplotlib brings DejaVu Sans, which has Arabic and Hebrew.
        dejavu = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
        fonts = [str(FONTS), str(dejavu), os.environ.get("TYPST_FONT_PATHS")]
        done = subprocess.run(
            ["quarto", "render", "report.qmd", "--to", *_FORMATS[target.suffix]],
            cwd=folder,
            env=os.environ
            | {"SOURCE_DATE_EPOCH": "0", "TYPST_FONT_PATHS": os.pathsep.join(filter(None, fonts))}
            # For `drivelab.load` in a chapter's Python cell.
            | {"DRIVELAB_PROJECT": str(Path.cwd()), "QUARTO_PYTHON": sys.executable}
            # Its caches too, or two renders at once could fight over them.
            | {"XDG_CACHE_HOME": str(Path(temporary, "cache"))}
            # It stops at a home folder that it cannot read.
            | ({} if has_home() else {"HOME": temporary}),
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
        made = folder / f"report{target.suffix}"
        if target.suffix == ".html":
            made.write_text(finished(made.read_text("utf-8"), folder / exhibits.name), "utf-8")
        shutil.copyfile(made, target)
