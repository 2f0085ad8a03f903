"""Turns every way of being stopped into one KeyboardInterrupt, which cannot get lost."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Stop(KeyboardInterrupt):
    """If a plain KeyboardInterrupt passes through `exec`, as it can while a library is imported,
    Python ends by SIGINT even though the program caught it and chose another exit status.
    """


@dataclass
class _StopState:
    asked: bool = False
    due: bool = False
    postponements: int = 0


_state = _StopState()


def end_with_pipeline() -> None:
    """Make this process stop on a stop signal, and when its parent dies."""
    _start(os.getppid())


def stop_on_signals() -> None:
    """Stop at any signal to do so, but survive a hang-up under `nohup`."""
    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    _start(None)
    if is_under_nohup:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _start(parent: int | None) -> None:
    sys.unraisablehook = _on_dropped
    _listen()
    threading.Thread(target=_watch, args=[parent], daemon=True).start()


def stop_if_asked() -> None:
    """Raise if a stop was asked for, in case the first KeyboardInterrupt was swallowed."""
    if _state.asked:
        _interrupt()


@contextmanager
def postponed() -> Iterator[None]:
    """Delay a stop until the block ends, since a half-started program could not be ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _state.postponements += 1
    try:
        yield
    finally:
        _state.postponements -= 1
        if _state.due and not _state.postponements:
            _interrupt()


def _listen() -> None:
    for number in _SIGNALS:
        signal.signal(number, _on_signal)


def _on_signal(*_: object) -> None:
    _state.asked = _state.due = True
    if not _state.postponements:
        _interrupt()


def _interrupt() -> None:
    # Snakemake follows Ctrl-C with a signal of its own, which must not cut the clean-up short.
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    _state.due = False
    raise _Stop


def _on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops exceptions in finalisers and fork hooks. Listen for the signal again."""
    if not isinstance(dropped.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(dropped)
        return
    # Not `postponed`, which would raise here, only to be dropped again.
    _state.postponements += 1
    _listen()
    _state.postponements -= 1


def _watch(parent: int | None) -> None:
    while True:
        time.sleep(0.25)
        if _state.asked or parent not in (None, os.getppid()):
            os.kill(os.getpid(), signal.SIGTERM)
