"""Recognises the kind of a file by its content, and reads it."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from drivelab.fio.logs.histogram_log import is_histogram_log
from drivelab.fio.logs.neighbours import Neighbours, is_log_name, parse_name
from drivelab.fio.logs.reading import read_log
from drivelab.fio.logs.rows import find_layout, layout_as_written
from drivelab.fio.logs.series import Log
from drivelab.fio.pasted import clean
from drivelab.fio.results.model import JobResults
from drivelab.fio.source import HEAD_BYTES, read_head, read_text, refusal
from drivelab.importing.reports import has_report, read_report
from drivelab.importing.tables import MAX_TABLE_BYTES, FileTimes, read_table
from drivelab.system.errors import DrivelabError

type FileContent = JobResults | Log | FileTimes

_FROM_FIO = re.compile(
    r"^ *(?:fio[-:]|Jobs: \d|hostname=|[345];fio-|Run status group|Bad option <|failed parsing"
    r"|error: maximum number of jobs|No job\(s\) defined)|: \(g=\d+\): ",
    re.MULTILINE,
)
_UNRELATED_STARTS = {
    "a script": r"\A#!",
    "a picture": r"<svg\b",
    "a job file, and not the results that fio printed for it": (
        r"(?m)^[ \t]*\[.+\][ \t]*$[\s\S]*^[ \t]*(?:rw|readwrite|bs|size|ioengine|filename) ?="
    ),
}
_UNRELATED_SUFFIXES = {
    "a script": ".sh .bash .py .pl .r .bat .cmd .ps1 .gp .gnuplot .ipynb",
    "a picture": ".svg .png .jpg .jpeg .gif .webp .bmp .eps",
    "a document": ".pdf .md .rst .html .htm .docx",
    "a file of settings": ".fio .ini .cfg .conf .yaml .yml .toml",
}
_PROGRESS_AFTER_S = 2


def with_progress(files: Sequence[Path], label: str) -> Iterable[Path]:
    """Shows a bar on a terminal, once the reading has proved to be long."""
    if len(files) < 10:
        return files
    from tqdm import tqdm

    bar: Iterable[Path] = tqdm(
        files, label, unit=" files", delay=_PROGRESS_AFTER_S, leave=False, disable=None
    )
    return bar


class UnrelatedFileError(DrivelabError):
    """The file is of a kind that holds no results, so nothing is lost by passing over it."""


def _unrelated_kind(path: Path) -> str | None:
    head = ""
    with suppress(DrivelabError):
        head = read_head(path)
    by_content = (k for k, start in _UNRELATED_STARTS.items() if re.search(start, head[:4000]))
    by_name = (k for k, ends in _UNRELATED_SUFFIXES.items() if path.suffix.lower() in ends.split())
    return next(chain(by_content, by_name), None) if not has_report(clean(head)) else None


def read_any(
    path: Path,
    *,
    metric: str | None = None,
    interval_s: float | None = None,
    unit: str | None = None,
    neighbours: Neighbours | None = None,
) -> FileContent:
    """The options are for logs and tables, as in `read_log`."""
    if neighbours and path in neighbours.iops_logs and not (metric or interval_s or unit):
        return neighbours.iops_logs[path]
    shared: dict[str, Any] = {"interval_s": interval_s, "unit": unit}
    as_log = partial(
        read_log, path, metric=metric, trust_interval=False, neighbours=neighbours, **shared
    )
    try:
        return _read(path, as_log, partial(read_table, path, **shared))
    except DrivelabError as error:
        if path.is_file() and (kind := _unrelated_kind(path)):
            raise UnrelatedFileError(f"{path}: is {kind}") from error
        raise


def _read(
    path: Path, as_log: Callable[..., Log], as_table: Callable[..., Log | FileTimes | None]
) -> FileContent:
    written = read_head(path)
    if not written.strip() and is_log_name(path):
        if parse_name(path).metric == "slat":  # always empty for a synchronous engine
            return Log([])
        cause = "is empty; fio logs nothing for a job that fails, or ends within its first window"
        raise refusal(path, cause, 1)
    if not written.strip():
        hint = "" if path.suffix == ".csv" else "; fio writes its output only when it ends normally"
        raise refusal(path, f"is empty{hint}", 1)
    if layout := layout_as_written(path, written):
        return as_log(layout=layout)
    if is_histogram_log(written):
        return as_log()
    if has_report(written) or has_report(head := clean(written)) or _FROM_FIO.search(head):
        return read_report(path)
    # Under a header, rows of whole numbers are more likely another tool's table.
    layout = find_layout(path, written)
    if layout and (not layout.title_lines or is_log_name(path) or "dir" in head[:1000].lower()):
        return as_log(layout=layout)
    warnings: list[str] = []
    text = clean(read_text(path, warnings, MAX_TABLE_BYTES))
    if len(written) == HEAD_BYTES and has_report(text):  # after a long preamble
        return read_report(path)
    if table := as_table(text, warnings, required=not layout):
        return table
    if layout:
        return as_log(layout=layout)
    if head.lstrip().startswith("{"):
        raise refusal(path, "is JSON, but not fio's", 1)
    raise refusal(
        path,
        "is neither a benchmark's results, nor a fio log, nor a table that we know. "
        "A table needs headings, such as `time (s), write MB/s` or `size (bytes), time (s)`",
        1,
    )
