"""Tables of things other than findings, such as a drive's model, and any table as Markdown."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from drivelab.results.study import DriveRun

UNKNOWN = "–"
_MARKDOWN_SIGNS = re.compile(r"[\\`*_~|<>\[\]&$]")
type Row = dict[str, Any]
type Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
"""By heading: a key of the rows, and how to write its values."""
DRIVE: Columns = {"Drive": ("title", str)}


def row_of(drive_run: DriveRun, **cells: object) -> Row:
    return {**drive_run.keys, "title": drive_run.title, **cells}


def text_table(rows: Iterable[Row], columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: UNKNOWN if pd.isna(row.get(key)) else write(row[key])
            for heading, (key, write) in columns.items()
        }
        for row in rows
    )


def data_table(rows: Iterable[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows).drop(columns="title", errors="ignore")


def plain_markdown(title: str, table: pd.DataFrame, note: str) -> str:
    """A pipe table under its title, as any site that takes Markdown shows it."""

    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(map(_as_text, cells)) + " |"

    rows = [line(table.columns), "|" + " --- |" * len(table.columns), *map(line, table.to_numpy())]
    return "\n".join([f"**{_as_text(title)}**", "", *rows, "", _as_text(note), ""])


def _as_text(cell: object) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(str(cell).split()))
