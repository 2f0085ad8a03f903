"""The drawing rule's command."""

from functools import cache
from pathlib import Path

from drivelab.csv_output import write_csv
from drivelab.pipeline.layout import DRAWN_FILE, RESULTS, TIDY, job_settings
from drivelab.pipeline.workers import in_parallel
from drivelab.report import gallery
from drivelab.study.model import Study


@cache
def _study() -> Study:
    return Study.from_folder(job_settings(), TIDY)


def _draw(position: int) -> gallery.Drawn:
    return gallery.draw(_study(), *gallery.all_exhibits()[position], RESULTS)


def draw_all(workers: int) -> None:
    Path(RESULTS, gallery.FOLDER).mkdir(exist_ok=True)
    positions = range(len(gallery.all_exhibits()))
    drawn = in_parallel(_draw, positions, workers)
    DRAWN_FILE.write_bytes(gallery.DRAWN.dump_json(drawn))
    write_csv(gallery.exhibits_table(drawn), RESULTS / "exhibits.csv")
