"""Turns the stored runs or imported files of one drive into tidy tables."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from drivelab.drives.link import fastest
from drivelab.experiments import experiment_of
from drivelab.plans.plan import OWN_JOB
from drivelab.results.caps import Caps
from drivelab.results.flagging import is_hosted
from drivelab.results.study import Study, stacked
from drivelab.results.tables import COLUMNS, RunRecord, Setup, Tables, TidyRun
from drivelab.settings.model import ListedDrive, Settings
from drivelab.store.attempt import MANIFEST, Attempt, DamageError, attempts_in
from drivelab.store.records import Manifest, StoredPlan
from drivelab.system import shipped
from drivelab.system.errors import described, say
from drivelab.tidy.condition import condition_tables
from drivelab.tidy.corrections import caps_shown, flagged, poolable
from drivelab.tidy.hiding import hidden
from drivelab.tidy.logs import StoredFiles
from drivelab.values.flags import Flag, flags_in, joined
from drivelab.values.identifiers import Identifiers, without_identifiers
from drivelab.values.units import MB
from drivelab.values.words import listed

type Opened = list[tuple[Manifest, StoredFiles]]


def tidy_drive(settings: Settings, drive: ListedDrive) -> list[TidyRun]:
    shown = settings.report.show_identifiers
    if drive.imported:
        # Late, since it loads every experiment's analysis.
        from drivelab.tidy.imported import tidy_imported

        return [tidy_imported(drive.name, drive.imported, show_identifiers=shown)]
    runs = [
        _tidy_run(settings, drive, run)
        for run in settings.reported_runs
        if (settings.store_of(drive) / drive.name / run).is_dir()
    ]
    runs = runs or [_tidy_run(settings, drive, settings.reported_runs[-1])]
    identifiers = Identifiers()
    identifiers.add("host", drive.host)
    return runs if shown else [TidyRun(hidden(run.record, identifiers), run.tables) for run in runs]


def _latest(run_folder: Path) -> list[Attempt]:
    """Each experiment's last finished attempt, or else its last attempt, in running order."""
    latest: dict[str, Attempt] = {}
    for attempt in attempts_in(run_folder):
        stored = attempt.readable_plan()
        # Such as a copy of an experiment's folder, or an experiment of a later release.
        if stored and stored.experiment != experiment_of(attempt).name:
            continue
        finished = not stored or (attempt.finished() and not attempt.unfinished(stored))
        if finished or attempt.name not in latest:
            latest[attempt.name] = attempt
    return sorted(latest.values(), key=lambda each: (experiment_of(each).order, each.name))


def _tidy_run(settings: Settings, drive: ListedDrive, run: str) -> TidyRun:
    chosen, facts = settings.chosen(drive), None
    requests = settings.requests(drive) if run == settings.run_name else []
    asked = {request.name: request.experiment for request in requests}
    missing = dict.fromkeys(asked, "Measuring did not start. Run again, and see what it says.")
    unfinished, damaged = set(asked), []
    setups, tables, manifests = {}, {}, []
    attempts = _latest(settings.store_of(drive) / drive.name / run)
    methods = {}
    for attempt in attempts:
        name = attempt.name
        if chosen is not None and name not in chosen:
            continue
        unfinished.discard(name)
        try:
            stored = attempt.stored_plan()
            assert stored
            facts = facts or stored.facts
            if stored.plan.unavailable:
                missing[name] = stored.plan.unavailable
            elif left := len(attempt.unfinished(stored)):
                planned = len(stored.plan.conditions)
                unfinished.add(name)
                missing[name] = (
                    f"`{name}` is unfinished: {planned - left} of {planned} conditions are "
                    "stored. Run again to finish it."
                )
                if name not in asked:
                    missing[name] += f" That needs `run: {run}`, and no `stored`."
            else:
                opened = [attempt.open(condition.name) for condition in stored.plan.conditions]
                own = _setup(attempt, stored, opened), _tables(stored, opened)
                setups[name], tables[name] = own
                methods[name] = {manifest.condition: manifest.method for manifest, _ in opened}
                manifests += [manifest for manifest, _ in opened]
                missing.pop(name, None)
        except Exception as error:
            damaged.append(name)
            missing[name] = _damage(settings, attempt, error, is_current=name in asked)
    # The first experiment that shows caps has the passes that are made to meet them.
    shown = (list(caps_shown(own["measurements"])) for own in tables.values())
    probed = [cap for manifest in manifests for cap in manifest.caps]
    caps = Caps.among(probed + next(filter(None, shown), []))
    measured = {name: own["measurements"] for name, own in tables.items()}
    # A virtual disk's speed changes as much for no such reason.
    if facts and not (caps or is_hosted(facts)):
        measured = _with_inherited_caches(measured)
    for name, setup in setups.items():
        rows = flagged(measured[name], caps)
        tables[name], notes = poolable(
            {**tables[name], "measurements": rows}, setup.tags, methods[name]
        )
        setups[name] = setup.replace(notes=setup.notes + notes)
    manifests.sort(key=lambda manifest: manifest.started)
    experiments = {attempt.name: experiment_of(attempt) for attempt in attempts} | asked
    record = RunRecord(
        drive=drive.name,
        run=run,
        facts=facts,
        caps=caps,
        setups=setups,
        missing=missing,
        unfinished=sorted(unfinished),
        damaged=damaged,
        own_jobs=[name for name in missing if experiments[name].name == OWN_JOB],
        host=manifests[0].host if manifests else None,
        measured_on=manifests[0].started.date() if manifests else None,
        health_before=manifests[0].health_before if manifests else None,
        health_after=manifests[-1].health_after if manifests else None,
    )
    return TidyRun(record, tables)


def _damage(settings: Settings, attempt: Attempt, error: Exception, *, is_current: bool) -> str:
    """The cause and the remedy. It is printed in the report, so names no path outside the store."""
    store = attempt.run_folder.parents[1]
    if not isinstance(error, DamageError):
        cause = without_identifiers(described(error).replace(str(store), "…"))
        return f"The raw data of `{attempt.name}` could not be read: {cause}"
    text = f"The raw file {error.path.relative_to(store)} {error.fault}. Restore it"
    if settings.stored:
        return f"{text} from a copy."
    last = max(each.number for each in attempts_in(attempt.run_folder) if each.name == attempt.name)
    run = "" if is_current else f" and `run: {attempt.run_folder.name}`"
    return f"{text} from a copy, or measure again with `redo: {{{attempt.name}: {last + 1}}}`{run}."


def _tables(stored: StoredPlan, opened: Opened) -> Tables:
    parts = [condition_tables(files, manifest, stored) for manifest, files in opened]
    tables = {name: stacked(part[name] for part in parts if name in part) for name in COLUMNS}
    return {name: table for name, table in tables.items() if len(table)}


def _setup(attempt: Attempt, stored: StoredPlan, opened: Opened) -> Setup:
    jobs: dict[str, str] = {}
    strays = []
    for manifest, files in opened:
        folder = attempt.folder / manifest.condition
        if manifest.identity != stored.facts.identity:
            raise DamageError(folder, "was measured on another drive than its plan was made for")
        jobs |= {name: files[name].read_text("utf-8") for name in files if name.endswith(".fio")}
        strays += [path for path in folder.glob("[!.]*") if path.name not in [*files, MANIFEST]]
    for path in strays:
        say(f"{path} is not in its manifest, so is ignored")
    changed = [
        name
        for name, text in sorted(jobs.items())
        if (today := shipped.JOBS / name).exists() and today.read_text("utf-8") != text
    ]
    notes = []
    if changed:
        subject = f"files {listed(changed)} have" if changed[1:] else f"file {changed[0]} has"
        notes.append(
            f"The job {subject} changed since this was measured; the stored results are shown."
        )
    if "job_text" in stored.parameters:
        jobs[Path(stored.parameters["job"]).name] = stored.parameters["job_text"]
    if attempt.number > 1:
        notes.append(f"This is attempt {attempt.number}; earlier ones are kept in the raw data.")
    link = fastest(stored.facts.link_speed, *(manifest.link_speed for manifest, _ in opened))
    return Setup(
        experiment=stored.experiment,
        attempt=attempt.number,
        scale=stored.scale,
        tags=list(experiment_of(attempt).tags),
        parameters=stored.parameters,
        facts=stored.facts.replace(link_speed=link),
        departures=stored.plan.departures,
        scaled_down=stored.plan.scaled_down,
        fitted=stored.plan.fitted,
        method=max(manifest.method for manifest, _ in opened),
        notes=notes,
        jobs=jobs,
    )


_SLOWED_SHARE = 0.6
_LEAST_BYTES = 200 * MB


def _opening_speeds(rows: pd.DataFrame) -> pd.Series:
    """The speed of each condition's opening write, where it is long enough to time."""
    opening = rows[rows["measurement"].isin(["fill", "first"]) & (rows["kind"] == "fio")]
    opening = opening.reindex(columns=["condition", "moved_bytes", "throughput_mb_s"])
    # A fill of a whole drive outruns the cache by itself.
    is_telling = opening["moved_bytes"].between(_LEAST_BYTES, 50 * _LEAST_BYTES)
    return opening[is_telling].groupby("condition", sort=False)["throughput_mb_s"].first()


def _with_inherited_caches(measurements: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Flags the writes of conditions that opened far slower than the first experiment's did."""
    speeds = {name: _opening_speeds(rows) for name, rows in measurements.items()}
    rested_mb_s = next((own.iloc[0] for own in speeds.values() if len(own)), 0)
    found = {}
    for name, rows in measurements.items():
        slowed = speeds[name].index[speeds[name] < _SLOWED_SHARE * rested_mb_s]
        is_hit = rows["condition"].isin(slowed) & (rows.get("direction") == "write")
        flags = rows["flags"].map(lambda cell: joined(flags_in([cell]) | {Flag.CACHE_USED_UP}))
        found[name] = rows.assign(flags=flags.where(is_hit, rows["flags"])) if len(slowed) else rows
    return found


def tidy_study(settings: Settings) -> Study:
    """A study made straight from the raw data, without the pipeline."""
    return Study(settings, {each.name: tidy_drive(settings, each) for each in settings.drives})
