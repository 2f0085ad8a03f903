"""Fits a trace to a span of our own. Only actions and numbers remain, so it can name nothing."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from drivelab.fio.traces import TracedRequest, read_trace
from drivelab.plans.steps import Replay
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import MIB, align_down, format_size
from drivelab.values.words import counted, listed

_SUFFIX = ".iolog.gz"
_REGION_BYTES = MIB


def _shipped() -> dict[str, Path]:
    return {path.name.removesuffix(_SUFFIX): path for path in shipped.TRACES.glob(f"*{_SUFFIX}")}


def _read(source: str) -> Sequence[TracedRequest]:
    path = _shipped().get(source) or Path(source).expanduser().absolute()
    if not path.exists():
        raise DrivelabError(
            f"There is no trace {source}. Give a file's path from the working folder, or one of "
            f"{listed(sorted(_shipped()))}."
        )
    return _read_once(path, path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=4)
def _read_once(path: Path, *_version: int) -> Sequence[TracedRequest]:
    return read_trace(path)


def _aligned(requests: Sequence[TracedRequest], sector_bytes: int) -> Iterator[TracedRequest]:
    """Direct I/O moves whole sectors. TRIM is left out, since a file cannot take it."""
    for each in requests:
        if each.action != "trim":
            start = align_down(each.offset_bytes, sector_bytes)
            size = -(-each.size_bytes // sector_bytes) * sector_bytes
            yield TracedRequest(each.time_us, each.file, each.action, start, size)


def _within(requests: Sequence[TracedRequest], limit_bytes: int) -> Sequence[TracedRequest]:
    """Those that begin before the limit is reached."""
    starts = accumulate((each.size_bytes for each in requests[:-1]), initial=0)
    return requests[: sum(start < limit_bytes for start in starts)]


def _regions(request: TracedRequest) -> range:
    end = request.offset_bytes + request.size_bytes
    return range(request.offset_bytes // _REGION_BYTES, -(-end // _REGION_BYTES))


def _packed(requests: Sequence[TracedRequest]) -> dict[tuple[int, int], int]:
    """Where each region that is used begins, once the unused ones are closed up."""
    used = {(each.file, n) for each in requests if each.size_bytes for n in _regions(each)}
    return {region: place * _REGION_BYTES for place, region in enumerate(sorted(used))}


def _lines(requests: Sequence[TracedRequest], span_bytes: int) -> list[str]:
    """What lies beyond the span wraps round to its start."""
    starts, lines = _packed(requests), []
    for _, file, action, offset, size in requests:
        region, inside = divmod(offset, _REGION_BYTES)
        place = min((starts[file, region] + inside) % span_bytes, span_bytes - size) if size else 0
        lines.append(f"{action} {place} {size}")
    return lines


def _checksum(lines: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def replay_of(
    source: str, *, name: str, room_bytes: int, sector_bytes: int, limit_bytes: int
) -> tuple[Replay, list[str]]:
    """The step, and sentences on how it departs from the trace."""
    recorded, label = _read(source), Path(source).name
    if label != source and label in _shipped():
        label = f"./{label}"
    every = list(_aligned(recorded, sector_bytes))
    requests = _within(every, limit_bytes)
    needed_bytes = len(_packed(requests)) * _REGION_BYTES
    span_bytes, largest = min(needed_bytes, room_bytes), max(e.size_bytes for e in requests)
    if largest > span_bytes:
        raise DrivelabError(
            f"{source} has a request of {format_size(largest)}, which is more than the span of "
            f"{format_size(span_bytes)}. Raise `span`."
        )
    step = Replay(
        name=name,
        tags={"trace": label},
        source=source,
        checksum=_checksum(_lines(requests, span_bytes)),
        requests=len(requests),
        read_bytes=sum(each.size_bytes for each in requests if each.action == "read"),
        written_bytes=sum(each.size_bytes for each in requests if each.action == "write"),
        sector_bytes=sector_bytes,
        span_bytes=span_bytes,
    )
    changes = []
    if source not in _shipped():
        # Runs whose departures differ are not compared, and a file can change under its name.
        changes.append(f"is your own, with the checksum {step.checksum[:8]}")
    if len(requests) < len(every):
        changes.append(f"ends after {len(requests):,} of its {len(every):,} requests")
    if trims := len(recorded) - len(every):
        changes.append(f"is replayed without its {counted(trims, 'TRIM')}")
    if any(each.size_bytes % sector_bytes for each in recorded):
        changes.append(f"has its requests rounded up to sectors of {format_size(sector_bytes)}")
    if needed_bytes > span_bytes:
        changes.append(f"is folded from {format_size(needed_bytes)} into {format_size(span_bytes)}")
    return step, [f"The trace {label} {change}." for change in changes]


def requests_of(step: Replay) -> list[str]:
    """Each as `ACTION OFFSET LENGTH`, exactly as they were planned."""
    requests = list(_aligned(_read(step.source), step.sector_bytes))[: step.requests]
    lines = _lines(requests, step.span_bytes)
    if _checksum(lines) != step.checksum:
        raise DrivelabError(
            f"{step.source} has changed since this run was planned. Restore it, or use `redo`."
        )
    return lines
