"""`drivelab analyse`: the steady state, steps and consistency of logs."""

import argparse
import gc
import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from drivelab.commands import inputs
from drivelab.system.errors import DrivelabError, say

if TYPE_CHECKING:
    from drivelab.fio.logs.series import Log
    from drivelab.importing.logs import LogSet

_PICTURES = (".png", ".svg", ".pdf")


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser, "LOG")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw them in a .png, .svg or .pdf file"
    )
    parser.add_argument(
        "--separate", action="store_true", help="do not add up the per-job logs of one run"
    )


def main(arguments: argparse.Namespace) -> int:
    # Imports take half of the run time. They are faster without numpy's spinning threads, and
    # without garbage collection.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        return _analyse(arguments)
    finally:
        gc.freeze()
        gc.enable()


def _runs(logs: "dict[Path, Log]", *, separate: bool) -> "Iterator[tuple[str, LogSet]]":
    """The logs of jobs that ran at the same time, by name."""
    from drivelab.fio.logs.neighbours import group_runs
    from drivelab.importing.logs import jobs_beside, log_sets

    runs = {str(path): [path] for path in logs} if separate else group_runs(logs)
    jobs_in = cache(jobs_beside)
    for name, paths in runs.items():
        is_one_job = len(paths) == 1 and not logs[paths[0]].is_shared
        jobs = [] if is_one_job else jobs_in(paths[0].parent)
        sets = log_sets({path: logs[path] for path in paths}, jobs, by_stage=True)
        yield from ((name if len(sets) == 1 else each.name, each) for each in sets)


def _analyse(arguments: argparse.Namespace) -> int:
    plot: Path | None = arguments.plot
    if plot and plot.suffix.lower() not in _PICTURES:
        raise DrivelabError(f"{plot}: the plot's name must end in {', '.join(_PICTURES)}")
    from drivelab.fio.logs.series import Log, with_percentiles
    from drivelab.fio.logs.summary import summarise

    found = dict(inputs.read_each(arguments))
    complete = all(found.values())
    logs = {path: content for path, content in found.items() if isinstance(content, Log)}
    for path, content in found.items():
        if content and path not in logs and (path in arguments.paths or not logs):
            say(f"{path}: is not a series over time; `drivelab tidy` reads it")
            complete = False
    summaries, warnings = [], []
    for name, each in _runs(logs, separate=arguments.separate):
        try:
            log = each.merged()
        except DrivelabError as error:
            say(f"{name}: {error}")
            complete = False
            continue
        if len(each.files) > 1 and not each.owner and log.started is None:
            log.warnings.append(
                "no results beside these logs name them, so their jobs are taken to have run "
                "together; if they ran one after another, give --separate"
            )
        warnings += [f"{name}: {warning}" for warning in log.warnings]
        series = (one for whole in log.series for one in with_percentiles(whole))
        summaries += [summarise(name, each.files, one) for one in series]
    if not summaries:
        return 1
    for warning in warnings:
        say(warning)
    if arguments.json:
        findings = {"series": [summary.as_json() for summary in summaries], "warnings": warnings}
        print(json.dumps(findings, indent=2, allow_nan=False))
    else:
        print("\n\n".join(summary.as_text() for summary in summaries))
    if plot:
        from drivelab.charts.log_plot import draw

        try:
            draw(summaries, plot)
        except OSError as error:
            raise DrivelabError(f"{plot}: cannot be written ({error.strerror})") from error
    return 0 if complete else 1
