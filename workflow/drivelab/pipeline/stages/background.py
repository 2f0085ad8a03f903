"""The exhibits that need no experiment, and the experiments that have no job of their own."""

from argparse import Namespace

from drivelab.analysis.gallery import with_exhibits
from drivelab.background import BACKGROUND
from drivelab.charts.style import use_style
from drivelab.experiments.analyses import analyse
from drivelab.results.conclusions import Conclusions, write_conclusions
from drivelab.results.settings import STYLE_FILE, StudySettings
from drivelab.results.study import Study


def main(job: Namespace) -> None:
    conclusions, exhibits = job.output.conclusions, job.output.exhibits
    use_style(STYLE_FILE)
    study = Study.from_folders(StudySettings.model_validate_json(job.settings), job.tidy)
    found = [with_exhibits(Conclusions(), study, BACKGROUND, exhibits)]
    found += [analyse(study, name, exhibits) for name in job.names]
    write_conclusions(found, conclusions)
