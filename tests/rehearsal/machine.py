"""A host, a link and a controller in front of a medium, on a clock of their own.

Rates are constant between events (a buffer or cache fills, throttling starts), so time moves from
one event to the next. Without a seed there is no noise.
"""

import math
import random
from collections import Counter
from dataclasses import dataclass, field

from rehearsal.media import medium_of
from rehearsal.specs import AMBIENT_C, CORES, REQUEST_S

NOISE_TIME_S = 3
_DRIFT_TIME_S = 600
_READ_POWER = 0.4
_MOST_BUFFERED_REQUESTS = 256
_MEMORY_SPEED, _MOST_DIRTY = 5e9, 2e9


class Place:
    """A file or the raw surface: where it lies, and which ranges of it have been written."""

    def __init__(self, start=0, size=0):
        self.start, self.size, self.ranges = start, size, []

    def written(self, start=0, end=math.inf):
        return sum(max(0, min(b, end) - max(a, start)) for a, b in self.ranges)

    def stretch(self, at):
        """Whether `at` is unwritten (1 or 0), and how far that goes on."""
        for a, b in self.ranges:
            if at < b - 0.5:
                return (1, a - at) if at < a - 0.5 else (0, b - at)
        return 1, math.inf

    def remove(self, start, end):
        pieces = [p for a, b in self.ranges for p in ((a, min(b, start)), (max(a, end), b))]
        self.ranges = [(a, b) for a, b in pieces if a < b]

    def add(self, start, end):
        apart = []
        for a, b in self.ranges:
            if b < start - 1 or a > end + 1:
                apart.append((a, b))
            else:
                start, end = min(a, start), max(b, end)
        self.ranges = sorted([*apart, (start, end)])


@dataclass
class Trace:
    """Requests done against time, straight between its points."""

    times: list = field(default_factory=lambda: [0.0])
    done: list = field(default_factory=lambda: [0.0])
    collecting: list = field(default_factory=lambda: [False])

    def add(self, seconds, requests, collecting=False):
        self.times.append(self.times[-1] + seconds)
        self.done.append(self.done[-1] + requests)
        self.collecting.append(collecting)


class Machine:
    def __init__(self, spec, seed=None):
        self.spec, self.medium, self.counters = spec, medium_of(spec), Counter()
        self.chance = None if seed is None else random.Random(f"{spec.label} {seed}")
        self.now, self.on_tick = 0.0, None
        self.temperature_c, self.throttled = float(AMBIENT_C), False
        self.backlog_s = self._idle_s = self._drift = self._drift_at = 0.0
        self._stall_in_s = self._next_stall()
        if not spec.whole:
            self.medium.preload(spec.full_share * spec.capacity)

    def _next_stall(self):
        return self.spec.stall_every_s * (self.chance.uniform(0.5, 1.5) if self.chance else 1)

    def luck(self, seconds):
        """A factor on one step's times: slow drift, the step's own part, and its mean jitter."""
        if not self.chance:
            return 1
        kept = math.exp((self._drift_at - self.now) / _DRIFT_TIME_S)
        self._drift = kept * self._drift + math.sqrt(1 - kept**2) * self.chance.gauss()
        self._drift_at = self.now
        own = math.sqrt(0.3**2 + min(1, 2 * NOISE_TIME_S / max(seconds, 1e-9)))
        return math.exp(self.spec.noise * (0.25 * self._drift + own * self.chance.gauss()))

    def _pass(self, seconds, power):
        heat = self.spec.heat
        goal_c = AMBIENT_C + heat.rise_c * power
        kept = math.exp(-seconds / heat.time_s)
        self.temperature_c = goal_c + (self.temperature_c - goal_c) * kept
        if self.throttled:
            self.throttled = self.temperature_c > heat.resume_c + 1e-6
        elif self.temperature_c >= heat.throttle_c - 1e-6:
            self.throttled = True
            self.counters["throttle_events"] += 1
        self.now += seconds
        if self.on_tick:
            self.on_tick()

    def _until_heat_switches(self, power):
        heat = self.spec.heat
        goal_c = AMBIENT_C + heat.rise_c * power
        edge_c = heat.resume_c if self.throttled else heat.throttle_c
        if (goal_c >= edge_c) if self.throttled else (goal_c <= edge_c):
            return math.inf
        return heat.time_s * math.log(max(1, (self.temperature_c - goal_c) / (edge_c - goal_c)))

    def idle(self, seconds):
        """The buffer drains; then, after a moment, background work begins."""
        while seconds > 1e-9:
            part_s = min(seconds, max(1, self._idle_s / 2))
            busy_s = min(part_s, self.backlog_s)
            self.backlog_s -= busy_s
            self._idle_s += part_s - busy_s
            if (resting_s := min(part_s, self._idle_s - self.spec.rests_after_s)) > 0:
                self.medium.rest(resting_s)
            self._pass(part_s, busy_s / part_s)
            seconds -= part_s

    def flush(self):
        jitter = self.chance.lognormvariate(0, 0.2) if self.chance else 1
        seconds, self.backlog_s = self.backlog_s + self.spec.flush_s * jitter, 0.0
        self._pass(seconds, 1 / (self.spec.heat.slowdown if self.throttled else 1))
        return seconds

    def _front_s(self, load):
        """The time a request takes where the medium keeps up: host, link and latency."""
        spec, reads = self.spec, load.read_share
        host_s = REQUEST_S + load.making_s * (1 - reads)
        if load.buffered and not reads and not load.sync_every:
            return (host_s + load.block / _MEMORY_SPEED) / min(load.workers, CORES)
        link_s = load.block / spec.link_speed
        read_s = max(spec.command_s + link_s, spec.read_latency_s * load.random)
        write_s = max(spec.command_s + link_s, spec.write_latency_s)
        round_s = reads * read_s + (1 - reads) * write_s + host_s
        return max(round_s / load.depth / load.workers, link_s, host_s / min(load.workers, CORES))

    def run(self, load, place, most_bytes=math.inf, seconds=math.inf, detail=1.0, luck=None):
        """`detail` bounds a stretch as a share of the time so far, for the sampler's sake."""
        spec, medium, block, reads = self.spec, self.medium, load.block, load.read_share
        trace, left, elapsed_s, cursor = Trace(), most_bytes / block, 0.0, 0.0
        placed = load._replace(offset=place.start + load.offset)
        front_s, self._idle_s = self._front_s(load), 0.0
        room = min(spec.buffer / block, _MOST_BUFFERED_REQUESTS if load.random else math.inf)
        room = 0 if reads or load.sync_every else room + load.buffered * _MOST_DIRTY / block
        sync_s = spec.flush_s * (1 - reads) / load.sync_every if load.sync_every else 0
        while left > 1e-6 and elapsed_s < seconds - 1e-9:
            at = load.offset + cursor
            if load.random:
                fresh, reach = 1 - place.written(at, at + load.span) / load.span, math.inf
                fresh *= fresh > 1e-3
            else:
                fresh, reach = place.stretch(at)
                if fresh or place.written(load.offset, load.offset + load.span) < load.span - 1:
                    reach = min(reach, load.span - cursor)
                else:
                    reach = load.span - cursor if load.span > spec.capacity / 100 else math.inf
            read_s, write_s, most = medium.pace(placed, place.start + at, fresh)
            read_s *= reads * (1 - fresh)  # Unwritten addresses never touch the medium.
            write_s *= 1 - reads
            if luck is None:
                luck = self.luck(min(seconds, left * max(front_s, read_s + write_s)))
            back_s = (read_s + write_s) * luck * (spec.heat.slowdown if self.throttled else 1)
            each_s, count = front_s * luck, min(left, max(min(most, reach) / block, 1e-3))
            if back_s > each_s:
                space_s = room * back_s - self.backlog_s
                if space_s > 1e-9:
                    count = min(count, space_s / (back_s - each_s))
                else:
                    each_s = back_s
            each_s += sync_s * luck
            power = (_READ_POWER * read_s + write_s) * luck / max(each_s, back_s)
            most_s = min(seconds - elapsed_s, max(1, detail * elapsed_s))
            count = min(count, min(most_s, self._until_heat_switches(power) + 1e-6) / each_s)
            if write_s:
                count = min(count, self._stall_in_s / write_s)
                self._stall_in_s -= count * write_s
            size, part_s = count * block, count * each_s
            medium.moved(placed, place.start + at, size, fresh)
            if fresh and reads < 1:
                if load.random:
                    place.add(at, at + (1 - fresh) * load.span + size * fresh * (1 - reads))
                else:
                    place.add(at, at + size)
            if not load.random:
                cursor = (cursor + size + 0.25) % load.span - 0.25
            self.counters["read_bytes"] += size * reads
            self.counters["written_bytes"] += size * (1 - reads)
            self.backlog_s = max(0, self.backlog_s + count * (back_s - each_s))
            trace.add(part_s, count, medium.collecting)
            self._pass(part_s, power)
            if self._stall_in_s < 1e-9:
                # fio waits for a request in flight, so a stall may outlast the runtime.
                self._stall_in_s = self._next_stall()
                trace.add(spec.stall_s, 0)
                self._pass(spec.stall_s, 0)
            left, elapsed_s = left - count, trace.times[-1]
        return trace
