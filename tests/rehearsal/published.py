"""Every value in data/published/values.csv, beside what config/reviews.yaml gives for it."""

import math
from dataclasses import dataclass

from drivelab.analysis import published
from drivelab.analysis.gallery import prepare
from drivelab.analysis.published import counterparts
from drivelab.experiments.analyses import analysis_of, conclude
from drivelab.results.texts import read_texts
from drivelab.values.units import GB, GIB, MB
from rig import findings_table, table_of

TOLERANCE = 0.1
NOT_A_RESULT = {"air-keep-free": "only advice"}


@dataclass(frozen=True)
class Pair:
    key: str
    quantity: str
    unit: str
    published: float
    ours: float

    @property
    def off_by(self):
        """As a share of the published value. Where that is only a bound, 0 on its right side."""
        share = self.ours / self.published - 1
        if "(more than)" in self.quantity or "(from)" in self.quantity:
            return min(share, 0)
        if "(less than)" in self.quantity or "(to)" in self.quantity:
            return max(share, 0)
        return share


def _in_the_report(study):
    """The values that its chapters set beside the articles'."""
    wanted, ours = set(published.table("counterparts")["exhibit"]), {}
    for name in {result.name for result in study.results()}:
        findings = conclude(study, name).findings
        for exhibit in (each for each in analysis_of(name).exhibits if each.id in wanted):
            drawn = prepare(study, name, exhibit, read_texts(study.settings))
            found = counterparts(exhibit.id, drawn.content.data, findings, drawn.shown)
            ours |= {each.key: each.value for each in found}
    return ours


def _ours(study):
    found = findings_table(study).set_index(["drive", "condition", "metric"])["value"].sort_index()

    def rows(table, drive, **equal):
        own = table_of(study, table)
        for column, value in (equal | {"drive": drive}).items():
            own = own[own[column] == value]
        return own

    def facts(drive):
        return next(each.facts for each in study.drive_runs if each.listed.name == drive)

    road = rows("files", "m1-macbook-pro", direction="write").groupby("condition", observed=True)
    launch_s = {name: found[name, "launch", "time"] for name in ("fusion", "fusion-disk")}
    return _in_the_report(study) | {
        "air-copy-size": rows("measurements", "air-sandforce", kind="copy")["moved_bytes"].max()
        / MB,
        "air-copy-toshiba-time": found["air-sandforce", "copy", "time"],
        "air-copy-samsung-time": found["air-samsung", "copy", "time"],
        "road-files": road.size().mean(),
        "road-size": road["size_bytes"].sum().mean() / GB,
        "road-time": road["seconds"].sum().mean(),
        "fusion-flash": facts("fusion-ssd").flash_bytes / GIB,
        "fusion-exposed": facts("fusion-ssd").capacity_bytes / GB,
        "fusion-photos": len(rows("files", "fusion", measurement="export-1")),
        "fusion-launch-gain": 100 * (1 - launch_s["fusion"] / launch_s["fusion-disk"]),
    }


def side_by_side(study):
    ours = _ours(study) | dict.fromkeys(NOT_A_RESULT, math.nan)
    rows = published.table("values").itertuples()
    return [Pair(row.key, row.quantity, row.unit, row.value, ours[row.key]) for row in rows]
