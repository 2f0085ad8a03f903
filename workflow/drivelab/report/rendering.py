"""Runs Quarto, then embeds the HTML report's fonts, charts, data and scripts."""

import base64
import gzip
import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

from drivelab.system.errors import DrivelabError
from drivelab.system.home import has_home
from drivelab.system.versions import require

_FONTS = Path(sys.prefix, "fonts")
_FILES = {400: "OpenSans-Regular.ttf", 700: "OpenSans-Bold.ttf"}
_TEXT = re.compile(r"<text([^>]*)>([^<]*)")


def _face(weight: int, text: str) -> str:
    """A CSS rule that holds only these letters."""
    font = TTFont(_FONTS / _FILES[weight], recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(hinting=False, layout_features=["kern"]))
    cutter.populate(text=text)
    cutter.subset(font)
    font.flavor, packed = "woff", io.BytesIO()
    font.save(packed)
    source = f"url(data:font/woff;base64,{base64.b64encode(packed.getvalue()).decode()})"
    return f"@font-face{{font-family:'Open Sans';font-weight:{weight};src:{source}}}"


def _texts(svg: str, weight: int) -> str:
    is_bold = weight == 700
    own = (text for style, text in _TEXT.findall(svg) if ("font-weight: 700" in style) == is_bold)
    return html.unescape("".join(own))


def _embed_fonts(paths: Iterable[Path]) -> None:
    """Text in a wider font would be cut off. The files are changed, so give copies."""
    charts = {path: path.read_text("utf-8") for path in paths}
    faces = {
        weight: _face(weight, text)
        for weight, name in _FILES.items()
        if (_FONTS / name).exists() and (text := _texts("".join(charts.values()), weight))
    }
    for path, svg in charts.items():
        rules = "".join(face for weight, face in faces.items() if _texts(svg, weight))
        path.write_text(svg.replace("<defs>", f"<defs><style>{rules}</style>", 1), "utf-8")


_ZOOM_SUFFIX = ".zoom.json"
_FILE = re.compile(r'(?:(?<=<a)|(?<=<img)) data-file="([\w.-]+(\.csv|\.svg))"')
_ATTRIBUTES = {".csv": 'href="data:text/csv', ".svg": 'src="data:image/svg+xml'}


def _script(name: str) -> str:
    return f"<script>{Path(__file__).with_name(name).read_text('utf-8')}</script>\n"


def _zoom_scripts(page: str, exhibits: Path) -> str:
    paths = sorted(exhibits.glob(f"*{_ZOOM_SUFFIX}"))
    files = {path.name.removesuffix(_ZOOM_SUFFIX): path for path in paths}
    charts = {n: json.loads(files[n].read_bytes()) for n in files if f'data-zoom="{n}"' in page}
    if not charts:
        return ""
    library = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    packed = base64.b64encode(gzip.compress(Path(str(library)).read_bytes(), 3, mtime=0)).decode()
    # No label may end the script.
    described = json.dumps(charts, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<script type="application/json" id="zoom-charts">{described}</script>\n'
        f'<script type="application/gzip" id="zoom-library">{packed}</script>\n'
    ) + _script("zoom.js")


def _self_contained(page: str, exhibits: Path) -> str:
    """The page with all that it needs to work offline."""

    def embedded(name: re.Match[str]) -> str:
        content = base64.b64encode((exhibits / name[1]).read_bytes()).decode()
        return f' {_ATTRIBUTES[name[2]]};base64,{content}"'

    before, end, after = _FILE.sub(embedded, page).rpartition("</body>")
    return before + _script("page.js") + _zoom_scripts(page, exhibits) + end + after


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
            _embed_fonts((folder / exhibits.name).glob("*.svg"))
        # matplotlib brings DejaVu Sans, which has Arabic and Hebrew.
        dejavu = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
        fonts = [str(_FONTS), str(dejavu), os.environ.get("TYPST_FONT_PATHS")]
        done = subprocess.run(
            ["quarto", "render", "report.qmd", "--to", *_FORMATS[target.suffix]],
            cwd=folder,
            env=os.environ
            | {"SOURCE_DATE_EPOCH": "0", "TYPST_FONT_PATHS": os.pathsep.join(filter(None, fonts))}
            # For `drivelab.load` in a chapter's Python cell.
            | {"DRIVELAB_PROJECT": str(Path.cwd()), "QUARTO_PYTHON": sys.executable}
            # Each render has its own caches, or two at once could fight over them.
            | {"XDG_CACHE_HOME": str(Path(temporary, "cache"))}
            # Quarto stops at a home folder that it cannot read.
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
            made.write_text(
                _self_contained(made.read_text("utf-8"), folder / exhibits.name), "utf-8"
            )
        shutil.copyfile(made, target)
