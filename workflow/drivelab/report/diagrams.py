"""Our drawings of how flash works. Every figure in them is worked out from what is drawn."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.charts.chart import Drawing
from drivelab.charts.style import INK, MUTED, PALETTE, RULE, WIDTH_IN, new_figure, tint
from drivelab.results.study import Study
from drivelab.stats.amplification import desnoyers_greedy

_BLUE, _ORANGE, _GREEN = PALETTE[:3]
_FILLS = {"live": tint(_BLUE, 0.3), "written": _BLUE, "copied": _ORANGE}
_FILLS |= {"stale": "#AAB3BD", "empty": "white", "spare": tint(_GREEN, 0.45)}
_PAGE_KEY = {"written": "Written by the host", "copied": "Copied by the drive", "live": "Live"}
_PAGE_KEY |= {"stale": "Stale", "empty": "Empty"}

type Page = tuple[str, str]
"""Its state, and the letter of the data that it holds."""


class _Canvas:
    """Drawn in inches from the top left corner."""

    def __init__(self, height_in: float) -> None:
        self.figure: Figure = new_figure(height_in=height_in)
        self._axes: Axes = self.figure.subplots()
        self._axes.set(xlim=(0, WIDTH_IN), ylim=(height_in - 0.2, 0))
        self._axes.set_axis_off()
        self._boxes: list[Rectangle] = []

    def text(self, x: float, y: float, text: str, **look: Any) -> None:
        usual: dict[str, Any] = {"ha": "center", "va": "center", "size": 8.5, "in_layout": False}
        self._axes.text(x, y, text, **usual | look)

    def box(self, x: float, y: float, width: float, height: float, state: str) -> None:
        edge = MUTED if state == "empty" else _FILLS[state]
        self._boxes.append(Rectangle((x, y), width, height, fc=_FILLS[state], ec=edge, lw=0.5))

    def block(self, x: float, y: float, pages: Sequence[Page], columns: int, pitch: float) -> None:
        gap, rows = 0.04, len(pages) // columns
        size = (columns * pitch + gap, rows * pitch + gap)
        self._boxes.append(Rectangle((x, y), *size, fc=tint(RULE, 0.5), ec=MUTED, lw=0.7))
        for index, (state, letter) in enumerate(pages):
            left, top = x + index % columns * pitch + gap, y + index // columns * pitch + gap
            self.box(left, top, pitch - gap, pitch - gap, state)
            if letter:
                colour, middle = INK if state in ("live", "stale") else "white", (pitch - gap) / 2
                self.text(left + middle, top + middle, letter, color=colour, weight="bold")

    def arrow(self, x: float, y: float, length: float, style: str = "-|>") -> None:
        scale = 10 if style == "-|>" else 2.5
        look: dict[str, Any] = {"arrowstyle": style, "mutation_scale": scale, "color": MUTED}
        self._axes.add_artist(
            FancyArrowPatch((x, y), (x + length, y), shrinkA=0, shrinkB=0, **look)
        )

    def finish(self, key: dict[str, str], key_y: float) -> View:
        widths = [0.42 + 0.058 * len(name) for name in key.values()]
        x = (WIDTH_IN - sum(widths)) / 2 + 0.1
        for (state, name), width in zip(key.items(), widths, strict=True):
            self.box(x, key_y - 0.065, 0.13, 0.13, state)
            self.text(x + 0.19, key_y, name, ha="left")
            x += width
        self._axes.add_collection(PatchCollection(self._boxes, match_original=True), autolim=False)
        return View(Drawing(lambda _: self.figure, can_narrow=False), extra_bases=["modelled"])


def _modelled(view: View, rows: Iterable[dict[str, Any]]) -> Content:
    return Content([view], pd.DataFrame(rows).assign(basis="modelled"))


def _steps() -> dict[str, tuple[str, list[Page], list[Page]]]:
    """The diagram's steps by title: what happens, and the pages of both blocks afterwards."""
    letters, changed, kept = "ABCDEFGH", "BCEGH", "ADF"

    def pages(state: str, held: str) -> list[Page]:
        return [(state, letter) for letter in held]

    empty = [("empty", "")] * len(letters)
    ageing = [("stale" if letter in changed else "live", letter) for letter in letters]
    newer = pages("written", changed) + empty[: len(kept)]
    refilled, settled = (
        pages("live", changed) + pages("copied", kept),
        pages("live", changed + kept),
    )
    return {
        "Write": ("Pages are written\none at a time.", pages("written", letters), empty),
        "Change": ("New versions go to\nempty pages; the old\nones turn stale.", ageing, newer),
        "Collect": ("The drive copies out\nwhat is still live.", pages("stale", letters), refilled),
        "Erase": ("The whole block is\nerased, and can be\nwritten again.", empty, settled),
    }


def _write_path(_: Study) -> Content:
    canvas, rows = _Canvas(2.8), []
    tops = (0.32, 1.02)
    for number, top in enumerate(tops, 1):
        canvas.text(0.02, top + 0.29, f"Block {number}", ha="left", color=MUTED)
    for index, (title, (story, *blocks)) in enumerate(_steps().items()):
        x = 0.6 + 1.6 * index
        canvas.text(x, 0.13, f"{index + 1}. {title}", ha="left", weight="bold", size=9.5)
        canvas.text(x, 1.71, story, ha="left", va="top")
        if index:
            canvas.arrow(x - 0.39, 0.96, 0.3)
        for number, (top, pages) in enumerate(zip(tops, blocks, strict=True), 1):
            canvas.block(x, top, pages, columns=4, pitch=0.27)
            states = [state for state, _ in pages]
            counts = {f"{state}_pages": states.count(state) for state in _PAGE_KEY}
            rows.append({"stage": title.lower(), "block": number, **counts})
    return _modelled(canvas.finish(_PAGE_KEY, 2.45), rows)


def _amplification(_: Study) -> Content:
    canvas, rows, total = _Canvas(2.5), [], 16
    few = {1, 6, 8, 13}
    cases = {"Plenty of\nspare area": few, "Little\nspare area": set(range(total)) - few}
    headings = {1.82: "The emptiest block", 4.12: "Erased and refilled", 5.9: "Amplification"}
    for x, heading in headings.items():
        canvas.text(x, 0.13, heading, weight="bold", size=9.5)
    for index, (case, live) in enumerate(cases.items()):
        top, freed = 0.38 + 0.85 * index, total - len(live)
        before = [("live" if page in live else "stale", "") for page in range(total)]
        after = [("copied", "")] * len(live) + [("written", "")] * freed
        canvas.text(0.02, top + 0.22, case, ha="left", size=9.5)
        canvas.block(1.0, top, before, columns=8, pitch=0.2)
        canvas.text(1.82, top + 0.57, f"{len(live)} pages live, {freed} stale", color=MUTED)
        canvas.arrow(2.78, top + 0.22, 0.38)
        canvas.block(3.3, top, after, columns=8, pitch=0.2)
        canvas.text(4.12, top + 0.57, f"{len(live)} copied, room for {freed} new", color=MUTED)
        canvas.text(5.9, top + 0.22, f"{total / freed:.1f}×", size=18, weight="bold")
        canvas.text(5.9, top + 0.57, f"{total} pages written for {freed}", color=MUTED)
        rows.append(
            {"case": " ".join(case.lower().split()), "copied_pages": len(live)}
            | {"host_pages": freed, "flash_pages": total, "amplification": total / freed}
        )
    key = {state: _PAGE_KEY[state] for state in ("live", "stale", "copied", "written")}
    return _modelled(canvas.finish(key, 2.15), rows)


def _free_space(_: Study) -> Content:
    canvas, rows = _Canvas(2.9), []
    left, width, live, spare = 1.05, 4.45, 50, 7
    unused = 100 - live - spare
    cases = {"New": "empty", "Used,\nwithout TRIM": "stale", "Used,\nwith TRIM": "empty"}
    canvas.text(left, 0.13, "All of the drive's flash", ha="left", weight="bold", size=9.5)
    canvas.text(6.15, 0.13, "Amplification", weight="bold", size=9.5)
    for index, (case, rest) in enumerate(cases.items()):
        top, x = 0.33 + 0.7 * index, left
        shares = {"live": live, "stale": 0, "empty": 0, "spare": spare} | {rest: unused}
        canvas.text(0.02, top + 0.17, case, ha="left", size=9.5)
        for state, share in shares.items():
            if share:
                canvas.box(x, top, width * share / 100 - 0.02, 0.34, state)
                canvas.text(x + width * share / 200 - 0.01, top + 0.17, f"{share}%")
                x += width * share / 100
        room = shares["empty"] + spare
        start = left + width * (1 - room / 100)
        canvas.arrow(start, top + 0.47, x - start - 0.02, "|-|")
        canvas.text(start - 0.07, top + 0.47, f"{room}% to work in", ha="right", color=MUTED)
        amplification = desnoyers_greedy(room / 100)
        canvas.text(6.15, top + 0.17, f"{amplification:.1f}×", size=18, weight="bold")
        rows.append(
            {"case": " ".join(case.split())}
            | {f"{state}_percent": share for state, share in shares.items()}
            | {"amplification": amplification}
        )
    key = {"live": "Live data", "stale": "Deleted, but still kept", "empty": "Known to be free"}
    return _modelled(canvas.finish(key | {"spare": "Spare area"}, 2.55), rows)


DIAGRAMS = [
    Background("air-write-path", _write_path),
    Background("air-amplification", _amplification),
    Background("trim-free-space", _free_space),
]
