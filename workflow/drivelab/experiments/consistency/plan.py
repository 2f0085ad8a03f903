"""Fill, then write at random without a pause, once for each amount of spare area."""

from typing import Annotated

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, shorter
from drivelab.plans.steps import Erase, Fio, Step, Tags
from drivelab.schema import Duration, Size, Strict
from drivelab.units import GB, GIB, KIB, MIB, align_down, format_duration, format_size

STEADY, GAUGE, DEFAULT = "steady-random", "amplification", "default"
_FOLDER_SPAN = 16 * GIB
_ARTICLE_CAPACITY = 240 * GB
_LEAST_EXTRA_SPARE = 0.01


class Parameters(Strict):
    span: Size | None = None
    """None is the whole drive, or 16 GiB of a folder."""
    spare_percents: list[Annotated[float, Field(gt=0, le=90)]] = [12, 25, 50]
    """Measured besides the drive's default."""
    time: Duration = Field(default=2000, gt=0)
    amplification_time: Duration = 300
    """Further writes, over which flash writes are counted; 0 leaves them out."""
    log_interval: Duration = Field(default=1, ge=0.01)
    write_limit: Size | None = None


def worn_span(target: Target, wanted_bytes: int | None) -> int:
    return target.span(wanted_bytes or (None if target.whole else _FOLDER_SPAN))


def covers_drive(target: Target, span_bytes: int) -> bool:
    return target.whole and span_bytes == target.span()


def random_writes(name: str, span_bytes: int, seconds: float, limit_bytes: int | None) -> Fio:
    """The article's workload, which is also its way to wear a drive."""
    return Fio(
        name=name,
        pattern="random",
        read_percent=0,
        block_bytes=4 * KIB,
        depth=32,
        span_bytes=span_bytes,
        seconds=seconds,
        limit_bytes=limit_bytes,
    )


def light_wear(
    target: Target, span_bytes: int, seconds: float, published_s: float, limit_bytes: int | None
) -> bool:
    """Whether the random writes are less, for the drive's size, than the article's."""
    needed_s = published_s * min(1, span_bytes / _ARTICLE_CAPACITY)
    cut_short = limit_bytes is not None and limit_bytes < 2 * span_bytes
    return not covers_drive(target, span_bytes) or seconds < needed_s or cut_short


def wear_departures(target: Target, span_bytes: int, limit_bytes: int | None) -> list[str]:
    departures = []
    if not covers_drive(target, span_bytes):
        place = "The span is" if target.whole else "The test runs in a file of"
        departures.append(
            f"{place} {format_size(span_bytes)}, not the whole drive, so garbage collection may "
            "never be put under pressure."
        )
    if limit_bytes:
        departures.append(f"Random writes are capped at {format_size(limit_bytes)}.")
    return departures


def _condition(p: Parameters, name: str, span: int, spare_factor: float | None) -> Condition:
    tags: Tags = {} if spare_factor is None else {"spare_factor": spare_factor}
    logged = {"tags": tags | {"workload": STEADY}, "log": "time", "log_interval_s": p.log_interval}
    run = random_writes("random", span, p.time, p.write_limit).model_copy(update=logged)
    steps: list[Step] = [Erase(), fill(span), run]
    if spare_factor is not None and p.amplification_time:
        # Counters are read between steps, and the run itself includes the drive's fresh start.
        gauge = random_writes(GAUGE, span, p.amplification_time, p.write_limit)
        steps.append(gauge.model_copy(update={"tags": tags | {"workload": GAUGE}}))
    return Condition(name=name, steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    span, article = worn_span(target, p.span), Parameters()
    departures = [
        *wear_departures(target, span, p.write_limit),
        *shorter("Each run", p.time, article.time),
    ]
    if p.log_interval != article.log_interval:
        departures.append(f"Speed is logged every {format_duration(p.log_interval)}, not 1 s.")
    raw = max(target.facts.flash_bytes or 0, target.facts.capacity_bytes)
    own = 1 - span / raw if covers_drive(target, span) else None
    conditions = [_condition(p, DEFAULT, span, own)]
    if own is None or "erase" in target.facts.cannot:
        departures.append("Spare area is not varied: that needs the whole of an erased drive.")
    else:
        for percent in sorted(set(p.spare_percents)):
            if percent / 100 < own + _LEAST_EXTRA_SPARE:
                departures.append(f"{percent:g}% spare is left out: the drive has {own:.1%}.")
                continue
            used = max(MIB, align_down(raw * (1 - percent / 100), 128 * KIB))
            conditions.append(_condition(p, f"spare-{percent:g}", used, 1 - used / raw))
    return Plan(
        conditions=conditions,
        departures=departures,
        scaled_down=light_wear(target, span, p.time, article.time, p.write_limit),
    )


EXPERIMENT = Experiment(
    name="consistency",
    order=40,
    parameters=Parameters,
    scales={
        "quick": {"span": "512MiB", "spare_percents": [25], "write_limit": "1792MiB"}
        | {"time": "12s", "amplification_time": "3s", "log_interval": "100ms"},
        "smoke": {"span": "8MiB", "spare_percents": [25], "write_limit": "128MiB"}
        | {"time": "300ms", "amplification_time": "100ms", "log_interval": "20ms"},
    },
    plan=plan,
)
