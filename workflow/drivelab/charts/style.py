"""The look of every figure: fonts, colours, size, and files that come out the same each time."""

import contextlib
import io
import logging
import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, ScalarFormatter

from drivelab.fio.source import read_text
from drivelab.system.errors import DrivelabError

# After Okabe and Ito, and Paul Tol, for colour-blind readers. Grey is for published values.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#4A1259", "#E3B800", "#7CC4F0"),
    *("#CC79A7", "#7A4A12", "#999933", "#1B4D3E", "#B0173A", "#8877DD"),
)
INK, MUTED, RULE = "#1F2933", "#66717E", "#E1E5EA"
WIDTH_IN = 6.7
_UNCOMMENTED = re.compile(r'(?:[^#"]|"[^"]*")*')
_ISOLATES = str.maketrans("\u2067\u2066\u2069", "\u202b\u202a\u202c")
_JOINERS = ("\N{ZERO WIDTH JOINER}", "\N{ZERO WIDTH NON-JOINER}")

_BUNDLED_FONTS = ("OpenSans-Regular.ttf", "OpenSans-Bold.ttf", "NotoSansCJKjp-VF.ttf")
# An SVG's text is set by its viewer, who may lack Open Sans. Arial is no wider, so it fits.
_FAMILIES = ["Open Sans", "Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP"]
_FAMILIES += ["Hiragino Sans", "IPAexGothic"]
_LOOK: dict[Any, Any] = {
    "font.family": _FAMILIES,
    "font.size": 9,
    "text.color": INK,
    "axes.prop_cycle": mpl.cycler(color=PALETTE),  # type: ignore[attr-defined]
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.1,
    "legend.handletextpad": 0.4,
    "legend.borderpad": 0,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "drivelab",
}


class _NotebookFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


@cache
def apply_style() -> None:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    for name in _BUNDLED_FONTS:
        with contextlib.suppress(FileNotFoundError):
            font_manager.fontManager.addfont(Path(sys.prefix) / "fonts" / name)
    mpl.rcdefaults()
    mpl.rcParams.update(_LOOK)


def use_style(path: Path) -> None:
    """Ours, and over it this matplotlib style file if it exists."""
    apply_style.cache_clear()
    apply_style()
    if not path.is_file():
        return
    # matplotlib's own reader only warns of a line that it cannot use.
    for number, line in enumerate(read_text(path, []).splitlines(), 1):
        key, _, value = (part.strip() for part in _UNCOMMENTED.findall(line)[0].partition(":"))
        try:
            mpl.rcParams.update({key: value.strip('"')} if key else {})
        except (KeyError, ValueError, RuntimeError):
            raise DrivelabError(
                f"{path}, line {number}: matplotlib cannot use {line.strip()!r}. Write lines like "
                "`font.size: 10`, and colours without their #."
            ) from None
    # For letters that the chosen font lacks.
    mpl.rcParams["font.family"] = list(dict.fromkeys([*mpl.rcParams["font.family"], *_FAMILIES]))


@contextlib.contextmanager
def style_for_notebook(path: Path) -> Iterator[None]:
    """Draws in the report's style. Afterwards, it fills in only what the user has not set."""
    with mpl.rc_context():
        use_style(path)
        style = mpl.rcParams.copy()
        yield
    unset = [
        key for key in style if key != "backend" and mpl.rcParams[key] == mpl.rcParamsDefault[key]
    ]
    mpl.rcParams.update({key: style[key] for key in unset})


def palette() -> list[str]:
    apply_style()
    return [to_hex(each) for each in mpl.rcParams["axes.prop_cycle"].by_key().get("color", PALETTE)]


def new_figure(width_in: float = WIDTH_IN, height_in: float = 3.0) -> Figure:
    apply_style()
    return _NotebookFigure(figsize=(width_in, height_in), layout="constrained")


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: 1 leaves it as it is."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def wrap(text: str, columns: int) -> str:
    """Break a label into lines, allowing for East Asian characters being twice as wide."""
    # Few fonts have the isolates, so the older marks of direction stand in for them.
    text = text.translate(_ISOLATES).strip()
    width = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
    lines: list[str] = []
    for line in textwrap.wrap(text, max(1, columns * len(text) // max(width, 1))):
        # A word that is too long must not be broken at a joiner, or before an accent.
        while lines and line and (_joins(line[0]) or lines[-1].endswith(_JOINERS)):
            lines[-1], line = lines[-1] + line[0], line[1:]
        lines += [line] if line else []
    return "\n".join(lines)


def _joins(char: str) -> bool:
    return unicodedata.category(char) in ("Mn", "Mc", "Me", "Cf", "Sk")


def keep_dollar_signs(figure: Figure) -> None:
    """Stops matplotlib from reading the text between two dollar signs as a formula.

    Its setting `text.parse_math` would also spoil its own numbers, such as a log axis's.
    """
    numbers: set[Text] = set()
    for axis in figure.findobj(Axis):
        # Tick labels get their text only when asked for.
        labels = axis.get_ticklabels(which="both")
        if isinstance(axis.get_major_formatter(), ScalarFormatter | LogFormatter):
            numbers.update(labels)
    for text in figure.findobj(Text):
        if "$" in text.get_text() and text not in numbers:
            text.set_parse_math(False)


def save(figure: Figure, path: Path) -> None:
    keep_dollar_signs(figure)
    engine = figure.get_layout_engine()
    if path.suffix == ".svg" and engine:
        # Left to itself, savefig would draw everything once more just to lay it out.
        FigureCanvasSVG(figure).figure.set_dpi(72)
        engine.execute(figure)
        figure.set_layout_engine(None)
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
    figure.savefig(path, metadata=undated.get(path.suffix.lower()))
    figure.set_layout_engine(engine)
