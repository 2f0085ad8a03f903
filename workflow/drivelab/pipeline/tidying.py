"""The tidying rule's command."""

from drivelab.pipeline.layout import TIDY, job_settings
from drivelab.pipeline.workers import in_parallel
from drivelab.study.files import save_runs
from drivelab.tidy.runs import tidy_drive


def _tidy(name: str) -> None:
    settings = job_settings()
    save_runs(tidy_drive(settings, settings.drive(name)), TIDY / name)


def tidy_all(workers: int) -> None:
    in_parallel(_tidy, [drive.name for drive in job_settings().drives], workers)
