"""A drive's own account of its health, in plain words."""

from drivelab.analysis.exhibit import Content, Exhibit, Results, View
from drivelab.analysis.questions import NOT_KNOWN, UNCLEAR, DriveQuestion, Reply
from drivelab.analysis.tables import DRIVE, Columns, data_table, row_of, text_table
from drivelab.drives.base import Health
from drivelab.drives.health.judgement import in_words, judge
from drivelab.results.study import DriveRun
from drivelab.values.flags import Flag
from drivelab.values.units import format_size

_COLUMNS: Columns = {
    **DRIVE,
    "Own check": ("passed", lambda passed: "passed" if passed else "FAILED"),
    "Hours on": ("power_on_hours", "{:,}".format),
    "Written": ("host_written_bytes", format_size),
    "Life used": ("worn_percent", "{:.0f}%".format),
    "Spare left": ("spare_percent", "{}%".format),
    "Media errors": ("media_errors", "{:,}".format),
    "Replaced sectors": ("replaced_sectors", "{:,}".format),
    "Pending sectors": ("pending_sectors", "{:,}".format),
    "Unsafe shutdowns": ("unsafe_shutdowns", "{:,}".format),
    "Temperature": ("temperature_c", "{:.0f} °C".format),
}
_MEANINGS = {
    "Life used": "Life used is the maker's estimate of wear: 100% ends the rating, not the drive.",
    "Spare left": "Spare blocks replace worn ones.",
    "Media errors": "A media error is data that could not be read back.",
    "Unsafe shutdowns": "Unsafe shutdowns are losses of power, and no fault of the drive's.",
}


def health_of(drive_run: DriveRun) -> Health | None:
    return drive_run.record.health_after or drive_run.record.health_before


def why_no_health(drive_run: DriveRun) -> str | None:
    """With how to get it, where there is a way."""
    if health_of(drive_run):
        return None
    if drive_run.basis == "imported":
        return "Imported results hold no health data. Measure the drive to read it."
    if not drive_run.record.setups:
        return "Health is read while measuring, and nothing was measured."
    if Flag.VIRTUAL_DISK in drive_run.facts.flags:
        return "A virtual disk keeps no health data. On its host, `smartctl -a` reads the drive's."
    return drive_run.facts.why_no_health or (
        "No health data could be read. As root, `smartctl -a` reads it from the drive."
    )


def _draw(results: Results) -> Content:
    fields = {key for key, _ in _COLUMNS.values()}
    known = {each: health for each in results if (health := health_of(each.drive_run))}
    rows = [row_of(each.drive_run, **own.model_dump(include=fields)) for each, own in known.items()]
    filled = {
        heading: column
        for heading, column in _COLUMNS.items()
        if any(row[column[0]] is not None for row in rows)
    }
    warnings = [
        f"{each.title}: {in_words(own)}" for each, own in known.items() if judge(own).advice
    ]
    key = " ".join(text for heading, text in _MEANINGS.items() if heading in filled)
    return Content([View(text_table(rows, filled), remarks=warnings, key=key)], data_table(rows))


HEALTH = Exhibit("rated-health", _draw, lambda result: why_no_health(result.drive_run))


def _reply(drive_run: DriveRun) -> Reply:
    if known := health_of(drive_run):
        return Reply((judge(known).answer or UNCLEAR).capitalize(), in_words(known))
    return Reply(NOT_KNOWN, why_no_health(drive_run) or "")


HEALTHY = DriveQuestion(
    20,
    "Is it healthy?",
    "its health",
    _reply,
    {
        "Yes": "By its own account it is healthy.",
        "Worn": "It has used up its rated life.",
        "In doubt": "Its health is in doubt.",
        "No": "It is failing.",
    },
)
