"""The exhibits of a comparison: forest plots and tables of the changes between runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, groupby
from math import ceil

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import grouped
from drivelab.charts.chart import Drawing, legend_below
from drivelab.charts.style import INK, MUTED, RULE, new_figure, wrap
from drivelab.report.changes import pair_title, pairs, text_rows
from drivelab.results.conclusions import Difference
from drivelab.results.public_tables import changes_table
from drivelab.results.study import DriveRun, Study
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Outcome
from drivelab.values.words import counted, listed

_LOOKS = {
    Outcome.WORSE: ("#C24A00", "v"),
    Outcome.BETTER: ("#00805E", "^"),
    Outcome.SAME: (INK, "o"),
    Outcome.UNDECIDED: (MUTED, "D"),
}
_TICKS = {1.6: (0.7, 0.8, 1, 1.25, 1.5), 2.2: (0.5, 0.7, 1, 1.4, 2), 4.5: (0.25, 0.5, 1, 2, 4)}
_TICKS |= {11.0: (0.1, 0.3, 1, 3, 10)}


@dataclass(frozen=True)
class _ForestRow:
    label: str
    ratio: Estimate
    outcome: Outcome


def _forest_plot(lines: Sequence[_ForestRow], margin: float, width_in: float) -> Figure:
    labels = [wrap(line.label, round(5 * width_in)) for line in lines]
    heights = [0.12 + 0.15 * (label.count("\n") + 1) for label in labels]
    figure = new_figure(width_in, 0.9 + sum(heights))
    axes = figure.subplots()
    furthest = max(max(line.ratio.value, 1 / line.ratio.value) for line in lines)
    edge = next((each for each in _TICKS if each > 1.2 * furthest), max(_TICKS))
    band = f"Margin of {100 * margin:g}%"
    axes.axvspan(1 - margin, 1 / (1 - margin), color=RULE, alpha=0.7, lw=0, label=band)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    centres = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    for y, line in zip(centres, lines, strict=True):
        colour, marker = _LOOKS[line.outcome]
        low, high, value = (
            min(max(x, 1 / edge), edge) for x in (*line.ratio.shown_ends, line.ratio.value)
        )
        axes.plot([low, high], [y, y], color=colour, linewidth=1.2)
        look = {"color": colour, "markersize": 5.5, "clip_on": False}
        face = "white" if line.outcome == Outcome.UNDECIDED else colour
        axes.plot(value, y, marker, mfc=face, label=line.outcome.capitalize(), **look)  # type: ignore[arg-type]
    axes.set(xscale="log", xlim=(1 / edge, edge), ylim=(sum(heights), 0))
    axes.set_xticks(_TICKS[edge], [f"{tick:g}" for tick in _TICKS[edge]])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(centres, labels)
    axes.set_xlabel("Ratio (above 1 is better)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    legend_below(figure)
    return figure


_MOST_LINES = 16
_MOST_OTHERS = 30


def exhibits_of_changes(study: Study, changes: Sequence[Difference]) -> list[Background]:
    """The comparison's exhibits, leaving out any that would be empty."""
    compared = [each for each in changes if each.is_compared and each.metric.better]
    watched = [each for each in compared if each.watched]
    moved = [e for e in compared if not e.watched and e.outcome in (Outcome.WORSE, Outcome.BETTER)]
    found = [
        ("changes-watched", watched, _forests),
        ("changes-others", moved, _others),
        ("changes-counts", changes, _counts),
    ]
    lacks = partial(_why_not_compared, {each.drive for each in changes})
    return [
        Background(name, partial(draw, rows), of_drives=True, needs=lacks)
        for name, rows, draw in found
        if rows
    ]


def _why_not_compared(drives: set[str], drive_run: DriveRun) -> str | None:
    if drive_run.record.drive in drives:
        return None
    return "A comparison needs stored runs of one drive on both sides of `compare`."


def _last_run(study: Study, row: Difference) -> DriveRun:
    return [each for each in study.drive_runs if each.record.drive == row.drive][-1]


def _forests(rows: Sequence[Difference], study: Study) -> Content:
    views = []
    for own in pairs(rows):
        title, count = pair_title(study, own[0]), ceil(len(own) / _MOST_LINES)
        for number, some in enumerate(batched(own, ceil(len(own) / count)), 1):
            lines = [_ForestRow(e.title, e.ratio, e.outcome) for e in some]
            paint = partial(_forest_plot, lines, study.settings.changes.margin)
            key = " Lines are 95% intervals." * any(each.ratio.has_interval for each in some)
            tab = f"{title}, part {number} of {count}" if count > 1 else title
            chart = Drawing(paint, subtitle=f"{title}.{key}")
            remarks = _circumstances(study, own[0])
            views.append(View(chart, tab, _last_run(study, own[0]), remarks=remarks))
    return Content(_unnamed_if_alone(views), changes_table(rows))


def _unnamed_if_alone(views: list[View]) -> list[View]:
    return [replace(views[0], tab="")] if len(views) == 1 else views


def _circumstances(study: Study, first: Difference) -> list[str]:
    """Differences in hardware and software between the sides, which may explain a change."""
    own = [each for each in study.drive_runs if each.record.drive == first.drive]
    sides = [
        [_described(each) for each in own if each.record.run in study.settings.sides[name]]
        for name in (first.baseline, first.run)
    ]
    differing = []
    for key in sides[0][0] if all(sides) else []:
        before, after = (sorted({each[key] for each in side}) for side in sides)
        if before != after:
            differing.append(f"{key} ({' or '.join(before)}, then {' or '.join(after)})")
    return [f"The runs differ in {listed(differing)}."] if differing else []


def _described(drive_run: DriveRun) -> dict[str, str]:
    facts, host = drive_run.facts, drive_run.record.host
    known = {"model": facts.model, "firmware": facts.firmware, "link": facts.link}
    known |= {"filesystem": facts.filesystem, "processor": host.processor if host else None}
    known |= {"serial number": facts.serial, "host": host.name if host else None}
    known |= {"kernel": host.kernel if host else None}
    known |= {"fio": host.versions.get("fio") if host else None}
    return {key: value or "unknown" for key, value in known.items()}


def _others(rows: Sequence[Difference], study: Study) -> Content:
    views = []
    for own in pairs(rows):
        own.sort(key=lambda each: each.ratio.value)
        # Keep both ends, so that the largest falls and the largest gains are shown.
        half = _MOST_OTHERS // 2
        kept = own if len(own) <= _MOST_OTHERS else own[:half] + own[-half:]
        named = [replace(each, title=f"{each.experiment}, {each.title}") for each in kept]
        left = len(own) - len(kept)
        remarks = [f"The CSV file has {left:,} more, between these."] if left else []
        views.append(
            View(pd.DataFrame(text_rows(named)), pair_title(study, own[0]), remarks=remarks)
        )
    return Content(_unnamed_if_alone(views), changes_table(rows))


def _counts(rows: Sequence[Difference], study: Study) -> Content:
    views = []
    for own in pairs(rows):
        counts = []
        own.sort(key=lambda each: each.experiment)
        for experiment, found in groupby(own, key=lambda each: each.experiment):
            outcomes = [e.outcome if e.is_compared else "not compared" for e in found]
            names = [Outcome.WORSE, Outcome.BETTER, Outcome.SAME, Outcome.UNDECIDED, "not compared"]
            counts.append(
                {"Experiment": experiment}
                | {name.capitalize(): str(outcomes.count(name)) for name in names}
            )
        uncompared = [each for each in own if not each.is_compared]
        remarks = [
            f"{counted(sum(e.reason == reason for e in uncompared), 'finding')} of "
            f"{listed(f'`{name}`' for name in names)} could not be compared. {reason}"
            for reason, names in grouped((e.reason, e.experiment) for e in uncompared).items()
        ]
        views.append(View(pd.DataFrame(counts), pair_title(study, own[0]), remarks=remarks))
    return Content(_unnamed_if_alone(views), changes_table(rows))
