"""The drives: what they are, what their makers promise, and how much flash they hold back."""

from functools import partial

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.identity import (
    IDENTITY,
    flash_size,
    identity,
    published_identity,
)
from drivelab.analysis.tables import (
    Columns,
    Row,
    data_table,
    row_of,
    text_table,
)
from drivelab.results.study import DriveRun, Study
from drivelab.values.units import GB, GIB, MIB, format_number

_AIR_DRIVES = ("Toshiba 128 GB (SandForce)", "Samsung 512 GB (PM830)")


def _placement(drive_run: DriveRun) -> str | None:
    if drive_run.listed.kind == "imported":
        return "is imported, and fio's output does not name a drive."
    if drive_run.facts.kind != "folder" or not drive_run.record.facts:
        return None
    beneath = ", ".join(filter(None, [drive_run.facts.filesystem, *drive_run.facts.layers]))
    return f"is a folder{f' ({beneath})' if beneath else ''}, so its capacity is its volume's."


def _drives(study: Study) -> Content:
    drives = published.drives_in("air", study)
    shown = ["firmware", "serial"] if study.settings.report.show_identifiers else ["firmware"]
    rows = [identity(each) | {key: dict(each.facts)[key] for key in shown} for each in drives]
    rows += [published_identity(name, "air") for name in _AIR_DRIVES]
    columns: Columns = {**IDENTITY, **{key.capitalize(): (key, str) for key in shown}}
    stories = {each: f"{each.title} {text}" for each in drives if (text := _placement(each))}
    view = View(text_table(rows, columns), extra_bases=["published"], stories=stories)
    return Content([view], data_table(rows))


def _spare(flash_bytes: float, exposed_bytes: float) -> Row:
    spare_bytes = flash_bytes - exposed_bytes
    return {
        "flash_bytes": flash_bytes,
        "exposed_bytes": exposed_bytes,
        "spare_bytes": spare_bytes,
        "spare_factor": spare_bytes / flash_bytes,
    }


def _why_no_spare(drive_run: DriveRun) -> str | None:
    flash_bytes, capacity_bytes = flash_size(drive_run), drive_run.facts.capacity_bytes
    if reason := published.why_not_in("fusion", drive_run):
        return reason
    if drive_run.facts.tiering:
        return "A hybrid's capacity includes its slow member. List the fast one as a drive."
    if drive_run.facts.kind not in ("device", "emulated") or not capacity_bytes:
        return "The whole drive's capacity is known only for a drive listed with `device`."
    if not flash_bytes:
        return "The drive does not report its flash. If it is an SSD, set `flash` in its `spec`."
    if flash_bytes < capacity_bytes:
        return "`flash` is less than the capacity. Chips come in binary sizes, such as 256 GiB."
    return None


def _binary(size_bytes: float) -> str:
    unit, name = (GIB, "GiB") if size_bytes >= GIB else (MIB, "MiB")
    return f"{format_number(size_bytes / unit).removesuffix('.0')} {name}"


def _spare_area(study: Study) -> Content:
    rows = [
        row_of(drive_run) | _spare(flash_size(drive_run) or 0, drive_run.facts.capacity_bytes)
        for drive_run in study.drive_runs
        if not _why_no_spare(drive_run)
    ]
    exposed_gb = published.value("fusion-exposed")
    theirs = _spare(published.value("fusion-flash") * GIB, exposed_gb * GB)
    rows.append(published.row("Fusion Drive's SSD", "fusion") | theirs)
    columns: Columns = {
        "Drive": ("title", str),
        "Flash": ("flash_bytes", _binary),
        "Exposed capacity": ("exposed_bytes", _binary),
        "Spare area": ("spare_bytes", _binary),
        "Spare share": ("spare_factor", "{:.1%}".format),
    }
    return Content([View(text_table(rows, columns), extra_bases=["published"])], data_table(rows))


DRIVES = [
    Background("air-drives", _drives, of_drives=True, needs=partial(published.why_not_in, "air")),
    Background("fusion-spare-area", _spare_area, of_drives=True, needs=_why_no_spare),
]
