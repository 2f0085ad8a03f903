"""An exhibit's charts and tables in Markdown: tabs on a screen, one under another on paper."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drivelab.analysis.tables import UNKNOWN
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
    table,
)
from drivelab.results.conclusions import SavedExhibit, SavedView
from drivelab.results.study import Study

_MOST_PRINTED = 6
_UNSAFE_IN_ALT = re.compile(r"[^\w .,:;%/()-]")


def _table(view: SavedView) -> str:
    """Without the columns of which nothing is known."""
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
    """It shows all the drives, or the one under review."""
    return view.drive in ("", study.settings.report.subject)


def _printed(views: Sequence[SavedView], study: Study) -> Sequence[SavedView]:
    """The subject's. With none, and many drives, the first view of each."""
    if any(view.drive == study.settings.report.subject for view in views):
        return [view for view in views if _is_for_all(view, study)]
    first = {(view.drive, view.run): view for view in reversed(views)}
    if len(views) <= _MOST_PRINTED or len(first) == 1:
        return views
    return [view for view in views if not view.drive or view in first.values()]


def views_section(drawn: SavedExhibit, alt: str, study: Study, exhibits: Path) -> str:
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
