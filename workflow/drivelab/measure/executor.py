"""Runs one condition, step by step, on any kind of drive."""

import time
from datetime import UTC, datetime

import psutil

from drivelab.drives.base import Drive, Facts, Health
from drivelab.errors import DrivelabError
from drivelab.fio.results import read_results
from drivelab.measure.host import describe_host, other_processor_seconds
from drivelab.measure.progress import Progress
from drivelab.measure.sampler import Sampler
from drivelab.measure.transfers import Transfers
from drivelab.plans import steps as s
from drivelab.plans.cost import assumed_speed, cost, step_cost
from drivelab.plans.plan import Condition
from drivelab.plans.wording import describe
from drivelab.stopping import stop_if_asked
from drivelab.store.attempt import Attempt
from drivelab.store.records import Manifest, StepRecord


def _health_totals(health: Health | None) -> dict[str, float]:
    names = {"flash_written_bytes", "throttle_events"}
    return health.model_dump(include=names, exclude_none=True) if health else {}


class Execution:
    def __init__(
        self, drive: Drive, attempt: Attempt, condition: Condition, progress: Progress, lock: int
    ) -> None:
        self._drive, self._attempt, self._condition = drive, attempt, condition
        self._progress = progress
        self._folder = attempt.partial(condition.name)
        self._transfers = Transfers(drive, self._folder, lock)
        self._records: list[StepRecord] = []
        self._health: Health | None = None

    def run(self, facts: Facts) -> bool:
        """Store the condition and return True, or stop for a restart and return False."""
        manifest, steps = self._resume() if self._is_paused() else self._begin(facts)
        self._health = self._drive.health() if self._records else manifest.health_before
        elapsed_s = (datetime.now(UTC) - manifest.started).total_seconds()
        # Often enough to see a short condition, seldom enough to keep a long one's file small.
        interval_s = min(max(cost([self._condition]).seconds / 400, 0.2), 1.0)
        with Sampler(self._drive.sample, interval_s, time.monotonic() - elapsed_s) as sampler:
            paused = self._carry_out(steps, sampler)
        sampler.save(self._folder)
        manifest = manifest.model_copy(update={"steps": self._records})
        if paused:
            self._attempt.pause(manifest)
            return False
        ending = {"finished": datetime.now(UTC), "health_after": self._drive.health()}
        self._attempt.finish(manifest.model_copy(update=ending))
        self._drive.reset()
        return True

    def _is_paused(self) -> bool:
        return self._attempt.is_paused(self._condition.name)

    def _begin(self, facts: Facts) -> tuple[Manifest, list[s.Step]]:
        self._attempt.begin(self._condition.name)
        manifest = Manifest(
            condition=self._condition.name,
            tags=self._condition.tags,
            host=describe_host(),
            started=datetime.now(UTC),
            identity=facts.identity,
            filesystem=facts.filesystem,
            health_before=self._drive.health(),
        )
        return manifest, self._condition.steps

    def _resume(self) -> tuple[Manifest, list[s.Step]]:
        manifest = self._attempt.resume(self._condition.name)
        restarted = psutil.boot_time() > manifest.started.timestamp()
        self._records = [*manifest.steps, StepRecord(step=s.Restart(), restarted=restarted)]
        steps = self._condition.steps
        return manifest, steps[steps.index(s.Restart()) + 1 :]

    def _carry_out(self, steps: list[s.Step], sampler: Sampler) -> bool:
        for step in steps:
            if isinstance(step, s.Restart):
                return True
            if isinstance(step, s.UntilSteady):
                self._until_steady(step, sampler)
            else:
                self._record(step, sampler)
        return False

    def _until_steady(self, rounds: s.UntilSteady, sampler: Sampler) -> None:
        from drivelab.stats.snia import first_steady_window

        tracked: list[float] = []
        while len(tracked) < rounds.most_rounds and first_steady_window(tracked) is None:
            number = len(tracked) + 1
            for step in rounds.steps:
                numbered = {"name": f"{step.name}.{number}", "tags": step.tags | {"round": number}}
                self._record(step.model_copy(update=numbered), sampler)
            job = read_results(self._folder / f"{rounds.tracked}.{number}.json.gz").jobs[0]
            (moved,) = job.directions.values()
            tracked.append((moved.iops if rounds.metric == "iops" else moved.lat_mean_ns) or 0)

    def _record(self, step: s.Action, sampler: Sampler) -> None:
        stop_if_asked()
        expected_s = step_cost(step, assumed_speed(self._drive.settings)).seconds
        self._progress.begin_step(describe(step), expected_s)
        before, others_s = self._totals(sampler), other_processor_seconds()
        started_s = sampler.now_s()
        try:
            record = self._perform(step)
        except (DrivelabError, OSError) as error:
            raise DrivelabError(f"{describe(step)}: {error}") from None
        seconds = sampler.now_s() - started_s
        busy = (other_processor_seconds() - others_s) / max(seconds, 0.25)
        # Asking costs a tenth of a second, so only drives that count something are asked.
        if _health_totals(self._health):
            self._health = self._drive.health()
        after = self._totals(sampler)
        observed = {
            "started_s": round(started_s, 4),
            "seconds": round(seconds, 4),
            "counted": {key: after[key] - before[key] for key in before if key in after},
            "other_busy_cores": round(max(busy, 0), 2),
        }
        self._records.append(record.model_copy(update=observed))

    def _totals(self, sampler: Sampler) -> dict[str, float]:
        totals = {key: value for key, value in sampler.sample().items() if key != "temperature_c"}
        return totals | _health_totals(self._health)

    def _perform(self, step: s.Action) -> StepRecord:
        match step:
            case s.Fio():
                return self._transfers.workload(step)
            case s.OwnJob():
                return self._transfers.own_job(step)
            case s.Files():
                return self._transfers.files(step)
            case s.Copy():
                return self._transfers.copy(step)
            case s.Erase():
                self._transfers.forget_place()
                return StepRecord(step=step, erasure=self._drive.erase())
            case s.Filesystem():
                self._transfers.forget_place()
                self._drive.make_filesystem(discard=step.discard, encrypted=step.encrypted)
            case s.Trim():
                self._drive.trim(step.offset_bytes, step.span_bytes)
            case s.Delete():
                self._drive.delete(step.files)
            case s.Idle():
                time.sleep(step.seconds)
        return StepRecord(step=step)
