"""A study holds subjects (a run of a drive), and a subject holds trials (an experiment on it)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from drivelab.experiments import catalogue
from drivelab.flags import Flag
from drivelab.schema import Basis
from drivelab.settings.model import OWN_JOB, ListedDrive, Settings
from drivelab.study.files import load_runs
from drivelab.study.records import Protocol, RunRecord, Tables, TidyRun

_BASES: dict[str, Basis] = {"emulated": "emulated", "imported": "imported"}


@dataclass(frozen=True, eq=False)
class Trial:
    subject: Subject = field(repr=False)
    name: str
    protocol: Protocol = field(repr=False)
    tables: Tables = field(repr=False)
    _selections: dict[object, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def table(self, name: str, **equal: object) -> pd.DataFrame:
        """A tidy table's rows that have these values; empty if it lacks such a column."""
        key = name, *equal.items()
        if key not in self._selections:
            table = self.tables.get(name, pd.DataFrame())
            chosen = np.ones(len(table), dtype=bool)
            for column, value in equal.items():
                chosen &= column in table and (table[column] == value).to_numpy(
                    bool, na_value=False
                )
            self._selections[key] = table[chosen]
        return self._selections[key].copy(deep=False)

    def measurements(self, **equal: object) -> pd.DataFrame:
        return self.table("measurements", **equal)

    def flags(self, **equal: object) -> set[Flag]:
        """The flags of any measurement that has these values."""
        return flags_in(self.measurements(**equal).get("flags", []))


@dataclass(frozen=True, eq=False)
class Subject:
    study: Study = field(repr=False)
    listed: ListedDrive = field(repr=False)
    record: RunRecord = field(repr=False)
    trials: dict[str, Trial] = field(default_factory=dict, repr=False)

    @property
    def basis(self) -> Basis:
        stored = self.record.facts
        return stored.basis if stored else _BASES.get(self.listed.kind, "measured")

    @property
    def title(self) -> str:
        """The label, with the run where several are compared, and the basis unless measured."""
        compared = len(self.study.settings.reported_runs) > 1 and not self.listed.imported
        label = " ".join((self.listed.label or self.listed.name).split()) or self.listed.name
        twins = [each for each in self.study.settings.drives if each.label == self.listed.label]
        extras = [self.listed.name] if self.listed.label and len(twins) > 1 else []
        extras += [self.record.run] * compared + [self.basis] * (self.basis != "measured")
        return f"{label} ({', '.join(extras)})" if extras else label

    @property
    def keys(self) -> dict[str, str]:
        """The columns that say whose a row is."""
        return {"drive": self.record.drive, "run": self.record.run, "basis": self.basis}

    def alone(self, member: str) -> Subject | None:
        """The drive that stands for this hybrid's `fast` or `slow` member by itself."""
        name = getattr(self.listed.members_alone, member, None)
        named = [each for each in self.study.subjects if each.record.drive == name]
        return max(named, key=lambda each: each.record.run == self.record.run, default=None)

    def why_missing(self, experiment: str) -> str:
        if experiment in self.record.missing:
            return self.record.missing[experiment]
        if experiment == OWN_JOB:
            return self._why_no_own_job()
        if self.listed.imported:
            return f"No imported job has this workload. Measure the drive with `{experiment}`."
        return f"The experiment `{experiment}` was not run. Add it to `experiments`."

    def _why_no_own_job(self) -> str:
        if self.listed.imported:
            return "All that could be imported is shown in the other chapters."
        for name, reason in self.record.missing.items():
            if name not in catalogue():
                return reason
        return "No job of your own was run. Name one in `experiments`, with its file as `job`."


class Study:
    def __init__(self, settings: Settings, runs: Mapping[str, list[TidyRun]]) -> None:
        self.settings = settings
        self.subjects: list[Subject] = []
        order = {run: position for position, run in enumerate(settings.reported_runs)}
        for listed in settings.drives:
            for run in sorted(runs[listed.name], key=lambda run: order.get(run.record.run, 0)):
                subject = Subject(self, listed, run.record)
                for name, protocol in run.record.protocols.items():
                    subject.trials[name] = Trial(subject, name, protocol, run.tables[name])
                self.subjects.append(subject)

    @classmethod
    def from_folder(cls, settings: Settings, tidy: Path) -> Study:
        return cls(settings, {each.name: load_runs(tidy / each.name) for each in settings.drives})

    def trials(self, experiment: str | None = None) -> list[Trial]:
        every = (trial for subject in self.subjects for trial in subject.trials.values())
        return [trial for trial in every if experiment in (None, trial.protocol.experiment)]

    def table(self, name: str) -> pd.DataFrame:
        """One tidy table, for every drive, run and experiment."""
        return stacked(
            labelled(trial.table(name), trial.subject, experiment=trial.name)
            for trial in self.trials()
        )


def flags_in(cells: Iterable[str]) -> set[Flag]:
    return {Flag(name) for cell in cells for name in cell.split(";") if name}


def labelled(table: pd.DataFrame, subject: Subject, **more: object) -> pd.DataFrame:
    """The table with leading columns that say whose it is."""
    leading = {**subject.keys, **more}
    return table.assign(**leading)[[*leading, *(name for name in table if name not in leading)]]


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
