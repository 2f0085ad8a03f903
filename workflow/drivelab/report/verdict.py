"""The verdicts: on each claim beside its chart, and on each drive at the report's end."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis import phrases
from drivelab.report.first_page import (
    DAGGER,
    SMOKE,
    WITHIN_RUN,
    FirstPage,
    badge,
    is_within_run,
    other_claims,
    trust,
)
from drivelab.report.markdown import (
    Marked,
    block,
    blocks,
    bullets,
    escape,
    laid_out,
    link,
    prose,
    strong,
    table,
)
from drivelab.report.ranking import Contest, contests
from drivelab.results.conclusions import ClaimVerdict, SavedExhibit
from drivelab.results.study import DriveRun
from drivelab.stats.verdicts import Verdict
from drivelab.values.words import listed, names

_LINE_BREAK = "`<br>`{=html}`#linebreak()`{=typst}"


def _lines(page: FirstPage, verdicts: Sequence[ClaimVerdict]) -> list[Marked]:
    """An inconclusive verdict gets its reason, and no figure."""
    study, lines = page.study, []
    for each in (each for each in verdicts if each.is_decided):
        figure, _, interval = phrases.ratio_amount(each.effect).partition(" ")
        effect = page.texts.claim(each.claim).effect.replace("{}", figure).removesuffix(".")
        text = f"{effect} {interval}{DAGGER * is_within_run(each.flags, each.effect)}. {each.note}"
        whose = strong(f"{study.whose(each).title}:") if study.drive_runs[1:] else ""
        lines.append(Marked(f"{badge(each.verdict)} {whose} {prose(text)}"))
    reasons = [(each.reason, study.whose(each).title) for each in verdicts if not each.is_decided]
    for text in phrases.attributed(reasons, 1 if len(study.drive_runs) == 1 else 0):
        lines.append(Marked(f"{badge(Verdict.INCONCLUSIVE)} {prose(text)}"))
    return lines


def claim_section(
    page: FirstPage, verdicts: Sequence[ClaimVerdict], drawn: SavedExhibit | None
) -> str:
    """A claim with these verdicts. A link to the claim leads to its first verdict and that tab."""
    first, lines = verdicts[0], _lines(page, verdicts)
    is_linked = first is next(each for each in page.tested if each.claim == first.claim)
    attributes = f" #{first.claim}" if is_linked else ""
    if drawn:
        own = [view for view in drawn.views if (view.drive, view.run) == (first.drive, first.run)]
        attributes += f' data-view="{Path((own or drawn.views)[0].file).stem}"'
    text = bullets(lines) if lines[1:] else str(lines[0])
    key = f"The claim needs this figure to be {first.margin}. Brackets hold its 95% interval."
    key += f" {WITHIN_RUN}" * (DAGGER in text)
    lead = strong(f"The claim: {page.texts.claim(first.claim).statement}.")
    body = blocks(lead, text, block("note", escape(key)) * first.is_decided)
    return laid_out("claim", block(f"claim{attributes}", body))


def claims_table(page: FirstPage, anchors: Collection[str]) -> str:
    rows = []
    for name, own in phrases.grouped((each.claim, each) for each in page.decided).items():
        groups = phrases.grouped((each.verdict, page.study.whose(each).title) for each in own)
        has_names = len(page.study.drive_runs) > 1
        cell = _LINE_BREAK.join(
            f"{badge(verdict)} {escape(names(groups[verdict]) * has_names)}"
            for verdict in (Verdict.HOLDS, Verdict.DOES_NOT_HOLD)
            if verdict in groups
        )
        statement = link(page.texts.claim(name).statement, name, anchors)
        rows.append({"Claim": statement, "Here": Marked(cell)})
    if not rows:
        return ""
    heading = "## What the reviews claimed"
    return blocks(heading, table(pd.DataFrame(rows)), prose(other_claims(page)))


_MOST_NAMED, _MOST_SENTENCES = 6, 6


def _test(contest: Contest) -> str:
    name = phrases.in_sentence(contest.headline.title.partition(", ")[0])
    return f"{name}s" if name.endswith(("read", "write")) else name


def _place(contest: Contest, drive_run: DriveRun) -> str:
    place = contest.places[drive_run]
    if place.rank == 1:
        return "shares the lead" if place.is_tied else "leads"
    return f"is {'last' if place.rank == len(contest.places) else phrases.ordinal(place.rank)}"


def _standing(page: FirstPage, drive_run: DriveRun) -> str:
    """A drive's places among its rivals or, if it has none, its first two figures."""
    peers = [each for each in page.drives if each.kind_of_rival == drive_run.kind_of_rival]
    own = [each for each in contests(peers, page.headlines) if drive_run in each.findings]
    own = [each for each in own if each.headline.leads] or own[:_MOST_NAMED]
    if ranked := sorted((c for c in own if c.places), key=lambda c: c.places[drive_run].rank):
        tests = phrases.grouped((_place(each, drive_run), _test(each)) for each in ranked)
        clauses = "; it ".join(f"{place} in {listed(names)}" for place, names in tests.items())
        return f"Of {max(len(each.places) for each in ranked)} drives, {drive_run.title} {clauses}."
    figures = listed(
        f"{phrases.figure_of(each.findings[drive_run])} in {_test(each)}" for each in own[:2]
    )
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
