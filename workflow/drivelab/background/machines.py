"""The machines that measured, beside the TRIM article's."""

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.tables import (
    Columns,
    Row,
    data_table,
    row_of,
    text_table,
)
from drivelab.drives.machine import Host
from drivelab.results.study import Study
from drivelab.values.units import GIB, format_number
from drivelab.values.words import counted, listed

_MACHINE = "MacBook Pro"
_MOST_NAMED = 2
_COLUMNS: Columns = {
    "Used for": ("title", str),
    "Host name": ("host", str),
    "Model": ("model", str),
    "Processor": ("processor", str),
    "Cores": ("cores", str),
    "Memory": ("memory_bytes", lambda size: f"{format_number(size / GIB).removesuffix('.00')} GiB"),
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


def _machines(study: Study) -> Content:
    rows = []
    users: dict[tuple[tuple[str, object], ...], list[str]] = {}
    for drive_run in study.drive_runs:
        if host := drive_run.record.host:
            machine = _described(host, named=study.settings.report.show_identifiers)
            rows.append(row_of(drive_run) | machine)
            users.setdefault(tuple(machine.items()), []).append(drive_run.title)
    spec = published.specification(_MACHINE)
    theirs = published.row(_MACHINE, "trim") | {
        "title": "The article (published)",
        "model": spec["model"],
        "processor": f"{spec['processor']}, {spec['clock']} GHz",
        "cores": int(spec["cores"]),
        "memory_bytes": int(spec["memory"]) * GIB,
        "system": spec["system"],
        "benchmark": spec["benchmarks"],
    }
    machines = [
        dict(machine) | {"title": _used_for(titles, len(study.drive_runs))}
        for machine, titles in users.items()
    ]
    table = text_table([*machines, theirs], _COLUMNS)
    if not study.settings.report.show_identifiers:
        table = table.drop(columns="Host name")
    return Content([View(table, extra_bases=["published"])], data_table([*rows, theirs]))


MACHINES = [Background("trim-system", _machines, of_drives=True)]
