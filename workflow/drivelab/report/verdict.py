"""The report's last word: a few sentences on each drive, which someone could quote."""

from collections.abc import Collection

from drivelab.analysis.phrases import figure_of, grouped, in_sentence, ordinal
from drivelab.report.claims import claims_table
from drivelab.report.first_page import SMOKE, FirstPage, trust
from drivelab.report.markdown import blocks, escape, prose, strong
from drivelab.report.ranking import Contest, contests
from drivelab.results.study import DriveRun
from drivelab.values.words import listed

_MOST_NAMED, _MOST_SENTENCES = 6, 6


def _test(contest: Contest) -> str:
    name = in_sentence(contest.headline.title.partition(", ")[0])
    return f"{name}s" if name.endswith(("read", "write")) else name


def _place(contest: Contest, drive_run: DriveRun) -> str:
    place = contest.places[drive_run]
    if place.rank == 1:
        return "shares the lead" if place.is_tied else "leads"
    return f"is {'last' if place.rank == len(contest.places) else ordinal(place.rank)}"


def _standing(page: FirstPage, drive_run: DriveRun) -> str:
    """Its places among its rivals or, where it has none, its first two figures."""
    peers = [each for each in page.drives if each.kind_of_rival == drive_run.kind_of_rival]
    own = [each for each in contests(peers, page.headlines) if drive_run in each.findings]
    own = [each for each in own if each.headline.leads] or own[:_MOST_NAMED]
    if ranked := sorted((c for c in own if c.places), key=lambda c: c.places[drive_run].rank):
        tests = grouped((_place(each, drive_run), _test(each)) for each in ranked)
        clauses = "; it ".join(f"{place} in {listed(names)}" for place, names in tests.items())
        return f"Of {max(len(each.places) for each in ranked)} drives, {drive_run.title} {clauses}."
    figures = listed(f"{figure_of(each.findings[drive_run])} in {_test(each)}" for each in own[:2])
    return f"{drive_run.title} reaches {figures}." if own else ""


def _paragraph(page: FirstPage, drive_run: DriveRun) -> str:
    answers = [each.statement for each in page.answers_for(drive_run)]
    standing = _standing(page, drive_run)
    sentences = list(filter(None, [standing, *answers, *page.claims_of(drive_run).values()]))
    text = escape(" ".join(sentences[:_MOST_SENTENCES]))
    return text if standing or not text else f"{strong(drive_run.title + '.')} {text}"


def verdict_section(page: FirstPage, anchors: Collection[str], heading: str) -> str:
    text = blocks(
        *(_paragraph(page, each) for each in page.drives if page.featured in (None, each))
    )
    if not text:
        return ""
    if page.is_smoke:
        return blocks(f"# {heading}", prose(SMOKE))
    # With no drive featured, the first page has the claims.
    claims = claims_table(page, anchors) if page.featured else ""
    return blocks(f"# {heading}", text, escape(trust(page)), claims)
