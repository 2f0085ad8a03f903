"""A chapter's text, from Markdown or a notebook, without the sections that have no data."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from drivelab.report.markdown import blocks, code_block
from drivelab.system.errors import DrivelabError


def _cell(cell: dict[str, Any]) -> str:
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        return code_block(source, "python") if source.strip() else ""
    for name, pictures in cell.get("attachments", {}).items():
        for kind, data in pictures.items():
            source = source.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data)}")
    # A raw cell holds the notebook's own title and formats, which are not the report's.
    return source if cell["cell_type"] == "markdown" else ""


def chapter_text(path: Path) -> str:
    try:
        return blocks(*map(_cell, json.loads(path.read_bytes())["cells"]))
    except (ValueError, KeyError, TypeError):
        raise DrivelabError(
            f"{path.name} in report/chapters is not a whole notebook. Save it again in Jupyter, "
            "or remove it."
        ) from None


INCLUDE = re.compile(r"\{\{< include generated/(\S+)\.qmd >\}\}")
_HEADING = re.compile(r"(#{1,6}) ")
_CODE_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_DIV_FENCE = re.compile(r":{3,}\s*(\S?)")


@dataclass
class _ChapterSection:
    level: int
    lines: list[str] = field(default_factory=list)
    children: list["_ChapterSection"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join([*self.lines, *(child.text for child in self.children)])


def _parsed(text: str) -> _ChapterSection:
    """A heading counts only outside code and divs, which must not be cut."""
    path, code_fence, divs = [_ChapterSection(0)], "", 0
    for line in text.splitlines(keepends=True):
        if fence := _CODE_FENCE.match(line):
            closes = code_fence and fence[1].startswith(code_fence)
            code_fence = "" if closes else code_fence or fence[1]
        elif code_fence:
            pass
        elif div := _DIV_FENCE.match(line):
            divs += 1 if div[1] else -1
        elif not divs and (heading := _HEADING.match(line)):
            section = _ChapterSection(len(heading[1]))
            path = [each for each in path if each.level < section.level]
            path[-1].children.append(section)
            path.append(section)
        path[-1].lines.append(line)
    return path[0]


def without_empty_sections(text: str, has_data: Mapping[str, bool]) -> str:
    """`has_data` is for the pieces that depend on a run. A section that includes none stays."""

    def kept(section: _ChapterSection) -> str:
        own = [has_data[name] for name in INCLUDE.findall(section.text) if name in has_data]
        if section.level and own and not any(own):
            return ""
        return "".join([*section.lines, *map(kept, section.children)])

    return kept(_parsed(text))
