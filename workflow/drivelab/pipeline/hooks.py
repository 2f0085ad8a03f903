"""What happens around Snakemake's own work: before it plans, as it starts and when it ends."""

import atexit
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drivelab import shipped
from drivelab.errors import DrivelabError
from drivelab.locks import hold_project
from drivelab.measure.agenda import Agenda
from drivelab.pipeline.hand_back import hand_back
from drivelab.pipeline.preflight import check_stored, preflight
from drivelab.pipeline.receipts import Receipt, digest, holdings, read_receipt, withdraw
from drivelab.pipeline.relay import relay_stops
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings


@contextmanager
def _plainly() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except DrivelabError as error:
        sys.exit(f"drivelab: {error}")


def prepare(files: Sequence[Path], config: Mapping[str, Any], *, is_main: bool) -> Settings:
    """Read the settings, and withdraw any receipt that no longer tells the whole story."""
    if is_main:
        atexit.register(hand_back, Path.cwd())
    with _plainly():
        settings = read_settings([Path(file) for file in files], config)
        if is_main:
            check_stored(settings)
            for drive in settings.drives:
                current = Receipt(outcome="complete", holdings=holdings(settings, drive))
                if read_receipt(drive.name) != current or Agenda(settings, drive).has_work:
                    withdraw(drive.name)
    return settings


def contents(*folders: Path) -> str:
    """A digest, so that editing the library or a chapter redoes what depends on it."""
    paths = (path for folder in folders for path in sorted(folder.rglob("[!.]*")))
    return digest(path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc")


def library_digest() -> str:
    return contents(shipped.LIBRARY, shipped.JOBS, shipped.PUBLISHED)


def on_start(settings: Settings, *, is_local: bool) -> None:
    with _plainly():
        hold_project()
        for text in preflight(settings, is_local=is_local):
            print(text, file=sys.stderr)
    relay_stops()


def on_success(settings: Settings) -> None:
    headlines, report = Path("results/work/report/headlines.txt"), Path("results/report.html")
    if headlines.exists() and report.exists():
        print(f"\n{headlines.read_text('utf-8')}\n\nReport: {report.absolute()} (and report.pdf)")
    receipts = {drive.name: read_receipt(drive.name) for drive in settings.drives}
    for name, receipt in receipts.items():
        if receipt and receipt.message:
            print(f"\ndrivelab: {name}: {receipt.message}", file=sys.stderr)
    if any(receipt and receipt.outcome == "failed" for receipt in receipts.values()):
        sys.exit(1)
