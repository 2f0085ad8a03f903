"""What describes a simulated drive, and a stream of requests to it. Units: bytes and seconds."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

AMBIENT_C = 35
CORES = 8
REQUEST_S = 1.5e-6
"""The host's cost of one request."""
REFILL_SPEED, STAMP_SPEED = 6.5e9, 25e9
"""How fast fio makes fresh random data, and stamps a buffer that it has."""

type Reading = Literal["temperature", "throttling", "flash-writes", "flash-size"]


@dataclass(frozen=True)
class Heat:
    rise_c: float = 25
    """Above ambient, after long enough at full power."""
    time_s: float = 60
    throttle_c: float = math.inf
    resume_c: float = 0
    slowdown: float = 1


@dataclass(frozen=True)
class Cap:
    """A host's limit on a volume, in bytes or requests a second, as QEMU's throttle takes it."""

    rate: float
    burst_rate: float = 0
    burst_s: float = 0
    """The credits are worth this many seconds at the burst rate."""


@dataclass(frozen=True, kw_only=True)
class Spec:
    label: str
    capacity: int
    link: str
    link_speed: float
    read_speed: float
    write_speed: float
    """Of the flash behind any cache, or of a disk's outer tracks."""
    read_iops: float = math.inf
    write_iops: float = math.inf
    command_s: float = 10e-6
    read_latency_s: float = 60e-6
    write_latency_s: float = 0
    flush_s: float = 0.0005
    buffer: float = 32e6

    flash: int = 0
    cache: tuple[tuple[float, float], ...] = ()
    """Where each stage of the cache ends on an empty drive, and its speed."""
    fold_speed: float = 500e6
    """How fast the cache empties at rest."""
    cache_shrinks: bool = True
    rests_after_s: float = 1
    """Background work begins after this long without a request."""
    mapped_span: float = math.inf
    """Without DRAM: the span whose map fits in memory. A read beyond it first reads the map."""
    compression: float = 1
    dip: float = 0.45
    """The extra copying when garbage collection starts, while all blocks are equally full."""
    mixing: float = 0.5
    """The share of cold data that wear levelling mixes in with a range that is being rewritten."""
    healing: float = 1
    """The share of fragmentation that one sequential pass removes."""
    worn_read: float = 1
    """The share of read speed that is left when no erased flash is."""
    bursty: bool = False
    trims: bool = True

    seek_s: float = 0
    """Mean positioning time over the whole surface. Makes it a hard disk."""
    members: tuple["Spec", "Spec"] | None = None
    """An SSD and a hard disk. Makes it a hybrid."""
    tier: float = 0
    """How much a hybrid keeps on its SSD."""
    tier_buffer: float = 0
    """How much of that it frees at rest, for new writes."""

    speed_cap: Cap | None = None
    iops_cap: Cap | None = None
    sleeps_after_s: float = math.inf
    wake_s: float = 0
    heat: Heat = Heat()
    stall_every_s: float = math.inf
    """Counted in time spent on writes."""
    stall_s: float = 0
    noise: float = 0.02

    reports: frozenset[Reading] = frozenset()
    full_share: float | None = None
    """Makes it a folder on a drive that is this full."""

    @property
    def whole(self) -> bool:
        return self.full_share is None

    @property
    def lasting_write_speed(self) -> float:
        return self.speed_cap.rate if self.speed_cap else self.write_speed

    @property
    def others_bytes(self) -> int:
        """What other people's files take."""
        return int(self.capacity * (self.full_share or 0))

    def flash_reads(self, load: "Load") -> float:
        """For each read request: 1, or up to 2 where the map has to be read first."""
        return 1 + max(0, 1 - self.mapped_span / load.span) if load.random else 1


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
    rate: float = math.inf
    """The most requests a second, of all workers together."""

    @property
    def host_s(self) -> float:
        """The host's mean time for one request."""
        return REQUEST_S + self.making_s * (1 - self.read_share)
