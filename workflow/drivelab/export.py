"""A project as the files of an archive, from which anyone can make its report again."""

import gzip
import hashlib
import json
import re
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from drivelab.fio.source import BLOCK_BYTES, blocks, files_in
from drivelab.importing.files import ImportedFiles, printable, read_folder
from drivelab.results.settings import ReportSettings
from drivelab.results.study import LAST_SETTINGS, Study, last_study
from drivelab.results.tables import TidyRun
from drivelab.settings.model import Settings
from drivelab.settings.reading import with_job_texts
from drivelab.store.attempt import MANIFEST, PLAN, Attempt, attempts_in, file_checksum
from drivelab.store.records import FORMAT_VERSION, Manifest, StoredPlan
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError, say
from drivelab.tidy.hiding import public_facts, public_job, without_report
from drivelab.tidy.imported import tidy_files, tidy_imported
from drivelab.values.identifiers import Identifiers

type Entry = tuple[Path, Path | bytes]
"""A name in the archive, and the content. A file may last only until the next entry is made."""

_ONLY_NUMBERS = (".log.gz", ".csv.gz")
_FREE_TEXT_KEYS = ("description", "desc", "filename", "directory")
_FREE_TEXT_IN_JSON = re.compile(rf'("(?:{"|".join(_FREE_TEXT_KEYS)})" ?: ?")(.*)')
# A shorter serial number, such as a USB bridge's 0, would match what is none.
_SHORTEST_SERIAL = 5


def learn(attempt: Attempt, identifiers: Identifiers) -> None:
    """Note an attempt's identifiers. All attempts must be noted before any is exported."""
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
    """Hide identifiers in stored values. Hosts go only from free text: one may be called `read`."""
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
    """A record as JSON, in the current format, to which it was upgraded on reading."""
    changed = record.replace(format_version=FORMAT_VERSION, **changes)
    return json.dumps(
        public_values(changed.model_dump(mode="json"), identifiers), indent=1
    ).encode()


def _open(path: Path, mode: str) -> Any:
    # Python's default level, 9, takes several times as long as gzip's own.
    return gzip.open(path, mode, compresslevel=6) if path.suffix == ".gz" else path.open(mode)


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
        host=manifest.host.replace(name=host),
        health_before=without_report(manifest.health_before),
        health_after=without_report(manifest.health_after),
    )
    yield Path(name, MANIFEST), content_of_manifest


def stored_entries(attempt: Attempt, identifiers: Identifiers | None) -> Iterator[Entry]:
    """An attempt's files, by their paths within it. With no `identifiers`, they are unchanged."""
    if identifiers is None:
        yield Path(PLAN), attempt.folder / PLAN
        for name in attempt.finished():
            for file in [MANIFEST, *attempt.open(name)[1]]:
                yield Path(name, file), attempt.folder / name / file
        return
    stored = attempt.stored_plan()
    assert stored
    identity = identifiers.stand_in("drive", stored.facts.identity)
    facts = public_facts(stored.facts, identifiers).replace(identity=identity)
    yield Path(PLAN), _json(stored, identifiers, facts=facts, location={})
    for name in attempt.finished():
        yield from _public_condition(attempt, name, identifiers)


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup pieces of text into whole lines, so that no identifier is cut in two."""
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
    """A drive's imported files. If identifiers are hidden, unused files are left out."""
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


RAW = Path("data/raw")
_IMPORTED = Path("data/imported")
_GENERATED = Path("results/work/report/generated")
_REPORTS = [Path("results/report.html"), Path("results/report.pdf")]
_TABLES = [Path("results", f"{name}.csv") for name in ("findings", "verdicts", "changes")]
_README = """\
# A study made with drivelab

The report is in `results/`. To make it again from `data/`, in this folder:

```sh
micromamba create -f environment.yml   # or conda env create; then add drivelab, as that file says
drivelab run                           # measures nothing, and touches no drive
jupyter lab notebooks                  # carries the analysis on
```
"""


def _current_reports() -> list[Path]:
    sources = [_TABLES[0], _GENERATED / "report.json"]
    if not all(path.exists() for path in sources):
        return []
    since = max(path.stat().st_mtime for path in sources)
    return [path for path in _REPORTS if path.exists() and path.stat().st_mtime >= since]


def _attempts(settings: Settings, study: Study) -> Iterator[tuple[Path, Attempt]]:
    """The attempts behind the report, and earlier tries, each with its folder in the export."""
    for drive_run in (each for each in study.drive_runs if not each.listed.imported):
        record, store = drive_run.record, settings.store_of(drive_run.listed)
        for name in (*record.damaged, *record.unfinished):
            raise DrivelabError(f"{record.drive}: {record.missing[name]} Then export again.")
        stored = attempts_in(store / record.drive / record.run)
        used = {name: setup.attempt for name, setup in record.setups.items()}
        if lost := used.items() - {(each.name, each.number) for each in stored}:
            raise DrivelabError(
                f"The raw data of `{min(lost)[0]}` on {record.drive} is no longer in {store}. "
                "Restore it, or make the report again."
            )
        for each in stored:
            is_unavailable = each.name in record.missing and not each.finished()
            if is_unavailable or each.number <= used.get(each.name, 0):
                yield RAW / each.folder.relative_to(store), each


def _identifiers(settings: Settings, attempts: Iterable[Attempt]) -> Identifiers:
    identifiers = Identifiers()
    identifiers.add("host", socket.gethostname(), socket.gethostname().partition(".")[0])
    places = [Path.cwd(), Path.home(), sys.prefix, *(drive.imported for drive in settings.drives)]
    identifiers.add_paths(*map(str, places))
    for attempt in attempts:
        learn(attempt, identifiers)
    return identifiers


def _settings_entries(settings: Settings, identifiers: Identifiers | None) -> Iterator[Entry]:
    """`stored` keeps a run from measuring. The settings of results/ already name no drive."""
    values = settings.model_dump(mode="json", exclude_defaults=True, exclude={"redo"})
    values["stored"] = str(RAW)
    for part in [values, *values.get("drives", [])]:
        if "imported" in part:
            part["imported"] = str(_IMPORTED / part["name"])
        if choices := part.get("experiments"):
            part["experiments"] = public_values(choices, identifiers) if identifiers else choices
        for name, own in (part.get("experiments") or {}).items():
            if "job_text" in own:
                own["job"] = str(Path("config/jobs", part.get("name", ""), f"{name}.fio"))
                yield Path(own["job"]), own.pop("job_text").encode()
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
    yield Path("config/config.yaml"), text.encode()


def _without_outputs(notebook: dict[str, Any]) -> dict[str, Any]:
    """A picture may show an identifier, and cannot be searched for one."""
    cleared: dict[str, Any] = {"outputs": [], "execution_count": None}
    cells = [cell | cleared if "outputs" in cell else cell for cell in notebook["cells"]]
    return notebook | {"cells": cells}


def _public_file(path: Path, identifiers: Identifiers) -> Path | bytes:
    original = shipped.ROOT / path
    is_ours = original.is_file() and not original.samefile(path)
    if is_ours and original.read_bytes() == path.read_bytes():
        return path
    try:
        text = path.read_text("utf-8")
        if path.suffix == ".ipynb":
            text = json.dumps(_without_outputs(json.loads(text)), indent=1, ensure_ascii=False)
    except (ValueError, KeyError):
        return path
    public = identifiers.hide_known(text, "path", "serial", "host")
    if public != text:
        say(f"Names or paths were replaced in the copy of {path}. Check that it still works.")
    return public.encode()


def _own_files(identifiers: Identifiers | None) -> Iterator[Entry]:
    if not Path("notebooks").is_dir():
        for path in sorted(shipped.ROOT.glob("notebooks/*.ipynb")):
            yield path.relative_to(shipped.ROOT), path
    for folder in ("notebooks", "report", "rules"):
        for path in sorted(Path(folder).rglob("*")):
            if path.is_file() and not any(
                part.startswith((".", "__pycache")) for part in path.parts
            ):
                yield path, _public_file(path, identifiers) if identifiers else path


def entries() -> Iterator[Entry]:
    """The files to export from the working folder, with the settings of its last report."""
    study, reports = last_study(Path()), _current_reports()
    if not (study and reports):
        raise DrivelabError(
            "There is no report of the latest results here. Make one with `drivelab run`, then "
            "export again."
        )
    text = ReportSettings.model_validate_json((_GENERATED / "report.json").read_bytes())
    last = Settings.model_validate_json(LAST_SETTINGS.read_bytes())
    settings = with_job_texts(last.replace(report=text))
    attempts = dict(_attempts(settings, study))
    identifiers = None if text.show_identifiers else _identifiers(settings, attempts.values())

    yield Path("README.md"), _README.encode()
    yield Path(".gitattributes"), shipped.ROOT / ".gitattributes"
    yield Path("environment.yml"), _GENERATED / "environment.yml"
    yield from ((path, path) for path in [*reports, *_TABLES] if path.exists())
    yield from _settings_entries(settings, identifiers)
    yield from _own_files(identifiers)
    for folder, attempt in attempts.items():
        for name, content in stored_entries(attempt, identifiers):
            yield folder / name, content
    for drive in settings.drives:
        if drive.imported:
            shown = text.show_identifiers
            for name, content in imported_entries(
                drive.name, drive.imported, show_identifiers=shown
            ):
                yield _IMPORTED / drive.name / name, content
