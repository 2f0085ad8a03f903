"""Scan the surface fresh, worn and after TRIM. A scan heals the drive, so it is worn twice."""

from pydantic import Field

from drivelab.plans import articles
from drivelab.plans.cost import FAIR_SPEED
from drivelab.plans.plan import (
    Condition,
    Experiment,
    Plan,
    Target,
    fill,
    one_way,
    rest,
    shorter,
    trial_write,
)
from drivelab.plans.steps import Erase, Fio, Step, Trim
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import KIB

FRESH, WORN, TRIMMED = STATES = ("fresh", "worn", "trimmed")


class Parameters(Strict):
    span: Size | None = None
    """None is the whole drive, or 16 GiB of a folder."""
    wear_time: Duration = Field(default=1800, gt=0)
    write_limit: Size | None = None
    """The most that each bout of wear writes."""
    rest: Duration = 300
    """The pause before the fresh scan and the one after TRIM, in which the cache empties."""
    rounds: int = Field(default=1, ge=1, le=100)


def _scan(state: str, direction: str, span: int) -> Fio:
    name, tags = f"{state}-{direction}", {"workload": "scan", "state": state}
    interval_s = round(min(max(span / FAIR_SPEED / 2000, 0.01), 10), 2)
    logged = {"log": "progress", "log_interval_s": interval_s}
    return one_way(name, "sequential", direction, 128 * KIB, span, tags=tags, **logged)


def _steps(p: Parameters, target: Target, span: int) -> list[Step]:
    steps: list[Step] = [Erase()]
    if not target.whole:
        # A file's first write also allocates it, which later ones are spared.
        steps.append(fill(span))
    elif p.rest:
        steps.append(trial_write(span))
    steps += [
        *rest(FRESH, p.rest),
        _scan(FRESH, "write", span),
        _scan(FRESH, "read", span),
        articles.random_writes("wear", span, p.wear_time, p.write_limit),
        _scan(WORN, "read", span),
        _scan(WORN, "write", span),
    ]
    if "trim" not in target.facts.cannot:
        steps += [
            articles.random_writes("wear-again", span, p.wear_time, p.write_limit),
            Trim(name="trim", span_bytes=span),
            *rest(TRIMMED, p.rest),
            # Written first: a drive answers reads of trimmed space without touching its flash.
            _scan(TRIMMED, "write", span),
            _scan(TRIMMED, "read", span),
        ]
    return steps


def plan(p: Parameters, target: Target) -> Plan:
    span, article = articles.worn_span(target, p.span), Parameters()
    departures = [
        *articles.wear_departures(target, span, p.write_limit),
        *shorter("The wear", p.wear_time, article.wear_time, capped=bool(p.write_limit)),
    ]
    if "trim" in target.facts.cannot:
        departures.append("No TRIM can be sent, so there is no scan after it.")
    return Plan(
        conditions=[
            Condition(name=f"round-{n}", tags={"round": n}, steps=_steps(p, target, span))
            for n in range(1, p.rounds + 1)
        ],
        departures=departures,
        scaled_down=articles.light_wear(
            target, span, p.wear_time, article.wear_time, p.write_limit
        ),
    )


EXPERIMENT = Experiment(
    name="trim-scan",
    order=50,
    parameters=Parameters,
    scales={
        "quick": {"span": "256MiB", "wear_time": "1s", "write_limit": "512MiB", "rest": 0},
        "thorough": {"rest": "2min"},
        "smoke": {"span": "32MiB", "wear_time": "50ms", "write_limit": "8MiB", "rest": 0},
    },
    plan=plan,
    why_skipped=articles.why_no_trim_test,
    tags=["round", "workload", "state"],
)
