"""What would run, for how long, writing how much and destroying what."""

from drivelab.measure.agenda import Agenda, Task
from drivelab.plans.cost import assumed_speed, cost, space_bytes
from drivelab.plans.plan import Condition
from drivelab.plans.steps import UntilSteady
from drivelab.plans.wording import describe
from drivelab.units import MB, format_duration, format_size


def _totals(conditions: list[Condition], speed: float) -> str:
    total = cost(conditions, speed)
    return (
        f"about {format_duration(round(total.seconds))}, "
        f"needs {format_size(space_bytes(conditions))}, "
        f"writes {'at most' if total.bounded else 'about'} {format_size(total.written_bytes)}"
    )


def _consequence(agenda: Agenda) -> str:
    listed = agenda.listed
    if listed.device:
        what = ", ".join(filter(None, [agenda.facts.model, agenda.facts.identity]))
        size = format_size(agenda.facts.capacity_bytes)
        return f"DESTROYS EVERYTHING on {listed.device} ({size}, {what})"
    if listed.folder:
        return f"destroys nothing; works in a subfolder of its own in {listed.folder}"
    return "destroys nothing; the drive is emulated"


def _details(task: Task) -> list[str]:
    lines = [f"    departure: {text}" for text in task.stored.plan.departures]
    for condition in task.conditions:
        lines.append(f"    {condition.name}")
        for step in condition.steps:
            lines.append(f"      {describe(step)}")
            if isinstance(step, UntilSteady):
                lines += [f"        {describe(inner)}" for inner in step.steps]
    return lines


def preview(agenda: Agenda, *, detailed: bool = False) -> str:
    if not agenda.has_work:
        return f"{agenda.listed.name}: nothing to measure"
    lines = [f"{agenda.listed.name}: {_consequence(agenda)}"]
    speed = assumed_speed(agenda.listed)
    for task in agenda.tasks:
        reason = task.stored.plan.unavailable
        summary = f"skipped. {reason}" if reason else _totals(task.conditions, speed)
        lines.append(f"  {task.attempt.name:<16} {summary}")
        if detailed:
            lines += _details(task)
    lines.append(
        f"  {'In all':<16} {_totals(agenda.conditions, speed)} "
        f"(taking the drive to do {speed / MB:,g} MB/s)"
    )
    return "\n".join(lines)
