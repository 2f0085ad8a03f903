"""What would run, for how long, writing how much and destroying what."""

from collections.abc import Callable

from drivelab.measure.agenda import Agenda, Task
from drivelab.measure.expectations import Expectation, cost_range, expectation
from drivelab.plans.cost import space_bytes
from drivelab.plans.plan import Condition
from drivelab.plans.steps import actions_in
from drivelab.plans.wording import describe
from drivelab.values.units import MB, format_duration, format_number, format_size


def _between(ends: tuple[float, float], write: Callable[[float], str]) -> str:
    low, high = (write(float(f"{end:.2g}")) for end in ends)
    return low if low == high else f"{low} to {high}"


def _totals(conditions: list[Condition], expected: Expectation, reserve_bytes: int = 0) -> str:
    total = cost_range(conditions, expected, reserve_bytes)
    low, high = map(format_size, total.written_bytes)
    written = f"at most {high}" if total.is_limited else f"up to about {high}"
    return (
        f"{_between(total.seconds, format_duration)}, "
        f"needs {format_size(space_bytes(conditions))}, writes {written}"
        + ("" if low == high else f" (at least {low})")
    )


def _wear(agenda: Agenda, expected: Expectation) -> str:
    low, high = cost_range(agenda.conditions, expected, agenda.reserve_bytes).written_bytes
    capacity, endurance = agenda.facts.capacity_bytes, agenda.listed.spec.endurance
    text = f"{_between((low / capacity, high / capacity), '{:g}'.format)} drive writes"
    if endurance:
        shares = _between((100 * low / endurance, 100 * high / endurance), "{:g}%".format)
        text += f", or {shares} of its endurance"
    return text


def _assumed(expected: Expectation) -> str:
    speeds = (format_number(pace.bytes_per_s / MB, 2) for pace in (expected.slow, expected.fast))
    return f"{' to '.join(speeds)} MB/s, to cover {expected.source}"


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
    if agenda.listed.simulated and not detailed:
        return f"{lines[0]}, which takes seconds"
    expected = expectation(agenda.listed, agenda.facts, agenda.run_folder.parent)
    for task in agenda.tasks:
        reason = task.stored.plan.unavailable
        summary = f"skipped. {reason}" if reason else _totals(task.conditions, expected)
        lines.append(f"  {task.attempt.name:<16} {summary}")
        if detailed:
            lines += _details(task, in_folder=agenda.drive.is_folder)
    reserve = format_size(agenda.reserve_bytes)
    lines.append(f"  {'Reserve':<16} {reserve}, to look for caps, to warm up and to repeat")
    total = _totals(agenda.conditions, expected, agenda.reserve_bytes)
    lines.append(f"  {'In all':<16} {total}")
    lines.append(f"  {'Wear':<16} {_wear(agenda, expected)}")
    lines.append(f"  {'Assumed':<16} {_assumed(expected)}")
    return "\n".join(lines)
