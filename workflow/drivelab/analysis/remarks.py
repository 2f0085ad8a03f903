"""Sentences on what stands out in a chart."""

from collections.abc import Callable, Mapping, Sequence

from drivelab.analysis.phrases import capitalised, figure_of, grouped, ordinal
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import DriveRun
from drivelab.stats.intervals import Estimate
from drivelab.stats.ranking import clearly_differ
from drivelab.values.units import format_number
from drivelab.values.words import listed

_SEVERALFOLD, _LARGE_CHANGE, _LEAST_CHANGE = 1.95, 0.1, 0.045
_WAYS = {Better.HIGHER: "higher is better", Better.LOWER: "lower is better"}


def which_way(metrics: Sequence[Metric]) -> str:
    """Such as `Higher is better.`, with the metrics named where they differ in that."""
    ways = grouped((each.better, each.label) for each in metrics if each.better)
    if len(ways) == 1:
        return f"{capitalised(_WAYS[next(iter(ways))])}."
    return " ".join(f"{', '.join(ways[way])}: {_WAYS[way]}." for way in ways)


def subtitle(drive: str, what: str, *metrics: Metric) -> str:
    """Whose a chart is if it shows one drive, what was measured, and which way is better."""
    shown = ": ".join(filter(None, [drive, what if drive else capitalised(what)]))
    return f"{shown}. {which_way(metrics)}" if shown else which_way(metrics)


def peers(found: Mapping[DriveRun, Finding]) -> list[DriveRun]:
    """The best first. A model is ranked only among its own kind."""
    kinds = grouped((each.kind_of_rival, each) for each in found).values()
    kept = max(kinds, key=lambda own: (any(each.is_subject for each in own), len(own)), default=[])
    return sorted(kept, key=lambda each: -(found[each].metric.better or 1) * found[each].value)


def standing(words: str, found: Mapping[DriveRun, Finding]) -> str:
    """Who leads, and where the drive under review stands. Empty for a lone drive."""
    ranked = peers(found)
    if len(ranked) < 2 or not all(each.metric.better for each in found.values()):
        return ""
    among = f"among the {ranked[0].kind_of_rival} drives" * (len(ranked) < len(found))
    lead = capitalised(", ".join(filter(None, [words, among])))
    return f"{lead}: " * bool(lead) + f"{_standing(ranked, found)}."


def _standing(ranked: Sequence[DriveRun], found: Mapping[DriveRun, Finding]) -> str:
    best, second, last = ranked[0], ranked[1], ranked[-1]
    spread, metric = best.study.settings.changes.spread, found[best].metric

    def lead_over(other: DriveRun) -> str:
        """Empty where it is not clear."""
        if not clearly_differ(found[best].estimate, found[other].estimate, spread):
            return ""
        low, high = sorted((found[best].value, found[other].value))
        is_speed = low and metric.unit not in ("ratio", "share", "GB")
        return f"{faster(high / low)} than" if is_speed else "ahead of"

    for place, each in enumerate(ranked[1:], 2):
        if each.is_subject and not lead_over(each):
            return f"{each.title} is not clearly behind the best"
        if each.is_subject:
            ahead = (found[other].estimate for other in ranked[: place - 1])
            clear = 1 + sum(clearly_differ(one, found[each].estimate, spread) for one in ahead)
            named = "last" if clear == len(ranked) else ordinal(clear)
            rank = f"{'joint ' * (clear < place)}{named} of {len(ranked)}"
            return f"{each.title} is {rank}, and {best.title} is {lead_over(each)} it"
    if not lead_over(last):
        return "No drive is clearly ahead"
    rival = next(each for each in ranked[1:] if lead_over(each))
    but = "" if rival is second else f", but not clearly ahead of {second.title}"
    return f"{best.title} is {lead_over(rival)} {rival.title}{but}"


def faster(ratio: float) -> str:
    """Such as `20% faster`, `2.5 times faster` or `60% slower`."""
    if ratio >= _SEVERALFOLD:
        return f"{format_number(ratio, 2)} times faster"
    return f"{abs(ratio - 1):.0%} {'faster' if ratio > 1 else 'slower'}"


def is_change(ratio: Estimate) -> bool:
    """Whether a ratio clearly differs from 1. With no interval, it must do so by far."""
    if not ratio.has_interval:
        return abs(ratio.value - 1) > _LARGE_CHANGE
    return not ratio.low <= 1 <= ratio.high and abs(ratio.value - 1) > _LEAST_CHANGE


def effects(ratios: Mapping[str, Estimate]) -> str:
    """What something does to the speeds with these names, such as `makes writes 20% slower`."""
    changed = listed(f"{what} {faster(r.value)}" for what, r in ratios.items() if is_change(r))
    same = listed(what for what, ratio in ratios.items() if not is_change(ratio))
    clauses = [changed and f"makes {changed}", same and f"makes no clear difference to {same}"]
    return ", and ".join(filter(None, clauses))


def contrast(drive_run: DriveRun, found: Sequence[Finding], at: Callable[[Finding], str]) -> str:
    """A sentence on how far a drive's best figure is from its worst. `at` says which is which."""
    lowest, highest = (end(found, key=lambda each: each.value) for end in (min, max))
    title, spread = drive_run.title, drive_run.study.settings.changes.spread
    if len(found) == 1:
        return f"{title} gives {figure_of(lowest)} {at(lowest)}."
    is_close = highest.value < (1 + _LEAST_CHANGE) * lowest.value
    if is_close or not clearly_differ(lowest.estimate, highest.estimate, spread):
        return f"{title} is not clearly faster or slower {at(found[-1])} than {at(found[0])}."
    if not lowest.value:
        return f"{title} gives {figure_of(highest)} {at(highest)}, and nothing {at(lowest)}."
    best, worst = (lowest, highest) if lowest.metric.better == Better.LOWER else (highest, lowest)
    return f"{title} is {faster(highest.value / lowest.value)} {at(best)} than {at(worst)}."
