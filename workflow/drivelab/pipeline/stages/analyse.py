"""One experiment's findings, verdicts and exhibits."""

from argparse import Namespace

from drivelab.charts.style import use_style
from drivelab.experiments.analyses import analyse
from drivelab.results.conclusions import write_conclusions
from drivelab.results.settings import STYLE_FILE, StudySettings
from drivelab.results.study import Study


def main(job: Namespace) -> None:
    (experiment,) = job.names
    use_style(STYLE_FILE)
    study = Study.from_folders(StudySettings.model_validate_json(job.settings), job.tidy)
    found = analyse(study, experiment, job.output.exhibits)
    write_conclusions([found], job.output.conclusions)
