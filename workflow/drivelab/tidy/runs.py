"""All that is to be reported of one drive."""

from pathlib import Path

from drivelab import shipped
from drivelab.errors import DrivelabError
from drivelab.experiments import catalogue
from drivelab.settings.model import ListedDrive, Settings
from drivelab.store.attempt import Attempt, attempts_in
from drivelab.store.records import Manifest, StoredPlan
from drivelab.study.model import stacked
from drivelab.study.records import Protocol, RunRecord, Tables, TidyRun
from drivelab.tidy.condition import condition_tables
from drivelab.tidy.imported import tidy_imported


def tidy_drive(settings: Settings, drive: ListedDrive) -> list[TidyRun]:
    if drive.imported:
        return [tidy_imported(drive.name, drive.imported)]
    runs = [
        _tidy_run(settings, drive, run)
        for run in settings.reported_runs
        if (settings.raw / drive.name / run).is_dir()
    ]
    return runs or [_tidy_run(settings, drive, settings.reported_runs[-1])]


def _latest(run_folder: Path) -> dict[str, tuple[Attempt, StoredPlan]]:
    """Each experiment's last finished attempt, or failing that its last."""
    latest: dict[str, tuple[Attempt, StoredPlan]] = {}
    for attempt in attempts_in(run_folder):
        stored = attempt.stored_plan()
        if stored and stored.experiment in catalogue():
            finished = attempt.finished() and not attempt.unfinished(stored)
            if finished or attempt.name not in latest:
                latest[attempt.name] = attempt, stored
    order = {name: catalogue()[stored.experiment].order for name, (_, stored) in latest.items()}
    return {name: latest[name] for name in sorted(latest, key=lambda name: (order[name], name))}


def _tidy_run(settings: Settings, drive: ListedDrive, run: str) -> TidyRun:
    chosen = settings.chosen(drive)
    latest = _latest(settings.raw / drive.name / run)
    asked = [request.name for request in settings.requests(drive) if run == settings.run_name]
    missing = dict.fromkeys(asked, "Measuring did not start. Run again, and see what it says.")
    protocols, tables, manifests = {}, {}, []
    for name, (attempt, stored) in latest.items():
        if chosen is not None and name not in chosen:
            continue
        if reason := stored.plan.unavailable or _unfinished(attempt, stored):
            missing[name] = reason
            continue
        own = [attempt.manifest(condition.name) for condition in stored.plan.conditions]
        protocols[name] = _protocol(attempt, stored, own)
        tables[name] = _tables(attempt, stored, own)
        manifests += own
        missing.pop(name, None)
    facts = next((stored.facts for _, stored in latest.values()), None)
    record = RunRecord(drive=drive.name, run=run, facts=facts, protocols=protocols, missing=missing)
    return TidyRun(_with_circumstances(record, manifests), tables)


def _unfinished(attempt: Attempt, stored: StoredPlan) -> str | None:
    left, planned = len(attempt.unfinished(stored)), len(stored.plan.conditions)
    if not left:
        return None
    return (
        f"`{attempt.name}` is unfinished: {planned - left} of {planned} conditions are stored. "
        "Run again to finish it."
    )


def _tables(attempt: Attempt, stored: StoredPlan, manifests: list[Manifest]) -> Tables:
    parts = [condition_tables(attempt.folder / each.condition, each, stored) for each in manifests]
    names = sorted({name for part in parts for name in part})
    tables = {name: stacked(part[name] for part in parts if name in part) for name in names}
    return {name: table for name, table in tables.items() if len(table)}


def _protocol(attempt: Attempt, stored: StoredPlan, manifests: list[Manifest]) -> Protocol:
    jobs, changed = {}, set()
    for manifest in manifests:
        if manifest.identity != stored.facts.identity:
            raise DrivelabError(
                f"{attempt.folder / manifest.condition} was measured on another drive than its "
                "plan was made for. Keep each drive's folders under a name of its own."
            )
        for name in manifest.checksums:
            if name.endswith(".fio"):
                jobs[name] = (attempt.folder / manifest.condition / name).read_text("utf-8")
                today = shipped.JOBS / name
                if today.exists() and today.read_text("utf-8") != jobs[name]:
                    changed.add(name)
    notes = [
        f"The job file {name} has changed since this was measured; the stored results are shown."
        for name in sorted(changed)
    ]
    if "job_text" in stored.parameters:
        jobs[Path(stored.parameters["job"]).name] = stored.parameters["job_text"]
    if attempt.number > 1:
        notes.append(f"This is attempt {attempt.number}; earlier ones are kept in the raw data.")
    return Protocol(
        experiment=stored.experiment,
        attempt=attempt.number,
        scale=stored.scale,
        parameters=stored.parameters,
        facts=stored.facts,
        departures=stored.plan.departures,
        scaled_down=stored.plan.scaled_down,
        notes=notes,
        jobs=jobs,
    )


def _with_circumstances(record: RunRecord, manifests: list[Manifest]) -> RunRecord:
    if not manifests:
        return record
    first = min(manifests, key=lambda manifest: manifest.started)
    last = max(manifests, key=lambda manifest: manifest.started)
    return record.model_copy(
        update={
            "host": first.host,
            "measured_on": first.started.date(),
            "health_before": first.health_before,
            "health_after": last.health_after,
        }
    )
