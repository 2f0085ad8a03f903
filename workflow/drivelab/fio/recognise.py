"""Tells by its content what kind of file this is, and reads it."""

import re
from pathlib import Path

from drivelab.fio.log_names import parse_name
from drivelab.fio.log_rows import find_layout
from drivelab.fio.logs import read_log
from drivelab.fio.results import Results, is_results, read_results
from drivelab.fio.series import Log
from drivelab.fio.source import read_head, read_text, refusal
from drivelab.fio.tables import MAX_TABLE_BYTES, FileTimes, read_table

__all__ = ["FileTimes", "Log", "Results", "read_any"]

_FROM_FIO = re.compile(r"^(?:fio[-:]|Jobs: \d|hostname=|[345];fio-)|: \(g=\d+\): ", re.MULTILINE)


def read_any(
    path: Path,
    *,
    metric: str | None = None,
    interval_s: float | None = None,
    unit: str | None = None,
) -> Results | Log | FileTimes:
    """The options are for logs and tables, as in `read_log`."""
    head = read_head(path)
    if is_results(head) or _FROM_FIO.search(head):
        return read_results(path)
    if layout := find_layout(path):
        # Under a header, rows of whole numbers are more likely another tool's table.
        titled = layout.title_lines and parse_name(path).prefix == path.name
        if titled and "dir" not in head[:1000].lower():
            table = read_table(path, interval_s=interval_s, unit=unit)
            if table:
                return table
        return read_log(path, metric=metric, interval_s=interval_s, unit=unit, trust_interval=False)
    if table := read_table(path, interval_s=interval_s, unit=unit):
        return table
    if is_results(read_text(path, [], MAX_TABLE_BYTES)):  # after a long preamble
        return read_results(path)
    line, start = next((n, text) for n, text in enumerate(head.split("\n"), 1) if text.strip())
    raise refusal(
        path,
        f"{start[:60]!r} starts neither fio's results, nor a fio log, nor a table that we know. "
        "A table needs headings, such as `time (s), write MB/s` or `size (bytes), time (s)`",
        line,
    )
