"""Results in words: numbers, intervals, and sentences on what stands out."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import DriveRun
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import clearly_differ
from drivelab.values.schema import Basis
from drivelab.values.units import GB, KB, MB, format_duration, format_number, format_size
from drivelab.values.words import listed, names

UNKNOWN = "–"


def interval(estimate: Estimate) -> str:
    if not estimate.has_interval:
        return "–"
    if estimate.is_vague:
        return "too few rounds to tell"
    low, high = format_number(estimate.low), format_number(estimate.high)
    if low == high and estimate.low > 0:
        # Rounding must not make it look exact.
        unit = 10 ** (math.floor(math.log10(estimate.low)) - 2)
        low = format_number(math.floor(estimate.low / unit) * unit)
        high = format_number(math.ceil(estimate.high / unit) * unit)
    return f"{low} to {high}"


def amount(estimate: Estimate, unit: str = "") -> str:
    """An estimate with its interval, such as `312 MB/s (298 to 327)`."""
    text = f"{format_number(estimate.value)} {unit}".strip()
    return f"{text} ({interval(estimate)})" if estimate.has_interval else text


def decimal_size(size_bytes: float) -> str:
    """Write a measured size in decimal units, even if it happens to be a whole number of MiB."""
    return format_size(round(size_bytes / KB) * KB)


_WRITERS: dict[str, Callable[[float], str]] = {
    "share": lambda value: percent(value),
    "s": format_duration,
    "bytes": decimal_size,
    "MB": lambda value: decimal_size(value * MB),
    "GB": lambda value: decimal_size(value * GB),
}


def has_own_unit(finding: Finding) -> bool:
    """Whether it is written in whichever unit suits its size."""
    return finding.metric.unit in _WRITERS


def figure_of(finding: Finding) -> str:
    """A finding's value without its interval, such as `312 MB/s`."""
    if write := _WRITERS.get(finding.metric.unit):
        return write(finding.value)
    return f"{format_number(finding.value)} {finding.metric.shown_unit}".strip()


def amount_of(finding: Finding) -> str:
    """A finding's value with its interval, such as `312 MB/s (298 to 327)`."""
    if has_own_unit(finding) and not finding.estimate.has_interval:
        return figure_of(finding)
    return amount(finding.estimate, finding.metric.shown_unit)


def ratio_amount(ratio: Estimate) -> str:
    """A vague ratio that is surely above or below 1 gives the one end that decides a verdict."""
    if ratio.is_vague and ratio.low > 1:
        return f"{format_number(ratio.value)} (at least {format_number(ratio.low)})"
    if ratio.is_vague and ratio.high < 1:
        return f"{format_number(ratio.value)} (at most {format_number(max(ratio.high, 0))})"
    return amount(ratio)


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "–"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:.0%}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def grouped[K, V](pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """Each first item once, with the different second items that go with it."""
    groups: dict[K, list[V]] = {}
    for key, item in dict.fromkeys(pairs):
        groups.setdefault(key, []).append(item)
    return groups


def attributed(pairs: Iterable[tuple[str, str]], everyone: int) -> list[str]:
    """List each text once, naming the drives that it concerns unless it concerns them all."""
    return [
        text if len(titles) == everyone else f"{names(titles)}: {text}"
        for text, titles in grouped(pairs).items()
    ]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_sentence(name: str) -> str:
    """A heading's words within a sentence. A first word such as TRIM keeps its capitals."""
    return name[0].lower() + name[1:] if name.split()[0][1:].islower() else name


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def ordinal(number: int) -> str:
    suffixes = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"


def basis_line(drive_runs: Sequence[DriveRun], extra_bases: Sequence[Basis] = ()) -> str:
    """Say how the drives were measured. Drives are named where they differ from the majority."""
    labels = grouped((str(each.basis), each.label) for each in drive_runs)
    *rarer, commonest = sorted(labels, key=lambda basis: len(labels[basis])) or [""]
    parts = [f"{basis} ({names(labels[basis])})" for basis in rarer]
    parts.append(f"otherwise {commonest}" if rarer else commonest)
    extra = ", ".join(basis for basis in dict.fromkeys(extra_bases) if basis not in labels)
    return "Basis: " + ("; also " if rarer else ", ").join(filter(None, [", ".join(parts), extra]))


_SEVERALFOLD, _LARGE_CHANGE, _LEAST_CHANGE = 1.95, 0.1, 0.045
_WAYS = {Better.HIGHER: "higher is better", Better.LOWER: "lower is better"}


def which_way(metrics: Sequence[Metric]) -> str:
    """Say whether higher or lower is better, naming the metrics if they differ in that."""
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
        """The best drive's lead over another, in words. Empty if the lead is not clear."""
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
    """A ratio in words, such as `20% faster`, `2.5 times faster` or `60% slower`."""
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
