"""A drive's raw data or imported files, as tidy tables."""

from argparse import Namespace

from drivelab.pipeline.publishing import publish
from drivelab.results.files import save_runs
from drivelab.runtime.errors import LOG
from drivelab.settings.model import Settings
from drivelab.tidy.runs import tidy_drive


def main(job: Namespace) -> None:
    settings = Settings.model_validate_json(job.settings)
    runs = tidy_drive(settings, settings.drives[0])
    for note in (note for run in runs for note in run.record.notes):
        LOG.info(note)
    save_runs(runs, job.output.tables)
    publish(job.output.tables, job.output.published.parent, always_replace=True)
