"""Draws exhibits to files, and records what became of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from math import ceil
from pathlib import Path

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, Exhibit, ExperimentResults, View
from drivelab.analysis.phrases import basis_line, standing
from drivelab.charts.chart import NARROW_IN, Chart
from drivelab.charts.lines import LineChart
from drivelab.charts.style import PALETTE, save
from drivelab.results.conclusions import (
    EXHIBITS_FOLDER,
    Availability,
    Conclusions,
    SavedExhibit,
    SavedView,
)
from drivelab.results.csv_file import write_csv
from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, ExperimentResult, Study, stacked
from drivelab.results.texts import Texts, read_texts
from drivelab.system.errors import described
from drivelab.values.flags import Flag

_MOST_TOLD, _LONGEST_FILE_NAME = 3, 60


@dataclass(frozen=True)
class Prepared:
    """An exhibit in memory, as the report shows it."""

    content: Content | None
    shown: list[DriveRun] = field(default_factory=list)
    missing: dict[DriveRun, str] = field(default_factory=dict)


def with_exhibits(
    conclusions: Conclusions, study: Study, exhibits: Sequence[Exhibit | Background], folder: Path
) -> Conclusions:
    """An exhibit that cannot be drawn says so, and costs no other."""
    saved, faults, texts = [], list(conclusions.faults), read_texts(study.settings)
    folder.mkdir(parents=True, exist_ok=True)
    for exhibit in exhibits:
        title = texts.title(exhibit.id)
        try:
            prepared = prepare(study, conclusions.experiment, exhibit, texts)
            one = _saved(study, exhibit.id, title, prepared, folder, conclusions.findings)
        except OSError:
            raise
        except Exception as error:
            faults.append(f"The exhibit `{exhibit.id}` could not be drawn: {described(error)}")
            failed = Prepared(None, missing=dict.fromkeys(study.drive_runs, faults[-1]))
            one = _saved(study, exhibit.id, title, failed, folder, ())
        saved.append(replace(one, is_background=isinstance(exhibit, Background)))
    return replace(conclusions, exhibits=saved, faults=faults)


def prepare(study: Study, experiment: str, exhibit: Exhibit | Background, texts: Texts) -> Prepared:
    if isinstance(exhibit, Background):
        missing = {each: why for each in study.drive_runs if (why := exhibit.needs(each))}
        shown = [each for each in study.drive_runs if exhibit.of_drives and each not in missing]
        content = exhibit.draw(study)
        views = [(view, shown) for view in content.views]
    else:
        missing = {drive_run: drive_run.why_missing(experiment) for drive_run in study.drive_runs}
        reasons = {result: exhibit.why_unavailable(result) for result in study.results(experiment)}
        results = [result for result, reason in reasons.items() if not reason]
        shown = list(dict.fromkeys(result.drive_run for result in results))
        missing |= {result.drive_run: reason for result, reason in reasons.items() if reason}
        if not results:
            return Prepared(None, missing=missing)
        content = exhibit.draw(results)
        views = [
            (_with_own_text(exhibit, view, some), [each.drive_run for each in some])
            for view, some in _uncrowded(exhibit, content, results)
        ]
    title, scaled = texts.title(exhibit.id), _on_one_scale([view for view, _ in views])
    finished = [
        part
        for view, (_, drives) in zip(scaled, views, strict=True)
        for part in _with_header(view, title, [view.drive_run] if view.drive_run else drives)
    ]
    data = stacked([content.data, published.quoted_rows(texts.exhibit(exhibit.id).article or "")])
    return Prepared(replace(content, views=finished, data=data), shown, missing)


def _uncrowded(
    exhibit: Exhibit, content: Content, results: ExperimentResults
) -> Iterator[tuple[View, ExperimentResults]]:
    """Each view with its results. With more drives than colours, their lines get several charts."""
    is_shared = all(isinstance(v.body, LineChart) and not v.drive_run for v in content.views)
    count = ceil(len(results) / len(PALETTE)) if is_shared else 1
    for number, some in enumerate(batched(results, ceil(len(results) / count)), 1):
        for view in exhibit.draw(some).views if count > 1 else content.views:
            own = [each for each in some if view.drive_run in (None, each.drive_run)]
            yield _part(view, number, count), own


def _part(view: View, number: int, count: int) -> View:
    name = f"{view.tab}, part" if view.tab else "Part"
    return replace(view, tab=f"{name} {number} of {count}") if count > 1 else view


def _on_credits(result: ExperimentResult) -> str | None:
    """A story would credit the drive with the difference between the volume's two speeds."""
    if result.drive_run.record.caps.burst and Flag.BURST in result.flags():
        return f"{result.title} had burst credits here. Figures that mix two speeds are left out."
    return None


def _with_own_text(exhibit: Exhibit, view: View, results: ExperimentResults) -> View:
    # A form's own stories give way to its remarks on where the subject stands.
    has_subject = any(each.drive_run.is_subject for each in results)
    stories = {} if has_subject and any(view.remarks) else dict(view.stories)
    for each in results if exhibit.story or view.stories else ():
        if story := _on_credits(each) or (exhibit.story and exhibit.story(each)):
            stories[each.drive_run] = story
    if exhibit.ranked_by:
        words, select = exhibit.ranked_by
        found = {each.drive_run: own[0] for each in results if (own := select(each))}
        view = replace(view, remarks=[standing(words, found)])
    return replace(view, stories=stories)


def _on_one_scale(views: Sequence[View]) -> Iterator[View]:
    """Tabs share their axes, except that emulated drives would be lost beside real ones."""

    def kind(view: View) -> str | None:
        return view.drive_run.kind_of_rival if view.drive_run else None

    for view in views:
        alike = [v.body for v in views if isinstance(v.body, Chart) and kind(v) == kind(view)]
        body = view.body.on_scale_of(alike) if isinstance(view.body, Chart) else view.body
        yield replace(view, body=body)


def _with_header(view: View, title: str, drives: Sequence[DriveRun]) -> list[View]:
    """A chart that is taller than a page is split, and its sentences follow the last part."""
    basis = basis_line(drives, view.extra_bases)
    if not isinstance(view.body, Chart):
        return [replace(view, key=f"{view.key} {basis}.".strip())]
    *first, last = replace(view.body, title=title, basis=basis).parts()
    parts = [*(View(each, view.tab, view.drive_run) for each in first), replace(view, body=last)]
    return [_part(each, number, len(parts)) for number, each in enumerate(parts, 1)]


def _saved(
    study: Study, id: str, title: str, prepared: Prepared, folder: Path, found: Sequence[Finding]
) -> SavedExhibit:
    content, shown = prepared.content, prepared.shown
    views, availability = [], []
    if content:
        write_csv(content.data, folder / f"{id}.csv")
        for view, stem in zip(content.views, _stems(id, content.views), strict=True):
            views.append(_save(study, view, title, folder / stem))
    for drive_run in study.drive_runs:
        whose = drive_run.key
        if drive_run in shown:
            own = next((view for view in views if (view.drive, view.run) == whose), views[0])
            availability.append(Availability(*whose, drive_run.basis, file=own.file))
        elif reason := prepared.missing.get(drive_run):
            availability.append(Availability(*whose, drive_run.basis, reason=reason))
    if content and not shown:
        basis = content.views[0].extra_bases[0]
        availability.append(Availability("", "", basis, file=views[0].file))
    if not content:
        return SavedExhibit(id, availability)
    beside_article = published.counterparts(id, content.data, found, shown)
    return SavedExhibit(id, availability, views, content.credit, beside_article)


def _stems(name: str, views: Sequence[View]) -> list[str]:
    """Each view's file is named after its tab, and numbered too if that does not tell it apart."""
    if len(views) == 1:
        return [name]
    tabs = ["-".join(re.findall("[a-z0-9]+", view.tab.lower())) for view in views]
    tabs = [tab[:_LONGEST_FILE_NAME].strip("-") for tab in tabs]
    if all(tabs) and len(set(tabs)) == len(tabs):
        return [f"{name}-{tab}" for tab in tabs]
    return [f"{name}-{number}-{tab}".strip("-") for number, tab in enumerate(tabs, 1)]


def _sentences(view: View) -> tuple[list[str], list[str]]:
    """The sentences shown under a view, and the others. The drive under review comes first."""
    told = [each for each in view.stories if each.is_subject] or list(view.stories)
    told = told if len(told) <= _MOST_TOLD else []
    first = [*view.remarks, *(view.stories[each] for each in told)]
    rest = [story for each, story in view.stories.items() if each not in told]
    return list(filter(None, first)), list(filter(None, rest))


def save_chart(chart: Chart, stem: Path, formats: Sequence[str]) -> None:
    """Save a chart in these formats, and in the versions that the report needs."""
    figure = chart.figure()
    for suffix in dict.fromkeys(["svg", *formats]):
        save(figure, Path(f"{stem}.{suffix}"))
    if chart.can_narrow:
        save(chart.figure(NARROW_IN), Path(f"{stem}.narrow.svg"))
    if isinstance(chart, LineChart) and chart.can_zoom:
        Path(f"{stem}.zoom.json").write_text(chart.for_zoom(), "utf-8")


def _save(study: Study, view: View, title: str, stem: Path) -> SavedView:
    drive, run = view.drive_run.key if view.drive_run else ("", "")
    cells = []
    if isinstance(view.body, pd.DataFrame):
        title = ": ".join(filter(None, [title, view.tab]))
        Path(f"{stem}.md").write_text(plain_markdown(title, view.body, view.key), "utf-8")
        rows = [view.body.columns, *view.body.itertuples(index=False, name=None)]
        cells = [list(map(str, row)) for row in rows]
    else:
        save_chart(view.body, stem, study.settings.report.figures)
    file = f"{EXHIBITS_FOLDER}/{stem.name}.{'md' if cells else 'svg'}"
    return SavedView(view.tab, file, drive, run, cells, view.key, *_sentences(view))


_MARKDOWN_SIGNS = re.compile(r"[\\`*_~|<>\[\]&$]")


def plain_markdown(title: str, table: pd.DataFrame, note: str) -> str:
    """A pipe table under its title, as any site that takes Markdown shows it."""

    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(map(_as_text, cells)) + " |"

    rows = [line(table.columns), "|" + " --- |" * len(table.columns), *map(line, table.to_numpy())]
    return "\n".join([f"**{_as_text(title)}**", "", *rows, "", _as_text(note), ""])


def _as_text(cell: object) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(str(cell).split()))
