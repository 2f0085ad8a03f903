"""The report's sources, ready for Quarto."""

from argparse import Namespace

from drivelab.comparison.limits import check_limits
from drivelab.report.assembly import assemble
from drivelab.results.conclusions import Conclusions, read_conclusions
from drivelab.results.settings import StudySettings
from drivelab.results.study import Study


def main(job: Namespace) -> None:
    study = Study.from_folders(StudySettings.model_validate_json(job.settings), job.tidy)
    conclusions = read_conclusions(job.conclusions)
    conclusions.append(Conclusions(limits=check_limits(study, conclusions)))
    assemble(study, conclusions, job.input[0], job.output.sources)
