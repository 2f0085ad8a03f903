"""Reads all the files of an imported drive. A bad one is noted, and the others still count."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from drivelab.fio.logs.neighbours import Neighbours, is_log_name
from drivelab.fio.logs.series import Log
from drivelab.fio.results.model import JobResults
from drivelab.fio.source import files_in, read_head
from drivelab.importing.jobs import ImportedJob, imported_jobs
from drivelab.importing.recognise import UnrelatedFileError, read_any, with_progress
from drivelab.importing.tables import FileTimes
from drivelab.system.errors import DrivelabError, say
from drivelab.values.identifiers import Identifiers

_MOST_NOTES = 15
# The readers quote a file's own text with `!r`, perhaps cut short.
_QUOTATION = re.compile(r"""(?<!\w)(['"])(?:\\.|.)*?(?:\1|$)""", re.DOTALL)
_COMMAND_OPTION = re.compile(", or give --.*")  # advice that does not apply to an imported drive


def printable(text: object) -> str:
    """Text as valid Unicode, which Parquet and JSON demand and a file's name need not be."""
    return str(text).encode(errors="replace").decode()


@dataclass
class ImportedFiles:
    """The files' contents, by their paths within the imported folder."""

    drive: str
    show_identifiers: bool
    identifiers: Identifiers = field(default_factory=Identifiers)
    jobs: list[ImportedJob] = field(default_factory=list)
    logs: dict[Path, Log] = field(default_factory=dict)
    file_times: dict[Path, FileTimes] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def _note(self, lead: str, message: str) -> str:
        """Prints the whole message, and returns the version that the report may show."""
        message = _COMMAND_OPTION.sub("", message)
        say(f"{self.drive}: {printable(lead + message)}")
        if not self.show_identifiers:
            message = _QUOTATION.sub("'…'", message)
        return re.sub(r"\.?$", ".", printable(lead + message), count=1)

    def refuse(self, source: object, cause: str) -> None:
        self.refusals.append(self._note(f"Not imported: {source}", cause))

    def warn(self, source: object, message: str) -> None:
        self.warnings.append(self._note(f"{source}: ", message))

    def public(self, text: str) -> str:
        return text if self.show_identifiers else self.identifiers.hide(text)

    @property
    def notes(self) -> list[str]:
        notes: list[str] = []
        for texts, kind in ((self.refusals, "files were not imported"), (self.warnings, "notes")):
            notes += map(self.public, texts[:_MOST_NOTES])
            if len(texts) > _MOST_NOTES:
                left = len(texts) - _MOST_NOTES
                notes.append(f"{left:,} more {kind}; `drivelab tidy` on the folder names them.")
        return notes


def read_folder(drive: str, source: Path, *, show_identifiers: bool = False) -> ImportedFiles:
    if not source.exists():
        raise DrivelabError(f"`imported` names {source}, which does not exist. Correct the path.")
    imported = ImportedFiles(drive, show_identifiers)
    seen: dict[str, Path] = {}
    neighbours, home_parts = Neighbours(), len(source.parts) - (not source.is_dir())

    def refuse_folder(error: OSError) -> None:
        name = os.path.relpath(error.filename, source)
        imported.refuse(name, f": cannot be read ({error.strerror})")

    for path in with_progress(files_in(source, refuse_folder), f"Reading {drive}'s files"):
        name = Path(*path.parts[home_parts:])
        imported.identifiers.learn(printable(name))
        if not is_log_name(path):
            with suppress(DrivelabError):
                imported.identifiers.learn(read_head(path))
        try:
            content = read_any(path, neighbours=neighbours)
        except DrivelabError as error:
            cause = str(error).removeprefix(str(path))
            if isinstance(error, UnrelatedFileError) and path != source:
                say(f"{drive}: {name}{cause}; passed over")
            else:
                imported.refuse(name, cause)
            continue
        if isinstance(content, JobResults) and (
            (twin := seen.setdefault(repr(content.jobs), name)) != name
        ):
            imported.warn(name, f"repeats {twin}, so is counted once")
            continue
        for warning in content.warnings:
            imported.warn(name, warning)
        match content:
            case JobResults():
                imported.jobs += imported_jobs(name, content)
                for job in content.jobs:
                    imported.identifiers.learn(job.name)
                for notice in content.notices:  # not for the report
                    say(f"{drive}: {name}: {notice}")
            case FileTimes():
                imported.file_times[name] = content
            case Log() if content.series:
                imported.logs[name] = content
    return imported
