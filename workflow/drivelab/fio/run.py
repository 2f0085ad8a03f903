"""Runs fio: starts and stops it, finds what it can do, and checks that it did its work."""

import ctypes
import errno
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from drivelab.fio.results.json import read_results
from drivelab.fio.results.model import JobResults
from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import postponed

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_TIME_TO_STOP_S = 10


def _die_with_parent() -> None:
    if _LIBC:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _stop(process: subprocess.Popen[str]) -> None:
    if sys.platform == "darwin" and process.poll() is None:
        # Killed, it would leave its shared memory behind, and macOS has room for very little.
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_TIME_TO_STOP_S)
    process.kill()


def run_fio(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str] | None = None,
    inherited: Sequence[int] = (),
) -> subprocess.CompletedProcess[str]:
    """Run inside `folder`, so that no path of the user's meets fio's parser.

    An interruption stops fio and waits for it. `inherited` descriptors stay open for as long as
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
            ending.callback(_stop, process)
        output, _ = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, output)


_QUEUEING = ("io_uring", "libaio", "posixaio")
_TRIAL = ("--name=trial", "--thread", "--rw=write", "--output-format=json", "--output=trial.json")


def _trial_speed(*options: str) -> float | None:
    with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
        if run_fio([*_TRIAL, *options], Path(folder)).returncode:
            return None
        written = read_results(Path(folder, "trial.json")).jobs[0].directions.get("write")
        return written.bandwidth_bytes_per_s if written else None


@cache
def common_options() -> tuple[str, ...]:
    """Options for every run: disk statistics off, where this fio knows them (only on Linux)."""
    option = "--disk_util=0"
    trial = ["--parse-only", "--name=trial", "--ioengine=null", "--size=8192", option]
    return () if run_fio(trial, Path("/")).returncode else (option,)


@cache
def queueing_engine() -> str:
    """The best engine that holds several requests at once. Containers often forbid io_uring."""
    working = (
        engine
        for engine in _QUEUEING
        if _trial_speed(f"--ioengine={engine}", "--iodepth=2", "--size=8192")
    )
    return next(working, "psync")


@cache
def generating_bytes_per_s() -> float:
    """How fast fio makes incompressible data: at depth 1 the drive waits while it does."""
    speed = _trial_speed("--ioengine=null", "--refill_buffers=1", "--bs=131072", "--size=512m")
    if not speed:
        raise DrivelabError("fio fails even on its null engine. Install fio afresh.")
    return speed


# Errors by which the system refuses a kind of request. They say nothing of the drive.
_REFUSALS = {errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EPERM}
_REFUSALS |= {errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.EFBIG}
# fio's status when a signal ended it. Any other status is the number of jobs that failed.
_SIGNALLED = 128
_MOST_QUOTED_LINES = 4


def accepted_results(
    ran: subprocess.CompletedProcess[str],
    report: Path,
    check: Callable[[JobResults], str | None],
    if_refused: str = "Install another build of fio, or report this to drivelab's authors",
) -> JobResults:
    """The results, unless fio failed or `check` gives a reason to reject them."""
    lines = [line for line in dict.fromkeys(map(str.strip, ran.stdout.splitlines())) if line]
    said = "; ".join(lines[:_MOST_QUOTED_LINES])
    if ran.returncode > 0 and _errors(report) <= _REFUSALS and ran.returncode != _SIGNALLED:
        raise DrivelabError(
            f"fio refused the job: {said or 'it gave no reason'}. That is a limit of this fio, "
            f"system or filesystem, and no fault of the drive. {if_refused}."
        )
    if ran.returncode:
        fault: str | None = f"it exited with status {ran.returncode}"
    elif not (fault := check(results := read_results(report))):
        return results
    quoted = f" ({said})" if said else ""
    raise DrivelabError(
        f"fio's run does not count: {fault}{quoted}. Check that the drive is connected, healthy "
        "and not full."
    )


def _errors(report: Path) -> set[int]:
    """The jobs' error numbers; empty if fio stopped before it started any job."""
    with suppress(DrivelabError, OSError):
        return {job.error for job in read_results(report).jobs if job.error}
    return set()


def why_rejected(
    results: JobResults, *, most_bytes: int | None, seconds: float | None, slack_bytes: int = 0
) -> str | None:
    """Why the run does not agree with a plan to move `most_bytes`, or to last `seconds`."""
    for job in results.jobs:
        if job.error:
            return f"it met error {job.error} ({os.strerror(job.error)})"
        if job.status != "ok":
            return f"it was {job.status}"
    moved = sum(each.io_bytes for job in results.jobs for each in job.directions.values())
    lasted = max((job.runtime_s for job in results.jobs), default=0)
    if moved == 0:
        return "it moved no data"
    if most_bytes is not None and moved > most_bytes + slack_bytes:
        return f"it moved {moved:,} bytes, more than the planned {most_bytes:,}"
    if most_bytes is not None and moved >= most_bytes:
        return None
    if seconds is not None:
        ended_early = lasted < 0.98 * seconds - 0.005
        return f"it ended after {lasted:g} s of the planned {seconds:g}" if ended_early else None
    return None if most_bytes is None else f"it moved {moved:,} bytes of the planned {most_bytes:,}"
