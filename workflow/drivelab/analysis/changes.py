"""Judges runs against a baseline (the rows of changes.csv), and against fixed limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

from drivelab.analysis.phrases import grouped
from drivelab.results.conclusions import (
    Conclusions,
    Difference,
    Headline,
    LimitCheck,
    findings_in,
    headlines_of,
)
from drivelab.results.findings import Better, Finding, Findings, Key, flags_of, is_unsettled
from drivelab.results.protocols import changed_on_purpose, differences
from drivelab.results.settings import ChangeSettings, Limit, in_unit
from drivelab.results.study import DriveRun, Study
from drivelab.results.tables import Setup
from drivelab.stats import verdicts
from drivelab.stats.intervals import Estimate
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import MEANINGS, Flag
from drivelab.values.words import counted, listed

_WATCHED_BY_DEFAULT = 4
_MOST_NAMED = 4
_OTHER_PATHS = {Flag.BUFFERED: "direct I/O", Flag.MEMORY_BACKED: "where the folder lives"}


@dataclass(frozen=True)
class _Side:
    name: str
    runs: list[DriveRun]
    findings: dict[Key, list[Finding]]


def compare_runs(study: Study, conclusions: Sequence[Conclusions]) -> list[Difference]:
    """Each later side against the baseline, for every drive that has the baseline."""
    findings, how = findings_in(study, conclusions), study.settings.changes
    found: list[Difference] = []
    for position, watch in enumerate(how.watch):
        if not any(watch.matches(each.key) for each in findings):
            raise DrivelabError(
                f"changes.watch[{position}] matches no finding. Take its experiment, condition "
                "and metric from results/findings.csv."
            )
    for drive in (each for each in study.settings.drives if not each.imported):
        baseline, *later = (
            _side(study, drive.name, name, findings) for name in study.settings.sides
        )
        headlines = headlines_of(conclusions, [each.key for each in baseline.runs])
        titles = {each.key: each.title for each in headlines}
        for side in later:
            found += _between(baseline, side, _watched(how, baseline, headlines), titles, how)
    return found


def _side(study: Study, drive: str, name: str, findings: Sequence[Finding]) -> _Side:
    keys = [(drive, run) for run in study.settings.sides[name]]
    own = grouped((each.key, each) for each in findings if (each.drive, each.run) in keys)
    return _Side(name, [each for each in study.drive_runs if each.key in keys], dict(own))


def _watched(how: ChangeSettings, baseline: _Side, headlines: Sequence[Headline]) -> set[Key]:
    if how.watch:
        return {
            key
            for key, own in baseline.findings.items()
            if own[0].metric.better and any(watch.matches(key) for watch in how.watch)
        }
    return {
        each.key for n, each in enumerate(headlines) if n < _WATCHED_BY_DEFAULT or each.is_fallback
    }


def _between(
    baseline: _Side, side: _Side, watched: set[Key], titles: dict[Key, str], how: ChangeSettings
) -> Iterator[Difference]:
    rows: dict[Key, Difference] = {}
    tested: dict[Key, verdicts.Change] = {}
    for key, before in baseline.findings.items():
        after = side.findings.get(key, [])
        if not after and key not in watched:
            continue
        first, both = before[0], [*before, *after]
        name = first.metric.name.replace("steady-", "final-" if is_unsettled(both) else "steady-")
        earlier, later = ([each.estimate for each in own] for own in (before, after))
        rows[key] = Difference(
            drive=first.drive,
            baseline=baseline.name,
            run=side.name,
            experiment=first.experiment,
            condition=first.condition,
            metric=first.metric,
            title=titles.get(key, f"{first.condition}: {name}"),
            before=verdicts.typical(earlier),
            after=verdicts.typical(later),
            runs=(len(before), len(after)),
            watched=key in watched,
            flags=flags_of(both),
            reason=_why_not_compared(key, baseline, side, how.on_purpose),
            on_purpose=changed_on_purpose(_setups(key, baseline, side), how.on_purpose),
        )
        if not rows[key].reason:
            pair = (earlier, later) if first.metric.better == Better.LOWER else (later, earlier)
            tested[key] = verdicts.change(*pair, how.spread)
    for family in ([k for k in tested if k in watched], [k for k in tested if k not in watched]):
        judged = verdicts.outcomes([tested[key] for key in family], how.margin)
        for key, outcome in zip(family, judged, strict=True):
            rows[key] = _judged(rows[key], tested[key].ratio, outcome, len(family), how)
    yield from (rows[key] for key in dict.fromkeys([*titles, *rows]) if key in rows)


def _setups(key: Key, *sides: _Side) -> list[Setup]:
    runs = (run for side in sides for run in side.runs)
    return [run.results[key[0]].setup for run in runs if key[0] in run.results]


def _why_not_compared(key: Key, baseline: _Side, side: _Side, on_purpose: Sequence[str]) -> str:
    if key not in side.findings:
        return f"Not compared: `{side.name}` lacks this figure. Measure `{key[0]}` in it."
    both = [*baseline.findings[key], *side.findings[key]]
    setups = _setups(key, baseline, side)
    differing = differences(setups, on_purpose)
    if len({setup.facts.kind for setup in setups}) > 1:
        differing.append("the kind of drive")
    if len({each.tag("size_mb") for each in both}) > 1:
        differing.append("the size that was timed")
    differing += [
        what
        for flag, what in _OTHER_PATHS.items()
        if len({flag in each.flags for each in both}) > 1
        and not (flag == Flag.BUFFERED and {"direct", "buffered"} & set(on_purpose))
    ]
    if len(differing) > _MOST_NAMED:
        differing[_MOST_NAMED - 1 :] = [f"{len(differing) - _MOST_NAMED + 1} other ways"]
    if differing:
        return (
            f"Not compared: the protocols differ in {listed(differing)}. Measure both sides with "
            "the same settings and release, or name what you changed in `changes.on_purpose`."
        )
    if not all(0 < each.value < inf for each in both):
        return "Not compared: a ratio needs figures above zero."
    for first, *others in (baseline.findings[key], side.findings[key]):
        if not others and Flag.ONE_BRIEF_ROUND in first.flags:
            return f"Not compared. {MEANINGS[Flag.ONE_BRIEF_ROUND]}"
    return ""


def _judged(
    row: Difference, ratio: Estimate, outcome: verdicts.Outcome, together: int, how: ChangeSettings
) -> Difference:
    margin = f"the margin of {100 * how.margin:g}%"
    if outcome == verdicts.Outcome.SAME:
        reason = f"Within {margin}, and the interval rules out twice that."
    elif outcome != verdicts.Outcome.UNDECIDED and not row.metric.better:
        outcome = verdicts.Outcome.UNDECIDED
        reason = "It changed, but neither way is the better one."
    elif outcome != verdicts.Outcome.UNDECIDED:
        reason = f"Beyond {margin}, and more than noise explains."
    elif verdicts.is_within(ratio.value, how.margin):
        reason = f"Within {margin}, but the interval reaches twice that. Add runs."
    else:
        among = f" among {counted(together, 'figure')}" if together > 1 else ""
        reason = f"Beyond {margin}, but noise{among} could explain it. Add runs."
    if min(row.runs) == 1:
        reason += f" A side has one run, so a spread of {100 * how.spread:g}% is assumed."
    if row.on_purpose:
        reason += f" Changed on purpose: {row.on_purpose}."
    return replace(row, ratio=ratio, outcome=outcome, reason=reason)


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
            yield _against_limit(check, limit, each, study.settings.changes.spread)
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


def _against_limit(check: LimitCheck, limit: Limit, finding: Finding, spread: float) -> LimitCheck:
    unit, figure = finding.metric.unit, verdicts.with_interval(finding.estimate, spread)
    least = -inf if limit.min is None else in_unit(limit.min, unit)
    most = inf if limit.max is None else in_unit(limit.max, unit)
    if least is None or most is None:
        return replace(check, reason=f"The figure is in {unit}. Give the limit in such a unit.")
    if figure.high < least or figure.low > most:
        return replace(check, outcome="missed")
    if not least <= figure.low <= figure.high <= most:
        assumed = f", with {spread:.0%} assumed between runs," * (not finding.estimate.has_interval)
        reason = f"The interval{assumed} straddles the limit. Measure for longer."
        return replace(check, reason=reason)
    if finding.flags & _NOT_THE_DRIVE:
        return replace(check, reason="A cache or burst credits may have flattered it.")
    return replace(check, outcome="met")
