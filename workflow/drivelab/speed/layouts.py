"""The card as text, Markdown and JSON. `importing/card.py` reads all three back."""

import json
import math
import re
import textwrap

from drivelab.results.findings import Finding
from drivelab.results.public_tables import findings_table
from drivelab.speed.card import Card
from drivelab.values.units import format_number

COLUMNS, LINES = 80, 25
_LABEL_COLUMNS = 9
_HEADINGS = ["Test", "Read MB/s", "Read IOPS", "Write MB/s", "Write IOPS"]
# With six rows, these leave five lines for cautions. They get whatever the others do not use.
_MOST_LINES = {"Drive": 2, "Machine": 2, "Sync": 2, "Health": 3}


def _margin(finding: Finding) -> str:
    """The wider side of the interval, rounded up."""
    estimate = finding.estimate
    if not estimate.has_interval or estimate.is_vague:
        return "±?"
    percent = 100 * max(estimate.high / estimate.value - 1, 1 - estimate.low / estimate.value)
    return f"±{math.ceil(10 * percent) / 10:.1f}%" if percent < 9.9 else f"±{math.ceil(percent)}%"


def _bound(percentile: Finding) -> str:
    """A percentile's interval is lopsided, so only its top is given or, failing that, its foot."""
    low, high = percentile.estimate.low, percentile.estimate.high
    if high < math.inf:
        return f"(at most {format_number(high)})"
    return f"(at least {format_number(low)})" if low > 0 else "±?"


def _title(card: Card) -> str:
    return f"drivelab speed {card.versions['drivelab']}, with fio {card.versions['fio']}"


def _cells(card: Card) -> list[list[str]]:
    return [
        [test, *(f"{format_number(f.value)} {_margin(f):<5}" for pair in own for f in pair)]
        for test, own in card.rows.items()
    ]


def _sync(card: Card) -> str:
    if not card.sync:
        return ""
    p99, mean, rate = (format_number(each.value) for each in card.sync)
    figures = f"99% within {p99} ms {_bound(card.sync[0])}, mean {mean} ms, {rate} a second."
    return f"{figures} {card.database}"


def _remarks(card: Card) -> tuple[dict[str, str], dict[str, str]]:
    """Those above the table, and those below it."""
    above = {"Drive": card.drive, "Machine": card.machine}
    below = {"Sync": _sync(card), "Health": card.health}
    below["Caution"] = " ".join(card.cautions)
    return _printable(above), _printable(below)


def _printable(remarks: dict[str, str]) -> dict[str, str]:
    """A drive chooses its own name, and must not steer the terminal."""
    return {
        label: " ".join("".join(c if c.isprintable() else " " for c in text).split())
        for label, text in remarks.items()
        if text
    }


def _wrapped(label: str, text: str, most_lines: int) -> list[str]:
    return textwrap.wrap(
        text,
        COLUMNS,
        initial_indent=label.ljust(_LABEL_COLUMNS),
        subsequent_indent=" " * _LABEL_COLUMNS,
        break_on_hyphens=False,
        max_lines=most_lines,
        placeholder=" ...",
    )


def as_text(card: Card) -> str:
    above, below = _remarks(card)
    table = [
        (f"{test:<13}" + "".join(f"{cell:>16}" for cell in cells)).rstrip()
        for test, *cells in [_HEADINGS, *_cells(card)]
    ]
    lines = [_title(card)[:COLUMNS]]
    for label, text in above.items():
        lines += _wrapped(label, text, _MOST_LINES[label])
    lines += ["", *table, card.method, ""]
    for label, text in below.items():
        lines += _wrapped(label, text, _MOST_LINES.get(label, LINES - len(lines)))
    return "\n".join(lines)


def as_markdown(card: Card) -> str:
    def bullets(remarks: dict[str, str]) -> str:
        escaped = {label: re.sub(r"([][*_|<>#\\])", r"\\\1", t) for label, t in remarks.items()}
        return "\n".join(f"- **{label}:** {text}" for label, text in escaped.items())

    rows = [_HEADINGS, [":--", *["--:"] * 4], *_cells(card)]
    table = "\n".join(f"| {' | '.join(cell.strip() for cell in row)} |" for row in rows)
    above, below = map(bullets, _remarks(card))
    return "\n\n".join([f"**{_title(card)}**", above, table, card.method, below])


def as_json(card: Card) -> str:
    findings = json.loads(findings_table(card.findings).to_json(orient="records"))
    texts = ("drive", "machine", "method", "database", "health", "cautions")
    document = {"card": "drivelab speed", "versions": card.versions}
    document |= {name: vars(card)[name] for name in texts}
    return json.dumps(document | {"findings": findings}, indent=2)
