"""Numbers as they are written in sentences and tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun
from drivelab.stats.intervals import Estimate
from drivelab.values.schema import Basis
from drivelab.values.units import GB, KB, MB, format_duration, format_number, format_size
from drivelab.values.words import names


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
    """Such as `312 MB/s (298 to 327)`."""
    text = f"{format_number(estimate.value)} {unit}".strip()
    return f"{text} ({interval(estimate)})" if estimate.has_interval else text


def decimal_size(size_bytes: float) -> str:
    """A measured size is no round number, even where it happens to be a whole MiB."""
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
    """Such as `312 MB/s`."""
    if write := _WRITERS.get(finding.metric.unit):
        return write(finding.value)
    return f"{format_number(finding.value)} {finding.metric.shown_unit}".strip()


def amount_of(finding: Finding) -> str:
    """Such as `312 MB/s (298 to 327)`."""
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
    """Each first item once, with the second items that go with it."""
    groups: dict[K, list[V]] = defaultdict(list)
    for key, item in pairs:
        if item not in groups[key]:
            groups[key].append(item)
    return groups


def attributed(pairs: Iterable[tuple[str, str]], everyone: int) -> list[str]:
    """Each text once, after the drives that it concerns unless it concerns all."""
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
    """Each basis once. Where drives differ, all but the commonest basis name theirs."""
    labels = grouped((str(each.basis), each.label) for each in drive_runs)
    *rarer, commonest = sorted(labels, key=lambda basis: len(labels[basis])) or [""]
    parts = [f"{basis} ({names(labels[basis])})" for basis in rarer]
    parts.append(f"otherwise {commonest}" if rarer else commonest)
    extra = ", ".join(basis for basis in dict.fromkeys(extra_bases) if basis not in labels)
    return "Basis: " + ("; also " if rarer else ", ").join(filter(None, [", ".join(parts), extra]))
