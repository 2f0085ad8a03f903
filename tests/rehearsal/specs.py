"""What describes a simulated drive, and a stream of requests to it. Units: bytes and seconds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

AMBIENT_C = 35
CORES = 8
REQUEST_S = 1.5e-6
"""The host's cost of one request."""
REFILL_SPEED, STAMP_SPEED = 6.5e9, 25e9
"""How fast fio makes fresh random data, and stamps a buffer that it has."""


@dataclass(frozen=True)
class Heat:
    rise_c: float = 25
    """Above ambient, after long enough at full power."""
    time_s: float = 60
    throttle_c: float = math.inf
    resume_c: float = 0
    slowdown: float = 1


@dataclass(frozen=True)
class Spec:
    label: str
    capacity: int
    link: str
    link_speed: float
    read_speed: float
    write_speed: float
    """Of the medium, past any cache; of a disk's outer tracks."""
    read_iops: float = math.inf
    write_iops: float = math.inf
    command_s: float = 10e-6
    read_latency_s: float = 60e-6
    write_latency_s: float = 0
    flush_s: float = 0.0005
    buffer: float = 32e6

    flash: int | None = None
    cache: tuple[tuple[float, float], ...] = ()
    """Each stage's end on an empty drive, and its speed."""
    fold_speed: float = 500e6
    """How fast the cache comes back at rest."""
    cache_shrinks: bool = True
    rests_after_s: float = 1
    compression: float = 1
    dip: float = 0.45
    """The extra copying when collection starts, while all blocks are still equally full."""
    mixing: float = 0.5
    """The share of cold data that wear levelling mixes in with a range that is being rewritten."""
    healing: float = 1
    """The share of disorder that one sequential pass removes."""
    worn_read: float = 1
    """The share of read speed that is left once no erased flash is."""
    bursty: bool = False
    trims: bool = True

    seek_s: float = 0
    """Mean positioning time over the whole surface. Makes it a disk."""
    members: tuple["Spec", "Spec"] | None = None
    tier: float = 0
    tier_buffer: float = 0

    heat: Heat = Heat()
    stall_every_s: float = math.inf
    """Of work on writes."""
    stall_s: float = 0
    noise: float = 0.02

    reports: frozenset[str] = frozenset()
    """Any of `temperature`, `throttling`, `flash-writes` and `flash-size`."""
    full_share: float | None = None
    """Makes it a folder on a drive that is this full."""

    @property
    def whole(self):
        return self.full_share is None


class Load(NamedTuple):
    random: bool
    read_share: float
    block: int
    span: int
    offset: int = 0
    depth: int = 1
    """For each worker."""
    workers: int = 1
    stored: float = 1
    """The share of the data that compression would leave."""
    making_s: float = 0
    """The host's time to make one request's data."""
    sync_every: int = 0
    buffered: bool = False
