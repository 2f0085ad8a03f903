"""Fill a volume, write to it at random, then give it everyday tasks when it is nearly full."""

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import Field

from drivelab.plans.plan import (
    Condition,
    Experiment,
    Plan,
    Target,
    capped,
    fill,
    one_way,
    rest,
    shorter,
    smaller,
    trial_write,
)
from drivelab.plans.steps import Copy, Delete, Erase, Files, Filesystem, Fio, Idle, Step
from drivelab.values.schema import Duration, Scale, Size, Strict
from drivelab.values.units import GB, GIB, KIB, MB, MIB, align_down, format_size

Part = Literal["fill", "random", "full", "buffer", "copy", "export", "launch"]
VIDEOS = {"promoted": "partly hot", "unread": "unread"}
PROMOTED_SHARE = 0.2

_PAGE, _LAUNCH_READ, _BLOCK = 4 * KIB, 64 * KIB, 128 * KIB
_FOLDER_SPAN = 32 * GB
_PASS_BYTES = 32 * GIB
_FULL_SHARE = 0.8
# Shares of the room for files, which must hold the ballast and 1.5 large files or one task.
_BALLAST_SHARE, _LARGE_SHARE, _TASK_SHARE = 0.73, 0.17, 0.22


class Parameters(Strict):
    parts: list[Part] = Field(default=list(get_args(Part)), min_length=1)
    span: Size | None = None
    """None is all of a device, or 32 GB in a folder."""
    fill_volume: Size | None = None
    """How much of a folder's volume may be filled. Without it, the volume is tested as found."""
    rounds: int = Field(default=1, ge=1, le=20)
    hot_span: Size = 8 * GB
    passes: int = Field(default=3, ge=2, le=20)
    pass_time: Duration = Field(default=180, gt=0)
    write_limit: Size | None = None
    """Ends a random write early, by default at 32 GiB, before it can use up a cache."""
    rest: Duration = 180
    settle: Duration = 900
    """The longer rest, after a step that leaves much data to be moved."""
    large_file: Size = 10 * GB
    """Shows a write buffer of up to about half its size."""
    photos: int = Field(default=703, ge=1, le=5000)
    photo: Size = 14 * MB
    application: Size = 8 * GB
    """Twice the write buffer leaves half of it on each tier."""
    launch_reads: int = Field(default=2000, ge=1)
    repeats: int = Field(default=5, ge=1, le=30)


@dataclass(frozen=True)
class _Sizes:
    """The test's sizes in bytes, fitted to the drive. `ballast` is 0 if nothing is to be filled."""

    span: int
    ballast: int
    large_file: int
    photos: int
    photo: int
    application: int


def _blocks(size_bytes: float) -> int:
    return max(_BLOCK, align_down(size_bytes, _BLOCK))


def _fitted(p: Parameters, target: Target) -> _Sizes:
    capacity = target.facts.capacity_bytes
    if target.whole:
        capacity = min(capacity, target.most_bytes or capacity)
        span, room = target.span(p.span), min(0.97 * capacity, capacity - 1.5 * MIB)
        filling = span == target.span()
    elif p.fill_volume:
        span = room = _blocks(min(p.fill_volume, 0.9 * capacity))
        filling = True
    else:
        span, room, filling = target.span(p.span or _FOLDER_SPAN), target.file_room(), False
    task = _blocks(_TASK_SHARE * room)
    photos = min(p.photos, task // _PAGE)
    return _Sizes(
        span=span,
        ballast=_blocks(_BALLAST_SHARE * room) if filling else 0,
        large_file=_blocks(min(p.large_file, _LARGE_SHARE * room)),
        photos=photos,
        photo=max(_PAGE, align_down(min(p.photo, task / photos), _PAGE)),
        application=_blocks(min(p.application, task)),
    )


def _stream(name: str, size_bytes: int, file: str | None = None) -> Fio:
    logged = {"log": "progress", "log_interval_s": 0.25 if size_bytes < 100 * GB else 1}
    return one_way(name, "sequential", "write", _BLOCK, size_bytes, file=file, **logged)


def _hot_span(p: Parameters, span: int) -> int:
    return _blocks(min(p.hot_span, span / 4))


def _random_writes(p: Parameters, span: int, hot_offset: int = 0) -> list[Step]:
    """The random write tests. Each follows a rest, so that it starts with an empty cache."""
    limits = {"seconds": p.pass_time, "limit_bytes": p.write_limit or _PASS_BYTES}
    logged = {"log": "time", "log_interval_s": min(0.5, max(0.01, round(p.pass_time / 40, 2)))}
    whole = one_way("full-span", "random", "write", _PAGE, span, depth=16, **limits, **logged)
    hot = whole.replace(offset_bytes=hot_offset, span_bytes=_hot_span(p, span))
    steps: list[Step] = [Idle(name="settle", seconds=p.settle), whole]
    for number in range(1, p.passes + 1):
        steps.append(Idle(name=f"rest-{number}", seconds=p.settle if number == 1 else p.rest))
        steps.append(hot.replace(name=f"hot-{number}", tags={"hot_pass": number}))
    return steps


def _surface(p: Parameters, sizes: _Sizes, whole: bool) -> list[Condition]:
    """The raw surface's conditions. A folder's have other names, as its fill level is unknown."""
    chains: dict[str, tuple[str, list[Step]]] = {}
    if {"fill", "random"} & set(p.parts):
        random_writes = _random_writes(p, sizes.span) if "random" in p.parts else []
        is_large = sizes.span >= 0.99 * _FOLDER_SPAN
        steps = [
            *([trial_write(sizes.span)] if is_large else []),
            *rest("fill", p.settle if is_large or not whole else 0),
            _stream("fill", sizes.span),
            *random_writes,
        ]
        chains["first"] = ("after the fill" if whole else "left as found", steps)
    if "full" in p.parts and sizes.ballast:
        span = _blocks(_FULL_SHARE * sizes.span)
        # Older data has the fast tier, so the hot span is what was written last.
        hot_offset = span - _hot_span(p, span)
        steps = [fill(span, name="ballast"), *_random_writes(p, span, hot_offset)]
        chains["full"] = ("80% full" if whole else "filled", steps)
    return [
        Condition(
            name=f"{name}-{number}", tags={"state": state, "round": number}, steps=[Erase(), *steps]
        )
        for name, (state, steps) in chains.items()
        for number in range(1, p.rounds + 1)
    ]


def _scattered_reads(name: str, file: str, span: int, block: int, count: int) -> Fio:
    return one_way(name, "random", "read", block, span, limit_bytes=count * block, file=file)


def _buffer(sizes: _Sizes) -> list[Step]:
    return [
        _stream("buffer-rested", sizes.large_file, "rested"),
        _stream("buffer-unrested", _blocks(sizes.large_file / 2), "unrested"),
        Delete(name="delete-buffer", files=["rested", "unrested"]),
    ]


def _copies(p: Parameters, sizes: _Sizes) -> list[Step]:
    head = _blocks(PROMOTED_SHARE * sizes.large_file)
    steps: list[Step] = [_scattered_reads("promote", "promoted", head, _BLOCK, 5 * head // _BLOCK)]
    copy = Copy(name="copy", origin="drive", target="copy", size_bytes=sizes.large_file)
    for video in VIDEOS:
        steps += [
            Idle(name=f"rest-{video}", seconds=p.settle if video == "promoted" else p.rest),
            copy.replace(name=f"copy-{video}", source=video),
            Delete(name=f"delete-{video}", files=["copy"]),
        ]
    return steps


def _export(p: Parameters, sizes: _Sizes, repeat: int) -> list[Step]:
    photos = {f"photo-{number}": sizes.photo for number in range(1, sizes.photos + 1)}
    return [
        Idle(name=f"rest-export-{repeat}", seconds=p.rest),
        Files(
            name=f"export-{repeat}", tags={"task": "export"}, direction="write", sizes_bytes=photos
        ),
        Delete(name=f"delete-photos-{repeat}", files=list(photos)),
    ]


def _launch(p: Parameters, sizes: _Sizes, repeat: int) -> list[Step]:
    """One application launch. Reads promote data, so each launch gets a fresh copy to read."""
    file, size = "application", sizes.application
    reads = _scattered_reads(f"launch-{repeat}", file, size, _LAUNCH_READ, p.launch_reads)
    return [
        Idle(name=f"rest-launch-{repeat}", seconds=p.rest),
        fill(size, name=f"install-{repeat}", file=file),
        reads.replace(tags={"task": "launch"}, timed_whole=True),
        Delete(name=f"delete-application-{repeat}", files=[file]),
    ]


def _tasks(p: Parameters, sizes: _Sizes, target: Target) -> list[Condition]:
    tasks = _buffer(sizes) if "buffer" in p.parts else []
    tasks += _copies(p, sizes) if "copy" in p.parts else []
    for repeat in range(1, p.repeats + 1):
        tasks += _export(p, sizes, repeat) if "export" in p.parts else []
        tasks += _launch(p, sizes, repeat) if "launch" in p.parts else []
    if not tasks:
        return []
    videos = dict.fromkeys(VIDEOS, sizes.large_file) if "copy" in p.parts else {}
    steps: list[Step] = [Erase(), Filesystem()]
    if sizes.ballast:
        size = _blocks(sizes.ballast - sum(videos.values()))
        steps += target.filling(size, "ballast", "ballast")
    if videos:
        steps.append(Files(name="videos", direction="write", sizes_bytes=videos))
    steps.append(Idle(name="settle", seconds=p.settle))
    return [Condition(name="tasks", steps=steps + tasks)]


def _departures(p: Parameters, sizes: _Sizes, target: Target) -> list[str]:
    article, departures = Parameters(), []
    span, capacity = format_size(sizes.span), format_size(target.facts.capacity_bytes)
    if not sizes.ballast:
        departures.append(
            f"The span is {span} of {capacity}, and the volume is never made nearly full: a "
            "larger fast tier will not show."
        )
    elif not target.whole:
        departures.append(f"The volume is filled by at most {span}, on top of what it holds.")
    if {"random", "full"} & set(p.parts):
        departures += smaller("The hot span", _hot_span(p, sizes.span), article.hot_span)
        departures += shorter("Each pass", p.pass_time, article.pass_time)
        departures += capped("A pass", p.write_limit)
    if {"buffer", "copy"} & set(p.parts):
        departures += smaller("Each large file", sizes.large_file, article.large_file)
    if "export" in p.parts:
        total = sizes.photos * sizes.photo
        departures += smaller("The export", total, article.photos * article.photo)
    return departures


def plan(p: Parameters, target: Target) -> Plan:
    sizes = _fitted(p, target)
    conditions = _surface(p, sizes, target.whole) + _tasks(p, sizes, target)
    if not conditions:
        return Plan(unavailable=f"The part `full` needs a filled volume. {how_to_fill(target)}")
    return Plan(
        conditions=conditions,
        departures=_departures(p, sizes, target),
        scaled_down=not sizes.ballast or sizes.span < target.facts.capacity_bytes / 2,
    )


def how_to_fill(target: Target) -> str:
    if target.whole:
        return "Use `scale: review`, which fills the drive."
    return "Use `scale: review`, and set `fill_volume` to most of the volume's free space."


def _why_skipped(target: Target, scale: Scale) -> str | None:
    if target.facts.tiering:
        return None
    return (
        "It needs a volume with a fast and a slow tier. If this is one, name its drives in "
        "`members`, and use `scale: review`."
    )


EXPERIMENT = Experiment(
    name="hybrid",
    order=80,
    parameters=Parameters,
    scales={
        "quick": {"span": "96MiB", "hot_span": "8MiB", "write_limit": "192MiB"}
        | {"pass_time": "1s", "rest": "200ms", "settle": "300ms", "large_file": "32MiB"}
        | {"photos": 40, "photo": "1MiB", "application": "48MiB", "launch_reads": 500}
        | {"repeats": 1},
        "smoke": {"span": "8MiB", "hot_span": "1MiB", "write_limit": "64MiB", "pass_time": "50ms"}
        | {"rest": "50ms", "settle": "50ms", "large_file": "2MiB", "photos": 8, "photo": "128KiB"}
        | {"application": "1MiB", "launch_reads": 16, "repeats": 1},
    },
    plan=plan,
    why_skipped=_why_skipped,
    named_by=["members", "members_alone"],
    tags=["round", "state", "hot_pass", "task"],
)
