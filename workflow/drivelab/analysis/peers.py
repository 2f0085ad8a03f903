"""Sets a drive beside the published drives of its own class, like figure beside like."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, ExperimentResults, View
from drivelab.analysis.forms import FindingsForm
from drivelab.analysis.looks import colour_of
from drivelab.analysis.metrics import HARD_DISK_IOPS, is_best_pass
from drivelab.analysis.phrases import capitalised, grouped
from drivelab.charts.bars import BarChart, BarPanel, Group
from drivelab.drives.settings import DriveClass
from drivelab.results.findings import Finding, Findings
from drivelab.results.flagging import has_one_real_link, is_hosted, may_be_cached
from drivelab.results.public_tables import findings_data
from drivelab.results.study import DriveRun, ExperimentResult, stacked
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import with_interval
from drivelab.values.flags import Flag
from drivelab.values.units import GB, KIB, MB, unit_bytes
from drivelab.values.words import listed

_CLASS_NAMES: dict[DriveClass, str] = {
    "nvme-gen5": "PCIe 5 SSD",
    "nvme-gen4": "PCIe 4 SSD",
    "nvme-gen3": "PCIe 3 SSD",
    "apple-ssd": "Apple SSD",
    "sas-ssd": "SAS SSD",
    "sata-ssd": "SATA SSD",
    "usb-ssd": "USB SSD",
    "hdd": "hard disk",
    "usb-flash": "USB stick",
    "emmc": "eMMC chip",
    "sd-card": "SD card",
}
_LARGEST_STICK_BYTES = 200 * GB
_NVME_GIGABITS: dict[DriveClass, int] = {"nvme-gen3": 8, "nvme-gen4": 16, "nvme-gen5": 32}


def _class_of(drive_run: DriveRun, found: Findings) -> DriveClass | None:
    """The drive's class, from `spec` or else from its link. None if neither tells."""
    facts, health = drive_run.facts, drive_run.record.health_before
    if drive_run.listed.spec.drive_class:
        return drive_run.listed.spec.drive_class
    if drive_run.kind_of_rival != "real" or is_hosted(facts) or not has_one_real_link(facts):
        return None
    link = facts.link_speed.now.bus if facts.link_speed else facts.link or ""
    if link.startswith("Apple Fabric") or (facts.model or "").upper().startswith("APPLE SSD"):
        return "apple-ssd"
    if link.startswith("PCI") and facts.link_speed:
        gigabits = (facts.link_speed.drive_most or facts.link_speed.now).gigabits_per_s
        return next((name for name, most in _NVME_GIGABITS.items() if gigabits <= most), None)
    if link.startswith("MMC"):
        return "sd-card"
    if link.startswith("USB") and not health and facts.capacity_bytes < _LARGEST_STICK_BYTES:
        return "usb-flash"
    reads = found.where(condition="RND4K Q1T1 read")
    seeks = next((each for each in reads if each.metric.unit == "IOPS"), None)
    if not (health or seeks):
        return None
    flash: dict[str, DriveClass] = {"SATA": "sata-ssd", "SAS": "sas-ssd", "USB": "usb-ssd"}
    known = flash.get(link.partition(" ")[0])
    is_disk = (health and health.hard_disk) or (seeks and seeks.value < HARD_DISK_IOPS)
    return "hdd" if known and is_disk else known


SYNC_WORKLOAD = "4 KiB fdatasync write, 1 worker"
_WORKLOADS = {
    "SEQ1M Q8T1 read": ("sequential, 1 MiB, depth 8", "read"),
    "SEQ1M Q8T1 write": ("sequential, 1 MiB, depth 8", "write"),
    "RND4K Q1T1 read": ("random, 4 KiB, depth 1", "read"),
    "RND4K Q1T1 write": ("random, 4 KiB, depth 1", "write"),
    SYNC_WORKLOAD: ("synced, 4 KiB, 1 worker", "write"),
}
_SMALL_BLOCK_BYTES = 4 * KIB


@cache
def _published() -> pd.DataFrame:
    """The reference drives' speeds, in MB/s for sequential tests and in IOPS for the rest."""
    rows = published.table("reference-drives")
    sizes = [unit_bytes(unit.removesuffix("/s")) or _SMALL_BLOCK_BYTES for unit in rows["unit"]]
    in_mb = rows["workload"].str.startswith("SEQ")
    return rows.assign(
        value=rows["value"] * sizes / in_mb.map({True: MB, False: _SMALL_BLOCK_BYTES}),
        unit=in_mb.map({True: "MB/s", False: "IOPS"}),
        basis="published",
    )


@dataclass(frozen=True, eq=False)
class _Comparison:
    """One of a drive's figures, and the published ones of its class, workload and kind."""

    drive_run: DriveRun
    ours: Finding
    peers: pd.DataFrame
    direction: str
    chart: str
    """The name of the view that it belongs in."""

    @property
    def place(self) -> str:
        """Our place among the peers: outside their range only if our whole interval is."""
        values = self.peers["value"]
        ours = with_interval(self.ours.estimate, self.drive_run.study.settings.changes.spread)
        if len(values) == 1:
            return "have one published figure beside them, which is too few for a range"
        place = "within" if values.min() <= ours.value <= values.max() else "at the edge of"
        if ours.low > values.max() or ours.high < values.min():
            place = "above" if ours.value > values.max() else "below"
        return f"lie {place} the range of the published drives"


def _comparisons(drive_run: DriveRun, found: Findings) -> Iterator[_Comparison]:
    rows = _published()
    rows = rows[rows["class"] == _class_of(drive_run, found)]
    for ours in found.where():
        peers = rows[
            rows["workload"].isin([ours.condition, ours.tag("workload")])
            & (rows["unit"] == ours.metric.unit)
            & ((rows["pass"] == "best") == is_best_pass(ours))
        ]
        # What went through memory, as a Mac's small writes do, is not like a direct transfer.
        is_read = ours.tag("direction") == "read"
        is_cached = may_be_cached(ours.flags) if is_read else Flag.BUFFERED in ours.flags
        if len(peers) and ours.metric.better and not is_cached:
            first, kind = peers.iloc[0], "best passes" if is_best_pass(ours) else "averages"
            workload, direction = _WORKLOADS[first["workload"]]
            chart = f"{_CLASS_NAMES[first['class']]}s: {workload}, {kind}"
            yield _Comparison(drive_run, ours, peers, direction, chart)


@dataclass(frozen=True)
class AmongPeers(FindingsForm):
    """A view for each class, test and kind of figure."""

    def why_not(self, result: ExperimentResult) -> str | None:
        drive_run, found = result.drive_run, Findings(self.select(result))
        if drive_run.record.caps or Flag.MEMORY_BACKED in drive_run.facts.flags:
            return "The speeds are those of a cap or of memory. Measure a drive itself."
        if not (drive_class := _class_of(drive_run, found)):
            return "It is in no known class of real drive. To name one, set `spec.drive_class`."
        if not any(_comparisons(drive_run, found)):
            return f"We have no published figure like these for any {_CLASS_NAMES[drive_class]}."
        return None

    def __call__(self, results: ExperimentResults) -> Content:
        every = [c for run, own in self.chosen(results).items() for c in _comparisons(run, own)]
        views = [_view(*each) for each in grouped((each.chart, each) for each in every).items()]
        peers = pd.concat([each.peers for each in every]).drop_duplicates()
        sources = dict.fromkeys(peers["project"] + " (licence: " + peers["licence"] + ")")
        data = stacked([findings_data(each.ours for each in every), peers])
        return Content(views, data, f"Published on GitHub by {listed(sources)}.")


def _view(name: str, own: Sequence[_Comparison]) -> View:
    rows: dict[tuple[str, str | None], dict[str, Estimate]] = {}
    for each in own:
        for drive, value in zip(each.peers["drive"], each.peers["value"], strict=True):
            rows.setdefault((drive, None), {})[each.direction] = Estimate.exact(value)
        whose = each.drive_run.title, colour_of(each.drive_run)
        rows.setdefault(whose, {})[each.direction] = each.ours.estimate
    order = sorted(rows, key=lambda row: -next(iter(rows[row].values())).value)
    panels = [
        BarPanel(
            [Group(*row, {"": rows[row][way]} if way in rows[row] else {}) for row in order],
            own[0].ours.metric.unit,
            way.capitalize(),
            scale=name,
        )
        for way in dict.fromkeys(each.direction for each in own)
    ]
    stories = {}
    for run, some in grouped((each.drive_run, each) for each in own).items():
        places = grouped((each.place, f"{each.direction}s") for each in some)
        clauses = "; ".join(f"{listed(ways)} {place}" for place, ways in places.items())
        stories[run] = f"For {run.title}, {clauses}."
    subtitle = f"{capitalised(name)}. Higher is better. Hatched bars are published."
    chart = BarChart(panels, subtitle=subtitle)
    return View(chart, capitalised(name), extra_bases=["published"], stories=stories)
