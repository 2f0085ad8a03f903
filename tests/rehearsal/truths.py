"""What is true of each drive: from its parameters, or from the model without noise.

Nothing here may use the library's plans or analysis. The margins are the claims' own, repeated so
that a change to them shows.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from drivelab.simulator.device import Device, Stream
from drivelab.simulator.models import MODELS
from drivelab.simulator.place import Place
from drivelab.simulator.spec import REFILL_SPEED, STAMP_SPEED, Heat, Load
from drivelab.values.units import GB, GIB, MB

HOLDS, FAILS, UNTESTABLE, NEAR = "holds", "does not hold", "not testable", "too near to judge"
_CLEAR = 1.04
_SPAN, _ROAD, _FILM, _BLOCK = 8 * GIB, 133_250 * MB, 13_870 * MB, 2**17
RATED_ROWS = {
    "SEQ1M Q8T1": ("sequential", 2**20, 8, 1),
    "SEQ1M Q1T1": ("sequential", 2**20, 1, 1),
    "RND4K Q32T1": ("random", 4096, 32, 1),
    "RND4K Q1T1": ("random", 4096, 1, 1),
    "SEQ128K Q32T1": ("sequential", 2**17, 32, 1),
    "RND4K Q32T16": ("random", 4096, 32, 16),
}
"""Pattern, block size, depth and workers. The first four run on every drive."""

ARTICLES = {
    "air-sandforce": {
        "incompressible-slower": HOLDS,
        "copy-matches-synthetic": HOLDS,
        "encryption-defeats-compression": HOLDS,
        "random-writes-degrade": HOLDS,
        "sequential-writes-restore": HOLDS,
    },
    "air-samsung": {"incompressible-slower": FAILS, "copy-matches-synthetic": HOLDS},
    "neutron-xt": {"spare-area-helps": HOLDS, "trim-restores": HOLDS},
    "840-pro": {"trim-helps-when-used": HOLDS},
    "m1-macbook-pro": {"time-linear-in-size": HOLDS, "speed-holds-over-time": HOLDS},
    "m1-mac-mini": {"time-linear-in-size": HOLDS, "speed-holds-over-time": FAILS},
    "fusion": {"fast-tier-first": HOLDS, "hot-data-promoted": HOLDS, "hybrid-half-way": HOLDS},
}


@dataclass(frozen=True)
class Truth:
    verdict: str
    reason: str
    within_reach: bool = True
    """Whether a test of the article's size can decide it. If not, only a wrong verdict counts."""

    @property
    def testable(self):
        return self.within_reach and self.verdict in (HOLDS, FAILS)


class Probe:
    """A new, rested drive without noise. Speeds are in bytes a second."""

    def __init__(self, spec, filled=0):
        self.spec, self.device = spec, Device(spec)
        self.room = int(spec.capacity * (1 if spec.whole else 0.98 - spec.full_share))
        self.place = Place(spec.others_bytes)
        if filled:
            self.speed(sequential(min(filled, self.room), depth=8), min(filled, self.room))
            self.device.idle(7200)

    def trace(self, load, size=math.inf, seconds=math.inf):
        return self.device.run(Stream(load, self.place), size, seconds)

    def speed(self, load, size=math.inf, seconds=math.inf):
        trace = self.trace(load, size, seconds)
        flush_s = 0 if load.read_share else self.device.flush()
        return trace.done[-1] * load.block / (trace.times[-1] + flush_s)


def sequential(span, block=_BLOCK, reads=0, **rest):
    return Load(False, reads, block, span, **{"making_s": block / STAMP_SPEED} | rest)


def scattered(span, depth, reads=0, **rest):
    return Load(True, reads, 4096, span, depth=depth, making_s=4096 / REFILL_SPEED, **rest)


def _side(effects, low, high=math.inf):
    if all(low * _CLEAR < each < high / _CLEAR for each in effects):
        return HOLDS
    outside = all(each < low / _CLEAR or each > high * _CLEAR for each in effects)
    return FAILS if outside else NEAR


def _truth(what, effects, low, high=math.inf, within_reach=True):
    figures = " or ".join(dict.fromkeys(f"{each:.2f}" for each in effects))
    return Truth(_side(effects, low, high), f"{what} is {figures}", within_reach)


def _calm(spec):
    """Without what would blur a comparison of single passes."""
    return replace(spec, stall_every_s=math.inf)


def _compression(spec):
    speeds = [
        Probe(_calm(spec), _SPAN).speed(sequential(_SPAN, stored=stored), seconds=10)
        for stored in (0, 1)
    ]
    return _truth("repeating over incompressible speed", [speeds[0] / speeds[1]], 1.1)


def _film_speed(spec, **shape):
    probe = Probe(spec)
    size = min(_FILM, probe.room)
    return probe.speed(sequential(size, **shape), size)


def _copy(spec):
    copy = _film_speed(spec, block=2**23, making_s=0)
    effects = [copy / _film_speed(spec, depth=depth) for depth in (1, 8)]
    return _truth("a copy over synthetic writes at depth 1 or 8", effects, 0.8, 1.25)


def _passes(spec, long):
    """On a full drive: first over last random pass; then slowing, and recovery, in order."""
    probe = Probe(_calm(spec), spec.capacity if spec.whole else _SPAN)
    before = probe.speed(sequential(_SPAN), seconds=60)
    first = probe.speed(scattered(_SPAN, 3), seconds=180)
    probe.speed(scattered(_SPAN, 3), *([2 * spec.capacity] if long else [math.inf, 540]))
    last = probe.speed(scattered(_SPAN, 3), seconds=180)
    after = [probe.speed(sequential(_SPAN), seconds=60) for _ in range(50 if long else 5)]
    return first / last, before / after[0], after[-1] / after[0]


def _wear(spec):
    if not spec.flash:
        yield _truth("first over last random pass", [_passes(spec, False)[0]], 1.1)
        yield Truth(UNTESTABLE, "it collects no garbage, so wear does not slow it")
        return
    bare = replace(spec, cache=(), heat=Heat())
    brief, long = _passes(bare, False), [_passes(each, True) for each in (bare, spec)]
    degrades = _truth("first pass over the worn drive's", [each[0] for each in long], 1.1)
    met = _side(brief[:1], 1.1) == degrades.verdict and spec.whole
    yield replace(degrades, within_reach=met)
    slowed = _side([each[1] for each in long], 1.1)
    if slowed == HOLDS:
        met = _side(brief[1:], 1.1) == HOLDS and spec.whole
        yield _truth("last over first sequential pass", [e[2] for e in long], 1.1, within_reach=met)
    else:
        yield Truth(UNTESTABLE if slowed == FAILS else NEAR, "wear hardly slows sequential writes")


@cache
def steady_iops(spec, span):
    """Of 4 KiB random writes at depth 32, after twice the capacity."""
    probe, load = Probe(spec, span), scattered(span, 32)
    if spec.flash:
        # Stalls and heat only cost time here, so the wear is done without them.
        probe.device.spec = replace(_calm(spec), heat=Heat())
        probe.speed(load, 2 * spec.capacity)
        probe.device.spec = spec
        probe.device.schedule_stall()
        probe.speed(load, seconds=300)
    return probe.speed(load, seconds=3000) / 4096


def _spare_area(spec):
    known = spec.flash if "flash-size" in spec.reports else spec.capacity
    effect = steady_iops(spec, int(0.75 * known)) / steady_iops(spec, spec.capacity)
    truth = _truth("steady IOPS at 25% spare over the default", [effect], 1.1)
    return truth if spec.flash or truth.verdict == FAILS else Truth(NEAR, "only its seeks shorten")


def _trim_restores(spec):
    if not (spec.trims and spec.flash):
        return Truth(UNTESTABLE, "it takes no TRIM, or wear does not slow it")
    shares, scan = [], sequential(spec.capacity)
    for wear in ((math.inf, 1800), (spec.capacity,)):
        probe = Probe(spec)
        fresh = probe.speed(scan, spec.capacity)
        probe.speed(scattered(spec.capacity, 32), *wear)
        shares.append(fresh / probe.speed(scan, spec.capacity))
    verdict = {HOLDS: HOLDS, FAILS: UNTESTABLE, NEAR: NEAR}[_side(shares[1:], 1 / 0.9)]
    reason = f"TRIM frees all its flash; fresh over worn speed is {shares[1]:.2f}"
    return Truth(verdict, reason, _side(shares[:1], 1 / 0.9) == HOLDS)


def _trim_helps(spec):
    if not spec.trims:
        return Truth(UNTESTABLE, "it takes no TRIM")
    if spec.members:
        return Truth(NEAR, "TRIM frees its fast tier, which the claim is not about")
    speeds, size = [], 16 * GB
    for trimmed in (True, False):
        probe = Probe(spec)
        for _ in range(4):
            probe.speed(sequential(spec.capacity, depth=8), 0.97 * spec.capacity)
            probe.device.medium.release(0, size, probe.place.written(), trimmed=trimmed)
            probe.place = Place()
        probe.device.idle(1800)
        probe.speed(sequential(size, 2**20), size)
        read = probe.speed(sequential(size, 2**20, reads=1), size)
        speeds.append(np.array([read, probe.speed(scattered(size, 1), seconds=60)]))
    reads, writes = speeds[0] / speeds[1]
    reason = f"used, TRIM gains {reads:.2f} on large reads and {writes:.2f} on random writes"
    if max(reads, writes) < 1.005:
        # Deeper or longer writes would meet the missing spare area.
        return Truth(NEAR, f"{reason}, but more under a heavier load")
    return Truth(_side([writes], 1.05) if writes > 1.05 else NEAR, reason)


def _course(spec, size, **shape):
    """Speed in each hundredth of one write."""
    probe = Probe(spec)
    size = min(size, probe.room)
    load = sequential(size, **shape)
    trace = probe.trace(load, size)
    times = np.interp(np.linspace(0, trace.done[-1], 101), trace.done, trace.times)
    return size / 100 / np.diff(times)


def _road(spec):
    return _course(_calm(spec), min(_ROAD, 0.6 * spec.capacity), block=2**20)


def _is_even(speeds):
    return np.mean(abs(speeds / np.median(speeds) - 1) < 0.05) >= 0.8


def _linear(spec):
    if spec.stall_every_s < 30 or not _is_even(_road(spec)):
        return Truth(NEAR, "its speed changes too often among the files")
    return Truth(HOLDS, "a file costs its bytes and one flush")


def _speed_holds(spec):
    if spec.seek_s:
        return Truth(NEAR, "it slows towards its inner tracks, but hardly within the test")
    road, whole = _road(spec), _course(_calm(spec), spec.capacity, block=2**20)
    late = [1 / np.mean(1 / each[-5:]) / np.median(each[:5]) for each in (road, whole)]
    if spec.heat.slowdown > 1:
        return Truth(FAILS, "it throttles", _side([1 / np.mean(road[0] / road)], 0.9) == FAILS)
    truth = _truth("late over early speed, writing all its room,", late[1:], 0.9)
    met = _side(late[:1], 0.9) == truth.verdict
    return replace(truth, within_reach=met and (spec.whole or truth.verdict == FAILS))


def cache_sizes(spec):
    """Where each fast stage of a write to the rested drive ends."""
    share = 1 - (spec.full_share or 0)
    return [spec.tier] if spec.members else [end * share for end, _ in spec.cache]


def knee_bytes(spec):
    """The largest span that is read at full speed; infinite for a drive with DRAM."""
    return spec.mapped_span


def _fast_tier(spec):
    if not cache_sizes(spec):
        if spec.heat.slowdown > 1:
            return Truth(NEAR, "a fill does drop, but from heat")
        return Truth(FAILS, "it has one tier", spec.whole)
    speeds = _course(_calm(spec), spec.capacity)
    return _truth("first over last speed", [speeds[1] / speeds[-1]], 1.2, within_reach=spec.whole)


def _promotion(spec):
    probe = Probe(_calm(spec), int(0.8 * spec.capacity) if spec.whole else 32 * GB)
    probe.speed(scattered(int(probe.place.written()), 16), seconds=180)
    speeds = []
    for rest_s in (900, 180, 180):
        probe.device.idle(rest_s)
        speeds.append(probe.speed(scattered(8 * GB, 16), seconds=180))
    truth = _truth("third over first pass", [speeds[2] / speeds[0]], 1.1, within_reach=spec.whole)
    moves_nothing = truth.verdict == HOLDS and not spec.members
    return Truth(NEAR, f"{truth.reason}, though it promotes nothing") if moves_nothing else truth


def _half_way(spec):
    if not spec.members:
        return Truth(UNTESTABLE, "it has no members")
    shares = [1 - spec.tier_buffer / size for size in (703 * 14 * MB, 8 * GB)]
    return _truth("the share of the export or launch on the disk", shares, 0.25, 0.75)


@cache
def claims(name):
    spec = MODELS[name]
    degrade, restore = _wear(spec)
    found = {
        "incompressible-slower": _compression(spec),
        "copy-matches-synthetic": _copy(spec),
        "random-writes-degrade": degrade,
        "sequential-writes-restore": restore,
        "time-linear-in-size": _linear(spec),
        "speed-holds-over-time": _speed_holds(spec),
        "fast-tier-first": _fast_tier(spec),
        "hot-data-promoted": _promotion(spec),
        "hybrid-half-way": _half_way(spec),
    }
    of_whole_drives = {
        "encryption-defeats-compression": _compression,
        "spare-area-helps": _spare_area,
        "trim-restores": _trim_restores,
        "trim-helps-when-used": _trim_helps,
    }
    in_folder = Truth(UNTESTABLE, "a folder cannot be erased, trimmed or encrypted")
    return found | {k: f(spec) if spec.whole else in_folder for k, f in of_whole_drives.items()}


def _between(values, unit=MB):
    return [(min(values) / unit, max(values) / unit)]


def _patterns(spec):
    """From a rested drive: between its first second and the article's whole test."""
    for data, stored in (("incompressible", 1), ("repeating", 0)):
        for verb, reads in (("read", 1), ("write", 0)):
            for pattern, load, seconds in (
                ("sequential", sequential(_SPAN, reads=reads, stored=stored), 60),
                ("random", scattered(_SPAN, 3, reads, stored=stored), 180),
            ):
                speeds = [
                    Probe(spec, _SPAN).speed(load, seconds=seconds),
                    Probe(spec, _SPAN).speed(load._replace(making_s=0), seconds=seconds / 12),
                ]
                yield ("patterns", f"{pattern}-{verb}, {data}", "throughput"), _between(speeds)


def _stage_speeds(spec):
    """Every level that a long, deep write passes through."""
    top = [speed for _, speed in spec.cache] + [spec.write_speed]
    if spec.seek_s or spec.members:
        disk = (spec.members or [spec])[-1].write_speed
        return _between([disk / 2, disk]) + _between(top)
    top = [min(speed, spec.link_speed) for speed in top]
    running = spec.stall_every_s / (spec.stall_every_s + spec.stall_s) if spec.stall_s else 1
    levels = {speed / slowdown for speed in top for slowdown in (1, spec.heat.slowdown)}
    return [(level * running / MB, level / MB) for level in sorted(levels)]


def _rated(spec):
    """DiskMark's rows on the drive kept awake: with and without its stalls and its heat."""
    for row, (pattern, block, depth, workers) in RATED_ROWS.items():
        for verb, reads in (("read", 1), ("write", 0)):
            if pattern == "sequential":
                load = sequential(GIB, block, reads, depth=depth)
            else:
                load = scattered(GIB, depth, reads, workers=workers)
            speeds = [
                Probe(replace(each, wake_s=0), GIB).speed(load, seconds=seconds)
                for each, seconds in ((_calm(spec), 1), (spec, 60 if spec.stall_s else 5))
            ]
            yield ("rated", f"{row} {verb}", "throughput"), _between(speeds)
            yield ("rated", f"{row} {verb}", "iops"), _between(speeds, block)


def capped_level(spec, block, unit, bursting=(False, False)):
    """In MB/s or IOPS, under the caps on bytes and on requests."""
    speed, iops = (
        cap.burst_rate if on_credits and cap.burst_rate else cap.rate
        for cap, on_credits in zip((spec.speed_cap, spec.iops_cap), bursting, strict=True)
    )
    return min(iops, speed / block) * (block / MB if unit == "MB/s" else 1)


@cache
def figures(name):
    """By experiment, condition and metric: the ranges in which a true figure lies.

    With no range, the drive has no such thing. The condition None stands for any.
    """
    spec = MODELS[name]
    found = dict(_patterns(spec)) | dict(_rated(spec))
    shapes = [{"depth": 1}, {"depth": 8}]
    found["copy", "copy", "throughput"] = _between([_film_speed(spec, block=2**23, making_s=0)])
    found["copy", "synthetic", "throughput"] = _between([_film_speed(spec, **s) for s in shapes])
    deep = [Probe(spec, n).speed(scattered(n, 32, reads=1), seconds=30) for n in (GIB, _SPAN)]
    found["depth", "4 KiB random read, depth 32", "iops"] = _between(deep, 4096)
    if _linear(spec).verdict == HOLDS:
        # If speed falls among the last few files, they may be too few to show it.
        usual, last = (_between([each]) for each in (np.median(_road(spec)), _road(spec)[-1]))
        found["road", "write", "rate"], found["road", "write", "first-rate"] = usual + last, usual
        read = Probe(spec, _SPAN).speed(sequential(_SPAN, 2**20, reads=1), _SPAN)
        found["road", "read", "rate"] = found["road", "read", "first-rate"] = _between([read])
        if spec.members:
            # The last files lie on the slow member.
            slow = Probe(spec.members[1], _SPAN).speed(sequential(_SPAN, 2**20, reads=1), _SPAN)
            found["road", "read", "rate"] = _between([read]) + _between([slow])
    sizes = cache_sizes(spec)
    found["sustained", None, "cache-size"] = [(size / GB, size / GB) for size in sizes]
    found["hybrid", "fill", "fast-tier-size"] = [(size / MB, size / MB) for size in sizes]
    found["sustained", "stage", "throughput"] = _stage_speeds(spec)
    if spec.heat.slowdown == 1:
        found["sustained", None, "throttling-temperature"] = []
    if spec.members:
        found["hybrid", "fill", "fast-speed"] = _between([spec.write_speed])
        found["hybrid", "rested", "write-buffer"] = _between([spec.tier_buffer])
    return found
