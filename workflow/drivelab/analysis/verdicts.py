"""Judges each claim on each drive."""

from collections.abc import Callable
from math import inf

import pandas as pd

from drivelab.analysis.claims import CLAIMS, Claim, Effect
from drivelab.experiments import catalogue, part
from drivelab.flags import Flag
from drivelab.stats.intervals import Estimate
from drivelab.stats.verdicts import Verdict, judge_difference, judge_equivalence
from drivelab.study.model import Study, Subject, Trial

COLUMNS = ["drive", "run", "claim", "verdict", "effect", "low", "high", "reason", "basis"]

type Estimator = Callable[[Trial], Effect | str]


def estimators() -> dict[str, tuple[str, Estimator]]:
    """For each claim, the experiment that tests it and how."""
    return {
        claim: (name, estimator)
        for name in catalogue()
        for claim, estimator in getattr(part(name, "findings"), "EFFECTS", {}).items()
    }


def margin(claim: Claim) -> str:
    if claim.high is None:
        return f"above {claim.low:g}"
    return (
        f"at least {claim.low:g}"
        if claim.high == inf
        else f"within {claim.low:g} to {claim.high:g}"
    )


def judge(claim: Claim, effect: Effect) -> tuple[Verdict, str]:
    estimate = effect.estimate
    if claim.high is None:
        verdict = judge_difference(estimate, claim.low)
    else:
        verdict = judge_equivalence(estimate, claim.low, claim.high)
    if verdict == Verdict.DOES_NOT_HOLD and effect.too_small:
        return Verdict.INCONCLUSIVE, effect.too_small
    if not estimate.has_interval:
        return verdict, "There are too few repeats for an interval. Use a larger `scale`."
    reasons = {
        Verdict.HOLDS: f"The whole interval is {margin(claim)}.",
        Verdict.DOES_NOT_HOLD: f"None of the interval is {margin(claim)}.",
        Verdict.INCONCLUSIVE: f"Only part of the interval is {margin(claim)}.",
    }
    return verdict, reasons[verdict]


def _effect(subject: Subject, experiment: str, estimator: Estimator) -> Effect | str:
    trial = subject.trials.get(experiment)
    if trial is None:
        return subject.why_missing(experiment)
    if Flag.MEMORY_BACKED in trial.protocol.facts.flags:
        return "The folder lives in memory. Name a folder on a drive."
    effect = estimator(trial)
    if isinstance(effect, Effect) and trial.protocol.scale == "smoke":
        too_small = "A smoke run is too small to rule this out. Use a larger `scale`."
        return Effect(effect.estimate, effect.note, effect.too_small or too_small)
    return effect


def verdicts_table(study: Study) -> pd.DataFrame:
    rows, tests = [], estimators()
    for subject in study.subjects:
        for name in (name for name in CLAIMS if name in tests):
            effect = _effect(subject, *tests[name])
            if isinstance(effect, str):
                verdict, reason, estimate = Verdict.NOT_TESTABLE, effect, Estimate.unknown()
            else:
                verdict, reason = judge(CLAIMS[name], effect)
                reason, estimate = f"{reason} {effect.note}".strip(), effect.estimate
            rows.append(
                {**subject.keys, "claim": name, "verdict": str(verdict), "reason": reason}
                | {"effect": estimate.value, "low": estimate.low, "high": estimate.high}
            )
    return pd.DataFrame(rows, columns=COLUMNS)
