"""`drivelab health`: whether drives are healthy, how much they were used and what life is left."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drivelab.drives.base import Health
from drivelab.drives.health.fields import ToolReport, capacity_bytes, find, model_of
from drivelab.drives.health.judgement import Judgement, judge
from drivelab.drives.health.query import drives_here, read_health, why_no_health
from drivelab.drives.health.saved import read_saved
from drivelab.drives.health.smart import parse_report
from drivelab.system.errors import DrivelabError, say
from drivelab.values.units import format_size
from drivelab.values.words import aligned

type HealthEntry = dict[str, Any]

_HOURS_A_YEAR = 8766


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="DEVICE or FILE",
        help="a drive, or what smartctl printed; by default, this machine's drives",
    )
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def main(arguments: argparse.Namespace) -> int:
    entries, status = [], 0
    for path in arguments.sources or drives_here():
        for entry in _read(path):
            if isinstance(entry, DrivelabError):
                say(entry)
                status = 1
                entries.append(_entry(path, {}, str(entry)))
            else:
                entries.append(entry)
    if arguments.json:
        print(json.dumps(entries, indent=2))
    else:
        print("\n\n".join(map(_describe, entries)) or "No drives were found.")
    return status


def _read(path: Path) -> Iterator[HealthEntry | DrivelabError]:
    if path.is_block_device() or (path.is_char_device() and "nvme" in path.resolve().name):
        device = path.resolve()  # a name under /dev/disk/by-id holds the serial number
        health = read_health(device)
        yield _entry(device, health.report if health else {}, health or why_no_health(device) or "")
        return
    for report in read_saved(path):
        if isinstance(report, DrivelabError):
            yield report
        else:
            yield _entry(path, report, parse_report(report) or _why_no_reading(report))


def _why_no_reading(report: ToolReport) -> str:
    messages = find(report, "smartctl", "messages")
    said = find(messages[-1], "string") if isinstance(messages, list) and messages else None
    # What comes before a colon is the device's name, which may hold its serial number.
    cause = f": smartctl said '{str(said).rpartition(': ')[2]}'" if said else ""
    return f"The report holds no health data that can be read{cause}."


def _entry(source: Path, report: ToolReport, health_or_why_none: Health | str) -> HealthEntry:
    if isinstance(health_or_why_none, Health):
        health, judgement = health_or_why_none, judge(health_or_why_none)
    else:
        health, judgement = Health(), Judgement(None, health_or_why_none)
    return {
        "source": str(source),
        "model": model_of(report),
        "capacity_bytes": capacity_bytes(report),
        "hard_disk": health.hard_disk if health.report else None,
        "answer": judgement.answer,
        "reason": judgement.reason,
        "advice": judgement.advice or None,
        "hours": health.power_on_hours,
        "written_bytes": health.host_written_bytes,
        "life_used_percent": health.worn_percent,
        "spare_percent": health.spare_percent,
        "media_errors": health.media_errors,
        "replaced_sectors": health.replaced_sectors,
        "pending_sectors": health.pending_sectors,
        "temperature_c": health.temperature_c,
    }


def _describe(entry: HealthEntry) -> str:
    answer = (entry["answer"] or "not known").capitalize()
    rows = {"healthy": f"{answer}. {entry['reason']} {entry['advice'] or ''}".strip()}
    if entry["answer"]:
        rows |= dict.fromkeys(("hours on", "written"), "not known")
        rows |= {} if entry["hard_disk"] else {"life left": "not known"}
    if (hours := entry["hours"]) is not None:
        years = f" ({hours / _HOURS_A_YEAR:.1f} years)" if hours >= _HOURS_A_YEAR else ""
        rows["hours on"] = f"{hours:,}{years}"
    if entry["written_bytes"] is not None:
        rows["written"] = format_size(entry["written_bytes"])
    if (used := entry["life_used_percent"]) is not None:
        rows["life left"] = f"{max(0, 100 - used):.0f}%"
    if entry["temperature_c"] is not None:
        rows["temperature"] = f"{entry['temperature_c']:.0f} °C"
    size = entry["capacity_bytes"] and format_size(entry["capacity_bytes"])
    heading = "  ".join(filter(None, (entry["source"], size, entry["model"])))
    lines = [heading, *aligned(rows.items(), 11)]
    # A stranger's file must not send control codes to the terminal.
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)
