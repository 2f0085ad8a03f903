"""What an export holds: all that made the last report, and that report."""

import json
import socket
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from drivelab.export import raw
from drivelab.export.raw import Entry
from drivelab.results.settings import ReportSettings
from drivelab.results.study import LAST_SETTINGS, Study, last_study
from drivelab.runtime import shipped
from drivelab.runtime.errors import DrivelabError, say
from drivelab.settings.job_files import with_job_texts
from drivelab.settings.model import Settings
from drivelab.store.attempt import Attempt, attempts_in
from drivelab.values.identifiers import Identifiers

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
    """Those behind the report, and any earlier tries. Each comes with its folder in the export."""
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
        raw.learn(attempt, identifiers)
    return identifiers


def _settings_entries(settings: Settings, identifiers: Identifiers | None) -> Iterator[Entry]:
    """`stored` keeps a run from measuring. The settings of results/ already name no drive."""
    values = settings.model_dump(mode="json", exclude_defaults=True, exclude={"redo"})
    values["stored"] = str(RAW)
    for part in [values, *values.get("drives", [])]:
        if "imported" in part:
            part["imported"] = str(_IMPORTED / part["name"])
        if choices := part.get("experiments"):
            part["experiments"] = (
                raw.public_values(choices, identifiers) if identifiers else choices
            )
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
    """Of the project in the working folder. The settings are those of its last report."""
    study, reports = last_study(Path()), _current_reports()
    if not (study and reports):
        raise DrivelabError(
            "There is no report of the latest results here. Make one with `drivelab run`, then "
            "export again."
        )
    text = ReportSettings.model_validate_json((_GENERATED / "report.json").read_bytes())
    last = Settings.model_validate_json(LAST_SETTINGS.read_bytes())
    settings = with_job_texts(last.model_copy(update={"report": text}))
    attempts = dict(_attempts(settings, study))
    identifiers = None if text.show_identifiers else _identifiers(settings, attempts.values())

    yield Path("README.md"), _README.encode()
    yield Path(".gitattributes"), shipped.ROOT / ".gitattributes"
    yield Path("environment.yml"), _GENERATED / "environment.yml"
    yield from ((path, path) for path in [*reports, *_TABLES] if path.exists())
    yield from _settings_entries(settings, identifiers)
    yield from _own_files(identifiers)
    for folder, attempt in attempts.items():
        for name, content in raw.stored_entries(attempt, identifiers):
            yield folder / name, content
    for drive in settings.drives:
        if drive.imported:
            shown = text.show_identifiers
            for name, content in raw.imported_entries(
                drive.name, drive.imported, show_identifiers=shown
            ):
                yield _IMPORTED / drive.name / name, content
