"""The same file tests on a new filesystem and a much-used one, with TRIM off and on."""

from itertools import product
from typing import Annotated

from pydantic import AfterValidator, Field

from drivelab.plans.articles import why_no_trim_test
from drivelab.plans.plan import (
    Condition,
    Experiment,
    Plan,
    Target,
    capped,
    in_turn,
    one_way,
    shorter,
    smaller,
    trial_write,
)
from drivelab.plans.steps import Delete, Erase, Filesystem, Fio, Idle, Step
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GB, KIB, MIB, align_down, format_size

LARGE_BLOCK = MIB
_FILE = "test"
_LOGGED_INTERVALS = 48
_SHORTEST_LOGGED_S = 1.5
"""A shorter test has too few intervals to show its own scatter."""


def _small_block(size: int) -> int:
    if size not in [2**power * KIB for power in range(2, 10)]:
        raise ValueError("must be a power of two from 4KiB to 512KiB")
    return size


class Parameters(Strict):
    file_size: Size = 16 * GB
    """At most half the drive."""
    blocks: list[Annotated[Size, AfterValidator(_small_block)]] = Field(
        default=[4 * KIB, 8 * KIB], min_length=1
    )
    depth: int = Field(default=1, ge=1, le=256)
    """The queue depth of the small-block tests."""
    time: Duration = Field(default=60, gt=0)
    random_write_time: Duration = Field(default=60, gt=0)
    write_limit: Size | None = None
    """The most that each small-block test writes."""
    fills: int = Field(default=4, ge=1, le=100)
    """The last stands for the article's video."""
    fill_limit: Size | None = None
    rest: Duration = 1800
    rounds: int = Field(default=1, ge=1, le=100)
    fill_volume: bool = False
    """Fill to the brim, even a folder's volume, and whatever `fill_limit` says."""
    trim_enabled: bool | None = None
    """For a folder whose mount does not say whether deleting sends TRIM."""


def _large(state: str, direction: str, size: int) -> Fio:
    name, tags = f"{state}-large-{direction}", {"workload": "large", "state": state}
    return one_way(name, "sequential", direction, LARGE_BLOCK, size, tags=tags, file=_FILE)


def _small(p: Parameters, state: str, pattern: str, direction: str, block: int, size: int) -> Fio:
    seconds = p.random_write_time if (pattern, direction) == ("random", "write") else p.time
    name, tags = f"{state}-{pattern}-{direction}-{block}", {"workload": pattern, "state": state}
    return one_way(name, pattern, direction, block, size, tags=tags, seconds=seconds).replace(
        depth=p.depth,
        file=_FILE,
        limit_bytes=p.write_limit if direction == "write" else None,
        log="time" if seconds >= _SHORTEST_LOGGED_S else None,
        log_interval_s=round(min(max(seconds / _LOGGED_INTERVALS, 0.05), 1.0), 3),
    )


def _tests(p: Parameters, state: str, size: int) -> list[Step]:
    # Random writes go last, because they change the drive's state for whatever follows.
    kinds = product(("read", "write"), ("sequential", "random"), sorted(set(p.blocks)))
    small = [_small(p, state, pattern, way, block, size) for way, pattern, block in kinds]
    large = [_large(state, direction, size) for direction in ("write", "read")]
    return [*large, *small, Delete(name=f"{state}-delete", files=[_FILE])]


def _wear(p: Parameters, target: Target, fill_bytes: int) -> list[Step]:
    steps: list[Step] = []
    for number in range(1, p.fills + 1):
        tags = {"workload": "fill"}
        fills = target.filling(fill_bytes, f"fill-{number}", "filler", until_full=True, tags=tags)
        steps += [*fills, Delete(name=f"delete-{number}", files=[str(e.file) for e in fills])]
    return [*steps, Idle(name="rest", seconds=p.rest)] if p.rest else steps


def _settings(p: Parameters, target: Target) -> list[str]:
    if target.whole:
        return ["off"] if "switch-discard" in target.facts.cannot else ["off", "on"]
    enabled = target.facts.mounted_with_discard if p.trim_enabled is None else p.trim_enabled
    return [{True: "on", False: "off", None: "unknown"}[enabled]]


def _departures(p: Parameters, size: int, fill_bytes: int | None, capacity: int) -> list[str]:
    article = Parameters()
    departures = [
        *smaller("The test file", size, article.file_size),
        *shorter("A small-block test", p.time, article.time),
        *shorter("A random-write test", p.random_write_time, article.random_write_time),
    ]
    if p.depth != article.depth:
        departures.append(f"Small blocks are sent at depth {p.depth}, not 1.")
    departures += capped("A small-block write", p.write_limit)
    if fill_bytes is None:
        return [*departures, "The volume is neither erased nor filled: it counts as used."]
    if fill_bytes < capacity:
        departures.append(f"Each fill stops at {format_size(fill_bytes)}, short of a full drive.")
    if p.fills != article.fills:
        departures.append(f"The number of fills is {p.fills}, not {article.fills}.")
    return departures + shorter("The rest", p.rest, article.rest)


def plan(p: Parameters, target: Target) -> Plan:
    capacity = align_down(target.facts.capacity_bytes, MIB)
    size = target.file_room(min(p.file_size, capacity // 2))
    fill_bytes = None
    if p.fill_volume:
        fill_bytes = capacity
    elif target.whole:
        fill_bytes = target.span(p.fill_limit)
    # So that the new filesystem is sent the same kind of data as the used one.
    before: list[Step] = [trial_write(size, _FILE), Delete(name="delete-first", files=[_FILE])]
    if fill_bytes:
        before += [*_tests(p, "new", size), *_wear(p, target, fill_bytes)]
    steps = [*before, *_tests(p, "used", size)]
    conditions = [
        Condition(
            name=f"trim-{trim}-{number}",
            tags={"trim": trim, "round": number},
            steps=[Erase(), Filesystem(discard=trim == "on"), *steps],
        )
        for number in range(1, p.rounds + 1)
        for trim in in_turn(_settings(p, target), number)
    ]
    return Plan(
        conditions=conditions,
        departures=_departures(p, size, fill_bytes, capacity),
        scaled_down=fill_bytes != capacity
        or size < target.file_room(min(Parameters().file_size, capacity // 2)),
    )


EXPERIMENT = Experiment(
    name="trim-filesystem",
    order=60,
    parameters=Parameters,
    scales={
        "quick": {"file_size": "192MiB", "write_limit": "192MiB", "fill_limit": "512MiB"}
        | {"time": "1s", "random_write_time": "1500ms", "rest": "1s", "blocks": ["4KiB"]},
        "thorough": {"blocks": ["4KiB"], "time": "20s", "fills": 2, "rest": "5min"},
        "smoke": {"file_size": "4MiB", "write_limit": "4MiB", "fill_limit": "4MiB", "fills": 1}
        | {"time": "50ms", "random_write_time": "50ms", "rest": 0, "blocks": ["4KiB"]},
    },
    plan=plan,
    why_skipped=why_no_trim_test,
    tags=["round", "trim", "workload", "state"],
)
