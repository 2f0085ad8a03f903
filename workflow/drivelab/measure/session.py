"""What the conditions of one drive share while it is measured."""

import tempfile
from dataclasses import dataclass
from math import inf
from pathlib import Path

from drivelab.drives.base import Drive, Facts
from drivelab.drives.machine import Machine
from drivelab.measure.transfers import Transfers
from drivelab.plans.steps import Fio


@dataclass
class Session:
    drive: Drive
    facts: Facts
    machine: Machine
    left_bytes: float
    """Of the writes that the preview promised not to exceed."""
    rough_bytes_per_s: float = inf

    def transfers(self, folder: Path) -> Transfers:
        return Transfers(
            self.drive,
            folder,
            self.machine,
            hidden_cache=self.facts.hidden_cache,
            generating_bytes_per_s=self.machine.host().generating_bytes_per_s,
            most_bytes=self.left_bytes,
            rough_bytes_per_s=self.rough_bytes_per_s,
        )

    def find_rough_speed(self, trial: Fio) -> None:
        """The trial's output is not kept."""
        with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
            transfers = self.transfers(Path(folder))
            (done,) = transfers.workloads([trial])
        self.left_bytes -= transfers.written_bytes
        self.drive.reset()
        self.rough_bytes_per_s = done.moved.bandwidth_bytes_per_s
