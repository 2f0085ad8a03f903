"""etcd's test on a file, and Ceph's on the raw surface with doubling workers."""

from typing import Annotated

from pydantic import Field

from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, one_way, shorter, smaller
from drivelab.plans.steps import Filesystem, Fio, Rounds
from drivelab.values.schema import Duration, Size, Strict
from drivelab.values.units import GIB, KIB, MIB, align_down, format_duration, format_size

ETCD, CEPH = "etcd", "ceph"
ETCD_BLOCK_BYTES, CEPH_BLOCK_BYTES = 2300, 4 * KIB


class Parameters(Strict):
    etcd_size: Size = 22 * MIB
    etcd_time: Duration = Field(default=300, gt=0)
    """Ends etcd's test early on a slow drive."""
    span: Size = GIB
    fill_time: Duration = 0
    """Unless it is 0, the span is no more than the drive fills in about this time."""
    workers: list[Annotated[int, Field(ge=1, le=256)]] = Field([1, 2, 4, 8, 16], min_length=1)
    pass_time: Duration = Field(default=20, gt=0)
    pass_limit: Size = 2 * GIB
    rounds: int = Field(default=3, ge=1, le=100)


def _synced(name: str, block_bytes: int, span: int, **more: object) -> Fio:
    synced = {"flush": False, "sync_each": True}
    return one_way(name, "sequential", "write", block_bytes, span, **synced, **more)


def _etcd(p: Parameters, size: int) -> Condition:
    size = max(align_down(size, ETCD_BLOCK_BYTES), ETCD_BLOCK_BYTES)
    write = _synced(ETCD, ETCD_BLOCK_BYTES, size, limit_bytes=size, seconds=p.etcd_time)
    return Condition(name=ETCD, steps=[Filesystem(), write.replace(file="log", buffered=True)])


def _ceph(p: Parameters, span: int) -> Condition:
    limits = {"seconds": p.pass_time, "limit_bytes": p.pass_limit}
    passes = [
        _synced(f"workers-{workers}", CEPH_BLOCK_BYTES, span, workers=workers, **limits)
        for workers in sorted(set(p.workers))
    ]
    return Condition(name=CEPH, steps=[fill(span), Rounds(steps=passes, rounds=p.rounds)])


def plan(p: Parameters, target: Target) -> Plan:
    full, size = Parameters(), min(p.etcd_size, target.file_room())
    conditions = [_ceph(p, target.span(target.within(p.fill_time, p.span)))]
    departures = [
        *shorter("A pass of Ceph's test", p.pass_time, full.pass_time),
        f"A pass ends early once it has written {format_size(p.pass_limit)}.",
    ]
    if reason := target.facts.cannot.get("filesystem"):
        departures.append(f"etcd's test is left out. {reason}")
    else:
        conditions.insert(0, _etcd(p, size))
        departures += smaller("etcd's file", size, full.etcd_size)
        departures.append(f"etcd's test ends after {format_duration(p.etcd_time)} at the latest.")
    return Plan(conditions=conditions, departures=departures)


_QUICK = {"etcd_time": "12s", "span": "192MiB", "fill_time": "1s", "workers": [1, 8]}
_QUICK |= {"pass_time": "1s", "pass_limit": "192MiB"}
EXPERIMENT = Experiment(
    name="sync",
    order=2,
    parameters=Parameters,
    scales={
        "thorough": _QUICK | {"etcd_time": "30s"},
        "quick": _QUICK,
        "smoke": {"etcd_size": "256KiB", "etcd_time": "100ms", "span": "1MiB", "workers": [1, 2]}
        | {"pass_time": "50ms", "pass_limit": "1MiB", "rounds": 1},
    },
    plan=plan,
    tags=["round"],
)
