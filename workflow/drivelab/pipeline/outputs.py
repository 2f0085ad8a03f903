"""The rules' outputs in results/: their names, their folders, their times and their owner."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from drivelab.pipeline.publishing import restore_record
from drivelab.system.errors import DrivelabError

RESULTS = Path("results")
_FOLDERS = ("", "exhibits", "tidy", "tables", "receipts", "logs", "work")
_TABLES = ("measurements", "findings", "verdicts", "changes", "exhibits")
_OUTPUTS = (
    *("work/**/*", "receipts/*.json", "tables/*.parquet"),
    *("exhibits/.published", "tidy/*/.published"),
    *("report.html", "report.pdf", *(f"{name}.csv" for name in _TABLES)),
)


def by_name(wildcards: object, output: Mapping[str, str]) -> list[str]:
    """A rule's outputs as `NAME=PATH`, which its command reads as `job.output.NAME`."""
    return [f"{name}={path}" for name, path in output.items()]


def check_folders() -> None:
    for folder in (RESULTS / name for name in _FOLDERS):
        if os.path.lexists(folder) and not folder.is_dir():
            raise DrivelabError(f"`{folder}` is a file, and must be a folder. Rename it.")


def begin_writing() -> None:
    originals = [*RESULTS.glob("work/exhibits/*/"), RESULTS / "work/collected/exhibits"]
    restore_record(originals, RESULTS / "exhibits")
    _backdate_future_files()


def _backdate_future_files() -> None:
    """Backdate files from the future, left by a clock change. Snakemake fails jobs on them."""
    now_ns = time.time_ns()
    paths = (path for pattern in _OUTPUTS for path in RESULTS.glob(pattern))
    future = {path: ns for path in paths if (ns := path.lstat().st_mtime_ns) > now_ns}
    # Their order says what is stale, so it is kept.
    latest_first = sorted(set(future.values()), reverse=True)
    earlier = {ns: now_ns - 1_000_000 * (rank + 10) for rank, ns in enumerate(latest_first)}
    for path, ns in future.items():
        os.utime(path, ns=(earlier[ns], earlier[ns]), follow_symlinks=False)


_MADE_TREES = (".snakemake", "results", "data/raw")
_MADE_FOLDERS = ("data", "scratch")


def hand_back(folder: Path) -> None:
    """Give root's files to the sudo user: only in that user's folder, and following no link."""
    home = folder.stat()
    if os.geteuid() or str(home.st_uid) != os.environ.get("SUDO_UID"):
        return

    def give(name: str | Path, parent: int | None = None) -> None:
        with suppress(OSError):
            status = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if status.st_uid == 0 and status.st_dev == home.st_dev:
                os.chown(name, home.st_uid, home.st_gid, dir_fd=parent, follow_symlinks=False)

    for name in _MADE_FOLDERS:
        give(folder / name)
    for name in _MADE_TREES:
        top = folder.resolve() / name
        if top.is_dir() and top.resolve() == top:
            give(top)
            for _, folders, files, parent in os.fwalk(top):
                for each in folders + files:
                    give(each, parent)
