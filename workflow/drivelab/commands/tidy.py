"""`drivelab tidy`: any fio output as one CSV table."""

import argparse
import io
import sys

from drivelab.commands import inputs


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser, "FILE")


def main(arguments: argparse.Namespace) -> int:
    import pandas as pd

    from drivelab.csv_output import write_csv
    from drivelab.fio import frames
    from drivelab.fio.log_names import parse_name
    from drivelab.fio.recognise import Log, Results

    read, complete = inputs.read_all(arguments)
    tables = []
    for path, content in read.items():
        inputs.warn(path, content.warnings)
        if isinstance(content, Results):
            table = frames.results_frame(content)
        elif isinstance(content, Log):
            table = frames.log_frame(content)
            table.insert(0, "job", parse_name(path).job or 0)
        else:
            table = frames.file_times_frame(content)
        table.insert(0, "file", pd.Series(str(path), index=table.index, dtype=object))
        tables.append(table)
    if tables:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_csv(pd.concat(tables, ignore_index=True), sys.stdout)
    return 0 if complete else 1
