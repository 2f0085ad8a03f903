"""One long sequential write, then the same again after rests of growing length."""

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, one_way, rest, trial_write
from drivelab.plans.steps import Erase, Fio, Idle, Step
from drivelab.values.schema import Duration, Scale, Size, Strict
from drivelab.values.units import GB, KIB, TB, format_size

FIRST = "write"
BLOCK_BYTES, DEPTH = 128 * KIB, 8


class Parameters(Strict):
    size: Size | None = None
    """By default 60% of a whole drive; in a folder, of the free space."""
    folder_limit: Size = TB
    """The most to write in a folder, unless the user has set `size`."""
    time: Duration = Field(default=4 * 3600, gt=0)
    rest_before: Duration = 900
    rests: list[Duration] = [30, 120, 600, 1800]
    probe_time: Duration = Field(default=300, gt=0)
    """The longest that a write after a rest may last."""
    probe_limit: Size | None = None
    """By default the size of the first write; in a folder, 100 GB."""
    log_interval: Duration = Field(default=1, ge=0.01)


def _write(p: Parameters, span: int, name: str, seconds: float) -> Fio:
    step = one_way(name, "sequential", "write", BLOCK_BYTES, span, depth=DEPTH, limit_bytes=span)
    return step.replace(seconds=seconds, log="progress", log_interval_s=float(p.log_interval))


def plan(p: Parameters, target: Target) -> Plan:
    size = p.size or (round(0.6 * target.room_bytes) if target.whole else p.folder_limit)
    span = target.span(size if target.whole or target.keeps_sizes else min(size, p.folder_limit))
    probed = target.span(min(span, p.probe_limit or (span if target.whole else 100 * GB)))
    steps: list[Step] = [Erase(), *rest("before", p.rest_before)]
    # On a small drive, the trial would itself take much of the cache.
    steps += [trial_write(span)] if p.rest_before or span > 10 * GB else []
    steps.append(_write(p, span, FIRST, p.time))
    for number, rest_s in enumerate(sorted(set(p.rests)), 1):
        probe = _write(p, probed, f"probe-{number}", p.probe_time)
        steps += [
            Idle(name=f"rest-{number}", seconds=rest_s),
            probe.replace(tags={"rest_s": rest_s}),
        ]
    is_short = not target.is_past_any_cache(span)
    short = f"The write is at most {format_size(span)}: a larger cache will not show."
    return Plan(
        conditions=[Condition(name="writes", steps=steps)],
        departures=[short] if is_short else [],
        # 100 GB counts as a long write, even if the drive's cache is larger still.
        scaled_down=is_short and span < 100 * GB,
    )


def _why_skipped(target: Target, scale: Scale) -> str | None:
    reason = "Getting past a drive's cache takes hundreds of GB. Use `scale: thorough`."
    return reason if scale == "quick" else None


EXPERIMENT = Experiment(
    name="sustained",
    order=100,
    parameters=Parameters,
    scales={
        "quick": {"size": "1.5GiB", "time": "5s", "rests": ["1s"], "probe_time": "1s"}
        | {"log_interval": "25ms", "rest_before": 0, "probe_limit": "512MiB"},
        "thorough": {"size": "600GB", "folder_limit": "480GB", "time": "12min"}
        | {"rest_before": "5min"}
        | {"rests": ["30s", "3min"], "probe_time": "30s", "probe_limit": "10GB"},
        "smoke": {"size": "32MiB", "time": "300ms", "rests": ["100ms"], "probe_time": "100ms"}
        | {"log_interval": "10ms", "rest_before": 0},
    },
    plan=plan,
    why_skipped=_why_skipped,
    turn=35,
    tags=["rest_s"],
)
