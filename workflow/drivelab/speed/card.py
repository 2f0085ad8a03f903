"""What the card says of a drive. It names no serial number, host or path."""

from collections.abc import Iterator
from dataclasses import dataclass

from drivelab.analysis.metrics import FIRST_LASTED, FIRST_LEVEL, IOPS, THROUGHPUT
from drivelab.analysis.phrases import capitalised, decimal_size, figure_of, grouped
from drivelab.drives.health.judgement import in_words, judge
from drivelab.experiments.rated import findings as rated
from drivelab.experiments.rated.causes import link_in_words
from drivelab.experiments.rated.rows import DIRECTIONS, ROWS
from drivelab.experiments.sync import findings as sync
from drivelab.experiments.sync.plan import ETCD
from drivelab.report.marks import CAUTIONS
from drivelab.results.caps import figures as cap_figures
from drivelab.results.findings import Finding, Findings
from drivelab.results.flagging import has_one_real_link, may_be_cached
from drivelab.results.study import DriveRun, Study
from drivelab.settings.model import ListedDrive, Settings
from drivelab.speed import EXPERIMENTS
from drivelab.tidy.runs import tidy_drive
from drivelab.values.flags import Flag
from drivelab.values.units import GIB, format_size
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
    """From what is stored of the current run."""
    alone = drive.model_copy(update={"experiments": {name: {} for name in EXPERIMENTS}})
    settings = settings.model_copy(update={"drives": [alone], "compare": {}})
    (drive_run,) = Study(settings, {alone.name: tidy_drive(settings, alone)}).drive_runs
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
    span = format_size(result.measurements()["span_bytes"].max())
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
