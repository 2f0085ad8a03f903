"""The exhibits of a comparison: forest plots, the figures behind them, and what else differed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from math import ceil

import pandas as pd

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import grouped
from drivelab.charts.forest import Line, forest_plot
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
    margin = f"{100 * study.settings.changes.margin:g}%"
    found = [
        (
            watched,
            "changes-watched",
            "The watched figures",
            f"Lines are 95% intervals, cut at the edge, and the band is the margin of {margin}. "
            "For times and latencies the ratio is inverted, so that right is always better.",
            partial(_forests, watched),
        ),
        (
            moved,
            "changes-others",
            "Other figures that changed",
            "The worst come first. These are tested together, apart from the watched ones, and do "
            "not decide how `drivelab check` exits.",
            partial(_others, moved),
        ),
        (
            changes,
            "changes-counts",
            "All figures, by experiment",
            "How many findings had each outcome. `results/changes.csv` has every one.",
            partial(_counts, changes),
        ),
    ]
    lacks = partial(_why_not_compared, {each.drive for each in changes})
    return [
        Background(name, title, caption, draw, of_drives=True, needs=lacks)
        for rows, name, title, caption, draw in found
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
            lines = [Line(e.title, e.ratio, e.outcome) for e in some]
            figure = forest_plot(lines, study.settings.changes.margin, title)
            tab = f"{title}, part {number} of {count}" if count > 1 else title
            views.append(View(figure, tab, _last_run(study, own[0])))
    return Content(_unnamed_if_alone(views), changes_table(rows), list(_circumstances(study, rows)))


def _unnamed_if_alone(views: list[View]) -> list[View]:
    return [replace(views[0], tab="")] if len(views) == 1 else views


def _circumstances(study: Study, rows: Sequence[Difference]) -> Iterator[str]:
    """Differences in hardware and software between the sides, which may explain a change."""
    for first, *_ in pairs(rows):
        sides = [
            [
                _described(each)
                for each in study.drive_runs
                if each.record.drive == first.drive
                and each.record.run in study.settings.sides[name]
            ]
            for name in (first.baseline, first.run)
        ]
        differing = []
        for key in sides[0][0] if all(sides) else []:
            before, after = (sorted({each[key] for each in side}) for side in sides)
            if before != after:
                differing.append(f"{key} ({' or '.join(before)}, then {' or '.join(after)})")
        if differing:
            yield f"{pair_title(study, first)}. The runs differ in {listed(differing)}."


def _described(drive_run: DriveRun) -> dict[str, str]:
    facts, host = drive_run.facts, drive_run.record.host
    known = {"model": facts.model, "firmware": facts.firmware, "link": facts.link}
    known |= {"filesystem": facts.filesystem, "processor": host.processor if host else None}
    known |= {"serial number": facts.serial, "host": host.name if host else None}
    known |= {"kernel": host.kernel if host else None}
    known |= {"fio": host.versions.get("fio") if host else None}
    return {key: value or "unknown" for key, value in known.items()}


def _others(rows: Sequence[Difference], study: Study) -> Content:
    views, remarks = [], []
    for own in pairs(rows):
        own.sort(key=lambda each: each.ratio.value)
        # Keep both ends, so that the largest falls and the largest gains are shown.
        half = _MOST_OTHERS // 2
        kept = own if len(own) <= _MOST_OTHERS else own[:half] + own[-half:]
        named = [replace(each, title=f"{each.experiment}, {each.title}") for each in kept]
        views.append(View(pd.DataFrame(text_rows(named)), pair_title(study, own[0])))
        if left := len(own) - len(kept):
            remarks.append(f"{views[-1].tab}: the CSV file has {left:,} more, between these.")
    return Content(_unnamed_if_alone(views), changes_table(rows), remarks)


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
        views.append(View(pd.DataFrame(counts), pair_title(study, own[0])))
    uncompared = [each for each in rows if not each.is_compared]
    remarks = [
        f"{counted(sum(e.reason == reason for e in uncompared), 'finding')} of "
        f"{listed(f'`{name}`' for name in names)}. {reason}"
        for reason, names in grouped((e.reason, e.experiment) for e in uncompared).items()
    ]
    return Content(_unnamed_if_alone(views), changes_table(rows), remarks)
