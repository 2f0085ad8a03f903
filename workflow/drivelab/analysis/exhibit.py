"""What an exhibit is. All its text is plain: the report escapes it, and sets `code` as code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from drivelab.charts.bars import Group
from drivelab.charts.style import PALETTE
from drivelab.schema import Basis
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Study, Subject, Trial


@dataclass(frozen=True)
class View:
    """A figure, or a table whose cells are text. Several views become tabs."""

    body: Figure | pd.DataFrame
    tab: str = ""
    subject: Subject | None = None
    """Whose it is, where it shows only one."""
    also: Sequence[Basis] | None = None
    """In place of its content's, where the views differ."""


@dataclass(frozen=True)
class Content:
    views: Sequence[View]
    data: pd.DataFrame
    """The numbers behind the views, with `labelled` columns for drive, run and basis."""
    remarks: Sequence[str] = ()
    """Computed sentences on what each drive did."""
    article: str = ""
    """What the article found."""
    also: Sequence[Basis] = ()
    """Bases shown besides the drives' own."""


def _no_obstacle(_: object) -> None:
    return None


@dataclass(frozen=True)
class Exhibit:
    """One of an experiment's `EXHIBITS`. `draw` gets the trials that meet no `obstacle`."""

    id: str
    title: str
    caption: str
    """How to read it; also the figure's alt text, so it holds no text of the user's."""
    draw: Callable[[list[Trial]], Content]
    obstacle: Callable[[Trial], str | None] = _no_obstacle
    """Why a trial cannot give it, and what would."""


@dataclass(frozen=True)
class Background:
    """An exhibit that needs no experiment: a diagram, a model, a specification or prices."""

    id: str
    title: str
    caption: str
    draw: Callable[[Study], Content]
    of_drives: bool = False
    obstacle: Callable[[Subject], str | None] = _no_obstacle


def colour_of(subject: Subject) -> str:
    return PALETTE[subject.study.subjects.index(subject) % len(PALETTE)]


def bars_of(trial: Trial, bars: Mapping[str, Estimate]) -> Group:
    subject = trial.subject
    return Group(subject.title, colour_of(subject), bars, subject.basis == "emulated")
