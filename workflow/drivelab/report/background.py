"""The exhibits that need no experiment: tables of drives, machines and prices, and diagrams."""

from functools import partial

import pandas as pd

from drivelab.analysis import published, tables
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.phrases import UNKNOWN
from drivelab.drives.machine import Host
from drivelab.report.diagrams import DIAGRAMS
from drivelab.results.study import DriveRun, Study
from drivelab.values.units import GB, GIB, MIB, format_number
from drivelab.values.words import counted, listed

_AIR_DRIVES = ("Toshiba 128 GB (SandForce)", "Samsung 512 GB (PM830)")


def _placement(drive_run: DriveRun) -> str | None:
    if drive_run.listed.kind == "imported":
        return "is imported, and fio's output does not name a drive."
    if drive_run.facts.kind != "folder" or not drive_run.record.facts:
        return None
    beneath = ", ".join(filter(None, [drive_run.facts.filesystem, *drive_run.facts.layers]))
    return f"is a folder{f' ({beneath})' if beneath else ''}, so its capacity is its volume's."


def _drives(study: Study) -> Content:
    drives = published.drives_in("air", study)
    shown = ["firmware", "serial"] if study.settings.report.show_identifiers else ["firmware"]
    rows = [
        tables.identity(each) | {key: dict(each.facts)[key] for key in shown} for each in drives
    ]
    rows += [tables.published_identity(name, "air") for name in _AIR_DRIVES]
    columns: tables.Columns = {**tables.IDENTITY, **{key.capitalize(): (key, str) for key in shown}}
    stories = {each: f"{each.title} {text}" for each in drives if (text := _placement(each))}
    view = View(tables.text_table(rows, columns), extra_bases=["published"], stories=stories)
    return Content([view], tables.data_table(rows))


def _spare(flash_bytes: float, exposed_bytes: float) -> tables.DriveRow:
    spare_bytes = flash_bytes - exposed_bytes
    return {
        "flash_bytes": flash_bytes,
        "exposed_bytes": exposed_bytes,
        "spare_bytes": spare_bytes,
        "spare_factor": spare_bytes / flash_bytes,
    }


def _why_no_spare(drive_run: DriveRun) -> str | None:
    flash_bytes, capacity_bytes = tables.flash_size(drive_run), drive_run.facts.capacity_bytes
    if reason := published.why_not_in("fusion", drive_run):
        return reason
    if drive_run.facts.tiering:
        return "A hybrid's capacity includes its slow member. List the fast one as a drive."
    if drive_run.facts.kind not in ("device", "emulated") or not capacity_bytes:
        return "The whole drive's capacity is known only for a drive listed with `device`."
    if not flash_bytes:
        return "The drive does not report its flash. If it is an SSD, set `flash` in its `spec`."
    if flash_bytes < capacity_bytes:
        return "`flash` is less than the capacity. Chips come in binary sizes, such as 256 GiB."
    return None


def _binary(size_bytes: float) -> str:
    unit, name = (GIB, "GiB") if size_bytes >= GIB else (MIB, "MiB")
    return f"{format_number(size_bytes / unit).removesuffix('.0')} {name}"


def _spare_area(study: Study) -> Content:
    rows = [
        tables.row_of(drive_run)
        | _spare(tables.flash_size(drive_run) or 0, drive_run.facts.capacity_bytes)
        for drive_run in study.drive_runs
        if not _why_no_spare(drive_run)
    ]
    exposed_gb = published.value("fusion-exposed")
    theirs = _spare(published.value("fusion-flash") * GIB, exposed_gb * GB)
    rows.append(published.row("Fusion Drive's SSD", "fusion") | theirs)
    columns: tables.Columns = {
        "Drive": ("title", str),
        "Flash": ("flash_bytes", _binary),
        "Exposed capacity": ("exposed_bytes", _binary),
        "Spare area": ("spare_bytes", _binary),
        "Spare share": ("spare_factor", "{:.1%}".format),
    }
    return Content(
        [View(tables.text_table(rows, columns), extra_bases=["published"])], tables.data_table(rows)
    )


_MACHINE = "MacBook Pro"
_MOST_NAMED = 2
_COLUMNS: tables.Columns = {
    "Used for": ("title", str),
    "Host name": ("host", str),
    "Model": ("model", str),
    "Processor": ("processor", str),
    "Cores": ("cores", str),
    "Memory": ("memory_bytes", lambda size: f"{format_number(size / GIB).removesuffix('.00')} GiB"),
    "System": ("system", str),
    "Benchmark": ("benchmark", str),
}


def _described(host: Host, *, named: bool) -> tables.DriveRow:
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
            rows.append(tables.row_of(drive_run) | machine)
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
    table = tables.text_table([*machines, theirs], _COLUMNS)
    if not study.settings.report.show_identifiers:
        table = table.drop(columns="Host name")
    return Content([View(table, extra_bases=["published"])], tables.data_table([*rows, theirs]))


def _prices() -> pd.DataFrame:
    prices = published.table("fusion-prices").drop(columns="review")
    return prices.assign(
        usd_per_gb=prices["price_usd"] / (prices["flash_gb"] + prices["disk_gb"]),
        usd_per_flash_gb=prices["price_usd"] / prices["flash_gb"],
        basis="published",
        source=published.source("fusion"),
    )


def _base_prices(prices: pd.DataFrame) -> list[str]:
    return [
        " or ".join(f"${price:,.0f}" for price in pair if pd.notna(price))
        for pair in prices[["base_price_usd", "dearer_base_price_usd"]].to_numpy()
    ]


def _options(_: Study) -> Content:
    prices = _prices()
    rows = prices.assign(base=_base_prices(prices), storage=prices["storage"].fillna("none"))
    columns: tables.Columns = {
        "Machine": ("machine", str),
        "Base price": ("base", str),
        "Upgrade": ("storage", str),
        "Extra cost": ("price_usd", "${:,.0f}".format),
        "For each GB": ("usd_per_gb", "${:.2f}".format),
        "For each GB of flash": ("usd_per_flash_gb", "${:.2f}".format),
    }
    return Content(
        [View(tables.text_table(rows.to_dict("records"), columns), extra_bases=["published"])],
        prices,
    )


def _choice(_: Study) -> Content:
    prices = _prices()
    prices = prices[prices.groupby(["machine", "base_price_usd"])["picked"].transform("any")]
    rows = []
    for machine, offers in prices.groupby("machine", sort=False):
        row = {"Machine": machine, "Base price": _base_prices(offers)[0]}
        for offer in offers.itertuples():
            if offer.disk_gb:
                row[offer.storage] = f"+${offer.price_usd:,.0f}"
            else:
                row["Largest SSD"] = f"+${offer.price_usd:,.0f} ({offer.flash_gb:.0f} GB)"
            if offer.picked:
                row["The article's pick"] = offer.storage
        rows.append(row)
    fusion = list(prices.loc[prices["disk_gb"] > 0, "storage"].unique())
    order = ["Machine", "Base price", *fusion, "Largest SSD", "The article's pick"]
    return Content(
        [View(pd.DataFrame(rows, columns=order).fillna(UNKNOWN), extra_bases=["published"])], prices
    )


BACKGROUND = [
    Background("air-drives", _drives, of_drives=True, needs=partial(published.why_not_in, "air")),
    Background("fusion-spare-area", _spare_area, of_drives=True, needs=_why_no_spare),
    Background("trim-system", _machines, of_drives=True),
    *DIAGRAMS,
    Background("fusion-options", _options),
    Background("fusion-choice", _choice),
]
