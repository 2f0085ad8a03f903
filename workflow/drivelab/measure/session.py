"""What the conditions of one drive share while it is measured: its caps, and the spare bytes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from drivelab.drives.base import Drive, Facts
from drivelab.drives.machine import Machine
from drivelab.measure.allowance import RESERVE_BYTES, Allowance
from drivelab.measure.cap_probe import CapProbe
from drivelab.measure.progress import Progress
from drivelab.measure.transfers import Transfers
from drivelab.measure.warm_up import WarmUps
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.plan import Condition, fill
from drivelab.results.flagging import is_hosted
from drivelab.store.caps import Cap, allowed_bytes_per_s, lasting_and_burst
from drivelab.values.units import MIB, align_down

_LEAST_SPAN_BYTES, _SPAN_BYTES = 8 * MIB, 64 * MIB
_MOST_FALSE_ALARMS = 3
_LONGER_PASSES = 3
"""About how much longer than planned a pass lasts on a capped volume."""
_TRIAL_S, _TRIAL_BYTES = 1, 256 * MIB


class Session:
    def __init__(
        self,
        drive: Drive,
        facts: Facts,
        machine: Machine,
        conditions: list[Condition],
        *,
        reserve_bytes: float = RESERVE_BYTES,
        warm_up: bool = True,
    ) -> None:
        """Without `warm_up`, it looks for no cap either."""
        self.drive, self.facts, self.machine = drive, facts, machine
        planned_bytes = cost(conditions).most_bytes
        # Where only time ends a write, no number of bytes was promised.
        self.allowance = Allowance(reserve_bytes if planned_bytes < inf else inf, planned_bytes)
        warm_up = warm_up and facts.kind != "emulated"
        is_nvme = (facts.link or "").startswith(("NVMe", "PCI", "Apple Fabric"))
        may_sleep = warm_up and is_nvme and not is_hosted(facts)
        self.warm_ups = WarmUps(self.allowance, may_sleep=may_sleep)
        self.caps_seen: list[Cap] = []
        self._span = align_down(min(space_bytes(conditions), _SPAN_BYTES), MIB)
        self._trial_bytes = align_down(min(space_bytes(conditions), _TRIAL_BYTES), MIB)
        self._must_look = warm_up and self._span >= _LEAST_SPAN_BYTES
        self._false_alarms = 0

    def transfers(self, folder: Path, *, warm_up: bool = True) -> Transfers:
        return Transfers(
            self.drive,
            folder,
            self.machine,
            hidden_cache=self.facts.hidden_cache,
            generating_bytes_per_s=self.machine.host().generating_bytes_per_s,
            warm_ups=self.warm_ups if warm_up else None,
            allowance=self.allowance,
        )

    @contextmanager
    def _probe(self, progress: Progress) -> Iterator[CapProbe]:
        """Between conditions only, since it clears the drive."""
        progress.begin_step("looking for a cap", 0)
        with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
            transfers = self.transfers(Path(folder), warm_up=False)
            self.drive.reset()
            transfers.workload(fill(self._span))
            yield CapProbe(transfers, Path(folder), self._span, self.allowance)
        self.allowance.settle(transfers.written_bytes)
        self.drive.reset()

    def write_speed(self, progress: Progress) -> float:
        """Bytes a second, roughly, from a second's write. A slow drive's probes then shrink."""
        progress.begin_step("a trial write", _TRIAL_S)
        limits = {"seconds": _TRIAL_S, "limit_bytes": self._trial_bytes}
        trial = fill(self._trial_bytes).model_copy(update=limits)
        with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
            transfers = self.transfers(Path(folder), warm_up=False)
            speed = transfers.workloads([trial])[0].moved.bandwidth_bytes_per_s
        self.allowance.settle(transfers.written_bytes)
        self._span = min(self._span, max(align_down(2 * speed, MIB), _LEAST_SPAN_BYTES))
        return speed

    def look_for_caps(self, progress: Progress, most_s: float = inf) -> None:
        """Once, before the first condition. It takes no second look after `most_s`."""
        if self._must_look:
            ends_s = self.machine.now_s() + most_s
            with self._probe(progress) as probe:
                self._add(probe.caps(self.facts, lambda: self.machine.now_s() < ends_s))
            self._must_look = False

    def release_unusable(self, condition: Condition) -> None:
        """Timed writes on a capped volume end far short of their limits."""
        lasting, burst = lasting_and_burst(self.caps_seen)
        allowed = allowed_bytes_per_s(burst or lasting, "write")
        planned = cost([condition]).most_bytes
        if allowed < inf and planned < inf:
            usable = cost([condition], _LONGER_PASSES * allowed).written_bytes
            self.allowance.release(max(planned - usable, 0))

    def credits_ended(self, progress: Progress) -> bool:
        """After a condition: whether a cap is now lower than it was."""
        suspects = self.warm_ups.take_suspects()
        if not suspects or self._false_alarms >= _MOST_FALSE_ALARMS:
            return False
        if self._span < _LEAST_SPAN_BYTES:
            return False
        with self._probe(progress) as probe:
            fallen = [now for cap in suspects for now in probe.lower_caps(cap)]
            if fallen:
                # Where one cap was a burst's, the other may be too.
                known = [*suspects, *lasting_and_burst(self.caps_seen)[1]]
                units = {cap.unit for cap in known}
                others = [cap for cap in self.warm_ups.caps if cap.unit not in units]
                fallen += probe.lower_caps(others[0]) if others else []
        self._add(fallen)
        self._false_alarms += not fallen
        return bool(fallen)

    def _add(self, caps: list[Cap]) -> None:
        if caps:
            self.caps_seen = [*self.caps_seen, *caps]
            self.warm_ups.use(self.caps_seen)
