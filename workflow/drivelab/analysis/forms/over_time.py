"""A series over time, or over the amount written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Content, Form, Results, View
from drivelab.analysis.forms.base import tab_name, words
from drivelab.analysis.looks import DASHES, look_of, own_looks
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.analysis.remarks import subtitle
from drivelab.charts.lines import Level, Line, LineChart, Panel, XAxis
from drivelab.results.findings import Metric
from drivelab.results.study import DriveRun, ExperimentResult, labelled, stacked
from drivelab.stats.arrays import Floats
from drivelab.values.units import GB, MB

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


@dataclass(frozen=True)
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

    def __call__(self, results: Results) -> Content:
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
        names, panels = list(dict.fromkeys(trace.name for _, trace in own)), []
        for (_, title), places in grouped(
            ((trace.metric, trace.panel), place) for place, (_, trace) in enumerate(own)
        ).items():
            some = [own[place] for place in places]
            panel = self._panel(some, names, size, is_shared=len(drive_runs) > 1)
            panels.append(replace(panel, title=capitalised(title)))
        is_log = self.x.log or (self.together and max(ends) > _WIDE_RANGE * min(ends) > 0)
        first = 0.99 * start if is_log or start > max(ends) / 2 else 0
        limits = (first / size, 1.01 * max(ends) / size)
        label = f"{self.x.words} ({unit})" if unit else self.x.words
        alone = drive_runs[0].title if len(drive_runs) == 1 else ""
        chart = LineChart(
            panels,
            XAxis(label, is_log, limits=None if is_log and not start else limits),
            subtitle=subtitle(alone, words(tab, self.subtitle), own[0][1].metric),
            can_zoom=not self.x.log and any(len(trace.x) >= _LONG_SERIES for _, trace in own),
        )
        told = grouped((run, trace.story) for run, trace in own if trace.story)
        stories = {run: " ".join(sentences) for run, sentences in told.items()}
        return View(chart, tab_name(whose, tab), whose, stories=stories)

    def _panel(self, own: list[_Owned], names: list[str], size: float, *, is_shared: bool) -> Panel:
        lines, traces = [], [trace for _, trace in own]
        for drive_run, trace in own:
            if is_shared:
                label, look = tab_name(drive_run, trace.name), look_of(drive_run)
                dashes = DASHES[names.index(trace.name) % len(DASHES)]
                look = replace(look, dashes=dashes) if names[1:] else look
            else:
                look = own_looks(drive_run, len(names))[names.index(trace.name)]
                label = capitalised(trace.name)
            look = replace(look, dashes="") if self.dots else look
            lines.append(Line(label, look, trace.x / size, trace.y))
        return Panel(
            traces[0].metric.heading,
            lines,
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
    count = len(trace.x)
    starts = np.linspace(0, count, min(count, _MOST_AMONG_OTHERS), endpoint=False).astype(int)
    x, y = (np.add.reduceat(v, starts) / np.diff(starts, append=count) for v in (trace.x, trace.y))
    return replace(trace, x=x, y=y)
