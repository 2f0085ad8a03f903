"""A study holds the runs of drives, and a run holds the result of each experiment."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, cast

import numpy as np
import pandas as pd

from drivelab.drives.base import Facts
from drivelab.drives.settings import DriveSettings
from drivelab.plans.plan import OWN_JOB
from drivelab.results.findings import Better, Finding, Metric, Tag
from drivelab.results.settings import StudySettings
from drivelab.results.tables import (
    COLUMNS,
    FIRST_LEVEL,
    KEYS,
    LEFT_OUT,
    RunRecord,
    Setup,
    TableName,
    Tables,
    TidyRun,
    load_runs,
)
from drivelab.stats.intervals import Estimate
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import Flag, flags_in, if_brief
from drivelab.values.schema import Basis, Strict

LAST_SETTINGS = Path("results/work/settings.json")
_MANY_TIMINGS = 200
_BASES: dict[str, Basis] = {"emulated": "emulated", "simulated": "modelled", "imported": "imported"}


def _label(listed: DriveSettings) -> str:
    return " ".join((listed.label or "").split()) or listed.name


class OfRun(Protocol):
    @property
    def drive(self) -> str: ...
    @property
    def run(self) -> str: ...


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    drive_run: DriveRun = field(repr=False)
    name: str
    setup: Setup = field(repr=False)
    tables: Tables = field(repr=False)
    _selections: dict[object, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @property
    def title(self) -> str:
        return self.drive_run.title

    def parameters[P: Strict](self, model: type[P]) -> P:
        """The stored parameters. They are not validated, since the limits may have changed."""
        return cast(P, model.model_construct(**self.setup.parameters))

    def table(self, name: TableName, **equal: object) -> pd.DataFrame:
        """The counted rows with these values, and every declared column. Others raise KeyError."""
        key = name, *equal.items()
        if key not in self._selections:
            if equal:
                table = self.table(name)
                matches = [table[column].isin([value]) for column, value in equal.items()]
                self._selections[key] = table[np.logical_and.reduce(matches)]
            else:
                table = self.tables.get(name, pd.DataFrame())
                declared = dict.fromkeys([*table, *KEYS, *self.setup.tags, *COLUMNS[name]])
                table = table.reindex(columns=list(declared))
                if name == "measurements":
                    table = table[table[LEFT_OUT].fillna("") == ""]
                self._selections[key] = table
        return self._selections[key].copy(deep=False)

    def measurements(self, **equal: object) -> pd.DataFrame:
        return self.table("measurements", **equal)

    @property
    def span_bytes(self) -> float:
        """The largest span of any of its steps."""
        return float(self.measurements()["span_bytes"].max())

    def before_fall(self, passes: pd.DataFrame) -> pd.DataFrame:
        """The same test's passes that are left out of these, because its speed later fell."""
        every = self.tables["measurements"]
        if "fell_after_s" not in every or passes.empty:
            return passes[:0]
        first = every[(every[LEFT_OUT] == FIRST_LEVEL) & every["fell_after_s"].notna()]
        test = passes["measurement"].iloc[0].rpartition(".")[0]
        return first[first["measurement"].str.startswith(f"{test}.")]

    def finding(
        self,
        condition: str,
        metric: Metric,
        figure: Estimate | float,
        flags: Iterable[Flag] = (),
        **tags: Tag,
    ) -> Finding:
        """A plain number is a figure with no interval."""
        whose = self.drive_run.record.drive, self.drive_run.record.run, self.drive_run.basis
        estimate = figure if isinstance(figure, Estimate) else Estimate.exact(figure)
        flags = frozenset(flags)
        if _mixes_two_speeds(metric, flags):
            estimate, flags = Estimate.unknown(estimate.n), flags | {Flag.TWO_SPEEDS}
        if _has_evidence(estimate, flags):
            flags -= {Flag.ONE_BRIEF_ROUND}
        # NumPy's numbers become Python's, which JSON can hold.
        estimate = replace(estimate, n=int(estimate.n))
        tags = {name: np.asarray(value).item() for name, value in tags.items()}
        return Finding(*whose, self.name, condition, metric, estimate, flags, tags)

    def flags(self, **equal: object) -> set[Flag]:
        """The flags of any measurement that has these values."""
        return flags_of_rows(self.measurements(**equal))


def flags_of_rows(rows: pd.DataFrame) -> set[Flag]:
    return flags_in(rows["flags"].dropna()) | if_brief(rows["seconds"])


def _has_evidence(estimate: Estimate, flags: frozenset[Flag]) -> bool:
    """Whether a figure comes from several rounds, or from many requests or files of one."""
    is_of_one_round = estimate.n <= 1 or Flag.WITHIN_RUN in flags
    return not is_of_one_round or estimate.n >= _MANY_TIMINGS


def _mixes_two_speeds(metric: Metric, flags: frozenset[Flag]) -> bool:
    """A ratio may set a test that had burst credits against one that had none."""
    if metric.unit == "ratio":
        return Flag.BURST in flags
    return Flag.TWO_SPEEDS in flags and metric.better != Better.NEITHER


@dataclass(frozen=True, eq=False)
class DriveRun:
    study: Study = field(repr=False)
    listed: DriveSettings = field(repr=False)
    record: RunRecord = field(repr=False)
    results: dict[str, ExperimentResult] = field(default_factory=dict, repr=False)

    @property
    def basis(self) -> Basis:
        stored = self.record.facts
        return stored.basis if stored else _BASES.get(self.listed.kind, "measured")

    @cached_property
    def label(self) -> str:
        """What the drive is called, with its name if another has the same label."""
        label = _label(self.listed)
        is_shared = sum(_label(each) == label for each in self.study.settings.drives) > 1
        # Isolated, or the numbers that follow it would be read from the right too.
        ways = [way for way in map(unicodedata.bidirectional, label) if way in ("L", "R", "AL")]
        if set(ways) - {"L"}:
            start = "\N{LEFT-TO-RIGHT ISOLATE}" if ways[0] == "L" else "\N{RIGHT-TO-LEFT ISOLATE}"
            label = f"{start}{label}\N{POP DIRECTIONAL ISOLATE}"
        return f"{label} ({self.listed.name})" if is_shared else label

    @cached_property
    def title(self) -> str:
        """The label, with the run where several are compared."""
        if len(self.study.settings.reported_runs) > 1 and not self.listed.imported:
            return f"{self.label} ({self.record.run})"
        return self.label

    @property
    def key(self) -> tuple[str, str]:
        return self.record.drive, self.record.run

    @property
    def kind_of_rival(self) -> str:
        """`real`, `emulated` or `modelled`. Drives are ranked only within one of these."""
        return self.basis if self.basis in ("emulated", "modelled") else "real"

    @property
    def is_subject(self) -> bool:
        """Whether this is the last run of the drive under review."""
        return self in self.study.latest and self.record.drive == self.study.settings.report.subject

    @property
    def keys(self) -> dict[str, str]:
        """The columns that say whose a row is."""
        return {"drive": self.record.drive, "run": self.record.run, "basis": self.basis}

    @property
    def facts(self) -> Facts:
        """The drive's stored facts. If there are none, only its kind is known."""
        blank = Facts(kind=self.listed.kind, basis=self.basis, identity="", capacity_bytes=0)
        return self.record.facts or blank

    def alone(self, member: str) -> DriveRun | None:
        """The drive that stands for this hybrid's `fast` or `slow` member by itself."""
        name = dict(self.listed.members_alone or {}).get(member)
        named = [each for each in self.study.drive_runs if each.record.drive == name]
        return max(named, key=lambda each: each.record.run == self.record.run, default=None)

    def leave_out(self, name: str, reason: str) -> None:
        if self.results.pop(name).setup.experiment == OWN_JOB:
            self.record.own_jobs.append(name)
        self.record.missing[name] = reason

    def names_under(self, experiment: str) -> list[str]:
        """The names under which an experiment may be listed as missing: one for each own job."""
        return self.record.own_jobs if experiment == OWN_JOB else [experiment]

    def why_missing(self, experiment: str) -> str:
        for name in self.names_under(experiment):
            if name in self.record.missing:
                return self.record.missing[name]
        if experiment == OWN_JOB and self.listed.imported:
            return "All that could be imported is shown in the other chapters."
        if experiment == OWN_JOB:
            return "No job of your own was run. Name one in `experiments`, with its file as `job`."
        if self.listed.imported:
            return f"No imported job has this workload. Measure the drive with `{experiment}`."
        return f"The experiment `{experiment}` was not run. Add it to `experiments`."


class Study:
    def __init__(self, settings: StudySettings, runs: Mapping[str, list[TidyRun]]) -> None:
        self.settings = settings
        self.drive_runs: list[DriveRun] = []
        order = {run: position for position, run in enumerate(settings.reported_runs)}
        for listed in settings.drives:
            for run in sorted(runs[listed.name], key=lambda run: order.get(run.record.run, 0)):
                drive_run = DriveRun(self, listed, run.record)
                for name, setup in run.record.setups.items():
                    tables = run.tables.get(name, {})
                    drive_run.results[name] = ExperimentResult(drive_run, name, setup, tables)
                self.drive_runs.append(drive_run)

    @classmethod
    def from_folders(cls, settings: StudySettings, folders: Iterable[Path]) -> Study:
        """Load a study from folders, each with one drive's tidy tables."""
        return cls(settings, {folder.name: load_runs(folder) for folder in folders})

    @property
    def latest(self) -> list[DriveRun]:
        """Each drive's last run."""
        return list({each.record.drive: each for each in self.drive_runs}.values())

    def whose(self, item: OfRun) -> DriveRun:
        return next(each for each in self.drive_runs if each.key == (item.drive, item.run))

    def in_order[T: OfRun](self, items: Iterable[T]) -> list[T]:
        """Sort items by drive and run, in the order of the settings."""
        places = {each.key: place for place, each in enumerate(self.drive_runs)}
        return sorted(items, key=lambda item: places[item.drive, item.run])

    def results(self, experiment: str | None = None) -> list[ExperimentResult]:
        every = (result for drive_run in self.drive_runs for result in drive_run.results.values())
        return [result for result in every if experiment in (None, result.setup.experiment)]


def last_study(home: Path) -> Study | None:
    """The study behind the last report in this working folder."""
    path = home / LAST_SETTINGS
    if not path.exists():
        return None
    settings = StudySettings.model_validate_json(path.read_bytes(), extra="ignore")
    folders = [path.parent / "tidy" / drive.name for drive in settings.drives]
    if not all(folder.is_dir() for folder in folders):
        raise DrivelabError(f"The results in {home} are incomplete. Run the pipeline there again.")
    return Study.from_folders(settings, folders)


def labelled(table: pd.DataFrame, drive_run: DriveRun, **more: object) -> pd.DataFrame:
    """The table with leading columns that say whose it is."""
    leading = {**drive_run.keys, **more}
    return table.assign(**leading)[[*leading, *(name for name in table if name not in leading)]]


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
