"""`python -m drivelab.pipeline STAGE ...`. Each stage imports only what it needs."""

import sys
from collections.abc import Callable
from pathlib import Path

from drivelab.errors import DrivelabError
from drivelab.locks import hold_machine
from drivelab.pipeline.layout import DRAWN_FILE, RESULTS, SOURCES, TIDY, WORK, job_settings


def measure(drive: str, confirm: str) -> None:
    from drivelab.pipeline.measuring import measure_drive

    measure_drive(
        job_settings().model_copy(update={"confirm": confirm.removeprefix("confirm=")}), drive
    )


def tidy(workers: str) -> None:
    from drivelab.pipeline.tidying import tidy_all

    tidy_all(int(workers))


def findings() -> None:
    from drivelab.analysis.findings import findings_table
    from drivelab.analysis.verdicts import verdicts_table
    from drivelab.csv_output import write_csv
    from drivelab.study.model import Study

    study = Study.from_folder(job_settings(), TIDY)
    write_csv(study.table("measurements"), RESULTS / "measurements.csv")
    for name, table in (("findings", findings_table(study)), ("verdicts", verdicts_table(study))):
        write_csv(table, RESULTS / f"{name}.csv")
        # For the report, which must not see the CSV's guards against formulas.
        table.to_parquet(WORK / f"{name}.parquet")


def exhibits(workers: str) -> None:
    from drivelab.pipeline.drawing import draw_all

    draw_all(int(workers))


def assemble() -> None:
    import pandas as pd

    from drivelab.report import assembly, gallery
    from drivelab.study.model import Study

    drawn = gallery.DRAWN.validate_json(DRAWN_FILE.read_bytes())
    found, judged = (pd.read_parquet(WORK / f"{name}.parquet") for name in ("findings", "verdicts"))
    study = Study.from_folder(job_settings(), TIDY)
    assembly.assemble(study, found, judged, drawn, RESULTS, SOURCES)


def render(target: str) -> None:
    from drivelab.report import rendering

    rendering.render(SOURCES, RESULTS / "exhibits", Path(target))


STAGES: list[Callable[..., None]] = [measure, tidy, findings, exhibits, assemble, render]

if __name__ == "__main__":
    stage = next(stage for stage in STAGES if stage.__name__ == sys.argv[1])
    try:
        if stage is not measure:
            hold_machine(alone=False)
        stage(*sys.argv[2:])
    except DrivelabError as error:
        sys.exit(f"drivelab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
