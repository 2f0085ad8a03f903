"""Imported logs, joined where they are the workers of one job."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from drivelab.fio.log_names import group_runs, parse_name
from drivelab.fio.series import Log
from drivelab.tidy.imported_jobs import ImportedJob

_SAME_LENGTH = 0.05


@dataclass(frozen=True)
class LogSet:
    """`owner` is the job whose options name these logs, where just one does."""

    files: list[Path]
    owner: ImportedJob | None

    @property
    def name(self) -> str:
        name, others = self.files[0].as_posix(), len(self.files) - 1
        name += f" and {others} more" * bool(others)
        status = self.owner.job.status if self.owner else "ok"
        return name if status == "ok" else f"{name} ({status} job)"


def _owner(file: Path, by_prefix: Mapping[str, list[ImportedJob]]) -> ImportedJob | None:
    name = parse_name(file)
    claiming = [
        job
        for job in by_prefix.get(name.prefix, [])
        if name.job is None or name.job in job.log_numbers
    ]
    claiming = [job for job in claiming if job.file.parent == file.parent] or claiming
    return claiming[0] if len(claiming) == 1 else None


def _look_alike(one: Log, other: Log) -> bool:
    """Every log starts at zero, so only its length hints that two jobs ran together."""
    ends_s = [max(series.time_s[-1] for series in log.series) for log in (one, other)]
    directions = [[series.direction for series in log.series] for log in (one, other)]
    slack_s = max(_SAME_LENGTH * max(ends_s), 1.5 * one.series[0].interval_s)
    apart_s = abs((one.started or 0) - (other.started or 0))
    return directions[0] == directions[1] and max(abs(ends_s[0] - ends_s[1]), apart_s) <= slack_s


def log_sets(logs: Mapping[Path, Log], jobs: Sequence[ImportedJob]) -> list[LogSet]:
    by_prefix = defaultdict(list)
    for job in jobs:
        for prefix in job.log_prefixes:
            by_prefix[prefix].append(job)
    found: list[LogSet] = []
    for files in group_runs(logs).values():
        sets: list[LogSet] = []
        for file in files:
            owner = _owner(file, by_prefix)
            fitting = (
                each
                for each in sets
                if each.owner is owner and (owner or _look_alike(logs[file], logs[each.files[0]]))
            )
            if joined := next(fitting, None):
                joined.files.append(file)
            else:
                sets.append(LogSet([file], owner))
        found += sets
    return found
