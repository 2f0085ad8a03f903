"""A made-up study: an experiment's real plan, with speeds that a test chooses."""

import pandas as pd

from drivelab.drives.base import Facts
from drivelab.experiments import catalogue
from drivelab.plans.plan import Target
from drivelab.plans.steps import Copy, Fio
from drivelab.settings.model import Settings
from drivelab.study.model import Study
from drivelab.study.records import Protocol, RunRecord, TidyRun
from drivelab.units import GB, MB


def _row(condition, step, figures):
    row = {"condition": condition.name, "measurement": step.name, "flags": ""}
    row |= condition.tags | step.tags
    row |= step.model_dump(include={"pattern", "span_bytes", "compressible_percent", "origin"})
    row |= figures(row)
    moved_bytes = step.size_bytes if isinstance(step, Copy) else step.most_bytes
    moved_bytes = moved_bytes or step.seconds * row["net_mb_s"] * MB
    return row | {"moved_bytes": moved_bytes, "seconds": moved_bytes / row["net_mb_s"] / MB}


def planned_study(experiment, figures, scale="review", drives=1, facts=None, **overrides):
    """`figures(row)` gives each transfer's `net_mb_s`, and any other columns."""
    names = [f"drive-{number}" for number in range(drives)]
    settings = Settings(scale=scale, drives=[{"name": name, "folder": "x"} for name in names])
    known = {"kind": "device", "basis": "measured", "identity": "x", "capacity_bytes": 128 * GB}
    facts = Facts(**known | (facts or {}))
    parameters = settings.request(experiment, overrides).parameters
    plan = catalogue()[experiment].plan(parameters, Target(facts))
    measurements = pd.DataFrame(
        _row(condition, step, figures)
        for condition in plan.conditions
        for step in condition.steps
        if isinstance(step, Fio | Copy)
    )
    protocol = Protocol(
        experiment=experiment,
        scale=scale,
        parameters=parameters.model_dump(mode="json"),
        facts=facts,
        scaled_down=plan.scaled_down,
    )
    runs = {
        name: [
            TidyRun(
                RunRecord(drive=name, run=scale, facts=facts, protocols={experiment: protocol}),
                {experiment: {"measurements": measurements}},
            )
        ]
        for name in names
    }
    return Study(settings, runs)
