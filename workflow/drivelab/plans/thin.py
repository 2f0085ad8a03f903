"""Keeps a plan within what a thin virtual disk can safely take."""

from collections.abc import Collection
from dataclasses import replace

from drivelab.plans.cost import space_bytes
from drivelab.plans.plan import Condition, Experiment, Plan, Target
from drivelab.plans.steps import Fio, actions_in
from drivelab.values.schema import Strict
from drivelab.values.units import MIB, format_size

SIZES = ("size", "span", "capacity", "largest", "file_size", "fill_volume", "fill_limit")
"""The parameters by which a user says how much of the drive an experiment takes."""
_SHRINK = 0.8
_RISK = "The disk is virtual and may be thin, so a larger test could fill its host."


def _taken_bytes(condition: Condition) -> int:
    steps = (action for step in condition.steps for action in actions_in(step))
    to_the_brim = (step.span_bytes for step in steps if isinstance(step, Fio) and step.until_full)
    return space_bytes([condition]) + max(to_the_brim, default=0)


def growth_bytes(plan: Plan, target: Target) -> int:
    """In a folder the conditions add up: a filesystem gives new files blocks not used before."""
    taken = [_taken_bytes(condition) for condition in plan.conditions]
    return max(taken, default=0) if target.whole else sum(taken)


def safe_plan[P: Strict](
    experiment: Experiment[P], parameters: P, target: Target, overridden: Collection[str]
) -> Plan:
    """The experiment's plan, made smaller on a thin disk unless the user has set its size."""
    target = replace(target, keeps_sizes=not set(SIZES).isdisjoint(overridden))
    plan, safe_bytes = experiment.plan_for(parameters, target), target.facts.safe_bytes
    if safe_bytes is None or growth_bytes(plan, target) <= safe_bytes:
        return plan
    sizes = [name for name in SIZES if name in type(parameters).model_fields]
    own_sizes = [getattr(parameters, name) or 0 for name in sizes if name in overridden]
    most_bytes = max([safe_bytes, *own_sizes])
    # On a whole drive, some experiments fill the rest, whatever the size of their own test.
    fills_unasked = most_bytes < 0.9 * target.room_bytes <= growth_bytes(plan, target)
    if any(own_sizes) and not (target.whole and fills_unasked):
        return plan
    remedy = f" If the host has room, set `{sizes[0]}` for this experiment." if sizes else ""
    room_bytes = most_bytes
    while room_bytes >= MIB:
        plan = experiment.plan_for(parameters, replace(target, most_bytes=room_bytes))
        if plan.conditions and growth_bytes(plan, target) <= most_bytes:
            departure = f"{_RISK} This one takes at most {format_size(most_bytes)}.{remedy}"
            smaller = {"departures": [departure, *plan.departures], "scaled_down": True}
            return plan.replace(**smaller)
        room_bytes = int(room_bytes * _SHRINK)
    return Plan(unavailable=f"It needs more than {format_size(most_bytes)}. {_RISK}{remedy}")
