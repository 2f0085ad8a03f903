"""What would run, for how long, writing how much and destroying what."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from drivelab.drives.base import Facts
from drivelab.drives.opening import rated_speed
from drivelab.drives.settings import DriveSettings
from drivelab.fio.results.json import read_results
from drivelab.measure.agenda import Agenda, Task
from drivelab.plans.cost import FAIR_SPEED, cost, space_bytes
from drivelab.plans.plan import Condition
from drivelab.plans.steps import Fio, actions_in
from drivelab.plans.wording import describe
from drivelab.store.attempt import attempts_in
from drivelab.system.errors import DrivelabError
from drivelab.values.units import MB, format_duration, format_number, format_size
from drivelab.values.words import aligned

_NAME_WIDTH = 15


def _earlier_fills(folder: Path, identity: str) -> Iterator[tuple[int, Path]]:
    """The most bytes, and fio's results, of each deep sequential write in the stored runs."""
    for attempt in (each for run in folder.glob("*/") for each in attempts_in(run)):
        for condition in attempt.finished():
            with suppress(DrivelabError):
                manifest = attempt.manifest(condition)
                for record in manifest.steps if manifest.identity == identity else []:
                    step = record.step
                    if isinstance(step, Fio) and step.is_fill and not record.launched_with:
                        results = attempt.folder / condition / f"{step.name}.json.gz"
                        yield step.most_bytes or 0, results


def expectation(listed: DriveSettings, facts: Facts, stored: Path) -> tuple[float, str]:
    """The expected bytes a second, and their source. `stored` is the drive's raw data folder."""
    # The largest write is the least flattered by a cache.
    for _, path in sorted(_earlier_fills(stored, facts.identity), reverse=True):
        with suppress(DrivelabError, OSError, LookupError):
            written = read_results(path).jobs[0].directions["write"]
            return written.bandwidth_bytes_per_s, "as in an earlier run"
    if rated := rated_speed(listed):
        is_rated = listed.spec.rated_write_mb_s
        return rated, "its rating" if is_rated else "its model's speed"
    return FAIR_SPEED, "a guess; give `spec.rated_write_mb_s` for a better one"


def _totals(conditions: list[Condition], largest: list[Condition], bytes_per_s: float) -> str:
    """`largest` are the same conditions as the fastest drive would get them."""
    expected, most = cost(conditions, bytes_per_s), cost(largest)
    seconds, written = (float(f"{n:.2g}") for n in (expected.seconds, expected.written_bytes))
    text = f"about {format_duration(seconds)}, needs {format_size(space_bytes(largest))}, writes "
    if not most.bounded:
        return f"{text}about {format_size(written)}"
    text += f"at most {format_size(most.most_bytes)}"
    return f"{text} (about {format_size(written)})" if written < 0.8 * most.most_bytes else text


def _wear(agenda: Agenda, written_bytes: float) -> str:
    text = f"about {format_number(written_bytes / agenda.facts.capacity_bytes, 2)} drive writes"
    if endurance := agenda.listed.spec.endurance:
        text += f", or {format_number(100 * written_bytes / endurance, 2)}% of its endurance"
    return text


def _consequence(agenda: Agenda) -> str:
    listed = agenda.listed
    if listed.device:
        what = ", ".join(filter(None, [agenda.facts.model, agenda.facts.identity]))
        size = format_size(agenda.facts.capacity_bytes)
        return f"DESTROYS EVERYTHING on {listed.device} ({size}, {what})"
    if agenda.files_at_risk:
        return (
            f"CAN DESTROY FILES beside {listed.folder} if the drive is a fake: "
            f"{agenda.files_at_risk}. A run needs `--config confirm=expendable:{listed.name}`"
        )
    if listed.folder:
        return f"destroys nothing; works in a subfolder of its own in {listed.folder}"
    return f"destroys nothing; the drive is {listed.kind}"


def _details(task: Task, *, in_folder: bool) -> list[str]:
    lines = [f"    departure: {text}" for text in task.stored.plan.departures]
    for condition in task.conditions:
        lines.append(f"    {condition.name}")
        for step in condition.steps:
            lines.append(f"      {describe(step, in_folder=in_folder)}")
            lines += [
                f"        {describe(inner)}" for inner in actions_in(step) if inner is not step
            ]
    return lines


def preview(agenda: Agenda, *, detailed: bool = False) -> str:
    if not agenda.has_work:
        return f"{agenda.listed.name}: nothing to measure"
    lines = [f"{agenda.listed.name}: {_consequence(agenda)}"]
    speed, source = expectation(agenda.listed, agenda.facts, agenda.run_folder.parent)
    tasks = agenda.tasks_at(speed)
    for task, largest in zip(tasks, agenda.tasks, strict=True):
        plan = task.stored.plan
        summary = f"skipped. {plan.unavailable}" if plan.unavailable else ""
        summary = summary or _totals(task.conditions, largest.conditions, speed)
        rows = [(task.attempt.name, summary)]
        if doubt := agenda.why_too_small(task):
            rows.append(("", f"Too small to tell much. {doubt}"))
        lines += aligned(rows, _NAME_WIDTH)
        if detailed:
            lines += _details(task, in_folder=agenda.drive.is_folder)
    expected, most = agenda.with_trial(tasks), agenda.with_trial(agenda.tasks)
    totals = {
        "In all": _totals(expected, most, speed),
        "Wear": _wear(agenda, cost(expected, speed).written_bytes),
        "Assumed": f"writes of {format_number(speed / MB, 2)} MB/s: {source}",
    }
    lines += aligned(totals.items(), _NAME_WIDTH)
    return "\n".join(lines)
