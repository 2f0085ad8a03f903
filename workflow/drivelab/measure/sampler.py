"""Reads a drive's temperature and counters while a condition runs."""

import csv
import gzip
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from drivelab.store.records import SAMPLES_FILE


class Sampler:
    def __init__(self, read: Callable[[], dict[str, float]], interval_s: float, zero: float):
        """`zero` is the moment, on the monotonic clock, from which times count."""
        self._read, self._interval_s, self._zero = read, interval_s, zero
        self._rows: list[dict[str, float]] = []
        self._reading = threading.Lock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_sampling, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _keep_sampling(self) -> None:
        while not self._stop.wait(self._interval_s):
            self.sample()

    def now_s(self) -> float:
        return time.monotonic() - self._zero

    def sample(self) -> dict[str, float]:
        with self._reading:
            readings = self._read()
            if readings:
                self._rows.append({"time_s": round(self.now_s(), 4), **readings})
        return readings

    def save(self, folder: Path) -> None:
        """Add to the condition's samples, which a restart may have begun."""
        path = folder / SAMPLES_FILE
        rows: list[dict[str, Any]] = self._rows
        if path.exists():
            with gzip.open(path, "rt", newline="") as file:
                rows = [*csv.DictReader(file), *self._rows]
        if rows:
            with gzip.open(path, "wt", newline="") as file:
                writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}))
                writer.writeheader()
                writer.writerows(rows)
