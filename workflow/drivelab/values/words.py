"""Counts and lists in sentences, rows in a terminal, and names as people sort them."""

import re
from collections.abc import Collection, Iterable, Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def names(labels: Iterable[str]) -> str:
    """A list of users' labels. They are quoted if a comma or an "and" in one could mislead."""
    labels = list(labels)
    could_mislead = labels[1:] and any("," in each or " and " in each for each in labels)
    return listed(f"“{each}”" if could_mislead else each for each in labels)


def aligned(
    rows: Iterable[Sequence[object]], label_width: int = 0, right: Collection[int] = ()
) -> list[str]:
    """Rows as indented lines. The columns numbered in `right` are aligned to the right."""
    columns = []
    for number, cells in enumerate(zip(*(map(str, row) for row in rows), strict=True)):
        width = max(*map(len, cells), 0 if number else label_width)
        columns.append([(str.rjust if number in right else str.ljust)(c, width) for c in cells])
    return ["  ".join(["", *row]).rstrip() for row in zip(*columns, strict=True)]


def natural_order(name: str) -> str:
    """A key for sorting, by which `depth-2` comes before `depth-16`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)
