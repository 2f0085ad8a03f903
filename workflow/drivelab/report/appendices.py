"""The appendices: machine, health, settings, job files, the index, and what is missing."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import batched

import pandas as pd

from drivelab.analysis.phrases import attributed, grouped, in_sentence
from drivelab.report.first_page import FirstPage
from drivelab.report.markdown import (
    Marked,
    block,
    blocks,
    bullets,
    code_block,
    escape,
    folded,
    link,
    only_in,
    prose,
    table,
)
from drivelab.report.sections import method_text, who, whose_runs
from drivelab.results.conclusions import Conclusions
from drivelab.results.study import DriveRun, Study
from drivelab.system.versions import main_versions
from drivelab.values.identifiers import without_identifiers
from drivelab.values.units import format_size
from drivelab.values.words import counted, listed

_MOST_COLUMNS = 4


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
    return bullets([*lines, f"This report was made with {tools}."])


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
    notes = [
        (note, drive_run.title)
        for drive_run in study.drive_runs
        for note in [*drive_run.facts.notes, *drive_run.record.notes]
    ]
    return blocks(
        table(pd.DataFrame(rows)) if rows else "",
        bullets(attributed(notes, len(study.drive_runs))),
    )


def _settings_tables(parameters: Sequence[tuple[dict[str, str], str]]) -> str:
    """A column for each set of settings, with the drives that had it."""
    sets = grouped((tuple(own.items()), title) for own, title in parameters)
    columns = [
        pd.Series(dict(own), name=who(titles, 0) if len(sets) > 1 else "Value")
        for own, titles in sets.items()
    ]
    frames = (pd.concat(some, axis=1).fillna("–") for some in batched(columns, _MOST_COLUMNS))
    return blocks(
        *(table(each.reset_index(names="Setting", allow_duplicates=True)) for each in frames)
    )


def settings_section(page: FirstPage, conclusions: Sequence[Conclusions]) -> str:
    """Each experiment's method and parameters."""
    parts = [
        blocks(
            f"### {escape(page.texts.test(each.experiment))} {{#method-{each.experiment}}}",
            method_text(page.study, each),
            folded("Every setting", _settings_tables(each.parameters)),
        )
        for each in conclusions
        if each.experiment and page.study.results(each.experiment)
    ]
    threshold = page.study.settings.analysis.outlier_threshold
    opening = (
        "Every interval is a 95% interval, and covers this run only. An outlier lies more than "
        f"{threshold:g} times the usual scatter from its neighbours."
    )
    return blocks(block("opening #methods", opening), *parts) if parts else ""


def jobs_section(study: Study, experiments: Collection[str]) -> str:
    results = [each for each in study.results() if each.setup.experiment in experiments]
    users = grouped((job, result) for result in results for job in result.setup.jobs.items())
    versions, parts = Counter(name for name, _ in users), []
    for name, text in sorted(users):
        lead = name
        if versions[name] > 1:
            used = grouped((each.drive_run.title, each.name) for each in users[name, text])
            tests = dict.fromkeys(experiment for own in used.values() for experiment in own)
            lead += f", as run in {listed(tests)} on {whose_runs(list(used), study)}"
        if not study.settings.report.show_identifiers:
            text = without_identifiers(text)  # a comment may still name the old target
        listing = code_block(text.rstrip(), '.ini shortcodes="false"')
        parts += [
            block("lead", escape(lead)),
            folded("The file", listing),
            only_in("typst", listing),
        ]
    return blocks(*parts)


def index_section(page: FirstPage, printed: Sequence[str]) -> str:
    rows = (
        {"Exhibit": link(page.texts.title(name), name, printed), "Name": name} for name in printed
    )
    return table(pd.DataFrame(rows)) if printed else ""


_NOT_RUN = "Not run. Add to `experiments`."
_NOT_IMPORTED = "No imported job has these workloads. Measure the drive itself."

type Gap = tuple[DriveRun, str, str]
"""Whose it is, what is missing, and why."""


def _gaps(page: FirstPage, each: Conclusions, wanted: Collection[str]) -> Iterator[Gap]:
    study = page.study
    tried = {result.drive_run for result in study.results(each.experiment)}
    for drive_run in study.drive_runs if each.experiment else []:
        record = drive_run.record
        for name in drive_run.names_under(each.experiment):
            what = f"{in_sentence(page.texts.test(each.experiment))} (`{name}`)"
            if name in record.missing:
                yield drive_run, what, record.missing[name]
            elif not tried:
                reason = _NOT_IMPORTED if drive_run.listed.imported else _NOT_RUN
                yield drive_run, what, reason
    for drawn in each.exhibits:
        shows_none = not any(one.drive and one.file for one in drawn.availability)
        for outcome in (one for one in drawn.availability if one.reason):
            drive_run = study.whose(outcome)
            if drawn.id in wanted and (shows_none if drawn.is_background else drive_run in tried):
                yield drive_run, f"“{page.texts.title(drawn.id)}”", outcome.reason
    own = {one.claim for one in each.verdicts if not one.is_evidence}
    for one in (one for one in page.verdicts if one.claim in own):
        if not one.is_decided and study.whose(one) in tried:
            what = f"a verdict on “{page.texts.claim(one.claim).statement}”"
            yield study.whose(one), what, f"{one.reason} {one.remedy}"
    for answer in page.answers_for(page.featured) if page.featured else ():
        if answer in each.answers and not answer.answered:
            yield study.whose(answer), answer.topic, answer.text


def missing_section(
    page: FirstPage, conclusions: Sequence[Conclusions], wanted: Collection[str]
) -> str:
    """The section on what is missing. It lists only the exhibits that are `wanted`."""
    gaps = [gap for each in conclusions for gap in _gaps(page, each, wanted)]
    rows, everyone = [], len(page.study.drive_runs)
    for reason in dict.fromkeys(why for _, _, why in gaps):
        lacking = grouped((whose.title, what) for whose, what, why in gaps if why == reason)
        for what, titles in grouped((listed(all_), t) for t, all_ in lacking.items()).items():
            row = {"Missing": Marked(prose(what[0].upper() + what[1:]))}
            row |= {"For": Marked(prose(whose_runs(titles, page.study)))} if everyone > 1 else {}
            rows.append(row | {"Why, and what would give it": Marked(prose(reason))})
    return blocks("## Not in this report {#missing}", table(pd.DataFrame(rows))) if rows else ""
