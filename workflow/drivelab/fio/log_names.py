"""What a log's rows do not say: its metric, job and unit, from its name and its neighbours."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from drivelab.errors import DrivelabError
from drivelab.fio.source import read_head

# A client appends the server's name: PREFIX_bw.1.log.HOST
_FIO_NAME = re.compile(r"(.*)_(bw|iops|lat|clat|slat)(?:\.(\d+))?\.log(.*)", re.IGNORECASE)
_WORDS = {"bw": "bandwidth", "bandwidth": "bandwidth", "throughput": "bandwidth", "iops": "iops"}
_WORDS |= {"lat": "lat", "latency": "lat", "clat": "clat", "slat": "slat"}
_VERSION = re.compile(r"\bfio-(\d+)\.(\d+)")
_FIRST_IN_NANOSECONDS = (2, 99)
_MOST_NEIGHBOURS = 1000


@dataclass(frozen=True)
class LogName:
    """Logs with the same `prefix`, in one folder, are the jobs of one run. `job` counts from 0."""

    prefix: str
    metric: str | None
    job: int | None


def parse_name(path: Path) -> LogName:
    if match := _FIO_NAME.fullmatch(path.name):
        job = max(int(match[3]) - 1, 0) if match[3] else None
        return LogName(match[1], _WORDS[match[2].lower()], job)
    named = {_WORDS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _WORDS}
    return LogName(path.name, named.pop() if len(named) == 1 else None, None)


def group_runs(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Logs that differ only in job number or server, under a name such as `ssd_bw.*.log`."""
    runs: dict[Path, list[Path]] = {}
    for path in sorted(paths):
        match = _FIO_NAME.fullmatch(path.name)
        name = f"{match[1]}_{match[2]}.*.log" if match else path.name
        run = runs.setdefault(path.with_name(name), [])
        if not any(path.name == f"{other.name}.gz" for other in run):
            run.append(path)
    return {str(run[0] if len(run) == 1 else name): run for name, run in runs.items()}


def iops_log_beside(path: Path) -> Path | None:
    if not (match := _FIO_NAME.fullmatch(path.name)):
        return None
    beside = path.with_name(f"{match[1]}_iops{path.name[match.end(2) :]}")
    return beside if beside.is_file() else None


def latency_unit_beside(path: Path) -> tuple[str, Path] | None:
    """The unit of the fio version in the results beside the log, and the file that gives it.

    Results that name the log come first; otherwise all the results in the folder must agree.
    """
    prefix = parse_name(path).prefix
    names_log = re.compile(rf'"write_lat_log"\s*:\s*"(?:[^"]*[/\\])?{re.escape(prefix)}"')
    own: dict[str, Path] = {}
    others: dict[str, Path] = {}
    neighbours = (p for suffix in ("json", "txt", "out") for p in path.parent.glob(f"*.{suffix}"))
    for neighbour in sorted(islice(neighbours, _MOST_NEIGHBOURS)):
        try:
            head = read_head(neighbour)
        except DrivelabError:
            continue
        if version := _VERSION.search(head):
            unit = "ns" if (int(version[1]), int(version[2])) >= _FIRST_IN_NANOSECONDS else "us"
            related = neighbour.stem == prefix or names_log.search(head)
            (own if related else others).setdefault(unit, neighbour)
    found = own or others
    return found.popitem() if len(found) == 1 else None
