"""A curve over a swept parameter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from drivelab.analysis.exhibit import Content, Results, View
from drivelab.analysis.forms.base import (
    ByDrive,
    FindingsForm,
    every,
    split,
    tab_name,
    values_of,
    words,
)
from drivelab.analysis.looks import DASHES, look_of, own_looks
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.analysis.remarks import contrast, standing
from drivelab.charts.lines import Level, Line, LineChart, Look, Panel, XAxis
from drivelab.results.findings import Finding, Findings, Tag
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.stats.arrays import Floats
from drivelab.values.flags import Flag
from drivelab.values.schema import Basis
from drivelab.values.units import format_number
from drivelab.values.words import counted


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
        return len(values_of(self.x, Findings(self.select(result)).where())) >= self.fewest_points

    def __call__(self, results: Results) -> Content:
        found = self.chosen(results)
        views = [self._view(*each, results) for each in self.by_view(found)]
        return Content(views, self.data(found))

    def _view(self, tab: str, whose: DriveRun | None, found: ByDrive, results: Results) -> View:
        swept = values_of(self.x, every(found))
        places = {x: n if self.spacing == "even" else float(x) for n, x in enumerate(swept)}
        names = values_of(self.lines, every(found))
        levels = [Level(f"{each.drive} (published)", each.value) for each in self.published]
        models = [
            Line("By formula", Look(look_of(each.drive_run).colour, "--", is_thin=True), *curve)
            for each in results
            if each.drive_run in found and (curve := self.model(each))
        ]
        panels, by_panel = [], split(found, self.panels)
        for name, some in by_panel.items():
            lines = [
                self._line(label, look, points, places)
                for drive_run, own in some.items()
                for label, look, points in self._lines(drive_run, own, names, len(found) == 1)
            ]
            title, metric = capitalised(str(name)), every(some)[0].metric
            if self.panels == "metric" and len(by_panel) == 1:
                title = ""
            heading = metric.unit if title == metric.label else metric.heading
            panels.append(Panel(heading, lines + models, title, levels, log_y=None))
        ticks = {at: self.x_text(x) for x, at in places.items() if self.ticks_at_points}
        x_axis = XAxis(self.x_label, self.spacing == "log", ticks)
        subtitle = self.described(found, names_drive=len(found) == 1)
        bases: dict[Basis, object] = {"published": levels, "modelled": models}
        return View(
            LineChart(panels, x_axis, subtitle=subtitle, hollow_means=self.hollow[1]),
            tab,
            whose,
            extra_bases=[basis for basis, shown in bases.items() if shown],
            remarks=list(self._remarks(found)),
            stories={run: self._story(run, own) for run, own in found.items()},
        )

    def _lines(
        self, drive_run: DriveRun, own: Findings, names: list[Tag], is_alone: bool
    ) -> Iterator[tuple[str, Look, Findings]]:
        for place, name in enumerate(names):
            if is_alone:
                label = capitalised(str(name))
                look = own_looks(drive_run, len(names), with_markers=True)[place]
            else:
                label, look = tab_name(drive_run, str(name)), look_of(drive_run, with_markers=True)
                look = replace(look, dashes=DASHES[place % len(DASHES)]) if names[1:] else look
            if points := own.where(**{self.lines: name}):
                yield label, look, points

    def _line(self, label: str, look: Look, points: Findings, places: dict[Tag, float]) -> Line:
        x = np.array([places[each.tag(self.x)] for each in points], float)
        y, low, high = np.array([(each.value, *each.estimate.shown_ends) for each in points]).T
        hollow = [self.hollow[0](each) for each in points]
        return Line(label, look, x, y, (low, high), hollow)

    def _curves(self, own: Findings) -> dict[str, list[Finding]]:
        """One drive's, by name. Where each metric has a panel, those of the first."""
        own = own.where(own[0].metric) if self.panels == "metric" else own
        tags = [t for t in (self.panels, self.lines) if len(values_of(t, own)) > 1]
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
