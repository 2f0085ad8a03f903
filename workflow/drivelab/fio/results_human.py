"""fio's human-readable output, in the layouts of versions 2 and 3. Values are as rounded."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from drivelab.fio.outcome import (
    SIGNAL_NOTICE,
    Direction,
    Job,
    Results,
    judge,
    without_double_count,
)
from drivelab.fio.source import refusal

_N = r"\d{1,20}(?:\.\d{1,20})?"
_AMOUNT = rf"{_N} ?[A-Za-z]*"
_REPORT = re.compile(
    r": \(groupid=(\d{1,9}), jobs=(\d{1,9})\): err= *(\d{1,9})(?:.*pid=(\d+))?",
)
_ANNOUNCEMENT = re.compile(
    r": \(g=(\d{1,9})\): rw=(\w+), bs=(.*), ioengine=([^,]+), iodepth=(\d+)",
)
_VERSION = re.compile(r"fio[- ](\d+\.\d\S*)$")
_DIRECTION = re.compile(r"(\w[\w ]{1,15}?) ?: (?:IOPS|io)=")
_NEW_TOTALS = re.compile(
    rf"IOPS=(?P<iops>{_AMOUNT}), BW=(?P<bw>{_AMOUNT})(?:/s)? ?(?:\((?P<again>{_AMOUNT})(?:/s)?\))?"
    rf"\((?P<io>{_AMOUNT})/ ?(?P<ms>{_N})msec\)"
)
_OLD_TOTALS = re.compile(
    rf"io= ?(?P<io>{_AMOUNT}), bw= ?(?P<bw>{_AMOUNT})/s, iops= ?(?P<iops>{_AMOUNT}), "
    rf"runt= ?(?P<ms>{_N})msec"
)
_LATENCY = re.compile(rf"([cs]?lat) \(([num])sec\) ?: min=.*max= ?({_AMOUNT}), avg= ?({_N}),")
_PERCENTILES = re.compile(r"(.*) percentiles \(([num])sec\)")
_PERCENTILE = re.compile(rf"({_N})th=\[ ?({_N})\]")
_CPU = re.compile(rf"cpu ?: usr=({_N})%, sys=({_N})%")
_DEPTH = re.compile(rf"(\d{{1,2}})=({_N})%")
_ISSUED = re.compile(r"issued.*?total=(?:r=)?(\d{1,20})[,/](?:w=)?(\d{1,20})[,/](?:d=)?(\d{1,20})")
_NANOSECONDS = {"n": 1, "u": 10**3, "m": 10**6}
_ORDER = ("read", "write", "trim")
_LONGEST_LINE = 2000


@dataclass
class _Report:
    name: str
    options: dict[str, str]
    error: int
    stopped: bool
    stage: int
    lines: list[tuple[int, str]] = field(default_factory=list)


def is_report(text: str) -> bool:
    return bool(_REPORT.search(text))


def _amount(text: str, base: int) -> float:
    """`base` is for a plain prefix: fio 2 prints KB and means 1024."""
    number = text.rstrip("KkMGTPEiBbt ")
    suffix = text[len(number) :].strip()
    power = "_KMGTPE".find(suffix[:1].upper()) if suffix else 0
    scale: int = (1024 if suffix[1:2] == "i" else base) ** max(power, 0)
    return float(number) * scale / (8 if suffix.endswith("bit") else 1)


def _mend_carry(text: str, base: int, check: float) -> float:
    """Many releases of fio 3 print 10.97 as 10.0; another figure on the page shows when."""
    printed = _amount(text, base)
    whole, _, suffix = text.partition(".0")
    if not suffix or suffix[0].isdigit():
        return printed
    carried = _amount(f"{int(whole) + 1}{suffix}", base)
    return carried if abs(check - carried) < 0.2 * (carried - printed) else printed


def _direction(lines: list[str], ios: int | None) -> Direction:
    new = _NEW_TOTALS.search(lines[0])
    totals = new or _OLD_TOTALS.search(lines[0])
    if not totals:
        raise ValueError
    base, runtime_s = 1000 if new else 1024, float(totals["ms"]) / 1000
    again = _amount(new["again"], base) if new and new["again"] else 0
    bandwidth = _mend_carry(totals["bw"], base, again)
    means: dict[str, float] = {}
    percentiles: dict[float, float] = {}
    clat_max_ns, percentile_ns = None, 0
    for line in lines[1:]:
        if latency := _LATENCY.match(line):
            means[latency[1]] = float(latency[4]) * _NANOSECONDS[latency[2]]
            if latency[1] == "clat":
                clat_max_ns = _amount(latency[3], 1000) * _NANOSECONDS[latency[2]]
        elif heading := _PERCENTILES.match(line):
            percentile_ns = _NANOSECONDS[heading[2]] if heading[1] == "clat" else 0
        elif line.startswith("|") and percentile_ns:
            percentiles |= {
                float(p): float(n) * percentile_ns for p, n in _PERCENTILE.findall(line)
            }
    return Direction(
        io_bytes=round(_mend_carry(totals["io"], base, bandwidth * runtime_s)),
        ios=ios,
        runtime_s=runtime_s,
        iops=_mend_carry(totals["iops"], 1000, ios / runtime_s if ios and runtime_s else 0),
        bandwidth_bytes_per_s=bandwidth,
        slat_mean_ns=means.get("slat"),
        clat_mean_ns=means.get("clat"),
        clat_max_ns=clat_max_ns,
        lat_mean_ns=means.get("lat"),
        clat_percentiles_ns=percentiles or None,
    )


def _job(path: Path, position: int, report: _Report, warnings: list[str]) -> Job:
    sections: dict[str, tuple[int, list[str]]] = {}
    section: list[str] = []
    issued: dict[str, int] = {}
    cpu_percent, depths = None, {}
    for number, line in report.lines:
        if start := _DIRECTION.match(line):
            section = [line]
            sections[start[1]] = (number, section)
        elif line.startswith("fsync/"):
            section = []
        elif cpu := _CPU.match(line):
            cpu_percent = float(cpu[1]) + float(cpu[2])
        elif line.startswith("IO depths"):
            depths = {int(depth): float(share) for depth, share in _DEPTH.findall(line)}
        elif counts := _ISSUED.match(line):
            issued = dict(zip(_ORDER, map(int, counts.groups()), strict=True))
        else:
            section.append(line)
    directions = {}
    for name, (number, lines) in sections.items():
        try:
            directions[name] = _direction(lines, issued.get(name))
        except ValueError:
            cause = f"{lines[0][:80]!r} is cut off or changed; give fio's unedited output"
            raise refusal(path, cause, number) from None
    if cpu_percent is None:
        line_number = report.lines[-1][0]
        if not directions and not report.error:
            raise refusal(path, "the job's report is cut off; copy the file again", line_number)
        warnings.append(f"line {line_number}: the report of job {position} is cut off")
    directions = without_double_count(directions)
    status = judge(report.error, report.options, directions, stopped=report.stopped)
    return Job(
        position,
        report.name,
        report.options,
        report.error,
        status,
        directions,
        cpu_percent,
        depths or None,
        stage=report.stage,
    )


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


def _split(text: str) -> tuple[list[_Report], Results, str]:
    reports: dict[tuple[int, str, str, str, int], _Report] = {}
    announced: dict[tuple[str, str], dict[str, str]] = {}
    in_dump: Counter[tuple[str, str, str]] = Counter()
    stages: dict[tuple[int, str], int] = {}
    current: _Report | None = None
    version, run, stopped, reported, replaced = None, 0, False, False, False
    outside = []
    for number, written in enumerate(text.split("\n"), 1):
        line = " ".join(written[:_LONGEST_LINE].split())
        announcement, release = _ANNOUNCEMENT.search(line), _VERSION.match(line)
        if (announcement or release) and reported:
            run, stopped, reported, current, announced = run + 1, False, False, None, {}
        if announcement:
            name = re.sub(r"^<[^>]*> ", "", line[: announcement.start()])  # a server's name
            announced.setdefault((name, announcement[1]), _announced_options(announcement))
        elif release:
            version = release[1]
        elif head := _REPORT.search(line):
            name, reported = line[: head.start()], True
            options = announced.get((name, head[1]), {})
            if options and head[2] != "1":
                options = options | {"numjobs": head[2], "group_reporting": "1"}
            identity = (name, head[1], head[4] or "")
            in_dump[identity] += 1
            key = (run, *identity, in_dump[identity])
            stage = stages.setdefault((run, head[1]), len(stages))
            replaced |= key in reports
            current = reports[key] = _Report(
                name, options, int(head[3]), stopped, stage, [(number, "")]
            )
        elif line.startswith("Run status group"):
            current = None
            in_dump.clear()
        elif line.startswith("fio:") or current is None:
            stopped |= SIGNAL_NOTICE in line
            outside.append(line)
        elif line:
            current.lines.append((number, line))
    warnings = ["holds interim dumps; the last one counts"] if replaced else []
    return list(reports.values()), Results([], version, warnings), "\n".join(outside)


def other_lines(text: str) -> str:
    return _split(text)[2]


def parse(path: Path, text: str) -> tuple[Results, str]:
    """Every run in the text, each at its last interim dump; and the lines outside the reports."""
    reports, results, outside = _split(text)
    if not reports:
        raise refusal(path, "holds no job's report; give fio's unedited output", 1)
    jobs = [_job(path, i, report, results.warnings) for i, report in enumerate(reports)]
    return replace(results, jobs=jobs), outside
