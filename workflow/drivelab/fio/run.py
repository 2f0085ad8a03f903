"""Starts fio so that it cannot outlive us."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from drivelab.stopping import postponed

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def _die_with_parent() -> None:
    if _LIBC:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def run_fio(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str] | None = None,
    inherited: Sequence[int] = (),
) -> subprocess.CompletedProcess[str]:
    """Run inside `folder`, so that no path of the user's meets fio's parser.

    An interruption kills fio and waits for it. `inherited` descriptors stay open for as long as
    fio lives, and with them any lock.
    """
    with ExitStack() as ending:
        with postponed():
            process = subprocess.Popen(
                ["fio", "--eta=never", *arguments],
                cwd=folder,
                env={**os.environ, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                pass_fds=inherited,
                preexec_fn=_die_with_parent,
            )
            ending.enter_context(process)
            ending.callback(process.wait)
            ending.callback(process.kill)
        output, _ = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, output)
