"""From files and command-line overrides to settings that have been checked once, in full."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from drivelab.drives.opening import model_parameters
from drivelab.experiments import catalogue, experiment_behind
from drivelab.fio.source import read_text
from drivelab.plans.plan import OWN_JOB
from drivelab.results.texts import known_chapters
from drivelab.settings.model import ListedDrive, Settings
from drivelab.store.attempt import attempts_in
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError, require_utf8
from drivelab.system.yaml_file import read_file
from drivelab.values.schema import explain, suggestion
from drivelab.values.units import KIB

DEFAULT_FILE = Path("config/config.yaml")
_PATH_KEYS = ("folder", "encrypted_folder", "device", "imported")


def read_settings(files: Sequence[Path], overrides: Mapping[str, Any]) -> Settings:
    """The given files replace the default one, so that nothing of it leaks into them."""
    require_utf8(Path.cwd())
    files = list(files) or [path for path in [DEFAULT_FILE] if path.exists()]
    values: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for path in files:
        values |= read_file(path)
        merged |= read_file(path, literally=False)
    # Snakemake passes the files' values too, as it parsed them. Drop those: ours keep 1.10.
    overrides = {k: v for k, v in overrides.items() if k not in merged or merged[k] != v}
    if isinstance(overrides.get("run"), float):
        raise DrivelabError(
            "run: Snakemake reads this name as a number, so 1.10 would become 1.1. Start it with "
            "a letter, as in run=v1.10."
        )
    try:
        settings = with_job_texts(_with_absolute_paths(Settings.model_validate(values | overrides)))
        faults = list(dict.fromkeys(_faults(settings)))
    except ValidationError as error:
        faults = explain(error, Settings)
    if faults:
        where = ", ".join(map(str, files)) or "the command line"
        raise DrivelabError("\n  ".join([f"Please correct the settings ({where}):", *faults]))
    return settings


def _faults(settings: Settings) -> Iterator[str]:
    """Faults in the parameters of experiments and drive models, which `Settings` cannot see."""
    known = [name for name in catalogue() if name != OWN_JOB]
    own = []
    for position, drive in enumerate(settings.drives):
        where = "experiments" if drive.experiments is None else f"drives[{position}].experiments"
        for name, overrides in (settings.chosen(drive) or {}).items():
            if name not in known and "job" not in overrides:
                yield f"{where}: `{name}` is no experiment; {suggestion(name, known)}"
                continue
            own.append(name)
            request = settings.request(name, overrides)
            try:
                request.parameters  # noqa: B018
            except ValidationError as error:
                yield from explain(error, request.experiment.parameters, f"{where}.{name}")
        if drive.kind in ("emulated", "simulated"):
            yield from _model_faults(drive, f"drives[{position}]")
    yield from _report_faults(settings)
    for name in settings.redo:
        if name not in known + own:
            yield f"redo: `{name}` is no experiment; {suggestion(name, known)}"


def _report_faults(settings: Settings) -> Iterator[str]:
    chapters, drives = list(known_chapters()), [drive.name for drive in settings.drives]
    for name in settings.report.chapters or []:
        if name not in chapters:
            yield f"report.chapters: `{name}` is no chapter; {suggestion(name, chapters)}"
    for name in settings.report.colours:
        if name not in drives:
            yield f"report.colours: `{name}` is no listed drive; {suggestion(name, drives)}"


def _model_faults(drive: ListedDrive, where: str) -> Iterator[str]:
    try:
        model = type(model_parameters(drive.replace(parameters={})))
    except ValueError as error:
        yield f"{where}.{drive.kind}: {error}"
        return
    try:
        model_parameters(drive)
    except ValidationError as error:
        yield from explain(error, model, f"{where}.parameters")


def _with_absolute_paths(settings: Settings) -> Settings:
    """Resolves paths from the working folder. `stored` may also name the shipped example."""
    drives = []
    for drive in settings.drives:
        paths = {key: path for key in _PATH_KEYS if (path := dict(drive)[key])}
        absolute = {key: path.expanduser().absolute() for key, path in paths.items()}
        for path in absolute.values():
            require_utf8(path)
        drives.append(drive.replace(**absolute))
    stored = settings.stored and settings.stored.expanduser()
    require_utf8(stored)
    if stored and not stored.is_dir():
        if not (shipped.ROOT / stored).is_dir():
            raise DrivelabError(f"stored: the folder {stored} does not exist. Correct the path.")
        stored = shipped.ROOT / stored
    return settings.replace(drives=drives, stored=stored)


_MOST_BYTES = 64 * KIB

type _Choices = dict[str, dict[str, Any]] | None


def _stored_text(settings: Settings, name: str, job: str) -> str | None:
    texts = [
        stored.parameters["job_text"]
        for drive in settings.drives
        for run in settings.reported_runs
        for attempt in attempts_in(settings.store_of(drive) / drive.name / run)
        if attempt.name == name and attempt.finished()
        if (stored := attempt.readable_plan()) and stored.parameters.get("job") == job
    ]
    return texts[-1] if texts else None


def _text(settings: Settings, name: str, job: str) -> str:
    with suppress(OSError, RuntimeError, ValueError):
        for path in (Path(job).expanduser(), shipped.ROOT / job):
            if path.is_file():
                return read_text(path, [], _MOST_BYTES).rstrip() + "\n"
    if stored := _stored_text(settings, name, job):
        return stored
    raise DrivelabError(
        f"experiments.{name}.job: there is no file {job}. Give its path from the working folder."
    )


def with_job_texts(settings: Settings) -> Settings:
    def completed(choices: _Choices) -> _Choices:
        return choices and {
            name: own | {"job_text": _text(settings, name, str(own["job"]))}
            if "job" in own and experiment_behind(name, own).name == OWN_JOB
            else own
            for name, own in choices.items()
        }

    drives = [d.replace(experiments=completed(d.experiments)) for d in settings.drives]
    return settings.replace(experiments=completed(settings.experiments), drives=drives)
