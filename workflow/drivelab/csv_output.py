"""The CSV that we write: UTF-8, LF, no index, and safe to open in a spreadsheet."""

import re
from pathlib import Path
from typing import TextIO

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def _cell(value: object) -> object:
    if isinstance(value, float):
        # Twelve digits drop binary noise; whole numbers are counts, and stay exact.
        if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        return None if pd.isna(value) else f"{value:.12g}"
    if isinstance(value, str):
        text = _CONTROL.sub("", value.replace("\r\n", "\n").replace("\r", "\n"))
        # A file's name need not be valid UTF-8.
        text = text.encode(errors="backslashreplace").decode()
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cells = pd.DataFrame(
        [[_cell(value) for value in row] for row in frame.itertuples(index=False, name=None)],
        columns=[_cell(name) for name in frame.columns],
        dtype=object,
    )
    cells.to_csv(target, index=False, lineterminator="\n", encoding="utf-8")
