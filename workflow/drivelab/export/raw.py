"""Stored and imported data as files of an export, with or without what identifies its source."""

import gzip
import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from drivelab.fio.source import BLOCK_BYTES, blocks
from drivelab.importing.files import ImportedFiles, printable, read_folder
from drivelab.importing.listing import files_in
from drivelab.importing.placing import tidy_files, tidy_imported
from drivelab.results.records import TidyRun
from drivelab.runtime.errors import DrivelabError
from drivelab.store.attempt import MANIFEST, PLAN, Attempt, file_checksum
from drivelab.store.records import FORMAT_VERSION, Manifest, StoredPlan
from drivelab.tidy.hiding import public_facts, public_job, without_report
from drivelab.values.identifiers import Identifiers

type Entry = tuple[Path, Path | bytes]
"""A name in the archive, and the content. A file may last only until the next entry is made."""

_ONLY_NUMBERS = (".log.gz", ".csv.gz")
_FREE_TEXT_KEYS = ("description", "desc", "filename", "directory")
_FREE_TEXT_IN_JSON = re.compile(rf'("(?:{"|".join(_FREE_TEXT_KEYS)})" ?: ?")(.*)')
# A shorter serial number, such as a USB bridge's 0, would match what is none.
_SHORTEST_SERIAL = 5


def learn(attempt: Attempt, identifiers: Identifiers) -> None:
    """Call it on every attempt before any is exported."""
    stored = attempt.stored_plan()
    assert stored
    serial = stored.facts.serial or ""
    identifiers.add("serial", serial if len(serial) >= _SHORTEST_SERIAL else None)
    identifiers.add("host", *(attempt.manifest(name).host.name for name in attempt.finished()))
    identifiers.add_paths(str(stored.location.get("folder")))
    for value in stored.parameters.values():
        paths = value if isinstance(value, list) else [value]
        identifiers.add_paths(*(str(Path(each).parent) for each in paths if isinstance(each, str)))
    identifiers.learn(stored.parameters.get("job_text", ""))


def public_values(value: Any, identifiers: Identifiers, key: str = "") -> Any:
    """A host may be called `read` or `plain`, so its name is replaced only in free text."""
    if isinstance(value, dict):
        return {name: public_values(each, identifiers, name) for name, each in value.items()}
    if isinstance(value, list):
        return [public_values(each, identifiers, key) for each in value]
    if not isinstance(value, str):
        return value
    text = identifiers.hide_known(identifiers.hide_paths(value), "serial")
    if key == "job_text":
        return public_job(text, identifiers)
    return identifiers.hide(text) if key in _FREE_TEXT_KEYS else text


def _json(record: StoredPlan | Manifest, identifiers: Identifiers, **changes: object) -> bytes:
    """It was upgraded as it was read, so is written in today's format."""
    changed = record.model_copy(update={"format_version": FORMAT_VERSION, **changes})
    return json.dumps(
        public_values(changed.model_dump(mode="json"), identifiers), indent=1
    ).encode()


def _open(path: Path, mode: str) -> Any:
    return gzip.open(path, mode) if path.suffix == ".gz" else path.open(mode)


def _rewrite(source: Path, target: Path, identifiers: Identifiers) -> None:
    """One of fio's own files, or a job file."""
    with _open(source, "rb") as old, _open(target, "wb") as new:
        while lines := old.readlines(BLOCK_BYTES):
            text = identifiers.hide_paths(b"".join(lines).decode(errors="replace"))
            if source.name.endswith(".json.gz"):
                text = _FREE_TEXT_IN_JSON.sub(lambda m: m[1] + identifiers.hide(m[2]), text)
            else:
                text = public_job(text, identifiers)
            new.write(text.encode())


def _public_condition(attempt: Attempt, name: str, identifiers: Identifiers) -> Iterator[Entry]:
    manifest, files = attempt.open(name)
    checksums = dict(manifest.checksums)
    with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
        for file, source in files.items():
            if file.endswith(_ONLY_NUMBERS):
                yield Path(name, file), source
                continue
            _rewrite(source, copy := Path(folder, file), identifiers)
            checksums[file] = file_checksum(copy)
            yield Path(name, file), copy
            copy.unlink()
    host = identifiers.stand_in("host", manifest.host.name)
    content_of_manifest = _json(
        manifest,
        identifiers,
        checksums=checksums,
        identity=identifiers.stand_in("drive", manifest.identity),
        host=manifest.host.model_copy(update={"name": host}),
        health_before=without_report(manifest.health_before),
        health_after=without_report(manifest.health_after),
    )
    yield Path(name, MANIFEST), content_of_manifest


def stored_entries(attempt: Attempt, identifiers: Identifiers | None) -> Iterator[Entry]:
    """Named from the attempt's folder. With no `identifiers`, the files are as they are stored."""
    if identifiers is None:
        yield Path(PLAN), attempt.folder / PLAN
        for name in attempt.finished():
            for file in [MANIFEST, *attempt.open(name)[1]]:
                yield Path(name, file), attempt.folder / name / file
        return
    stored = attempt.stored_plan()
    assert stored
    identity = identifiers.stand_in("drive", stored.facts.identity)
    facts = public_facts(stored.facts, identifiers).model_copy(update={"identity": identity})
    yield Path(PLAN), _json(stored, identifiers, facts=facts, location={})
    for name in attempt.finished():
        yield from _public_condition(attempt, name, identifiers)


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """So that no name is cut in two."""
    rest = ""
    for piece in pieces:
        lines, end, rest = (rest + piece).rpartition("\n")
        yield lines + end
    yield rest


def _figures(run: TidyRun) -> dict[tuple[str, str], str]:
    """A job's options may name a file, and feed no figure."""
    return {
        (experiment, name): hashlib.sha256(
            table.drop(columns="options", errors="ignore").to_csv().encode()
        ).hexdigest()
        for experiment, tables in run.tables.items()
        for name, table in tables.items()
    }


def _public_copy(source: Path, target: Path, files: ImportedFiles) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with _open(target, "wb") as copy:
        for text in _whole_lines(blocks(source, [])):
            copy.write(files.public(files.identifiers.hide_paths(text)).encode())


def imported_entries(drive: str, source: Path, *, show_identifiers: bool) -> Iterator[Entry]:
    """With names replaced, only the files that were used: the others could hold anything."""
    home = source if source.is_dir() else source.parent
    if show_identifiers:
        yield from ((path.relative_to(home), path) for path in files_in(source))
        return
    files = read_folder(drive, source)
    # This also numbers the stand-ins as the report does.
    reported = _figures(tidy_files(files, source))
    with tempfile.TemporaryDirectory(prefix="drivelab-") as temporary:
        folder = Path(temporary)
        for name in dict.fromkeys([*(j.file for j in files.jobs), *files.logs, *files.file_times]):
            _public_copy(home / name, folder / files.public(printable(name)), files)
        if _figures(tidy_imported(drive, folder)) != reported:
            raise DrivelabError(
                f"The files of `{drive}` give other results once their serial numbers, host names "
                "and paths are replaced. Take those out of the names of its files and jobs, or set "
                "`report.show_identifiers`."
            )
        yield from ((path.relative_to(folder), path) for path in files_in(folder))
