"""Quarto's Markdown, in which text stays text."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

_PAGE_CHARACTERS = 118
_UNBROKEN_ROWS = 10
_LONGEST_WORD = 28
_BREAK = "`#sym.zws;`{=typst}"
_BETWEEN_LETTERS = re.compile(r"(?<=[A-Za-z0-9_/])(?=[A-Za-z0-9])")
# Invisible, but part of a word or an emoji, or a mark of its direction.
_KEPT = re.compile("[\xa0\u200c-\u200f\u2066-\u2069\U000e0020-\U000e007f]")
_JOINER = "&#8288;"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Typst reads runs of these as dashes and an ellipsis; an empty comment keeps them apart.
_LIGATURE = re.compile(r"(\\[-.])(?=\1|\\\?)")
_SETTING = re.compile(r"(?<![^\s(])`([\w.-][\w =:./-]*)`(?![^\s.,;:)])")
_NUMBER = re.compile(
    r"(over |under |about |up to |\* )?[-+−$]?[\d,.]+ ?(%|×|[A-Za-zµ/]{1,6})?"
    r"(\s[*†])*(\s\(.*\)| to [\d,.]+( [A-Za-z/]+)?| or more)?(\s†)?|–|"
)


@dataclass(frozen=True)
class Marked:
    """Text that is Markdown already. Not a kind of str, which pandas would make plain."""

    text: str

    def __str__(self) -> str:
        return self.text


def escape(text: object) -> str:
    printable = "".join(c if c.isprintable() or _KEPT.match(c) else " " for c in str(text))
    words = [word for word in printable.split(" ") if word]
    escaped = " ".join(_BREAK.join(map(_escaped, _breakable(word))) for word in words)
    return _LIGATURE.sub(r"\1`/**/`{=typst}", escaped)


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _breakable(word: str) -> list[str]:
    """Typst lets a long word run over its neighbours, unless told where it may break."""
    return _BETWEEN_LETTERS.split(word) if len(word) > _LONGEST_WORD else [word]


def escape_title(text: str) -> str:
    """Quarto expands a title's shortcodes however they are escaped; word joiners break them."""
    return re.sub(r"(\\[{>}])(?=\\[{<}])", rf"\1{_JOINER}", escape(text))


def prose(text: object) -> str:
    """Escape a text as `escape` does, but set a `setting` in backticks as code."""
    if isinstance(text, Marked):
        return text.text
    parts = enumerate(_SETTING.split(str(text)))
    return "".join(f"`{part}`" if index % 2 else _padded(part) for index, part in parts).strip()


def _padded(text: str) -> str:
    return " " * text[:1].isspace() + escape(text) + " " * text[-1:].isspace()


def link(text: str, anchor: str, anchors: Collection[str]) -> str | Marked:
    return Marked(f"[{escape(text)}](#{anchor})") if anchor in anchors else text


def bullets(items: Iterable[str | Marked]) -> str:
    return "\n".join(f"- {prose(item)}" for item in items)


def block(kind: str, body: str) -> str:
    return f"::: {{.{kind}}}\n{body}\n:::"


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def raw(language: str, text: str) -> str:
    return f"```{{={language}}}\n{text}\n```"


def only_in(language: str, body: str) -> str:
    return block(f'content-visible when-format="{language}"', body) if body else ""


def laid_out(function: str, *bodies: str) -> str:
    """Lay the bodies out with a function of layout.typ in the PDF. In HTML they simply follow."""
    between = f"\n\n{raw('typst', '][')}\n\n"
    return blocks(raw("typst", f"#{function}["), between.join(bodies), raw("typst", "]"))


def tiles(cells: Sequence[str]) -> str:
    return block("tiles", laid_out("tiles", *(block("tile", each) for each in cells))) * bool(cells)


def folded(summary: str, body: str) -> str:
    """A collapsible block, in HTML only. The summary is not escaped, so is never a user's text."""
    opening = raw("html", f"<details><summary>{summary}</summary>")
    return only_in("html", blocks(opening, body, raw("html", "</details>"))) if body else ""


def strong(text: object) -> str:
    return f"**{escape(text)}**"


def table(frame: pd.DataFrame) -> str:
    """A pipe table. Columns of numbers are set right, and widths follow the content."""
    columns = [[_visible(cell) for cell in cells] for _, cells in frame.items()]
    rules = []
    for position, width in enumerate(_widths(list(map(str, frame.columns)), columns)):
        numeric = position > 0 and all(_NUMBER.fullmatch(cell) for cell in columns[position])
        # Long rules make Pandoc keep to these proportions.
        rule = "-" * round(4 * width)
        rules.append(f"{rule}:" if numeric else f":{rule}")
    # A word joiner keeps a unit such as MB/s on one line.
    rows = [[escape(name).replace("/s", f"/{_JOINER}s") for name in frame.columns]]
    rows += [
        [cell.text if isinstance(cell, Marked) else escape(cell) for cell in row]
        for row in frame.itertuples(index=False, name=None)
    ]
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    kind = "wide .short" if len(frame) <= _UNBROKEN_ROWS else "wide"
    return block(kind, "\n".join([lines[0], "|" + "|".join(rules) + "|", *lines[1:]]))


def _widths(names: list[str], columns: list[list[str]]) -> list[float]:
    """Column widths: each fits its longest word, and spare room goes to those that would wrap."""
    least, wants = [], []
    for name, cells in zip(names, columns, strict=True):
        words = [w for cell in cells for w in ([cell] if _NUMBER.fullmatch(cell) else cell.split())]
        lengths = [len(word) for word in words] + [1.1 * len(word) for word in name.split()]
        least.append(min(max(lengths, default=1), 28) + 3)
        whole = min(max([len(name) * 0.7, *map(len, cells)]), _PAGE_CHARACTERS) + 3
        # The root favours short texts, which then need not wrap at all.
        wants.append(max(whole - least[-1], 0.5) ** 0.7)
    spare = max(_PAGE_CHARACTERS - sum(least), 0)
    return [own + spare * want / sum(wants) for own, want in zip(least, wants, strict=True)]


def _visible(cell: object) -> str:
    text = str(cell)
    return (
        re.sub(r"`.*?`\{=\w+\}|\]\(.*?\)|\]\{.*?\}|\*\*|[\\\[`]", "", text)
        if isinstance(cell, Marked)
        else text
    )


def code_block(text: str, attributes: str) -> str:
    """A code block, with a fence longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{{{attributes}}}\n{text}\n{fence}"
