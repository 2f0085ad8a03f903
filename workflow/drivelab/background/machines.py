"""The machines that measured, beside the TRIM article's."""

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import counted, listed
from drivelab.background.cells import (
    Column,
    Row,
    data_table,
    own_row,
    published_row,
    remarks,
    specification,
    text_table,
)
from drivelab.store.records import Host
from drivelab.study.model import Study, Subject
from drivelab.units import GIB, format_number

_MACHINE = "MacBook Pro"
_MOST_NAMED = 2
_COLUMNS: dict[str, Column] = {
    "Used for": ("title", str),
    "Host name": ("host", str),
    "Model": ("model", str),
    "Processor": ("processor", str),
    "Cores": ("cores", str),
    "Memory": ("memory_bytes", lambda size: f"{format_number(size / GIB, 2)} GiB"),
    "System": ("system", str),
    "Benchmark": ("benchmark", str),
}


def _described(host: Host, *, named: bool) -> Row:
    row = {"host": host.name} if named else {}
    return row | {
        **host.model_dump(include={"model", "processor", "cores", "memory_bytes"}),
        "system": f"{host.system}, kernel {host.kernel}",
        "benchmark": f"fio {host.versions.get('fio', '').removeprefix('fio-')}".strip(),
    }


def _used_for(titles: list[str], everyone: int) -> str:
    if len(titles) <= _MOST_NAMED:
        return listed(titles)
    return "All drives" if len(titles) == everyone else counted(len(titles), "drive")


def _why_unknown(subject: Subject) -> str | None:
    return None if subject.record.host else "no machine is on record."


def _machines(study: Study) -> Content:
    rows = []
    users: dict[tuple[tuple[str, object], ...], list[str]] = {}
    for subject in study.subjects:
        if host := subject.record.host:
            machine = _described(host, named=study.settings.report.show_identifiers)
            rows.append(own_row(subject) | machine)
            users.setdefault(tuple(machine.items()), []).append(subject.title)
    spec = specification(_MACHINE)
    theirs = published_row(_MACHINE, "trim") | {
        "title": "The article (published)",
        "model": spec["model"],
        "processor": f"{spec['processor']}, {spec['clock']} GHz",
        "cores": int(spec["cores"]),
        "memory_bytes": int(spec["memory"]) * GIB,
        "system": spec["system"],
        "benchmark": spec["benchmarks"],
    }
    machines = [
        dict(machine) | {"title": _used_for(titles, len(study.subjects))}
        for machine, titles in users.items()
    ]
    table = text_table([*machines, theirs], _COLUMNS, optional=["Host name"])
    return Content(
        [View(table)],
        data_table([*rows, theirs]),
        remarks(study, _why_unknown),
        f"The laptop started from a hard disk on USB, a {spec['system drive']}, which left the SSD "
        "free for testing.",
        ["published"],
    )


MACHINES = [
    Background(
        "trim-system",
        "The test machine",
        "One row for each machine that measured. Our count of cores includes hardware threads, and "
        "our memory is what the system can use.",
        _machines,
        of_drives=True,
    )
]
