"""The limits that a host sets on a volume: what they allow, and in words."""

from collections.abc import Sequence
from math import inf
from statistics import fmean
from typing import NamedTuple

from drivelab.store.records import VolumeCap
from drivelab.values.flags import Flag
from drivelab.values.schema import Record
from drivelab.values.units import KIB, MB, format_number
from drivelab.values.words import listed

SMALL_BLOCK_BYTES = 4 * KIB
_SAME_SHARE, _FALLEN_SHARE = 0.05, 0.85


class CapFigure(NamedTuple):
    direction: str
    """Empty where reads and writes have the same."""
    value: float
    unit: str

    def __str__(self) -> str:
        way = f" for {self.direction}s" if self.direction else ""
        return f"{format_number(self.value)} {self.unit}{way}"


def _are_same(one: float, other: float) -> bool:
    return abs(one / other - 1) < _SAME_SHARE


def figures(caps: Sequence[VolumeCap]) -> list[CapFigure]:
    """Small requests that only met the cap on bytes have no cap of their own."""
    speeds = {cap.direction: cap.per_s for cap in caps if cap.unit == "bytes"}
    rates = {
        cap.direction: cap.per_s
        for cap in caps
        if cap.unit == "requests"
        and not any(_are_same(cap.per_s * SMALL_BLOCK_BYTES, each) for each in speeds.values())
    }
    found = []
    for values, divisor, unit in ((speeds, MB, "MB/s"), (rates, 1, "IOPS")):
        if len(values) == 2 and _are_same(*values.values()):
            found.append(CapFigure("", fmean(values.values()) / divisor, unit))
        else:
            found += [CapFigure(way, value / divisor, unit) for way, value in values.items()]
    return found


def _allowed_bytes_per_s(caps: Sequence[VolumeCap], direction: str, block_bytes: float) -> float:
    own = (cap for cap in caps if cap.direction == direction)
    return min((c.per_s * (block_bytes if c.unit == "requests" else 1) for c in own), default=inf)


class Caps(Record):
    """A volume's caps during one run. It is false if there are none."""

    lasting: list[VolumeCap] = []
    burst: list[VolumeCap] = []
    """Higher ones that held for part of the run, on burst credits."""

    @staticmethod
    def among(seen: Sequence[VolumeCap]) -> "Caps":
        """Sort the levels that were seen into lasting caps and burst caps."""
        ordered = sorted(seen, key=lambda cap: cap.per_s)
        highest = {(cap.direction, cap.unit): cap for cap in ordered}
        lowest = {(cap.direction, cap.unit): cap for cap in reversed(ordered)}
        kinds = sorted(lowest)
        fallen = [k for k in kinds if lowest[k].per_s < _FALLEN_SHARE * highest[k].per_s]
        return Caps(lasting=[lowest[k] for k in kinds], burst=[highest[k] for k in fallen])

    def __bool__(self) -> bool:
        return bool(self.lasting)

    @property
    def unproven(self) -> list[VolumeCap]:
        """Caps that may still be burst rates: they never fell, though another did."""
        fallen = {(cap.direction, cap.unit) for cap in self.burst}
        return [cap for cap in self.lasting if fallen and (cap.direction, cap.unit) not in fallen]

    def highest_mb_s(self, direction: str, block_bytes: float) -> float:
        """What the volume allows while it has burst credits, if it has any."""
        highest = {(cap.direction, cap.unit): cap for cap in self.lasting + self.burst}
        return _allowed_bytes_per_s(list(highest.values()), direction, block_bytes) / MB

    def flags(self, direction: str, throughput_mb_s: float, block_bytes: float = inf) -> set[Flag]:
        """The flags for a speed on this volume. Omit `block_bytes` if requests may be merged."""
        lasting, burst, unproven = (
            _allowed_bytes_per_s(caps, direction, block_bytes) / MB
            for caps in (self.lasting, self.burst + self.unproven, self.unproven)
        )
        if not throughput_mb_s > (1 + _SAME_SHARE) * lasting:
            return {Flag.BURST} if lasting == unproven < inf else set()
        is_between = burst < inf and not _are_same(throughput_mb_s, burst)
        return {Flag.BURST, Flag.TWO_SPEEDS} if is_between else {Flag.BURST}

    def in_words(self) -> str:
        """The caps in words, for the first page. Empty if there is no cap."""
        if not self:
            return ""
        text = f"The volume is capped at about {listed(map(str, figures(self.lasting)))}"
        if not self.burst:
            return (
                f"{text}, so those speeds are its host's limits, not a drive's. If it has burst "
                "credits that outlasted the run, its lasting cap is lower."
            )
        text += (
            f". It ran at {listed(map(str, figures(self.burst)))} on burst credits, which ran "
            "out during the run. Figures that would mix the two speeds are left out, and those "
            "that had credits are flagged `burst`."
        )
        if not_fallen := figures(self.unproven):
            text += f" So are those at {listed(map(str, not_fallen))}, which may also be a burst."
        return text
