"""`drivelab tidy`: any fio output as one CSV table."""

import argparse
import io
import pickle
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from drivelab.commands import inputs
from drivelab.system.errors import DrivelabError, say


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser, "FILE")


def main(arguments: argparse.Namespace) -> int:
    from drivelab.fio.logs.neighbours import parse_name
    from drivelab.importing import tidy_rows
    from drivelab.importing.logs import Writers, jobs_beside, stages_within
    from drivelab.importing.recognise import FileContent, JobResults, Log
    from drivelab.results.csv_file import stream_csv

    writers_in = cache(lambda folder: Writers(jobs_beside(folder)))

    def by_job(path: Path, content: FileContent) -> list[tuple[int, FileContent]]:
        if isinstance(content, Log) and content.is_shared:
            stages = stages_within(path, content, writers_in(path.parent).of(path))
            if stages:
                return [(s.owner.job.position if s.owner else 0, s.merged()) for s in stages]
        return [(parse_name(path).job or 0, content)]

    columns, count, complete = {"file": None}, 0, True
    # The header depends on every file, so what is read waits on disk and not in memory.
    with tempfile.TemporaryFile() as waiting:
        for path, whole in inputs.read_each(arguments):
            try:
                parts = by_job(path, whole) if whole else []
            except DrivelabError as error:
                say(f"{path}: {error}")
                parts = []
            complete &= bool(parts)
            for job, content in parts:
                inputs.warn(path, content.warnings)
                inputs.warn(path, content.notices if isinstance(content, JobResults) else [])
                columns |= dict.fromkeys(tidy_rows.columns_of(content))
                keys = {"file": str(path)} | ({"job": job} if isinstance(content, Log) else {})
                pickle.dump((keys, content), waiting)
                count += 1

        def batches() -> Iterator[tidy_rows.Batch]:
            waiting.seek(0)
            for _ in range(count):
                keys, content = pickle.load(waiting)
                yield from (keys | batch for batch in tidy_rows.batches(content))

        if count:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            stream_csv(list(columns), batches(), sys.stdout)
    return 0 if complete else 1
