"""The files and options that `tidy` and `analyse` share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from drivelab.errors import DrivelabError, say
from drivelab.units import parse_duration

if TYPE_CHECKING:
    from drivelab.fio.recognise import FileTimes, Log, Results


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


def warn(source: object, warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"{source}: {warning}")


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


def read_all(arguments: argparse.Namespace) -> "tuple[dict[Path, Results | Log | FileTimes], bool]":
    """What could be read, and whether that was everything. Faults are reported on the way."""
    from drivelab.fio.recognise import read_any

    read, files = {}, _files(arguments.paths)
    for path in files:
        try:
            read[path] = read_any(
                path, metric=arguments.metric, interval_s=arguments.interval, unit=arguments.unit
            )
        except DrivelabError as error:
            say(error)
    return read, len(read) == len(files)
