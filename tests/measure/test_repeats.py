"""The rules by which repeated steps stop."""

import itertools
from functools import partial

import pytest

from drivelab.fio.results.model import Direction
from drivelab.measure import executor
from drivelab.measure.this_machine import ThisMachine
from drivelab.plans.steps import Fio, Rounds, UntilWorn
from drivelab.values.units import GB, MIB, TB

SHAPE = {"pattern": "sequential", "read_percent": 0, "block_bytes": MIB, "span_bytes": 100 * MIB}
PAIR = [Fio(name=name, **SHAPE) for name in "ab"]
in_rounds = partial(executor.in_rounds, machine=ThisMachine())


def launches_of(repeat, step, speeds):
    launches = []

    def run(steps):
        launches.append([each.name for each in steps])
        found = []
        for each, speed in zip(steps, speeds, strict=False):
            moved = min(each.most_bytes or 1e18, speed * (each.seconds or 1e9))
            found.append(Direction(int(moved), 1, moved / speed, 1, speed))
        return found

    repeat(step, run)
    return launches


@pytest.mark.parametrize("speeds", [[100], [100, 300, 200]])
def test_the_number_of_rounds_does_not_depend_on_what_they_show(speeds):
    step = Rounds(steps=PAIR, rounds=3, lead_in=Fio(name="lead-in", **SHAPE))
    launches = launches_of(in_rounds, step, itertools.cycle(speeds))
    assert launches == [["lead-in", "a.1", "b.1", "b.2", "a.2", "a.3", "b.3"]]


def test_no_launch_starts_that_would_end_after_the_time_allowed(monkeypatch):
    clock = itertools.count(step=4)
    monkeypatch.setattr(ThisMachine, "now_s", lambda _: next(clock))
    step = Rounds(steps=PAIR, rounds=9, rounds_a_launch=1, budget_s=19)
    assert 1 < len(launches_of(in_rounds, step, itertools.repeat(1))) < 5


def test_a_mac_gets_launches_that_fit_its_shared_memory(monkeypatch):
    monkeypatch.setattr(ThisMachine, "is_macos", True)
    step = Rounds(steps=PAIR, rounds=20)
    launches = launches_of(in_rounds, step, itertools.repeat(1))
    assert list(map(len, launches)) == [16, 16, 8]


@pytest.mark.parametrize(
    ("speeds", "runs"),
    [
        (itertools.repeat(100e6), 5),
        (itertools.chain([100e6, 50e6, 60e6, 70e6, 80e6], itertools.repeat(90e6)), 8),
        (itertools.cycle([50e6, 100e6]), 19),
        # A hard disk would need weeks.
        (itertools.repeat(1e6), 1),
    ],
)
def test_wear_goes_on_until_enough_is_written_and_level(speeds, runs):
    first = Fio(name="w", **SHAPE, seconds=2000)
    limits = {"least_bytes": 600 * GB, "most_bytes": 2 * TB, "most_s": 86_400}
    step = UntilWorn(first=first, further_bytes=100 * GB + MIB, **limits)
    assert len(launches_of(executor.until_worn, step, speeds)) == runs
