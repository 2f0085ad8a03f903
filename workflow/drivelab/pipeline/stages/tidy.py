"""A drive's raw data or imported files, as tidy tables."""

from argparse import Namespace

from drivelab.pipeline.publishing import publish
from drivelab.results.files import save_runs
from drivelab.settings.model import Settings
from drivelab.tidy.runs import tidy_drive


def main(job: Namespace) -> None:
    settings = Settings.model_validate_json(job.settings)
    save_runs(tidy_drive(settings, settings.drives[0]), job.output.tables)
    publish(job.output.tables, job.output.published.parent, always_replace=True)
