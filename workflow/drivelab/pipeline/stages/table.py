"""One tidy table of all drives, as Parquet."""

from argparse import Namespace

from drivelab.results.conclusions import findings_in, read_conclusions
from drivelab.results.public_tables import tidy_table
from drivelab.results.settings import StudySettings
from drivelab.results.study import Study


def main(job: Namespace) -> None:
    study = Study.from_folders(StudySettings.model_validate_json(job.settings), job.tidy)
    findings = findings_in(study, read_conclusions(job.conclusions))
    tidy_table(study.results(), job.names[0], findings).to_parquet(job.output.table, index=False)
