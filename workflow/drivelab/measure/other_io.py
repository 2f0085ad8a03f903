"""How much of a drive's traffic during one fio run was other programs'."""

import mmap

from drivelab.fio.results.reading import JobResults
from drivelab.values.units import KIB, MIB

type Traffic = tuple[float, float]

# A journal's commits, and our own logs on their way to the same drive.
_OUR_EXTRA_BYTES = 8 * MIB
_LEAST_COUNTABLE_WRITE_BYTES = 128 * KIB


def other_io_share(
    before: Traffic | None, after: Traffic | None, results: JobResults, block_bytes: int
) -> float:
    """From the drive's totals of bytes read and written. It errs towards too little."""
    # A filesystem rounds smaller transfers up to whole pages.
    if before is None or after is None or block_bytes < mmap.PAGESIZE:
        return 0
    ours = {"read": 0, "write": 0}
    for job in results.jobs:
        for direction in ours.keys() & job.directions.keys():
            ours[direction] += job.directions[direction].io_bytes or 0
    others = max(after[0] - before[0] - ours["read"], 0)
    # For small writes, the filesystem's own bookkeeping can outweigh the data.
    if not ours["write"] or block_bytes >= _LEAST_COUNTABLE_WRITE_BYTES:
        others += max(after[1] - before[1] - ours["write"], 0)
    others = max(others - _OUR_EXTRA_BYTES, 0)
    return round(others / max(others + sum(ours.values()), 1), 3)
