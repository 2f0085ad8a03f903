"""Several drives, ranked on each headline that they share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drivelab.analysis.phrases import figure_of, grouped, has_own_unit, in_sentence, ordinal
from drivelab.report.first_page import STAR, cautions
from drivelab.report.markdown import Marked, block, blocks, escape, laid_out, prose, strong, table
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Finding
from drivelab.results.protocols import differences
from drivelab.results.study import DriveRun
from drivelab.results.texts import Texts
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import are_tied, is_wide
from drivelab.values.units import GB, format_number
from drivelab.values.words import listed

MARKS = {"about": "“About” marks a wide interval.", STAR: "* One of the cautions applies."}
_FEW_DRIVES, _MOST_COLUMNS = 4, 6
_PRICE = re.compile(
    r"(?P<before>[^\d.,]*)(?P<whole>[1-9]\d{0,2}(?:[,. ]\d{3})+|\d+)(?:[.,](?P<cents>\d\d?))?"
    r"(?P<after>[^\d.,]*)"
)


@dataclass(frozen=True)
class Standing:
    rank: int
    is_tied: bool


def places(figures: Sequence[Estimate], better_way: int, spread: float) -> list[Standing]:
    """Rank the figures. One that is tied with the figure above it shares its place."""
    order = sorted(range(len(figures)), key=lambda n: -better_way * figures[n].value)
    ranks, head = [0] * len(figures), 0
    for position, n in enumerate(order):
        if not are_tied(figures[order[head]], figures[n], spread):
            head = position
        ranks[n] = head + 1
    return [Standing(rank, ranks.count(rank) > 1) for rank in ranks]


@dataclass(frozen=True, eq=False)
class Contest:
    """One headline figure, compared among drives of one kind."""

    headline: Headline
    findings: dict[DriveRun, Finding]
    places: dict[DriveRun, Standing]
    """Empty for a lone drive."""

    @property
    def unit(self) -> str:
        """The unit that follows a title. Empty if each figure is written with its own."""
        first = self.headline.findings[0]
        return "" if has_own_unit(first) else f" ({first.metric.unit})"


def contests(drives: Sequence[DriveRun], headlines: Sequence[Headline]) -> list[Contest]:
    found = []
    for headline in headlines:
        own = {run: f for run in drives for f in headline.findings if (f.drive, f.run) == run.key}
        ranked = {}
        if len(own) > 1:
            figures = [each.estimate for each in own.values()]
            spread = drives[0].study.settings.changes.spread
            ranked = dict(zip(own, places(figures, headline.metric.better, spread), strict=True))
        found += [Contest(headline, own, ranked)] if own else []
    return found


def leading(found: Sequence[Contest], most: int) -> list[Contest]:
    """The contests to show: leading headlines first, then those that most drives share."""
    if not any(each.places for each in found):
        return []
    shared = [each for each in found if each.places or each.headline.leads]
    return sorted(
        shared, key=lambda c: (not c.headline.leads, 0 if c.headline.leads else -len(c.places))
    )[:most]


def by_merit(drives: Sequence[DriveRun], found: Sequence[Contest]) -> list[DriveRun]:
    """The drives that took part, ordered by their mean place."""

    def mean_place(drive_run: DriveRun) -> float:
        own = [c for c in found if drive_run in c.places]
        return float(
            np.mean([(c.places[drive_run].rank - 1) / (len(c.places) - 1) for c in own] or [2])
        )

    return sorted((d for d in drives if any(d in c.findings for c in found)), key=mean_place)


def written(finding: Finding) -> str:
    text = figure_of(finding) if has_own_unit(finding) else format_number(finding.value)
    return "about " * is_wide(finding.estimate) + text + STAR * bool(cautions(finding.flags))


def price_for_a_gb(drive_run: DriveRun) -> str | None:
    """A folder's volume may be a small part of its drive, so only `spec` can give its size."""
    spec, facts = drive_run.listed.spec, drive_run.facts
    capacity_bytes = spec.capacity or (0 if facts.kind == "folder" else facts.capacity_bytes)
    match = _PRICE.fullmatch(spec.price or "")
    if not match or not capacity_bytes:
        return None
    price = float(f"{re.sub(r'\D', '', match['whole'])}.{match['cents'] or 0}")
    return f"{match['before']}{format_number(price * GB / capacity_bytes)}{match['after']}"


def _cell(finding: Finding, place: Standing | None) -> Marked:
    text = written(finding)
    if not place:
        return Marked(escape(text))
    standing = escape(f"({'=' if place.is_tied else ''}{ordinal(place.rank)})")
    return Marked(f"{strong(text) if place.rank == 1 else escape(text)} {standing}")


def _table(drives: Sequence[DriveRun], headlines: Sequence[Headline]) -> str:
    """The ranking table: every headline for a few drives, and only the leading ones for many."""
    found = contests(drives, headlines)
    drives = by_merit(drives, found)
    is_few = len(drives) <= _FEW_DRIVES
    if not is_few:
        found = leading(found, _MOST_COLUMNS)
        found = [c for c in found if c.headline.leads or 2 * len(c.places) >= len(drives)]
    drives = [each for each in drives if any(each in contest.findings for contest in found)]
    cells = {
        f"{contest.headline.title}{contest.unit}": {
            run.title: _cell(each, contest.places.get(run))
            for run, each in contest.findings.items()
        }
        for contest in found
    }
    if not cells:
        return ""
    if prices := {d.title: Marked(escape(price)) for d in drives if (price := price_for_a_gb(d))}:
        cells["Price for a GB"] = prices
    grid = pd.DataFrame(cells, index=[each.title for each in drives], dtype=object).fillna("–")
    if is_few:
        return table(grid.T.reset_index(names="Test", allow_duplicates=True))
    return table(grid.reset_index(names="Drive"))


def ranking(drives: Sequence[DriveRun], headlines: Sequence[Headline], texts: Texts) -> str:
    """Emulated and modelled drives are ranked only among their own kind."""
    kinds = grouped((each.kind_of_rival, each) for each in drives)
    tables = {kind: text for kind, own in kinds.items() if (text := _table(own, headlines))}
    if not tables:
        return ""
    parts = [
        blocks(block("lead", f"{kind.capitalize()} drives") if len(kinds) > 1 else "", text)
        for kind, text in tables.items()
    ]
    unlike = [
        in_sentence(texts.test(name))
        for name in dict.fromkeys(figure.key[0] for figure in headlines)
        for peers in kinds.values()
        if differences([each.results[name].setup for each in peers if name in each.results])
    ]
    keys = ["Drives tie (=) where narrow intervals cannot tell them apart."]
    if not all(each.estimate.has_interval for figure in headlines for each in figure.findings):
        spread = 100 * drives[0].study.settings.changes.spread
        keys.append(f"A figure with no interval is taken to vary by {spread:g}% between runs.")
    marks = MARKS | {"–": "– Not measured, or not found."}
    keys += [key for mark, key in marks.items() if escape(mark) in "".join(parts)]
    if unlike:
        keys.append(f"Protocols differ between drives in {listed(dict.fromkeys(unlike))}.")
    return blocks(*parts, laid_out("closing", block("note", prose(" ".join(keys)))))
