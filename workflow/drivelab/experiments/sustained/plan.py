"""One long sequential write, then the same again after rests of growing length."""

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target
from drivelab.plans.steps import Erase, Fio, Idle, Step
from drivelab.schema import Duration, Size, Strict
from drivelab.units import GIB, KIB, format_size

FIRST = "write"
BLOCK_BYTES, DEPTH = 128 * KIB, 8
# A cache that stores one bit in each three-bit cell can take a third of an empty drive.
_PAST_ANY_CACHE = 0.6
_FOLDER_BYTES = 64 * GIB


class Parameters(Strict):
    size: Size | None = None
    """By default 60% of a whole drive, or 64 GiB in a folder."""
    time: Duration = Field(default=3600, gt=0)
    rests: list[Duration] = [30, 120, 600, 1800]
    probe_time: Duration = Field(default=300, gt=0)
    """The longest that a write after a rest may last."""
    log_interval: Duration = Field(default=1, ge=0.01)


def _write(p: Parameters, span: int, name: str, seconds: float) -> Fio:
    return Fio(
        name=name,
        pattern="sequential",
        read_percent=0,
        block_bytes=BLOCK_BYTES,
        depth=DEPTH,
        span_bytes=span,
        limit_bytes=span,
        seconds=seconds,
        log="progress",
        log_interval_s=p.log_interval,
    )


def plan(p: Parameters, target: Target) -> Plan:
    enough = target.span(round(_PAST_ANY_CACHE * target.facts.capacity_bytes))
    span = target.span(p.size or (enough if target.whole else min(_FOLDER_BYTES, enough // 2)))
    steps: list[Step] = [Erase(), _write(p, span, FIRST, p.time)]
    for number, rest_s in enumerate(sorted(set(p.rests)), 1):
        probe = _write(p, span, f"probe-{number}", p.probe_time)
        steps += [
            Idle(name=f"rest-{number}", seconds=rest_s),
            probe.model_copy(update={"tags": {"rest_s": rest_s}}),
        ]
    short = f"The write is at most {format_size(span)}: a larger cache will not show."
    return Plan(
        conditions=[Condition(name="writes", steps=steps)],
        departures=[short] * (span < enough),
        scaled_down=span < enough,
    )


EXPERIMENT = Experiment(
    name="sustained",
    order=100,
    parameters=Parameters,
    scales={
        "quick": {"size": "1.5GiB", "time": "5s", "rests": ["1s", "2s"], "probe_time": "2s"}
        | {"log_interval": "25ms"},
        "smoke": {"size": "32MiB", "time": "300ms", "rests": ["100ms"], "probe_time": "100ms"}
        | {"log_interval": "10ms"},
    },
    plan=plan,
)
