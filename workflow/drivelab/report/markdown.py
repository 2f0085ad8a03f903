"""Quarto's Markdown, in which text stays text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Typst reads runs of these as dashes and an ellipsis; an empty comment keeps them apart.
_LIGATURE = re.compile(r"(\\[-.])(?=\1|\\\?)")
_SETTING = re.compile(r"(?<![^\s(])`([\w.-][\w =:./-]*)`(?![^\s.,;:)])")
_NUMBER = re.compile(
    r"(over |under |about )?[-+−$]?[\d,.]+ ?(%|×|[A-Za-zµ/]{1,5})?"
    r"( \(.*\)| to [\d,.]+| or more)?|–|"
)


@dataclass(frozen=True)
class Marked:
    """Text that is Markdown already. Not a kind of str, which pandas would make plain."""

    text: str

    def __str__(self) -> str:
        return self.text


def escape(text: object) -> str:
    printable = "".join(char if char.isprintable() else " " for char in str(text))
    escaped = _PUNCTUATION.sub(r"\\\g<0>", " ".join(printable.split()))
    return _LIGATURE.sub(r"\1`/**/`{=typst}", escaped)


def prose(text: object) -> str:
    """As `escape`, but a plain `setting` in backticks is set as code."""
    if isinstance(text, Marked):
        return text.text
    parts = enumerate(_SETTING.split(str(text)))
    return "".join(f"`{part}`" if index % 2 else _padded(part) for index, part in parts).strip()


def _padded(text: str) -> str:
    return " " * text[:1].isspace() + escape(text) + " " * text[-1:].isspace()


def bullets(items: Iterable[str | Marked]) -> str:
    return "\n".join(f"- {prose(item)}" for item in items)


def block(kind: str, body: str) -> str:
    return f"::: {{.{kind}}}\n{body}\n:::"


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def table(frame: pd.DataFrame) -> str:
    """A pipe table. Columns of numbers are set right, and widths follow the content."""
    rules = []
    for position, name in enumerate(frame.columns):
        cells = [_visible(cell) for cell in frame.iloc[:, position]]
        longest_word = max(map(len, " ".join([str(name), *cells]).split()), default=1)
        width = max(min(longest_word, 22), min(max(map(len, cells), default=0), 24)) + 3
        width += max(0, min(max(map(len, cells), default=0), 120) - 24) // 4
        numeric = position > 0 and all(_NUMBER.fullmatch(cell) for cell in cells)
        # Long rules make Pandoc keep to these proportions.
        rules.append("-" * width * 4 + ":" if numeric else ":" + "-" * width * 4)
    rows = [frame.columns, *frame.itertuples(index=False)]
    lines = ["| " + " | ".join(map(prose, row)) + " |" for row in rows]
    return block("wide", "\n".join([lines[0], "|" + "|".join(rules) + "|", *lines[1:]]))


def _visible(cell: object) -> str:
    text = str(cell)
    return (
        re.sub(r"`.*?`\{=\w+\}|\]\(.*?\)|\]\{.*?\}|[\\*\[]", "", text)
        if isinstance(cell, Marked)
        else text
    )
