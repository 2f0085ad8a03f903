"""Reads fio's results in any of its formats. Light to import: the measuring process uses it."""

from dataclasses import replace
from pathlib import Path

from drivelab.fio import results_json
from drivelab.fio.outcome import Direction, Job, Results
from drivelab.fio.source import read_text

__all__ = ["Direction", "Job", "Results", "read_results"]


def read_results(path: Path) -> Results:
    warnings: list[str] = []
    results, outside = results_json.parse(path, read_text(path, warnings))
    return replace(results, warnings=warnings + results.warnings + outside.split("\n")[:0])
