"""The settings, as typed models."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from drivelab.drives.settings import DriveSettings
from drivelab.experiments import catalogue
from drivelab.plans.plan import Experiment
from drivelab.schema import Name, Scale, Strict

SCRATCH = Path("scratch")
OWN_JOB = "own-job"
"""The experiment behind any name that the user gives a `job` file."""


def _listed(value: object) -> object:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _choices(value: object) -> object:
    """`[default, pts, {road: {restart: true}}]` becomes overrides by experiment."""
    value = _listed(value)
    if not isinstance(value, list | dict):
        return value
    chosen: dict[Any, Any] = {}
    for entry in value if isinstance(value, list) else [value]:
        pairs = entry.items() if isinstance(entry, dict) else [(str(entry), None)]
        for name, overrides in pairs:
            names = default_experiments() if name == "default" else [name]
            chosen |= {each: overrides or chosen.get(each, {}) for each in names}
    return chosen


def _attempts(value: object) -> object:
    value = _listed(value)
    return dict.fromkeys(map(str, value), 2) if isinstance(value, list) else value


def default_experiments() -> list[str]:
    return [name for name, experiment in catalogue().items() if experiment.by_default]


Choices = Annotated[dict[Name, dict[str, Any]], BeforeValidator(_choices)]


class ListedDrive(DriveSettings):
    experiments: Choices | None = None


class Analysis(Strict):
    """These change freely: nothing is measured again."""

    outlier_threshold: float = Field(default=3.5, gt=0)


class Report(Strict):
    title: str = Field(default="Drive review", min_length=1, max_length=200)
    show_identifiers: bool = False
    """Print serial numbers and host names."""


@dataclass(frozen=True)
class Request:
    """One experiment that the settings ask of one drive."""

    name: str
    experiment: Experiment[Any]
    attempt: int
    scale: Scale
    overrides: dict[str, Any]

    @property
    def parameters(self) -> Strict:
        values = {**self.experiment.scales.get(self.scale, {}), **self.overrides}
        parameters: Strict = self.experiment.parameters.model_validate(values)
        return parameters


class Settings(Strict):
    scale: Scale = "quick"
    run: Name | None = None
    compare: Annotated[list[Name], BeforeValidator(_listed)] = []
    experiments: Choices | None = None
    redo: Annotated[dict[Name, Annotated[int, Field(ge=1)]], BeforeValidator(_attempts)] = {}
    drives: list[ListedDrive] = Field(
        default=[ListedDrive(name="this-disk", folder=SCRATCH)], min_length=1
    )
    stored: Path | None = None
    """Report on this folder of raw data, and measure nothing."""
    analysis: Analysis = Analysis()
    report: Report = Report()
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

    @property
    def raw(self) -> Path:
        return self.stored or Path("data/raw")

    @property
    def run_name(self) -> str:
        return self.run or self.scale

    @property
    def reported_runs(self) -> list[str]:
        current = [self.run_name] if self.run or not self.compare else []
        return list(dict.fromkeys([*self.compare, *current]))

    def drive(self, name: str) -> ListedDrive:
        return next(drive for drive in self.drives if drive.name == name)

    def chosen(self, drive: ListedDrive) -> dict[str, dict[str, Any]] | None:
        """The experiments named for a drive, with their overrides; None where none are named."""
        if drive.experiments is None:
            return self.experiments
        shared = self.experiments or {}
        return {name: shared.get(name, {}) | own for name, own in drive.experiments.items()}

    def requests(self, drive: ListedDrive) -> list[Request]:
        """What is to be measured on a drive, whether or not it is stored already."""
        if drive.imported or self.stored or self.run_name not in self.reported_runs:
            return []
        chosen = self.chosen(drive)
        if chosen is None:
            chosen = {name: {} for name in default_experiments()}
        requests = [self.request(name, overrides) for name, overrides in chosen.items()]
        return sorted(requests, key=lambda request: request.experiment.order)

    def request(self, name: str, overrides: dict[str, Any]) -> Request:
        experiment = catalogue()[name if name in catalogue() else OWN_JOB]
        return Request(name, experiment, self.redo.get(name, 1), self.scale, overrides)
