"""The settings, as typed models."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from drivelab.drives.settings import DriveSettings
from drivelab.experiments import catalogue, experiment_behind
from drivelab.plans.plan import Experiment
from drivelab.results.settings import StudySettings, as_list
from drivelab.store.attempt import attempts_in
from drivelab.system.errors import DrivelabError
from drivelab.values.schema import Name, Scale, Strict

SCRATCH = Path("scratch")
DEFAULT = "default"


def _choices(value: object) -> object:
    """`[default, pts, {road: {restart: true}}]` becomes overrides by name."""
    value = as_list(value)
    if not isinstance(value, list | dict):
        return value
    chosen: dict[Any, Any] = {}
    for entry in value if isinstance(value, list) else [value]:
        pairs = entry.items() if isinstance(entry, dict) else [(str(entry), None)]
        for name, overrides in pairs:
            chosen[name] = overrides or chosen.get(name, {})
    return chosen


def _attempts(value: object) -> object:
    value = as_list(value)
    return dict.fromkeys(map(str, value), 2) if isinstance(value, list) else value


def default_experiments() -> list[str]:
    """The default experiments. Some are later skipped where they have nothing to find."""
    return [name for name, experiment in catalogue().items() if experiment.by_default]


def _defaults_at_start(run_folder: Path) -> set[str] | None:
    """The default set with which a stored run began; None for a new run."""
    sets = []
    for attempt in attempts_in(run_folder):
        # Whoever needs this plan reports the damage.
        with suppress(DrivelabError):
            stored = attempt.stored_plan()
            sets += [set(stored.default_experiments)] if stored else []
    return set.intersection(*sets) if sets else None


Choices = Annotated[dict[Name, dict[str, Any]], BeforeValidator(_choices)]


class ListedDrive(DriveSettings):
    experiments: Choices | None = None


@dataclass(frozen=True)
class Request:
    """One experiment that the settings ask of one drive."""

    name: str
    experiment: Experiment[Any]
    attempt: int
    scale: Scale
    overrides: dict[str, Any]
    is_named: bool = True
    """Otherwise it comes with the default set."""

    @property
    def parameters(self) -> Strict:
        values = {**self.experiment.values_at(self.scale), **self.overrides}
        parameters: Strict = self.experiment.parameters.model_validate(values)
        return parameters


class Settings(StudySettings):
    experiments: Choices | None = None
    redo: Annotated[dict[Name, Annotated[int, Field(ge=1)]], BeforeValidator(_attempts)] = {}
    drives: list[ListedDrive] = Field(
        default=[ListedDrive(name="this-disk", folder=SCRATCH)], min_length=1
    )
    stored: Path | None = None
    """Report on this folder of raw data, and measure nothing."""
    confirm: str | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _drives_are_known(self) -> Self:
        # Folded, because the names become folders and macOS ignores case.
        names = [drive.name.casefold() for drive in self.drives]
        for drive in self.drives:
            if names.count(drive.name.casefold()) > 1:
                raise ValueError(f"drives: two have the `name` {drive.name!r}; rename one")
            for member in dict(drive.members_alone or {}).values():
                if member not in [each.name for each in self.drives]:
                    raise ValueError(
                        f"drives: `members_alone` of {drive.name!r} names {member!r}, "
                        "which is not listed; add that drive, or correct the name"
                    )
        return self

    def store_of(self, drive: DriveSettings) -> Path:
        """The folder of a drive's raw data. Simulated data can be remade, so lies in results/."""
        return self.stored or Path("results/simulated" if drive.simulated else "data/raw")

    def drive(self, name: str) -> ListedDrive:
        return next(drive for drive in self.drives if drive.name == name)

    def chosen(self, drive: ListedDrive) -> dict[str, dict[str, Any]] | None:
        """The experiments named for a drive, with their overrides; None where none are named."""
        shared = self._expanded(self.experiments or {})
        if drive.experiments is None:
            return None if self.experiments is None else shared
        choices = self._expanded(drive.experiments)
        return {name: shared.get(name, {}) | own for name, own in choices.items()}

    def _expanded(self, choices: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        expanded: dict[str, dict[str, Any]] = {}
        for name, overrides in choices.items():
            names = default_experiments() if name == DEFAULT else [name]
            expanded |= {each: overrides or expanded.get(each, {}) for each in names}
        return expanded

    def _named(self, drive: ListedDrive) -> set[str]:
        named = self.experiments if drive.experiments is None else drive.experiments
        return {*(named or ()), *self.redo}

    def _joined_later(self, drive: ListedDrive, names: Iterable[str]) -> set[str]:
        """Experiments that became defaults after the drive's run began, and were not asked for."""
        run_folder = self.store_of(drive) / drive.name / self.run_name
        stored = {attempt.name for attempt in attempts_in(run_folder)}
        unasked = set(names) - self._named(drive) - stored
        at_start = _defaults_at_start(run_folder) if unasked else None
        return set() if at_start is None else unasked - at_start

    def requests(self, drive: ListedDrive) -> list[Request]:
        """What is to be measured on a drive, whether or not it is stored already."""
        if drive.imported or self.stored or (self.compare and not self.run):
            return []
        chosen = self.chosen(drive)
        if chosen is None:
            chosen = self._expanded({DEFAULT: {}})
        later = self._joined_later(drive, chosen)
        named = self._named(drive) | {
            name for name, each in catalogue().items() if any(map(dict(drive).get, each.named_by))
        }
        requests = [
            replace(self.request(name, own), is_named=name in named)
            for name, own in chosen.items()
            if name not in later
        ]
        return sorted(requests, key=lambda each: each.experiment.turn or each.experiment.order)

    def request(self, name: str, overrides: dict[str, Any]) -> Request:
        experiment = experiment_behind(name, overrides)
        kept = {key: value for key, value in overrides.items() if key not in experiment.retired}
        return Request(name, experiment, self.redo.get(name, 1), self.scale, kept)
