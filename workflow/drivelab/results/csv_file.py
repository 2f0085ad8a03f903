"""The CSV that we write: UTF-8, LF, no index, and safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def _cell(value: object) -> object:
    if isinstance(value, float):
        # Twelve digits drop binary noise; whole numbers are counts, and stay exact.
        if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        return None if math.isnan(value) else f"{value:.12g}"
    return _text(value) if isinstance(value, str) else value


@lru_cache(maxsize=1024)
def _text(value: str) -> str:
    text = _CONTROL.sub("", value.replace("\r\n", "\n").replace("\r", "\n"))
    # A file's name need not be valid UTF-8.
    text = text.encode(errors="backslashreplace").decode()
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _write(columns: Iterable[object], rows: Iterable[Iterable[object]], target: TextIO) -> None:
    writer = csv.writer(target, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(rows)


def stream_csv(
    columns: Sequence[str], batches: Iterable[Mapping[str, object]], target: TextIO
) -> None:
    """Write batches as CSV. A list has a value for each row, and any other value fills them all."""

    def rows(batch: Mapping[str, object]) -> Iterable[Iterable[object]]:
        count = max((len(each) for each in batch.values() if isinstance(each, list)), default=1)
        cells = [
            map(_cell, given) if isinstance(given, list) else [_cell(given)] * count
            for given in map(batch.get, columns)
        ]
        return zip(*cells, strict=True)

    _write(columns, chain.from_iterable(map(rows, batches)), target)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    with path.open("w", encoding="utf-8", newline="") as file:
        _write(frame.columns, (map(_cell, row) for row in rows), file)
