"""`drivelab analyse`: the steady state, steps and consistency of logs."""

import argparse
import gc
import json
import os
from pathlib import Path

from drivelab.commands import inputs
from drivelab.errors import DrivelabError, say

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
    # Imports are half of the run time. Before they load, stop numpy's idle threads spinning, and
    # the collector searching the new modules for garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        return _analyse(arguments)
    finally:
        gc.freeze()
        gc.enable()


def _analyse(arguments: argparse.Namespace) -> int:
    plot: Path | None = arguments.plot
    if plot and plot.suffix.lower() not in _PICTURES:
        raise DrivelabError(f"{plot}: the plot's name must end in {', '.join(_PICTURES)}")
    from drivelab.fio.log_names import group_runs
    from drivelab.fio.log_summary import summarise
    from drivelab.fio.series import Log, merge_logs

    read, complete = inputs.read_all(arguments)
    logs = {path: content for path, content in read.items() if isinstance(content, Log)}
    for path in read:
        if path not in logs and (path in arguments.paths or not logs):
            say(f"{path}: is not a series over time; `drivelab tidy` reads it")
            complete = False
    if not logs:
        return 1
    runs = {str(path): [path] for path in logs} if arguments.separate else group_runs(logs)
    summaries, warnings = [], []
    for name, paths in runs.items():
        log = merge_logs([logs[path] for path in paths])
        warnings += [f"{name}: {warning}" for warning in log.warnings]
        summaries += [summarise(name, paths, series) for series in log.series]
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
