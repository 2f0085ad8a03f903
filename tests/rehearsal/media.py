"""Flash, a disk and a pair of tiers, as rates.

`pace` gives the seconds that one read and one write take now, and the bytes for which that stays
true. `moved` then applies those bytes. `fresh` is the share of them at unwritten addresses.
"""

import math
from collections import Counter
from functools import cache

import numpy as np
from scipy.special import lambertw

_SMALLEST_CACHE_SHARE = 0.05
_UNTRIMMED_DISORDER = 0.0016
_MIGRATION_SPEED, _EXTENT, _CELL = 60e6, 2**17, 2**28


@cache
def greedy(spare_factor):
    """Desnoyers' amplification for 64 pages a block; apart from the library's, on purpose."""
    gain = 1 + 1 / 128
    alpha = gain / (1 - min(spare_factor, 0.95))
    return max(1, alpha / (alpha + lambertw(-alpha * math.exp(-alpha)).real) / gain)


class Flash:
    def __init__(self, spec):
        self.spec, self.counters = spec, Counter()
        self.erase()

    def erase(self):
        self.used = self.untrimmed = self.stale = self.cached = 0.0
        self.disorder = self.least_disorder = self.worn_span = self.age = 0.0
        self.cache_share = self._amplification = self._stored = 1.0
        self.collecting = False

    def preload(self, size):
        """Other people's files. Without TRIM, the drive also keeps all that they ever deleted."""
        self.used = size
        if not self.spec.trims:
            self.used, self.untrimmed = self.spec.capacity, self.spec.capacity - size
            self.stale, self.worn_span = self.spec.flash - self.used, self.used
            self.disorder = self.least_disorder = _UNTRIMMED_DISORDER
            self.age = 1.0
        self._resize_cache()

    def _resize_cache(self):
        taken = self.used / self.spec.capacity if self.spec.cache_shrinks else 0
        self.cache_share = max(_SMALLEST_CACHE_SHARE, 1 - taken)
        if self.spec.cache:
            self.cached = min(self.cached, self.spec.cache[-1][0] * self.cache_share)

    def _hot(self, span):
        return span + self.spec.mixing * max(0, self.used - span)

    def _collection(self, load):
        """Amplification, and the bytes for which it holds."""
        spare = self.spec.flash - self.used
        healing = self.disorder > self.least_disorder and not load.random
        most = max(0.02 * self.worn_span, load.block) if healing else math.inf
        if spare - self.stale > 1:
            return 1, min(most, max(spare - self.stale, load.block))
        hot = self._hot(load.span if load.random else self.worn_span)
        copies = greedy(round(spare / (spare + hot), 4)) - 1
        if not load.random:
            # Blocks empty slowly at first, so most of the relief comes late in a pass.
            return 1 + copies * math.sqrt(self.disorder), most
        swing = math.exp(-self.age / 0.15) * math.cos(2 * math.pi * self.age / 0.55)
        settling = self.age < 1 and copies > 0.01
        return 1 + copies * (1 + self.spec.dip * swing), 0.005 * hot if settling else most

    def pace(self, load, position, fresh):
        spec, block = self.spec, load.block
        read_s = max(block / spec.read_speed, 1 / spec.read_iops)
        if spec.flash - self.used - self.stale <= 1 and self.used > spec.capacity / 2:
            read_s /= spec.worn_read
        if load.read_share == 1:
            self.collecting = False
            return read_s, 0, math.inf
        self._stored = stored = max(load.stored, 1 / spec.compression)
        self._amplification, most = self._collection(load)
        self.collecting = load.random and self._amplification > 1.5
        speed = spec.write_speed
        for end, stage_speed in spec.cache:
            if (left := end * self.cache_share - self.cached) > 1:
                speed, most = stage_speed, min(most, left / stored)
                break
        if fresh and load.random:
            most = min(most, 0.02 * load.span)
        write_s = max(block * stored / speed, 1 / spec.write_iops)
        copying_s = (self._amplification - 1) * max(block * stored, 4096) / spec.write_speed
        return read_s, write_s + copying_s, most

    def moved(self, load, position, size, fresh):
        spec, size = self.spec, size * (1 - load.read_share)
        if not size:
            return
        stored = size * self._stored
        self.counters["flash_written_bytes"] += stored * self._amplification
        if spec.cache:
            self.cached = min(self.cached + stored, spec.cache[-1][0] * self.cache_share)
        new = min(size * fresh, spec.capacity - self.used)
        self.used += new
        if (reused := min(size * fresh - new, self.untrimmed)) > 1:
            # New files do not line up with the deleted ones that the drive still keeps.
            self.untrimmed -= reused
            self.stale += 0.2 * reused
            self.least_disorder, self.worn_span = _UNTRIMMED_DISORDER, spec.capacity
            self.disorder = max(self.disorder, self.least_disorder)
        spare = spec.flash - self.used
        if load.random:
            if spare - self.stale <= 1:
                self.age += size / self._hot(load.span)
            self.stale += stored * (1 - fresh)
            self.worn_span = max(self.worn_span, load.span)
            self.disorder = 1 - (1 - self.disorder) * math.exp(-2 * size / self.worn_span)
        elif self.disorder > self.least_disorder:
            self.stale += stored * self.disorder
            healed = spec.healing * size / self.worn_span
            self.disorder = max(self.least_disorder, self.disorder - healed)
            if not self.disorder:
                self.stale = self.age = self.worn_span = 0.0
        self.stale = min(self.stale, spare)

    def release(self, start, length, written, trimmed):
        if not (trimmed and self.spec.trims):
            self.untrimmed = min(self.untrimmed + written, self.used)
            return
        if length >= self.spec.capacity - 2**20:
            self.erase()
        elif written:
            self.cached *= max(0, 1 - written / max(self.used, 1))
            self.used = max(0, self.used - written)
            left = max(0, 1 - written / self.worn_span) if self.worn_span else 0
            self.stale, self.age = self.stale * left, self.age * left
            self.disorder, self.worn_span = self.disorder * left, self.worn_span * left
            self.least_disorder *= left

    def rest(self, seconds):
        self._resize_cache()
        self.cached = max(0, self.cached - self.spec.fold_speed * seconds)


class Disk:
    collecting = False

    def __init__(self, spec):
        self.spec, self.counters = spec, Counter()

    def pace(self, load, position, fresh):
        spec, seek_s = self.spec, 0
        if load.random:
            position = load.offset + load.span / 2
            queue = 1 + 0.15 * math.log2(min(load.depth * load.workers, 32))
            seek_s = spec.seek_s * (0.25 + 0.75 * math.sqrt(load.span / spec.capacity)) / queue
        # Tracks shorten towards the middle, where they hold half as much.
        share = math.sqrt(1 - 0.75 * min(position / spec.capacity, 1))
        read_s, write_s = (load.block / share / s for s in (spec.read_speed, spec.write_speed))
        return seek_s + read_s, seek_s + write_s, math.inf if load.random else spec.capacity / 200

    def _no_state(self, *_):
        """A disk overwrites in place, and has no background work."""

    moved = release = rest = erase = preload = _no_state


class Tiers:
    """New data takes the fast tier while it has room. At rest, hot data displaces the oldest."""

    collecting = False

    def __init__(self, spec):
        self.spec, self.counters = spec, Counter()
        self._fast, self._slow = Flash(spec.members[0]), Disk(spec.members[1])
        self.erase()

    def erase(self):
        cells = self.spec.capacity // _CELL + 2
        self.data, self.fast, self.hits, self.last_used = np.zeros((4, cells))
        self._turn = self._share = self._held = 0.0
        self._settled = True

    def _cells(self, start, length):
        """The cells that a range touches, and its bytes in each."""
        start = min(start, self.spec.capacity - length)
        first, last = int(start // _CELL), int((start + length - 1) // _CELL) + 1
        if last <= first + 1:
            return slice(first, first + 1), length
        edges = np.clip(np.arange(first, last + 1) * _CELL, start, start + length)
        return slice(first, last), np.diff(edges)

    def pace(self, load, position, fresh):
        most, room = math.inf, self.spec.tier - self._held
        if fresh == 1 and not load.random:
            self._share, most = (1, room) if room > 1 else (0, most)
        else:
            most = most if load.random else max(load.span / 256, _CELL / 2)
            where = (load.offset, load.span) if load.random else (position, min(most, load.span))
            cells, _ = self._cells(*where)
            self._share = float(self.fast[cells].sum() / max(self.data[cells].sum(), 1))
        fast = self._fast.pace(load, position, 0)
        slow = self._slow.pace(load, max(0, position - self.spec.tier), 0)
        read_s, write_s = (self._share * fast[i] + (1 - self._share) * slow[i] for i in (0, 1))
        return read_s, write_s, min(most, slow[2])

    def _count(self, member, verb, size, block):
        self.counters[f"{member}_{verb}s"] += size / block
        self.counters[f"{member}_{'read' if verb == 'read' else 'written'}_bytes"] += size

    def moved(self, load, position, size, fresh):
        for member, share in (("fast", self._share), ("slow", 1 - self._share)):
            self._count(member, "read", size * share * load.read_share, load.block)
            self._count(member, "write", size * share * (1 - load.read_share), load.block)
        self._turn, self._settled = self._turn + 1, False
        if load.random:
            cells, _ = self._cells(load.offset, load.span)
            self.hits[cells] += size / load.block / (load.span / _EXTENT)
            if load.span < self.spec.tier:
                self.last_used[cells] = self._turn
        elif fresh and not load.read_share:
            cells, sizes = self._cells(position, size)
            self.data[cells] += sizes
            self.fast[cells] += sizes * self._share
            self.last_used[cells] = self._turn
            self._held += size * self._share

    def release(self, start, length, written, trimmed):
        if trimmed and written:
            cells, sizes = self._cells(start, length)
            kept = np.clip(1 - sizes / np.maximum(self.data[cells], 1), 0, 1)
            self._held -= float((self.fast[cells] * (1 - kept)).sum())
            for each in (self.data, self.fast, self.hits):
                each[cells] *= kept

    def rest(self, seconds):
        if self._settled:
            return
        budget = _MIGRATION_SPEED * seconds
        wanted = (self.data - self.fast) * (1 - np.exp(-self.hits / 3)) * (self.hits > 0.5)
        done = min(1, budget / 2 / max(wanted.sum(), 1))
        self.fast += wanted * done
        self.hits *= 1 - done
        up = float(wanted.sum() * done)
        excess = self._held + up - self.spec.tier + self.spec.tier_buffer
        down = min(max(excess, 0), budget - up)
        order = np.argsort(self.last_used, kind="stable")
        older = np.cumsum(self.fast[order]) - self.fast[order]
        self.fast[order] -= np.clip(down - older, 0, self.fast[order])
        self._held += up - down
        self._settled = done == 1 and down >= excess
        for source, target, size in (("slow", "fast", up), ("fast", "slow", down)):
            self._count(source, "read", size, _EXTENT)
            self._count(target, "write", size, _EXTENT)


def medium_of(spec):
    return Tiers(spec) if spec.members else Disk(spec) if spec.seek_s else Flash(spec)
