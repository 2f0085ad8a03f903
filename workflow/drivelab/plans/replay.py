"""Reads a trace of requests, and fits it to a span of our own. Only actions and numbers remain."""

import glob
import hashlib
import re
import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Literal, NamedTuple

from drivelab.fio.source import read_text, refusal, stored_blocks
from drivelab.plans.steps import Replay
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB, align_down, format_size
from drivelab.values.words import counted, listed

MOST_REQUESTS = 1_000_000
MOST_FILE_BYTES = 256 * MIB
LARGEST_REQUEST_BYTES = 64 * MIB

type TracedAction = Literal["read", "write", "sync", "trim"]

_ACTIONS: dict[str, TracedAction] = {"read": "read", "write": "write", "trim": "trim"}
_ACTIONS |= {"sync": "sync", "datasync": "sync", "sync_file_range": "sync"}
_HEADER = re.compile(r"\s*fio\s+version\s+([23])\s+iolog\s*?$", re.IGNORECASE | re.MULTILINE)
_LINE = (
    r"(?P<file>.+?)\s+(?:add|open|close|"
    rf"(?P<action>{'|'.join(_ACTIONS)}|wait)\s+(?P<offset>\d{{1,20}})\s+(?P<size>\d{{1,20}}))"
)
_LINES = {
    "2": re.compile(f"(?P<time>){_LINE}"),
    "3": re.compile(rf"(?P<time>\d{{1,20}})\s+{_LINE}"),
}
_LONGEST_LINE = 1024
_NO_TRACE = (
    "is no trace; give an iolog that starts with `fio version 2 iolog` or `fio version 3 "
    "iolog`, or blktrace's binary output (not blkparse's text)"
)

# From linux/blktrace_api.h. The magic number ends in the format's version.
_MAGIC, _SECTOR_BYTES = 0x65617407, 512
_BYTE_ORDERS = {struct.pack(f"{order}I", _MAGIC): order for order in "<>"}
_EVENT = "IIQQIIIIIHH"
_QUEUED, _ISSUED = 1, 7
_WRITE, _FLUSH, _PASSED_THROUGH, _NOTICE, _DISCARD = (1 << 16 + bit for bit in (1, 2, 9, 10, 13))


class TracedRequest(NamedTuple):
    time_us: int
    file: int
    """Files and devices are numbered as they appear. Their names go no further than this module."""
    action: TracedAction
    offset_bytes: int
    size_bytes: int


def read_trace(path: Path) -> list[TracedRequest]:
    parts = _of_all_processors(path)
    heads = [next(stored_blocks(part, []), b"")[:KIB] for part in parts]
    is_binary = any(head[:4] in _BYTE_ORDERS for head in heads)
    if not is_binary and b"iolog" not in heads[0].replace(b"\0", b"").lower():
        raise refusal(path, _NO_TRACE)
    if sum(part.stat().st_size for part in parts) > MOST_FILE_BYTES:
        raise _too_long(path, format_size(MOST_FILE_BYTES))
    every = _blktrace(parts) if is_binary else _iolog(path)
    requests = list(islice(every, MOST_REQUESTS + 1))
    if len(requests) > MOST_REQUESTS:
        raise _too_long(path, f"{MOST_REQUESTS:,} requests")
    if not any(each.action in ("read", "write") for each in requests):
        raise refusal(path, "holds no reads or writes; record the program while it uses the drive")
    largest = max(each.size_bytes for each in requests if each.action != "trim")
    if largest > LARGEST_REQUEST_BYTES:
        limit = format_size(LARGEST_REQUEST_BYTES)
        raise refusal(path, f"has a request of {format_size(largest)}; keep each within {limit}")
    return requests


def _too_long(path: Path, limit: str) -> Exception:
    return refusal(path, f"is over the limit of {limit}; record a shorter trace")


def _iolog(path: Path) -> Iterator[TracedRequest]:
    cut_off: list[str] = []
    text = read_text(path, cut_off, MOST_FILE_BYTES)
    if cut_off:
        raise refusal(path, "is a gzip file that is cut off; copy it again")
    if not (header := _HEADER.match(text)):
        raise refusal(path, _NO_TRACE)
    pattern, files = _LINES[header[1]], dict[str, int]()
    for found in re.compile(r"\S.*").finditer(text, header.end()):
        line = found[0].rstrip()
        if len(line) > _LONGEST_LINE or not (words := pattern.fullmatch(line)):
            form = f"{'TIME ' if header[1] == '3' else ''}FILE read|write|sync OFFSET LENGTH"
            number = text.count("\n", 0, found.start()) + 1
            raise refusal(path, f"cannot read {line[:60]!r}; a request is `{form}`", number)
        if action := _ACTIONS.get(words["action"]):
            size = 0 if action == "sync" else int(words["size"])
            if size or action == "sync":
                file = files.setdefault(words["file"], len(files))
                time_us, offset = int(words["time"] or 0), int(words["offset"])
                yield TracedRequest(time_us, file, action, offset, size)


def _of_all_processors(path: Path) -> list[Path]:
    """blktrace writes a file for each processor, and one alone would be a part of the trace."""
    if not (re.search(r"\.blktrace\.\d+$", path.name) and path.exists()):
        return [path]
    return sorted(
        p for p in path.parent.glob(f"{glob.escape(path.stem)}.*") if p.suffix[1:].isdigit()
    )


def _events(path: Path) -> Iterator[tuple[int, ...]]:
    data = bytearray()
    for block in stored_blocks(path, []):
        data += block
        if len(data) > MOST_FILE_BYTES:
            raise _too_long(path, format_size(MOST_FILE_BYTES))
    layout, at = struct.Struct(_BYTE_ORDERS.get(bytes(data[:4]), "<") + _EVENT), 0
    while at < len(data):
        if at + layout.size > len(data) or (event := layout.unpack_from(data, at))[0] != _MAGIC:
            raise refusal(path, f"is damaged or cut off at byte {at:,}; copy or record it again")
        yield event
        at += layout.size + event[-1]


def _blktrace(paths: list[Path]) -> Iterator[TracedRequest]:
    """What was sent to the drive or, for a volume that only passes requests on, what was queued."""
    stages: dict[int, list[TracedRequest]] = {_ISSUED: [], _QUEUED: []}
    devices: dict[int, int] = {}
    for path in paths:
        for _, _, time_ns, sector, size, bits, _, device, *_ in _events(path):
            stage = stages.get(bits & 0xFF)
            if stage is None or bits & (_NOTICE | _PASSED_THROUGH) or len(stage) > MOST_REQUESTS:
                continue
            when = time_ns // 1000, devices.setdefault(device, len(devices))
            if bits & _FLUSH:
                stage.append(TracedRequest(*when, "sync", 0, 0))
            if size:
                action = "trim" if bits & _DISCARD else "write" if bits & _WRITE else "read"
                stage.append(TracedRequest(*when, _ACTIONS[action], sector * _SECTOR_BYTES, size))
    yield from sorted(stages[_ISSUED] or stages[_QUEUED], key=lambda each: each.time_us)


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
    """The requests that begin before the byte limit is reached."""
    starts = accumulate((each.size_bytes for each in requests[:-1]), initial=0)
    return requests[: sum(start < limit_bytes for start in starts)]


def _regions(request: TracedRequest) -> range:
    end = request.offset_bytes + request.size_bytes
    return range(request.offset_bytes // _REGION_BYTES, -(-end // _REGION_BYTES))


def _packed(requests: Sequence[TracedRequest]) -> dict[tuple[int, int], int]:
    """Each used region's new offset, with the unused regions between them removed."""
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
    """The trace's requests as `ACTION OFFSET LENGTH`, checked against the plan's checksum."""
    requests = list(_aligned(_read(step.source), step.sector_bytes))[: step.requests]
    lines = _lines(requests, step.span_bytes)
    if _checksum(lines) != step.checksum:
        raise DrivelabError(
            f"{step.source} has changed since this run was planned. Restore it, or use `redo`."
        )
    return lines
