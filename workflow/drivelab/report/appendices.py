"""The appendices: machine and versions, health, settings, job files and the index of exhibits."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from drivelab.analysis.phrases import counted, listed
from drivelab.report.gallery import Drawn
from drivelab.report.markdown import block, blocks, bullets, escape, link, table
from drivelab.report.sections import grouped, who
from drivelab.study.model import Study, Subject
from drivelab.units import format_size


def machines_section(study: Study) -> str:
    described = []
    for subject in study.subjects:
        if host := subject.record.host:
            name = f"{host.name}: " * study.settings.report.show_identifiers
            versions = ", ".join(f"{tool} {number}" for tool, number in host.versions.items())
            text = (
                f"{name}{host.processor}, {counted(host.cores, 'core')}, "
                f"{format_size(host.memory_bytes)} of memory; {host.system}, kernel "
                f"{host.kernel}; {versions}."
            )
            described.append((text, subject.title))
    everyone = len(study.subjects)
    lines = [f"{text} Used for {who(t, everyone)}." for text, t in grouped(described).items()]
    return bullets(lines) or "Nothing was measured on a machine that we know."


def _health_row(subject: Subject) -> dict[str, str] | None:
    before, after = subject.record.health_before, subject.record.health_after
    if not before or not after:
        return None

    def change(name: str, unit: str) -> str:
        first, last = getattr(before, name), getattr(after, name)
        return "–" if first is None or last is None else f"{first:.0f} to {last:.0f} {unit}"

    return {
        "Drive": subject.title,
        "Self-check": {True: "passed", False: "FAILED", None: "–"}[after.passed],
        "Temperature, start to end": change("temperature_c", "°C"),
        "Life used, start to end": change("worn_percent", "%"),
    }


def health_section(study: Study) -> str:
    rows = [row for subject in study.subjects if (row := _health_row(subject))]
    notes = grouped(
        (note, subject.title)
        for subject in study.subjects
        for note in [*getattr(subject.record.facts, "notes", []), *subject.record.notes]
    )
    return blocks(
        table(pd.DataFrame(rows)) if rows else "No drive gave health data.",
        bullets(f"{listed(titles)}: {note}" for note, titles in notes.items()),
    )


def _shown(value: Any) -> str:
    """Paths may name people and machines, so only their last part is printed."""
    if isinstance(value, list):
        return "[" + ", ".join(map(_shown, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, str):
        return value.rsplit("/", 1)[-1] if "\n" not in value else "(below)"
    return (
        {None: "none", True: "true", False: "false"}[value] if _is_word(value) else f"{value:.12g}"
    )


def _is_word(value: object) -> bool:
    return value is None or isinstance(value, bool)


def settings_section(study: Study) -> str:
    rows = []
    for name in dict.fromkeys(trial.name for trial in study.trials()):
        described = grouped(
            (_shown(trial.protocol.parameters)[1:-1], trial.subject.title)
            for trial in study.trials()
            if trial.name == name and trial.protocol.scale
        )
        rows += [(name, who(t, len(study.subjects)), text) for text, t in described.items()]
    threshold = study.settings.analysis.outlier_threshold
    return blocks(
        table(pd.DataFrame(rows, columns=["Experiment", "Drives", "Parameters"])) if rows else "",
        block(
            "note",
            f"Sizes are in bytes and times in seconds. Outliers lie beyond {threshold:g} robust "
            "deviations.",
        ),
    )


def jobs_section(study: Study) -> str:
    jobs = sorted({job for trial in study.trials() for job in trial.protocol.jobs.items()})
    parts = []
    for name, text in jobs:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        listing = f'{fence}{{.ini shortcodes="false"}}\n{text.rstrip()}\n{fence}'
        parts += [block("lead", escape(name)), listing]
    return blocks(*parts) or "No job file was run."


def index_section(drawn: Sequence[Drawn], anchors: Sequence[str]) -> str:
    rows, places = [], {name: place for place, name in enumerate(anchors)}
    for each in sorted(drawn, key=lambda each: places.get(each.id, len(places))):
        shown = [outcome for outcome in each.outcomes if outcome.file]
        status = "shown" if shown else "unavailable"
        drives = [outcome.file for outcome in each.outcomes if outcome.drive]
        if shown and not all(drives):
            status = f"shown for {sum(map(bool, drives))} of {len(drives)}"
        bases = ", ".join(dict.fromkeys(outcome.basis for outcome in shown))
        rows.append((each.id, link(each.title, each.id, anchors), status, bases or "–"))
    return table(pd.DataFrame(rows, columns=["Exhibit", "Title", "Status", "Basis"]))
