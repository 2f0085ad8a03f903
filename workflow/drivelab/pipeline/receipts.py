"""The measuring rule's only output: a disposable note of how measuring ended."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from drivelab.importing.listing import files_in
from drivelab.measure.agenda import Agenda
from drivelab.pipeline.failures import MESSAGES
from drivelab.settings.model import ListedDrive, Settings
from drivelab.values.schema import Record

type Outcome = Literal["complete", "waiting", "failed"]


class Receipt(Record):
    outcome: Outcome
    token: str
    data: str
    """The fingerprint of the data that there was to report."""


def read_receipt(drive: str) -> Receipt | None:
    try:
        return Receipt.model_validate_json(Path("results/receipts", f"{drive}.json").read_bytes())
    except (OSError, ValueError):
        return None


def message_file(drive: str) -> Path:
    """Says why the drive's measuring is not complete."""
    return MESSAGES / "drives" / drive


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def fingerprint(settings: Settings, drive: ListedDrive) -> str:
    """Changes when a raw or imported file comes, goes or is altered."""
    stored = (settings.store_of(drive) / drive.name).glob("*/*/**/[!.]*")
    paths = files_in(drive.imported) if drive.imported else stored
    found = ((str(path), path.stat()) for path in sorted(paths) if path.is_file())
    return digest((name, stat.st_size, stat.st_mtime_ns, stat.st_mode) for name, stat in found)


def token(settings: Settings, drive: ListedDrive) -> str:
    """A parameter of the measuring rule, which changes only when that has to run again."""
    receipt, data = read_receipt(drive.name), fingerprint(settings, drive)
    is_current = receipt and receipt.outcome == "complete" and receipt.data == data
    if receipt and is_current and not Agenda(settings, drive).has_work:
        return receipt.token
    # Without a receipt the rule runs anyway.
    return digest([receipt, data])
