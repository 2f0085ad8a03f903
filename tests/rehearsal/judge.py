"""Sets a rehearsal's findings, verdicts and cost beside the truths."""

import math
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import product

from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analysis_of, conclude
from drivelab.results.conclusions import faults_in, findings_in, verdicts_in
from drivelab.results.public_tables import findings_table, verdicts_table
from drivelab.values.units import parse_size
from rehearsal import truths
from rehearsal.running import DRIVES
from rehearsal.truths import FAILS, HOLDS, NEAR, UNTESTABLE
from rig import table_of

TOLERANCE, LEAST_DECIDED = 0.05, 0.9
LEAST_RATED, TIME_FACTOR, REPORT_S = 16, 3, 60
FULL_SIZE = ("review",)
"""The scales at which the articles' conclusions, and nine in ten verdicts, must be reached."""
_ONE_SPEED = ("rated", "patterns", "depth", "copy", "road")
_WITHHOLDING = {"scaled-down", "not-steady"}


@dataclass(frozen=True)
class Failure:
    kind: str
    drive: str
    subject: str
    detail: str


@dataclass
class Judgement:
    tally: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)
    undecided: list = field(default_factory=list)
    """No failure singly; together they may be at most a tenth of the testable."""


def too_few_decided(tally):
    return tally["decided"] < LEAST_DECIDED * tally["testable"]


def judge_verdicts(found, name, scale, rows):
    for row in rows:
        claim, verdict = row["claim"], row["verdict"]
        found.tally.update(tested=verdict != UNTESTABLE, concluded=verdict in (HOLDS, FAILS))
        truth = truths.claims(name).get(claim)
        if truth is None or truth.verdict == NEAR:
            continue
        detail = f"{verdict} ({row['effect']:.3g}; {row['reason']})"
        detail += f" Truth: {truth.verdict}, as {truth.reason}."
        decided = verdict in (HOLDS, FAILS)
        found.tally["verdicts"] += 1
        if decided and verdict != truth.verdict:
            found.failures.append(Failure("wrong verdict", name, claim, detail))
        if scale in FULL_SIZE and truth.testable:
            found.tally.update(testable=1, decided=decided)
            if not decided:
                found.undecided.append(Failure("undecided", name, claim, detail))
            if not decided and claim in truths.ARTICLES.get(name, {}):
                found.failures.append(Failure("article not reached", name, claim, detail))


def _true_ranges(name, row, spans):
    experiment, condition, metric = row["experiment"], row["condition"], row["metric"]
    if (experiment, metric) == ("consistency", "steady-iops"):
        stored = f"spare-{condition.partition('%')[0]}" if "%" in condition else condition
        level = truths.steady_iops(DRIVES[name], int(spans[stored]))
        return [(level, level)]
    known = truths.figures(name)
    keys = [(experiment, each, metric) for each in (condition, condition.split()[0], None)]
    return next((known[key] for key in keys if key in known), None)


def judge_figures(found, name, rows, spans):
    """`spans` gives the range that each condition of `consistency` wrote to."""
    for row in rows:
        if (ranges := _true_ranges(name, row, spans)) is None:
            continue
        value = row["value"]
        # Sleep spoils short tests most, so being small is no excuse on a drive that sleeps.
        is_strict = row["experiment"] in (_ONE_SPEED if DRIVES[name].wake_s else ["rated"])
        if _WITHHOLDING & set(row["flags"].split(";")) and not is_strict:
            found.tally["withheld"] += 1
            continue
        found.tally.update(["figures", row["experiment"]])
        # A rare stall is truly in one run's mean and not in another's, so its interval counts.
        most = row["high"] if DRIVES[name].stall_s and row["high"] > value else value
        if not any((1 - TOLERANCE) * a <= most and value <= (1 + TOLERANCE) * b for a, b in ranges):
            true = " or ".join(f"{a:,.0f}" if a == b else f"{a:,.0f}–{b:,.0f}" for a, b in ranges)
            subject = f"{row['experiment']}: {row['condition']}: {row['metric']}"
            detail = f"{value:,.1f} {row['unit']} for a true {true or 'none'}"
            found.failures.append(Failure("wrong figure", name, subject, detail))


def _block(row):
    """The size of the requests that a condition names. A cap is met by those that it limits."""
    condition = row["condition"]
    if rated := truths.RATED_ROWS.get(condition.rpartition(" ")[0]):
        return rated[1]
    if size := re.match(r"\d+ [KM]iB", condition):
        return parse_size(size[0])
    if row["experiment"] == "patterns" and "sequential" in condition:
        return 2**17
    is_small = "random" in condition or ("cap" in condition and row["unit"] == "IOPS")
    return 4096 if is_small else 2**20


def judge_complete(found, name, rows):
    """A figure that is missing or unknown is not thereby right."""
    known = {
        (row["condition"], row["metric"])
        for row in rows
        if row["experiment"] == "rated" and math.isfinite(row["value"])
    }
    for row, verb, metric in product(
        list(truths.RATED_ROWS)[:4], ("read", "write"), ("throughput", "iops")
    ):
        if (f"{row} {verb}", metric) not in known:
            found.failures.append(Failure("no figure", name, f"rated: {row} {verb}: {metric}", ""))
    if (count := found.tally["rated"]) < LEAST_RATED:
        found.failures.append(Failure("too few judged", name, "rated", f"{count} figures"))


def judge_capped(found, name, rows, credits_lasted=(False, False)):
    """Every speed is the cap's, or else the burst's and flagged so. None lies between the two.

    No test can see beyond credits, for bytes or for requests, that lasted the whole run.
    """
    for row in rows:
        value, unit, is_stage = row["value"], row["unit"], row["condition"].startswith("stage")
        is_one_speed = is_stage or (
            row["experiment"] in _ONE_SPEED and row["condition"] != "source"
        )
        if not (is_one_speed and unit in ("MB/s", "IOPS")):
            continue
        found.tally.update(["figures", row["experiment"]])
        # A stage is named as one, beside the stage that follows it.
        says_so = is_stage or "burst" in row["flags"].split(";")
        states = product((False, True), repeat=2) if says_so else [credits_lasted]
        levels = [truths.capped_level(DRIVES[name], _block(row), unit, each) for each in states]
        if not any(abs(value / level - 1) <= TOLERANCE for level in levels):
            subject = f"{row['experiment']}: {row['condition']}: {row['metric']}"
            detail = f"{value:,.1f} {unit}, flagged {row['flags'] or 'nothing'}"
            found.failures.append(Failure("not the cap", name, subject, detail))


def judge_cost(found, name, outcome, is_default_set):
    if outcome.written_bytes > 1.001 * outcome.planned_bytes:
        detail = (
            f"{outcome.written_bytes / 1e9:,.1f} GB, promised {outcome.planned_bytes / 1e9:,.1f}"
        )
        found.failures.append(Failure("outside the plan", name, "bytes", detail))
    # The estimate takes the speed after any cache, which one short experiment may never meet.
    least = 1 / TIME_FACTOR if is_default_set else 0
    if not least < outcome.seconds / outcome.planned_s < TIME_FACTOR:
        detail = f"{outcome.seconds / 60:,.1f} min, planned {outcome.planned_s / 60:,.1f}"
        found.failures.append(Failure("outside the plan", name, "time", detail))


def judge_thorough(found, name, rows, outcome):
    """In a folder it keeps to an hour and 800 GB. It finds a cache that it writes past."""
    spec = DRIVES[name]
    if not spec.whole and (outcome.seconds > 3600 - REPORT_S or outcome.planned_bytes > 800e9):
        detail = f"{outcome.seconds:,.0f} s, up to {outcome.planned_bytes / 1e9:,.0f} GB"
        found.failures.append(Failure("promise broken", name, "thorough", detail))
    for row in (row for row in rows if "cache-used-up" in row["flags"]):
        subject = f"{row['experiment']}: {row['condition']}: {row['metric']}"
        found.failures.append(Failure("inherited a cache", name, subject, ""))
    known = {
        (r["condition"], r["metric"]): r["value"] for r in rows if r["experiment"] == "sustained"
    }
    # Without a temperature it can place the fall, but not name its cause.
    key = ("whole write", "cache-size") if "temperature" in spec.reports else ("fall 1", "written")
    for size in truths.cache_sizes(spec)[:1]:
        if size < 0.9e9 * known["whole write", "written"]:
            found.tally["caches"] += 1
            if not 0.9 < known.get(key, 0) * 1e9 / size < 1.1:
                detail = f"{known.get(key)} GB for a true {size / 1e9:.0f}"
                found.failures.append(Failure("cache not found", name, "sustained", detail))


def judge_knee(found, name, rows):
    """Where the span reaches well past the part that a drive can map, and nowhere else."""
    own = [row for row in rows if row["experiment"] == "working-set"]
    if not own or DRIVES[name].seek_s or DRIVES[name].members:
        return
    true = truths.knee_bytes(DRIVES[name])
    largest = max(parse_size(row["condition"]) for row in own if row["metric"] == "iops")
    knee = next((row["value"] for row in own if row["metric"] == "knee"), None)
    found.tally["knees"] += 1
    if not (true / 2 <= knee <= 2 * true if knee else largest < 2 * true):
        found.failures.append(Failure("wrong knee", name, "working-set", f"{knee} for {true}"))


def _spans(study, name):
    rows = table_of(study, "measurements")
    if "span_bytes" not in rows:
        return {}
    own = rows[(rows["drive"] == name) & (rows["experiment"] == "consistency")]
    return own.groupby("condition", observed=True)["span_bytes"].max().to_dict()


def judge(rehearsal):
    found, study, began_s = Judgement(), rehearsal.study, time.process_time()
    for name, outcome in rehearsal.outcomes.items():
        found.failures += [Failure("error", name, e.split(":")[0], e) for e in outcome.errors]
        found.undecided += [
            Failure("refused", name, e, "too little space") for e in outcome.refused
        ]
        if not outcome.errors:
            judge_cost(found, name, outcome, not study.settings.chosen(study.settings.drive(name)))
    concluded = [conclude(study, experiment) for experiment in catalogue()]
    # With every interval, even one too vague to be shown.
    typed = findings_in(study, concluded)
    ends = {end: [vars(each.estimate)[end] for each in typed] for end in ("low", "high")}
    findings = findings_table(typed).assign(**ends)
    verdicts = verdicts_table(verdicts_in(study, concluded))
    drives = ", ".join(rehearsal.outcomes)
    found.failures += [Failure("error", drives, "fault", f) for f in faults_in(study, concluded)]
    rehearsal.cpu_s["analysing"] = time.process_time() - began_s
    experiments = {claim.name: each for each in catalogue() for claim in analysis_of(each).claims}
    for name in rehearsal.outcomes.keys() & DRIVES.keys():
        asked = {request.name for request in study.settings.requests(study.settings.drive(name))}
        asked -= set(rehearsal.outcomes[name].refused)
        asked -= {e for run in study.drive_runs if run.key[0] == name for e in run.record.missing}
        tested = verdicts["claim"].map(experiments).isin(asked) | (
            verdicts["verdict"] != "not testable"
        )
        own = verdicts[(verdicts["drive"] == name) & tested]
        judge_verdicts(found, name, rehearsal.scale, own.to_dict("records"))
        rows = findings[findings["drive"] == name].to_dict("records")
        if DRIVES[name].speed_cap:
            judge_capped(found, name, rows, rehearsal.outcomes[name].credits_lasted)
        else:
            judge_figures(found, name, rows, _spans(study, name))
        if "rated" in asked:
            judge_complete(found, name, rows)
        judge_knee(found, name, rows)
        if rehearsal.scale == "thorough" and "sustained" in asked:
            judge_thorough(found, name, rows, rehearsal.outcomes[name])
    return found
