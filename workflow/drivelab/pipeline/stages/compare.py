"""What changed between the compared runs, and its exhibits."""

from argparse import Namespace

from drivelab.analysis.gallery import with_exhibits
from drivelab.charts.style import use_style
from drivelab.comparison.changes import compare_runs
from drivelab.comparison.exhibits import exhibits_of_changes
from drivelab.results.conclusions import Conclusions, read_conclusions, write_conclusions
from drivelab.results.csv_file import write_csv
from drivelab.results.public_tables import changes_table
from drivelab.results.settings import STYLE_FILE, StudySettings
from drivelab.results.study import Study


def main(job: Namespace) -> None:
    drawings = job.output.exhibits
    use_style(STYLE_FILE)
    study = Study.from_folders(StudySettings.model_validate_json(job.settings), job.tidy)
    changes = compare_runs(study, read_conclusions(job.conclusions))
    write_csv(changes_table(changes), job.output.changes)
    found = with_exhibits(
        Conclusions(changes=changes), study, exhibits_of_changes(study, changes), drawings
    )
    write_conclusions([found], job.output.conclusions)
