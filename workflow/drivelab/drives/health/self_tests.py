"""Whether a drive failed a self-test that no later one has cleared."""

import re
from collections.abc import Iterator

from drivelab.drives.base import Alarm
from drivelab.drives.health.fields import ToolReport, count, find

_FAILED_ON_NVME, _FAILED_ON_SCSI = range(5, 8), range(3, 8)
_LONG_CODES = {2, 6, 130}  # in the background; and in the foreground, on SCSI and on ATA
_SCSI_LOG_ROWS = 20


def _is_long(kind: object) -> bool:
    name = str(find(kind, "string"))
    return count(kind) in _LONG_CODES or bool(re.search("(?i)extended|long", name))


def _results(report: ToolReport) -> Iterator[tuple[bool, bool]]:
    """Whether each test that ran to a result was long, and whether it passed. Latest first."""
    for log in report.get("ata_smart_self_test_log", {}).values():
        for test in find(log, "table") or []:
            if (passed := find(test, "status", "passed")) is not None:
                yield _is_long(test.get("type")), passed
    for test in find(report, "nvme_self_test_log", "table") or []:
        if (result := count(test.get("self_test_result"))) in (0, *_FAILED_ON_NVME):
            yield _is_long(test.get("self_test_code")), result == 0
    for test in (report.get(f"scsi_self_test_{row}") for row in range(_SCSI_LOG_ROWS)):
        if (result := count(find(test, "result"))) in (0, *_FAILED_ON_SCSI):
            yield _is_long(find(test, "code")), result == 0


def self_test_alarms(report: ToolReport) -> list[Alarm]:
    """A short test reads little of the drive, so it does not clear a long one that failed."""
    results = list(_results(report))
    if results and not results[0][1]:
        return ["self-test"]
    long_passed = next((passed for is_long, passed in results if is_long), True)
    return [] if long_passed else ["long self-test"]
