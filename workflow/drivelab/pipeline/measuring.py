"""The measuring rule's command. It succeeds even if the drive fails: others are to be reported."""

import sys

from drivelab.errors import DrivelabError
from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.measure.host import is_this_machine
from drivelab.pipeline.receipts import Receipt, holdings, receipt_path
from drivelab.settings.model import Settings
from drivelab.stopping import end_with_pipeline

_PAUSED = "paused. Restart the machine now, then run the same command again to read the files."
_ELSEWHERE = (
    "not measured, because its `host` is {host}. Run drivelab there and copy its raw folder "
    "here, or use Slurm: `--profile profiles/slurm`."
)


def measure_drive(settings: Settings, name: str) -> None:
    end_with_pipeline()
    drive = settings.drive(name)
    agenda = Agenda(settings, drive)
    try:
        if agenda.has_work and not is_this_machine(drive.host):
            ending = {"outcome": "waiting", "message": _ELSEWHERE.format(host=drive.host)}
        elif measure(agenda):
            ending = {"outcome": "complete"}
        else:
            ending = {"outcome": "waiting", "message": _PAUSED}
    except (DrivelabError, OSError) as error:
        print(f"drivelab: {name}: {error}", file=sys.stderr)
        kept = "Every finished condition is kept; run again to go on from there."
        ending = {"outcome": "failed", "message": f"{error}\n{kept}"}
    receipt = Receipt.model_validate({**ending, "holdings": holdings(settings, drive)})
    receipt_path(name).parent.mkdir(parents=True, exist_ok=True)
    receipt_path(name).write_text(receipt.model_dump_json(), encoding="utf-8")
