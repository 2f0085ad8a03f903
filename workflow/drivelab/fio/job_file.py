"""A user's job file as sections of checked options. fio never sees the file itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from drivelab.fio.options import IGNORED, checked

MOST_SECTIONS = 32
_BLOCK_OPTIONS = ("bs", "bsrange", "bssplit")


@dataclass(frozen=True)
class Section:
    """One job, with the global options merged in. `origins` says where each was set."""

    name: str
    origin: str
    options: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)

    def setting(self, options: Mapping[str, str], origin: str) -> "Section":
        # Left together, fio would let a `bssplit` override any later `bs`.
        replaced = _BLOCK_OPTIONS if options.keys() & _BLOCK_OPTIONS else ()
        kept = {name: value for name, value in self.options.items() if name not in replaced}
        origins = self.origins | dict.fromkeys(options, origin)
        return replace(self, options={**kept, **options}, origins=origins)

    def refusal(self, option: str, cause: str) -> ValueError:
        return ValueError(f"{self.origins.get(option, self.origin)}: `{option}` {cause}")


def parse(file: str, text: str) -> list[Section]:
    """Raises ValueError with the file, the line, the option and the remedy."""
    shared = Section("global", file)
    jobs: list[Section] = []
    current: Section | None = None
    in_global = False
    for number, written in enumerate(text.split("\n"), 1):
        where = f"{file}, line {number}"
        line = written.strip()
        if heading := re.fullmatch(r"\[([^\]]+)\]\s*(?:[;#].*)?", line):
            in_global = heading[1] == "global"
            current = shared if in_global else replace(shared, name=heading[1], origin=where)
            jobs += [] if in_global else [current]
            continue
        if not (line := re.split("[;#]", line)[0].strip()):
            continue
        if line.startswith("["):
            raise ValueError(f"{where}: the heading is not whole; write it like [my-job]")
        name, _, value = (part.strip() for part in line.partition("="))
        name = "include" if re.match(r"include\s", name) else name
        try:
            options = {} if name in IGNORED else dict([checked(name, value)])
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
        if current is None:
            raise ValueError(f"{where}: `{name}` is outside any section; put [global] above it")
        current = current.setting(options, where)
        if in_global:
            shared = current
        else:
            jobs[-1] = replace(current, name=value) if name == "name" and value else current
            current = jobs[-1]
    if not 0 < len(jobs) <= MOST_SECTIONS:
        raise ValueError(
            f"{file} has {len(jobs)} jobs; give it from 1 to {MOST_SECTIONS}, each under a "
            "heading such as [my-job]"
        )
    names = [job.name for job in jobs]
    return [
        replace(job, name=f"{job.name} ({place})") if names.count(job.name) > 1 else job
        for place, job in enumerate(jobs, 1)
    ]
