"""What happens around Snakemake's own work: before it plans, as it starts and when it ends."""

import atexit
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drivelab.pipeline import outputs
from drivelab.pipeline.failures import forget_failures, relay_stops
from drivelab.pipeline.measuring import message_file, read_receipt
from drivelab.pipeline.outputs import hand_back
from drivelab.pipeline.preflight import check_stored, preflight, require_quarto
from drivelab.results.texts import read_texts
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError, described
from drivelab.system.locks import hold_project

_REPORTS = (Path("results/report.html"), Path("results/report.pdf"))
_HEADLINES = Path("results/work/report/headlines.txt")
_FAULTS, _DONE = Path("results/work/faults.txt"), Path("results/work/done")
_times_at_start: dict[Path, int] = {}


@contextmanager
def _without_traceback() -> Iterator[None]:
    """Exit with a plain message, which Snakemake would bury in a traceback."""
    try:
        yield
    except (DrivelabError, OSError) as error:
        sys.exit(f"drivelab: {described(error)}")


def prepare(files: Sequence[Path], config: Mapping[str, Any], *, is_main: bool) -> Settings:
    """Read and check the settings. Dry and refused runs come here too, so it changes nothing."""
    if is_main:
        atexit.register(hand_back, Path.cwd())
    with _without_traceback():
        settings = read_settings([Path(file) for file in files], config)
        read_texts(settings)
        if is_main:
            check_stored(settings)
            outputs.check_folders()
    return settings


def _times() -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in (*_REPORTS, _FAULTS, _DONE) if path.exists()}


def on_start(settings: Settings, rules: Collection[str], *, is_local: bool) -> None:
    """`rules` are those that this run has jobs for."""
    with _without_traceback():
        hold_project()
        if "render" in rules:
            require_quarto()
        for text in preflight(settings, is_local=is_local):
            print(text, file=sys.stderr)
        outputs.begin_writing()
    _times_at_start.update(_times())
    forget_failures()
    relay_stops()


def on_success(settings: Settings) -> None:
    """Print the summary, of only what this run made or confirmed: a target may limit that."""
    made = [path for path, ns in _times().items() if ns != _times_at_start.get(path)]
    reports = [path for path in _REPORTS if path in made or _DONE in made]
    if reports:
        also = f" (and {reports[1].name})" if reports[1:] else ""
        print(f"\n{_HEADLINES.read_text('utf-8')}\nReport: {reports[0].absolute()}{also}")
    else:
        print("\nDone. The report was not asked for, so any in results/ is from an earlier run.")
    measured = [drive.name for drive in settings.drives if settings.requests(drive)]
    receipts = {name: receipt for name in measured if (receipt := read_receipt(name))}
    faults = _FAULTS.read_text("utf-8").splitlines() if made else []
    unfinished = [message_file(name) for name, r in receipts.items() if r.outcome != "complete"]
    causes = [f"{path.name}: {path.read_text('utf-8')}" for path in unfinished if path.exists()]
    for message in causes + faults:
        print(f"\ndrivelab: {message}", file=sys.stderr)
    if faults or any(receipt.outcome == "failed" for receipt in receipts.values()):
        # Then the next run repeats the message, instead of having nothing to do.
        _DONE.unlink(missing_ok=True)
        sys.exit(1)
