"""The card that `drivelab speed` prints, as text, Markdown or JSON."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from drivelab.fio.results.model import Direction, Job, JobResults, Sync, damaged
from drivelab.values.units import KIB, MB, MIB

TEXT_START = re.compile(r"Read\sMB/s[\s|]+Read\sIOPS[\s|]+Write\sMB/s[\s|]+Write\sIOPS")
JSON_START = re.compile(r'\{\s*"card"\s*:\s*"drivelab\sspeed"')

_TEST = re.compile(r"(SEQ|RND)([1-9]\d{0,3})([KM])\sQ(\d{1,4})T(\d{1,3})")
_N = r"(\d{1,3}(?:,\d{3}){0,3}(?:\.\d{1,9})?)"
# The ± may have been through a wrong encoding.
_MARGIN = r"\s+[^\d\s|]{0,6}?(?:\?|[\d.]{1,6}%)"
_FIGURES = re.compile(rf"[\s|]+{_N}{_MARGIN}" * 4)
_BOUND = rf"(?:{_MARGIN}|\s+\(at\s+(?:most|least)\s+[\d,.]{{1,16}}\))"
_SYNC = re.compile(rf"99%\swithin\s{_N}\sms{_BOUND},\s+mean\s+{_N}\s+ms,\s+{_N}\s+a\s+second")
_TITLE = re.compile(r"drivelab\sspeed\s(\d[\w.+]*),\swith\sfio\s(\d[\w.+-]*)")
_ETCD_BLOCK_BYTES = 2300


def _job(name: str, options: dict[str, str], direction: str, moved: Direction) -> Job:
    return Job(0, name, options, 0, "ok", {direction: moved}, tool="drivelab", reported_pass="mean")


def _row(test: re.Match[str], direction: str, mb_s: float, iops: float) -> Job:
    pattern, size, unit, depth, workers = test.groups()
    block_bytes = int(size) * (MIB if unit == "M" else KIB)
    if not math.isclose(iops * block_bytes, mb_s * MB, rel_tol=0.05):
        return damaged(1, f"{test[0]!r} has MB/s and IOPS that disagree")
    options = {"rw": ("rand" if pattern == "RND" else "") + direction, "direct": "1"}
    options |= {"bs": str(block_bytes), "iodepth": depth, "numjobs": workers}
    name = " ".join(test[0].split())
    return _job(name, options, direction, Direction(0, None, 0, iops, mb_s * MB))


def _etcd(p99_ms: float, mean_ms: float, iops: float) -> Job:
    sync = Sync(None, round(mean_ms * 1e6), percentiles_ns={99: round(p99_ms * 1e6)})
    moved = Direction(0, None, 0, iops, iops * _ETCD_BLOCK_BYTES, sync=sync)
    options = {"rw": "write", "bs": str(_ETCD_BLOCK_BYTES), "iodepth": "1", "numjobs": "1"}
    return _job("etcd", options | {"direct": "0", "fdatasync": "1"}, "write", moved)


def _numbers(match: re.Match[str]) -> list[float]:
    return [float(each.replace(",", "")) for each in match.groups()]


def _jobs_in(line: str) -> Iterator[Job]:
    test = _TEST.match(line := line.lstrip("| \t\xa0"))
    # A line of a sentence may begin with a test's name too, but no plain number follows it.
    if test and re.match(r"[\s|]*(?:[\d.,–]+(?:\s|$)|$)", line[test.end() :]):
        if figures := _FIGURES.match(line, test.end()):
            numbers = _numbers(figures)
            yield from (_row(test, "read", *numbers[:2]), _row(test, "write", *numbers[2:]))
        else:
            yield damaged(1, f"{line[:80]!r} is cut off or changed")
    elif sync := _SYNC.search(line):
        yield _etcd(*_numbers(sync))
    elif re.search(r"Sync:?\s+99%", line):
        yield damaged(1, f"{line[:80]!r} is cut off or changed")


def parse_text(text: str) -> JobResults:
    jobs, versions = [], {}
    for number, line in enumerate(text.split("\n"), 1):
        if title := _TITLE.search(line := line[:300]):
            versions = {"drivelab": title[1], "fio": title[2]}
        jobs += [_placed(job, number, versions) for job in _jobs_in(line)]
    return JobResults(jobs or [damaged(1, "is a card without its rows")])


def _placed(job: Job, line: int, versions: dict[str, str]) -> Job:
    if not versions or job.damage:
        return replace(job, line=line)
    tool, fio_version = f"drivelab {versions['drivelab']}", f"fio-{versions['fio']}"
    return replace(job, line=line, tool=tool, fio_version=fio_version)


def _jobs_of(findings: list[dict[str, Any]]) -> Iterator[Job]:
    values = {(each["condition"], each["metric"]): float(each["value"]) for each in findings}
    for (condition, metric), value in values.items():
        if metric == "throughput" and (test := _TEST.match(condition)):
            yield _row(test, condition.split()[-1], value, values[condition, "iops"])
        elif metric == "sync-p99":
            yield _etcd(value, values[condition, "sync-mean"], values[condition, "iops"])


def parse_json(text: str) -> JobResults:
    jobs, text = [], text.replace("\xa0", " ")
    for start in JSON_START.finditer(text):
        line = text.count("\n", 0, start.start()) + 1
        try:
            card, _ = json.JSONDecoder().raw_decode(text, start.start())
            jobs += [_placed(job, line, card["versions"]) for job in _jobs_of(card["findings"])]
        except (ValueError, KeyError, TypeError):
            jobs.append(damaged(line, "is a card in JSON that is cut off or changed"))
    return JobResults(jobs or [damaged(1, "is a card without findings")])
