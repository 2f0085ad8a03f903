"""Each drive's specification, with its rated speed beside the measured one."""

from functools import partial

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.identity import (
    IDENTITY,
    flash_size,
    identity,
    published_identity,
)
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.tables import (
    DRIVE,
    Columns,
    Row,
    data_table,
    text_table,
)
from drivelab.experiments.rated.findings import findings
from drivelab.experiments.rated.rows import DIRECTIONS, SEQ1M_Q8
from drivelab.results.study import DriveRun, Study
from drivelab.values.units import format_number, format_size

_TRIM_DRIVE = "Samsung 840 Pro 256 GB"


def _measured_mb_s(drive_run: DriveRun, direction: str) -> float | None:
    result = drive_run.results.get("rated")
    found = result and findings(result).get(THROUGHPUT, condition=SEQ1M_Q8.condition(direction))
    return found.value if found else None


def _specified(drive_run: DriveRun) -> Row:
    spec, flash_bytes = drive_run.listed.spec, flash_size(drive_run)
    row = identity(drive_run) | {"flash": flash_bytes and format_size(flash_bytes)}
    row |= {"supports_trim": drive_run.facts.supports_trim, "price": spec.price}
    row |= {key: value for key, value in spec if key.startswith("rated_")}
    return row | {f"measured_{way}_mb_s": _measured_mb_s(drive_run, way) for way in DIRECTIONS}


def _specifications(study: Study) -> Content:
    spec = published.specification(_TRIM_DRIVE)
    theirs = published_identity(_TRIM_DRIVE, "trim")
    theirs |= {"flash": spec["flash type"], "supports_trim": True, "price": f"${spec['price']}"}
    for way in DIRECTIONS:
        theirs[f"rated_{way}_mb_s"] = float(spec[f"sequential {way}"])
        theirs[f"rated_{way}_iops"] = float(spec[f"random {way}"])
    rows = [*map(_specified, published.drives_in("trim", study)), theirs]
    more = (
        f"The 840 Pro has {spec['over-provisioning']}% over-provisioning, {spec['cache']} MB of "
        f"cache and a warranty of {spec['warranty']} years."
    )
    parts: Columns = {
        **IDENTITY,
        "Flash": ("flash", str),
        "TRIM": ("supports_trim", lambda supported: "yes" if supported else "no"),
        "Price": ("price", str),
    }
    speeds = dict(DRIVE)
    for way in DIRECTIONS:
        for kind in ("rated", "measured"):
            speeds[f"{way.capitalize()}, {kind} (MB/s)"] = (f"{kind}_{way}_mb_s", format_number)
    for way in DIRECTIONS:
        speeds[f"Random {way}, rated (IOPS)"] = (f"rated_{way}_iops", format_number)
    timed = [row for row in rows if any(row.get(key) for key, _ in list(speeds.values())[1:])]
    views = [
        View(text_table(rows, parts), "Parts", extra_bases=["published"], remarks=[more]),
        View(text_table(timed, speeds), "Speed", extra_bases=["published"]),
    ]
    return Content(views, data_table(rows))


SPECIFICATIONS = Background(
    "trim-drive-specs", _specifications, of_drives=True, needs=partial(published.why_not_in, "trim")
)
