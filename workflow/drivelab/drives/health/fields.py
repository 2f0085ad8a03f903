"""Values out of a tool's JSON, in which any key may be missing."""

import re
from typing import Any

type ToolReport = dict[str, Any]

# About 23 years. More is a count of minutes, or several counters in one.
_MOST_HOURS = 200_000
# Any locale's mark between thousands, even where a wrong encoding has made it several characters.
_MARK = r"[^0-9A-Za-z:/+-]{1,3}"
_GROUPED = re.compile(rf"[1-9][0-9]{{0,2}}(?:{_MARK}[0-9]{{2,3}})*{_MARK}[0-9]{{3}}")


def find(report: object, *keys: str) -> Any:
    for key in keys:
        report = report.get(key) if isinstance(report, dict) else None
    return report


def count(value: object) -> int | None:
    """A whole number, which tools also print as text in the user's locale, or as an object."""
    value = value.get("value") if isinstance(value, dict) else value
    text = str(value).strip().removesuffix(".0").removesuffix("%")  # converters add `.0`
    if text.isdecimal():
        return int(text)
    if re.fullmatch("0x[0-9a-fA-F]+", text):
        return int(text, 16)
    is_grouped = isinstance(value, str) and _GROUPED.fullmatch(text)
    return int(re.sub("[^0-9]", "", text)) if is_grouped else None


def unreadable(figures: dict[str, object]) -> list[str]:
    """The names of the figures that are there, but are no count."""
    return [name for name, value in figures.items() if value is not None and count(value) is None]


def model_of(report: ToolReport) -> str | None:
    model = report.get("model_name") or report.get("scsi_model_name")
    return str(model) if model else None


def capacity_bytes(report: ToolReport) -> int | None:
    namespaces = report.get("nvme_namespaces")
    first = namespaces[0] if isinstance(namespaces, list) and namespaces else None
    sizes = (
        find(report, "user_capacity", "bytes"),
        report.get("nvme_total_capacity"),
        find(first, "capacity", "bytes"),
    )
    return next(filter(None, map(count, sizes)), None)


def believable_hours(*candidates: object) -> int | None:
    counts = map(count, candidates)
    return next((hours for hours in counts if hours is not None and hours <= _MOST_HOURS), None)
