"""Whether a drive is healthy, and why. docs/health.md gives the rules and their grounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from drivelab.drives.base import Alarm, Health
from drivelab.values.units import format_size
from drivelab.values.words import counted, listed

type HealthAnswer = Literal["yes", "worn", "in doubt", "no"]

_LITTLE_SPARE_PERCENT = 10
_NEARLY_WORN_PERCENT = 90
# Flash retires a few blocks as it ages, which is no fault.
_MANY_FLASH_BLOCKS = 100
_FAULTS: dict[Alarm, str] = {
    "spare": "is short of spare blocks",
    "reliability": "reports that it is no longer reliable",
    "read-only": "has become read-only",
    "backup": "has lost its protection against power cuts",
    "self-test": "failed its latest self-test",
    "long self-test": "failed its latest extended self-test, which a short one does not clear",
}


@dataclass(frozen=True)
class Judgement:
    answer: HealthAnswer | None
    """None where the drive reports nothing that would show ill health."""
    reason: str
    """One sentence."""
    advice: str = ""
    """One sentence, where the owner should act."""


def judge(health: Health) -> Judgement:
    faults, wear, reset = list(_faults(health)), list(_wear(health)), list(_reset(health))
    if health.passed is False and (faults or "wear" not in health.alarms):
        reason = _sentence(health, "fails its own check", *faults, *wear, *reset)
        return Judgement("no", reason, "Back it up now.")
    if faults:
        return Judgement("in doubt", _sentence(health, *faults, *wear, *reset), "Back it up now.")
    if reset:
        advice = "Treat it as a used drive, whose other counters may have been reset too."
        return Judgement("in doubt", _sentence(health, *reset, *wear), advice)
    if wear:
        check = ["fails its own check for that alone"] if health.passed is False else []
        return Judgement("worn", _sentence(health, *wear, *check), "Plan to replace it.")
    if health.unreadable:
        reason = f"Its {listed(health.unreadable)} cannot be read from the report."
        return Judgement(None, reason, "Get the whole report, unedited.")
    advice = "Cool it." if "heat" in health.alarms else ""
    if health.passed or health.worn_percent is not None:
        return Judgement("yes", _sentence(health, *_good_signs(health)), advice)
    return Judgement(None, "It reports nothing that would show ill health.", advice)


def in_words(health: Health) -> str:
    """The judgement's reason and advice, then how much the drive has been used."""
    judgement, history = judge(health), listed(_history(health))
    sentences = (judgement.reason, judgement.advice, history and f"It has logged {history}.")
    return " ".join(filter(None, sentences))


def _sentence(health: Health, *clauses: str) -> str:
    heat = "; it is over its temperature limit" if "heat" in health.alarms else ""
    if heat and health.temperature_c is not None:
        heat += f", at {health.temperature_c:.0f} °C"
    return f"It {listed(clauses)}{heat}."


def _faults(health: Health) -> Iterator[str]:
    spare, replaced = health.spare_percent, health.replaced_sectors or 0
    little_spare = spare is not None and spare <= _LITTLE_SPARE_PERCENT
    for alarm, fault in _FAULTS.items():
        if alarm in health.alarms and not (alarm == "spare" and little_spare):
            yield fault
    if little_spare:
        yield f"has only {spare}% of its spare blocks left"
    if health.pending_sectors:
        yield f"has {counted(health.pending_sectors, 'unreadable sector')} pending"
    elif health.uncorrectable_sectors:
        yield f"has found {counted(health.uncorrectable_sectors, 'uncorrectable sector')}"
    if replaced >= (1 if health.hard_disk else _MANY_FLASH_BLOCKS):
        yield _replaced(health)
    if health.media_errors:
        yield f"counts {counted(health.media_errors, 'media error')}"
    if health.failing_attributes:
        yield f"is past its maker's limit for {listed(health.failing_attributes)}"


def _reset(health: Health) -> Iterator[str]:
    if health.reset_hours is not None:
        yield (
            f"has run for {health.power_on_hours:,} hours by its FARM log, "
            f"though its SMART counter was reset and says {health.reset_hours:,}"
        )


def _wear(health: Health) -> Iterator[str]:
    if (health.worn_percent or 0) >= _NEARLY_WORN_PERCENT:
        yield _life_used(health)
    elif "wear" in health.alarms:
        yield "has reached its maker's limit for wear"


def _good_signs(health: Health) -> Iterator[str]:
    if health.passed:
        yield "passes its own check"
    if health.worn_percent is not None:
        yield _life_used(health)
    if health.spare_percent is not None:
        yield f"has {health.spare_percent}% of its spare blocks left"
    if health.replaced_sectors:
        yield _replaced(health)
    elif health.hard_disk and health.replaced_sectors == 0:
        yield f"has no replaced{' or pending' if health.pending_sectors == 0 else ''} sectors"
    if health.media_errors == 0:
        yield "counts no media errors"


def _life_used(health: Health) -> str:
    return f"has used {health.worn_percent:.0f}% of its rated life"


def _replaced(health: Health) -> str:
    noun = "bad sector" if health.hard_disk else "bad block"
    return f"has replaced {counted(health.replaced_sectors or 0, noun)}"


def _history(health: Health) -> Iterator[str]:
    if health.power_on_hours is not None:
        yield counted(health.power_on_hours, "hour")
    if health.host_written_bytes is not None:
        yield f"{format_size(health.host_written_bytes)} written"
    if health.unsafe_shutdowns is not None:
        yield counted(health.unsafe_shutdowns, "unsafe shutdown")
