"""Reads all the files of an imported drive. A bad one is noted, and the others still count."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from drivelab.errors import DrivelabError, say
from drivelab.fio.recognise import FileTimes, Log, read_any
from drivelab.tidy.imported_jobs import ImportedJob, imported_jobs

_MOST_NOTES = 15
# The commands' options do not exist here.
_OTHER_REMEDIES = {
    "give --metric": "put `_bw`, `_iops` or `_lat` in its name",
    "give --unit us": "keep the results beside it",
    ", or give --unit": "",
    ", or give a longer --interval": "",
}


def printable(text: object) -> str:
    """A file's name need not be valid Unicode, which Parquet and JSON demand."""
    return str(text).encode(errors="replace").decode()


@dataclass
class Holdings:
    """What the files hold, by their names within the imported folder."""

    drive: str
    home: Path
    jobs: list[ImportedJob] = field(default_factory=list)
    logs: dict[Path, Log] = field(default_factory=dict)
    file_times: dict[Path, FileTimes] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def _told(self, message: object) -> str:
        text = printable(str(message).replace(os.path.join(self.home, ""), ""))  # noqa: PTH118
        for theirs, ours in _OTHER_REMEDIES.items():
            text = text.replace(theirs, ours)
        say(f"{self.drive}: {text}")
        return re.sub(r"\.?$", ".", text, count=1)

    def refuse(self, message: object) -> None:
        self.refusals.append(self._told(f"Not imported: {message}"))

    def warn(self, source: object, message: str) -> None:
        self.warnings.append(self._told(f"{source}: {message}"))

    @property
    def notes(self) -> list[str]:
        notes = []
        for texts, kind in ((self.refusals, "files were not imported"), (self.warnings, "notes")):
            notes += texts[:_MOST_NOTES]
            if len(texts) > _MOST_NOTES:
                left = len(texts) - _MOST_NOTES
                notes.append(f"{left:,} more {kind}; `drivelab tidy` on the folder names them.")
        return notes


def _natural_order(path: Path) -> tuple[str, Path]:
    """`depth-2` comes before `depth-16`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), str(path)), path


def _files(source: Path, holdings: Holdings) -> list[Path]:
    if not source.is_dir():
        return [source]

    def refuse(error: OSError) -> None:
        holdings.refuse(f"{error.filename}: cannot be read ({error.strerror})")

    found = []
    for folder, folders, names in source.walk(on_error=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [folder / name for name in names if not name.startswith(".")]
    return sorted(found, key=_natural_order)


def read_holdings(drive: str, source: Path) -> Holdings:
    if not source.exists():
        raise DrivelabError(f"`imported` names {source}, which does not exist. Correct the path.")
    holdings = Holdings(drive, source if source.is_dir() else source.parent)
    seen: dict[str, Path] = {}
    for path in _files(source, holdings):
        name = path.relative_to(holdings.home)
        try:
            content = read_any(path)
        except DrivelabError as error:
            holdings.refuse(error)
            continue
        if isinstance(content, Log | FileTimes):
            if isinstance(content, Log):
                holdings.logs[name] = content
            else:
                holdings.file_times[name] = content
            for warning in content.warnings:
                holdings.warn(name, warning)
        elif (twin := seen.setdefault(repr(content.jobs), name)) != name:
            holdings.warn(name, f"repeats {twin}, so is counted once")
        else:
            holdings.jobs += imported_jobs(name, content)
            # These quote the file, which may name people and machines: not for the report.
            for warning in content.warnings:
                say(f"{drive}: {name}: {warning}")
    return holdings
