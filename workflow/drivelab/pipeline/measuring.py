"""The measuring rule: which drives have work left, what Slurm is asked for, and its receipt."""

import hashlib
import math
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from drivelab.fio.source import files_in
from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import BRIEF_TESTS, Remark, measure
from drivelab.measure.this_machine import is_this_machine
from drivelab.pipeline.failures import HIDDEN_IN_LOG, MESSAGES
from drivelab.plans.cost import FAIR_SPEED, assumed_speed, cost
from drivelab.settings.model import ListedDrive, Settings
from drivelab.system.errors import LOG, DrivelabError, described
from drivelab.system.locks import hold_machine
from drivelab.values.schema import Record

# The plan takes a drive to be a fair SSD; a worn one or a hard disk is several times slower.
_SLOWNESS, _SPARE_MIN = 5, 10


def drives_with_work(settings: Settings) -> list[str]:
    """The real drives with work left. Each needs its machine to itself."""
    real = [each for each in settings.drives if not each.simulated]
    return [each.name for each in real if Agenda(settings, each).has_work]


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint; with no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def time_limit_min(settings: Settings, drive: str) -> int:
    listed = settings.drive(drive)
    # A high rating holds only until the drive's cache is full.
    speed = min(assumed_speed(listed), FAIR_SPEED)
    planned = cost(Agenda(settings, listed).estimated_conditions(), speed)
    return math.ceil(_SLOWNESS * planned.seconds / 60) + _SPARE_MIN


def pinning(settings: Settings, drive: str) -> str:
    return f"--nodelist={settings.drive(drive).host} --exclusive"


type ReceiptState = Literal["complete", "waiting", "failed"]


class Receipt(Record):
    outcome: ReceiptState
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


_PAUSED = "paused. Restart the machine now, then run the same command again to read the files."


_ELSEWHERE = (
    "not measured, because its `host` is {host}. Run drivelab there and copy its raw folder "
    "here, or use Slurm: `--profile profiles/slurm`."
)


def _early_card(settings: Settings, agenda: Agenda) -> Remark:
    """The card of `drivelab speed`, once its figures are stored."""
    names = [task.attempt.name for task in agenda.tasks if task.attempt.name in BRIEF_TESTS]
    is_real = agenda.listed.kind in ("folder", "device") and settings.scale != "smoke"

    def card_after(name: str) -> str:
        if not (is_real and [name] == names[-1:]):
            return ""
        # Late, since measuring needs no pandas.
        from drivelab.card import as_text, card_of

        try:
            card = card_of(settings, agenda.listed)
            return f"\n{as_text(card)}\n" if card.rows else ""
        except Exception as error:
            # The measuring must go on, and the report will name the fault.
            LOG.error(error)
            return ""

    return card_after


def measure_drive(job: Namespace) -> None:
    """Measure what is not stored. It succeeds even if the drive fails, so others are reported."""
    settings = Settings.model_validate_json(job.settings).replace(confirm=job.confirm)
    (drive,) = settings.drives
    agenda = Agenda(settings, drive)
    if drive.simulated:
        # Like any analysis, a simulation waits for a real measurement, which it would disturb.
        hold_machine(alone=False)
    HIDDEN_IN_LOG.add("host", drive.host)
    HIDDEN_IN_LOG.add("serial", drive.destroy)
    outcome: ReceiptState
    try:
        if agenda.has_work and not is_this_machine(drive.host):
            outcome, message = "waiting", _ELSEWHERE.format(host=drive.host)
        elif measure(agenda, _early_card(settings, agenda)):
            outcome, message = "complete", ""
        else:
            outcome, message = "waiting", _PAUSED
    except (DrivelabError, OSError) as error:
        LOG.error(error)
        kept = "Every finished condition is kept; run again to go on from there."
        outcome, message = "failed", f"{described(error)}\n{kept}"
    message_file(drive.name).parent.mkdir(parents=True, exist_ok=True)
    message_file(drive.name).write_text(message, "utf-8", "backslashreplace")
    receipt = Receipt(outcome=outcome, token=job.token, data=fingerprint(settings, drive))
    job.output.receipt.write_text(receipt.model_dump_json(), encoding="utf-8")
