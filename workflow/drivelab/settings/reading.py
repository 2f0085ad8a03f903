"""From files and command-line overrides to settings that have been checked once, in full."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from drivelab import shipped
from drivelab.drives.opening import emulator_settings
from drivelab.errors import DrivelabError
from drivelab.experiments import catalogue
from drivelab.settings.job_files import with_job_texts
from drivelab.settings.messages import explain, suggestion
from drivelab.settings.model import OWN_JOB, ListedDrive, Settings

DEFAULT_FILE = Path("config/config.yaml")
_PATH_KEYS = ("folder", "encrypted_folder", "device", "imported")


def read_settings(files: Sequence[Path], overrides: Mapping[str, Any]) -> Settings:
    """The given files replace the default one, so that nothing of it leaks into them."""
    files = list(files) or [path for path in [DEFAULT_FILE] if path.exists()]
    values: dict[str, Any] = {}
    for path in files:
        values |= _read_file(path)
    try:
        settings = with_job_texts(_anchored(Settings.model_validate(values | dict(overrides))))
        faults = list(dict.fromkeys(_faults(settings)))
    except ValidationError as error:
        faults = explain(error, Settings)
    if faults:
        where = ", ".join(map(str, files)) or "the command line"
        raise DrivelabError("\n  ".join([f"Please correct the settings ({where}):", *faults]))
    return settings


def _repeated_keys(node: Any) -> Iterator[Any]:
    if isinstance(node, yaml.MappingNode):
        names = [key.value for key, _ in node.value]
        for position, (key, value) in enumerate(node.value):
            if key.value in names[:position]:
                yield key
            yield from _repeated_keys(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
        values = yaml.safe_load(text) or {}
        repeated = next(_repeated_keys(yaml.compose(text, yaml.SafeLoader)), None)
    except OSError as error:
        raise DrivelabError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise DrivelabError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise DrivelabError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML "
            f"({getattr(error, 'problem', error)}). Indent with spaces, and put text that holds "
            "`:` or `#` in quotes."
        ) from None
    if repeated:
        line = repeated.start_mark.line + 1
        raise DrivelabError(f"{path}, line {line}: `{repeated.value}` is set twice. Keep one.")
    if not isinstance(values, dict):
        raise DrivelabError(f"{path} should hold `key: value` lines, such as `scale: quick`.")
    if "confirm" in values:
        raise DrivelabError(
            f"{path}: `confirm` does not belong in a file, or old settings could erase a drive by "
            "themselves. Remove it, and add `--config confirm=RUN` to the command."
        )
    return values


def _faults(settings: Settings) -> Iterator[str]:
    """What the models cannot see alone: each experiment's and emulated drive's own parameters."""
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
        if drive.emulated is not None:
            yield from _emulator_faults(drive, f"drives[{position}]")
    for name in settings.redo:
        if name not in known + own:
            yield f"redo: `{name}` is no experiment; {suggestion(name, known)}"


def _emulator_faults(drive: ListedDrive, where: str) -> Iterator[str]:
    try:
        model = type(emulator_settings(drive.model_copy(update={"parameters": {}})))
    except ValueError as error:
        yield f"{where}.emulated: {error}"
        return
    try:
        emulator_settings(drive)
    except ValidationError as error:
        yield from explain(error, model, f"{where}.parameters")


def _anchored(settings: Settings) -> Settings:
    """Paths count from the working folder; stored data may also be the example that we ship."""
    drives = []
    for drive in settings.drives:
        paths = {key: path for key in _PATH_KEYS if (path := getattr(drive, key))}
        absolute = {key: path.expanduser().absolute() for key, path in paths.items()}
        drives.append(drive.model_copy(update=absolute))
    stored = settings.stored and settings.stored.expanduser()
    if stored and not stored.is_dir():
        if not (shipped.ROOT / stored).is_dir():
            raise DrivelabError(f"stored: the folder {stored} does not exist. Correct the path.")
        stored = shipped.ROOT / stored
    return settings.model_copy(update={"drives": drives, "stored": stored})
