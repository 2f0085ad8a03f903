"""Changes between runs and checks of limits, as sentences and rows of text."""

from collections.abc import Sequence
from math import isnan

from drivelab.analysis.phrases import amount_of, grouped, ratio_amount
from drivelab.results.conclusions import Difference, LimitCheck
from drivelab.results.study import Study
from drivelab.stats.verdicts import Outcome
from drivelab.values.units import format_number
from drivelab.values.words import aligned, counted, listed

_OUTCOME_WIDTH = len(Outcome.UNDECIDED)


def pairs(changes: Sequence[Difference]) -> list[list[Difference]]:
    """The changes, grouped by drive and by the side that is compared with the baseline."""
    return list(grouped(((each.drive, each.run), each) for each in changes).values())


def pair_title(study: Study, row: Difference) -> str:
    label = next(each.label for each in study.drive_runs if each.record.drive == row.drive)
    return f"{label}: “{row.run}” against “{row.baseline}”"


def text_rows(changes: Sequence[Difference]) -> list[dict[str, str]]:
    return [
        {
            "Figure": each.title,
            "Before": _figure(each.before, each.metric.unit),
            "After": _figure(each.after, each.metric.unit),
            "Ratio (95% interval)": ratio_amount(each.ratio),
            "Outcome": each.outcome,
        }
        for each in changes
    ]


def _figure(value: float, unit: str) -> str:
    return "–" if isnan(value) else f"{format_number(value)} {unit}"


def conclusion(changes: Sequence[Difference]) -> str:
    """One sentence on the watched figures."""
    outcomes = [each.outcome for each in changes if each.watched]
    if not outcomes:
        return "No figure is watched. Choose some with `changes.watch`."
    order = [Outcome.WORSE, Outcome.BETTER, Outcome.SAME, Outcome.UNDECIDED]
    parts = [
        f"{count} {'is' if count == 1 else 'are'} {'the same' if name == Outcome.SAME else name}"
        for name in order
        if (count := outcomes.count(name))
    ]
    return f"Of {counted(len(outcomes), 'watched figure')}, {listed(parts)}."


def caveats(study: Study, changes: Sequence[Difference]) -> list[str]:
    """Sentences on how the intervals were found, and why any watched figure has none."""
    how, watched = study.settings.changes, [each for each in changes if each.watched]
    compared = [each for each in watched if each.is_compared]
    purposes = dict.fromkeys(each.on_purpose for each in compared if each.on_purpose)
    sentences = [f"Changed on purpose: {each}." for each in purposes]
    sentences += [f"A ratio above 1 is better, and the margin is {100 * how.margin:g}%."]
    if any(min(each.runs) == 1 for each in compared):
        sentences.append(
            f"With only one run on a side, a spread of {100 * how.spread:g}% between runs is "
            "assumed. Three runs a side would measure it."
        )
    if any(min(each.runs) > 1 for each in compared):
        sentences.append("With several runs a side, intervals come from their own spread.")
    reasons = dict.fromkeys(each.reason for each in watched if not each.is_compared)
    return [*(sentences if compared else []), *reasons]


def terminal_lines(study: Study, changes: Sequence[Difference]) -> list[str]:
    lines = []
    for own in pairs(changes):
        rows = text_rows([each for each in own if each.watched])
        after_width = max((len(row["After"]) for row in rows), default=0)
        cells = [
            (outcome, figure, f"{before} to {after:>{after_width}}", ratio)
            for figure, before, after, ratio, outcome in map(dict.values, rows)
        ]
        lines += [f"{pair_title(study, own[0])}. {conclusion(own)}"]
        lines += aligned(cells, _OUTCOME_WIDTH, right=[2])
        others = [each.outcome for each in own if not each.watched]
        worse, better = others.count(Outcome.WORSE), others.count(Outcome.BETTER)
        if others:
            lines += [f"  Of {counted(len(others), 'other')}: {worse} worse, {better} better."]
    return [*lines, *caveats(study, changes)] if lines else []


def limit_rows(checks: Sequence[LimitCheck]) -> list[dict[str, str]]:
    return [
        {
            "Figure": each.title,
            "Result": amount_of(each.finding) if each.finding else "–",
            "Limit": each.limit,
            "Outcome": each.outcome,
            "Why": each.reason,
        }
        for each in checks
    ]


def limit_lines(checks: Sequence[LimitCheck]) -> list[str]:
    """The checks of limits, as lines for the terminal."""
    text = "{Figure}: {Result}, against {Limit}. {Why}"
    cells = [(row["Outcome"], text.format(**row)) for row in limit_rows(checks)]
    return ["Limits:", *aligned(cells, _OUTCOME_WIDTH)] if checks else []
