"""Gives charts their font inside the HTML report, whose reader may not have it."""

import base64
import html
import io
import re
import sys
from collections.abc import Iterable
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
