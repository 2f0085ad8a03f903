"""Does the drive slow down over a long write?"""

from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.phrases import figure_of, sentence
from drivelab.analysis.questions import NOT_TESTED, UNCLEAR, Question, Reply, command_with
from drivelab.experiments.sustained.findings import (
    CACHE_SIZE,
    HIGH_SPEED,
    LOW_SPEED,
    SPEED_AFTER,
    SPEED_BEFORE,
    THROTTLING_TEMPERATURE,
    TIME_FOR_100_GB,
    WHOLE_WRITE,
    WRITTEN,
    findings,
)
from drivelab.experiments.sustained.plan import BLOCK_BYTES, DEPTH
from drivelab.results.findings import Findings
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_number, format_size

_LONG_WRITE_GB = 100


def _fall(found: Findings) -> str:
    first = found.where(condition="fall 1")
    before, after = format_number(first.of(SPEED_BEFORE).value), figure_of(first.of(SPEED_AFTER))
    text = f"fall from {before} to {after} after {figure_of(first.of(WRITTEN))}"
    if first.get(THROTTLING_TEMPERATURE):
        text += ", from heat"
    elif found.get(CACHE_SIZE):
        text += ", when its cache is full"
    lowest = min(found.where(SPEED_AFTER), key=lambda each: each.value)
    if lowest.condition != "fall 1":
        written = found.of(WRITTEN, condition=lowest.condition)
        text += f", and to {figure_of(lowest)} after {figure_of(written)}"
    return text


def _slows_down(result: ExperimentResult) -> Reply:
    found, is_brief = findings(result), result.setup.scale == "quick"
    writes = f"writes ({format_size(BLOCK_BYTES)}, depth {DEPTH})"
    time = found.get(TIME_FOR_100_GB)
    took = f"; 100 GB take {figure_of(time)}" if time else ""
    fall = found.get(WRITTEN, condition="fall 1")
    if fall and (time or not is_brief):
        verdict = "Yes" if fall.value < _LONG_WRITE_GB else "Only later"
        return Reply(verdict, sentence(f"{writes} {_fall(found)}{took}"), [fall])
    high, low = found.get(HIGH_SPEED), found.get(LOW_SPEED)
    if high and low and not is_brief:
        speeds = f"{format_number(high.value)} and {figure_of(low)}"
        return Reply("Yes", sentence(f"{writes} swing between {speeds}{took}"), [low])
    mean, written = (found.of(each, condition=WHOLE_WRITE) for each in (THROUGHPUT, WRITTEN))
    steady = f"{writes} average {figure_of(mean)} over {figure_of(written)}"
    if time:
        return Reply("No", sentence(f"{steady}, with no lasting fall{took}"), [mean])
    if is_brief:
        advice = f"{command_with('scale=thorough')} would tell"
        return Reply(NOT_TESTED, f"The long write was only {figure_of(written)}. {advice}.")
    return Reply(UNCLEAR, sentence(f"{steady}, which is all that time and space allowed"), [mean])


SLOWS_DOWN = Question(
    40,
    "Does it slow down over 100 GB?",
    "a write of 100 GB",
    _slows_down,
    {
        "Yes": "It slows down within a write of 100 GB.",
        "No": "It takes 100 GB without slowing down.",
        "Only later": "It takes 100 GB at full speed, and slows down only after that.",
    },
    scale="thorough",
)
