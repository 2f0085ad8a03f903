"""The forms of exhibit that recur. Each gives its chart or table, its data and its sentences."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Content, ExperimentResults, Form, Select, View
from drivelab.analysis.looks import DASHES, colour_of, look_of, own_looks
from drivelab.analysis.phrases import (
    UNKNOWN,
    amount,
    capitalised,
    contrast,
    figure_of,
    grouped,
    has_own_unit,
    peers,
    standing,
    subtitle,
)
from drivelab.charts.bars import BarChart, BarPanel, Group
from drivelab.charts.lines import Level, Line, LineChart, Look, Panel, XAxis
from drivelab.results.findings import Finding, Findings, Metric, Tag
from drivelab.results.public_tables import findings_data
from drivelab.results.study import DriveRun, ExperimentResult, labelled, stacked
from drivelab.stats.arrays import Floats, batch_means
from drivelab.values.flags import Flag
from drivelab.values.schema import Basis
from drivelab.values.units import GB, MB, format_number
from drivelab.values.words import counted

type ByDrive = dict[DriveRun, Findings]


@dataclass(frozen=True)
class FindingsForm(Form):
    select: Select
    _: KW_ONLY
    subtitle: str = ""
    """What was measured, such as the block size and depth."""
    tabs: str = ""
    """The tag with a view for each of its values."""
    for_each_drive: bool = False
    """Each drive has views of its own."""
    published: Sequence[Finding] = ()
    """The article's own figures, tagged as ours are."""

    def _known(self, result: ExperimentResult) -> Findings:
        return Findings(self.select(result)).where()

    def can_show(self, result: ExperimentResult) -> bool:
        return bool(self._known(result))

    def chosen(self, results: ExperimentResults) -> ByDrive:
        found: ByDrive = {}
        for result in results:
            found.setdefault(result.drive_run, Findings()).extend(self._known(result))
        return found

    def by_view(self, found: ByDrive) -> Iterator[tuple[str, DriveRun | None, ByDrive]]:
        """Each view's tab, its drive if it has one, and its findings."""
        whose = {run: {run: own} for run, own in found.items()} if self.for_each_drive else {}
        for drive_run, some in whose.items() or [(None, found)]:
            for tab, own in split(some, self.tabs).items():
                yield _tab_name(drive_run, str(tab)), drive_run, own

    def described(self, found: ByDrive, *, names_drive: bool) -> str:
        drive = next(iter(found)).title if names_drive else ""
        what = words(self.subtitle, every(found)[0].tag(self.tabs))
        return subtitle(drive, what, *(each.metric for each in every(found)))

    def data(self, found: ByDrive) -> pd.DataFrame:
        return findings_data([*every(found), *self.published])


def every(found: ByDrive) -> Findings:
    return Findings(one for own in found.values() for one in own)


def _values_of(tag: str, findings: Iterable[Finding]) -> list[Tag]:
    return list(dict.fromkeys(each.tag(tag) for each in findings))


def split(found: ByDrive, tag: str) -> dict[Tag, ByDrive]:
    """Group the findings by the values of a tag. With no tag, they stay in one group."""
    return {
        value: {run: some for run, own in found.items() if (some := own.where(**{tag: value}))}
        for value in _values_of(tag, every(found))
    }


def _tab_name(drive_run: DriveRun | None, part: str) -> str:
    """A tab's name. A colon follows the drive's label, since a label may hold commas."""
    return ": ".join(filter(None, [drive_run.title, part])) if drive_run else capitalised(part)


def words(*parts: Tag) -> str:
    return ", ".join(str(part) for part in parts if part != "")


@dataclass(frozen=True, kw_only=True)
class Bars(FindingsForm):
    variants: str = ""
    """The tag that tells one drive's bars apart. Drives are ranked on its first value."""
    panels: str = ""
    """The tag with a panel for each of its values."""
    notes: str = ""
    """The tag that is written beside a bar which has no variants."""
    rows: str = ""
    """The tag that names the rows of a lone drive's chart. Several drives get a panel for each."""
    neighbours: Select | None = None
    """The findings of all the charts that share this one's scale and order of drives."""
    lines_mean: str = BarChart.lines_mean

    def __call__(self, results: ExperimentResults) -> Content:
        found = self.chosen(results)
        around = FindingsForm(self.neighbours or self.select).chosen(results)
        merits = {run: (own[0].metric.better or 1) * own[0].value for run, own in around.items()}
        ranked = {run: found[run] for run in sorted(found, key=lambda run: -merits[run])}
        return Content([self._view(*v, around) for v in self.by_view(ranked)], self.data(found))

    def _view(self, tab: str, whose: DriveRun | None, found: ByDrive, around: ByDrive) -> View:
        # Emulated drives are slow by design, so beside real ones they get a scale of their own.
        kinds = grouped((run.basis == "emulated", run) for run in found)
        has_rows, panels = bool(self.rows) and len(found) == 1, []
        for is_emulated, runs in sorted(kinds.items()):
            is_apart, of_kind = is_emulated and len(kinds) > 1, {run: found[run] for run in runs}
            beside = [self._group("", run, Findings([f])) for run in runs for f in around[run]]
            for row, of_row in split(of_kind, "" if has_rows else self.rows).items():
                for name, own in split(of_row, self.panels).items():
                    groups = self._groups(own, has_rows) + ([] if is_apart else self._quoted(own))
                    heading = capitalised(words(row, name, "emulated" * is_apart))
                    label, scale = every(own)[0].metric.heading, (row, is_emulated)
                    panels.append(
                        BarPanel(groups, label, heading, scale, beside * bool(self.neighbours))
                    )
        subtitle = self.described(found, names_drive=has_rows)
        is_quoted = any(group.colour is None for panel in panels for group in panel.groups)
        return View(
            BarChart(panels, subtitle=subtitle, lines_mean=self.lines_mean),
            tab,
            whose,
            extra_bases=["published"] if is_quoted else [],
            remarks=self._remarks(found),
            stories={run: self._story(run, own) for run, own in found.items() if own[1:]},
        )

    def _groups(self, found: ByDrive, has_rows: bool) -> list[Group]:
        return [
            self._group(capitalised(str(row)) if has_rows else drive_run.title, drive_run, own)
            for row, of_row in split(found, self.rows).items()
            for drive_run, own in of_row.items()
        ]

    def _group(self, title: str, drive_run: DriveRun, own: Findings) -> Group:
        bars = {str(each.tag(self.variants or self.notes)): each.estimate for each in own}
        return Group(title, colour_of(drive_run), bars)

    def _quoted(self, found: ByDrive) -> list[Group]:
        alike = {tag: every(found)[0].tag(tag) for tag in (self.tabs, self.panels, self.rows)}
        by_drive = grouped((each.drive, each) for each in Findings(self.published).where(**alike))
        return [
            Group(f"{name} (published)", None, {str(f.tag(self.variants)): f.estimate for f in own})
            for name, own in by_drive.items()
        ]

    def _contests(self, found: ByDrive) -> Iterator[tuple[str, dict[DriveRun, Finding]]]:
        """What the drives are ranked on in each panel."""
        tags = (self.rows, self.panels)
        for key, own in grouped((tuple(map(f.tag, tags)), f) for f in every(found)).items():
            variants = _values_of(self.variants, own)
            first = Findings(own).where(**{self.variants: variants[0]})
            ranked = {run: f for run in found for f in first if (f.drive, f.run) == run.key}
            if len(peers(ranked)) > 1:
                yield words(*key, variants[0] if variants[1:] else ""), ranked

    def _remarks(self, found: ByDrive) -> list[str]:
        """The subject's best place and its worst; with no subject, the first and last panels."""

        def place(contest: tuple[str, dict[DriveRun, Finding]]) -> float:
            ranked = peers(contest[1])
            return next((n / len(ranked) for n, each in enumerate(ranked) if each.is_subject), 0)

        contests = sorted(self._contests(found), key=place)
        return [standing(*each) for each in [*contests[:1], *contests[1:][-1:]]]

    def _story(self, drive_run: DriveRun, own: Findings) -> str:
        tags = (self.rows, self.panels, self.variants)
        return contrast(drive_run, own, lambda each: f"for “{words(*map(each.tag, tags))}”")


@dataclass(frozen=True, kw_only=True)
class Table(FindingsForm):
    rows: Mapping[str, str] = field(default_factory=dict)
    """By heading, the tags that tell one drive's rows apart."""
    columns: str = "metric"
    with_intervals: Collection[Metric] = ()
    more: Mapping[str, Callable[[Findings], str]] = field(default_factory=dict)
    """Further columns, each worked out from a row's findings."""

    def __call__(self, results: ExperimentResults) -> Content:
        found = self.chosen(results)
        return Content([self._view(*each) for each in self.by_view(found)], self.data(found))

    def _view(self, tab: str, whose: DriveRun | None, found: ByDrive) -> View:
        with_interval = [each for each in every(found) if each.metric in self.with_intervals]
        key = "Brackets hold 95% intervals." * any(f.estimate.has_interval for f in with_interval)
        bases: list[Basis] = ["published"] if self.published else []
        return View(self._table(found), tab, whose, extra_bases=bases, key=key)

    def _table(self, found: ByDrive) -> pd.DataFrame:
        owners = [(drive_run.title, each) for drive_run, own in found.items() for each in own]
        owners += [(f"{each.drive} (published)", each) for each in self.published]
        by_row = grouped(
            ((title, *map(each.tag, self.rows.values())), each) for title, each in owners
        )
        rows = [self._row(key, Findings(own)) for key, own in by_row.items()]
        headings = dict.fromkeys(map(self._heading, [*every(found), *self.published]))
        # A drive's own tab names it.
        columns = [*([] if self.for_each_drive else ["Drive"]), *self.rows, *headings, *self.more]
        return pd.DataFrame(rows, columns=columns).replace("", None).fillna(UNKNOWN)

    def _row(self, key: tuple[Tag, ...], own: Findings) -> dict[str, str]:
        names = dict(zip(["Drive", *self.rows], map(str, key), strict=True))
        figures = {self._heading(each): self._cell(each) for each in own}
        return names | figures | {heading: write(own) for heading, write in self.more.items()}

    def _heading(self, finding: Finding) -> str:
        metric = finding.metric
        if self.columns != "metric":
            return capitalised(str(finding.tag(self.columns)))
        return metric.label if has_own_unit(finding) else metric.heading

    def _cell(self, finding: Finding) -> str:
        if finding.basis == "published":
            unit = finding.metric.unit if has_own_unit(finding) else ""
            return f"{finding.value:,g} {unit}".strip()
        if has_own_unit(finding):
            return figure_of(finding)
        if finding.metric in self.with_intervals:
            return amount(finding.estimate)
        is_count = float(finding.value).is_integer() and finding.value < 100
        return f"{finding.value:.0f}" if is_count else format_number(finding.value)


def _label_and_look(
    drive_run: DriveRun, name: Tag, names: Sequence[Tag], is_alone: bool, with_markers: bool = False
) -> tuple[str, Look]:
    """A lone drive's lines differ in colour. Among several drives, they differ in dashes."""
    place = names.index(name)
    if is_alone:
        looks = own_looks(drive_run, len(names), with_markers=with_markers)
        return capitalised(str(name)), looks[place]
    look = look_of(drive_run, with_markers=with_markers)
    dashes = DASHES[place % len(DASHES)] if names[1:] else look.dashes
    return _tab_name(drive_run, str(name)), replace(look, dashes=dashes)


def _is_host_limited(finding: Finding) -> bool:
    return bool(finding.flags & {Flag.CPU_BOUND, Flag.DEPTH_NOT_REACHED})


def with_workers(count: str) -> str:
    return f"with {counted(int(count), 'worker')}"


def _plain(value: Tag) -> str:
    return format_number(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True, kw_only=True)
class Curves(FindingsForm):
    x: str
    """The tag that is swept. A line joins its points in the order in which they are selected."""
    x_label: str
    point: str | Callable[[str], str] = "at {}"
    """How a sentence names a value of it, such as `at depth {}`."""
    x_text: Callable[..., str] = _plain
    spacing: Literal["linear", "log", "even"] = "linear"
    ticks_at_points: bool = True
    lines: str = ""
    """The tag that tells one drive's lines apart."""
    panels: str = "metric"
    fewest_points: int = 2
    model: Callable[[ExperimentResult], tuple[Floats, Floats] | None] = lambda _: None
    """A drive's curve as theory has it, drawn dashed."""
    hollow: tuple[Callable[[Finding], bool], str] = (_is_host_limited, "Limited by the computer")
    """Which points are hollow, and what that means."""

    def can_show(self, result: ExperimentResult) -> bool:
        return len(_values_of(self.x, self._known(result))) >= self.fewest_points

    def __call__(self, results: ExperimentResults) -> Content:
        found = self.chosen(results)
        views = [self._view(*each, results) for each in self.by_view(found)]
        return Content(views, self.data(found))

    def _view(
        self, tab: str, whose: DriveRun | None, found: ByDrive, results: ExperimentResults
    ) -> View:
        swept = _values_of(self.x, every(found))
        places = {x: n if self.spacing == "even" else float(x) for n, x in enumerate(swept)}
        names, is_alone = _values_of(self.lines, every(found)), len(found) == 1
        levels = [Level(f"{each.drive} (published)", each.value) for each in self.published]
        models = [
            Line("By formula", Look(look_of(each.drive_run).colour, "--", is_thin=True), *curve)
            for each in results
            if each.drive_run in found and (curve := self.model(each))
        ]
        panels, by_panel = [], split(found, self.panels)
        for name, some in by_panel.items():
            lines = []
            for (run, own), line in product(some.items(), names):
                if points := own.where(**{self.lines: line}):
                    label, look = _label_and_look(run, line, names, is_alone, with_markers=True)
                    lines.append(self._line(label, look, points, places))
            title, metric = capitalised(str(name)), every(some)[0].metric
            if self.panels == "metric" and len(by_panel) == 1:
                title = ""
            heading = metric.unit if title == metric.label else metric.heading
            panels.append(Panel(heading, lines + models, title, levels, log_y=None))
        ticks = {at: self.x_text(x) for x, at in places.items() if self.ticks_at_points}
        x_axis = XAxis(self.x_label, self.spacing == "log", ticks)
        subtitle = self.described(found, names_drive=is_alone)
        bases: dict[Basis, object] = {"published": levels, "modelled": models}
        return View(
            LineChart(panels, x_axis, subtitle=subtitle, hollow_means=self.hollow[1]),
            tab,
            whose,
            extra_bases=[basis for basis, shown in bases.items() if shown],
            remarks=list(self._remarks(found)),
            stories={run: self._story(run, own) for run, own in found.items()},
        )

    def _line(self, label: str, look: Look, points: Findings, places: dict[Tag, float]) -> Line:
        x = np.array([places[each.tag(self.x)] for each in points], float)
        y, low, high = np.array([(each.value, *each.estimate.shown_ends) for each in points]).T
        hollow = [self.hollow[0](each) for each in points]
        return Line(label, look, x, y, (low, high), hollow)

    def _curves(self, own: Findings) -> dict[str, list[Finding]]:
        """One drive's curves by name. If each metric has a panel, only the first metric's."""
        own = own.where(own[0].metric) if self.panels == "metric" else own
        tags = [t for t in (self.panels, self.lines) if len(_values_of(t, own)) > 1]
        return grouped((words(*map(each.tag, tags)), each) for each in own)

    def _at(self, point: Finding) -> str:
        text = self.x_text(point.tag(self.x))
        return self.point(text) if callable(self.point) else self.point.format(text)

    def _story(self, drive_run: DriveRun, own: Findings) -> str:
        return " ".join(
            f"{capitalised(name)}: " * bool(name) + contrast(drive_run, points, self._at)
            for name, points in list(self._curves(own).items())[:2]
        )

    def _remarks(self, found: ByDrive) -> Iterator[str]:
        """Who leads at the far end of each curve that all the drives have."""
        curves = {drive_run: self._curves(own) for drive_run, own in found.items()}
        for name, points in list(next(iter(curves.values())).items())[:2]:
            for point in reversed(points):
                level = {
                    drive_run: each
                    for drive_run, own in curves.items()
                    for each in own.get(name, [])
                    if each.tag(self.x) == point.tag(self.x)
                }
                if len(level) == len(found):
                    yield standing(f"{name} {self._at(point)}".strip(), level)
                    break


_MOST_AMONG_OTHERS = 400
_LONG_SERIES = 50
_WIDE_RANGE = 30


@dataclass(frozen=True)
class XScale:
    words: str
    column: str
    units: Mapping[str, float] = field(default_factory=lambda: {"MB": MB, "GB": GB})
    """The largest of which there are two or more is used."""
    log: bool = False


TIME = XScale("Time", "time_s", {"s": 1, "h": 3600})


@dataclass(frozen=True, eq=False)
class Timeline:
    """Places on the x axis are in the unit of the scale's column."""

    metric: Metric
    x: Floats
    y: Floats
    name: str = ""
    """Traces of one name share a colour."""
    _: KW_ONLY
    tab: str = ""
    panel: str = ""
    """Named panels stand side by side. A further metric gets a panel beneath."""
    levels: Sequence[Level] = ()
    marks: Mapping[str, float] = field(default_factory=dict)
    rests: Sequence[tuple[float, float]] = ()
    story: str = ""
    """What it means. It stands under the tab that shows it."""


type _Owned = tuple[DriveRun, Timeline]


@dataclass(frozen=True)
class OverTime(Form):
    traces: Callable[[ExperimentResult], Iterable[Timeline]]
    x: XScale = TIME
    _: KW_ONLY
    subtitle: str = ""
    together: bool = False
    """All drives in one chart. Otherwise each has its own."""
    dots: bool = False
    log_y: bool | None = None

    def can_show(self, result: ExperimentResult) -> bool:
        return any(len(trace.x) > 1 for trace in self.traces(result))

    def __call__(self, results: ExperimentResults) -> Content:
        every = [
            (result.drive_run, _thinned(trace) if self.together else trace)
            for result in results
            for trace in self.traces(result)
            if len(trace.x)
        ]
        by_view: dict[tuple[DriveRun | None, str], list[_Owned]] = {}
        for drive_run, trace in every:
            key = None if self.together else drive_run, trace.tab
            by_view.setdefault(key, []).append((drive_run, trace))
        views = [self._view(whose, tab, own, every) for (whose, tab), own in by_view.items()]
        return Content(views, stacked(self._data(*each) for each in every))

    def _data(self, drive_run: DriveRun, trace: Timeline) -> pd.DataFrame:
        points = pd.DataFrame({self.x.column: trace.x, trace.metric.column: trace.y})
        return labelled(points, drive_run, series=words(trace.tab, trace.panel, trace.name))

    def _view(
        self, whose: DriveRun | None, tab: str, own: list[_Owned], every: list[_Owned]
    ) -> View:
        start, ends = min(t.x[0] for _, t in own), [float(t.x[-1]) for _, t in own]
        # Tabs that share their axes need one unit.
        alike = [t for run, t in every if not whose or run.kind_of_rival == whose.kind_of_rival]
        fitting = [p for p in self.x.units.items() if 2 * p[1] <= max(t.x[-1] for t in alike)]
        unit, size = fitting[-1] if fitting else next(iter(self.x.units.items()))
        drive_runs = list(dict.fromkeys(drive_run for drive_run, _ in own))
        names, is_alone = list(dict.fromkeys(t.name for _, t in own)), len(drive_runs) == 1
        by_panel = grouped(((trace.metric, trace.panel), (run, trace)) for run, trace in own)
        panels = [self._panel(some, names, size, is_alone) for some in by_panel.values()]
        is_log = self.x.log or (self.together and max(ends) > _WIDE_RANGE * min(ends) > 0)
        first = 0.99 * start if is_log or start > max(ends) / 2 else 0
        limits = (first / size, 1.01 * max(ends) / size)
        label = f"{self.x.words} ({unit})" if unit else self.x.words
        alone = drive_runs[0].title if is_alone else ""
        chart = LineChart(
            panels,
            XAxis(label, is_log, limits=None if is_log and not start else limits),
            subtitle=subtitle(alone, words(tab, self.subtitle), own[0][1].metric),
            can_zoom=not self.x.log and any(len(trace.x) >= _LONG_SERIES for _, trace in own),
        )
        told = grouped((run, trace.story) for run, trace in own if trace.story)
        stories = {run: " ".join(sentences) for run, sentences in told.items()}
        return View(chart, _tab_name(whose, tab), whose, stories=stories)

    def _panel(self, own: list[_Owned], names: list[str], size: float, is_alone: bool) -> Panel:
        lines, traces = [], [trace for _, trace in own]
        for drive_run, trace in own:
            label, look = _label_and_look(drive_run, trace.name, names, is_alone)
            look = replace(look, dashes="") if self.dots else look
            lines.append(Line(label, look, trace.x / size, trace.y))
        return Panel(
            traces[0].metric.heading,
            lines,
            title=capitalised(traces[0].panel),
            levels=[
                replace(level, ends=level.ends and (level.ends[0] / size, level.ends[1] / size))
                for trace in traces
                for level in trace.levels
            ],
            marks={label: at / size for trace in traces for label, at in trace.marks.items()},
            shaded=[(start / size, end / size) for trace in traces for start, end in trace.rests],
            log_y=self.log_y if self.together else bool(self.log_y),
        )


def _thinned(trace: Timeline) -> Timeline:
    """Means of neighbouring points, so that one drive's log does not hide another's."""
    x, y = (batch_means(values, _MOST_AMONG_OTHERS) for values in (trace.x, trace.y))
    return replace(trace, x=x, y=y)
