"""The public files of results/, from each experiment's conclusions."""

import shutil
from argparse import Namespace

import pandas as pd

from drivelab.charts.style import use_style
from drivelab.pipeline.publishing import publish
from drivelab.report.overview import draw_overview
from drivelab.results.conclusions import (
    exhibits_in,
    faults_in,
    findings_in,
    read_conclusions,
    verdicts_in,
)
from drivelab.results.csv_file import write_csv
from drivelab.results.public_tables import (
    exhibits_table,
    findings_table,
    tidy_table,
    verdicts_table,
)
from drivelab.results.settings import STYLE_FILE, StudySettings
from drivelab.results.study import Study
from drivelab.runtime.errors import say


def _publish_exhibits(job: Namespace, listing: pd.DataFrame) -> None:
    """The list names today's files, never a user's that has the usual name."""
    folder = job.output.published.parent
    renamed = publish(job.output.exhibits, folder)
    for name, ours in renamed.items():
        say(f"Kept {folder / name}, which is not as drivelab wrote it. Today's is {ours}.")
    paths = {f"{folder.name}/{name}": f"{folder.name}/{ours}" for name, ours in renamed.items()}
    write_csv(listing.replace(paths), job.output.exhibit_list)


def main(job: Namespace) -> None:
    settings = StudySettings.model_validate_json(job.settings, extra="ignore")
    study = Study.from_folders(settings, job.tidy)
    conclusions = read_conclusions(job.conclusions)
    findings = findings_in(study, conclusions)
    write_csv(tidy_table(study.results(), "measurements", findings), job.output.measurements)
    write_csv(findings_table(findings), job.output.findings)
    write_csv(verdicts_table(verdicts_in(study, conclusions)), job.output.verdicts)
    if not settings.is_comparison:
        # An earlier comparison's file would pass for this report's.
        job.output.findings.with_name("changes.csv").unlink(missing_ok=True)
    hidden = shutil.ignore_patterns(".*")
    for folder in job.input:
        shutil.copytree(folder, job.output.exhibits, ignore=hidden, dirs_exist_ok=True)
    use_style(STYLE_FILE)
    draw_overview(study, conclusions, job.output.exhibits)
    _publish_exhibits(job, exhibits_table(exhibits_in(conclusions)))
    job.output.settings.write_text(job.settings, "utf-8")
    job.output.faults.write_text(
        "".join(f"{each}\n" for each in faults_in(study, conclusions)), "utf-8"
    )
