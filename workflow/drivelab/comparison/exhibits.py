"""The exhibits of a comparison: forest plots, the figures behind them, and what else differed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from math import ceil

import pandas as pd

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import grouped
from drivelab.charts.chart import Drawing
from drivelab.charts.forest import ForestRow, forest_plot
from drivelab.comparison.text import pair_title, pairs, text_rows
from drivelab.results.conclusions import Difference
from drivelab.results.public_tables import changes_table
from drivelab.results.study import DriveRun, Study
from drivelab.stats.changes import Outcome
from drivelab.values.words import counted, listed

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
            lines = [ForestRow(e.title, e.ratio, e.outcome) for e in some]
            paint = partial(forest_plot, lines, study.settings.changes.margin)
            key = " Lines are 95% intervals." * any(each.ratio.has_interval for each in some)
            tab = f"{title}, part {number} of {count}" if count > 1 else title
            chart, remarks = (
                Drawing(paint, subtitle=f"{title}.{key}"),
                _circumstances(study, own[0]),
            )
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
