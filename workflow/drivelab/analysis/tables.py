"""Tables that describe drives rather than findings: model, capacity, link and the like."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.phrases import UNKNOWN
from drivelab.results.study import DriveRun
from drivelab.values.units import GB, format_size

type DriveRow = dict[str, Any]
type Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
"""By heading: a key of the rows, and how to write its values."""
DRIVE: Columns = {"Drive": ("title", str)}


def row_of(drive_run: DriveRun, **cells: object) -> DriveRow:
    return {**drive_run.keys, "title": drive_run.title, **cells}


def text_table(rows: Iterable[DriveRow], columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: UNKNOWN if pd.isna(row.get(key)) else write(row[key])
            for heading, (key, write) in columns.items()
        }
        for row in rows
    )


def data_table(rows: Iterable[DriveRow]) -> pd.DataFrame:
    return pd.DataFrame(rows).drop(columns="title", errors="ignore")


_APPLE_CONTROLLERS = {"TS": "Toshiba (SandForce SF-2200)", "SM": "Samsung PM830"}


IDENTITY: Columns = {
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


def identity(drive_run: DriveRun) -> DriveRow:
    spec, detected = drive_run.listed.spec, drive_run.facts.model
    return row_of(drive_run) | {
        "model": spec.model or detected,
        "controller": spec.controller or apple_controller(detected) or apple_controller(spec.model),
        "capacity_bytes": drive_run.facts.capacity_bytes or spec.capacity,
        "link": drive_run.facts.link,
    }


def published_identity(name: str, review: str) -> DriveRow:
    spec = published.specification(name)
    return published.row(name, review) | {
        "model": spec["model"],
        "controller": spec.get("controller") or apple_controller(spec["model"]),
        "capacity_bytes": int(spec["capacity"]) * GB,
        "link": spec["link"],
    }


def flash_size(drive_run: DriveRun) -> int | None:
    return drive_run.listed.spec.flash or drive_run.facts.flash_bytes
