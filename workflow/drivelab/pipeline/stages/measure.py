"""Measures what is not yet stored. Exits 0 even if the drive fails, so others are reported."""

from argparse import Namespace

from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import Remark, measure
from drivelab.measure.host import is_this_machine
from drivelab.pipeline.failures import HIDDEN_IN_LOG
from drivelab.pipeline.receipts import Outcome, Receipt, fingerprint, message_file
from drivelab.runtime.errors import LOG, DrivelabError, described
from drivelab.runtime.locks import hold_machine
from drivelab.settings.model import Settings
from drivelab.speed import EXPERIMENTS

_PAUSED = "paused. Restart the machine now, then run the same command again to read the files."
_ELSEWHERE = (
    "not measured, because its `host` is {host}. Run drivelab there and copy its raw folder "
    "here, or use Slurm: `--profile profiles/slurm`."
)


def _early_card(settings: Settings, agenda: Agenda) -> Remark:
    """The card of `drivelab speed`, once its figures are stored."""
    names = [task.attempt.name for task in agenda.tasks if task.attempt.name in EXPERIMENTS]
    is_real = agenda.listed.kind in ("folder", "device") and settings.scale != "smoke"

    def card_after(name: str) -> str:
        if not (is_real and [name] == names[-1:]):
            return ""
        # Late, since measuring needs no pandas.
        from drivelab.speed.card import card_of
        from drivelab.speed.layouts import as_text

        try:
            card = card_of(settings, agenda.listed)
            return f"\n{as_text(card)}\n" if card.rows else ""
        except Exception as error:
            # The measuring must go on, and the report will name the fault.
            LOG.error(error)
            return ""

    return card_after


def main(job: Namespace) -> None:
    settings = Settings.model_validate_json(job.settings).model_copy(
        update={"confirm": job.confirm}
    )
    (drive,) = settings.drives
    agenda = Agenda(settings, drive)
    if drive.simulated:
        # Like any analysis, a simulation waits for a real measurement, which it would disturb.
        hold_machine(alone=False)
    HIDDEN_IN_LOG.add("host", drive.host)
    HIDDEN_IN_LOG.add("serial", drive.destroy)
    outcome: Outcome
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
