"""Passes a stop on to measuring. Snakemake, if signalled alone, would wait hours for its jobs."""

import signal
import threading
import time
from contextlib import suppress

import psutil

_MEASURING = ["-m", "drivelab.pipeline", "measure"]


def relay_stops() -> None:
    """From now on, `kill` does what Ctrl-C does."""
    asked = threading.Event()

    def on_signal(*_: object) -> None:
        asked.set()
        raise KeyboardInterrupt

    threading.Thread(target=_end_measuring, args=[asked], daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)


def _end_measuring(asked: threading.Event) -> None:
    asked.wait()
    # Again and again, since a job may be just starting.
    while True:
        for job in psutil.Process().children():
            with suppress(psutil.Error):
                if job.cmdline()[1:4] == _MEASURING:
                    job.terminate()
        time.sleep(0.25)
