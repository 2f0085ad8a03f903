"""The pieces from which chapters are made: exhibits, methods, and the articles."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.phrases import UNKNOWN, attributed, basis_line, capitalised
from drivelab.report.first_page import FirstPage
from drivelab.report.markdown import (
    block,
    blocks,
    bullets,
    escape,
    folded,
    laid_out,
    only_in,
    prose,
    raw,
    strong,
    table,
)
from drivelab.results.conclusions import Conclusions, SavedExhibit, SavedView
from drivelab.results.protocols import differences
from drivelab.results.study import ExperimentResult, Study
from drivelab.values.units import format_number
from drivelab.values.words import counted, listed, names

_MOST_PRINTED = 6
_UNSAFE_IN_ALT = re.compile(r"[^\w .,:;%/()-]")


def _table(view: SavedView) -> str:
    """A view's table, without the columns in which nothing is known."""
    rows = pd.DataFrame(view.cells[1:], columns=view.cells[0])
    return table(rows.loc[:, (rows != UNKNOWN).any().to_numpy()] if len(rows) else rows)


def _sentences(view: SavedView) -> str:
    text = bullets(view.sentences) if view.sentences[1:] else prose("".join(view.sentences))
    return blocks(text, view.note and block("note", prose(view.note)))


def _picture(view: SavedView, alt: str, exhibits: Path) -> str:
    def image(classes: str, file: Path) -> str:
        tag = f'<img data-file="{file.name}" alt="{alt}" width="100%">'
        return f'<div class="{classes} chart">{tag}</div>'

    wide = Path(view.file)
    narrow, zoom = wide.with_suffix(".narrow.svg"), wide.with_suffix(".zoom.json")
    if not (exhibits / narrow.name).exists():
        return raw("html", image("diagram picture", wide))
    # Bootstrap's classes, which show each at some widths only.
    both = raw("html", image("d-none d-sm-block", wide) + image("d-sm-none", narrow))
    can_zoom = (exhibits / zoom.name).exists()
    return block("picture" + f' data-zoom="{wide.stem}"' * can_zoom, both)


def _on_screen(view: SavedView, alt: str, exhibits: Path) -> str:
    body = _table(view) if view.cells else _picture(view, alt, exhibits)
    text = blocks(body, _sentences(view), folded("More on each drive", bullets(view.details)))
    return block(f'view data-view="{Path(view.file).stem}"', text)


def _on_paper(view: SavedView, *, is_named: bool) -> str:
    if view.cells:
        body = blocks(block("lead", escape(view.tab)) * is_named, _table(view))
    else:
        body = raw("typst", f'#chart("{view.file}")')
    return blocks(body, _sentences(view) and laid_out("leading-in", _sentences(view)))


def _is_for_all(view: SavedView, study: Study) -> bool:
    """Whether a view shows all the drives, or the drive under review."""
    return view.drive in ("", study.settings.report.subject)


def _printed(views: Sequence[SavedView], study: Study) -> Sequence[SavedView]:
    """The subject's. With none, and many drives, the first view of each."""
    if any(view.drive == study.settings.report.subject for view in views):
        return [view for view in views if _is_for_all(view, study)]
    first = {(view.drive, view.run): view for view in reversed(views)}
    if len(views) <= _MOST_PRINTED or len(first) == 1:
        return views
    return [view for view in views if not view.drive or view in first.values()]


def _views_section(drawn: SavedExhibit, alt: str, study: Study, exhibits: Path) -> str:
    """Each view with its sentences. On paper, the last sticks to what follows."""
    # Quarto expands shortcodes in alt text, however they are escaped.
    alt = _UNSAFE_IN_ALT.sub("", " ".join(alt.split()))
    views = sorted(drawn.views, key=lambda view: not _is_for_all(view, study))
    screen = _on_screen(views[0], alt, exhibits)
    is_named = bool(views[0].tab and (views[1:] or study.drive_runs[1:]))
    if views[1:]:
        tabs = (f"#### {escape(view.tab)}\n\n{_on_screen(view, alt, exhibits)}" for view in views)
        screen = block("panel-tabset", blocks(*tabs))
    elif is_named and views[0].cells:
        screen = blocks(block("lead", escape(views[0].tab)), screen)
    printed = [_on_paper(view, is_named=is_named) for view in _printed(views, study)]
    paper = f"\n\n{raw('typst', '#closing[]')}\n\n".join(printed)
    if more := len(views) - len(printed):
        left_out = block("note", f"The HTML report has {more} more like this.")
        paper = blocks(paper, laid_out("leading-in", left_out))
    return blocks(only_in("html", screen), only_in("typst", paper))


_MOST_NAMED, _MOST_QUOTED = 3, 6
_QUALIFIERS = {"": "", "from": "", "to": "to", "about": "about", "up to": "up to"}
_QUALIFIERS |= {"more than": "over", "less than": "under"}


def who(titles: list[str], everyone: int, noun: str = "drive") -> str:
    if len(titles) == everyone > 1:
        return f"both {noun}s" if everyone == 2 else f"all {noun}s"
    return names(titles) if len(titles) <= _MOST_NAMED else counted(len(titles), noun)


def whose_runs(titles: list[str], study: Study) -> str:
    return who(titles, len(study.drive_runs), "run" if study.settings.is_comparison else "drive")


def exhibit_section(
    page: FirstPage, drawn: SavedExhibit, claims: str, method: str, exhibits: Path
) -> str:
    """An exhibit with the claims that it shows, and a link to the anchor `method`."""
    if not drawn.views:
        return ""
    title, text = page.texts.title(drawn.id), page.texts.exhibit(drawn.id)
    note = prose(f"{text.caption or ''} {drawn.credit}")
    article = text.article and f"**In the article:** {prose(published.quoted(text.article))}"
    links = f'<a data-file="{drawn.id}.csv" download="{drawn.id}.csv">Download the data</a>'
    links += f' · <a href="#{method}">Method</a>' * bool(method)
    body = blocks(
        f"### {escape(title)} {{#title-of-{drawn.id} .unlisted}}" * bool(drawn.views[0].cells),
        claims,
        _views_section(drawn, f"{title}. {text.caption or ''}", page.study, exhibits),
        laid_out("closing", block("note", blocks(note, article or ""))),
        raw("html", f'<p class="links">{links}</p>'),
    )
    # The comment keeps Pandoc from merging the exhibit with a heading that would begin it.
    return block(f"exhibit #{drawn.id}", blocks(raw("html", "<!-- -->"), body))


def method_text(study: Study, conclusions: Conclusions) -> str:
    """How an experiment was run, and how that departs from its source."""
    results = study.results(conclusions.experiment)
    everyone = len({result.drive_run for result in results})
    caveats = [
        (text, result.drive_run.title)
        for result in results
        for text in [*result.setup.departures, *result.setup.notes]
    ]
    methods = blocks(*map(prose, attributed(conclusions.methods, everyone)))
    limits = bullets(attributed(caveats, everyone))
    return blocks(methods, limits and block("lead", "Departures and limits"), limits)


def method_section(study: Study, conclusions: Conclusions, *, has_appendix: bool) -> str:
    results, name = study.results(conclusions.experiment), conclusions.experiment
    if not results:
        return ""
    text = raw("typst", f"#leading-in(note[The method is on #page-of(<method-{name}>).])")
    if not has_appendix:
        text = block(f"method #method-{name}", method_text(study, conclusions))
    return blocks(text, _protocol_warning(results))


def _protocol_warning(results: list[ExperimentResult]) -> str:
    differing = differences([each.setup for each in results if each.name == each.setup.experiment])
    if not differing:
        return ""
    settings = listed(differing).replace("`", "").replace("_", " ")
    text = f"These results differ in {settings}, so compare them with care."
    return laid_out("leading-in", block("warning-note", f"**Protocols differ.** {prose(text)}"))


def _how_taken(key: str) -> str:
    statistic = published.table("counterparts").set_index("key").loc[key, "statistic"]
    return f" (here, the {statistic})" if "percentile" in statistic else ""


def article_section(study: Study, drawn: Sequence[SavedExhibit]) -> str:
    """Ends a chapter: the values that its article published beside ours."""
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
    if not rows:
        return ""
    drives = [study.whose(each) for each in found]
    note = f"{basis_line(drives, ['published'])}."
    if any(each.basis == "modelled" for each in drives):
        note += (
            " Where a model was fitted to these values, agreement shows only that the method works."
        )
    note = laid_out("closing", block("note", escape(note)))
    return blocks("## Beside the article", table(pd.DataFrame(rows.values())), note)


def citation(review: pd.Series) -> str:
    details = ", ".join(str(text) for text in review[["author", "publisher", "date"]].dropna())
    link = f"[{escape(review['title'])}]({review['address']})"
    return laid_out("leading-in", block("note", f"After {link}, {escape(details)}."))


def unrepeated_section(study: Study, name: str) -> str:
    """The section for an article that was not repeated: its question, its values, what it needs."""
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
        laid_out("leading-in", f"{strong('Not tested here.')} {prose(reasons[0])}"),
        table(rows),
        laid_out("closing", ""),
    )
