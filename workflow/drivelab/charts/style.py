"""The look of every figure: fonts, colours, size, and files that come out the same each time."""

import contextlib
import logging
import sys
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

# Okabe and Ito's and Paul Tol's colours for colour-blind readers. Grey is for published values.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#661100", "#AA4499"),
)
INK, MUTED, RULE = "#1F2933", "#66717E", "#E1E5EA"
WIDTH_IN = 6.7
_STAMP_IN = 0.13

_BUNDLED_FONTS = ("OpenSans-Regular.ttf", "OpenSans-Bold.ttf", "NotoSansCJKjp-VF.ttf")
_FAMILIES = ("Open Sans", "DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "IPAexGothic")


@cache
def _apply() -> None:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    for name in _BUNDLED_FONTS:
        with contextlib.suppress(FileNotFoundError):
            font_manager.fontManager.addfont(Path(sys.prefix) / "fonts" / name)
    installed = set(font_manager.get_font_names())
    mpl.rcdefaults()
    mpl.rcParams.update(
        {
            "font.family": [family for family in _FAMILIES if family in installed],
            "font.size": 9,
            "text.color": INK,
            "text.parse_math": False,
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
            "savefig.dpi": 160,
            "svg.hashsalt": "drivelab",
        }
    )


def new_figure(width_in: float = WIDTH_IN, height_in: float = 3.0) -> Figure:
    _apply()
    return Figure(figsize=(width_in, height_in), layout="constrained")


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: 1 leaves it as it is."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def wrap(text: str, columns: int) -> str:
    """Break a label into lines, allowing for East Asian characters being twice as wide."""
    width = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
    return textwrap.fill(text, max(1, columns * len(text) // max(width, 1)))


def stamp(figure: Figure, bases: Iterable[str]) -> None:
    """Say on the figure itself where its numbers come from, since figures get passed around."""
    text = "Basis: " + ", ".join(dict.fromkeys(bases))
    figure.set_figheight(figure.get_figheight() + _STAMP_IN)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - _STAMP_IN / figure.get_figheight()))
    figure.text(0.995, 0.995, text, ha="right", va="top", size=7, color=MUTED)


def save(figure: Figure, path: Path) -> None:
    if path.suffix == ".svg" and (engine := figure.get_layout_engine()):
        # Left to itself, savefig would draw everything once more just to lay it out.
        FigureCanvasSVG(figure).figure.set_dpi(72)
        engine.execute(figure)
        figure.set_layout_engine(None)
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
    figure.savefig(path, metadata=undated.get(path.suffix.lower()))
