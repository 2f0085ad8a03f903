"""Findings: the figures that an experiment draws from its tables."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from drivelab.experiments import catalogue, part
from drivelab.flags import Flag
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Study

COLUMNS = ["drive", "run", "experiment", "condition", "metric", "value", "low", "high", "unit"]
COLUMNS += ["n", "flags", "basis"]


@dataclass(frozen=True)
class Finding:
    condition: str
    metric: str
    estimate: Estimate
    unit: str
    flags: Collection[Flag] = ()


@dataclass(frozen=True)
class Headline:
    """A finding that belongs on the first page."""

    title: str
    condition: str
    metric: str


def exact(value: float, n: int = 1) -> Estimate:
    """A figure that has no interval."""
    return Estimate(float(value), float("nan"), float("nan"), n)


def findings_table(study: Study) -> pd.DataFrame:
    rows = [
        {
            **trial.subject.keys,
            "experiment": trial.name,
            "condition": finding.condition,
            "metric": finding.metric,
            **vars(finding.estimate),
            "unit": finding.unit,
            "flags": ";".join(sorted(finding.flags)),
        }
        for trial in study.trials()
        for finding in part(trial.protocol.experiment, "findings").findings(trial)
        if pd.notna(finding.estimate.value)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def headlines() -> list[tuple[str, Headline]]:
    """With the experiment that each comes from."""
    return [
        (name, headline)
        for name in catalogue()
        for headline in getattr(part(name, "findings"), "HEADLINES", [])
    ]
