"""Reads the JSON of a fio run that we started. Light to import: the measuring process uses it."""

from pathlib import Path

from drivelab.fio.results import json
from drivelab.fio.results.model import Direction, Job, JobResults
from drivelab.fio.source import read_text, refusal

__all__ = ["Direction", "Job", "JobResults", "read_results"]


def read_results(path: Path) -> JobResults:
    warnings: list[str] = []
    results = json.parse(read_text(path, warnings))
    if damaged := next((job for job in results.jobs if job.damage), None):
        raise refusal(path, damaged.damage, damaged.line)
    if not results.jobs:
        raise refusal(path, "holds no results; fio writes them only when it ends normally", 1)
    return results
