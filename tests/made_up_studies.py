"""Trials built from tables whose answers are known."""

import pandas as pd

from drivelab.drives.base import Facts
from drivelab.settings.model import Settings
from drivelab.study.model import Study
from drivelab.study.records import Protocol, RunRecord, TidyRun


def study_with(experiment, tables, parameters=None, scale="quick", labels=("Drive",)):
    """Each label is a drive with these same tables."""
    facts = Facts(kind="device", basis="measured", identity="x", capacity_bytes=10**12)
    protocol = Protocol(
        experiment=experiment, scale=scale, parameters=parameters or {}, facts=facts
    )
    frames = {experiment: {name: pd.DataFrame(rows) for name, rows in tables.items()}}
    drives = [{"name": f"d{n}", "label": each, "folder": "."} for n, each in enumerate(labels)]
    runs = {
        name: [
            TidyRun(
                RunRecord(drive=name, run="r", facts=facts, protocols={experiment: protocol}),
                frames,
            )
        ]
        for name in (drive["name"] for drive in drives)
    }
    return Study(Settings(drives=drives), runs)


def trial_with(*arguments, **named):
    return study_with(*arguments, **named).trials()[0]
