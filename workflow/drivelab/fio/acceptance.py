"""Whether a fio run counts. fio exits 0 when it refuses a device, and stops without error."""

import os

from drivelab.fio.results import Results


def objection(
    results: Results, *, most_bytes: int | None, seconds: float | None, slack_bytes: int = 0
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
