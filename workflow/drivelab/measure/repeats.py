"""The steps that repeat others, and the rules by which they stop."""

import math
from collections.abc import Callable, Iterator
from itertools import batched

from drivelab.drives.machine import Machine
from drivelab.fio.results.model import Direction
from drivelab.plans.steps import Fio, RisingLoad, Rounds, UntilSteady, UntilWorn

type Run = Callable[[list[Fio]], list[Direction]]
"""Runs and records steps in one launch, and gives the first direction of each."""

_LEVEL_RUNS, _LEVEL_SHARE = 3, 0.05
# fio's shared memory limits the workers of one launch, on an Intel Mac most of all.
_MOST_WORKERS_ON_MACOS, _MOST_WORKERS = 16, 2048


def until_steady(rounds: UntilSteady, run: Run) -> None:
    from drivelab.stats.snia import first_steady_window

    tracked: list[float] = []
    while len(tracked) < rounds.most_rounds and first_steady_window(tracked) is None:
        number = len(tracked) + 1
        moved = {step.name: run([step.numbered(number)])[0] for step in rounds.steps}[
            rounds.tracked
        ]
        tracked.append((moved.iops if rounds.metric == "iops" else moved.lat_mean_ns) or 0)


def until_worn(worn: UntilWorn, run: Run) -> None:
    done = run([worn.first])
    while True:
        written, spent_s = sum(each.io_bytes for each in done), sum(each.runtime_s for each in done)
        speeds = [each.bandwidth_bytes_per_s for each in done[1:][-_LEVEL_RUNS:]]
        is_level = len(speeds) == _LEVEL_RUNS and min(speeds) >= (1 - _LEVEL_SHARE) * max(speeds)
        left_s = worn.most_s - spent_s
        # Twice its pace, since a drive is slowest just before it settles.
        out_of_reach = written + 2 * done[-1].bandwidth_bytes_per_s * left_s < worn.least_bytes
        if written >= worn.least_bytes and is_level:
            return
        if written + worn.further_bytes > worn.most_bytes or left_s < 1 or out_of_reach:
            return
        done += run([worn.further(len(done) + 1, math.floor(left_s))])


def at_rising_rates(load: RisingLoad, run: Run) -> None:
    (moved,) = run([load.peak])
    # The first direction is the reads, unless there are none.
    share = load.peak.read_percent / 100 or 1
    peak_iops = moved.bandwidth_bytes_per_s / load.peak.block_bytes / share
    for percent in load.percents:
        run([load.at(percent, peak_iops)])


def _launches(steps: list[Fio], machine: Machine) -> Iterator[list[Fio]]:
    most = _MOST_WORKERS_ON_MACOS if machine.is_macos else _MOST_WORKERS
    launch: list[Fio] = []
    for step in steps:
        if launch and sum(each.workers for each in launch) + step.workers > most:
            yield launch
            launch = []
        launch.append(step)
    yield launch


def in_rounds(rounds: Rounds, run: Run, machine: Machine) -> None:
    began_s = machine.now_s()
    for numbers in batched(range(1, rounds.rounds + 1), rounds.rounds_a_launch):
        done, spent_s = numbers[0] - 1, machine.now_s() - began_s
        if done and spent_s / done * numbers[-1] > (rounds.budget_s or math.inf):
            return
        for launch in _launches([step for n in numbers for step in rounds.round(n)], machine):
            run(launch)
