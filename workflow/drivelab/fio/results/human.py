"""fio's human-readable output, in the layouts of versions 2 and 3. Values keep fio's rounding."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace

from drivelab.fio.results.model import (
    SIGNAL_NOTICE,
    Direction,
    Job,
    JobResults,
    Sync,
    damaged,
    job_status,
    with_sync,
    without_double_count,
)
from drivelab.values.units import NANOSECONDS, unit_bytes

_N = r"\d{1,20}(?:\.\d{1,20})?"
_AMOUNT = rf"{_N} ?(?:[kKMGTPE]i?)?(?:B|bit)?"
_REPORT = re.compile(
    r": \(groupid=(\d{1,9}), jobs=(\d{1,9})\): err= *(\d{1,9})(?:.*pid=(\d+))?",
)
_ANNOUNCEMENT = re.compile(
    r": \(g=(\d{1,9})\): rw=(\w+), bs=(.*), ioengine=([^,]+), iodepth=(\d+)",
)
_VERSION = re.compile(r"fio[- ](\d+\.\d\S*)$")
_DIRECTION = re.compile(r"([A-Za-z][\w ]{0,14}?[A-Za-z]) ?: (?:IOPS|io)=")
_TOTALS = re.compile(r"(?:read|write|trim|mixed) *: (?:IOPS|io)=")
START = re.compile(r": (?:\(groupid=\d|IOPS=\d|io= ?\d[^\n]{0,80}iops=)")
_NEW_TOTALS = re.compile(
    rf"IOPS=(?P<iops>{_AMOUNT}), BW=(?P<bw>{_AMOUNT})(?:/s)? ?(?:\((?P<again>{_AMOUNT})(?:/s)?\))?"
    rf"\((?P<io>{_AMOUNT})/ ?(?P<ms>{_N})msec\)"
)
_OLD_TOTALS = re.compile(
    rf"io= ?(?P<io>{_AMOUNT}), bw= ?(?P<bw>{_AMOUNT})/s, iops= ?(?P<iops>{_AMOUNT}), "
    rf"runt= ?(?P<ms>{_N})msec"
)
_LATENCY = re.compile(rf"\w+ \(([num]sec)\) ?: min=.*max= ?({_AMOUNT}), avg= ?({_N}), ?stdev")
_PERCENTILES = re.compile(r"\w+ percentiles \(([num]sec)\)")
_PERCENTILE = re.compile(rf"(?<![^|, ])({_N})th=\[ ?({_N})\]")
# The parts of a direction, in fio's order. Each comes once at most.
_PARTS = {
    "slat": r"slat \(.*min=",
    "clat": r"clat \(.*min=",
    "lat": r"lat \(.*min=",
    "clat percentiles": "clat percentiles",
    "bw": r"bw ?\(.*min=",
    "iops": "iops ?: min=",
    "sync": r"sync \(.*min=",
    "sync percentiles": "sync percentiles",
}
# Figures that we do not use, such as percentiles of total latency, or by priority.
_UNUSED = re.compile(r"s?lat percentiles|.*prio|steadystate|cachehit")
_FIGURES = re.compile(r"IOPS=|iops=|avg=|th=\[")
_CPU = re.compile(rf"cpu ?: usr=({_N})%, sys=({_N})%")
_ISSUED = re.compile(
    r"issued.*?total=(?:r=)?(\d{1,20})[,/](?:w=)?(\d{1,20})[,/](?:d=)?(\d{1,20})(?:,(\d{1,20}))?"
)
_ORDER = ("read", "write", "trim")
_LONGEST_LINE = 2000


class _BadLineError(Exception):
    """A line that cannot be read. The arguments are its number and the cause."""


@dataclass
class _Report:
    """One job's report. Its figures are still unparsed, in `lines`."""

    job: Job
    stopped: bool = False
    lines: list[tuple[int, str]] = field(default_factory=list)
    cpu_percent: float | None = None
    """Set by the line of CPU use, after which no direction can follow."""


def _amount(text: str, base: int) -> float:
    """A number with its unit. `base` is for a prefix without `i`: fio 2's KB is 1024."""
    number = re.split("[A-Za-z ]", text)[0]
    return float(number) * (unit_bytes(text[len(number) :].strip(), base) or 1)


def _fix_rounding(text: str, base: int, check: float) -> float:
    """Undo fio 3's printing of 10.97 as 10.0, detected by `check`, a value from other figures."""
    printed = _amount(text, base)
    whole, _, suffix = text.partition(".0")
    if not suffix or suffix[0].isdigit():
        return printed
    carried = _amount(f"{int(whole) + 1}{suffix}", base)
    return carried if abs(check - carried) < 0.2 * (carried - printed) else printed


@dataclass
class _DirectionLines:
    """The lines of one direction, or of the syncs, by part."""

    number: int
    totals: str
    parts: dict[str, list[str]] = field(default_factory=dict)

    def latency_ns(self, part: str) -> tuple[float | None, float | None]:
        """The mean and the maximum."""
        if not (found := _LATENCY.match(self.parts.get(part, [""])[0])):
            return None, None
        unit_ns = NANOSECONDS[found[1]]
        return float(found[3]) * unit_ns, _amount(found[2], 1000) * unit_ns

    def percentiles_ns(self, part: str) -> dict[float, float] | None:
        heading, *rows = self.parts.get(part, [""])
        if not (found := _PERCENTILES.match(heading)):
            return None
        pairs = _PERCENTILE.findall(" ".join(rows))
        return {float(p): float(n) * NANOSECONDS[found[1]] for p, n in pairs} or None


def _moved(totals: re.Match[str]) -> Direction:
    """The bytes, time and speed in a line of totals, which may give the speed in two units."""
    base = 1024 if totals.re in (_OLD_TOTALS, _OLD_SUMMARY) else 1000
    runtime_s, again = float(totals["ms"]) / 1000, totals.groupdict().get("again")
    bandwidth = _fix_rounding(totals["bw"], base, _amount(again, base) if again else 0)
    io_bytes = round(_fix_rounding(totals["io"], base, bandwidth * runtime_s))
    return Direction(io_bytes, None, runtime_s, math.nan, bandwidth)


def _direction(section: _DirectionLines, ios: int | None) -> Direction:
    totals = _NEW_TOTALS.search(section.totals) or _OLD_TOTALS.search(section.totals)
    if not totals:
        raise _BadLineError(section.number, f"{section.totals[:80]!r} is cut off or changed")
    moved = _moved(totals)
    counted_iops = ios / moved.runtime_s if ios and moved.runtime_s else 0
    clat_mean_ns, clat_max_ns = section.latency_ns("clat")
    return replace(
        moved,
        ios=ios,
        iops=_fix_rounding(totals["iops"], 1000, counted_iops),
        slat_mean_ns=section.latency_ns("slat")[0],
        clat_mean_ns=clat_mean_ns,
        clat_max_ns=clat_max_ns,
        lat_mean_ns=section.latency_ns("lat")[0],
        clat_percentiles_ns=section.percentiles_ns("clat percentiles"),
    )


def _sync(section: _DirectionLines | None, count: int | None) -> Sync | None:
    mean_ns, max_ns = section.latency_ns("sync") if section else (None, None)
    if not section or mean_ns is None:
        return None
    return Sync(count or None, mean_ns, max_ns, section.percentiles_ns("sync percentiles"))


def _is_readable(part: str, line: str) -> bool:
    if part.endswith("percentiles"):
        return bool(_PERCENTILES.match(line))
    return part in ("bw", "iops") or bool(_LATENCY.match(line))


def _sections(report: _Report, warnings: list[str]) -> dict[str, _DirectionLines]:
    """A report's lines by direction. A misplaced figure raises, as its direction is unknown."""
    sections: dict[str, _DirectionLines] = {}
    section: _DirectionLines | None = None
    rows: list[str] | None = None  # of the table of percentiles that is being read
    ended = False
    for number, line in report.lines:
        part = next((name for name, start in _PARTS.items() if re.match(start, line)), None)
        in_place = readable = True
        if start := _DIRECTION.match(line):
            in_place = start[1] not in sections and not ended
            section, rows = sections.setdefault(start[1], _DirectionLines(number, line)), None
        elif part:
            if part.startswith("sync"):
                section = sections.setdefault("sync", _DirectionLines(number, line))
            later = list(_PARTS)[list(_PARTS).index(part) :]
            in_place = bool(section and not ended and not section.parts.keys() & later)
            readable, lines = _is_readable(part, line), [line]
            if section:
                section.parts[part] = lines
            rows = lines if part.endswith("percentiles") else None
        elif _UNUSED.match(line):
            rows = []
        elif "th=[" in line and rows is not None:
            rows.append(line)
            percents = [float(p) for p, _ in _PERCENTILE.findall(" ".join(rows))]
            in_place = percents == sorted(percents)
            readable = line.count("th=") == len(_PERCENTILE.findall(line))
        elif _CPU.match(line):
            ended = True
        elif _FIGURES.search(line) and not ended:
            in_place = False
        if not in_place:
            cause = "has figures that cannot be given to a job and direction"
            raise _BadLineError(number, f"{line[:80]!r} {cause}")
        if not readable:
            warnings.append(f"line {number} is cut off or changed, so its figures are left out")
    return sections


def _job(report: _Report, warnings: list[str]) -> Job:
    issued: dict[str, int] = {}
    for _, line in report.lines:
        if counts := _ISSUED.match(line):
            issued = dict(zip((*_ORDER, "sync"), map(int, counts.groups("0")), strict=True))
    job, sections = report.job, _sections(report, warnings)
    sync = _sync(sections.pop("sync", None), issued.pop("sync", None))
    directions = {name: _direction(section, issued.get(name)) for name, section in sections.items()}
    if report.cpu_percent is None:
        last_line = report.lines[-1][0] if report.lines else job.line
        if not directions and not job.error:
            raise _BadLineError(last_line, "the job's report is cut off")
        warnings.append(f"line {last_line}: the job's report is cut off")
    if directions.keys() <= set(_ORDER) and not job.error:
        for name in (name for name, count in issued.items() if count and name not in directions):
            warnings.append(f"line {job.line}: the job issued {name}s, but has no line for them")
    directions = with_sync(without_double_count(directions), sync)
    status = job_status(job.error, job.options, directions, stopped=report.stopped)
    return replace(job, status=status, directions=directions, cpu_percent=report.cpu_percent)


def _announced_options(match: re.Match[str]) -> dict[str, str]:
    options = {"rw": match[2], "ioengine": match[4], "iodepth": match[5]}
    ranges = re.findall(rf"({_N}(?:[KMG]i?)?B?)-({_N}(?:[KMG]i?)?B?)", match[3].replace("k", "K"))
    base = 1000 if "kB" in match[3] or re.search(r"\d[MG]B", match[3]) else 1024
    sizes = [tuple(round(_amount(end, base)) for end in ends) for ends in ranges]
    used = {"read": sizes[:1], "write": sizes[1:2], "trim": sizes[2:]}.get(
        match[2].removeprefix("rand"), sizes[:2]
    )
    if used and all(low == high for low, high in used):
        options["bs"] = ",".join(str(low) for low, _ in dict.fromkeys(used))
    elif used:
        options["bsrange"] = ",".join(f"{low}-{high}" for low, high in dict.fromkeys(used))
    return options


def _reports(text: str, warnings: list[str]) -> list[_Report]:
    reports: dict[object, _Report] = {}
    announced: dict[tuple[str, str], dict[str, str]] = {}
    in_dump: Counter[tuple[str, str, str]] = Counter()
    current: _Report | None = None
    version, stage, run, stopped, reported = None, None, 0, False, False
    for number, written in enumerate(text.split("\n"), 1):
        line = " ".join(written[:_LONGEST_LINE].split())
        announcement, release = _ANNOUNCEMENT.search(line), _VERSION.match(line)
        if (announcement or release) and reported:
            run, stopped, reported, current, announced = run + 1, False, False, None, {}
            stage = None
        if announcement:
            name = re.sub(r"^<[^>]*> ", "", line[: announcement.start()])  # a server's name
            announced.setdefault((name, announcement[1]), _announced_options(announcement))
        elif release:
            version = release[1]
        elif head := _REPORT.search(line):
            name, stage, reported = line[: head.start()], (run, head[1]), True
            options = announced.get((name, head[1]), {})
            if options and head[2] != "1":
                options = options | {"numjobs": head[2], "group_reporting": "1"}
            identity = (name, head[1], head[4] or "")
            in_dump[identity] += 1
            if (key := (run, *identity, in_dump[identity])) in reports:
                warnings.append("holds interim dumps; the last one counts")
            job = Job(0, name, options, int(head[3]), "ok", {}, stage=stage, line=number)
            current = reports[key] = _Report(replace(job, fio_version=version), stopped)
        elif line.startswith("Run status group"):
            current = stage = None
            in_dump.clear()
        elif _TOTALS.search(line) and (not current or current.cpu_percent is not None):
            cause = "has a job's figures without the line that begins its report, `NAME: (groupid=`"
            current = reports[number] = _Report(damaged(number, cause, stage=stage))
            reported = True
        elif line.startswith(("fio:", "Jobs: ")) or not current:
            stopped |= SIGNAL_NOTICE in line
        elif line:
            current.lines.append((number, line))
            if cpu := _CPU.match(line):
                current.cpu_percent = float(cpu[1]) + float(cpu[2])
    return list(reports.values())


def parse(text: str) -> JobResults:
    """Every run in the text, each at its last interim dump."""
    jobs = []
    warnings: list[str] = []
    for report in _reports(text, warnings):
        try:
            jobs.append(report.job if report.job.damage else _job(report, warnings))
        except _BadLineError as error:
            line, cause = error.args
            jobs.append(damaged(line, cause, report.job.name, report.job.stage))
    return JobResults(jobs, warnings)


SUMMARY_START = re.compile(r"\b(READ|WRITE|TRIM|MIXED): (?:bw|io)=")
_HEADING = re.compile(r"Run status group (\d{1,9})")
_NEW_SUMMARY = re.compile(
    rf"bw=(?P<bw>{_AMOUNT})/s \((?P<again>{_AMOUNT})/s\),.* io=(?P<io>{_AMOUNT}) .*"
    r"run=\d+-(?P<ms>\d{1,20})msec"
)
_OLD_SUMMARY = re.compile(
    rf"io=(?P<io>{_AMOUNT}), aggrb=(?P<bw>{_AMOUNT})/s,.* maxt=(?P<ms>\d{{1,20}})msec"
)
_LONGEST_SUMMARY = 400
_ONLY_TOTALS = "has fio's totals without the jobs' reports, so their IOPS and options are not known"


def parse_summary(text: str) -> JobResults:
    """A job for each group whose reports do not stand above it."""
    groups: list[tuple[int, int, dict[str, Direction]]] = []
    lost = []
    group, is_reported, in_totals = -1, False, False
    seen: set[str] = set()
    moved: dict[str, Direction] = {}
    for number, written in enumerate(text.split("\n"), 1):
        line = " ".join(written[:_LONGEST_SUMMARY].split())
        heading, totals = _HEADING.search(line), SUMMARY_START.search(line)
        if "(groupid=" in line:
            group, is_reported, in_totals = -1, True, False
        elif heading or (totals and (not in_totals or totals[1] in seen)):
            own = int(heading[1]) if heading else 0
            # One run's groups count upwards, after all of its reports.
            is_reported &= own > group
            group, in_totals, seen, moved = own, True, set(), {}
            groups += [] if is_reported else [(number, group, moved)]
        if totals:
            seen.add(totals[1])
            if found := _NEW_SUMMARY.search(line) or _OLD_SUMMARY.search(line):
                moved[totals[1].lower()] = _moved(found)
            elif not is_reported:
                lost.append(damaged(number, f"{line[:80]!r} is cut off or changed"))
    jobs = [
        Job(0, f"group {group}", {}, 0, "ok", without_double_count(moved), stage=line, line=line)
        for line, group, moved in groups
        if moved
    ]
    return JobResults([*jobs, *lost], [_ONLY_TOTALS] if jobs else [])
