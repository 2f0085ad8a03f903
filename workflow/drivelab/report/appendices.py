"""The appendices: machine and versions, health, settings, job files and the index of exhibits."""

from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd

from drivelab.analysis.phrases import attributed, grouped
from drivelab.report.markdown import (
    block,
    blocks,
    bullets,
    code_block,
    escape,
    folded,
    link,
    only_in,
    prose,
    strong,
    table,
)
from drivelab.report.sections import method_text, whose_runs
from drivelab.results.conclusions import Conclusions, SavedExhibit
from drivelab.results.study import DriveRun, Study
from drivelab.runtime.environment import main_versions
from drivelab.values.identifiers import without_identifiers
from drivelab.values.units import format_size
from drivelab.values.words import counted, listed

_FEW_DRIVES = 2


def machines_section(study: Study) -> str:
    described = []
    for drive_run in study.drive_runs:
        if host := drive_run.record.host:
            name = f"{host.name}: " if study.settings.report.show_identifiers else ""
            versions = ", ".join(f"{tool} {number}" for tool, number in host.versions.items())
            text = (
                f"{name}{host.processor}, {counted(host.cores, 'core')}, "
                f"{format_size(host.memory_bytes)} of memory; {host.system}, kernel "
                f"{host.kernel}; {versions}."
            )
            described.append((text, drive_run.title))
    lines = [f"{text} Used for {whose_runs(t, study)}." for text, t in grouped(described).items()]
    tools = listed(f"{name} {number}" for name, number in main_versions().items())
    return block("note", bullets([*lines, f"This report was made with {tools}."]))


def _health_row(drive_run: DriveRun) -> dict[str, str] | None:
    before, after = drive_run.record.health_before, drive_run.record.health_after
    if not before or not after:
        return None

    def change(name: str, unit: str) -> str:
        first, last = dict(before)[name], dict(after)[name]
        return "–" if first is None or last is None else f"{first:.0f} to {last:.0f} {unit}"

    return {
        "Drive": drive_run.title,
        "Self-check": {True: "passed", False: "FAILED", None: "–"}[after.passed],
        "Temperature, start to end": change("temperature_c", "°C"),
        "Life used, start to end": change("worn_percent", "%"),
    }


def health_section(study: Study) -> str:
    rows = [row for drive_run in study.drive_runs if (row := _health_row(drive_run))]
    notes = grouped(
        (note, drive_run.title)
        for drive_run in study.drive_runs
        for note in [*drive_run.facts.notes, *drive_run.record.notes]
    )
    return blocks(
        table(pd.DataFrame(rows)) if rows else "",
        block("note", bullets(f"{listed(t)}: {note}" for note, t in notes.items()))
        if notes
        else "",
    )


def _printed_details(study: Study, drawn: SavedExhibit) -> list[str]:
    """Of a drive or two. Among more, only the subject's: the rest would fill pages."""
    shown = [study.whose(each) for each in drawn.availability if each.file and each.drive]
    named = [each.title for each in shown if each.is_subject or len(shown) <= _FEW_DRIVES]
    return [text for text in drawn.details if any(title in text for title in named)]


def settings_section(
    study: Study, conclusions: Sequence[Conclusions], anchors: Collection[str]
) -> str:
    """For each experiment: its method, its parameters and, on paper, what a screen folds away."""
    parts = []
    for each in conclusions:
        if not (results := study.results(each.experiment) if each.experiment else []):
            continue
        parameters = attributed(each.parameters, len({result.title for result in results}))
        settings = f" **Settings.** {escape('. '.join(parameters))}." if parameters else ""
        details = " ".join(
            f"{strong(drawn.title + '.')} {prose(' '.join(texts))}"
            for drawn in each.exhibits
            if drawn.id in anchors and (texts := _printed_details(study, drawn))
        )
        text = f"**`{each.experiment}`.** {method_text(study, each)}{settings}"
        note = block("note", blocks(text, only_in("typst", details)))
        parts.append(block(f"method #method-{each.experiment}", note))
    threshold = study.settings.analysis.outlier_threshold
    outliers = block("note", f"Outliers lie beyond {threshold:g} robust deviations.")
    return blocks(*parts, outliers) if parts else ""


def jobs_section(study: Study, experiments: Collection[str]) -> str:
    """Whole on a screen. On paper, without comments and line breaks."""
    results = [each for each in study.results() if each.setup.experiment in experiments]
    users = grouped((job, result) for result in results for job in result.setup.jobs.items())
    versions, screen, paper = Counter(name for name, _ in users), [], []
    for name, text in sorted(users):
        lead = name
        if versions[name] > 1:
            used = grouped((each.drive_run.title, each.name) for each in users[name, text])
            names = dict.fromkeys(experiment for own in used.values() for experiment in own)
            lead += f", as run in {listed(names)} on {whose_runs(list(used), study)}"
        if not study.settings.report.show_identifiers:
            text = without_identifiers(text)  # a comment may still name the old target
        listing = code_block(text.rstrip(), '.ini shortcodes="false"')
        screen += [block("lead", escape(lead)), folded("The file", listing)]
        options = [line for line in text.splitlines() if line.strip()[:1] not in ("", ";", "#")]
        paper.append(f"{strong(lead + '.')} {escape(' · '.join(options))}")
    if not users:
        return ""
    return blocks(only_in("html", blocks(*screen)), only_in("typst", block("note", blocks(*paper))))


def index_section(drawn: Sequence[SavedExhibit], anchors: Sequence[str]) -> str:
    by_id = {each.id: each for each in drawn}
    printed = [by_id[name] for name in dict.fromkeys(anchors) if name in by_id]
    rows = pd.DataFrame({"Exhibit": e.id, "Title": link(e.title, e.id, anchors)} for e in printed)
    names = " · ".join(f"[{each.id}](#{each.id})" for each in printed)
    if not printed:
        return ""
    return blocks(folded("All exhibits", table(rows)), only_in("typst", block("note", names)))
