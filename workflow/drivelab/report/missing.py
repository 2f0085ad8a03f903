"""All that the report lacks, said once, with what would give it."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from drivelab.analysis.phrases import grouped, in_sentence
from drivelab.report.first_page import FirstPage
from drivelab.report.markdown import Marked, blocks, prose, table
from drivelab.report.sections import whose_runs
from drivelab.results.conclusions import Conclusions
from drivelab.results.study import DriveRun
from drivelab.values.words import listed

_NOT_RUN = "Not run. Add to `experiments`."
_NOT_IMPORTED = "No imported job has these workloads. Measure the drive itself."

type Gap = tuple[DriveRun, str, str]
"""Whose it is, what is missing, and why."""


def _gaps(page: FirstPage, each: Conclusions, wanted: Collection[str]) -> Iterator[Gap]:
    study = page.study
    tried = {result.drive_run for result in study.results(each.experiment)}
    for drive_run in study.drive_runs if each.experiment else []:
        record = drive_run.record
        for name in drive_run.names_under(each.experiment):
            what = f"{in_sentence(page.texts.test(each.experiment))} (`{name}`)"
            if name in record.missing:
                yield drive_run, what, record.missing[name]
            elif not tried:
                reason = _NOT_IMPORTED if drive_run.listed.imported else _NOT_RUN
                yield drive_run, what, reason
    for drawn in each.exhibits:
        shows_none = not any(one.drive and one.file for one in drawn.availability)
        for outcome in (one for one in drawn.availability if one.reason):
            drive_run = study.whose(outcome)
            if drawn.id in wanted and (shows_none if drawn.is_background else drive_run in tried):
                yield drive_run, f"“{page.texts.title(drawn.id)}”", outcome.reason
    own = {one.claim for one in each.verdicts if not one.is_evidence}
    for one in (one for one in page.verdicts if one.claim in own):
        if not one.is_decided and study.whose(one) in tried:
            what = f"a verdict on “{page.texts.claim(one.claim).statement}”"
            yield study.whose(one), what, f"{one.reason} {one.remedy}"
    for answer in page.answers_for(page.featured) if page.featured else ():
        if answer in each.answers and not answer.answered:
            yield study.whose(answer), answer.topic, answer.text


def missing_section(
    page: FirstPage, conclusions: Sequence[Conclusions], wanted: Collection[str]
) -> str:
    """Of the exhibits, only those `wanted` count."""
    gaps = [gap for each in conclusions for gap in _gaps(page, each, wanted)]
    rows, everyone = [], len(page.study.drive_runs)
    for reason in dict.fromkeys(why for _, _, why in gaps):
        lacking = grouped((whose.title, what) for whose, what, why in gaps if why == reason)
        for what, titles in grouped((listed(all_), t) for t, all_ in lacking.items()).items():
            row = {"Missing": Marked(prose(what[0].upper() + what[1:]))}
            row |= {"For": Marked(prose(whose_runs(titles, page.study)))} if everyone > 1 else {}
            rows.append(row | {"Why, and what would give it": Marked(prose(reason))})
    return blocks("## Not in this report {#missing}", table(pd.DataFrame(rows))) if rows else ""
