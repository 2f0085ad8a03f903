"""The first page: how good is this drive, and can the numbers be trusted?"""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis import phrases
from drivelab.analysis.tables import flash_size, identity
from drivelab.report import changes as change_text
from drivelab.report.first_page import (
    DAGGER,
    SMOKE,
    WITHIN_RUN,
    FirstPage,
    badge,
    cautions,
    is_within_run,
    trust,
)
from drivelab.report.markdown import (
    Marked,
    block,
    blocks,
    bullets,
    escape,
    laid_out,
    only_in,
    prose,
    strong,
    table,
    tiles,
)
from drivelab.report.ranking import ranking
from drivelab.report.sections import exhibit_section, who
from drivelab.report.verdict import claims_table
from drivelab.results.conclusions import (
    EXHIBITS_FOLDER,
    OVERVIEW,
    Answer,
    Headline,
    SavedExhibit,
    SavedView,
)
from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, Study
from drivelab.values.flags import MEANINGS, Flag
from drivelab.values.units import format_size
from drivelab.values.words import counted, listed


def _rated(read: float | None, write: float | None, unit: str) -> str | None:
    figures = " / ".join(f"{each:,.10g}" if each else phrases.UNKNOWN for each in (read, write))
    return f"{figures} {unit}" if read or write else None


def specification(drive_run: DriveRun) -> dict[str, str]:
    """The known rows of a drive's specification. A user's row replaces ours of the same name."""
    spec, facts, known = drive_run.listed.spec, drive_run.facts, identity(drive_run)
    is_volume = facts.kind == "folder" and not spec.capacity
    sizes = {
        "Volume" if is_volume else "Capacity": spec.capacity or facts.capacity_bytes,
        "Flash": flash_size(drive_run),
        "Endurance": spec.endurance,
    }
    rows = {
        "Model": known["model"],
        "Controller": known["controller"],
        "Firmware": facts.firmware,
        "Link": facts.link,
        **{name: format_size(size) for name, size in sizes.items() if size},
        "Filesystem": facts.filesystem if facts.kind == "folder" else None,
        "Rated read / write": _rated(spec.rated_read_mb_s, spec.rated_write_mb_s, "MB/s"),
        "Rated random": _rated(spec.rated_read_iops, spec.rated_write_iops, "IOPS"),
        "Price": spec.price,
    }
    return {name: text for name, text in (rows | spec.rows).items() if text}


def _specification_section(drive_run: DriveRun) -> str:
    rows = specification(drive_run).items()
    cells = [blocks(block("note", escape(name)), strong(text)) for name, text in rows]
    return blocks(f"## {escape(f'About {drive_run.label}')}", tiles(cells)) if cells else ""


def specifications_table(study: Study) -> str:
    """A table of specifications, if there are several drives."""
    described = {each.label: own for each in study.latest if (own := specification(each))}
    if len(study.latest) < 2 or not described:
        return ""
    texts = ["; ".join(f"{name}: {own[name]}" for name in own) for own in described.values()]
    return table(pd.DataFrame({"Drive": list(described), "Specification": texts}))


_NOT_REAL = {
    "emulated": "fio measured a model of an SSD, not a product.",
    "modelled": "A simulation gave these figures. They show the method working, and say nothing of "
    "real hardware, even where they agree with published values: the models are fitted to those.",
}
_SCALES = {"smoke": "a smoke run", "quick": "a quick run", "thorough": "a thorough run"}
_SCALES |= {"review": "a run at the articles' sizes"}
_TERMS = (
    "IOPS are requests a second. Queue depth is how many requests wait at once: 1 is like everyday "
    "work, and a deep queue is like a busy server."
)
_MOST_TILES = 4


def _masthead(page: FirstPage) -> str:
    """Quarto sets the title on a screen. On paper its own would take too much of the page."""
    report, results = page.study.settings.report, page.study.results()
    scales = list(dict.fromkeys(_SCALES[t.setup.scale] for t in results if t.setup.scale))
    days = sorted({day for each in page.study.drive_runs if (day := each.record.measured_on)})
    dates = dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days[:1] + days[-1:])
    text = (
        f"{counted(len({result.name for result in results}), 'test')} of "
        f"{who([each.label for each in page.drives], 0)}"
    )
    if scales:
        text += f", in {listed(scales)}, {' to '.join(dates)}"
    byline = " · ".join(filter(None, [report.author, report.date]))
    below = blocks(
        block("subtitle-line", laid_out("text(size: 12pt)", escape(report.subtitle)))
        if report.subtitle
        else "",
        byline and strong(byline),
        block("note", prose(f"{text}. {phrases.basis_line(page.drives)}.")),
    )
    return laid_out("masthead", only_in("typst", escape(report.title)), below)


def _warnings(page: FirstPage) -> list[str]:
    texts = [prose(SMOKE)] if page.is_smoke else []
    for basis, text in _NOT_REAL.items():
        if labels := [each.label for each in page.drives if each.basis == basis]:
            texts.append(f"**{basis.capitalize()}**{_whose(page, labels)}. {text}")
    return [block("warning-note", text) for text in [*texts, *map(prose, page.caps)]]


def _whose(page: FirstPage, labels: list[str]) -> str:
    return f" {escape(f'({who(labels, len(page.drives))})')}" if len(page.drives) > 1 else ""


def _of_run(page: FirstPage) -> str:
    return f", from the run “{page.drives[0].record.run}”" if page.changes else ""


def _speeds(page: FirstPage, drive_run: DriveRun) -> str:
    """The leading figures, set large."""
    own = [(h, f) for h in page.headlines for f in h.findings if (f.drive, f.run) == drive_run.key]
    cells = []
    for headline, finding in [each for each in own if each[0].leads] or own[:_MOST_TILES]:
        name, _, shape = headline.title.partition(", ")
        figure = laid_out("text(size: 14pt)", strong(phrases.figure_of(finding)))
        below = "; ".join(filter(None, [shape, cautions(finding.flags)]))
        cells.append(
            blocks(escape(name), block("figure-of-tile", figure), block("note", escape(below)))
        )
    return tiles(cells)


def _answer(answer: Answer) -> Marked:
    return Marked(f"{strong(f'{answer.question} {answer.verdict}.')} {prose(answer.text)}")


def _found(page: FirstPage, drive_run: DriveRun, anchors: Collection[str]) -> str:
    answers = [_answer(each) for each in page.answers_for(drive_run) if each.answered]
    claims = [
        Marked(f"{escape(text)} " + f"[See the test.](#{name})" * (name in anchors))
        for name, text in page.claims_of(drive_run).items()
    ]
    whose = f" of {drive_run.label}" if page.drives[1:] else ""
    heading = f"## {escape(f'What we found{whose}{_of_run(page)}')}"
    return blocks(heading, bullets([*answers, *claims])) if answers or claims else ""


def _untested(page: FirstPage, drive_run: DriveRun) -> str:
    topics = [each.topic for each in page.answers_for(drive_run) if not each.answered]
    topics += [phrases.in_sentence(page.texts.test(name)) for name in drive_run.record.missing]
    pointer = f"The appendices say how to test {'these' if topics[1:] else 'it'}."
    return f"**Not tested:** {escape('; '.join(topics))}. {pointer}" if topics else ""


def answers_of_others(page: FirstPage) -> str:
    """The answers for every drive but the featured one, for the appendix."""
    parts = [
        blocks(block("lead", escape(drive_run.title)), bullets(map(_answer, answers)))
        for drive_run in page.drives
        if drive_run is not page.featured and (answers := page.answers_for(drive_run))
    ]
    return blocks(*parts)


def _changes(page: FirstPage) -> str:
    parts = []
    for own in change_text.pairs(page.changes):
        title = change_text.pair_title(page.study, own[0])
        parts.append(f"**{escape(title)}.** {prose(change_text.conclusion(own))}")
        if watched := [each for each in own if each.watched]:
            rows = pd.DataFrame(change_text.text_rows(watched))
            parts.append(table(rows.assign(Outcome=rows["Outcome"].map(badge))))
    caveats = prose(" ".join(change_text.caveats(page.study, page.changes)))
    return blocks("## What changed", *parts, block("note", caveats)) if parts else ""


def _limits(page: FirstPage) -> str:
    if not page.limits:
        return ""
    rows = pd.DataFrame(change_text.limit_rows(page.limits))
    rows = rows if rows["Why"].any() else rows.drop(columns="Why")
    return blocks("## Limits", table(rows.assign(Outcome=rows["Outcome"].map(badge))))


def _range(headline: Headline, finding: Finding) -> str:
    text = phrases.interval(finding.estimate)
    if headline.range_is and finding.estimate.low < finding.estimate.high:
        return f"{text} ({headline.range_is})"
    return text + DAGGER * is_within_run(finding.flags, finding.estimate)


def _one_drive(headlines: Sequence[Headline]) -> str:
    rows = pd.DataFrame(
        {
            "Test": headline.title,
            "Result": Marked(f"**{escape(phrases.figure_of(each))}**"),
            "95% interval": _range(headline, each),
            "Caution": phrases.capitalised(cautions(each.flags)),
        }
        for headline in headlines
        for each in headline.findings
    )
    return table(rows if rows["Caution"].any() else rows.drop(columns="Caution"))


def _headlines(page: FirstPage) -> str:
    if len(page.drives) > 1:
        ranked = ranking(page.drives, page.headlines, page.texts)
        return ranked and blocks("## How the drives rank", ranked)
    if not page.headlines:
        return ""
    body = _one_drive(page.headlines)
    key = laid_out("closing", block("note", escape(WITHIN_RUN * (DAGGER in body))))
    return blocks(f"## Headline figures{escape(_of_run(page))}", body, key)


def _overview(page: FirstPage, drawings: Path) -> str:
    if not (drawings / f"{OVERVIEW}.svg").exists():
        return ""
    view = SavedView("", f"{EXHIBITS_FOLDER}/{OVERVIEW}.svg")
    return exhibit_section(page, SavedExhibit(OVERVIEW, [], [view]), "", "", drawings)


def _cautions(page: FirstPage) -> str:
    items, raised = [], phrases.grouped(page.flags())
    for flag, meaning in MEANINGS.items():
        # A within-run interval is marked where it stands.
        if flag in raised and flag != Flag.WITHIN_RUN:
            whose = f"{phrases.capitalised(who(raised[flag], len(page.drives)))}: " * bool(
                page.drives[1:]
            )
            items.append(f"{whose}{meaning}")
    for drive_run in page.study.drive_runs:
        if unfinished := drive_run.record.unfinished:
            count = counted(len(unfinished), "experiment")
            items.append(f"{drive_run.title}: {count} did not finish. Run again to go on.")
    items += [f"Left out: {fault}" for fault in page.faults]
    return blocks("## Cautions", bullets(items)) if items else ""


def summary_section(
    page: FirstPage, anchors: Collection[str], introduction: str, drawings: Path
) -> str:
    one = page.featured
    return blocks(
        _masthead(page),
        *_warnings(page),
        introduction,
        _speeds(page, one) if one and not page.changes else "",
        block("note", _TERMS),
        # Where all are models, the warning above has said it.
        strong(trust(page)) * any(each.kind_of_rival == "real" for each in page.drives),
        _limits(page),
        _changes(page),
        _found(page, one, anchors) if one else _overview(page, drawings),
        _untested(page, one) if one else claims_table(page, anchors),
        _overview(page, drawings) if one else "",
        _specification_section(one) if one else "",
        _headlines(page),
        _cautions(page),
    )


def changes_method(page: FirstPage) -> str:
    if not page.changes:
        return ""
    sides = [
        f"“{name}”" if runs == [name] else f"“{name}” ({listed(runs)})"
        for name, runs in page.study.settings.sides.items()
    ]
    text = f"The baseline is {sides[0]}, and it is compared with {listed(sides[1:])}."
    caveats = change_text.caveats(page.study, page.changes)
    return block("method #method-changes", prose(" ".join([text, *caveats])))
