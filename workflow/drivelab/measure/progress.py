"""A progress bar on a terminal, and a line for each condition elsewhere."""

import sys
import threading
import time
from typing import Self

from tqdm import tqdm

from drivelab.values.units import format_duration


class Progress:
    """Counts in the plan's expected seconds, and corrects the time left by the pace so far."""

    def __init__(self, drive: str, expected_s: float, *, quiet: bool = False) -> None:
        self._drive, self._expected_s, self._quiet = drive, max(expected_s, 0.001), quiet
        self._done_s = self._step_s = 0.0
        self._began = self._step_began = time.monotonic()
        self._condition = self._step = ""
        self._bar = tqdm(
            total=self._expected_s,
            bar_format="{percentage:3.0f}%|{bar:16}| {desc}",
            disable=quiet or not sys.stderr.isatty(),
            dynamic_ncols=True,
            leave=False,
        )
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        if not self._bar.disable:
            threading.Thread(target=self._keep_drawing, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._bar.close()

    def begin_condition(self, name: str) -> None:
        self._condition = name
        if self._bar.disable and not self._quiet:
            share = self._position_s() / self._expected_s
            print(f"{share:4.0%} {self._left()}  {self._drive}: {name}", file=sys.stderr)

    def begin_step(self, description: str, expected_s: float) -> None:
        self._done_s += self._step_s
        self._step, self._step_s, self._step_began = description, expected_s, time.monotonic()

    def show(self, text: str) -> None:
        """Prints above the bar."""
        self._bar.write(text, file=sys.stderr)

    def expect_further(self, seconds: float) -> None:
        """Correct the time remaining, when work turns out shorter or longer than planned."""
        self._bar.total = self._expected_s = max(self._done_s + self._step_s + seconds, 0.001)

    def _position_s(self) -> float:
        within = min(time.monotonic() - self._step_began, self._step_s)
        return min(self._done_s + within, self._expected_s)

    def _left(self) -> str:
        # The added seconds keep the first few steps from swinging the estimate.
        pace = (time.monotonic() - self._began + 20) / (self._position_s() + 20)
        return f"{format_duration(round((self._expected_s - self._position_s()) * pace))} left"

    def _keep_drawing(self) -> None:
        while not self._stop.wait(0.5):
            self._bar.n = self._position_s()
            self._bar.set_description_str(
                f"{self._left()}  {self._drive}: {self._condition}: {self._step}"
            )
