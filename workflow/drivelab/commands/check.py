"""`drivelab check`: tests stored runs against a baseline or fixed limits."""

import argparse
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from drivelab.analysis.changes import check_limits, compare_runs
from drivelab.commands.plan import add_settings_options, overrides_in
from drivelab.experiments.analyses import conclude_all
from drivelab.pipeline.preflight import check_runs_exist
from drivelab.report.changes import limit_lines, terminal_lines
from drivelab.results.conclusions import faults_in
from drivelab.results.study import LAST_SETTINGS, Study
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError, say
from drivelab.tidy.runs import tidy_study

WORSE, UNDECIDED = 1, 3


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings_options(parser)
    parser.epilog = (
        "It measures nothing. Where the settings have neither `compare` nor `limits`, it takes the "
        "last report's. Exit status: 1 if a watched figure is worse or a limit is missed, 3 if "
        "none is but one is undecided, 2 if it could not check or print the result, else 0."
    )


def _settings(arguments: argparse.Namespace) -> Settings:
    files = [path.absolute() for path in arguments.configfile]
    os.chdir(arguments.directory or Path())
    settings = read_settings(files, overrides_in(arguments))
    if (
        not (settings.is_comparison or settings.limits or files or arguments.config)
        and LAST_SETTINGS.exists()
    ):
        # Only the last report's settings: its tables may be older than the raw data.
        with suppress(ValidationError):
            settings = Settings.model_validate_json(LAST_SETTINGS.read_bytes())
    if not (settings.is_comparison or settings.limits):
        raise DrivelabError(
            "No runs are compared, and no `limits` are set. Name the runs, as in "
            "`--config 'compare=[before,after]'`."
        )
    return settings


def _gaps(study: Study) -> Iterator[str]:
    """Names any missing data, which could hide a change for the worse."""
    for drive in study.settings.drives:
        runs = [each for each in study.drive_runs if each.listed is drive and not drive.imported]
        with_results = {each.record.run for each in runs if each.results}
        for run in study.settings.reported_runs if runs else []:
            if run not in with_results:
                yield f"{drive.name}: the run {run} has no results. Measure or restore it."
        for record in (each.record for each in runs):
            for name in record.unfinished:
                if study.settings.is_comparison or any(
                    each.concerns(name) for each in study.settings.limits
                ):
                    yield f"{drive.name}, `{name}`: {record.missing[name]}"


def main(arguments: argparse.Namespace) -> int:
    settings = _settings(arguments)
    check_runs_exist(settings, measuring=False)
    study = tidy_study(settings)
    conclusions = conclude_all(study, study.results())
    faults = [*faults_in(study, conclusions), *_gaps(study)]
    for fault in faults:
        say(fault)
    changes = compare_runs(study, conclusions) if settings.is_comparison else []
    if settings.is_comparison and not changes:
        raise DrivelabError("No drive has results on two sides of `compare`. Check its runs.")
    if not study.results():
        raise DrivelabError(f"The run {settings.run_name} has no results. Measure it first.")
    limits = check_limits(study, conclusions)
    print("\n".join([*terminal_lines(study, changes), *limit_lines(limits)]))
    outcomes = {str(each.outcome) for each in changes if each.watched}
    outcomes |= {each.outcome for each in limits}
    if outcomes & {"worse", "missed"}:
        return WORSE
    return UNDECIDED if "undecided" in outcomes or not outcomes or faults else 0
