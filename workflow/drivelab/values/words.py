"""Counts and lists as they are written in sentences, and names as people sort them."""

import re
from collections.abc import Iterable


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


def natural_order(name: str) -> str:
    """A key for sorting, by which `depth-2` comes before `depth-16`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)
