"""The pieces from which chapters are made: exhibits, methods, verdicts and citations."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.phrases import attributed, basis_line, capitalised, grouped, ratio_amount
from drivelab.report.markdown import (
    Marked,
    block,
    blocks,
    bullets,
    escape,
    folded,
    laid_out,
    only_in,
    prose,
    strong,
    table,
)
from drivelab.report.marks import DAGGER, WITHIN_RUN, is_within_run
from drivelab.report.views import views_section
from drivelab.results.conclusions import ClaimVerdict, Conclusions, SavedExhibit
from drivelab.results.protocols import differences
from drivelab.results.study import ExperimentResult, Study
from drivelab.stats.verdicts import Verdict
from drivelab.values.units import format_number
from drivelab.values.words import counted, listed

_MOST_NAMED, _MOST_QUOTED = 3, 6
_QUALIFIERS = {"": "", "from": "", "to": "to", "about": "about", "up to": "up to"}
_QUALIFIERS |= {"more than": "over", "less than": "under"}
_LIKE_VERDICTS = {"better": "holds", "worse": "does not hold", "undecided": "inconclusive"}
_LIKE_VERDICTS |= {"same": "not testable", "met": "holds", "missed": "does not hold"}


def who(titles: list[str], everyone: int, noun: str = "drive") -> str:
    if len(titles) == everyone > 1:
        return f"both {noun}s" if everyone == 2 else f"all {noun}s"
    return listed(titles) if len(titles) <= _MOST_NAMED else counted(len(titles), noun)


def whose_runs(titles: list[str], study: Study) -> str:
    return who(titles, len(study.drive_runs), "run" if study.settings.is_comparison else "drive")


def exhibit_section(drawn: SavedExhibit, study: Study, exhibits: Path) -> str:
    if not drawn.views:
        return ""
    # What an article found in a test stands at the end of its chapter.
    article = drawn.article if drawn.is_background else ""
    notes = [
        drawn.caption,
        drawn.credit,
        article and f"The article: {article}",
        drawn.basis and f"{drawn.basis}.",
    ]
    note = prose(" ".join(filter(None, notes)))
    text = blocks(
        note and block("note", note),
        prose(" ".join(drawn.remarks)),
        folded("More on each drive", bullets(drawn.details)),
    )
    return views_section(drawn, text, study, exhibits)


def method_text(study: Study, conclusions: Conclusions) -> str:
    """How an experiment was run, and how that departs from its source."""
    results = study.results(conclusions.experiment)
    everyone = len({result.drive_run for result in results})
    caveats = grouped(
        (text, result.drive_run.title)
        for result in results
        for text in [*result.setup.departures, *result.setup.notes]
    )
    # Beginning with what holds for all the drives.
    shared = grouped(
        ("" if len(titles) == everyone else f"{listed(titles)}: ", text)
        for text, titles in sorted(caveats.items(), key=lambda entry: -len(entry[1]))
    )
    limits = prose(" ".join(whose + " ".join(texts) for whose, texts in shared.items()))
    methods = prose(" ".join(attributed(conclusions.methods, everyone)))
    return f"{methods} **Departures and limits.** {limits}" if limits else methods


def method_section(study: Study, conclusions: Conclusions, *, has_appendix: bool) -> str:
    results, name = study.results(conclusions.experiment), conclusions.experiment
    if not results:
        return ""
    text = method_text(study, conclusions)
    pointer = f"The method of `{name}`, and its departures, are on"
    pointer += f" `#page-of(<method-{name}>)`{{=typst}}."
    paper = laid_out("leading-in", block("note", pointer if has_appendix else text))
    return blocks(
        folded("Method and departures", text), only_in("typst", paper), _protocol_warning(results)
    )


def _protocol_warning(results: list[ExperimentResult]) -> str:
    differing = differences([each.setup for each in results if each.name == each.setup.experiment])
    if not differing:
        return ""
    text = f"These results differ in {listed(differing)}, so compare them with care."
    return block("warning-note", f"**Protocols differ.** {prose(text)}")


def badge(verdict: str) -> Marked:
    """For a claim's verdict, or the outcome of a change."""
    return Marked(
        f"[{verdict}]{{.verdict .{_LIKE_VERDICTS.get(verdict, verdict).replace(' ', '-')}}}"
    )


def effect_text(verdict: ClaimVerdict) -> str:
    within = DAGGER if is_within_run(verdict.flags, verdict.effect) else ""
    return ratio_amount(verdict.effect) + within


def claim_section(study: Study, verdicts: Sequence[ClaimVerdict]) -> str:
    """Of one claim: a line for one drive or for those undecided, and a table for several."""
    tested = [each for each in verdicts if each.verdict != Verdict.NOT_TESTABLE]
    if not tested:
        return ""
    decided = [each for each in tested if each.is_decided]
    lead, parts = strong(f"Claim: {tested[0].statement}."), []
    notes = [tested[0].rule] * bool(decided)
    if len(tested) == 1:
        whose = f"{study.whose(tested[0]).title}: effect" if study.drive_runs[1:] else "Effect"
        text = f"{whose} {effect_text(tested[0])}. {tested[0].reason}"
        parts.append(f"{lead} {badge(tested[0].verdict)} {prose(text)}")
    else:
        rows = pd.DataFrame(
            {
                "Drive": study.whose(each).title,
                "Verdict": badge(each.verdict),
                "Effect (95% interval)": effect_text(each),
                "Reading": Marked(prose(each.reason)),
            }
            for each in decided
        )
        rest = [(each.reason, study.whose(each).title) for each in tested if not each.is_decided]
        line = f"{badge(Verdict.INCONCLUSIVE)} {prose(' '.join(attributed(rest, len(tested))))}"
        parts += [laid_out("leading-in", lead), table(rows)] if decided else []
        parts += [line if decided else f"{lead} {line}"] if rest else []
    if decided:
        notes.append(f"{basis_line([study.whose(each) for each in decided])}.")
        notes += [WITHIN_RUN] if DAGGER in "".join(parts) else []
    elif DAGGER in parts[0]:
        parts[0] += f" {escape('† Within one run.')}"
    text = (
        blocks(*parts, block("note", prose(" ".join(notes)))) if decided else block("note", *parts)
    )
    return block(f"claim #{tested[0].claim}", text)


def _how_taken(key: str) -> str:
    statistic = published.table("counterparts").set_index("key").loc[key, "statistic"]
    return f" (here, the {statistic})" if "percentile" in statistic else ""


def article_section(study: Study, drawn: Sequence[SavedExhibit]) -> str:
    """Ends a chapter: the values that its article published beside ours, and what it found."""
    values = published.table("values").set_index("key")
    rows: dict[tuple[str, str], dict[str, str]] = {}
    found = [each for exhibit in drawn for each in exhibit.counterparts]
    for each in found:
        row = values.loc[each.key]
        unit = "" if row["unit"] == "ratio" else row["unit"]
        quantity, _, end = row["quantity"].removesuffix(")").rpartition(" (")
        if end not in _QUALIFIERS:
            quantity, end = row["quantity"], ""
        # The two ends of a range share a row.
        earlier = rows.get((row["subject"], quantity), {}).get("Published", "")
        figure = f"{earlier.removesuffix(unit)} {_QUALIFIERS[end]} {row['value']:,g} {unit}"
        rows[row["subject"], quantity] = {
            "Figure": capitalised(quantity.replace(";", ",")) + _how_taken(each.key),
            "The article's drive": row["subject"],
            "Published": " ".join(figure.split()),
            "Here": f"{format_number(each.value)} {unit}".strip(),
        } | ({"Drive": study.whose(each).title} if study.drive_runs[1:] else {})
    told = [each for each in drawn if each.views and each.article and not each.is_background]
    if not rows and not told:
        return ""
    drives = [study.whose(each) for each in found]
    note = f"{basis_line(drives, ['published'])}."
    if any(each.basis == "modelled" for each in drives):
        note += (
            " Where a model was fitted to these values, agreement shows only that the method works."
        )
    lines = [Marked(f"{strong(each.title + '.')} {prose(each.article)}") for each in told]
    paper = block("note", f"What it found: {' '.join(map(str, lines))}")
    findings = blocks(folded("What the article found", bullets(lines)), only_in("typst", paper))
    return blocks(
        "## Beside the article",
        blocks(table(pd.DataFrame(rows.values())), block("note", escape(note))) if rows else "",
        findings if told else "",
    )


def citation(review: pd.Series) -> str:
    details = ", ".join(str(text) for text in review[["author", "publisher", "date"]].dropna())
    link = f"[{escape(review['title'])}]({review['address']})"
    return laid_out("leading-in", block("note", f"After {link}, {escape(details)}."))


def unrepeated_section(study: Study, name: str) -> str:
    """Of an article whose tests were all skipped: what it asked and found, and what it needs."""
    review = published.table("reviews").set_index("review").loc[name]
    experiments = review["experiments"].split()
    reasons = [
        d.record.missing[e] for e in experiments for d in study.latest if e in d.record.missing
    ]
    if not reasons or any(study.results(each) for each in experiments):
        return ""
    values = published.table("values").query("review == @name")
    rows = pd.DataFrame(
        {
            "Figure": capitalised(row["quantity"].replace(";", ",")),
            "The article's drive": row["subject"],
            "Published": f"{row['value']:,g} {row['unit']}".removesuffix(" ratio"),
        }
        for _, row in values.head(_MOST_QUOTED).iterrows()
    )
    return blocks(
        f"## {escape(review['question'])}",
        citation(review),
        f"{strong('Not tested here.')} {prose(reasons[0])}",
        table(rows),
    )
