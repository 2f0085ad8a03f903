"""The drawing rule's command: one job, since importing costs more than a figure does."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from drivelab.csv_output import write_csv
from drivelab.pipeline.layout import DRAWN_FILE, RESULTS, TIDY, job_settings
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
    # Forked workers need not import everything again; macOS cannot fork safely.
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(workers, context) as pool:
        drawn = list(pool.map(_draw, positions))
    DRAWN_FILE.write_bytes(gallery.DRAWN.dump_json(drawn))
    write_csv(gallery.exhibits_table(drawn), RESULTS / "exhibits.csv")
