"""What a log's name and the files beside it say of its metric, job and unit."""

import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath, PureWindowsPath

from drivelab.fio.logs.series import Log
from drivelab.fio.source import read_head
from drivelab.system.errors import DrivelabError

# A client appends the server's name: PREFIX_bw.1.log.HOST
_FIO_NAME = re.compile(
    r"(.*)_(bw|iops|lat|clat|slat|clat_hist)(?:\.(\d+))?\.log(.*)", re.IGNORECASE
)
_WORDS = {"bw": "bandwidth", "bandwidth": "bandwidth", "throughput": "bandwidth", "iops": "iops"}
_WORDS |= {"lat": "lat", "latency": "lat", "clat": "clat", "slat": "slat"}
_WORDS |= {"clat_hist": "clat"}


@dataclass(frozen=True)
class LogName:
    """Logs with the same `prefix`, in one folder, are the jobs of one run. `job` counts from 0."""

    prefix: str
    metric: str | None
    job: int | None


def is_log_name(path: PurePath) -> bool:
    return bool(_FIO_NAME.fullmatch(path.name))


def parse_name(path: PurePath) -> LogName:
    if match := _FIO_NAME.fullmatch(path.name):
        job = max(int(match[3]) - 1, 0) if match[3] else None
        return LogName(match[1], _WORDS[match[2].lower()], job)
    named = {_WORDS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _WORDS}
    return LogName(path.name, named.pop() if len(named) == 1 else None, None)


def group_runs(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Logs that differ only in job number or server, under a name such as `ssd_bw.*.log`."""
    runs: dict[tuple[str, str], dict[str, Path]] = {}
    for path in sorted(paths, key=str):
        match = _FIO_NAME.fullmatch(path.name)
        name = f"{match[1]}_{match[2]}.*.log" if match else path.name
        run = runs.setdefault((str(path).removesuffix(path.name), name), {})
        run.setdefault(path.name.removesuffix(".gz"), path)
    return {
        str(next(iter(run.values()))) if len(run) == 1 else "".join(place): list(run.values())
        for place, run in runs.items()
    }


def iops_log_beside(path: Path) -> Path | None:
    """The path that the same job's IOPS log would have."""
    if not (match := _FIO_NAME.fullmatch(path.name)):
        return None
    return path.with_name(f"{match[1]}_iops{path.name[match.end(2) :]}")


_VERSION = re.compile(r'\bfio[- ](\d+)\.(\d+)[\w.-]*(?:[";]|[ \t]*$)', re.MULTILINE)
_IN_RESULTS = re.compile(r'groupid|\(g=\d|"fio version"|\d;fio-')
_NAMED = re.compile(r'"write_lat_log"\s*:\s*"([^"]*)"|^(\S+): \(g(?:roupid)?=', re.MULTILINE)
_MEDIA = re.compile("image/|audio/|video/|application/(?:pdf|zip)")
_FIRST_IN_NANOSECONDS = (2, 99)
_MOST_KEPT_LOGS, _MOST_KEPT_INTERVALS = 512, 10_000

type _Units = dict[str | None, dict[str, Path]]
"""By log prefix, or None for all: each unit, and a file of results that shows it."""


def possible_results(folder: Path) -> Iterator[tuple[Path, str]]:
    """The files that may hold fio's results, each with its first lines."""
    for path in sorted(path for path in folder.glob("[!.]*") if not is_log_name(path)):
        if _MEDIA.match(mimetypes.guess_type(path)[0] or ""):
            continue  # a folder may hold thousands, and finding that each is binary is slow
        try:
            yield path, read_head(path)
        except DrivelabError:
            continue


def _latency_unit_in(head: str) -> str | None:
    if _IN_RESULTS.search(head) and (version := _VERSION.search(head)):
        return "ns" if (int(version[1]), int(version[2])) >= _FIRST_IN_NANOSECONDS else "us"
    return "us" if ", runt=" in head else None  # as only fio 2 prints its totals


def _units_in(folder: Path) -> _Units:
    units: _Units = defaultdict(dict)
    for path, head in possible_results(folder):
        if unit := _latency_unit_in(head):
            named = (PureWindowsPath(log or job).name for log, job in _NAMED.findall(head))
            for prefix in (None, path.stem, *named):
                units[prefix].setdefault(unit, path)
    return units


class Neighbours:
    """A cache of what was read beside logs. Use one for all logs that are read together."""

    def __init__(self) -> None:
        self._units_in = cache(_units_in)
        self.iops_logs: dict[Path, Log] = {}

    def latency_unit(self, path: Path) -> tuple[str, Path] | None:
        """The unit of the fio version in the results beside the log, and the file that gives it.

        Results that name the log come first; otherwise all the results in the folder must agree.
        """
        units = self._units_in(path.parent)
        found = units[parse_name(path).prefix] or units[None]
        return next(iter(found.items())) if len(found) == 1 else None

    def keep_iops_log(self, path: Path, log: Log) -> None:
        """Cache an IOPS log, since up to three latency logs need it for their weights."""
        if len(log.series[0].values) <= _MOST_KEPT_INTERVALS:
            self.iops_logs[path] = log
        if len(self.iops_logs) > _MOST_KEPT_LOGS:
            del self.iops_logs[next(iter(self.iops_logs))]
