"""The articles' claims: each verdict beside its chart, and all of them in a table."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis.phrases import attributed, grouped, ratio_amount
from drivelab.report.first_page import FirstPage, other_claims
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
from drivelab.report.marks import DAGGER, WITHIN_RUN, badge, is_within_run
from drivelab.results.conclusions import ClaimVerdict, SavedExhibit
from drivelab.stats.verdicts import Verdict
from drivelab.values.words import names

_LINE_BREAK = "`<br>`{=html}`#linebreak()`{=typst}"


def _lines(page: FirstPage, verdicts: Sequence[ClaimVerdict]) -> list[Marked]:
    """An inconclusive verdict gets its reason, and no figure."""
    study, lines = page.study, []
    for each in (each for each in verdicts if each.is_decided):
        figure, _, interval = ratio_amount(each.effect).partition(" ")
        effect = page.texts.claim(each.claim).effect.replace("{}", figure).removesuffix(".")
        text = f"{effect} {interval}{DAGGER * is_within_run(each.flags, each.effect)}. {each.note}"
        whose = strong(f"{study.whose(each).title}:") if study.drive_runs[1:] else ""
        lines.append(Marked(f"{badge(each.verdict)} {whose} {prose(text)}"))
    reasons = [(each.reason, study.whose(each).title) for each in verdicts if not each.is_decided]
    for text in attributed(reasons, 1 if len(study.drive_runs) == 1 else 0):
        lines.append(Marked(f"{badge(Verdict.INCONCLUSIVE)} {prose(text)}"))
    return lines


def claim_section(
    page: FirstPage, verdicts: Sequence[ClaimVerdict], drawn: SavedExhibit | None
) -> str:
    """Some verdicts on one claim. Its link leads to the first of all, and to that drive's tab."""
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
    for name, own in grouped((each.claim, each) for each in page.decided).items():
        groups = grouped((each.verdict, page.study.whose(each).title) for each in own)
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
