"""The questions that a drive's owner asks, each of which an experiment answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from drivelab.results.findings import Finding
from drivelab.results.study import DriveRun, ExperimentResult
from drivelab.runtime import shipped
from drivelab.values.schema import Scale

NOT_TESTED, NOT_KNOWN, UNCLEAR = "Not tested", "Not known", "Unclear"
NO_RATING = "No rating given"


@dataclass(frozen=True)
class Reply:
    verdict: str
    """A word or two, which `text` follows as a sentence of its own."""
    text: str
    rests_on: Sequence[Finding] = ()


@dataclass(frozen=True)
class _Asking[Whose]:
    order: int
    text: str
    topic: str
    reply: Callable[[Whose], Reply]
    statements: Mapping[str, str]
    """By verdict: a sentence for the report's own verdict, which calls the drive "it"."""


@dataclass(frozen=True)
class Question(_Asking[ExperimentResult]):
    """`reply` is asked only of a result that has findings and can be believed."""

    scale: Scale = "quick"
    """The smallest that can answer it."""


class DriveQuestion(_Asking[DriveRun]):
    """It needs no result of the experiment."""


def command_with(setting: str) -> str:
    return f"`{shipped.run_command()} --config {setting}`"
