"""What the first page says, before it is laid out, and the same as a summary for the terminal."""

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from drivelab.analysis.phrases import amount_of
from drivelab.report.changes import limit_lines, terminal_lines
from drivelab.report.markdown import Marked
from drivelab.results.conclusions import (
    Answer,
    ClaimVerdict,
    Conclusions,
    Difference,
    Headline,
    LimitCheck,
    faults_in,
    headlines_of,
    verdicts_in,
)
from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, Study
from drivelab.results.texts import Texts, read_texts
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Verdict
from drivelab.values.flags import CAUTIONS, DOUBTS, Flag
from drivelab.values.words import aligned, listed

_LIKE_VERDICTS = {"better": "holds", "worse": "does not hold", "undecided": "inconclusive"}
_LIKE_VERDICTS |= {"same": "not testable", "met": "holds", "missed": "does not hold"}
STAR, DAGGER = "\N{NO-BREAK SPACE}*", "\N{NO-BREAK SPACE}†"
WITHIN_RUN = "† This interval comes from within one run, and another run may differ more."


def cautions(flags: Collection[Flag]) -> str:
    return listed(clause for flag, clause in CAUTIONS.items() if flag in flags)


def is_within_run(flags: Collection[Flag], figure: Estimate) -> bool:
    return figure.has_interval and Flag.WITHIN_RUN in flags


def badge(verdict: str) -> Marked:
    """A coloured label for a claim's verdict or for the outcome of a change."""
    look = _LIKE_VERDICTS.get(verdict, verdict).replace(" ", "-")
    return Marked(f"[{verdict}]{{.verdict .{look}}}")


SMOKE = (
    "This is a smoke run, which only tests the pipeline. Its figures mean nothing: use "
    "`scale: quick`."
)
_MOST_FALLBACKS = 8


@dataclass(frozen=True)
class FirstPage:
    study: Study
    texts: Texts
    answers: list[Answer]
    headlines: list[Headline]
    changes: list[Difference]
    limits: list[LimitCheck]
    verdicts: list[ClaimVerdict]
    faults: list[str]

    @property
    def drives(self) -> list[DriveRun]:
        return self.study.latest

    @property
    def featured(self) -> DriveRun | None:
        """The drive under review, or the only one."""
        return next((d for d in self.drives if d.is_subject or len(self.drives) == 1), None)

    @property
    def is_smoke(self) -> bool:
        return any(result.setup.scale == "smoke" for result in self.study.results())

    @property
    def caps(self) -> list[str]:
        """What to say of each capped volume."""
        return [
            f"{each.label}: {text}" if len(self.drives) > 1 else text
            for each in self.drives
            if (text := each.record.caps.in_words())
        ]

    @property
    def tested(self) -> list[ClaimVerdict]:
        """The verdicts of tested claims: decided ones first, led by the drive under review."""
        own = (each for each in self.verdicts if each.verdict != Verdict.NOT_TESTABLE)
        return sorted(own, key=lambda v: (not v.is_decided, not self.study.whose(v).is_subject))

    @property
    def decided(self) -> list[ClaimVerdict]:
        return [each for each in self.verdicts if each.is_decided]

    def claims_of(self, drive_run: DriveRun) -> dict[str, str]:
        """What was decided about this drive, by claim, as sentences whose subject is "it"."""
        return {
            each.claim: text.holds if each.verdict == Verdict.HOLDS else text.fails
            for each in self.decided
            if (each.drive, each.run) == drive_run.key
            for text in [self.texts.claim(each.claim)]
        }

    def answers_for(self, drive_run: DriveRun) -> list[Answer]:
        """Other drives than the featured one show answers only if they have two or more."""
        own = [each for each in self.answers if (each.drive, each.run) == drive_run.key]
        answered = [each for each in own if each.answered]
        if drive_run.listed.imported:
            return []
        if drive_run is self.featured:
            return own
        return answered if len(answered) > 1 else []

    def flags(self) -> list[tuple[Flag, str]]:
        """The flags of everything on the page, each with its drive's label."""
        labels = {each.record.drive: each.label for each in self.drives}
        shown: list[ClaimVerdict | Finding | Difference | Answer] = [
            *self.decided,
            *(finding for each in self.headlines for finding in each.findings),
            *(each for each in self.changes if each.watched),
            *(answer for each in self.drives for answer in self.answers_for(each)),
        ]
        return [(flag, labels[each.drive]) for each in shown for flag in sorted(each.flags)]


def first_page(study: Study, conclusions: Sequence[Conclusions]) -> FirstPage:
    headlines = headlines_of(conclusions, [each.key for each in study.latest])
    headlines = [e for n, e in enumerate(headlines) if n < _MOST_FALLBACKS or not e.is_fallback]
    changes = [change for each in conclusions for change in each.changes]
    # These stand on the page already, among the changes.
    watched = {each.key for each in changes if each.watched}
    # A question whose experiment nobody asked for has no place.
    answers = [
        one
        for each in conclusions
        for one in each.answers
        if one.answered or study.results(each.experiment)
    ]
    return FirstPage(
        study,
        read_texts(study.settings),
        sorted(answers, key=lambda one: one.order),
        [each for each in headlines if len(study.latest) > 1 or each.key not in watched],
        changes,
        [check for each in conclusions for check in each.limits],
        verdicts_in(study, conclusions),
        faults_in(study, conclusions),
    )


def other_claims(page: FirstPage) -> str:
    """One sentence for all the claims that no drive decides."""
    rest = [each for each in page.verdicts if each.claim not in {one.claim for one in page.decided}]
    count = len({each.claim for each in rest})
    tested = len({each.claim for each in rest if each.verdict == Verdict.INCONCLUSIVE})
    if not count:
        return ""
    parts = {"inconclusive": tested, "not testable here": count - tested}
    which = "Other claims of the reviews" if page.decided else "The reviews' claims"
    return f"{which}: {listed(f'{number} {what}' for what, number in parts.items() if number)}."


def trust(page: FirstPage) -> str:
    """One sentence on how far the figures can be trusted."""
    raised = {flag for flag, _ in page.flags()}
    if page.is_smoke:
        return "These figures come from a smoke run, and mean nothing."
    if all(each.kind_of_rival != "real" for each in page.drives):
        return "These figures come from models, and say nothing of real hardware."
    doubts = ["the volume is capped"] * bool(page.caps)
    doubts += [clause for flag, clause in DOUBTS.items() if flag in raised]
    if some := [clause for flag, clause in CAUTIONS.items() if flag in raised]:
        doubts.append(f"for some figures {listed(some[:2])}")
    if page.faults or any(each.record.unfinished for each in page.drives):
        doubts.append("some results are missing")
    if not doubts:
        return "No check casts doubt on these figures, though another run may differ a little."
    return f"Read these figures with care: {'; '.join(doubts)}."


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
    return aligned(cells)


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
