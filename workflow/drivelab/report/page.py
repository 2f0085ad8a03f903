"""Adds to the HTML report what Quarto would take seconds over: charts, data and scripts."""

import base64
import gzip
import json
import re
from importlib.metadata import distribution
from pathlib import Path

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
