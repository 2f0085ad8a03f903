"""A function for each rule, which gets the options of its command line.

Imports are much of a short job's time, so each stage imports only what it needs.
"""

import shutil
from argparse import Namespace
from typing import TYPE_CHECKING

from drivelab.results.csv_file import write_csv
from drivelab.system.errors import LOG, say

if TYPE_CHECKING:
    from drivelab.results.study import Study


def _study(job: Namespace, *, with_style: bool = True) -> "Study":
    from drivelab.results.settings import STYLE_FILE, StudySettings
    from drivelab.results.study import Study

    if with_style:
        from drivelab.charts.style import use_style

        use_style(STYLE_FILE)
    settings = StudySettings.model_validate_json(job.settings, extra="ignore")
    return Study.from_folders(settings, job.tidy)


def measure(job: Namespace) -> None:
    from drivelab.pipeline.measuring import measure_drive

    measure_drive(job)


def tidy(job: Namespace) -> None:
    from drivelab.pipeline.publishing import publish
    from drivelab.results.tables import save_runs
    from drivelab.settings.model import Settings
    from drivelab.tidy.runs import tidy_drive

    settings = Settings.model_validate_json(job.settings)
    runs = tidy_drive(settings, settings.drives[0])
    for note in (note for run in runs for note in run.record.notes):
        LOG.info(note)
    save_runs(runs, job.output.tables)
    publish(job.output.tables, job.output.published.parent, always_replace=True)


def analyse(job: Namespace) -> None:
    from drivelab.experiments import analyses
    from drivelab.results.conclusions import write_conclusions

    found = analyses.analyse(_study(job), job.names[0], job.output.exhibits)
    write_conclusions([found], job.output.conclusions)


def background(job: Namespace) -> None:
    """The exhibits that need no experiment, and the experiments that have no job of their own."""
    from drivelab.analysis.gallery import with_exhibits
    from drivelab.experiments import analyses
    from drivelab.report.background import BACKGROUND
    from drivelab.results.conclusions import Conclusions, write_conclusions

    study, folder = _study(job), job.output.exhibits
    found = [with_exhibits(Conclusions(), study, BACKGROUND, folder)]
    found += [analyses.analyse(study, name, folder) for name in job.names]
    write_conclusions(found, job.output.conclusions)


def compare(job: Namespace) -> None:
    from drivelab.analysis.changes import compare_runs
    from drivelab.analysis.gallery import with_exhibits
    from drivelab.report.change_exhibits import exhibits_of_changes
    from drivelab.results.conclusions import Conclusions, read_conclusions, write_conclusions
    from drivelab.results.public_tables import changes_table

    study = _study(job)
    changes = compare_runs(study, read_conclusions(job.conclusions))
    write_csv(changes_table(changes), job.output.changes)
    exhibits = exhibits_of_changes(study, changes)
    found = with_exhibits(Conclusions(changes=changes), study, exhibits, job.output.exhibits)
    write_conclusions([found], job.output.conclusions)


def collect(job: Namespace) -> None:
    """The public files of results/, from each experiment's conclusions."""
    from drivelab.pipeline.publishing import publish
    from drivelab.report.overview import draw_overview
    from drivelab.results import conclusions, public_tables

    study, output, found = _study(job), job.output, conclusions.read_conclusions(job.conclusions)
    findings = conclusions.findings_in(study, found)
    measurements = public_tables.tidy_table(study.results(), "measurements", findings)
    write_csv(measurements, output.measurements)
    write_csv(public_tables.findings_table(findings), output.findings)
    write_csv(public_tables.verdicts_table(conclusions.verdicts_in(study, found)), output.verdicts)
    if not study.settings.is_comparison:
        # An earlier comparison's file would pass for this report's.
        output.findings.with_name("changes.csv").unlink(missing_ok=True)

    hidden = shutil.ignore_patterns(".*")
    for folder in job.input:
        shutil.copytree(folder, output.exhibits, ignore=hidden, dirs_exist_ok=True)
    draw_overview(study, found, output.exhibits)
    folder, paths = output.published.parent, {}
    for name, ours in publish(output.exhibits, folder).items():
        say(f"Kept {folder / name}, which is not as drivelab wrote it. Today's is {ours}.")
        paths[f"{folder.name}/{name}"] = f"{folder.name}/{ours}"
    listing = public_tables.exhibits_table(conclusions.exhibits_in(found))
    write_csv(listing.replace(paths), output.exhibit_list)

    output.settings.write_text(job.settings, "utf-8")
    faults = conclusions.faults_in(study, found)
    output.faults.write_text("".join(f"{each}\n" for each in faults), "utf-8")


def table(job: Namespace) -> None:
    """One tidy table of all drives, as Parquet."""
    from drivelab.results.conclusions import findings_in, read_conclusions
    from drivelab.results.public_tables import tidy_table

    study = _study(job, with_style=False)
    findings = findings_in(study, read_conclusions(job.conclusions))
    tidy_table(study.results(), job.names[0], findings).to_parquet(job.output.table, index=False)


def assemble(job: Namespace) -> None:
    """The report's sources, ready for Quarto."""
    from drivelab.analysis.changes import check_limits
    from drivelab.report import assembly
    from drivelab.results.conclusions import Conclusions, read_conclusions

    study, found = _study(job, with_style=False), read_conclusions(job.conclusions)
    found.append(Conclusions(limits=check_limits(study, found)))
    assembly.assemble(study, found, job.input[0], job.output.sources)


def render(job: Namespace) -> None:
    from drivelab.report import rendering

    sources, exhibits = job.input
    rendering.render(sources, exhibits, job.output.report)
