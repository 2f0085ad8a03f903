"""Adds fonts, charts, data and scripts to the HTML report, which Quarto would take seconds over."""

import base64
import gzip
import html
import io
import json
import re
import sys
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

FONTS = Path(sys.prefix, "fonts")
_FILES = {400: "OpenSans-Regular.ttf", 700: "OpenSans-Bold.ttf"}
_TEXT = re.compile(r"<text([^>]*)>([^<]*)")


def _face(weight: int, text: str) -> str:
    """A CSS rule that holds only these letters."""
    font = TTFont(FONTS / _FILES[weight], recalcTimestamp=False)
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


def embed_fonts(paths: Iterable[Path]) -> None:
    """Text in a wider font would be cut off. The files are changed, so give copies."""
    charts = {path: path.read_text("utf-8") for path in paths}
    faces = {
        weight: _face(weight, text)
        for weight, name in _FILES.items()
        if (FONTS / name).exists() and (text := _texts("".join(charts.values()), weight))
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


def finished(page: str, exhibits: Path) -> str:
    """The page with all that it needs to work offline."""

    def embedded(name: re.Match[str]) -> str:
        content = base64.b64encode((exhibits / name[1]).read_bytes()).decode()
        return f' {_ATTRIBUTES[name[2]]};base64,{content}"'

    before, end, after = _FILE.sub(embedded, page).rpartition("</body>")
    return before + _script("page.js") + _zoom_scripts(page, exhibits) + end + after
