"""The text reports of CrystalDiskMark 2 to 9, KDiskMark and AmorphousDiskMark."""

import re
from dataclasses import replace

from drivelab.fio.results.model import UNSTATED_PASS, Direction, Job, JobResults, damaged
from drivelab.values.units import KIB, MB, MIB

_N = r"\d{1,12}(?:[.,]\d{1,6})?"
_TEST = re.compile(
    r"(?P<pattern>Sequ[ea]ntial|Random|SEQ|RND) ?(?P<direction>Read|Write)? ?"
    r"(?:(?P<block>[1-9]\d{0,3}) ?(?P<unit>[KM])i?B)? ?"
    r"(?:\( ?(?:QD? ?= ?(?P<depth>\d{1,4}))?[, ]*(?:T ?= ?(?P<workers>\d{1,3}))? ?\))? ?: ?(?=\d)"
)
_FIGURES = re.compile(
    rf"(?P<speed>{_N}) ?MB/s(?: ?\[ ?(?P<iops>{_N}) ?IOPS ?\])?(?: ?< ?(?P<us>{_N}) ?[uµμ]s ?>)?"
)
_SECTION = re.compile(r"\[(Read|Write|Mix)\](?: ?Read (\d{1,3}) ?%)?")
_TOOL = re.compile(r"((?:Crystal|K|Amorphous)DiskMark) \(?(\d+(?:\.\d+)+\w*)")
_FOOTER = re.compile(r"(?:Profile|Test|Mode) ?:")
_ZEROS = re.compile(r"[01] ?Fill|0x00|0xFF|Zeros", re.IGNORECASE)
_PRINTED_PASS = {"CrystalDiskMark": "best", "KDiskMark": "mean", "AmorphousDiskMark": "median"}
_KIB_FOR_KB = (
    "KDiskMark divides KiB/s by 1,000, so its MB/s are 2.3% below the true speed; they are shown "
    "as it printed them"
)
_UNNAMED = "unnamed"
_NO_TOOL = (
    "has CrystalDiskMark's layout but names no tool that we know, so its figures may be the best "
    "pass or a mean; keep the report's heading"
)
_MIX_IS_MEAN = "KDiskMark's Mix rows are a weighted mean of reads and writes, not their sum"


def _lines(text: str) -> list[str]:
    return [" ".join(line[:300].split()) for line in text.split("\n")]


def is_in(text: str) -> bool:
    return "MB/s" in text and any(
        (test := _TEST.match(line)) and _FIGURES.match(line, test.end()) for line in _lines(text)
    )


def _number(text: str | None) -> float:
    return float(text.replace(",", ".")) if text else 0


def _job(test: re.Match[str], section: re.Match[str] | None, tool: str | None) -> Job:
    """Parse one test's line. A ValueError says what is wrong with it."""
    direction = (test["direction"] or (section[1] if section else "")).lower()
    if not (figures := _FIGURES.match(test.string, test.end())):
        raise ValueError("is cut off or changed")
    if not direction:
        raise ValueError("stands under no [Read], [Write] or [Mix] of its own")
    # Up to version 6, sequential rows name no block: 128 KiB with a queue, and 1 MiB without.
    block_bytes = 128 * KIB if test["depth"] else MIB
    if test["block"]:
        block_bytes = int(test["block"]) * (MIB if test["unit"] == "M" else KIB)
    speed, iops = _number(figures["speed"]) * MB, _number(figures["iops"])
    if iops > 20 and not 0.95 * speed < iops * block_bytes < 1.06 * speed:
        raise ValueError("has MB/s and IOPS that disagree")
    is_random, kib = test["pattern"].startswith("R"), block_bytes // KIB
    depth, workers = int(test["depth"] or 1), int(test["workers"] or 1)
    size = f"{kib}K" if kib % 1024 else f"{kib // 1024}M"
    options = {"rw": ("rand" if is_random else "") + direction.replace("mix", "rw"), "direct": "1"}
    options |= {"bs": str(block_bytes), "iodepth": str(depth), "numjobs": str(workers)}
    if direction == "mix" and section and section[2]:
        options["rwmixread"] = section[2]
    latency_ns = _number(figures["us"]) * 1000 or None
    moved = Direction(0, None, 0, iops or speed / block_bytes, speed, lat_mean_ns=latency_ns)
    return Job(
        position=0,
        name=f"{'RND' if is_random else 'SEQ'}{size} Q{depth}T{workers}",
        options=options,
        error=0,
        status="ok",
        directions={direction.replace("mix", "mixed"): moved} if speed else {},
        tool=tool or _UNNAMED,
        reported_pass=_PRINTED_PASS[tool.split()[0]] if tool else UNSTATED_PASS,
    )


def _with_footer(job: Job, line: str) -> Job:
    if _ZEROS.search(line):
        job = replace(job, options=job.options | {"zero_buffers": "1"})
    if re.match("Profile ?: ?(?!Default)[A-Z]", line) and job.reported_pass == "mean":
        job = replace(job, reported_pass="best")  # as KDiskMark's other profiles print
    return job


def _kdiskmark_warnings(job: Job) -> list[str]:
    ((direction, moved),) = job.directions.items()
    ratio = moved.iops * int(job.options["bs"]) / moved.bandwidth_bytes_per_s
    applies = {_KIB_FOR_KB: abs(ratio - 1.024) < 0.005, _MIX_IS_MEAN: direction == "mixed"}
    return [warning for warning, does in applies.items() if does]


def parse(text: str) -> JobResults:
    jobs: list[Job] = []
    tool = section = None
    first = 0  # of the jobs that the next footer describes
    in_section: set[str] = set()
    after_gap = after_footer = False
    for number, line in enumerate(_lines(text), 1):
        if named := _TOOL.search(line):
            tool, section, first = f"{named[1]} {named[2]}", None, len(jobs)
        elif heading := _SECTION.match(line):
            section, in_section = heading, set()
        elif _FOOTER.match(line):
            jobs[first:] = [_with_footer(job, line) for job in jobs[first:]]
            section, after_footer = None, True
        elif test := _TEST.match(line):
            if after_footer and first < len(jobs):  # another report, without a heading
                tool, first = None, len(jobs)
            # Custom settings can repeat a test, but then no gap stands for a lost heading.
            if test[0] in in_section and after_gap:
                section = None
            in_section.add(test[0])
            after_footer = False
            try:
                jobs.append(replace(_job(test, section, tool), line=number))
            except ValueError as error:
                jobs.append(damaged(number, f"{line[:80]!r} {error}"))
        elif re.search(r"\d ?MB/s ?\[.*IOPS", line):
            jobs.append(damaged(number, f"{line[:80]!r} has figures of no known test"))
        after_gap = not _TEST.match(line)
    # A test that was not run is printed as zero.
    jobs = [job for job in jobs if job.directions or job.damage]
    of_kdiskmark = (job for job in jobs if job.tool.startswith("KDiskMark"))
    warnings = [warning for job in of_kdiskmark for warning in _kdiskmark_warnings(job)]
    return JobResults(
        jobs or [damaged(1, "is a report in which no test was run: all its speeds are zero")],
        warnings + [_NO_TOOL for job in jobs if job.tool == _UNNAMED],
    )
