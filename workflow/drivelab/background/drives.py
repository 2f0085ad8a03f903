"""The drives: what they are, what their makers promise, and how much flash they hold back."""

import re

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import listed, percent
from drivelab.background.cells import (
    Column,
    Row,
    data_table,
    fact,
    own_row,
    published_row,
    remarks,
    specification,
    text_table,
)
from drivelab.experiments.patterns.findings import levels, speed
from drivelab.plans.steps import INCOMPRESSIBLE
from drivelab.study.model import Study, Subject
from drivelab.units import GB, GIB, MIB, format_number, format_size

_APPLE_CONTROLLERS = {"TS": "Toshiba (SandForce SF-2200)", "SM": "Samsung PM830"}
_AIR_DRIVES = ("Toshiba 128 GB (SandForce)", "Samsung 512 GB (PM830)")
_TRIM_DRIVE = "Samsung 840 Pro 256 GB"
_DIRECTIONS = ("read", "write")
_IDENTITY: dict[str, Column] = {
    "Drive": ("title", str),
    "Model": ("model", str),
    "Controller": ("controller", str),
    "Capacity": ("capacity_bytes", format_size),
    "Link": ("link", str),
}


def apple_controller(model: str | None) -> str | None:
    """Apple's model names of 2012 tell who made the controller."""
    match = re.search(r"APPLE[ _]SSD[ _](TS|SM)\d{3}E(?![A-Z0-9])", (model or "").upper())
    return _APPLE_CONTROLLERS[match[1]] if match else None


def _identity(subject: Subject) -> Row:
    spec, detected = subject.listed.spec, fact(subject, "model")
    return own_row(subject) | {
        "model": spec.model or detected,
        "controller": spec.controller or apple_controller(detected) or apple_controller(spec.model),
        "capacity_bytes": fact(subject, "capacity_bytes") or None,
        "link": fact(subject, "link"),
    }


def _published_identity(name: str, review: str) -> Row:
    spec = specification(name)
    return published_row(name, review) | {
        "model": spec["model"],
        "controller": spec.get("controller") or apple_controller(spec["model"]),
        "capacity_bytes": int(spec["capacity"]) * GB,
        "link": spec["link"],
    }


def _flash_bytes(subject: Subject) -> int | None:
    return subject.listed.spec.flash or fact(subject, "flash_bytes")


def _placement(subject: Subject) -> str | None:
    if subject.listed.kind == "imported":
        return "fio's output does not name the drive. Describe it in `spec`."
    if fact(subject, "kind") != "folder":
        return None
    beneath = listed(filter(None, [fact(subject, "filesystem"), *fact(subject, "layers")]))
    return f"a folder{f' on {beneath}' if beneath else ''}; the capacity is that of its volume."


def _drives(study: Study) -> Content:
    shown = ["firmware", *["serial"] * study.settings.report.show_identifiers]
    rows = [_identity(each) | {key: fact(each, key) for key in shown} for each in study.subjects]
    rows += [_published_identity(name, "air") for name in _AIR_DRIVES]
    columns = _IDENTITY | {key.capitalize(): (key, str) for key in shown}
    return Content(
        [View(text_table(rows, columns))],
        data_table(rows),
        remarks(study, _placement),
        "The same laptop came with either drive, and the model name told them apart: TS for "
        "the controller that compresses, SM for the one that does not.",
        ["published"],
    )


def _measured_mb_s(subject: Subject, direction: str) -> float | None:
    trial, workload = subject.trials.get("patterns"), f"sequential-{direction}"
    if trial is None or INCOMPRESSIBLE not in levels(trial, workload):
        return None
    return speed(trial, workload, INCOMPRESSIBLE).value


def _specified(subject: Subject) -> Row:
    spec, flash_bytes = subject.listed.spec, _flash_bytes(subject)
    row = _identity(subject) | {"flash": flash_bytes and format_size(flash_bytes)}
    row |= {"supports_trim": fact(subject, "supports_trim"), "price": spec.price}
    row |= {key: value for key, value in spec if key.startswith("rated_")}
    return row | {f"measured_{way}_mb_s": _measured_mb_s(subject, way) for way in _DIRECTIONS}


def _against_rating(subject: Subject) -> str | None:
    shares = [
        f"{way}s reached {percent(measured / rated)}"
        for way in _DIRECTIONS
        if (rated := getattr(subject.listed.spec, f"rated_{way}_mb_s"))
        and (measured := _measured_mb_s(subject, way))
    ]
    return f"sequential {listed(shares)} of the rating." if shares else None


def _specifications(study: Study) -> Content:
    spec = specification(_TRIM_DRIVE)
    theirs = _published_identity(_TRIM_DRIVE, "trim")
    theirs |= {"flash": spec["flash type"], "supports_trim": True, "price": f"${spec['price']}"}
    for way in _DIRECTIONS:
        theirs[f"rated_{way}_mb_s"] = float(spec[f"sequential {way}"])
        theirs[f"rated_{way}_iops"] = float(spec[f"random {way}"])
    rows = [*map(_specified, study.subjects), theirs]
    parts: dict[str, Column] = {
        **_IDENTITY,
        "Flash": ("flash", str),
        "TRIM": ("supports_trim", lambda supported: "yes" if supported else "no"),
        "Price": ("price", str),
    }
    speeds: dict[str, Column] = {}
    for way in _DIRECTIONS:
        for kind in ("rated", "measured"):
            speeds[f"{way.capitalize()}, {kind} (MB/s)"] = (f"{kind}_{way}_mb_s", format_number)
    for way in _DIRECTIONS:
        speeds[f"Random {way}, rated (IOPS)"] = (f"rated_{way}_iops", format_number)
    timed = [row for row in rows if any(row.get(key) for key, _ in speeds.values())]
    speeds = {"Drive": _IDENTITY["Drive"], **speeds}
    return Content(
        [View(text_table(rows, parts), "Parts"), View(text_table(timed, speeds), "Speed")],
        data_table(rows),
        remarks(study, _against_rating),
        f"Its drive had {spec['over-provisioning']}% over-provisioning, {spec['cache']} MB of "
        f"cache and a warranty of {spec['warranty']} years.",
        ["published"],
    )


def _spare(flash_bytes: float, exposed_bytes: float) -> Row:
    spare_bytes = flash_bytes - exposed_bytes
    return {
        "flash_bytes": flash_bytes,
        "exposed_bytes": exposed_bytes,
        "spare_bytes": spare_bytes,
        "spare_factor": spare_bytes / flash_bytes,
    }


def _why_no_spare(subject: Subject) -> str | None:
    flash_bytes, capacity_bytes = _flash_bytes(subject), fact(subject, "capacity_bytes")
    if fact(subject, "tiering"):
        return "A hybrid's capacity includes its slow member. List the fast one as a drive."
    if fact(subject, "kind") not in ("device", "emulated"):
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
        own_row(subject) | _spare(_flash_bytes(subject) or 0, fact(subject, "capacity_bytes"))
        for subject in study.subjects
        if not _why_no_spare(subject)
    ]
    exposed_gb = published.value("fusion-exposed")
    theirs = _spare(published.value("fusion-flash") * GIB, exposed_gb * GB)
    rows.append(published_row("Fusion Drive's SSD", "fusion") | theirs)
    columns: dict[str, Column] = {
        "Drive": ("title", str),
        "Flash": ("flash_bytes", _binary),
        "Exposed capacity": ("exposed_bytes", _binary),
        "Spare area": ("spare_bytes", _binary),
        "Spare share": ("spare_factor", "{:.1%}".format),
    }
    return Content(
        [View(text_table(rows, columns))],
        data_table(rows),
        [],
        f"The SSD reported {exposed_gb} GB, which leaves more spare area than most drives of its "
        "day had.",
        ["published"],
    )


DRIVES = [
    Background(
        "air-drives",
        "The drives",
        "As each drive reports itself, or as its `spec` describes it. Apple's model names of 2012 "
        "are decoded to give the controller. A dash is unknown.",
        _drives,
        of_drives=True,
    ),
    Background(
        "trim-drive-specs",
        "Specifications",
        "Ratings, and whatever cannot be detected, come from each drive's `spec`. Measured speeds "
        "are those of `patterns`: sequential, incompressible and at depth 1, which may fall short "
        "of a rating taken with a deep queue. Its random tests run at depth 3, too shallow to set "
        "against a rating.",
        _specifications,
        of_drives=True,
    ),
    Background(
        "fusion-spare-area",
        "Spare area",
        "The flash that a drive keeps from its host, as a share of all its flash.",
        _spare_area,
        of_drives=True,
        obstacle=_why_no_spare,
    ),
]
