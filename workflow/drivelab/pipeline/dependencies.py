"""What each rule depends on besides its inputs: some settings, and some of our code."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from drivelab.experiments import catalogue, experiment_of
from drivelab.pipeline.measuring import digest, fingerprint
from drivelab.plans.plan import OWN_JOB
from drivelab.results.settings import STYLE_FILE, TEXT_ONLY, ReportSettings, StudySettings
from drivelab.results.texts import read_texts
from drivelab.settings.model import Settings
from drivelab.store.attempt import attempts_in
from drivelab.system import shipped


def drive_settings(settings: Settings, name: str) -> str:
    """The settings on which measuring and tidying one drive depend, as JSON."""
    own = settings.drive(name).replace(label=None, members_alone=None)
    alone = settings.replace(drives=[own])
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
        drive.replace(**{key: Path("hidden") for key in ("folder", "device") if dict(drive)[key]})
        for drive in settings.drives
    ]
    jobs = {"experiments": {"__all__": {"job_text"}}}
    places = dict.fromkeys(("host", "destroy", "encrypted_folder", "members"), True)
    left_out: Any = jobs | {"report": _text_only(settings), "drives": {"__all__": places | jobs}}
    return settings.replace(drives=drives).model_dump_json(exclude=left_out)


def chart_style(settings: Settings) -> str:
    """A digest of the chart style, and of the chapters' text that goes into figures."""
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


def _own_files(experiment: str) -> list[Path]:
    """An experiment's analysis files. Its plan counts as shared code, as every stage reads it."""
    folder = shipped.LIBRARY / "experiments" / experiment.replace("-", "_")
    return sorted(path for path in folder.glob("*.py") if path.name != "plan.py")


@cache
def _shared_code() -> str:
    """A digest of the library without the analyses, and of the data that comes with it."""
    analyses = {path for name in catalogue() for path in _own_files(name)}
    folders = [path.parent for path in shipped.LIBRARY.rglob("__init__.py")]
    files = sorted({path for folder in folders for path in folder.glob("[!.]*.*")} - analyses)
    return digest([*map(Path.read_bytes, files), contents(shipped.PUBLISHED, shipped.JOBS)])


def code(experiments: Sequence[str] = ()) -> str:
    """A digest of the shared library, and of these experiments and those that they build on."""
    names = [each for name in experiments for each in (name, *catalogue()[name].builds_on)]
    return digest([_shared_code(), *(p.read_bytes() for name in names for p in _own_files(name))])


def tidying_code(settings: Settings, name: str) -> str:
    # Only imported files need the analyses, which say what each experiment accepts.
    return code(list(catalogue()) if settings.drive(name).imported else [])
