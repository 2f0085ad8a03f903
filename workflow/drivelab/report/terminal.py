"""The closing summary of a run, for the terminal."""

import textwrap

from drivelab.analysis.phrases import amount_of
from drivelab.report.changes import limit_lines, terminal_lines
from drivelab.report.first_page import SMOKE, FirstPage, cautions, is_within_run, other_claims
from drivelab.results.study import DriveRun

_COLUMNS = 100


def _indented(text: str) -> str:
    return textwrap.fill(
        text, _COLUMNS, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )


def _figures(page: FirstPage, drive_run: DriveRun) -> list[str]:
    cells = []
    for headline in page.headlines:
        for each in (f for f in headline.findings if (f.drive, f.run) == drive_run.key):
            within = "within-run" if is_within_run(each.flags, each.estimate) else ""
            notes = ", ".join(filter(None, [within, cautions(each.flags)]))
            cells.append((headline.title, amount_of(each), notes))
    first, second = (max((len(row[index]) for row in cells), default=0) for index in (0, 1))
    return [
        f"  {title:<{first}}  {text:<{second}}  {notes}".rstrip() for title, text, notes in cells
    ]


def _drive(page: FirstPage, drive_run: DriveRun) -> str:
    cap = drive_run.record.caps.in_words()
    answers = [_indented(cap)] if cap else []
    answers += [
        _indented(f"{each.question} {each.verdict}. {each.text}")
        for each in page.answers_for(drive_run)
    ]
    decided = [each for each in page.decided if (each.drive, each.run) == drive_run.key]
    claims = [
        _indented(f"{page.texts.claim(each.claim).statement}: {each.verdict}.") for each in decided
    ]
    if len(page.drives) == 1 and page.tested:
        claims.append(_indented(other_claims(page)))
    parts = ["\n".join(lines) for lines in (answers, _figures(page, drive_run), claims) if lines]
    basis = "" if drive_run.basis == "measured" else f", {drive_run.basis}"
    gap = "\n\n" if len(page.drives) == 1 else "\n"
    return f"{drive_run.title}{basis}\n{gap.join(parts)}".rstrip() if parts else ""


def closing_summary(page: FirstPage) -> str:
    parts = [_drive(page, each) for each in page.drives]
    parts.append("\n".join(limit_lines(page.limits)))
    parts += ["\n".join(terminal_lines(page.study, page.changes)), SMOKE if page.is_smoke else ""]
    text = "\n\n".join(filter(None, parts))
    # A label must not steer the terminal.
    return "".join(" " if char < " " and char != "\n" else char for char in text)
