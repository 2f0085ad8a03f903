"""Draws exhibits to files, and records what became of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from math import ceil
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from drivelab.analysis import published
from drivelab.analysis.counterparts import counterparts
from drivelab.analysis.exhibit import Background, Content, Exhibit, View
from drivelab.analysis.phrases import basis_line, grouped
from drivelab.analysis.remarks import better_in_words, standing, what_stands_out
from drivelab.analysis.tables import plain_markdown
from drivelab.charts.axes import share_axes
from drivelab.charts.bars import BarChart
from drivelab.charts.header import Header, header_of, set_header
from drivelab.charts.narrow import can_narrow, narrowed
from drivelab.charts.style import PALETTE, save
from drivelab.charts.zoom import zoomable
from drivelab.results.conclusions import (
    EXHIBITS_FOLDER,
    Availability,
    Conclusions,
    SavedExhibit,
    SavedView,
)
from drivelab.results.csv_file import write_csv
from drivelab.results.findings import Better, Finding
from drivelab.results.study import DriveRun, ExperimentResult, Study, stacked
from drivelab.runtime.errors import described
from drivelab.values.flags import Flag

_LONGEST_FILE_NAME = 60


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
    saved, faults = [], list(conclusions.faults)
    folder.mkdir(parents=True, exist_ok=True)
    for exhibit in exhibits:
        try:
            prepared = prepare(study, conclusions.experiment, exhibit)
            saved.append(_saved(study, exhibit, prepared, folder, conclusions.findings))
        except OSError:
            raise
        except Exception as error:
            faults.append(f"The exhibit `{exhibit.id}` could not be drawn: {described(error)}")
            failed = Prepared(None, missing=dict.fromkeys(study.drive_runs, faults[-1]))
            saved.append(_saved(study, exhibit, failed, folder, ()))
    return replace(conclusions, exhibits=saved, faults=faults)


def prepare(study: Study, experiment: str, exhibit: Exhibit | Background) -> Prepared:
    if isinstance(exhibit, Background):
        missing = {each: why for each in study.drive_runs if (why := exhibit.needs(each))}
        shown = [each for each in study.drive_runs if exhibit.of_drives and each not in missing]
        content = exhibit.draw(study)
        views = _finished(study, exhibit, content, content.views, shown)
    else:
        missing = {drive_run: drive_run.why_missing(experiment) for drive_run in study.drive_runs}
        reasons = {result: exhibit.why_unavailable(result) for result in study.results(experiment)}
        results = [result for result, reason in reasons.items() if not reason]
        shown = list(dict.fromkeys(result.drive_run for result in results))
        missing |= {result.drive_run: reason for result, reason in reasons.items() if reason}
        if not results:
            return Prepared(None, missing=missing)
        content = _with_own_text(exhibit, exhibit.draw(results), results)
        _share_between_runs(content.views)
        views = _uncrowded(study, exhibit, content, results)
    data = stacked([content.data, published.quoted_rows(exhibit.article)])
    return Prepared(replace(content, views=views, data=data), shown, missing)


def _on_credits(result: ExperimentResult) -> str | None:
    """A story would credit the drive with the difference between the volume's two speeds."""
    if result.drive_run.record.caps.burst and Flag.BURST in result.flags():
        return f"{result.title} had burst credits here. Figures that mix two speeds are left out."
    return None


def _with_own_text(exhibit: Exhibit, content: Content, results: list[ExperimentResult]) -> Content:
    if exhibit.story:
        stories: dict[DriveRun, str] = {}
        for result in results:
            told = [stories.get(result.drive_run), _on_credits(result) or exhibit.story(result)]
            stories[result.drive_run] = " ".join(filter(None, told))
        told_of = {drive_run: story for drive_run, story in stories.items() if story}
        content = replace(content, stories={**content.stories, **told_of})
    if exhibit.ranked_by:
        words, select = exhibit.ranked_by
        found = {each.drive_run: own[0] for each in results if (own := select(each))}
        content = replace(content, remarks=[standing(words, found)])
    return content


def _share_between_runs(views: Sequence[View]) -> None:
    """A drive's figures from before and after get the same axes."""
    by_run = grouped(
        (v.drive_run, v.body) for v in views if v.drive_run and isinstance(v.body, Figure)
    )
    for runs in grouped((each.record.drive, each) for each in by_run).values():
        for figures in zip(*(by_run[each] for each in runs), strict=False) if runs[1:] else ():
            share_axes(figures)


def _is_shared(view: View) -> bool:
    """Whether it tells drives apart by colour alone."""
    is_figure = isinstance(view.body, Figure) and not isinstance(view.body, BarChart)
    return is_figure and view.drive_run is None


def _uncrowded(
    study: Study, exhibit: Exhibit, content: Content, results: list[ExperimentResult]
) -> list[View]:
    """With more drives than colours, a chart of them all becomes several."""
    shown = [result.drive_run for result in results]
    if len(results) <= len(PALETTE) or not any(map(_is_shared, content.views)):
        return _finished(study, exhibit, content, content.views, shown)
    others = [view for view in content.views if not _is_shared(view)]
    views, count = (
        _finished(study, exhibit, content, others, shown),
        ceil(len(shown) / len(PALETTE)),
    )
    for number, some in enumerate(batched(results, ceil(len(results) / count)), 1):
        part = exhibit.draw(some)
        shared = [_part(view, view.body, number, count) for view in part.views if _is_shared(view)]
        views += _finished(study, exhibit, part, shared, [result.drive_run for result in some])
    return views


def _part(view: View, body: Figure | pd.DataFrame, number: int, count: int) -> View:
    name = f"{view.tab}, part" if view.tab else "Part"
    return replace(view, body=body, tab=f"{name} {number} of {count}") if count > 1 else view


def _title(study: Study, exhibit: Exhibit | Background) -> str:
    own = study.settings.report.exhibits.get(exhibit.id)
    return (own and own.title) or exhibit.title


def _finished(
    study: Study,
    exhibit: Exhibit | Background,
    content: Content,
    views: Sequence[View],
    shown: Sequence[DriveRun],
) -> list[View]:
    """Each figure gets its header, and a bar chart that is taller than a page is split."""
    way = better_in_words(exhibit.better if isinstance(exhibit, Exhibit) else Better.NEITHER)
    finished = []
    for view in views:
        if isinstance(view.body, Figure):
            extra_bases = content.extra_bases if view.extra_bases is None else view.extra_bases
            basis = basis_line([view.drive_run] if view.drive_run else shown, extra_bases)
            subtitle = f"{header_of(view.body).subtitle} {way}".strip()
            set_header(view.body, Header(_title(study, exhibit), subtitle, basis))
        parts = view.body.parts() if isinstance(view.body, BarChart) else [view.body]
        finished += [_part(view, part, number, len(parts)) for number, part in enumerate(parts, 1)]
    return finished


def _saved(
    study: Study,
    exhibit: Exhibit | Background,
    prepared: Prepared,
    folder: Path,
    findings: Sequence[Finding],
) -> SavedExhibit:
    content, shown = prepared.content, prepared.shown
    views = list(_save(study, exhibit, content, shown, folder)) if content else []
    availability = []
    for drive_run in study.drive_runs:
        whose = drive_run.key
        if drive_run in shown:
            own = next((view for view in views if (view.drive, view.run) == whose), views[0])
            availability.append(Availability(*whose, drive_run.basis, file=own.file))
        elif reason := prepared.missing.get(drive_run):
            availability.append(Availability(*whose, drive_run.basis, reason=reason))
    saved = SavedExhibit(exhibit.id, _title(study, exhibit), exhibit.caption, availability, views)
    saved = replace(saved, is_background=isinstance(exhibit, Background))
    if not content:
        return saved
    if not shown:
        availability.append(Availability("", "", content.extra_bases[0], file=views[0].file))
    remarks, details = what_stands_out(content.remarks, content.stories, shown)
    return replace(
        saved,
        basis=basis_line(shown, content.extra_bases) if any(v.cells for v in views) else "",
        credit=content.credit,
        remarks=remarks,
        details=details,
        counterparts=counterparts(exhibit.id, content.data, findings, shown),
        article=published.quoted(exhibit.article),
    )


def _stems(name: str, views: Sequence[View]) -> list[str]:
    """Each view's file is named after its tab, and numbered too if that does not tell it apart."""
    if len(views) == 1:
        return [name]
    tabs = ["-".join(re.findall("[a-z0-9]+", view.tab.lower())) for view in views]
    tabs = [tab[:_LONGEST_FILE_NAME].strip("-") for tab in tabs]
    if all(tabs) and len(set(tabs)) == len(tabs):
        return [f"{name}-{tab}" for tab in tabs]
    return [f"{name}-{number}-{tab}".strip("-") for number, tab in enumerate(tabs, 1)]


def _save(
    study: Study,
    exhibit: Exhibit | Background,
    content: Content,
    shown: Sequence[DriveRun],
    folder: Path,
) -> Iterator[SavedView]:
    write_csv(content.data, folder / f"{exhibit.id}.csv")
    for view, stem in zip(content.views, _stems(exhibit.id, content.views), strict=True):
        whose = view.drive_run.key if view.drive_run else ("", "")
        if isinstance(view.body, pd.DataFrame):
            title = ": ".join(filter(None, [_title(study, exhibit), view.tab]))
            basis = basis_line([view.drive_run] if view.drive_run else shown, content.extra_bases)
            (folder / f"{stem}.md").write_text(plain_markdown(title, view.body, basis), "utf-8")
            rows = [view.body.columns, *view.body.itertuples(index=False, name=None)]
            cells = [list(map(str, row)) for row in rows]
            yield SavedView(view.tab, f"{EXHIBITS_FOLDER}/{stem}.md", *whose, cells=cells)
            continue
        for suffix in dict.fromkeys(["svg", *study.settings.report.figures]):
            save(view.body, folder / f"{stem}.{suffix}")
        if view.is_series:
            (folder / f"{stem}.zoom.json").write_text(zoomable(view.body), "utf-8")
        if can_narrow(view.body):
            save(narrowed(view.body), folder / f"{stem}.narrow.svg")
        yield SavedView(view.tab, f"{EXHIBITS_FOLDER}/{stem}.svg", *whose)
