"""A chapter as its sections, so that those with no data can be left out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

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
