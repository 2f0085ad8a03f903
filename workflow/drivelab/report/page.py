"""Adds to the HTML report what Quarto would take seconds over: data, and scripts."""

import base64
import gzip
import json
import re
from importlib.metadata import distribution
from pathlib import Path

_ZOOM_SUFFIX = ".zoom.json"
_DOWNLOAD = re.compile(r'<a download="([\w-]+\.csv)"')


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

    def with_data(link: re.Match[str]) -> str:
        path = exhibits / link[1]
        if not path.exists():
            return link[0]  # A link of the user's own.
        return (
            f'{link[0]} href="data:text/csv;base64,{base64.b64encode(path.read_bytes()).decode()}"'
        )

    before, end, after = _DOWNLOAD.sub(with_data, page).rpartition("</body>")
    return before + _script("page.js") + _zoom_scripts(page, exhibits) + end + after
