"""Reads the results in a text, which may hold reports of several tools and formats."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from drivelab.fio.pasted import clean
from drivelab.fio.results import human, json, terse
from drivelab.fio.results.model import Direction, Job, JobResults
from drivelab.fio.source import HEAD_BYTES, read_text, refusal
from drivelab.importing import card, diskmark, yabs


class Format(NamedTuple):
    is_in: Callable[[str], object]
    parse: Callable[[str], JobResults]
    """Passes over what is not its own, and gives a `damaged` job for a result it cannot read."""


# Where two formats give the same run, the earlier in this list counts.
FORMATS = [
    Format(json.START.search, json.parse),
    Format(human.START.search, human.parse),
    Format(terse.START.search, terse.parse),
    Format(human.SUMMARY_START.search, human.parse_summary),
    Format(yabs.JSON_START.search, yabs.parse_json),
    Format(yabs.TEXT_START.search, yabs.parse_text),
    Format(card.JSON_START.search, card.parse_json),
    Format(card.TEXT_START.search, card.parse_text),
    Format(diskmark.is_in, diskmark.parse),
]
_NOTICE = re.compile(
    r"^(?:<\S+> ?)?((?:fio|note|verify|client|file|warning|error) ?:.{1,300})", re.MULTILINE | re.I
)
# What fio prints on a good day, and the command that started it. Any other line may be its error.
_ROUTINE = re.compile(
    r"fio[- ]\d|Starting \d|Jobs: |note: |hostname=|Run status|Disk stats|\W*$"
    r"|.*(?:: \(g=\d|Laying out IO| --\w+=|[$#%>] *(?:sudo )?fio |[$#%]$)"
)
_ERROR = re.compile(r"^fio:|(?i:error|fail|bad |unknown|invalid|cannot|not |no )")
_MOST_NOTICES, _MOST_QUOTED = 20, 3
_FEW_IOPS = 50


def has_report(text: str) -> bool:
    return any(each.is_in(text) for each in FORMATS)


def _same_run(one: Job, other: Job) -> bool:
    """Formats round differently, and may lack a direction."""
    if not (one.directions and other.directions):
        return (one.name, one.error) == (other.name, other.error) and not one.damage
    cpus = (one.cpu_percent, other.cpu_percent)
    return (
        bool(one.runtime_s or one.name == other.name)
        and (None in cpus or math.isclose(cpus[0] or 0, cpus[1] or 0, abs_tol=0.021))
        and any(
            a.runtime_s == b.runtime_s
            and math.isclose(
                a.bandwidth_bytes_per_s, b.bandwidth_bytes_per_s, rel_tol=0.012, abs_tol=1024
            )
            for a in one.directions.values()
            for b in other.directions.values()
        )
    )


def _not_yet_known(jobs: list[Job], known: list[Job]) -> list[Job]:
    """Drop the jobs that another output format gave already, and their interim dumps."""
    alike: dict[object, list[Job]] = defaultdict(list)
    for job in (job for job in known if not job.damage):
        alike[job.name].append(job)
        alike[job.runtime_s].append(job)
    new, final_s = [], {}
    for job in reversed(jobs):
        if any(_same_run(job, other) for other in [*alike[job.name], *alike[job.runtime_s]]):
            final_s[job.name] = job.runtime_s
        elif job.damage or job.runtime_s >= final_s.get(job.name, 0):
            new.append(job)
    return new[::-1]


def _exact_iops(moved: Direction, job: Job) -> float:
    """Recover the fraction of a low IOPS figure, which most formats cut to a whole number."""
    if not (moved.iops < _FEW_IOPS and float(moved.iops).is_integer()) or job.reported_pass:
        return moved.iops
    # Imported here, since it loads pydantic, which reading a log does not need.
    from drivelab.plans.workload import workload_of

    counted = (moved.ios or math.nan) / (moved.runtime_s or math.nan)  # may include a ramp time
    from_speed = moved.bandwidth_bytes_per_s / (workload_of(job.options).block_bytes or math.nan)
    fitting = (iops for iops in (counted, from_speed) if -0.5 <= iops - moved.iops < 1)
    return next(fitting, moved.iops or math.nan)


def _with_fractions(job: Job) -> Job:
    exact = {name: replace(d, iops=_exact_iops(d, job)) for name, d in job.directions.items()}
    return replace(job, directions=exact)


def _complaints(text: str) -> list[str]:
    """The lines of a run without results that may say why. Those that name an error come first."""
    lines = dict.fromkeys(line[:300].strip() for line in text[:HEAD_BYTES].split("\n"))
    unusual = [line for line in lines if not _ROUTINE.match(line) or line.startswith("fio:")]
    return ([line for line in unusual if _ERROR.search(line)] or unusual)[:_MOST_QUOTED]


def read_report(path: Path) -> JobResults:
    """The jobs in the order of the text. One that is damaged costs only itself."""
    warnings: list[str] = []
    text = clean(read_text(path, warnings))
    found: list[Job] = []
    for each in (each for each in FORMATS if each.is_in(text)):
        results = each.parse(text)
        new = _not_yet_known(results.jobs, found)
        warnings += results.warnings if new else []
        found += new
    found.sort(key=lambda job: job.line)
    found = [replace(job, position=position) for position, job in enumerate(found)]
    jobs = [_with_fractions(job) for job in found if not job.damage]
    lost = [job for job in found if job.damage]
    notices = list(dict.fromkeys(_NOTICE.findall(text)))[:_MOST_NOTICES]
    if not jobs:
        cause, line = (lost[0].damage, lost[0].line) if lost else ("holds no results", 1)
        if not lost and text.lstrip().startswith("{"):
            raise refusal(path, "is JSON, but not fio's", 1)
        if said := [n for n in notices if n.startswith("fio:")][:1] if lost else _complaints(text):
            cause += f"; it says {' and '.join(map(repr, said))}"
        raise refusal(path, f"{cause}; give the whole, unedited output of a run that ended", line)
    warnings += [f"line {job.line}: {job.damage}; that result is left out" for job in lost]
    return JobResults(jobs, list(dict.fromkeys(warnings)), lost, notices)
