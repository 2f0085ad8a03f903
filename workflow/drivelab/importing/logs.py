"""Imported logs, joined where their jobs ran together."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from drivelab.fio.logs.neighbours import group_runs, parse_name, possible_results
from drivelab.fio.logs.series import SHARED_FILE, Log, merge_logs
from drivelab.fio.pasted import clean
from drivelab.importing.jobs import ImportedJob, imported_jobs
from drivelab.importing.reports import has_report, read_report
from drivelab.system.errors import DrivelabError

_SAME_LENGTH = 0.05


@dataclass(frozen=True)
class LogSet:
    """Logs that are combined into one. `owner` is the job that wrote them, if it is known."""

    files: list[Path]
    logs: list[Log]
    owner: ImportedJob | None
    is_part: bool = False
    """The logs are part of a file that several jobs wrote one after another."""

    @property
    def name(self) -> str:
        name, others = self.files[0].as_posix(), len(self.files) - 1
        name += f" and {others} more" if others else ""
        name += f", job {self.owner.job.name}" if self.owner and self.is_part else ""
        status = self.owner.job.status if self.owner else "ok"
        return name if status == "ok" else f"{name} ({status} job)"

    def merged(self) -> Log:
        if self.is_part and any(log.is_shared for log in self.logs):
            raise DrivelabError(
                "holds jobs that ran one after another, as the results beside it show, and their "
                "rows cannot be told apart; split it where time starts again"
            )
        return merge_logs(self.logs)


class Writers:
    """Tells which jobs may have written a log."""

    def __init__(self, jobs: Sequence[ImportedJob]) -> None:
        self._by_prefix: dict[str, list[ImportedJob]] = defaultdict(list)
        for job in jobs:
            # The human-readable report names no log, so match the file's name.
            for prefix in job.log_prefixes or [job.file.stem]:
                self._by_prefix[prefix].append(job)

    def of(self, file: PurePath) -> list[ImportedJob]:
        name = parse_name(file)
        named = [
            job
            for job in self._by_prefix.get(name.prefix, [])
            if name.job is None or name.job in job.log_numbers
        ]
        if len(named) < 2:
            return named
        return [job for job in named if job.file.parent == file.parent] or named


def jobs_beside(folder: Path) -> list[ImportedJob]:
    """The jobs of all the results in a folder. The same results in a second file count once."""
    found: dict[str, list[ImportedJob]] = {}
    for path, head in possible_results(folder):
        if has_report(clean(head)):
            with suppress(DrivelabError):
                results = read_report(path)
                found.setdefault(repr(results.jobs), list(imported_jobs(path, results)))
    return [job for jobs in found.values() for job in jobs]


def _stage(job: ImportedJob) -> Hashable:
    """A key that is equal for jobs whose logs start at the same time."""
    waits = (job.job.options.get(name) for name in ("startdelay", "wait_for"))
    return job.file, job.job.stage, None if job.job.started else tuple(waits)


def stages_within(file: Path, log: Log, writers: Sequence[ImportedJob]) -> list[LogSet]:
    """A file that jobs shared (per_job_logs=0), by stage. Empty if they ran together."""
    if not log.is_shared:
        return []
    stages: dict[Hashable, list[ImportedJob]] = defaultdict(list)
    for job in writers:
        stages[_stage(job)].append(job)
    if len(stages) < 2 or len({job.file for job in writers}) > 1:
        return []
    if len(log.parts) != sum(job.workers for job in writers):
        return [LogSet([file], [log], None, is_part=True)]
    warnings = [warning for warning in log.warnings if warning is not SHARED_FILE]
    parts = (replace(part, warnings=warnings) for part in log.parts)
    return [
        LogSet([file], [next(parts) for job in jobs for _ in range(job.workers)], jobs[0], True)
        for jobs in stages.values()
    ]


def _look_alike(one: Log, other: Log) -> bool:
    """Whether two logs seem to have run together, by their directions, lengths and starts."""
    ends_s = [max(series.time_s[-1] for series in log.series) for log in (one, other)]
    directions = [[series.direction for series in log.series] for log in (one, other)]
    slack_s = max(_SAME_LENGTH * max(ends_s), 1.5 * one.series[0].interval_s)
    apart_s = abs((one.started or 0) - (other.started or 0))
    return directions[0] == directions[1] and max(abs(ends_s[0] - ends_s[1]), apart_s) <= slack_s


def _sets_of_run(
    files: list[Path], logs: Mapping[Path, Log], writers: Writers, *, by_stage: bool
) -> Iterator[LogSet]:
    sets: list[LogSet] = []
    for file in files:
        log, possible = logs[file], writers.of(file)
        if parts := stages_within(file, log, possible):
            yield from parts
            continue
        owner = possible[0] if len(possible) == 1 else None
        if by_stage and owner and log.started is None:
            log = replace(log, started=owner.job.started)
        for each in sets:
            if owner and each.owner:
                fits = _stage(owner) == _stage(each.owner) if by_stage else owner is each.owner
            else:
                fits = owner is each.owner and (by_stage or _look_alike(log, each.logs[0]))
            if fits:
                each.files.append(file)
                each.logs.append(log)
                break
        else:
            sets.append(LogSet([file], [log], owner))
    yield from sets


def log_sets(
    logs: Mapping[Path, Log], jobs: Sequence[ImportedJob], *, by_stage: bool = False
) -> list[LogSet]:
    """A set for each job's workers or, `by_stage`, for all the jobs that ran at one time."""
    writers = Writers(jobs)
    return [
        each
        for files in group_runs(logs).values()
        for each in _sets_of_run(files, logs, writers, by_stage=by_stage)
    ]
