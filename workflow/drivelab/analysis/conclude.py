"""Runs an experiment's analysis. A result that makes it fail is left out, and costs no other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args, get_type_hints

from drivelab.analysis.claims import (
    NO_RATING,
    NOT_KNOWN,
    NOT_TESTED,
    Claim,
    DriveQuestion,
    Effect,
    Question,
    Reason,
    Reply,
    command_with,
    judge,
)
from drivelab.analysis.model import Analysis
from drivelab.results.conclusions import Answer, ClaimVerdict, Conclusions
from drivelab.results.findings import Findings
from drivelab.results.study import DriveRun, ExperimentResult, Study
from drivelab.stats.verdicts import Verdict
from drivelab.system.errors import described
from drivelab.values.flags import Flag
from drivelab.values.schema import Strict
from drivelab.values.units import format_duration, format_size, parse_duration, parse_size
from drivelab.values.words import listed

type _Writer = Callable[[float], str]
_WRITERS: dict[object, _Writer] = {parse_size: format_size, parse_duration: format_duration}


def _writer(hint: Any) -> _Writer | None:
    """How to print a parameter of this type, if the type holds a size or a duration."""
    own = _WRITERS.get(getattr(hint, "func", None))
    return own or next(filter(None, map(_writer, get_args(hint))), None)


def _shown(value: Any, write: _Writer | None) -> str:
    if isinstance(value, list):
        return listed(_shown(each, write) for each in value) or "none"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_shown(value[key], None)}" for key in value) or "none"
    if isinstance(value, str):
        # Paths may name people and machines, so only their last part is printed.
        return value.rsplit("/", 1)[-1] if "\n" not in value else "(below)"
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return write(value) if write else f"{value:.12g}"


def parameters_in_words(model: type[Strict], stored: Mapping[str, Any]) -> dict[str, str]:
    hints = get_type_hints(model, include_extras=True)
    return {
        key.replace("_", " ").capitalize(): _shown(value, _writer(hints.get(key)))
        for key, value in stored.items()
    }


_IN_MEMORY = "The folder lives in memory. Name a folder on a drive."


@dataclass
class _RunConclusions:
    findings: Findings = field(default_factory=Findings)
    effects: dict[str, Effect | str] = field(default_factory=dict)
    methods: list[tuple[str, str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def conclusions_of(study: Study, experiment: str, analysis: Analysis) -> Conclusions:
    """An experiment's findings, verdicts and answers, without its exhibits."""
    runs = {each: _analysed(each, experiment, analysis) for each in study.drive_runs}
    findings = Findings(one for own in runs.values() for one in own.findings)
    verdicts, answers = [], []
    for drive_run, own in runs.items():
        for claim in analysis.claims:
            effect = own.effects.get(claim.name) or drive_run.why_missing(experiment)
            verdicts.append(_verdict(drive_run, claim, effect))
        verdicts += [
            replace(_verdict(drive_run, claim, seen), is_evidence=True)
            for claim in analysis.evidence
            if isinstance(seen := own.effects.get(claim.name), Effect)
        ]
        answers += [_answer(drive_run, experiment, each, own) for each in analysis.questions]
    return Conclusions(
        experiment,
        findings=findings,
        verdicts=verdicts,
        answers=answers,
        headlines=[each for each in analysis.headlines(findings) if each.findings],
        methods=[method for own in runs.values() for method in own.methods],
        faults=[fault for own in runs.values() for fault in own.faults],
    )


def _analysed(drive_run: DriveRun, experiment: str, analysis: Analysis) -> _RunConclusions:
    found, claims = _RunConclusions(), [*analysis.claims, *analysis.evidence]
    for result in [r for r in drive_run.results.values() if r.setup.experiment == experiment]:
        try:
            findings = analysis.findings(result).where()
            effects = {claim.name: _effect(claim, result) for claim in claims}
            is_imported = result.setup.is_imported
            method = analysis.imports.method if is_imported else analysis.method(result)
        except Exception as error:
            reason = f"`{result.name}` could not be analysed: {described(error)}"
            found.faults.append(f"{drive_run.record.drive}: {reason}")
            drive_run.leave_out(result.name, reason)
        else:
            found.findings += findings
            found.effects |= effects
            found.methods.append((method, result.title))
    return found


def _effect(claim: Claim, result: ExperimentResult) -> Effect | str:
    if Flag.MEMORY_BACKED in result.setup.facts.flags:
        return _IN_MEMORY
    effect = claim.estimate(result)
    if isinstance(effect, Effect) and result.setup.scale == "smoke" and not effect.too_small:
        reason = Reason("A smoke run is too small to settle this.", "Use a larger `scale`.")
        return replace(effect, too_small=reason)
    return effect


def _verdict(drive_run: DriveRun, claim: Claim, effect: Effect | str) -> ClaimVerdict:
    exhibit = (isinstance(effect, Effect) and effect.exhibit) or claim.exhibit
    about = (*drive_run.key, drive_run.basis, claim.name, exhibit, claim.margin)
    if isinstance(effect, str):
        return ClaimVerdict(*about, Verdict.NOT_TESTABLE, effect)
    verdict, reason = judge(claim, effect)
    estimate = replace(effect.estimate, n=int(effect.estimate.n))
    return ClaimVerdict(*about, verdict, *reason, effect.note, estimate, effect.rests_on)


def _answer(
    drive_run: DriveRun, experiment: str, question: Question | DriveQuestion, own: _RunConclusions
) -> Answer:
    try:
        if isinstance(question, DriveQuestion):
            reply = question.reply(drive_run)
        elif reason := _why_untested(drive_run, experiment, question, own.findings):
            reply = Reply(NOT_TESTED, reason)
        else:
            reply = question.reply(drive_run.results[experiment])
    except Exception as error:
        reply = Reply(NOT_KNOWN, f"It could not be worked out: {described(error)}")
        own.faults.append(f"{drive_run.record.drive}: {question.text} {reply.text}")
    answered = reply.verdict not in (NOT_TESTED, NOT_KNOWN, NO_RATING)
    asked = (*drive_run.key, question.order, question.text, question.topic)
    statement = question.statements.get(reply.verdict, "")
    return Answer(*asked, reply.verdict, reply.text, answered, reply.rests_on, statement)


def _why_untested(
    drive_run: DriveRun, experiment: str, question: Question, findings: Findings
) -> str | None:
    result, larger = drive_run.results.get(experiment), command_with(f"scale={question.scale}")
    if result is None:
        if experiment in drive_run.record.missing or drive_run.listed.imported:
            return drive_run.why_missing(experiment)
        added = command_with(f"experiments={experiment}")
        return f"{added if question.scale == 'quick' else larger} would tell."
    if Flag.MEMORY_BACKED in result.setup.facts.flags:
        return _IN_MEMORY
    if result.setup.scale == "smoke":
        return f"A smoke run is too small. {larger} would tell."
    return None if findings else f"`{experiment}` gave no figures."
