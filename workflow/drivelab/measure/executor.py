"""Runs one condition, step by step, on any kind of drive."""

import csv
import gzip
import math
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

import psutil

from drivelab.drives.base import Health
from drivelab.drives.link import Link, fastest
from drivelab.drives.machine import Machine
from drivelab.fio.results.model import Direction
from drivelab.measure.progress import Progress
from drivelab.measure.transfers import Session, Transfers
from drivelab.plans import steps as s
from drivelab.plans.cost import assumed_speed, cost, step_cost
from drivelab.plans.plan import Condition
from drivelab.plans.wording import describe
from drivelab.store.attempt import Attempt
from drivelab.store.records import SAMPLES_FILE, Manifest, StepRecord
from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import stop_if_asked

type _Launcher = Callable[[list[s.Fio]], list[Direction]]
"""Runs and records steps in one launch, and gives the first direction of each."""

_LEVEL_RUNS, _LEVEL_SHARE = 3, 0.05
# fio's shared memory limits the workers of one launch, on an Intel Mac most of all.
_MOST_WORKERS_ON_MACOS, _MOST_WORKERS = 16, 2048


def _until_steady(rounds: s.UntilSteady, run: _Launcher) -> None:
    from drivelab.stats.snia import first_steady_window

    tracked: list[float] = []
    while len(tracked) < rounds.most_rounds and first_steady_window(tracked) is None:
        number = len(tracked) + 1
        done = {step.name: run([step.numbered(number)])[0] for step in rounds.steps}
        moved = done[rounds.tracked]
        tracked.append((moved.iops if rounds.metric == "iops" else moved.lat_mean_ns) or 0)


def until_worn(worn: s.UntilWorn, run: _Launcher) -> None:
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


def _at_rising_rates(load: s.RisingLoad, run: _Launcher) -> None:
    (moved,) = run([load.peak])
    # The first direction is the reads, unless there are none.
    share = load.peak.read_percent / 100 or 1
    peak_iops = moved.bandwidth_bytes_per_s / load.peak.block_bytes / share
    for percent in load.percents:
        run([load.at(percent, peak_iops)])


def _launches(steps: list[s.Fio], machine: Machine) -> Iterator[list[s.Fio]]:
    most = _MOST_WORKERS_ON_MACOS if machine.is_macos else _MOST_WORKERS
    launch: list[s.Fio] = []
    for step in steps:
        if launch and sum(each.workers for each in launch) + step.workers > most:
            yield launch
            launch = []
        launch.append(step)
    yield launch


def in_rounds(rounds: s.Rounds, run: _Launcher, machine: Machine) -> None:
    began_s = machine.now_s()
    for numbers in batched(range(1, rounds.rounds + 1), rounds.rounds_a_launch):
        done, spent_s = numbers[0] - 1, machine.now_s() - began_s
        if done and spent_s / done * numbers[-1] > (rounds.budget_s or math.inf):
            return
        for launch in _launches([step for n in numbers for step in rounds.round(n)], machine):
            run(launch)


class _Sampler:
    def __init__(self, read: Callable[[], dict[str, float]], machine: Machine, elapsed_s: float):
        """Times count from `elapsed_s` ago."""
        self._read, self._machine, self._zero = read, machine, machine.now_s() - elapsed_s
        self._rows: list[dict[str, float]] = []
        self._reading = threading.Lock()

    def now_s(self) -> float:
        return self._machine.now_s() - self._zero

    def sample(self) -> dict[str, float]:
        with self._reading:
            readings = self._read()
            if readings:
                self._rows.append({"time_s": round(self.now_s(), 4), **readings})
        return readings

    def save(self, folder: Path) -> None:
        """Add to the condition's samples, which a restart may have begun."""
        path = folder / SAMPLES_FILE
        rows: list[dict[str, Any]] = self._rows
        if path.exists():
            with gzip.open(path, "rt", newline="") as file:
                rows = [*csv.DictReader(file), *self._rows]
        if rows:
            with gzip.open(path, "wt", newline="") as file:
                writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}))
                writer.writeheader()
                writer.writerows(rows)


_MOST_TRIES = 3
_LEAST_SLEEP_S = 1


class _SleptError(Exception):
    """The drive rested and cooled meanwhile, so the steps no longer follow from each other."""


def _health_totals(health: Health | None) -> dict[str, float]:
    names = {"flash_written_bytes", "throttle_events"}
    return health.model_dump(include=names, exclude_none=True) if health else {}


class Execution:
    def __init__(
        self, session: Session, attempt: Attempt, condition: Condition, progress: Progress
    ) -> None:
        self._session, self._drive, self._machine = session, session.drive, session.machine
        self._attempt, self._condition, self._progress = attempt, condition, progress
        self._folder = attempt.partial(condition.name)
        self._health: Health | None = None

    def run(self) -> bool:
        """Store the condition and return True, or stop for a restart and return False."""
        for _ in range(_MOST_TRIES):
            self._transfers = Transfers(self._session, self._folder)
            try:
                return self._try()
            except _SleptError:
                name = self._condition.name
                print(f"The machine slept, so {name} does not count.", file=sys.stderr)
                self._drive.reset()
            finally:
                self._session.left_bytes -= self._transfers.written_bytes
        raise DrivelabError(
            f"The machine slept during each of {_MOST_TRIES} tries. Plug it in, leave its lid "
            "open and turn automatic sleep off, then run again."
        )

    def _try(self) -> bool:
        self._records: list[StepRecord] = []
        self._link: Link | None = None
        self._asleep_s = self._machine.disturbances().asleep_s
        is_paused = self._attempt.is_paused(self._condition.name)
        manifest, steps = self._resume() if is_paused else self._begin()
        self._health = self._drive.health() if self._records else manifest.health_before
        elapsed_s = (self._machine.date() - manifest.started).total_seconds()
        # Often enough to see a short condition, seldom enough to keep a long one's file small.
        interval_s = min(max(cost([self._condition]).seconds / 400, 0.2), 1.0)
        self._sampler = _Sampler(self._sample, self._machine, elapsed_s)
        with self._machine.every(interval_s, self._sampler.sample):
            paused = self._run_steps(steps)
        self._sampler.save(self._folder)
        link = fastest(manifest.link_speed, self._link)
        manifest = manifest.replace(steps=self._records, link_speed=link)
        if paused:
            self._attempt.pause(manifest)
            return False
        ending = {"finished": self._machine.date(), "health_after": self._drive.health()}
        self._attempt.finish(manifest.replace(**ending))
        self._drive.reset()
        return True

    def _sample(self) -> dict[str, float]:
        self._link = fastest(self._link, self._drive.link_speed())
        return self._drive.sample()

    def _require_no_sleep(self) -> None:
        if self._machine.disturbances().asleep_s - self._asleep_s > _LEAST_SLEEP_S:
            raise _SleptError

    def _begin(self) -> tuple[Manifest, list[s.Step]]:
        facts = self._session.facts
        self._attempt.begin(self._condition.name)
        manifest = Manifest(
            condition=self._condition.name,
            tags=self._condition.tags,
            host=self._machine.host(),
            started=self._machine.date(),
            identity=facts.identity,
            filesystem=facts.filesystem,
            health_before=self._drive.health(),
        )
        return manifest, self._condition.steps

    def _resume(self) -> tuple[Manifest, list[s.Step]]:
        manifest = self._attempt.resume(self._condition.name)
        paused_s = max((each.started_s + each.seconds for each in manifest.steps), default=0)
        restarted = psutil.boot_time() > manifest.started.timestamp() + paused_s
        self._records = [*manifest.steps, StepRecord(step=s.Restart(), restarted=restarted)]
        steps = self._condition.steps
        for record in self._records:
            if isinstance(record.step, s.Restart):
                steps = steps[steps.index(record.step) + 1 :]
        return manifest, steps

    def _run_steps(self, steps: list[s.Step]) -> bool:
        for step in steps:
            match step:
                case s.Restart():
                    if not self._machine.restart():
                        return True
                    self._records.append(StepRecord(step=step, restarted=True))
                case s.UntilSteady():
                    _until_steady(step, self._workloads)
                case s.UntilWorn():
                    until_worn(step, self._workloads)
                case s.RisingLoad():
                    _at_rising_rates(step, self._workloads)
                case s.Rounds():
                    in_rounds(step, self._workloads, self._machine)
                case _:
                    with self._recording([step]) as records:
                        records.append(self._perform(step))
        return False

    def _workloads(self, steps: list[s.Fio]) -> list[Direction]:
        with self._recording(steps) as records:
            passes = self._transfers.workloads(steps)
            records.extend(each.record for each in passes)
        return [each.moved for each in passes]

    @contextmanager
    def _recording(self, steps: Sequence[s.SingleStep]) -> Iterator[list[StepRecord]]:
        """Gives a list for these steps' records, and keeps them with their time and counters."""
        stop_if_asked()
        speed = assumed_speed(self._drive.settings)
        expected_s = sum(step_cost(each, speed).seconds for each in steps)
        what = describe(steps[0], in_folder=self._drive.is_folder)
        self._progress.begin_step(what, expected_s)
        before = self._totals()
        earlier, started_s = self._machine.disturbances(), self._sampler.now_s()
        records: list[StepRecord] = []
        try:
            yield records
        except (DrivelabError, OSError) as error:
            self._require_no_sleep()
            raise DrivelabError(f"{what}: {error}") from None
        self._require_no_sleep()
        seconds = self._sampler.now_s() - started_s
        later = self._machine.disturbances()
        busy = (later.other_programs_s - earlier.other_programs_s) / max(seconds, 0.25)
        stolen = (later.stolen_s - earlier.stolen_s) / max(seconds, 0.25)
        # Asking costs a tenth of a second, so only drives that count something are asked.
        if _health_totals(self._health):
            self._health = self._drive.health()
        after = self._totals()
        counted = {key: after[key] - before[key] for key in before if key in after}
        if len(records) > 1:
            # Bytes cannot be divided among the steps of one launch.
            counted = {key: counted[key] for key in counted.keys() & {"throttle_events"}}
        self._records += [
            record.replace(
                started_s=round(started_s, 4),
                seconds=round(seconds, 4),
                counted=counted,
                other_busy_cores=round(max(busy, 0), 2),
                stolen_cores=round(max(stolen, 0), 2),
            )
            for record in records
        ]

    def _totals(self) -> dict[str, float]:
        readings = self._sampler.sample()
        totals = {key: value for key, value in readings.items() if key != "temperature_c"}
        return totals | _health_totals(self._health)

    def _perform(self, step: s.SingleStep) -> StepRecord:
        match step:
            case s.Fio():
                return self._transfers.workload(step)
            case s.OwnJob():
                return self._transfers.own_job(step)
            case s.Replay():
                return self._transfers.replay(step)
            case s.Files():
                return self._transfers.files(step)
            case s.Copy():
                return self._transfers.copy(step)
            case s.Erase():
                self._transfers.forget_direct_io_check()
                return StepRecord(step=step, erasure=self._drive.erase())
            case s.Filesystem():
                self._transfers.forget_direct_io_check()
                self._drive.make_filesystem(discard=step.discard, encrypted=step.encrypted)
            case s.Trim():
                self._drive.trim(step.offset_bytes, step.span_bytes)
            case s.Delete():
                self._drive.delete(step.files)
            case s.Idle():
                self._machine.sleep(step.seconds)
        return StepRecord(step=step)
