"""The pieces from which chapters are made: exhibits, methods, verdicts and citations."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from drivelab.analysis.claims import CLAIMS
from drivelab.analysis.phrases import amount, counted, listed
from drivelab.analysis.verdicts import margin
from drivelab.experiments import part
from drivelab.report.gallery import Drawn
from drivelab.report.markdown import Marked, block, blocks, bullets, escape, prose, table
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Study, Trial

_MOST_NAMED = 3


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each first item once, with the second items that go with it."""
    groups: dict[str, list[str]] = defaultdict(list)
    for text, title in pairs:
        if title not in groups[text]:
            groups[text].append(title)
    return groups


def who(titles: list[str], everyone: int) -> str:
    if len(titles) == everyone > 1:
        return "both drives" if everyone == 2 else "all drives"
    return listed(titles) if len(titles) <= _MOST_NAMED else counted(len(titles), "drive")


def _attributed(pairs: Iterable[tuple[str, str]], everyone: int) -> list[str]:
    """Each text once, after the drives that it concerns unless it concerns all."""
    return [
        text if len(titles) == everyone else f"{listed(titles)}: {text}"
        for text, titles in grouped(pairs).items()
    ]


def not_run(study: Study, experiment: str) -> dict[str, list[str]]:
    """Why drives lack an experiment. Its method says so, and its exhibits need not again."""
    tried = {trial.subject for trial in study.trials(experiment)}
    lacking = (subject for subject in study.subjects if subject not in tried)
    return grouped((subject.why_missing(experiment), subject.title) for subject in lacking)


def exhibit_section(drawn: Drawn, results: Path, told: Collection[str]) -> str:
    reasons = grouped(
        (each.reason, each.title)
        for each in drawn.outcomes
        if each.reason and not (drawn.views and each.reason in told)
    )
    named = drawn.views or len(reasons) > 1
    absences = [
        f"Not shown{f' for {who(titles, 0)}' if named else ''}. {reason}"
        for reason, titles in reasons.items()
    ]
    heading = f"### {escape(drawn.title)} {{#{drawn.id}}}"
    if not drawn.views:
        return blocks(heading, block("unavailable", blocks(*map(prose, absences))))
    remarks = (
        bullets(drawn.remarks) if len(drawn.remarks) > 1 else "".join(map(prose, drawn.remarks))
    )
    return blocks(
        heading,
        _views(drawn, results),
        block("note", prose(" ".join([drawn.caption, *absences]))),
        remarks,
        drawn.article and block("article", f"**The article.** {prose(drawn.article)}"),
    )


def chapter_in_brief(text: str, drawn: list[Drawn]) -> str:
    """A chapter with nothing to show keeps its opening, and says why once."""
    opening = re.split(r"^(?:##|\{\{<)", text, maxsplit=1, flags=re.MULTILINE)[0]
    reasons = grouped((o.reason, o.title) for each in drawn for o in each.outcomes)
    return blocks(opening.strip(), block("unavailable", blocks(*map(prose, reasons))))


def _views(drawn: Drawn, results: Path) -> str:
    # Quarto expands shortcodes in alt text, so only our own words go there.
    alt = f"{drawn.title}. {drawn.caption}".replace('"', "'").replace("`", "")
    bodies = [
        block("chart", f'![]({file}){{fig-alt="{alt}" width=100%}}')
        if file.endswith(".svg")
        else (results / file).read_text(encoding="utf-8")
        for _, file in drawn.views
    ]
    if drawn.views[-1][1].endswith(".svg"):
        bodies[-1] = block("captioned", bodies[-1])
    names = [escape(tab) for tab, _ in drawn.views]
    # On paper the views follow one another; a figure carries its own title.
    printed = [
        body if file.endswith(".svg") else blocks(block("lead", name), body)
        for name, body, (_, file) in zip(names, bodies, drawn.views, strict=True)
    ]
    if len(bodies) == 1:
        return printed[0] if names[0] else bodies[0]
    tabs = [f"#### {name}\n\n{body}" for name, body in zip(names, bodies, strict=True)]
    paper = blocks(*printed)
    if len(bodies) > 2 and all(file.endswith(".svg") for _, file in drawn.views):
        paper = block("series", paper)
    return blocks(
        block('content-visible when-format="html"', block("panel-tabset", blocks(*tabs))),
        block('content-visible when-format="typst"', paper),
    )


def method_section(study: Study, experiment: str) -> str:
    trials = study.trials(experiment)
    if not trials:
        return ""
    describe = part(experiment, "exhibits").method
    imported = getattr(part(experiment, "exhibits"), "IMPORTED", _IMPORTED)
    everyone = len({trial.subject for trial in trials})
    methods = _attributed(
        (
            (describe(trial) if trial.protocol.scale else imported, trial.subject.title)
            for trial in trials
        ),
        everyone,
    )
    caveats = grouped(
        (text, trial.subject.title)
        for trial in trials
        for text in [*trial.protocol.departures, *trial.protocol.notes]
    )
    # One paragraph for each set of drives, beginning with what holds for all.
    shared = grouped(
        ("" if len(titles) == everyone else f"{listed(titles)}: ", text)
        for text, titles in sorted(caveats.items(), key=lambda entry: -len(entry[1]))
    )
    limits = blocks(*(prose(whose + " ".join(texts)) for whose, texts in shared.items()))
    return blocks(
        *map(prose, methods),
        _protocol_warning(trials),
        limits and block("note", f"**Departures and limits.** {limits}"),
        *(
            block("note", prose(f"Not shown for {who(titles, 0)}. {reason}"))
            for reason, titles in not_run(study, experiment).items()
        ),
    )


_IMPORTED = "The results are imported, and matched to this test by their fio options."


def _protocol_warning(trials: list[Trial]) -> str:
    protocols = [trial.protocol for trial in trials if trial.name == trial.protocol.experiment]
    keys = sorted({key for each in protocols for key in each.parameters})
    own = [each for each in protocols if each.scale]
    differing = [f"`{key}`" for key in keys if len({repr(p.parameters.get(key)) for p in own}) > 1]
    if len({tuple(each.departures) for each in own}) > 1 and not differing:
        differing.append("what each drive allowed")
    if any(
        a.jobs.get(name, text) != text for a in own for b in own for name, text in b.jobs.items()
    ):
        differing.append("the job files")
    if 0 < len(own) < len(protocols):
        differing.append("where the results come from")
    if not differing:
        return ""
    text = f"These results differ in {listed(differing)}, so compare them with care."
    return block("warning-note", f"**Protocols differ.** {prose(text)}")


def verdict_badge(verdict: str) -> Marked:
    return Marked(f"[{verdict}]{{.verdict .{verdict.replace(' ', '-')}}}")


def claim_section(name: str, verdicts: pd.DataFrame, told: Collection[str]) -> str:
    """`verdicts` has a `title` column besides those of verdicts.csv."""
    claim, own = CLAIMS[name], verdicts[verdicts["claim"] == name]
    tested = own[own["verdict"] != "not testable"]
    rows = pd.DataFrame(
        {
            "Drive": row.title,
            "Verdict": verdict_badge(row.verdict),
            "Effect (95% interval)": amount(Estimate(row.effect, row.low, row.high, 0)),
            "Reading": Marked(prose(row.reason)),
        }
        for row in tested.itertuples()
    )
    untested = own[own["verdict"] == "not testable"]
    absences = [
        f"Not testable{f' on {who(titles, len(own))}' if len(titles) < len(own) else ''}. {reason}"
        for reason, titles in grouped(
            zip(untested["reason"], untested["title"], strict=True)
        ).items()
        if rows.empty or reason not in told
    ]
    heading = f"### Claim: {escape(claim.statement)} {{#{name}}}"
    if rows.empty:
        return blocks(heading, block("unavailable", blocks(*map(prose, absences))))
    rule = f"The effect is the {claim.effect}. The claim needs it to be {margin(claim)}."
    return blocks(heading, table(rows), block("note", prose(" ".join([rule, *absences]))))


def citation(review: pd.Series) -> str:
    details = ", ".join(str(text) for text in review[["author", "publisher", "date"]].dropna())
    link = f"[{escape(review['title'])}]({review['address']})"
    return block("note", f"After {link}, {escape(details)}.")
