"""The jobs of an imported result file, each with its workers added up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath, PureWindowsPath

from drivelab.fio.results.model import Direction, Job, JobResults, Sync
from drivelab.stats.histogram import percentiles

_PERCENTS = (50.0, 99.0, 99.9)
_LOG_OPTIONS = ("write_bw_log", "write_iops_log", "write_lat_log", "write_hist_log")


@dataclass(frozen=True, eq=False)
class ImportedJob:
    file: PurePath
    job: Job
    workers: int
    alone: bool
    """No other job ran beside it, and it ran on one machine."""
    log_numbers: frozenset[int]
    """The numbers, from 0, in the names of its workers' logs."""

    @property
    def log_prefixes(self) -> set[str]:
        given = (self.job.options[name] for name in _LOG_OPTIONS if name in self.job.options)
        return {PureWindowsPath(prefix or self.job.name).name for prefix in given}


def _mean(values: Sequence[float | None], weights: Sequence[float]) -> float | None:
    if None in values or not sum(weights):
        return None
    return sum((v or 0) * w for v, w in zip(values, weights, strict=True)) / sum(weights)


def _added_bins(parts: Sequence[dict[int, int] | None]) -> dict[int, int]:
    bins: Counter[int] = Counter()
    for part in parts if all(parts) else []:
        bins.update(part)
    return dict(bins)


def _percentiles(bins: dict[int, int]) -> dict[float, float]:
    found = percentiles(list(bins), list(bins.values()), _PERCENTS)
    return dict(zip(_PERCENTS, found.tolist(), strict=True))


def _added_syncs(parts: Sequence[Direction], ios: Sequence[float]) -> Sync | None:
    """Adds up workers' syncs. They sync equally often, so I/O counts can serve as weights."""
    syncs = [part.sync for part in parts if part.sync]
    if len(syncs) < len(parts):
        return None
    counts = [sync.count or 0 for sync in syncs]
    bins = _added_bins([sync.bins for sync in syncs])
    return Sync(
        count=sum(counts) or None,
        mean_ns=_mean([sync.mean_ns for sync in syncs], counts if all(counts) else ios) or 0,
        max_ns=max(sync.max_ns or 0 for sync in syncs) or None,
        percentiles_ns=_percentiles(bins) if bins else None,
        bins=bins or None,
    )


def _added(parts: Sequence[Direction]) -> Direction:
    """Adds up workers. Percentiles come from their added histograms, if they have any."""
    if len(parts) == 1:
        return parts[0]
    bins = _added_bins([part.clat_bins for part in parts])
    weights = [part.ios or part.iops * part.runtime_s for part in parts]
    # Over the longest worker's time, as fio's group_reporting does: one that ends early leaves
    # the drive to the others, and a sum of their speeds would count that twice.
    runtime_s = max(part.runtime_s for part in parts)
    shares = [(part, part.runtime_s / runtime_s if runtime_s else 1) for part in parts]
    return Direction(
        io_bytes=sum(part.io_bytes for part in parts),
        ios=sum(part.ios or 0 for part in parts) or None,
        runtime_s=runtime_s,
        iops=sum(part.iops * share for part, share in shares),
        bandwidth_bytes_per_s=sum(part.bandwidth_bytes_per_s * share for part, share in shares),
        slat_mean_ns=_mean([part.slat_mean_ns for part in parts], weights),
        clat_mean_ns=_mean([part.clat_mean_ns for part in parts], weights),
        clat_max_ns=max(part.clat_max_ns or 0 for part in parts) or None,
        lat_mean_ns=_mean([part.lat_mean_ns for part in parts], weights),
        clat_percentiles_ns=_percentiles(bins) if bins else None,
        clat_bins=bins or None,
        sync=_added_syncs(parts, weights),
    )


def _together(entries: Sequence[Job]) -> Job:
    names = dict.fromkeys(name for entry in entries for name in entry.directions)
    worst = min(entries, key=lambda entry: ("failed", "interrupted", "ok").index(entry.status))
    return replace(
        worst,
        position=entries[0].position,
        directions={
            name: _added([each.directions[name] for each in entries if name in each.directions])
            for name in names
        },
        cpu_percent=max(entry.cpu_percent or 0 for entry in entries) or None,
    )


def _workers(entries: Sequence[Job]) -> int:
    options = entries[0].options
    grouped = len(entries) == 1 or options.get("group_reporting", "0") != "0"
    stated = options.get("numjobs", "")
    return len(entries) * (max(int(stated), 1) if grouped and stated.isdecimal() else 1)


def imported_jobs(file: PurePath, results: JobResults) -> Iterable[ImportedJob]:
    entries = [job for job in results.jobs if not job.aggregate] or results.jobs
    of_clients = any(job.aggregate for job in results.jobs)
    copies: dict[object, list[Job]] = defaultdict(list)
    for job in entries:
        key = (job.stage, job.name, *sorted(job.options.items()))
        copies[job.position if job.stage is None else key].append(job)
    jobs_in_stage = Counter(job.stage for job in [*(e[0] for e in copies.values()), *results.lost])
    lost = {(job.stage, job.name) for job in results.lost if job.stage}
    first = 0
    for each in copies.values():
        workers = _workers(each)
        stage = each[0].stage
        alone = (stage is None or jobs_in_stage[stage] == 1) and not of_clients
        numbers = range(0) if of_clients else range(first, first + min(workers, 4096))
        if (stage, each[0].name) not in lost:  # the sum would lack a worker
            yield ImportedJob(file, _together(each), workers, alone, frozenset(numbers))
        first += workers
