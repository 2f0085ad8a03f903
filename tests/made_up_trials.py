"""Trials built from made-up tables, for the tests of wear and TRIM."""

import pandas as pd

from drivelab.drives.base import Facts
from drivelab.settings.model import Settings
from drivelab.study.model import Study
from drivelab.study.records import Protocol, RunRecord, TidyRun


def run_of(experiment, tables, facts, run="review", health=None, **protocol):
    facts = Facts(**{"kind": "device", "basis": "measured", "identity": "x"} | facts)
    protocol = Protocol(**{"experiment": experiment, "facts": facts, "scale": "review"} | protocol)
    record = RunRecord(
        drive="d", run=run, facts=facts, protocols={experiment: protocol}, health_after=health
    )
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items() if rows}
    return TidyRun(record, {experiment: tables})


def trials_of(*runs):
    names = [run.record.run for run in runs]
    settings = Settings(compare=names, drives=[{"name": "d", "folder": "unused"}])
    return Study(settings, {"d": list(runs)}).trials()
