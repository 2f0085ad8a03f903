"""The steps from which every experiment is built."""

from math import inf
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from drivelab.values.schema import Record
from drivelab.values.units import GB

type Tags = dict[str, str | int | float]

REPEATING, INCOMPRESSIBLE = 100, 0
LEAD_IN = "lead-in"
"""The name of a first pass, or a first file, that is stored and not counted."""
_LEAST_ARRIVALS, _ROWS_A_PASS = 20, 240


class Named(Record):
    """A step that yields a measurement. Its name is unique in its condition."""

    name: str = Field(pattern=r"^[a-z0-9][a-z0-9.-]*$")
    tags: Tags = {}
    """Become columns of the tidy tables."""

    def numbered(self, number: int) -> Self:
        return self.replace(name=f"{self.name}.{number}", tags=self.tags | {"round": number})


class Fio(Named):
    """One workload on a range of the raw surface, or of a file.

    Without `seconds` it moves `limit_bytes`, or one span. With both, it ends at whichever comes
    first. A range must have been written earlier in the condition before it is read.
    """

    kind: Literal["fio"] = "fio"
    pattern: Literal["sequential", "random"]
    read_percent: int = Field(ge=0, le=100)
    block_bytes: int = Field(gt=0)
    span_bytes: int = Field(gt=0)
    offset_bytes: int = 0
    depth: int = 1
    workers: int = 1
    compressible_percent: int = Field(default=INCOMPRESSIBLE, ge=0, le=100)
    seconds: float | None = Field(default=None, gt=0)
    limit_bytes: int | None = None
    """The limit for all workers together."""
    file: str | None = None
    """A file in the place that `Filesystem` made; None is the raw surface."""
    until_full: bool = False
    """Write a file as large as the free space allows, up to `span_bytes`."""
    flush: bool = False
    """Count the time to flush the drive's cache at the end."""
    sync_each: bool = False
    """Follow every write with fdatasync (columns `sync_…`)."""
    buffered: bool = False
    """Go through the page cache on purpose, as a database's log does."""
    log: Literal["time", "progress"] | None = None
    """Speed for each interval (table `series`), or against bytes moved (table `progress`)."""
    log_interval_s: float = 1.0
    histogram: bool = False
    """Keep the latency histogram (table `latencies`)."""
    timed_whole: bool = False
    """Time the start too, since the step stands for a task or is meant to change the drive."""
    arrivals: tuple[int, int] | None = None
    """The reads and the writes that reach each worker in a second, at random moments."""

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.span_bytes % self.block_bytes:
            raise ValueError(f"{self.name}: the span is not a whole number of blocks")
        if self.worker_span_bytes < self.block_bytes:
            raise ValueError(f"{self.name}: the span has no room for each worker's range")
        return self

    @property
    def worker_span_bytes(self) -> int:
        """Sequential workers each take a part of the span, or they would repeat each other."""
        parts = self.workers if self.pattern == "sequential" else 1
        return self.span_bytes // parts // self.block_bytes * self.block_bytes

    def leaves_no_gap_after(self, size_bytes: int) -> bool:
        """Whether it writes in order, from within a file of this size or from its end."""
        return (self.pattern, self.workers) == ("sequential", 1) and self.offset_bytes <= size_bytes

    @property
    def queue_bytes(self) -> int:
        return self.block_bytes * self.depth * self.workers

    @property
    def offered_iops(self) -> int:
        """The rate requested of all workers together, or 0 if they run as fast as they can."""
        return sum(self.arrivals or ()) * self.workers

    @property
    def is_fill(self) -> bool:
        """Whether this is a queued, flushed, sequential write of incompressible data."""
        is_stream = self.pattern == "sequential" and not self.read_percent and self.depth > 1
        return is_stream and self.flush and self.compressible_percent == INCOMPRESSIBLE

    @property
    def only_prepares(self) -> bool:
        """A fill whose own speed is of no interest."""
        return self.is_fill and not self.log and not self.seconds

    @property
    def is_pass(self) -> bool:
        """Whether it is to give one speed, which then comes from its settled part."""
        return not (self.log or self.timed_whole or self.arrivals or self.only_prepares)

    @property
    def pass_interval_ms(self) -> int:
        """The interval between the rows of a pass's log."""
        expected_s = min(self.seconds or inf, (self.most_bytes or inf) / GB)
        return min(max(round(1000 * expected_s / _ROWS_A_PASS), 5), 250)

    @property
    def most_bytes(self) -> int | None:
        """The bytes at which it stops; None where only time stops it."""
        if self.limit_bytes is None:
            return None if self.seconds else self.worker_span_bytes * self.workers
        unit = self.block_bytes * self.workers
        return max(unit, self.limit_bytes // unit * unit)


class Files(Named):
    """Write or read whole incompressible files, one after another, timing each (table `files`).

    Each write includes its flush. Sizes are multiples of 4 KiB.
    """

    kind: Literal["files"] = "files"
    direction: Literal["read", "write"]
    sizes_bytes: dict[str, int]
    """By file name, in order."""
    block_bytes: int = 2**20


class Copy(Named):
    """Copy a file, flush included (table `progress`). With no target, only read the source."""

    kind: Literal["copy"] = "copy"
    origin: Literal["drive", "outside", "memory"]
    """A file of ours on the drive, a file of the user's, or incompressible data held in memory."""
    source: str = ""
    target: str | None
    size_bytes: int = Field(gt=0)
    lead_in_bytes: int = 0
    """How much of its start is flushed by itself, and not counted."""


class JobSection(Record):
    name: str
    """The user's label, which fio never sees."""
    options: dict[str, str]


class OwnJob(Named):
    """A user's job on the raw surface, which must have been written (table `logs`)."""

    kind: Literal["own-job"] = "own-job"
    sections: list[JobSection]
    span_bytes: int = Field(gt=0)


class Replay(Named):
    """Replay a trace, one request at a time, on a surface that has been written already."""

    kind: Literal["replay"] = "replay"
    source: str
    """The name of a trace of ours, or the path of a user's. fio is never given that file."""
    checksum: str
    """A checksum of the requests as they are replayed."""
    requests: int
    read_bytes: int
    written_bytes: int
    sector_bytes: int
    span_bytes: int


class Idle(Named):
    """Rest, while temperature and counters are still sampled."""

    kind: Literal["idle"] = "idle"
    seconds: float


class Erase(Record):
    """Start from new, as far as the drive allows. On a folder this only removes our files."""

    kind: Literal["erase"] = "erase"


class Trim(Named):
    kind: Literal["trim"] = "trim"
    offset_bytes: int = 0
    span_bytes: int


class Filesystem(Record):
    """Start an empty place for files."""

    kind: Literal["filesystem"] = "filesystem"
    discard: bool = True
    encrypted: bool = False


class Delete(Named):
    kind: Literal["delete"] = "delete"
    files: list[str]


class Restart(Record):
    """Stop, keeping our files, so that the user can restart the machine."""

    kind: Literal["restart"] = "restart"


class UntilSteady(Record):
    """Repeat rounds until one step's result meets SNIA's steady-state rule.

    Each step is recorded as `NAME.ROUND`, with the tag `round` counting from 1.
    """

    kind: Literal["until-steady"] = "until-steady"
    steps: list[Fio]
    tracked: str
    metric: Literal["iops", "latency"] = "iops"
    most_rounds: int = 25


class Rounds(Record):
    """Passes of one kind, back to back and in turn, after a lead-in that is not counted.

    Each step is recorded as `NAME.ROUND`, with the tag `round`. They share one target.
    """

    kind: Literal["rounds"] = "rounds"
    steps: list[Fio]
    rounds: int
    lead_in: Fio | None = None
    rounds_a_launch: int = 100
    budget_s: float | None = None
    """A launch of fio is left out if it is expected to end after this time."""
    alternate: bool = True
    """Every other round runs backwards, so that drift cannot pass for an effect."""
    stride_bytes: int = 0
    """Each timed sequential pass starts this much further on, past a hard disk's own buffer."""

    def round(self, number: int) -> list[Fio]:
        order = -1 if self.alternate and number % 2 == 0 else 1
        passes = [
            self._moved_on(step, place).numbered(number)
            for place, step in enumerate(self.steps[::order], (number - 1) * len(self.steps))
        ]
        return [self.lead_in, *passes] if self.lead_in and number == 1 else passes

    def _moved_on(self, step: Fio, place: int) -> Fio:
        if step.pattern == "random" or not step.seconds:
            return step
        blocks, stride = step.span_bytes // step.block_bytes, self.stride_bytes // step.block_bytes
        skipped = place * stride % max(blocks * 3 // 4, 1) * step.block_bytes
        offset_bytes, span_bytes = step.offset_bytes + skipped, step.span_bytes - skipped
        return step.replace(offset_bytes=offset_bytes, span_bytes=span_bytes)


class UntilWorn(Record):
    """A run of writes, then more of the same until enough is written and their speed is level.

    The further runs are recorded as `NAME.ROUND`. It gives up once the limit is out of reach.
    """

    kind: Literal["until-worn"] = "until-worn"
    first: Fio
    further_bytes: int
    least_bytes: int
    most_bytes: int
    most_s: float

    def further(self, number: int, seconds: float) -> Fio:
        return self.first.numbered(number).replace(limit_bytes=self.further_bytes, seconds=seconds)


class RisingLoad(Record):
    """A workload as fast as it will go, then with requests that arrive at shares of that rate.

    Those are recorded as `NAME-at-PERCENT`, with the tags `load_percent` and `offered_iops`.
    """

    kind: Literal["rising-load"] = "rising-load"
    peak: Fio
    percents: list[int]

    def at(self, percent: int, peak_iops: float) -> Fio:
        iops, read_share = peak_iops * percent / 100, self.peak.read_percent / 100
        # fio takes whole rates for each worker, so low ones are shared among fewer.
        workers = min(max(int(iops / _LEAST_ARRIVALS), 1), self.peak.workers)
        reads, writes = (
            max(round(iops * share / workers), 1) if share else 0
            for share in (read_share, 1 - read_share)
        )
        step = self.peak.replace(arrivals=(reads, writes), workers=workers)
        tags = step.tags | {"load_percent": percent, "offered_iops": step.offered_iops}
        return step.replace(name=f"{step.name}-at-{percent}", tags=tags)


type SingleStep = Annotated[
    Fio | OwnJob | Replay | Files | Copy | Idle | Erase | Trim | Filesystem | Delete | Restart,
    Field(discriminator="kind"),
]
type Step = SingleStep | UntilSteady | Rounds | UntilWorn | RisingLoad


def actions_in(step: Step) -> list[SingleStep]:
    """One round of a step that repeats, or else the step itself."""
    match step:
        case UntilSteady():
            return list(step.steps)
        case Rounds():
            return [*filter(None, [step.lead_in]), *step.steps]
        case UntilWorn():
            return [step.first]
        case RisingLoad():
            return [step.peak]
    return [step]
