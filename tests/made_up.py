"""Trials and studies built from tables whose answers are known."""

import pandas as pd

from drivelab.drives.base import Facts
from drivelab.experiments import catalogue
from drivelab.plans.plan import Target
from drivelab.plans.steps import Copy, Fio
from drivelab.results.study import Study
from drivelab.results.tables import RunRecord, Setup, TidyRun
from drivelab.settings.model import Settings
from drivelab.values.units import GB, MB, TB


def _facts(facts):
    return Facts(**{"kind": "device", "basis": "measured", "identity": "x"} | facts)


def run_of(experiment, tables, facts, run="review", health=None, drive="d", **setup):
    facts = _facts(facts)
    setup = Setup(
        **{
            "experiment": experiment,
            "facts": facts,
            "scale": "review",
            "tags": catalogue()[experiment].tags,
        }
        | setup
    )
    record = RunRecord(
        drive=drive, run=run, facts=facts, setups={experiment: setup}, health_after=health
    )
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items() if len(rows)}
    return TidyRun(record, {experiment: tables})


def results_of(*runs):
    """Several runs of one drive."""
    names = [run.record.run for run in runs]
    settings = Settings(compare=names, drives=[{"name": "d", "folder": "unused"}])
    return Study(settings, {"d": list(runs)}).results()


def _alike(drives, experiment, tables, facts, **setup):
    runs = {
        drive["name"]: [run_of(experiment, tables, facts, drive=drive["name"], **setup)]
        for drive in drives
    }
    return Study(Settings(drives=[drive | {"folder": "unused"} for drive in drives]), runs)


def study_with(experiment, tables, parameters=None, scale="quick", labels=("Drive",)):
    """Each label is a drive with these same tables."""
    drives = [{"name": f"d{n}", "label": label} for n, label in enumerate(labels)]
    facts = {"capacity_bytes": TB}
    return _alike(drives, experiment, tables, facts, scale=scale, parameters=parameters or {})


def result_with(*arguments, **named):
    return study_with(*arguments, **named).results()[0]


def _row(condition, step, figures):
    row = {"condition": condition.name, "measurement": step.name, "flags": ""}
    row |= condition.tags | step.tags
    row |= step.model_dump(include={"pattern", "span_bytes", "compressible_percent", "origin"})
    row |= figures(row)
    moved_bytes = (
        step.size_bytes - step.lead_in_bytes if isinstance(step, Copy) else step.most_bytes
    )
    moved_bytes = moved_bytes or step.seconds * row["throughput_mb_s"] * MB
    return row | {"moved_bytes": moved_bytes, "seconds": moved_bytes / row["throughput_mb_s"] / MB}


def planned_study(experiment, figures, scale="review", drives=1, facts=None, **overrides):
    """The real plan, with `figures(row)` giving each transfer's speed and other columns."""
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


def depth_run(run="quick", read=1, write=1, depths=(1, 32), drive="d", **setup):
    """A sweep of depth, whose reads and writes are so many times as fast as usual."""
    rows = [
        {"condition": "round-1", "measurement": f"{direction}-{depth}", "direction": direction}
        | {"pattern": "random", "read_percent": mix, "block_bytes": 4096, "depth": depth}
        | {"workers": 1, "span_bytes": GB, "engine": "libaio", "flags": "", "iops": iops}
        | {"throughput_mb_s": iops * 4096 / MB, "latency_mean_us": 1e6 * depth / iops}
        for direction, mix, speed in (("read", 100, read), ("write", 0, write))
        for depth in depths
        for iops in [10_000 * speed * depth**0.5]
    ]
    return run_of(
        "depth", {"measurements": rows}, {"capacity_bytes": TB}, run, drive=drive, **setup
    )
