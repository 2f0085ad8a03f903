"""How a run ends early: a job's log and reason for failing, and a stop passed on to all jobs."""

import io
import logging
import os
import re
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import cast

import psutil

from drivelab.system.errors import LOG, VOLUME_FULL
from drivelab.values.identifiers import Identifiers
from drivelab.values.units import MB

MESSAGES = Path(".snakemake/drivelab")
"""Jobs' messages for the terminal. They may name a drive or a host, so stay out of results/."""
HIDDEN_IN_LOG = Identifiers()
_FAILURES = MESSAGES / "failures"
# A device's model, serial number and checksum, as `drivelab drives` prints them.
_IDENTITY = re.compile(r"\b[A-Za-z0-9-]+-[0-9a-f]{6}\b")
_STARTED, STOPPED = threading.Event(), threading.Event()
_STOPPED = "Stopped. All that was stored is kept; run the same command to go on."


class _LoggedStderr(io.TextIOWrapper):
    def write(self, text: str) -> int:
        # A progress bar redraws itself with a carriage return.
        if text.strip() and "\r" not in text:
            LOG.info(text.rstrip())
        return super().write(text)


class _Hiding(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        HIDDEN_IN_LOG.learn(text)
        HIDDEN_IN_LOG.add("serial", *_IDENTITY.findall(text))
        return HIDDEN_IN_LOG.hide(text)


def keep_log(path: Path, *, with_stderr: bool) -> None:
    """The log has no serial number or host name. The terminal has the messages in full."""
    logging.raiseExceptions = False
    name = socket.gethostname()
    HIDDEN_IN_LOG.add("host", name, name.partition(".")[0], os.environ.get("SLURMD_NODENAME"))
    handler = logging.FileHandler(path, encoding="utf-8")
    handler.setFormatter(_Hiding())
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    LOG.propagate = False
    if with_stderr:
        raw = cast(io.TextIOWrapper, sys.stderr).detach()
        sys.stderr = _LoggedStderr(raw, "utf-8", "backslashreplace", line_buffering=True)


def record_failure(message: str) -> None:
    LOG.error(message)
    # On a full volume this fails too, which the pipeline then finds out for itself.
    with suppress(OSError):
        _FAILURES.mkdir(parents=True, exist_ok=True)
        (_FAILURES / str(os.getpid())).write_text(message, "utf-8")


def why_full(folder: Path) -> str | None:
    return VOLUME_FULL if shutil.disk_usage(folder).free < MB else None


def forget_failures() -> None:
    """Clear the failures of earlier runs, as a new one starts."""
    shutil.rmtree(_FAILURES, ignore_errors=True)
    _STARTED.set()


def why_ended() -> str | None:
    """Why the run ended; None where only Snakemake knows, as when a user's own rule fails."""
    if STOPPED.is_set():
        return _STOPPED
    recorded = (path.read_text("utf-8") for path in _FAILURES.glob("*") if _STARTED.is_set())
    return next(recorded, "") or why_full(Path())


def relay_stops() -> None:
    """Make `kill` stop the pipeline as Ctrl-C does."""

    def on_signal(*_: object) -> None:
        STOPPED.set()
        raise KeyboardInterrupt

    threading.Thread(target=_end_jobs, daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)


def _end_jobs() -> None:
    STOPPED.wait()
    # Keep trying, since a job may be just starting.
    while True:
        for job in psutil.Process().children():
            with suppress(psutil.Error):
                if job.cmdline()[1:3] == ["-m", "drivelab.pipeline"]:
                    job.terminate()
        time.sleep(0.25)
