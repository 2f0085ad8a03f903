"""Checks that a fio run did its work. fio can exit 0 after refusing a device or being stopped."""

import errno
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from drivelab.fio.results.reading import JobResults, read_results
from drivelab.runtime.errors import DrivelabError

# Errors by which the system refuses a kind of request. They say nothing of the drive.
_REFUSALS = {errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EPERM}
_REFUSALS |= {errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.EFBIG}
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
    if ran.returncode > 0 and _errors(report) <= _REFUSALS and not _was_signalled(ran):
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


def _was_signalled(ran: subprocess.CompletedProcess[str]) -> bool:
    """Whether a signal ended fio. Any other status is the number of jobs that failed."""
    return ran.returncode == 128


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
    directions = [each for job in results.jobs for each in job.directions.values()]
    moved = sum(each.io_bytes or 0 for each in directions)
    lasted = max((each.runtime_s or 0 for each in directions), default=0)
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
