"""The card of `drivelab speed`, which `importing/card.py` reads back. It names no drive or host."""

import json
import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from drivelab.analysis.metrics import FIRST_LASTED, FIRST_LEVEL, IOPS, THROUGHPUT
from drivelab.analysis.phrases import capitalised, decimal_size, figure_of, grouped
from drivelab.drives.health.judgement import in_words, judge
from drivelab.experiments.rated import findings as rated
from drivelab.experiments.rated.findings import link_in_words
from drivelab.experiments.rated.plan import DIRECTIONS, ROWS
from drivelab.experiments.sync import findings as sync
from drivelab.experiments.sync.plan import ETCD
from drivelab.measure.campaign import BRIEF_TESTS
from drivelab.results.caps import figures as cap_figures
from drivelab.results.findings import Finding, Findings
from drivelab.results.flagging import has_one_real_link, may_be_cached
from drivelab.results.public_tables import findings_table
from drivelab.results.study import DriveRun
from drivelab.settings.model import ListedDrive, Settings
from drivelab.tidy.runs import tidy_study
from drivelab.values.flags import CAUTIONS, Flag
from drivelab.values.units import GIB, format_number, format_size
from drivelab.values.words import listed

_OF_THE_VOLUME = {
    Flag.MEMORY_BACKED: "The folder lives in memory: no drive was measured.",
    Flag.VIRTUAL_DISK: "The disk is virtual: its host may answer from memory.",
    Flag.NETWORK: "The volume is on a network.",
    Flag.RAID: "The volume spans several drives.",
    Flag.COMPRESSING_FILESYSTEM: "The filesystem compresses.",
    Flag.ENCRYPTED_VOLUME: "The volume is encrypted.",
}
_ETCD_OUTCOMES = {True: "meets", False: "misses", None: "may or may not meet"}


@dataclass(frozen=True)
class Card:
    versions: dict[str, str]
    drive: str
    machine: str
    method: str
    rows: dict[str, list[tuple[Finding, Finding]]]
    """By test: the speed and IOPS of its reads, then of its writes."""
    sync: Findings
    """The 99th percentile, the mean and the rate in etcd's test, or nothing."""
    database: str
    health: str
    cautions: list[str]
    findings: Findings


def card_of(settings: Settings, drive: ListedDrive) -> Card:
    """A drive's card, from the stored measurements of its current run."""
    alone = drive.replace(experiments={name: {} for name in BRIEF_TESTS})
    (drive_run,) = tidy_study(settings.replace(drives=[alone], compare={})).drive_runs
    # Their analyses would load matplotlib, which leaves files in the home folder.
    finders = {"rated": rated.findings, "sync": sync.findings}
    # A row may hold an unknown figure, as when burst credits ended within it.
    every = Findings(each for name, own in drive_run.results.items() for each in finders[name](own))
    found = every.where()
    etcd = found.where(sync.SYNC_P99, sync.SYNC_MEAN, IOPS, condition=ETCD)
    etcd = etcd if etcd.get(sync.SYNC_P99) else Findings()
    rows = {
        row.name: [
            (every.of(THROUGHPUT, condition=name), every.of(IOPS, condition=name))
            for name in map(row.condition, DIRECTIONS)
        ]
        for row in ROWS
        if found.where(test=row.name)
    }
    host = drive_run.record.host
    assert host
    memory = f"{host.memory_bytes / GIB:.0f} GiB"
    return Card(
        versions={name: host.versions[name] for name in ("drivelab", "fio")},
        drive=_drive(drive_run),
        machine=f"{host.processor}, {host.cores} cores, {memory}, {host.system}",
        method=_method(drive_run),
        rows=rows,
        sync=etcd,
        database=_database(etcd[0]) if etcd else "",
        health=_health(drive_run),
        cautions=list(
            _cautions(drive_run, found, [s for own in rows.values() for s, _ in own], etcd)
        ),
        findings=found,
    )


def _drive(drive_run: DriveRun) -> str:
    # An experiment's facts have the link as it was under load.
    facts = next(iter(drive_run.results.values())).setup.facts
    speed = facts.link_speed if has_one_real_link(facts) else None
    size = decimal_size(facts.capacity_bytes) + (" volume" if facts.kind == "folder" else "")
    link = link_in_words(speed) if speed else facts.link or "link unknown"
    filesystem = facts.filesystem if facts.kind == "folder" else "no filesystem"
    if filesystem == "btrfs" and drive_run.listed.nocow:
        filesystem = "btrfs without copy-on-write"
    return f"{facts.model or 'Model unknown'}, {size}, {filesystem}, {link}"


def _method(drive_run: DriveRun) -> str:
    result = drive_run.results.get("rated")
    if not result:
        return ""
    span = format_size(result.span_bytes)
    return f"Means of short passes in {span}; ± is the 95% interval, within this one run."


def _database(p99: Finding) -> str:
    return f"It {_ETCD_OUTCOMES[sync.meets_limit(p99)]} etcd's limit of {sync.ETCD_LIMIT_MS} ms."


def _health(drive_run: DriveRun) -> str:
    if health := drive_run.record.health_after:
        judgement = judge(health)
        verdict = {"yes": "good", "no": "failing", None: "unclear"}.get(judgement.answer)
        # Advice comes first, since a long text is cut.
        rest = f"{judgement.advice} {judgement.reason}" if judgement.advice else in_words(health)
        return f"{capitalised(verdict or str(judgement.answer))}. {rest}"
    if Flag.VIRTUAL_DISK in drive_run.facts.flags:
        return "Not known: a virtual disk keeps no health data."
    return "Not known. `drivelab health` says why."


def _falls(found: Findings, lasted: Findings) -> Iterator[str]:
    """One example for large requests and one for small. The rows give the lasting speeds."""
    for metric, pattern in ((THROUGHPUT, "SEQ"), (IOPS, "RND")):
        for each in [each for each in lasted if each.condition.startswith(pattern)][:1]:
            first = figure_of(found.of(FIRST_LEVEL[metric], condition=each.condition))
            yield f"{each.condition} ran at {first} for {each.value:.0f} s, then fell."


def _cautions(
    drive_run: DriveRun, found: Findings, speeds: list[Finding], etcd: Findings
) -> Iterator[str]:
    record = drive_run.record
    if drive_run.basis != "measured":
        yield f"The drive is {drive_run.basis}."
    if record.caps:
        yield f"The volume is capped at about {listed(map(str, cap_figures(record.caps.lasting)))}."
    if lasted := found.where(FIRST_LASTED):
        yield " ".join(_falls(found, lasted))
    elif record.caps:
        yield "With burst credits, its lasting cap may be lower."
    yield from (text for flag, text in _OF_THE_VOLUME.items() if flag in drive_run.facts.flags)
    figures = [*speeds, *etcd[:1]]
    flagged = grouped(
        ("may be cached" if may_be_cached([flag]) else clause, each)
        for flag, clause in CAUTIONS.items()
        for each in figures
        if flag in each.flags
    )
    for doubt, own in flagged.items():
        names = [each.condition.replace(ETCD, "sync") for each in own]
        which = listed(names) if len(own) < 3 else f"{len(own)} of {len(figures)} figures"
        yield f"{capitalised(doubt)}: {which}."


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
    """The remarks above the card's table, and those below it."""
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
