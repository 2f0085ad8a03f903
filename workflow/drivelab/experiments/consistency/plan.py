"""Fill, then write at random without a pause, once for each amount of spare area."""

from typing import Annotated

from pydantic import Field

from drivelab.plans import articles
from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, shorter
from drivelab.plans.steps import Erase, Step, Tags, UntilWorn
from drivelab.values.schema import Duration, Scale, Size, Strict
from drivelab.values.units import KIB, MIB, align_down, format_duration

STEADY, GAUGE, DEFAULT = "steady-random", "amplification", "default"
_LEAST_EXTRA_SPARE = 0.01
_RUNS_A_SPAN, _PART_LOG_S = 10, 0.2


class Parameters(Strict):
    span: Size | None = None
    """None is the whole drive, or 16 GiB of a folder."""
    spare_percents: list[Annotated[float, Field(gt=0, le=90)]] = [12, 25, 50]
    """Measured besides the drive's default."""
    time: Duration = Field(default=2000, gt=0)
    steady_limit: Duration = 24 * 3600
    """On a whole drive, writes go on past `time` until steady, but no longer than this."""
    amplification_time: Duration = 300
    """Further writes, over which flash writes are counted; 0 leaves them out."""
    log_interval: Duration = Field(default=1, ge=0.01)
    write_limit: Size | None = None
    part_limit: Size | None = None
    """The `write_limit` where only part of a drive is written. In a folder, four spans."""
    part_time: Duration | None = None
    """The longest `time` there."""


def _condition(
    p: Parameters, target: Target, name: str, span: int, spare_factor: float | None
) -> Condition:
    tags: Tags = {} if spare_factor is None else {"spare_factor": spare_factor}
    logged = {"tags": tags | {"workload": STEADY}, "log": "time", "log_interval_s": p.log_interval}
    run = articles.random_writes("random", span, p.time, p.write_limit).replace(**logged)
    steps: list[Step] = [Erase(), fill(span), run]
    if spare_factor is not None and p.steady_limit > p.time and not p.write_limit:
        least = round(articles.steady_bytes(target.facts, span))
        steps[-1] = UntilWorn(
            first=run,
            further_bytes=align_down(span / _RUNS_A_SPAN, 4 * KIB),
            least_bytes=least,
            most_bytes=least + span,
            most_s=p.steady_limit,
        )
    if spare_factor is not None and p.amplification_time:
        # Counters are read between steps, and the run itself includes the drive's fresh start.
        gauge = articles.random_writes(GAUGE, span, p.amplification_time, p.write_limit)
        steps.append(gauge.replace(tags=tags | {"workload": GAUGE}))
    return Condition(name=name, steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    span, article = articles.worn_span(target, p.span), Parameters()
    if not articles.covers_drive(target, span):
        # A part cannot bring a drive to steady state, so more would only wear it.
        span = target.within(p.part_time and p.part_time / 4, span)
        limit = p.write_limit or p.part_limit or (None if target.whole else 4 * span)
        p = p.replace(write_limit=limit, time=min(p.time, p.part_time or p.time))
        if p.part_time and p.log_interval == article.log_interval:
            # A fast drive reaches the limit in seconds.
            p = p.replace(log_interval=_PART_LOG_S)
    departures = [
        *articles.wear_departures(target, span, p.write_limit),
        *shorter("Each run", p.time, article.time, capped=bool(p.write_limit)),
    ]
    if p.log_interval != article.log_interval:
        departures.append(f"Speed is logged every {format_duration(p.log_interval)}, not 1 s.")
    raw = max(target.facts.flash_bytes or 0, target.facts.capacity_bytes)
    own = 1 - span / raw if articles.covers_drive(target, span) else None
    conditions = [_condition(p, target, DEFAULT, span, own)]
    if own is None or "erase" in target.facts.cannot:
        departures.append("Spare area is not varied: that needs the whole of an erased drive.")
    else:
        for percent in sorted(set(p.spare_percents)):
            if percent / 100 < own + _LEAST_EXTRA_SPARE:
                departures.append(f"{percent:g}% spare is left out: the drive has {own:.1%}.")
                continue
            used = max(MIB, align_down(raw * (1 - percent / 100), 128 * KIB))
            conditions.append(_condition(p, target, f"spare-{percent:g}", used, 1 - used / raw))
    is_light = articles.light_wear(target, span, p.time, article.time, p.write_limit)
    scaled_down = own is None or (p.steady_limit <= p.time and is_light)
    return Plan(conditions=conditions, departures=departures, scaled_down=scaled_down)


def _why_skipped(target: Target, scale: Scale) -> str | None:
    reason = "Random writes take minutes to slow a drive down. Use `scale: thorough`."
    return reason if scale == "quick" and not target.whole else None


EXPERIMENT = Experiment(
    name="consistency",
    order=40,
    parameters=Parameters,
    scales={
        "quick": {"span": "256MiB", "spare_percents": [25], "part_limit": "768MiB"}
        | {"time": "12s", "steady_limit": "60s", "amplification_time": "3s"}
        | {"log_interval": "200ms"},
        "thorough": {"spare_percents": [25], "part_limit": "16GB"}
        | {"part_time": "4min", "amplification_time": "1min"},
        "smoke": {"span": "8MiB", "spare_percents": [25], "write_limit": "128MiB"}
        | {"steady_limit": 0}
        | {"time": "300ms", "amplification_time": "100ms", "log_interval": "20ms"},
    },
    plan=plan,
    why_skipped=_why_skipped,
    tags=["workload", "spare_factor", "round"],
)
