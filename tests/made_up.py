"""Trials and studies built from tables whose answers are known."""

import pandas as pd

from drivelab.drives.base import Facts
from drivelab.experiments import catalogue
from drivelab.plans.plan import Target
from drivelab.plans.steps import Copy, Fio
from drivelab.settings.model import Settings
from drivelab.study.model import Study
from drivelab.study.records import Protocol, RunRecord, TidyRun
from drivelab.units import GB, MB, TB


def _facts(facts):
    return Facts(**{"kind": "device", "basis": "measured", "identity": "x"} | facts)


def run_of(experiment, tables, facts, run="review", health=None, drive="d", **protocol):
    facts = _facts(facts)
    protocol = Protocol(**{"experiment": experiment, "facts": facts, "scale": "review"} | protocol)
    record = RunRecord(
        drive=drive, run=run, facts=facts, protocols={experiment: protocol}, health_after=health
    )
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items() if len(rows)}
    return TidyRun(record, {experiment: tables})


def trials_of(*runs):
    """Several runs of one drive."""
    names = [run.record.run for run in runs]
    settings = Settings(compare=names, drives=[{"name": "d", "folder": "unused"}])
    return Study(settings, {"d": list(runs)}).trials()


def _alike(drives, experiment, tables, facts, **protocol):
    runs = {
        drive["name"]: [run_of(experiment, tables, facts, drive=drive["name"], **protocol)]
        for drive in drives
    }
    return Study(Settings(drives=[drive | {"folder": "unused"} for drive in drives]), runs)


def study_with(experiment, tables, parameters=None, scale="quick", labels=("Drive",)):
    """Each label is a drive with these same tables."""
    drives = [{"name": f"d{n}", "label": label} for n, label in enumerate(labels)]
    facts = {"capacity_bytes": TB}
    return _alike(drives, experiment, tables, facts, scale=scale, parameters=parameters or {})


def trial_with(*arguments, **named):
    return study_with(*arguments, **named).trials()[0]


def _row(condition, step, figures):
    row = {"condition": condition.name, "measurement": step.name, "flags": ""}
    row |= condition.tags | step.tags
    row |= step.model_dump(include={"pattern", "span_bytes", "compressible_percent", "origin"})
    row |= figures(row)
    moved_bytes = step.size_bytes if isinstance(step, Copy) else step.most_bytes
    moved_bytes = moved_bytes or step.seconds * row["net_mb_s"] * MB
    return row | {"moved_bytes": moved_bytes, "seconds": moved_bytes / row["net_mb_s"] / MB}


def planned_study(experiment, figures, scale="review", drives=1, facts=None, **overrides):
    """The real plan, with `figures(row)` giving each transfer's `net_mb_s` and other columns."""
    facts = {"capacity_bytes": 128 * GB} | (facts or {})
    parameters = Settings(scale=scale).request(experiment, overrides).parameters
    plan = catalogue()[experiment].plan_for(parameters, Target(_facts(facts)))
    rows = [
        _row(condition, step, figures)
        for condition in plan.conditions
        for step in condition.steps
        if isinstance(step, Fio | Copy)
    ]
    return _alike(
        [{"name": f"drive-{number}"} for number in range(drives)],
        experiment,
        {"measurements": rows},
        facts,
        scale=scale,
        parameters=parameters.model_dump(mode="json"),
        scaled_down=plan.scaled_down,
    )
