"""The measuring rule's only output: a disposable note of how measuring ended."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from drivelab.schema import Record
from drivelab.settings.model import ListedDrive, Settings

_WITHDRAWN = Path("results/receipts/.withdrawn")


class Receipt(Record):
    outcome: Literal["complete", "waiting", "failed"]
    message: str = ""
    holdings: str
    """A digest of the data that there was to report."""


def receipt_path(drive: str) -> Path:
    return Path("results/receipts", f"{drive}.json")


def read_receipt(drive: str) -> Receipt | None:
    try:
        return Receipt.model_validate_json(receipt_path(drive).read_bytes())
    except (OSError, ValueError):
        return None


def withdraw(drive: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        receipt_path(drive).replace(_WITHDRAWN)


def last_withdrawal() -> int:
    """Changes whenever a receipt is withdrawn, which Snakemake would overlook by itself."""
    return _WITHDRAWN.stat().st_mtime_ns if _WITHDRAWN.exists() else 0


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def holdings(settings: Settings, drive: ListedDrive) -> str:
    """Changes when a condition or an imported file comes, goes or is replaced."""
    if drive.imported:
        paths = [drive.imported, *drive.imported.rglob("*")]
    else:
        home = settings.raw / drive.name
        paths = [*home.glob("*/*/plan.json"), *home.glob("*/*/[!.]*/manifest.json")]
    found = ((str(path), path.stat()) for path in sorted(paths) if path.is_file())
    return digest((name, stat.st_size, stat.st_mtime_ns) for name, stat in found)
