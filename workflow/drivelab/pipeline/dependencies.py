"""What each rule depends on besides its inputs: some settings, and some of our code."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from drivelab.experiments import catalogue, experiment_of
from drivelab.pipeline.receipts import digest, fingerprint
from drivelab.plans.plan import OWN_JOB
from drivelab.results.settings import STYLE_FILE, TEXT_ONLY, ReportSettings, StudySettings
from drivelab.results.texts import read_texts
from drivelab.runtime import shipped
from drivelab.settings.model import Settings
from drivelab.store.attempt import attempts_in

_IMPORT = re.compile(r"^ *from drivelab\.?([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def drive_settings(settings: Settings, name: str) -> str:
    """The settings on which measuring and tidying one drive depend, as JSON."""
    own = settings.drive(name).model_copy(update={"label": None, "members_alone": None})
    alone = settings.model_copy(update={"drives": [own]})
    # Identifiers are hidden in tidying, so that no later step can print them.
    unused = set(ReportSettings.model_fields) - {"show_identifiers"}
    left_out: Any = {"analysis": True, "changes": True, "limits": True, "report": unused}
    return alone.model_dump_json(exclude=left_out)


def _text_only(settings: Settings) -> Any:
    """The keys of `report` that no figure depends on. An exhibit's title is inside its figure."""
    texts = settings.report.exhibits
    captions = {name: {"caption"} if text.title else True for name, text in texts.items()}
    return dict.fromkeys(TEXT_ONLY, True) | {"exhibits": captions}


def study_settings(
    settings: Settings, *, with_changes: bool = False, with_text: bool = False
) -> str:
    """The settings on which the steps after tidying depend, as JSON."""
    keys = set(StudySettings.model_fields) - (set() if with_changes else {"changes"})
    keys -= set() if with_text else {"limits"}
    left_out: Any = {
        "drives": {"__all__": {"experiments"}},
        "report": set() if with_text else _text_only(settings),
    }
    return settings.model_dump_json(include=keys, exclude=left_out)


def all_but_text(settings: Settings) -> str:
    """The settings kept with the results, from which `drivelab check` finds the raw data.

    They leave out where each drive is, and the text of jobs: those may name a drive or a host.
    """
    drives = [
        drive.model_copy(
            update={key: Path("hidden") for key in ("folder", "device") if dict(drive)[key]}
        )
        for drive in settings.drives
    ]
    jobs = {"experiments": {"__all__": {"job_text"}}}
    places = dict.fromkeys(("host", "destroy", "encrypted_folder", "members"), True)
    left_out: Any = jobs | {"report": _text_only(settings), "drives": {"__all__": places | jobs}}
    return settings.model_copy(update={"drives": drives}).model_dump_json(exclude=left_out)


def chart_style(settings: Settings) -> str:
    """With the chapters' text that goes into figures and their data."""
    texts = read_texts(settings).exhibits
    drawn = [(name, texts[name].title, texts[name].article) for name in texts]
    return digest([*drawn, STYLE_FILE.read_bytes() if STYLE_FILE.is_file() else b""])


def unmeasured_data(settings: Settings, name: str) -> str:
    """A fingerprint of a drive's data; empty if it is measured, since its receipt has one."""
    drive = settings.drive(name)
    return "" if settings.requests(drive) else fingerprint(settings, drive)


def experiments_with_data(settings: Settings) -> list[str]:
    """Experiments that get a job each. Those without data share one, which starts faster."""
    names = set()
    for drive in settings.drives:
        if drive.imported:  # which others get some of its files is not known until they are read
            names.add(OWN_JOB)
        runs = (settings.store_of(drive) / drive.name / run for run in settings.reported_runs)
        names |= {experiment_of(attempt).name for run in runs for attempt in attempts_in(run)}
        names |= {request.experiment.name for request in settings.requests(drive)}
    return [name for name in catalogue() if name in names]


def contents(*folders: Path) -> str:
    return digest(
        (str(path.relative_to(folder)), path.read_bytes())
        for folder in folders
        for path in sorted(folder.rglob("[!.]*"))
        if path.is_file()
    )


def _path(module: str) -> Path:
    stem = shipped.LIBRARY.joinpath(*module.split("."))
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


@cache
def _source(module: str) -> str:
    """A module's text; empty for a name that is no module, such as a function's."""
    return _path(module).read_text("utf-8") if _path(module).exists() else ""


@cache
def _imports(module: str) -> list[str]:
    """A module's package, and the names that it imports from our library."""
    if not module:
        return []  # The top package imports the notebooks' API on demand, which no stage does.
    return [module.rpartition(".")[0]] + [
        f"{package}.{name}".strip(".")
        for package, names in _IMPORT.findall(_source(module))
        for name in ["", *re.findall(r"\b[a-z_]\w*", names)]
    ]


def modules(
    stage: str, experiments: Sequence[str] | None = None, without: str | None = None
) -> set[str]:
    """Our modules that a stage can load. `experiments` limits which analyses count."""

    def of_each(names: Iterable[str], module: str) -> list[str]:
        return [f"experiments.{name.replace('-', '_')}.{module}" for name in names]

    analysed = catalogue() if experiments is None else experiments
    # These two import by name.
    loaded = {
        "experiments": of_each(catalogue(), "plan"),
        "experiments.analyses": of_each(analysed, "analysis"),
    }
    waiting, seen = ["pipeline.__main__", f"pipeline.stages.{stage}"], set()
    while waiting:
        if (module := waiting.pop()) not in seen and module != without:
            seen.add(module)
            waiting += _imports(module) + loaded.get(module, [])
    return {module for module in seen if _source(module)}


@cache
def _data_files() -> str:
    """Published figures, job files, and the library's styles and fonts."""
    packages = sorted(path.parent for path in shipped.LIBRARY.glob("*/__init__.py"))
    found = (path for package in packages for path in sorted(package.rglob("[!.]*.*")))
    own = [path.read_bytes() for path in found if ".py" not in path.name]
    return digest([*own, contents(shipped.PUBLISHED, shipped.JOBS)])


def code(stage: str, experiments: Sequence[str] | None = None, without: str | None = None) -> str:
    """A digest of all our code and data files that a stage can run or read."""
    return digest([*map(_source, sorted(modules(stage, experiments, without))), _data_files()])


def tidying_code(settings: Settings, name: str) -> str:
    # Only imported files need the analyses, which say what each experiment accepts.
    return code("tidy", without=None if settings.drive(name).imported else "importing.placing")
