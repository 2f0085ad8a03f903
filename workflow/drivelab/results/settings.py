"""The settings that analysis and the report may use. They change freely."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from drivelab.drives.settings import DriveSettings
from drivelab.values.schema import Name, Scale, Strict, Text
from drivelab.values.units import NANOSECONDS, unit_bytes

_QUANTITY = re.compile(r"\s*(\d{1,3}(?:,\d{3})+|\d+\.?\d*|\.\d+)\s*(\S*)\s*")
_PLAIN_UNITS = {"%": ("share", 0.01), "share": ("share", 1), "iops": ("iops", 1), "°c": ("heat", 1)}


def _measure(unit: str) -> tuple[str, float] | None:
    """What a unit measures, and its size."""
    if unit.lower() in NANOSECONDS:
        return "time", NANOSECONDS[unit.lower()]
    # `Mb` could be bits or bytes, and a bare `M` anything.
    amount = unit.removesuffix("/s")
    if amount.endswith(("B", "bit")) and (size := unit_bytes(amount)):
        return "size" if amount == unit else "speed", size
    return _PLAIN_UNITS.get(unit.lower())


def _quantity(text: str) -> str:
    match = _QUANTITY.fullmatch(text)
    if not match or (match[2] and not _measure(match[2])):
        raise ValueError(f"{text!r} is no figure; write it like 10ms, 500 MB/s or 20000 IOPS")
    return text.strip()


def in_unit(quantity: str, unit: str) -> float | None:
    """Convert a quantity to this unit, or None if it cannot be. A plain number is unchanged."""
    number, written = _QUANTITY.findall(quantity)[0]
    value, given, wanted = float(number.replace(",", "")), _measure(written), _measure(unit)
    if not given:
        return value
    return value * given[1] / wanted[1] if wanted and wanted[0] == given[0] else None


Quantity = Annotated[str, AfterValidator(_quantity)]


def _fits(text: str, pattern: str) -> bool:
    """Match a pattern in which only `*` is special, since a job's name may hold brackets."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), text, re.DOTALL))


class Watch(Strict):
    """Columns of findings.csv, in which `*` stands for any text."""

    experiment: str = "*"
    condition: str = "*"
    metric: str = "*"

    def matches(self, key: tuple[str, str, str]) -> bool:
        patterns = (self.experiment, self.condition, self.metric)
        return all(map(_fits, key, patterns))

    def concerns(self, experiment: str) -> bool:
        return _fits(experiment, self.experiment)


class Limit(Watch):
    metric: str
    min: Quantity | None = None
    max: Quantity | None = None

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give it a `min`, a `max` or both")
        return self

    @property
    def in_words(self) -> str:
        ends = {"at least": self.min, "at most": self.max}
        return " and ".join(f"{words} {end}" for words, end in ends.items() if end is not None)


STYLE_FILE = Path("report/charts.mplstyle")
_BASELINES = ("before", "baseline")


def as_list(value: object) -> object:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _sides(value: object) -> object:
    """Read the sides of a comparison. In a plain list, each run is a side."""
    value = as_list(value)
    if isinstance(value, list):
        return {str(run): [run] for run in value}
    if not isinstance(value, dict):
        raise ValueError("write it like [before, after], or {before: [b1, b2], after: [a1, a2]}")
    # Programs that write YAML sort its keys, which puts `after` first.
    names = sorted(value, key=lambda name: name not in _BASELINES)
    return {name: value[name] for name in names}


def _runs(value: object) -> object:
    return [value] if isinstance(value, int | float) else as_list(value)


def _share(value: object) -> float:
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(%?)\s*", str(value))
    share = float(match[1]) / (100 if match[2] else 1) if match else 1
    if share >= 0.5:
        raise ValueError(f"{value!r} is not a share below 50%; write it like 10% or 0.1")
    return share


def _colour(value: object) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", str(value)):
        raise ValueError('write a colour like "#0072B2", in quotes, since # starts a comment')
    return str(value)


Runs = Annotated[list[Name], BeforeValidator(_runs), Field(min_length=1)]
Share = Annotated[float, BeforeValidator(_share)]
Names = Annotated[list[str], BeforeValidator(as_list)]


class AnalysisSettings(Strict):
    outlier_threshold: float = Field(default=3.5, gt=0)


class ChangeSettings(Strict):
    margin: Annotated[Share, Field(gt=0)] = 0.1
    spread: Share = 0.05
    """The standard deviation between runs, assumed where a side has only one."""
    watch: list[Watch] = []
    on_purpose: Names = []
    """Parameters, and options of the user's own job, that are meant to differ between sides."""


class ExhibitText(Strict):
    title: str | None = Field(default=None, min_length=1, max_length=200)
    caption: str | None = None


class ReportSettings(Strict):
    title: str = Field(default="Drive review", min_length=1, max_length=200)
    subtitle: Text | None = None
    author: Text | None = None
    date: Text | None = None
    subject: Name | None = None
    """The drive under review."""
    chapters: Names | None = None
    exhibits: dict[str, ExhibitText] = {}
    figures: Annotated[list[Literal["svg", "png", "pdf"]], BeforeValidator(as_list)] = ["svg"]
    colours: dict[Name, Annotated[str, BeforeValidator(_colour)]] = {}
    show_identifiers: bool = False
    """Print serial numbers and host names."""


TEXT_ONLY = ("title", "subtitle", "author", "date", "chapters")
"""The keys of `report` on which no figure depends."""


class StudySettings(Strict):
    scale: Scale = "quick"
    run: Name | None = None
    compare: Annotated[dict[Name, Runs], BeforeValidator(_sides)] = {}
    changes: ChangeSettings = ChangeSettings()
    limits: list[Limit] = []
    drives: Sequence[DriveSettings]
    analysis: AnalysisSettings = AnalysisSettings()
    report: ReportSettings = ReportSettings()

    @model_validator(mode="after")
    def _runs_have_one_side(self) -> Self:
        runs = [run for side in self.compare.values() for run in side]
        if twice := [run for run in runs if runs.count(run) > 1]:
            raise ValueError(f"compare: the run {twice[0]!r} is named twice; name it once")
        if self.run in self.compare and self.run not in runs:
            raise ValueError(f"compare: a side has the name of the run {self.run!r}; rename it")
        return self

    @model_validator(mode="after")
    def _subject_is_listed(self) -> Self:
        names = [drive.name for drive in self.drives]
        if self.report.subject and self.report.subject not in names:
            raise ValueError(
                f"report.subject: no drive is named {self.report.subject!r}; use one of "
                + ", ".join(names)
            )
        return self

    @field_serializer("compare")
    def _as_written(self, sides: dict[str, list[str]]) -> dict[str, list[str]] | list[str]:
        """Write a list back as a list, since only then is its first run always the baseline."""
        return list(sides) if all(runs == [name] for name, runs in sides.items()) else sides

    @property
    def run_name(self) -> str:
        return self.run or self.scale

    @property
    def sides(self) -> dict[str, list[str]]:
        """The runs of each side, the baseline first. A `run` that is on none is one more."""
        compared = [run for side in self.compare.values() for run in side]
        if self.run_name in compared or (self.compare and not self.run):
            return self.compare
        return self.compare | {self.run_name: [self.run_name]}

    @property
    def reported_runs(self) -> list[str]:
        return [run for side in self.sides.values() for run in side]

    @property
    def is_comparison(self) -> bool:
        return len(self.sides) > 1
