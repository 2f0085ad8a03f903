"""What is left to measure on a drive: the settings set against what is stored."""

import os
import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

from drivelab.drives.base import Drive, Facts
from drivelab.drives.folder.files_at_risk import refusal
from drivelab.drives.opening import open_drive
from drivelab.measure.this_machine import is_this_machine
from drivelab.plans.cost import cost, growth_bytes, safe_plan, space_bytes
from drivelab.plans.plan import Condition, Plan, Target, fill
from drivelab.plans.steps import Fio, actions_in
from drivelab.settings.model import SCRATCH, ListedDrive, Request, Settings, default_experiments
from drivelab.store.attempt import Attempt, attempts_in
from drivelab.store.records import FORMAT_VERSION, StoredPlan
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KB, MB, MIB, TB, align_down, format_size

_SUPPOSED_CAPACITY_BYTES = 2 * TB
_TRIAL_S, _TRIAL_BYTES = 1.2, 256 * MIB


@dataclass(frozen=True)
class Task:
    attempt: Attempt
    stored: StoredPlan
    is_new: bool

    @property
    def conditions(self) -> list[Condition]:
        return self.attempt.unfinished(self.stored)


def _location(drive: ListedDrive) -> dict[str, Any]:
    if drive.folder:
        inside = drive.folder.is_relative_to(Path.cwd())
        return {"folder": str(drive.folder.relative_to(Path.cwd()) if inside else drive.folder)}
    if drive.device:
        return {"destroy": drive.destroy}
    return {drive.kind: drive.emulated or drive.simulated, "parameters": drive.parameters}


def _differences(request: Request, stored: StoredPlan) -> list[str]:
    """How the user's choices differ from a stored plan. Defaults may change, and do not count."""
    if request.scale != stored.scale:
        return [f"scale was {stored.scale}, and is now {request.scale}"]
    now = request.parameters.model_dump(mode="json")
    return [
        f"the content of {now['job']} has changed"
        if key == "job_text"
        else f"{request.name}.{key} was {stored.parameters.get(key)}, and is now {now.get(key)}"
        for key in sorted({*stored.overridden, *request.overrides})
        if key in now and stored.parameters.get(key) != now[key]
    ]


class Agenda:
    """The drive itself is looked at only if something remains, or it is named differently."""

    def __init__(
        self, settings: Settings, listed: ListedDrive, requests: list[Request] | None = None
    ) -> None:
        self.listed, self._settings = listed, settings
        self.run_folder = settings.store_of(listed) / listed.name / settings.run_name
        self._asked = [
            (request, attempt)
            for request in requests or settings.requests(listed)
            # Tidying reports damage. Only `redo` measures such an experiment again.
            if not (attempt := Attempt(self.run_folder, request.name, request.attempt)).is_damaged()
        ]

    @cached_property
    def drive(self) -> Drive:
        if not is_this_machine(self.listed.host):
            raise DrivelabError(
                f"Its `host` is {self.listed.host}, which is not this machine. Run there, or "
                "through Slurm with `--profile profiles/slurm`."
            )
        if self.listed.folder == SCRATCH.absolute():
            SCRATCH.mkdir(exist_ok=True)
        return open_drive(self.listed)

    @cached_property
    def facts(self) -> Facts:
        facts = self.drive.facts()
        for attempt in attempts_in(self.run_folder):
            stored = attempt.readable_plan()
            if stored and attempt.finished() and stored.facts.identity != facts.identity:
                raise DrivelabError(
                    f"Run {self._settings.run_name} was measured on another drive: its identity "
                    f"was {stored.facts.identity}, and is now {facts.identity}. Give this one "
                    "another `name`, or choose a new `run`."
                )
        return facts

    @cached_property
    def _stored(self) -> list[tuple[Request, Attempt, StoredPlan | None]]:
        """Each request with its attempt and stored plan. A changed plan with no data is dropped."""
        found = []
        for request, attempt in self._asked:
            stored = attempt.stored_plan()
            differences = _differences(request, stored) if stored else []
            if differences and attempt.finished():
                raise DrivelabError(
                    f"Run {self._settings.run_name} is stored with other settings: "
                    f"{'; '.join(differences)}. Change them back, choose a new `run`, or keep "
                    f"both with `redo: {{{request.name}: {attempt.number + 1}}}`."
                )
            lapsed = stored and (differences or self._has_lapsed(request, attempt, stored))
            found.append((request, attempt, None if lapsed else stored))
        return found

    def _has_lapsed(self, request: Request, attempt: Attempt, stored: StoredPlan) -> bool:
        if attempt.finished():
            return False
        is_outdated = bool(stored.plan.conditions) and stored.format_version < FORMAT_VERSION
        is_now_wanted = stored.plan.skipped and request.is_named
        return is_outdated or is_now_wanted or stored.location != _location(self.listed)

    @property
    def starts_anew(self) -> bool:
        return any(stored is None for *_, stored in self._stored)

    @property
    def has_work(self) -> bool:
        return any(not stored or attempt.unfinished(stored) for _, attempt, stored in self._stored)

    @property
    def is_renamed(self) -> bool:
        """Whether the settings now reach the drive by another path, which may be another drive."""
        here = _location(self.listed)
        return any(stored and stored.location != here for *_, stored in self._stored)

    @cached_property
    def tasks(self) -> list[Task]:
        """New plans are those for the fastest drive, which need the most space and wear."""
        return self.tasks_at(inf)

    def tasks_at(self, bytes_per_s: float) -> list[Task]:
        tasks = []
        for request, attempt, stored in self._stored:
            if stored and not attempt.unfinished(stored):
                continue
            if stored and self._still_fits(attempt, stored):
                tasks.append(Task(attempt, stored, is_new=False))
            else:
                tasks.append(Task(attempt, self.planned(request, self.facts, bytes_per_s), True))
        return tasks

    def _still_fits(self, attempt: Attempt, stored: StoredPlan) -> bool:
        """A plan that took a thin disk's free space at its word lapses, unless it has results."""
        if stored.facts.identity != self.facts.identity:
            return False
        safe_bytes = self.facts.safe_bytes
        if safe_bytes is None or stored.facts.safe_bytes is not None or attempt.finished():
            return True
        return growth_bytes(stored.plan, Target(self.facts)) <= safe_bytes

    @property
    def conditions(self) -> list[Condition]:
        return [condition for task in self.tasks for condition in task.conditions]

    @cached_property
    def trial(self) -> Fio | None:
        """A first write that gives the drive's rough speed, if any size depends on that."""
        if self.tasks_at(MB) == self.tasks:
            return None
        size_bytes = align_down(min(space_bytes(self.conditions), _TRIAL_BYTES), MIB) or MIB
        return fill(size_bytes, name="trial").replace(seconds=_TRIAL_S, limit_bytes=size_bytes)

    def with_trial(self, tasks: list[Task]) -> list[Condition]:
        first = [Condition(name="trial", steps=[self.trial])] if self.trial else []
        return first + [condition for task in tasks for condition in task.conditions]

    def estimated_conditions(self) -> list[Condition]:
        """What remains, as well as it can be told without the drive: for a job's time limit."""
        capacity = self.listed.spec.flash or _SUPPOSED_CAPACITY_BYTES
        supposed = Facts(
            kind=self.listed.kind, basis="measured", identity="", capacity_bytes=capacity
        )
        return [
            condition
            for request, attempt, stored in self._stored
            for condition in attempt.unfinished(stored or self.planned(request, supposed))
        ]

    def _why_skipped(self, request: Request, facts: Facts) -> str | None:
        """A smoke run tries every experiment, and an emulated drive is small enough for all."""
        if request.scale == "smoke" or self.listed.emulated:
            return None
        return request.experiment.why_skipped(Target(facts), request.scale)

    def why_too_small(self, task: Task) -> str | None:
        """Why an experiment that the user asked for by name is too small to tell anything."""
        request = next(request for request, attempt in self._asked if attempt == task.attempt)
        return self._why_skipped(request, self.facts) if task.stored.plan.scaled_down else None

    def planned(self, request: Request, facts: Facts, bytes_per_s: float = inf) -> StoredPlan:
        flash_bytes = self.listed.spec.flash or facts.flash_bytes
        facts = facts.replace(flash_bytes=flash_bytes)
        machine = self.drive.machine if self.listed.simulated else None
        target = Target(facts, machine.host().cores if machine else os.cpu_count() or 1)
        plan, in_full = (
            safe_plan(request.experiment, request.parameters, each, request.overrides)
            for each in (replace(target, bytes_per_s=bytes_per_s), target)
        )
        if not request.is_named and (reason := self._why_skipped(request, facts)):
            plan = in_full = Plan(unavailable=reason, skipped=True)
        return StoredPlan(
            experiment=request.experiment.name,
            scale=request.scale,
            parameters=request.parameters.model_dump(mode="json"),
            overridden=sorted(request.overrides),
            location=_location(self.listed),
            facts=facts,
            plan=plan.replace(fitted=plan != in_full),
            default_experiments=default_experiments(),
        )

    @cached_property
    def files_at_risk(self) -> str | None:
        return self.drive.files_at_risk() if self.conditions else None

    def _lacking_option(self, word: str) -> str | None:
        """The option to give, unless `confirm` already has this word."""
        words = (self._settings.confirm or "").split(",")
        kept = [each for each in words if each == self._settings.run_name or ":" in each]
        return None if word in words else f"--config confirm={','.join([*kept, word])}"

    def require_confirmation(self, *, is_new: bool) -> None:
        option = self._lacking_option(self._settings.run_name)
        if self.listed.device and is_new and option:
            raise DrivelabError(
                f"This would erase {self.listed.device}. Look at `drivelab plan`; to go ahead, "
                f"add `{option}` to the command."
            )

    def check_drive(self) -> None:
        self.drive.check(space_bytes(self.conditions))
        if self.listed.device and all(task.is_new for task in self.tasks):
            from drivelab.drives.device.guards import refuse_unknown_data

            refuse_unknown_data(self.listed.device)

    def check(self) -> None:
        """Refuse, changing nothing, unless all that remains is safe and allowed."""
        _require_room(self._settings.store_of(self.listed), self.conditions)
        self.check_drive()
        self.require_confirmation(is_new=any(task.is_new for task in self.tasks))
        # Not the run's name, or agreeing to this would also let a listed device be erased.
        option = self._lacking_option(f"expendable:{self.listed.name}")
        if self.listed.folder and option and self.files_at_risk:
            raise refusal(self.listed.folder, self.files_at_risk, option)


_RESULTS_BYTES = 50 * MB
_BYTES_A_STEP, _BYTES_A_SECOND = 50 * KB, 500


def _require_room(raw: Path, conditions: list[Condition]) -> None:
    steps = sum(len(actions_in(step)) for condition in conditions for step in condition.steps)
    needed = _RESULTS_BYTES + _BYTES_A_STEP * steps + _BYTES_A_SECOND * cost(conditions).seconds
    for folder in (raw, Path("results")):
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        if not os.access(existing, os.W_OK):
            raise DrivelabError(f"{existing} cannot be written. Correct its permissions.")
        if (free := shutil.disk_usage(existing).free) < needed:
            raise DrivelabError(
                f"The volume that holds {folder} has {format_size(free)} free, and the results "
                f"need {format_size(needed)}. Free some space, or use another `--directory`."
            )
