"""Checks findings against the user's fixed limits, which need no baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from drivelab.results.conclusions import Conclusions, LimitCheck, findings_in
from drivelab.results.findings import Finding, Findings
from drivelab.results.study import Study
from drivelab.results.watching import Limit, in_unit
from drivelab.stats.ranking import with_interval
from drivelab.values.flags import Flag

_NOT_THE_DRIVE = {Flag.CACHE_SUSPECTED, Flag.MEMORY_BACKED, Flag.BURST}


def check_limits(study: Study, conclusions: Sequence[Conclusions]) -> list[LimitCheck]:
    """Checks only the runs on the last side of a comparison, and not its baseline."""
    *_, last = study.settings.sides.values()
    findings = Findings(
        each
        for each in findings_in(study, conclusions)
        if each.run in last or study.whose(each).listed.imported
    )
    return [check for limit in study.settings.limits for check in _checks(study, limit, findings)]


def _checks(study: Study, limit: Limit, findings: Findings) -> Iterator[LimitCheck]:
    matching = [each for each in findings if limit.matches(each.key)]
    for each in matching:
        whose = f"{study.whose(each).title}, " if study.drive_runs[1:] else ""
        title = f"{whose}{each.experiment}, {each.condition}: {each.metric.name}"
        check = LimitCheck(title, limit.in_words, "undecided", finding=each)
        if study.whose(each).results[each.experiment].setup.scale == "smoke":
            yield replace(check, reason="A smoke run is too small to tell. Use a larger `scale`.")
        else:
            yield _judged(check, limit, each, study.settings.changes.spread)
    # A drive that ran the experiment but lacks the figure is undecided, and does not pass.
    experiments = {each.experiment for each in matching}
    ran = {study.whose(each) for each in findings if each.experiment in experiments}
    lacking = ran - {study.whose(each) for each in matching}
    name = f"{limit.experiment}, {limit.condition}: {limit.metric}".replace(", *:", ":")
    for drive_run in (each for each in study.drive_runs if each in lacking):
        reason = "This drive lacks the figure."
        yield LimitCheck(f"{drive_run.title}, {name}", limit.in_words, "undecided", reason)
    if not matching:
        reason = "No finding matches. Measure it, or take its names from results/findings.csv."
        yield LimitCheck(name, limit.in_words, "undecided", reason)


def _judged(check: LimitCheck, limit: Limit, finding: Finding, spread: float) -> LimitCheck:
    unit, figure = finding.metric.unit, with_interval(finding.estimate, spread)
    least = -inf if limit.min is None else in_unit(limit.min, unit)
    most = inf if limit.max is None else in_unit(limit.max, unit)
    if least is None or most is None:
        return replace(check, reason=f"The figure is in {unit}. Give the limit in such a unit.")
    if figure.high < least or figure.low > most:
        return replace(check, outcome="missed")
    if not least <= figure.low <= figure.high <= most:
        assumed = (
            "" if finding.estimate.has_interval else f", with {spread:.0%} assumed between runs,"
        )
        return replace(
            check, reason=f"The interval{assumed} straddles the limit. Measure for longer."
        )
    if finding.flags & _NOT_THE_DRIVE:
        return replace(check, reason="A cache or burst credits may have flattered it.")
    return replace(check, outcome="met")
