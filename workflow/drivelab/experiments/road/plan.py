"""Write files of sixteen sizes in random order, then read them back in another."""

import random
from collections.abc import Iterator, Sequence
from itertools import batched
from math import ceil

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, rest, trial_write
from drivelab.plans.steps import LEAD_IN, Delete, Erase, Files, Filesystem, Restart, Step
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GB, KIB, MB, MIB, align_down, format_size

_SIZES_MB = (2, 4, 6, 8, 10, 20, 40, 60, 80, 100, 200, 400, 600, 800, 1000, 2000)
_SHARES = [size / max(_SIZES_MB) for size in _SIZES_MB]
_PAGE, _MOST_LEAD_IN_BYTES = 4 * KIB, 128 * MIB


class Parameters(Strict):
    largest: Size = 2 * GB
    """The other sizes keep their proportions."""
    repeats: int = Field(default=25, ge=1, le=60)
    time: Duration = 0
    """Unless it is 0, the files total no more than the drive writes in about this time."""
    space: Size | None = None
    """If the files need more, they are written, read and deleted in batches."""
    lead_in: Duration = 3
    """A first file, which is not counted, takes about this long."""
    restart: bool = False
    """Pause between writing and reading, so that the machine can be restarted."""
    rest: Duration = 600
    """The pause before the writes, in which the drive's cache empties."""
    seed: int = 1


def _shuffled(sizes: list[int], repeats: Sequence[int], chance: random.Random) -> dict[str, int]:
    """Each repeat holds every size once, which spreads the sizes evenly over time."""
    order = range(len(sizes))
    return {
        f"file-{repeat}-{index}": sizes[index]
        for repeat in repeats
        for index in chance.sample(order, len(order))
    }


def _batches(p: Parameters, target: Target, sizes: list[int]) -> Iterator[Step]:
    lead_in_bytes = min(
        target.lead_in_bytes(p.lead_in, _MOST_LEAD_IN_BYTES), target.room_bytes // 10
    )
    first = {LEAD_IN: align_down(lead_in_bytes, _PAGE)} if lead_in_bytes else {}
    is_whole = p.restart or target.keeps_sizes or not p.space
    fitting = p.repeats if is_whole else max(((p.space or 0) - lead_in_bytes) // sum(sizes), 1)
    each_batch = ceil(p.repeats / ceil(p.repeats / fitting))
    chance = random.Random(p.seed)
    for number, repeats in enumerate(batched(range(p.repeats), each_batch), 1):
        written, read = (first | _shuffled(sizes, repeats, chance) for _ in range(2))
        ending = f"-{number}" if number > 1 else ""
        yield Files(name=f"write{ending}", direction="write", sizes_bytes=written)
        yield from [Restart()] if p.restart else []
        yield Files(name=f"read{ending}", direction="read", sizes_bytes=read)
        if repeats[-1] < p.repeats - 1:
            yield Delete(name=f"delete{ending}", files=list(written))


def plan(p: Parameters, target: Target) -> Plan:
    in_largest = sum(_SHARES) * p.repeats
    wanted = round(p.largest * in_largest)
    fitting = min(target.within(p.time, wanted), target.file_room())
    largest = p.largest if fitting == wanted else fitting / in_largest
    sizes = [max(_PAGE, align_down(share * largest, _PAGE)) for share in _SHARES]
    is_large = p.repeats * sum(sizes) > 10 * GB
    steps: list[Step] = [
        Erase(),
        Filesystem(),
        *rest("before", p.rest),
        *([trial_write(p.repeats * sum(sizes), "first")] if p.rest or is_large else []),
        *_batches(p, target, sizes),
    ]
    article, total = Parameters(), sum(sizes) * p.repeats
    article_total = sum(_SIZES_MB) * MB * article.repeats
    departures = []
    if p.repeats != article.repeats or largest < article.largest:
        sizes_differ = f"The files total {format_size(total)}, not {format_size(article_total)}"
        caution = ": a slowdown that needs more writing will not show" * (total < article_total)
        departures.append(f"{sizes_differ}{caution}.")
    if not p.restart:
        departures.append("Cached pages are dropped before reading; the machine is not restarted.")
    return Plan(
        conditions=[Condition(name="files", steps=steps)],
        departures=departures,
        scaled_down=total < 0.9 * target.file_room(article_total),
    )


EXPERIMENT = Experiment(
    name="road",
    order=70,
    parameters=Parameters,
    scales={
        "quick": {"largest": "107.5MB", "repeats": 14, "time": "10s", "space": "2GiB", "rest": 0},
        "thorough": {"time": "5min", "rest": "8min"},
        "smoke": {"largest": "4MB", "repeats": 2, "rest": 0, "lead_in": 0},
    },
    plan=plan,
    builds_on=["sustained"],
    turn=36,
)
