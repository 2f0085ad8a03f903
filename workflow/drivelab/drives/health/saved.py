"""The reports in a file that smartctl wrote: as text or JSON, one or many, saved or pasted."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from drivelab.drives.health import ata
from drivelab.drives.health.fields import ToolReport, count
from drivelab.fio.pasted import clean
from drivelab.fio.source import COMMENT, read_text, refusal
from drivelab.system.errors import DrivelabError, say

type _Part = tuple[int, list[object] | None]
"""A line number, and the reports that start there; None if they are damaged."""

_REMEDY = "save it with `sudo smartctl --json --xall DEVICE > report.json`"
_INDENTED_OBJECT = r"^(?P<indent>[ \t]*)\{[ \t]*\n(?:(?P=indent)[ \t].*\n|\n)*+(?:(?P=indent)\})?"
_OBJECT = re.compile(rf'{_INDENTED_OBJECT}|\{{ *".*', re.MULTILINE)
_ONE_LINE_START = re.compile(r'\s*\{ *".*\}[ ,]*\n\s*\S|\s*\{ *".*\n\s*\{ *"')
_REPORT_KEY = re.compile(
    r'"(?:smartctl|smart_status|SMARTStatus|critical_warning|(?:ata|nvme|scsi)_\w+)" ?:'
)
_PADDING = " \t\n,\0\x1a\ufeff"


def read_saved(path: Path) -> Iterator[ToolReport | DrivelabError]:
    """Each report in the file, or an error for each one that cannot be read."""
    warnings: list[str] = []
    try:
        if path.exists() and not path.is_file():
            raise refusal(path, f"is neither a drive nor a file; for a report, {_REMEDY}")
        text = read_text(path, warnings)
        parts = _json_parts(text)
        if not parts or not all(reports for _, reports in parts) or _has_text_report(text):
            parts = _pasted_parts(clean(text))
        if not parts:
            what = "holds no report of smartctl's" if text.strip() else "is empty"
            raise refusal(path, f"{what}; {_REMEDY}")
    except DrivelabError as error:
        yield error
        return
    for warning in warnings:
        say(f"{path}: {warning}")
    damaged = f"the report is cut off or damaged; {_REMEDY}"
    for line, reports in parts:
        for report in reports or [None]:
            yield report if isinstance(report, dict) else refusal(path, damaged, line)


def _reports(text: str) -> list[object] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else [value]


def _pasted_parts(text: str) -> list[_Part]:
    if not _has_text_report(text):
        return _json_parts(text)
    parts: list[_Part] = [(line, [report]) for line, report in _text_reports(text)]
    return sorted([*parts, *_json_among_text(text)], key=lambda part: part[0])


def _json_parts(text: str) -> list[_Part]:
    if not _REPORT_KEY.search(text):
        return []
    if whole := _reports(text):
        return [(0, whole)]
    if not _ONE_LINE_START.match(text):
        return _json_among_text(text)
    # With one report to a line, any other line stands for a drive that gave none.
    lines = enumerate((line.strip(_PADDING) for line in text.split("\n")), 1)
    return [
        (n, _reports(line)) for n, line in lines if line.strip("[]") and not COMMENT.match(line)
    ]


def _json_among_text(text: str) -> list[_Part]:
    """Find JSON reports in pasted text: a single one, or several set apart by their indentation."""
    if not _REPORT_KEY.search(text):
        return []
    start, end = text.find("{"), text.rfind("}") + 1
    if only := _reports(text[start:end]):
        return [(text.count("\n", 0, start) + 1, only)]
    parts, line, position = [], 1, 0
    for match in _OBJECT.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        reports = _reports(piece := match[0].strip(_PADDING))
        # The rows within a damaged report are objects too.
        if _REPORT_KEY.search(piece) or (not reports and "\n" in piece):
            parts.append((line, reports))
    return parts or [(0, None)]


# In the order in which smartctl prints them, so a step back begins the next drive.
_LANDMARKS = re.compile(
    r"^ *(?:(=== START OF INFORMATION|Smartctl open device:)"
    r"|(Device Model:|Model Number:|Product:)"
    r"|(SMART overall-health|SMART Health Status:)"
    r"|(ID# +ATTRIBUTE_NAME|Critical Warning:|Elements in grown defect list:)"
    r"|(Seagate Field Access))",
    re.MULTILINE,
)
_FIELD = re.compile(r"^ *([A-Za-z][\w ./-]{5,50}?) *[:=] *(.*)", re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"^ *(\d{1,3}) +([A-Za-z]\S+) +(?:0x[0-9a-f]{4}|[-–—POSRCK+]{2,7}(?!\S))"
    r"(?: +(\d+|[-–—]+) +\S+ +\S+(?: +(?:Pre-fail|Old_age) +\w+)? +(\S+) +(\S.*))?",
    re.MULTILINE,
)
_AFTER_ATTRIBUTES = re.compile("auto-keep|Log Directory|Error Log|Self-test [Ll]og")
# smartctl 6.4 and earlier print no flags, and a tilde after a normalised value.
_STATISTIC = re.compile(
    r"^ *(?:0x\w\w|\d{1,3}) +0x\w{3} +\d +(-?\d+)~? +(?:[-N][-D][-C]\+? +)?(\w.*)", re.MULTILINE
)
_SELF_TEST = re.compile(
    r"^ *#? *\d{1,2} +([A-Z][\w ()]{3,22}?) +"
    r"(?:(Completed without error|Completed(?= +[-\d]))"
    r"|(Completed[:,]|Failed in|Fatal or unknown test|Unknown error))",
    re.MULTILINE,
)
_SCSI_ERRORS = re.compile(r"^ *(read|write|verify):((?: +\S+)*)", re.MULTILINE)
_SCSI_HOURS = re.compile(r"(?:power on time, hours:minutes|hours powered up =) +(\d+)")
_SCSI_SENSE = re.compile(r"\[asc=([0-9a-f]+), ascq=([0-9a-f]+)\]")
_SCSI_LOG_CELLS = 7
_NVME_FIELDS = {
    "Critical Warning": "critical_warning",
    "Available Spare": "available_spare",
    "Percentage Used": "percentage_used",
    "Data Units Written": "data_units_written",
    "Power On Hours": "power_on_hours",
    "Unsafe Shutdowns": "unsafe_shutdowns",
    "Media and Data Integrity Errors": "media_errors",
}
_FARM_FIELDS = {
    "Power on Hours": "poh",
    "Power on Hour": "poh",
    "Logical Sector Size": "logical_sector_size",
    "Logical Sectors Written": "logical_sectors_written",
    "Number of Reallocated Sectors": "number_of_reallocated_sectors",
}
_UNIT = re.compile(r" *(?:bytes|\[|Celsius|C$|rpm|%|Pending).*")


def _has_text_report(text: str) -> bool:
    return bool(_LANDMARKS.search(_with_plain_spaces(text)))


def _text_reports(text: str) -> Iterator[tuple[int, ToolReport]]:
    """Each drive's report, with the number of its first line."""
    text, starts, last = _with_plain_spaces(text), [0], 0
    for landmark in _LANDMARKS.finditer(text):
        if (place := landmark.lastindex or 0) <= last:
            starts.append(landmark.start())
        last = place
    line = 1
    for start, end in pairwise([*starts, len(text)]):
        own = text[start:end]
        first = _LANDMARKS.search(own)
        yield line + own.count("\n", 0, first.start() if first else 0), _report(own)
        line += own.count("\n")


def _with_plain_spaces(text: str) -> str:
    return text.replace("\t", " ").replace("\xa0", " ")


class _Fields(dict[str, str]):
    """The first `name: value` line of each name."""

    def __init__(self, text: str) -> None:
        super().__init__((name, value.strip()) for name, value in reversed(_FIELD.findall(text)))

    def first(self, *names: str) -> str | None:
        return next((self[name] for name in names if name in self), None)

    def figure(self, *names: str) -> str | None:
        """A field's value without its unit, as text, so that an unreadable one can be reported."""
        found = self.first(*names)
        return found and _UNIT.sub("", found)


def _report(text: str) -> ToolReport:
    text, _, farm = text.partition("Seagate Field Access")
    fields, farm_fields = _Fields(text), _Fields(farm)
    rotation = fields.figure("Rotation Rate")
    report: ToolReport = {
        "model_name": fields.first("Device Model", "Model Number"),
        "firmware_version": fields.get("Firmware Version"),
        "in_smartctl_database": fields.get("Device is", "").startswith("In "),
        "user_capacity": {"bytes": fields.figure("User Capacity", "Namespace 1 Size/Capacity")},
        "nvme_total_capacity": fields.figure("Total NVM Capacity"),
        "logical_block_size": fields.figure("Sector Size", "Sector Sizes", "Logical block size"),
        "rotation_rate": 0 if rotation == "Solid State Device" else rotation,
        # The rows of all three kinds of drive look alike.
        "ata_smart_self_test_log": {"standard": {"table": _self_tests(text)}},
        "seagate_farm_log": {
            "figures": {
                key: farm_fields.figure(name)
                for name, key in _FARM_FIELDS.items()
                if name in farm_fields
            }
        },
    }
    if (status := fields.get("SMART overall-health self-assessment test result")) is not None:
        report["smart_status"] = {"passed": {"PASSED": True, "FAILED!": False}.get(status, status)}
    if complaint := fields.get("Smartctl open device"):
        report["smartctl"] = {"messages": [{"string": complaint}]}
    if "Critical Warning" in fields or "SMART/Health Information" in text:
        return report | _nvme(fields)
    if fields.keys() & {"Product", "SMART Health Status", "Elements in grown defect list"}:
        return report | _scsi(text, fields)
    return report | _ata(text, fields)


def _self_tests(text: str) -> list[ToolReport]:
    """The self-tests that ran to a result."""
    log = text.partition("Num ")[2]
    return [
        {"type": {"string": kind}, "status": {"passed": bool(passed)}}
        for kind, passed, _ in _SELF_TEST.findall(log)
    ]


def _nvme(fields: _Fields) -> ToolReport:
    # smartctl prints them all, so a missing one was cut off, and counts as unreadable.
    log = {key: fields.figure(name) or "" for name, key in _NVME_FIELDS.items()}
    return {
        "nvme_smart_health_information_log": log,
        "temperature": {"current": count(fields.figure("Temperature"))},
    }


def _ata(text: str, fields: _Fields) -> ToolReport:
    attributes = [
        {
            "id": int(number),
            "name": name,
            "value": value,
            "when_failed": "now" if failed.endswith("NOW") else "",
            "raw": {"string": raw.strip()},
        }
        for number, name, value, failed, raw in _ATTRIBUTE.findall(text)
    ]
    # Nearly all tables reach the pending sectors. One that ends the report sooner was cut off.
    is_short = attributes and max(row["id"] for row in attributes) < ata.PENDING
    if is_short and not _AFTER_ATTRIBUTES.search(text.rpartition("ATTRIBUTE_NAME")[2]):
        attributes.append({"id": ata.PENDING})
    statistics = [{"name": name, "value": value} for value, name in _STATISTIC.findall(text)]
    is_lost = not attributes and ("ATTRIBUTE_NAME" in text or "General SMART Values" in text)
    return {
        "ata_smart_attributes": {} if is_lost else {"table": attributes},
        "ata_device_statistics": {"pages": [{"table": statistics}]},
        "ata_sct_status": {"temperature": {"current": fields.figure("Current Temperature")}},
    }


def _scsi(text: str, fields: _Fields) -> ToolReport:
    hours = _SCSI_HOURS.search(text)
    temperature = fields.figure("Current Drive Temperature")
    report: ToolReport = {
        "device": {"protocol": "SCSI"},
        "scsi_model_name": f"{fields.get('Vendor', '')} {fields.get('Product', '')}".strip(),
        "power_on_time": {"hours": hours and hours[1]},
        "temperature": {"current": count(temperature) or count(fields.get("Current temperature"))},
        "scsi_percentage_used_endurance_indicator": fields.figure(
            "Percentage used endurance indicator", "SS Media used endurance indicator"
        ),
        "scsi_pending_defects": {"count": fields.figure("Pending defect count")},
        "scsi_grown_defect_list": fields.figure("Elements in grown defect list"),
    }
    if status := fields.get("SMART Health Status"):
        sense = _SCSI_SENSE.search(status)
        codes = {"asc": int(sense[1], 16), "ascq": int(sense[2], 16)} if sense else {}
        report["smart_status"] = {"passed": status.startswith("OK"), "scsi": codes}
    for kind, row in _SCSI_ERRORS.findall(text):
        cells = row.split()
        gigabytes, errors = cells[-2:] if len(cells) == _SCSI_LOG_CELLS else (None, "")
        counts = {"gigabytes_processed": gigabytes, "total_uncorrected_errors": errors}
        report.setdefault("scsi_error_counter_log", {})[kind] = counts
    return {key: value for key, value in report.items() if value is not None}
