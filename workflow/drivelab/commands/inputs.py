"""The files and options that `tidy` and `analyse` share."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from drivelab.system.errors import DrivelabError, say
from drivelab.values.units import parse_duration

if TYPE_CHECKING:
    from drivelab.importing.recognise import FileContent


def _interval(text: str) -> float:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if not 0.001 <= seconds <= 86_400:
        raise argparse.ArgumentTypeError("an interval is from 1ms to 24h")
    return seconds


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar=name, help="files, or folders")
    parser.add_argument(
        "--metric",
        choices=("bandwidth", "bw", "iops", "lat", "clat", "slat"),
        help="what a log measures, where its name does not say",
    )
    parser.add_argument(
        "--unit", help="the unit in the file, such as us for fio 2's latency logs, or MiB/s"
    )
    parser.add_argument(
        "--interval", type=_interval, help="average logs over this long, such as 100ms or 5s"
    )


def _files(paths: list[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [
            found
            for found in sorted(path.rglob("*"))
            if not found.is_dir()
            and not any(part.startswith(".") for part in found.relative_to(path).parts)
        ]
        for file in inside or [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def read_each(arguments: argparse.Namespace) -> "Iterator[tuple[Path, FileContent | None]]":
    """Each file with its content: None if it cannot be read, with the reason on stderr."""
    from drivelab.fio.logs.neighbours import Neighbours
    from drivelab.fio.logs.series import Log
    from drivelab.importing.recognise import UnrelatedFileError, read_any, with_progress

    neighbours, files = Neighbours(), _files(arguments.paths)
    passed_over = 0
    for path in with_progress(files, "Reading"):
        try:
            content = read_any(
                path,
                metric=arguments.metric,
                interval_s=arguments.interval,
                unit=arguments.unit,
                neighbours=neighbours,
            )
        except DrivelabError as error:
            if isinstance(error, UnrelatedFileError) and path not in arguments.paths:
                say(f"{error}; passed over")
                passed_over += 1
            else:
                say(error)
                yield path, None
            continue
        if not isinstance(content, Log) or content.series:
            yield path, content
        elif len(files) == 1:
            say(f"{path}: is empty, as the _slat log of a synchronous engine always is")
    if passed_over == len(files):
        raise DrivelabError("none of the files holds results, a log or a table")
