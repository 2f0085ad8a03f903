"""What the tables of specifications share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.phrases import listed
from drivelab.study.model import Study, Subject

UNKNOWN = "–"

type Row = dict[str, Any]
type Column = tuple[str, Callable[[Any], str]]
"""A key of the rows, and how to write its values."""


def source(review: str) -> str:
    return str(published.table("reviews").set_index("review").loc[review, "address"])


def specification(subject: str) -> dict[str, str]:
    table = published.table("specifications")
    return dict(table[table["subject"] == subject].set_index("item")["value"])


def own_row(subject: Subject) -> Row:
    return {**subject.keys, "title": subject.title}


def published_row(subject: str, review: str) -> Row:
    whose = {"drive": subject, "basis": "published", "title": f"{subject} (published)"}
    return whose | {"source": source(review)}


def fact(subject: Subject, name: str) -> Any:
    """None where it is unknown, as for imported results."""
    return getattr(subject.record.facts, name, None)


def text_table(
    rows: Iterable[Row], columns: Mapping[str, Column], optional: Iterable[str] = ()
) -> pd.DataFrame:
    """An `optional` column is left out where no row has a value for it."""
    table = pd.DataFrame(
        {
            heading: UNKNOWN if pd.isna(row.get(key)) else write(row[key])
            for heading, (key, write) in columns.items()
        }
        for row in rows
    )
    return table.drop(columns=[name for name in optional if (table[name] == UNKNOWN).all()])


def data_table(rows: Iterable[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows).drop(columns="title")


def remarks(study: Study, say: Callable[[Subject], str | None]) -> list[str]:
    """Each sentence once, after the drives that it concerns unless it concerns all of several."""
    said: dict[str, list[str]] = {}
    for subject in study.subjects:
        if text := say(subject):
            said.setdefault(text, []).append(subject.title)
    return [
        f"{'All drives' if len(titles) == len(study.subjects) > 1 else listed(titles)}: {text}"
        for text, titles in said.items()
    ]
