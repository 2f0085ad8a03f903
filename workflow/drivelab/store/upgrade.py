"""Brings the records of earlier formats up to today's, as they are read. The files never change.

No other module knows of formats.
"""

from typing import Any

from drivelab.drives.base import Health
from drivelab.drives.health.smart import read_again
from drivelab.plans.steps import LEAD_IN

type RecordJson = dict[str, Any]

_FORMAT_1_EXPERIMENTS = [
    *("patterns", "copy", "encryption", "consistency", "trim-scan"),
    *("trim-filesystem", "road", "hybrid", "depth", "sustained"),
]


def upgraded_plan(values: RecordJson) -> RecordJson:
    if values["format_version"] == 1:
        values.setdefault("default_experiments", _FORMAT_1_EXPERIMENTS)
        facts = values["facts"]
        facts.setdefault("hidden_cache", facts.get("filesystem") == "zfs")
    if values["format_version"] <= 3:
        for condition in values["plan"].get("conditions", []):
            for step in condition["steps"]:
                if step.get("kind") == "rounds":
                    step["rounds"] = _fixed_rounds(step)
    return values


def _fixed_rounds(step: RecordJson) -> int:
    """Rounds used to end once they were precise enough, or had spent a budget of bytes."""
    count: int = step["most_rounds"]
    round_bytes = sum(each.get("limit_bytes") or 0 for each in step["steps"])
    if step.get("budget_bytes") and round_bytes:
        count = min(count, max(step["budget_bytes"] // round_bytes, 1))
    return count


def _name_lead_in(step: RecordJson) -> None:
    """Whole files and copies used to call it a warm-up."""
    if "warm_up_bytes" in step:
        step["lead_in_bytes"] = step["warm_up_bytes"]
    if "sizes_bytes" in step:
        sizes = step["sizes_bytes"].items()
        step["sizes_bytes"] = {LEAD_IN if name == "warm-up" else name: n for name, n in sizes}


def upgraded_manifest(values: RecordJson) -> RecordJson:
    version = values["format_version"]
    if version <= 3:
        # A condition that paused for a restart is stored again, with steps of today's after these.
        values["format_version"] = 4
        values.setdefault("method", version)
        for record in values.get("steps", []):
            _name_lead_in(record["step"])
    if version <= 2:
        for record in values.get("steps", []):
            record["cold_start"] = True
            record["made_data_while_timed"] = version == 1
        for name in ("health_before", "health_after"):
            if values.get(name):
                values[name] = read_again(Health.model_validate(values[name]))
    return values
